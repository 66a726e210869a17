-- A failed job is retried within max_attempts, by another node if there is one.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SET fairsched.retry_backoff = 0;
SELECT register_node('a');

-- A fleet of one retries its own failures.  A release uses no attempt.
SELECT submit_job('1', max_attempts => 2);
SELECT attempt, release_job(lease_id) FROM lease_next_job('a');
SELECT attempt, release_job(lease_id) FROM lease_next_job('a');
SELECT attempt, lease_id FROM lease_next_job('a') \gset
SELECT fail_job(:'lease_id', 'out of memory'), fail_job(:'lease_id', 'again'), complete_job(:'lease_id');
SELECT state, attempts, error FROM jobs;
SELECT attempt, fail_job(lease_id, 'out of disk') FROM lease_next_job('a');
SELECT state, attempts, error, finished_at IS NOT NULL AS finished FROM jobs;
SELECT attempt, outcome, error FROM assignments ORDER BY assignment_id;

-- Without its own limit a job has the queue's, and failing that the server's.
SET fairsched.max_attempts = 1;
SELECT create_queue('patient', max_attempts => 2);
SELECT submit_job('2'), submit_job('3', 'patient');
SELECT fail_job(lease_id) FROM lease_jobs('a', 2, '{default,patient}');
SELECT job_id, state, error FROM jobs WHERE job_id > 1 ORDER BY job_id;
RESET fairsched.max_attempts;

-- While another node is about, the retry is left to it, and the first node takes the next job.
SELECT register_node('b');
SELECT submit_job('4'), submit_job('5'), submit_job('6');
SELECT lease_id FROM lease_next_job('a') \gset
SELECT job_id FROM lease_next_job('b');
SELECT fail_job(:'lease_id');
SELECT job_id FROM lease_jobs('a', 2);
SELECT job_id, attempt FROM lease_next_job('b');

SELECT * FROM check_invariants();
