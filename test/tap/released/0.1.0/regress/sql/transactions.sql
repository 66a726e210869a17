-- Read-only transactions, stricter isolation levels and parallel queries.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n'), submit_job('1', stream => 's');
SELECT lease_id FROM lease_next_job('n') \gset

-- Read-only: what reads works, and what may write says so, even when it would have found nothing to do.
SET default_transaction_read_only = on;
SELECT job_id FROM held_leases('n');
SELECT count(*) FROM results_in_order('s');
SELECT reason FROM explain_lease('n');
SELECT health, leased FROM node_status, queue_status;
SELECT job_id FROM lease_next_job('n');
\echo :LAST_ERROR_SQLSTATE
SELECT complete_job(:'lease_id');
SELECT submit_job('2');
RESET default_transaction_read_only;

-- Alone, a transaction of any level sees its own work.  It does not wait, since no job could appear.
SET fairsched.max_wait = '1h';
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT job_id FROM lease_next_job('n', wait => '1 hour');
SELECT submit_job('2', stream => 's');
SELECT complete_job(lease_id, '"repeatable read"') FROM lease_next_job('n');
COMMIT;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT job_id FROM lease_next_job('n', wait => '1 hour');
SELECT complete_job(:'lease_id', '"serializable"');
SELECT * FROM results_in_order('s');
COMMIT;

-- Nor does one that has written, since it may hold locks.
BEGIN;
SELECT register_node('n');
SELECT job_id FROM lease_next_job('n', wait => '1 hour');
COMMIT;

-- The setting that forces a parallel plan was renamed in PostgreSQL 16.
SELECT set_config(name, 'on', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
SELECT submit_job('3');
SELECT job_id, complete_job(lease_id) FROM lease_next_job('n');
SELECT count(*) FROM jobs;
SELECT health, leased FROM node_status, queue_status;

-- A wrapper that wrongly claims to be parallel safe gets an error.
CREATE FUNCTION public.mislabelled() RETURNS bigint LANGUAGE plpgsql PARALLEL SAFE
    AS $$ BEGIN RETURN fairsched.submit_job('4'); END $$;
SELECT mislabelled();
\echo :LAST_ERROR_SQLSTATE
DROP FUNCTION mislabelled;

SELECT * FROM check_invariants();
