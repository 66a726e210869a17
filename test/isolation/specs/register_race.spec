# Two callers create the same node or queue at once.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT create_queue('other');
}
teardown { SELECT * FROM check_invariants(); }

session first
setup { SET search_path = fairsched; }
step register       { BEGIN; SELECT register_node('n', capacity => 2); }
step create         { BEGIN; SELECT create_queue('q'), alter_queue('default', quorum => 2); }
step commit         { COMMIT; }

session second
setup { SET search_path = fairsched; }
step register_again { SELECT register_node('n', max_in_flight => 8); }
step create_again   { SELECT create_queue('q'); }
step pause_default  { SELECT pause_queue('default'); }
step nodes          { SELECT node_id, capacity, max_in_flight FROM nodes; }
step queues         { SELECT queue, paused, quorum FROM queues ORDER BY queue; }

permutation register register_again commit nodes
permutation create create_again commit
permutation create pause_default commit queues
