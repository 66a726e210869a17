-- A stream's results are read in the order of submission.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n', max_in_flight => 10);
SELECT * FROM results_in_order('s');
SELECT submit_job('"a"', stream => 's');
SELECT * FROM submit_jobs(ARRAY['"b"', '"c"', '"d"', '"e"']::jsonb[], stream => 's', max_attempts => 1);
SELECT * FROM submit_jobs(ARRAY['"z"']::jsonb[], stream => 'other');
SELECT payload, stream, stream_index FROM lease_jobs('n', 5);
PREPARE status AS SELECT submitted, finished, next_unfinished_index, closed FROM stream_status WHERE stream = 's';

-- Reading stops at the first unfinished job.  Failed and cancelled jobs are rows too.
SELECT complete_job(lease_id, payload) FROM held_leases('n') WHERE stream_index = 4;
SELECT fail_job(lease_id, 'no good') FROM held_leases('n') WHERE stream_index = 1;
SELECT cancel_job(3);
SELECT * FROM results_in_order('s');
SELECT complete_job(lease_id, payload) FROM held_leases('n') WHERE stream_index = 0;
SELECT * FROM results_in_order('s');
SELECT * FROM results_in_order('s', 1, max_rows => 1);
SELECT * FROM results_in_order('s', 4);
SELECT * FROM results_in_order('s', 5);
EXECUTE status;

-- A closed stream takes no more jobs.
SELECT close_stream('s'), close_stream('s');
SELECT submit_job('"f"', stream => 's');

-- Only finished jobs can be trimmed, and a reader is told what it has missed.
SELECT trim_stream('s', 4);
SELECT trim_stream('s', 2), trim_stream('s', 1);
SELECT stream_index FROM jobs WHERE stream = 's' ORDER BY 1;
SELECT * FROM results_in_order('s');
SELECT * FROM results_in_order('s', 2);
EXECUTE status;

-- Dropping it ends its leases, keeps the log, and frees the name.
SELECT drop_stream('s');
SELECT stream, payload FROM jobs;
SELECT job_id, outcome FROM assignments ORDER BY job_id;
SELECT drop_stream('s');
SELECT stream_index FROM submit_jobs(ARRAY['"anew"']::jsonb[], stream => 's');

SELECT * FROM check_invariants();
