-- What is rolled back, wholly or to a savepoint, leaves the job ready and the slot free.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n', max_in_flight => 1), submit_job('1');
PREPARE state AS
SELECT state, in_flight, (SELECT count(*) FROM assignments) AS grants, nodes_waiting
FROM jobs, node_status, queue_status WHERE job_id = 1;

BEGIN;
SELECT lease_id AS undone FROM lease_next_job('n') \gset
ROLLBACK;
EXECUTE state;
SELECT recent_jobs_count, last_assigned_at FROM nodes;

BEGIN;
SAVEPOINT s;
SELECT job_id FROM lease_next_job('n');
ROLLBACK TO s;
EXECUTE state;
SELECT lease_id FROM lease_next_job('n') \gset

-- The id of a lease that never was does not end the one that is.
SELECT complete_job(:'undone');

SAVEPOINT s;
SELECT complete_job(:'lease_id');
ROLLBACK TO s;
SELECT fail_job(:'lease_id');
ROLLBACK TO s;
SELECT cancel_job(1);
ROLLBACK TO s;
SELECT remove_node('n');
ROLLBACK TO s;
COMMIT;
EXECUTE state;
SELECT complete_job(:'lease_id');

-- A job can be leased by the transaction that submitted it, even if it has just found none.
BEGIN;
SELECT job_id FROM lease_next_job('n');
SELECT submit_job('2');
SELECT job_id FROM lease_next_job('n');
ROLLBACK;
SELECT job_id FROM lease_next_job('n');

-- A statement that fails after leasing gives the job back.
SELECT submit_job('3');
SELECT 1 / (job_id - 3) FROM lease_next_job('n');
SELECT job_id, complete_job(lease_id) FROM lease_next_job('n');

-- Queues are as they were, too.
SELECT create_queue('kept'), submit_job('4');
BEGIN;
SELECT create_queue('undone'), drop_queue('kept'), pause_queue('default');
SELECT job_id FROM lease_jobs('n', 1, '{undone,default}');
ROLLBACK;
SELECT submit_job('5', 'undone');
SELECT job_id FROM lease_jobs('n', 1, '{kept,default}');

SELECT * FROM check_invariants();
