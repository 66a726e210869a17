# A straggler and its backup race to complete the job, and nodes race for the backup.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
# The first job has so high a cost that the second is a straggler as soon as it is leased.
setup
{
    SELECT alter_queue('default', strategy => 'first_come', backup_after => 1, lease_duration => '1h');
    SELECT register_node('teacher'), register_node('a'), register_node('b'), register_node('c');
    SELECT submit_job('0', cost => 1e12), submit_job('0', cost => 1e-6);
}
setup { SELECT count(*) FROM lease_next_job('teacher'); }
setup { SELECT count(*) FROM lease_next_job('a'); }
setup { SELECT complete_job(lease_id) FROM held_leases('teacher'); }
teardown { SELECT * FROM check_invariants(); }

session a
setup { SET search_path = fairsched; }
step a_begin     { BEGIN; }
step a_answer    { SELECT complete_job(lease_id, '"a"') FROM held_leases('a'); }
step a_save      { SELECT save_progress(lease_id, 0.5) FROM held_leases('a'); }
step a_commit    { COMMIT; }

session b
setup { SET search_path = fairsched; }
step b_begin     { BEGIN; }
step b_snapshot  { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_lease     { SELECT job_id FROM lease_next_job('b'); }
step b_answer    { SELECT complete_job(lease_id, '"b"') FROM held_leases('b'); }
step b_commit    { COMMIT; }
step b_rollback  { ROLLBACK; }

session others
setup { SET search_path = fairsched; }
step c_lease     { SELECT job_id FROM lease_next_job('c'); }
step cancel      { SELECT cancel_job(2); }
step decided
{
    DO $$ BEGIN
        FOR attempt IN 1 .. 5000 LOOP
            PERFORM sweep();
            EXIT WHEN NOT EXISTS (SELECT FROM deferred_endings) AND NOT EXISTS (SELECT FROM deferred_verdicts);
            PERFORM pg_sleep(0.001);
        END LOOP;
    END $$;
}
step outcome
{
    SELECT state, result, node_id, outcome, n.reputation > 50 AS trusted_more, in_flight,
           (SELECT sum(completed) FROM node_usage u WHERE u.node_id = n.node_id) AS credited
    FROM jobs JOIN assignments USING (job_id) JOIN nodes n USING (node_id)
    WHERE job_id = 2 ORDER BY node_id;
}

# Both complete at once.  Neither waits, the first result stands, and one node is credited.
permutation b_lease a_begin b_begin a_answer b_answer a_commit b_commit decided outcome
permutation b_lease a_begin b_begin a_answer b_answer b_commit a_commit decided outcome
permutation b_lease b_begin b_answer a_answer b_commit decided outcome

# A winner that rolls back leaves the job to the other.
permutation b_lease b_begin b_answer a_answer b_rollback decided outcome

# A winner does not wait for a loser that keeps its lease locked.
permutation b_lease a_begin a_save b_answer a_commit decided outcome

# Above READ COMMITTED the sweeper decides.
permutation b_lease b_snapshot b_answer b_commit decided outcome

# A backup that has yet to commit keeps off other takers, and does not hold up the straggler.
permutation b_begin b_lease c_lease a_answer b_commit decided outcome
permutation b_begin b_lease a_answer b_rollback decided outcome
permutation b_begin b_lease b_rollback c_lease

# A job that is being completed gets no backup, and one that is being backed up is cancelled whole.
permutation a_begin a_answer b_lease a_commit b_lease outcome
permutation b_begin b_lease cancel b_commit decided outcome
