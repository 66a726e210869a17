# Two requests never get the same job, nor one node more than its slots.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('a', max_in_flight => 1), register_node('b'), submit_job('1'), submit_job('2');
}
teardown { SELECT * FROM check_invariants(); }

session first
setup { SET search_path = fairsched; }
step begin      { BEGIN; }
step lease      { SELECT job_id FROM lease_next_job('a'); }
step submit     { SELECT submit_job('3', priority => 1); }
step commit     { COMMIT; }
step rollback   { ROLLBACK; }

session second
setup { SET search_path = fairsched; }
step same_node  { SELECT job_id FROM lease_next_job('a'); }
step other_node { SELECT job_id FROM lease_jobs('b', 4); }

# Another node passes the locked job by, and finds it again after a rollback.
permutation begin lease other_node rollback other_node

# The same node waits, and counts its slots again.
permutation begin lease same_node commit
permutation begin lease same_node rollback

# A job can be leased as soon as its commit returns, even by a node that has just found the queue empty.
permutation begin submit other_node other_node commit other_node
