# No job is left in a project that has been dropped.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT create_project('p', owner => current_user::regrole), cancel_job(submit_job('1'));
}
teardown { SELECT * FROM check_invariants(); }

session submitter
setup { SET search_path = fairsched; }
step submit_begin  { BEGIN; }
step submit        { SELECT submit_job('2', project => 'p'); }
step submit_plain  { SELECT submit_job('3'); }
step retry         { SELECT retry_job(1); }
step submit_commit { COMMIT; }
step show          { SELECT job_id, state, project FROM jobs ORDER BY 1; }

session admin
setup { SET search_path = fairsched; }
step drop_begin    { BEGIN; }
step snapshot      { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM jobs; }
step drop          { SELECT drop_project('p'); }
step drop_commit   { COMMIT; }

permutation submit_begin submit drop submit_commit
permutation submit_begin retry drop submit_commit
permutation drop_begin drop submit drop_commit
permutation drop_begin drop retry drop_commit

# A job that named no project goes to the default instead.
permutation drop_begin drop submit_plain drop_commit show

# Not even one that the admin's snapshot cannot see.
permutation snapshot retry drop drop_commit
