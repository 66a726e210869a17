# A result and the sweeper reach one overdue lease together, and one of them wins.
#
# The background sweeper cannot interfere: until the race is decided, either the
# deadline's change is uncommitted or the node is locked.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n'), submit_job('1');
    SELECT job_id FROM lease_next_job('n');
}
teardown { SELECT * FROM check_invariants(); }

session node
setup { SET search_path = fairsched; }
step node_begin     { BEGIN; SELECT register_node('n'); }
step complete       { SELECT complete_job(lease_id, '"done"') FROM held_leases('n'); }
step heartbeat      { SELECT count(*) AS extended FROM heartbeat('n'); }
step node_commit    { COMMIT; }

session sweeper
setup { SET search_path = fairsched; }
step sweep_begin    { BEGIN; }
step expire         { UPDATE open_leases SET deadline = assigned_at; }
step sweep          { SELECT sweep(); }
step sweep_commit   { COMMIT; }
step sweep_rollback { ROLLBACK; }
step state          { SELECT state, result, outcome, in_flight FROM jobs, assignments, node_status; }

permutation node_begin expire complete sweep node_commit sweep state
permutation sweep_begin expire sweep complete sweep_commit state
permutation sweep_begin expire sweep complete sweep_rollback state

permutation node_begin expire heartbeat sweep node_commit sweep state
permutation sweep_begin expire sweep heartbeat sweep_commit state
