-- A key stands for one job, whatever has become of that job.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n'), create_queue('other');
SELECT submit_job('"first"', idempotency_key => 'k') AS job \gset
PREPARE resend AS SELECT submit_job('"again"', idempotency_key => 'k') = :job AS same_job;
EXECUTE resend;

-- Reclaimed, leased, and finished.
SET fairsched.lease_duration = '1ms';
SELECT payload FROM lease_next_job('n');
RESET fairsched.lease_duration;
CALL reclaim_short_leases();
EXECUTE resend;
SELECT lease_id FROM lease_next_job('n') \gset
EXECUTE resend;
SELECT complete_job(:'lease_id');
EXECUTE resend;
SELECT payload, state FROM jobs;

-- Each queue has its own keys.
SELECT submit_job('"elsewhere"', 'other', idempotency_key => 'k') = :job AS same_job;

-- A key that was rolled back is free.
BEGIN;
SELECT submit_job('"undone"', idempotency_key => 'r') > 0 AS submitted;
ROLLBACK;
SELECT submit_job('"kept"', idempotency_key => 'r') AS job \gset
SELECT payload FROM jobs WHERE job_id = :job;

-- A resend takes no index in a stream, and is recognised after the stream has closed.
SELECT submit_job('0', stream => 's', idempotency_key => 's0') AS job \gset
SELECT close_stream('s');
SELECT submit_job('0', stream => 's', idempotency_key => 's0') = :job AS same_job;
SELECT submitted FROM stream_status;

-- The key goes with its job.
SELECT drop_stream('s');
SELECT submit_job('0', idempotency_key => 's0') = :job AS same_job;

SELECT * FROM check_invariants();
