# A closed stream finishes while one of its jobs is being completed, cancelled or retried.
#
# The background sweeper may be the one to find it finished, so "sweep_all" polls.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n'), submit_job('1', stream => 's', lease_duration => '1h', max_attempts => 1), close_stream('s');
    SELECT job_id FROM lease_next_job('n');
}
teardown { SELECT * FROM check_invariants(); }

session node
setup { SET search_path = fairsched; }
step node_begin  { BEGIN; }
step complete    { SELECT complete_job(lease_id) FROM held_leases('n'); }
step node_commit { COMMIT; }

session submitter
setup { SET search_path = fairsched; }
step begin  { BEGIN; }
step cancel { SELECT cancel_stream('s'); }
step retry  { SELECT retry_stream('s'); }
step commit { COMMIT; }

session sweeper
setup { SET search_path = fairsched; }
step sweep_begin  { BEGIN; }
step fail         { SELECT fail_job(lease_id) FROM held_leases('n'); }
step sweep        { SELECT sweep(); }
step sweep_commit { COMMIT; }
step sweep_all    { DO $$ BEGIN WHILE NOT (SELECT finished FROM streams) LOOP PERFORM sweep(); END LOOP; END $$; }
step state        { SELECT finished, checked_index, state FROM streams, jobs; }

permutation node_begin complete sweep state node_commit sweep_all state
permutation node_begin complete cancel node_commit sweep_all state
permutation cancel begin retry sweep commit sweep state
permutation sweep_begin fail sweep state retry sweep_commit state
