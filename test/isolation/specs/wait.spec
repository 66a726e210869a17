# A request that waits is given the job that appears meanwhile.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('idle'), register_node('busy', max_in_flight => 1), submit_job('1');
    SELECT job_id FROM lease_next_job('busy');
}
teardown { SELECT * FROM check_invariants(); }

session node
setup { SET search_path = fairsched; }
step patient   { SET fairsched.max_wait = '1min'; }
step idle      { SELECT job_id FROM lease_next_job('idle', wait => '1 min'); }
step busy      { SELECT job_id FROM lease_next_job('busy', wait => '1 min'); }

session other
setup { SET search_path = fairsched; }
step submit    { SELECT submit_job('2'); }
step release   { SELECT release_job(lease_id) FROM held_leases('busy'); }
step complete  { SELECT complete_job(lease_id) FROM held_leases('busy'); }

permutation patient idle(*) submit
permutation patient idle(*) release

# Waiting holds no lock, so the node's other connections can free a slot.
permutation patient submit busy(*) complete
