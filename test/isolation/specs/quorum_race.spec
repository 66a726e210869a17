# Nodes race for the copies of a job with a quorum of two, and then to answer it.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('a1', account => 'a'), register_node('a2', account => 'a'), register_node('b');
    SELECT submit_job('1', quorum => 2);
}
teardown { SELECT * FROM check_invariants(); }

session a1
setup { SET search_path = fairsched; }
step begin       { BEGIN; }
step a1_lease    { SELECT job_id FROM lease_next_job('a1'); }
step a1_answer   { SELECT complete_job(lease_id, '42') FROM held_leases('a1'); }
step a1_busy     { SELECT register_node('a1'); }
step commit      { COMMIT; }

session others
setup { SET search_path = fairsched; }
step a2_lease    { SELECT job_id FROM lease_next_job('a2'); }
step b_lease     { SELECT job_id FROM lease_next_job('b'); }
step b_answer    { SELECT complete_job(lease_id, '42') FROM held_leases('b'); }
step b_disagree  { SELECT complete_job(lease_id, '41') FROM held_leases('b'); }
step snapshot    { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT ready FROM queue_status; }
step end         { COMMIT; }
step state       { SELECT state, result, ready FROM jobs, queue_status; }
step log         { SELECT node_id, outcome FROM assignments ORDER BY node_id; }
step decided
{
    DO $$ BEGIN
        FOR attempt IN 1 .. 5000 LOOP
            PERFORM sweep();
            EXIT WHEN NOT EXISTS (SELECT FROM deferred_endings);
            PERFORM pg_sleep(0.001);
        END LOOP;
    END $$;
}
step a1_is_paid
{
    DO $$ BEGIN
        FOR attempt IN 1 .. 5000 LOOP
            PERFORM sweep();
            EXIT WHEN (SELECT reputation > 50 FROM nodes WHERE node_id = 'a1');
            PERFORM pg_sleep(0.001);
        END LOOP;
    END $$;
    SELECT count(*) AS nodes, count(DISTINCT reputation) AS reputations FROM nodes WHERE reputation > 50;
}

# One account gets one copy, even from a snapshot that shows it none.
permutation begin a1_lease a2_lease commit a2_lease b_lease log
permutation snapshot a1_lease a2_lease end log

# Answers that arrive together are both counted.  The second does not wait, and is left to the sweeper.
permutation a1_lease b_lease begin a1_answer b_answer commit decided state log
permutation a1_lease b_lease begin a1_answer b_disagree commit decided state log

# The deciding answer does not wait for a node that answered earlier, which gets its due later.
permutation a1_lease b_lease a1_answer begin a1_busy b_answer commit a1_is_paid
