# A job is cancelled while it is being leased, failed or completed.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n'), submit_job('1');
}
teardown { SELECT * FROM check_invariants(); }

session node
setup { SET search_path = fairsched; }
step node_begin    { BEGIN; }
step lease         { SELECT job_id FROM lease_next_job('n'); }
step complete      { SELECT complete_job(lease_id) FROM held_leases('n'); }
step fail          { SELECT fail_job(lease_id) FROM held_leases('n'); }
step node_commit   { COMMIT; }

session submitter
setup { SET search_path = fairsched; }
step cancel_begin  { BEGIN; }
step cancel        { SELECT cancel_job(1); }
step cancel_commit { COMMIT; }
step state         { SELECT state, outcome, in_flight FROM jobs LEFT JOIN assignments USING (job_id), node_status; }

# The node is first.  Only a result keeps the job from being cancelled.
permutation node_begin lease cancel node_commit state
permutation lease node_begin fail cancel node_commit state
permutation lease node_begin complete cancel node_commit state

# The submitter is first.
permutation cancel_begin cancel lease cancel_commit state
permutation lease cancel_begin cancel fail cancel_commit state
permutation lease cancel_begin cancel complete cancel_commit state
