# Two answers that agree only within the tolerance are given at once.  Neither node sees the other's.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('a'), register_node('b'),
           create_queue('q', '1h', quorum => 2, strategy => 'first_come', tolerance => 0.01);
    SELECT submit_job('1', 'q');
    SELECT job_id FROM lease_next_job('a', 'q');
    SELECT job_id FROM lease_next_job('b', 'q');
}
teardown { SELECT * FROM check_invariants(); }

session a
setup { SET search_path = fairsched; }
step a_answer { SELECT complete_job(lease_id, '100.5') FROM held_leases('a'); }
step check    { SELECT * FROM check_invariants(); }
step sweep    { DO $$ BEGIN WHILE EXISTS (TABLE job_answers) LOOP PERFORM sweep(); END LOOP; END $$; }
step state    { SELECT state, result FROM jobs; }

session b
setup { SET search_path = fairsched; }
step b_begin  { BEGIN; }
step b_answer { SELECT complete_job(lease_id, '100') FROM held_leases('b'); }
step b_commit { COMMIT; }

permutation b_begin b_answer a_answer check b_commit sweep state
