-- Submitting jobs, singly and in batches, with a cost or a delay.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n', max_in_flight => 10);
SELECT submit_job('{"frame": 1}', cost => 2.5);
SELECT * FROM submit_jobs(ARRAY['"a"', 'null', '[]']::jsonb[], cost => 0.5);
SELECT * FROM submit_jobs('{}');
SELECT submit_job('"tomorrow"', run_at => now() + '1 day'), submit_job('"overdue"', run_at => '2000-01-01');
SELECT job_id, queue, state, payload, result, error, attempts, priority, cost, stream, stream_index, finished_at
FROM jobs ORDER BY job_id;
SELECT ready, scheduled, leased FROM queue_status;

-- A time in the past jumps no queue, and a job for tomorrow is not lent today.
SELECT payload, cost FROM lease_jobs('n', 10);
SELECT round(recent_jobs_count) AS jobs, round(recent_load) AS load FROM nodes;

-- A delayed job is lent once it is due, and no sooner.
SELECT clock_timestamp() + '50 ms' AS due \gset
SELECT submit_job('"soon"', run_at => :'due') AS job \gset
SELECT payload FROM poll_for_job('n');
SELECT assigned_at >= :'due' AS not_early FROM assignments WHERE job_id = :job;

-- One bad payload refuses the whole batch.
SELECT * FROM submit_jobs(ARRAY['1', NULL]::jsonb[]);
SELECT count(*) FROM jobs;

SELECT * FROM check_invariants();
