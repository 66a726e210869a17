-- Cancelling a job in each state, and retrying it.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n');
SELECT submit_job('"completed"'), submit_job('"failed"', max_attempts => 1), submit_job('"leased"'),
       submit_job('"ready"'), submit_job('"scheduled"', run_at => now() + '1 day');
SELECT complete_job(lease_id) FROM lease_next_job('n');
SELECT fail_job(lease_id, 'no good') FROM lease_next_job('n');
SELECT lease_id FROM lease_next_job('n') \gset
SELECT reputation FROM nodes \gset

-- Only a failed or cancelled job can be retried, and only an unfinished one cancelled.
SELECT job_id, retry_job(job_id) FROM unnest('{1,3,4,5,99}'::bigint[]) AS job_id;
SELECT job_id, cancel_job(job_id) FROM unnest('{1,2,3,4,5,5,99}'::bigint[]) AS job_id;
SELECT payload, state, error, finished_at IS NOT NULL AS finished FROM jobs ORDER BY job_id;

-- The node's lease has ended, at no cost to it.
SELECT complete_job(:'lease_id'), reason FROM complete_jobs(ARRAY[:'lease_id'::uuid]);
SELECT outcome FROM assignments WHERE job_id = 3;
SELECT in_flight, reputation = :reputation AS unharmed FROM node_status;
SELECT ready, scheduled, leased FROM queue_status;

SELECT job_id, retry_job(job_id) FROM generate_series(2, 5) AS job_id;
SELECT payload, state, error, finished_at FROM jobs WHERE job_id > 1 ORDER BY job_id;
SELECT payload, attempt FROM lease_jobs('n', 3);
SELECT complete_job(:'lease_id');

-- A retried job has its whole budget again.
SET fairsched.retry_backoff = 0;
SELECT create_queue('q', max_attempts => 2);
SELECT submit_job('0', 'q') AS job \gset
SELECT fail_job(lease_id) FROM lease_next_job('n', 'q');
SELECT fail_job(lease_id) FROM lease_next_job('n', 'q');
SELECT retry_job(:job);
SELECT fail_job(lease_id) FROM lease_next_job('n', 'q');
SELECT state, attempts FROM jobs WHERE job_id = :job;

SELECT * FROM check_invariants();
