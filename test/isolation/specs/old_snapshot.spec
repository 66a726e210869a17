# Above READ COMMITTED, a call is right or is a serialization failure.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n', max_in_flight => 2), register_node('other');
    SELECT count(*) FROM submit_jobs(ARRAY['1', '2', '3']::jsonb[], stream => 's');
    SELECT job_id FROM lease_next_job('n');
}
teardown { SELECT * FROM check_invariants(); }

session old
setup { SET search_path = fairsched; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT ready FROM queue_status; }
step serializable    { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT ready FROM queue_status; }
step old_lease       { SELECT job_id FROM lease_next_job('n'); }
step old_complete    { SELECT complete_job(lease_id) FROM held_leases('n'); }
step old_submit      { SELECT stream_index FROM submit_jobs(ARRAY['4']::jsonb[], stream => 's'); }
step old_commit      { COMMIT; }

session new
setup { SET search_path = fairsched; }
step fill_slot       { SELECT job_id FROM lease_next_job('n'); }
step other_lease     { SELECT job_id FROM lease_next_job('other'); }
step cancel          { SELECT cancel_job(1); }
step submit          { SELECT stream_index FROM submit_jobs(ARRAY['5']::jsonb[], stream => 's', priority => 1); }
step log             { SELECT job_id, node_id, outcome FROM assignments ORDER BY job_id; }

# A slot that has been filled, a job that has been taken, a lease that has ended, an index that has been used.
permutation repeatable_read fill_slot old_lease old_commit log
permutation serializable other_lease old_lease old_commit log
permutation repeatable_read cancel old_complete old_commit log
permutation serializable submit old_submit old_commit old_submit

# A request that cannot see a new job does not hide it from others.
permutation repeatable_read submit old_lease old_commit other_lease
