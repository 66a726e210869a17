# No job is left in a queue that has been dropped.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT create_queue('q'), cancel_job(submit_job('1', 'q'));
}
teardown { SELECT * FROM check_invariants(); }

session submitter
setup { SET search_path = fairsched; }
step submit_begin  { BEGIN; }
step submit        { SELECT submit_job('2', 'q'); }
step retry         { SELECT retry_job(1); }
step submit_commit { COMMIT; }

session admin
setup { SET search_path = fairsched; }
step drop_begin    { BEGIN; }
step snapshot      { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT ready FROM queue_status WHERE queue = 'q'; }
step drop          { SELECT drop_queue('q'); }
step drop_commit   { COMMIT; }

permutation submit_begin submit drop submit_commit
permutation drop_begin drop submit drop_commit retry

# Not even one that the admin's snapshot cannot see.
permutation snapshot retry drop drop_commit
