# A heartbeat takes no lock, and meets the sweeper or another heartbeat at each of its steps.
#
# It reads shared memory, then its leases, then their queue, and then publishes.  A lock
# on a table stops it between two of those.  The background sweeper cannot interfere,
# because the lease is overdue only in the transaction that reclaims it.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n'), submit_job('1', lease_duration => '1 hour');
    SELECT job_id FROM lease_next_job('n');
}
teardown { SELECT * FROM check_invariants(); }

session node
setup { SET search_path = fairsched; }
step node_begin     { BEGIN; }
step old_snapshot   { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; }
step heartbeat      { SELECT count(*) AS extended, pg_current_xact_id_if_assigned() IS NOT NULL AS locked
                      FROM heartbeat('n'); }
step node_commit    { COMMIT; }
step node_rollback  { ROLLBACK; }

session other
setup { SET search_path = fairsched; }
step begin          { BEGIN; }
step lock_leases    { LOCK open_leases; }
step lock_queues    { LOCK queues; }
step reclaim        { UPDATE open_leases SET deadline = assigned_at; SELECT sweep(); }
step also_heartbeat { SELECT count(*) AS extended FROM heartbeat('n'); }
step cancel         { SELECT cancel_job(1); }
step commit         { COMMIT; }
step rollback       { ROLLBACK; }
step state          { SELECT outcome, deadline > assigned_at + '1 hour' AS extended FROM assignments; }

# The reclaim comes before the heartbeat reads anything, before it reads the lease, or before it publishes.
permutation begin reclaim heartbeat commit state
permutation begin reclaim heartbeat rollback state
permutation begin lock_leases heartbeat reclaim commit state
permutation begin lock_queues heartbeat reclaim commit state
permutation begin lock_queues heartbeat reclaim rollback state
permutation old_snapshot begin reclaim commit heartbeat node_rollback state

# The extension is there before the commit, and goes with a rollback unless another has made it too.
permutation node_begin heartbeat state node_rollback state
permutation node_begin heartbeat also_heartbeat node_rollback state
permutation begin also_heartbeat heartbeat rollback state

# An open heartbeat holds nobody up.
permutation node_begin heartbeat cancel node_commit heartbeat state
