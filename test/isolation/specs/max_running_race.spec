# Leases count against max_running before they commit, and nobody waits for them.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('a', max_in_flight => 5), register_node('b', max_in_flight => 5), create_project('p'),
           create_queue('q', strategy => 'first_come');
    SELECT count(*) FROM submit_jobs(array_fill('0'::jsonb, ARRAY[8]), 'q', project => 'p');
}
teardown { SELECT count(*) AS open FROM open_leases UNION ALL SELECT count(*) FROM check_invariants(); }

session a
setup { SET search_path = fairsched; }
step a_begin    { BEGIN; }
step a_lease    { SELECT count(*) FROM lease_jobs('a', 2, ARRAY['q']); }
step a_complete { SELECT count(complete_job(lease_id)) FROM held_leases('a'); }
step a_commit   { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { SET search_path = fairsched; }
step b_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM jobs; }
step b_lease    { SELECT count(*) FROM lease_jobs('b', 5, ARRAY['q']); }
step b_commit   { COMMIT; }

# A full project is set aside for a second.  resume_project spares the test that wait.
session admin
setup { SET search_path = fairsched; }
step admin_begin  { BEGIN; }
step limit_2      { DO $$ BEGIN PERFORM alter_project('p', max_running => 2); END $$; }
step limit_3      { DO $$ BEGIN PERFORM alter_project('p', max_running => 3); END $$; }
step reopen       { DO $$ BEGIN PERFORM resume_project('p'); END $$; }
step admin_commit { COMMIT; }

permutation limit_3 a_begin a_lease b_lease a_commit b_lease
permutation limit_3 a_begin a_lease b_lease a_rollback reopen b_lease

# An ending makes room when it commits, at once and even for an older snapshot.
permutation limit_2 a_lease a_begin a_complete b_lease a_commit b_lease
permutation limit_2 a_lease b_snapshot a_complete b_lease b_commit

# The limit is set, raised or lowered while leases are uncommitted.
permutation a_begin a_lease limit_3 b_lease a_commit b_lease
permutation a_begin a_lease limit_3 b_lease a_rollback reopen b_lease
permutation limit_2 a_begin a_lease limit_3 b_lease a_commit
permutation limit_3 a_begin a_lease limit_2 b_lease a_commit

# Leases are granted, or end, while the change is uncommitted.
permutation admin_begin limit_3 a_lease admin_commit b_lease
permutation limit_2 a_lease admin_begin limit_3 a_complete admin_commit b_lease
