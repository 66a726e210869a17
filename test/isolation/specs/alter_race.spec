# A job is altered while it is being leased.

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
step node_begin  { BEGIN; }
step lease       { SELECT job_id FROM lease_next_job('n'); }
step release     { SELECT release_job(lease_id) FROM held_leases('n'); }
step node_commit { COMMIT; }
step node_abort  { ROLLBACK; }

session submitter
setup { SET search_path = fairsched; }
step alter_begin  { BEGIN; }
step alter        { SELECT alter_job(1, priority => 5); }
step alter_commit { COMMIT; }
step state        { SELECT state, priority FROM jobs; }

permutation node_begin lease alter node_commit state
permutation node_begin lease alter node_abort state
permutation alter_begin alter lease alter_commit lease state

# The job comes back while the submitter holds its lock.
permutation lease alter_begin alter release alter_commit alter state
