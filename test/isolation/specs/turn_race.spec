# A job is not withheld for a node that has just been served, nor for one that cannot have it.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup { SELECT count(register_node(node)) FROM unnest(ARRAY['a', 'b', 'c']) node; }
teardown { SELECT * FROM check_invariants(); }

session first
setup { SET search_path = fairsched; }
step a_asks     { SELECT job_id FROM lease_next_job('a'); }
step c_asks     { SELECT job_id FROM lease_next_job('c'); }
step submit     { SELECT count(*) FROM submit_jobs(ARRAY['1', '2']::jsonb[]); }
step quorum     { SELECT submit_job('1', quorum => 2); }
step lock_jobs  { BEGIN; LOCK ready_jobs; }
step commit     { COMMIT; }

session second
setup { SET search_path = fairsched; }
step b_asks     { SELECT job_id FROM lease_next_job('b'); }
step b_is_heavy { SELECT register_node('b', capacity => 16); }
step b_works    { SELECT complete_job(lease_id) FROM lease_next_job('b'); }

# b finds a ahead of it, and then waits for the table.  The job that a leaves is for b.
permutation a_asks submit lock_jobs b_asks a_asks commit

# Unless it is owed to c.
permutation a_asks c_asks submit lock_jobs b_asks a_asks commit c_asks

# b has answered, and keeps asking.  While it looks in vain, the other copy goes to a.
permutation b_is_heavy quorum b_works b_asks lock_jobs b_asks a_asks commit
