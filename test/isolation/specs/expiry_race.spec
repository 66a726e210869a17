# The sweeper comes to an expired job that others are busy with.  It never waits.
#
# The background sweeper may do the last step's work, so that step polls.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n'), submit_job('1', lease_duration => '1h', expires_at => now() + '1 day');
}
teardown { SELECT * FROM check_invariants(); }

session node
setup { SET search_path = fairsched; }
step node_begin  { BEGIN; }
step lease       { SELECT job_id FROM lease_next_job('n'); }
step complete    { SELECT complete_job(lease_id) FROM held_leases('n'); }
step node_commit { COMMIT; }
step node_abort  { ROLLBACK; }

session sweeper
setup { SET search_path = fairsched; }
step sweep_begin { BEGIN; }
step run_out
{
    UPDATE job_records SET expires_at = '2001-01-01';
    UPDATE expiring_jobs SET expires_at = '2001-01-01';
}
step sweep        { SELECT sweep(); }
step sweep_commit { COMMIT; }
step sweep_all    { DO $$ BEGIN WHILE EXISTS (TABLE expiring_jobs) LOOP PERFORM sweep(); END LOOP; END $$; }

session submitter
setup { SET search_path = fairsched; }
step submitter_begin  { BEGIN; }
step reject           { SELECT reject_result(1); }
step submitter_commit { COMMIT; }
step state            { SELECT state, jobs.error, outcome, in_flight FROM jobs LEFT JOIN assignments USING (job_id), node_status; }

# A grant or a result that is on its way.
permutation node_begin lease sweep_begin run_out sweep sweep_commit state node_commit sweep_all state
permutation lease node_begin complete sweep_begin run_out sweep sweep_commit node_commit sweep_all state
permutation lease node_begin complete sweep_begin run_out sweep sweep_commit node_abort sweep_all state

# The sweeper is first.
permutation lease sweep_begin run_out sweep complete sweep_commit state

# It sees a finished job, which a rejection is bringing back.
permutation lease complete run_out submitter_begin reject sweep submitter_commit sweep_all state
