# Two senders race with one key, and get one job.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT create_queue('q');
}
teardown { SELECT * FROM check_invariants(); }

session first
setup { SET search_path = fairsched; }
step send            { BEGIN; SELECT submit_job('"first"', 'q', idempotency_key => 'k'); }
step commit          { COMMIT; }
step rollback        { ROLLBACK; }

session second
setup { SET search_path = fairsched; }
step other_key       { SELECT submit_job('"other"', 'q', idempotency_key => 'other'); }
step resend          { SELECT submit_job('"second"', 'q', idempotency_key => 'k'); }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step end             { COMMIT; }
step jobs            { SELECT job_id, payload FROM jobs ORDER BY job_id; }

permutation send other_key resend commit jobs
permutation send resend rollback jobs

# A job that the snapshot cannot see is a serialization failure, and the retry finds it.
permutation send repeatable_read resend commit end resend jobs
