-- The delay before a retry doubles, is jittered, and has a cap.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n', max_in_flight => 100), create_queue('long');
CREATE TEMP VIEW delays AS
SELECT job_id, state, attempts, run_at - (SELECT max(ended_at) FROM assignments a WHERE a.job_id = j.job_id) AS delay
FROM jobs j;

-- Fails the next job so many times, with the given backoff the last time and none before.
CREATE PROCEDURE pg_temp.fail(times integer, backoff text) LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1 .. times LOOP
        PERFORM set_config('fairsched.retry_backoff', CASE i WHEN times THEN backoff ELSE '0' END, true);
        PERFORM fail_job(lease_id) FROM lease_next_job('n', 'long');
    END LOOP;
END
$$;

SELECT submit_job('"third"', 'long');
CALL pg_temp.fail(3, '1min');
SELECT state, attempts, delay BETWEEN '2 min' AND '4 min' AS doubled_twice FROM delays WHERE job_id = 1;
SELECT job_id FROM lease_next_job('n', 'long');

SELECT submit_job('"hundredth"', 'long', max_attempts => 1000);
CALL pg_temp.fail(100, '1min');
SELECT state, attempts, delay BETWEEN '30 min' AND '1 hour' AS capped FROM delays WHERE job_id = 2;

-- Jobs that fail together come back apart.
SET fairsched.retry_backoff = '1min';
SELECT count(*) FROM submit_jobs(array_fill('0'::jsonb, '{50}'));
SELECT bool_and(fail_job(lease_id)) FROM lease_jobs('n', 50);
SELECT bool_and(delay BETWEEN '30 s' AND '1 min') AS in_range, max(delay) - min(delay) > '10 s' AS spread
FROM delays WHERE job_id > 2;
SELECT queue, ready, scheduled FROM queue_status ORDER BY queue;

SELECT * FROM check_invariants();
