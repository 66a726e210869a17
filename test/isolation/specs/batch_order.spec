# Two batches list the same leases in opposite orders, and do not deadlock.
#
# A third transaction holds the middle node.  Batches that locked in the order
# given would each have taken one end by then, and would need the other's.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node(n), submit_job('0'), submit_job('0') FROM unnest(ARRAY['a', 'b', 'c']) AS n;
    SELECT n, job_id FROM unnest(ARRAY['a', 'b', 'c', 'c', 'b', 'a']) AS n, lease_next_job(n);
}
teardown { SELECT * FROM check_invariants(); }

session middle
setup { SET search_path = fairsched; }
step hold     { BEGIN; SELECT register_node('b'); }
step let_go   { COMMIT; }
step state    { SELECT job_id, state FROM jobs ORDER BY job_id; }

session forwards
setup { SET search_path = fairsched; }
step forwards
{
    SELECT accepted, reason FROM complete_jobs(ARRAY(
        SELECT lease_id FROM nodes, held_leases(node_id) WHERE job_id <= 3 ORDER BY job_id));
}

session backwards
setup { SET search_path = fairsched; }
step backwards
{
    SELECT accepted, reason FROM complete_jobs(ARRAY(
        SELECT lease_id FROM nodes, held_leases(node_id) WHERE job_id <= 3 ORDER BY job_id DESC));
}
step other_jobs
{
    SELECT accepted, reason FROM complete_jobs(ARRAY(
        SELECT lease_id FROM nodes, held_leases(node_id) WHERE job_id > 3 ORDER BY job_id));
}

permutation hold forwards backwards(forwards) let_go state

# Nor do batches of different jobs, whose order puts their nodes in opposite orders.
permutation hold forwards other_jobs(forwards) let_go state
