-- check_invariants finds each kind of damage.
\ir setup.psql

SELECT register_node('a'), register_node('b'), create_queue('q');
SELECT submit_job('"completed"', stream => 's', idempotency_key => 'k'), submit_job('"leased"', stream => 's'),
       submit_job('"pending"', quorum => 2), submit_job('"ready"', 'q', stream => 's'),
       submit_job('"scheduled"', run_at => now() + '1 day');
SELECT complete_job(lease_id) FROM lease_jobs('a', 3) WHERE job_id <> 2;
SELECT FROM lease_next_job('b');

\ir damage.psql

SELECT ok(problem = ANY (pg_temp.problems_after(damage)), format('%s: %s', problem, damage))
FROM (VALUES
    ('rows of a missing job', 'DELETE FROM job_records WHERE job_id = 1'),
    ('rows of a missing job', 'DELETE FROM job_records WHERE job_id = 2'),
    ('rows of a missing job', 'DELETE FROM job_records WHERE job_id = 5'),
    ('finished job still has copies', 'UPDATE job_results SET job_id = 2'),
    ('finished job still has copies', 'UPDATE ready_jobs SET job_id = 1'),
    ('unfinished job has no copy', 'DELETE FROM ready_jobs'),
    ('unfinished job has no copy', 'DELETE FROM scheduled_jobs'),
    ('unfinished job has no copy', 'DELETE FROM open_leases WHERE job_id = 3'),
    ('job has more copies than its quorum', 'UPDATE ready_jobs SET job_id = 2'),
    ('job is in the wrong queue or place', 'UPDATE ready_jobs SET place = 0'),
    ('job is in the wrong queue or place', 'UPDATE scheduled_jobs SET queue_key = 99'),
    ('job is in the wrong queue or place', 'DELETE FROM queues'),
    ('slot count is wrong', 'UPDATE nodes SET in_flight = 0'),
    ('slot count is wrong', 'DELETE FROM open_leases'),
    ('slot count is wrong', 'DELETE FROM nodes'),
    ('node and account disagree', 'UPDATE nodes SET account_disabled = true'),
    ('node and account disagree', 'INSERT INTO accounts SELECT account, NULL, 1, false FROM nodes'),
    ('node is both registered and former',
     $$SELECT disable_node('a'), unregister_node('a'), register_node('z'); UPDATE former_nodes SET node_id = 'z'$$),
    ('node and trouble disagree', 'SELECT fail_job(lease_id) FROM open_leases; UPDATE nodes SET troubled_until = NULL'),
    ('node and trouble disagree', 'SELECT fail_job(lease_id) FROM open_leases; UPDATE node_troubles SET kept_until = now()'),
    ('job outlives its permanent failure', 'UPDATE job_records SET claims = 2'),
    ('account has two copies of a job', $$UPDATE open_leases SET account = 'a'$$),
    ('checkpoint outlives its job', $$INSERT INTO checkpoints VALUES (1, 1, 0, false, 'a')$$),
    ('lease and checkpoint disagree', 'UPDATE open_leases SET has_checkpoint = true'),
    ('answer and log disagree', 'DELETE FROM job_answers'),
    ('answer and log disagree', 'DELETE FROM ended_leases WHERE job_id = 3'),
    ('job has its quorum and is undecided', 'UPDATE job_records SET quorum = 1'),
    ('finished job still has copies', $$INSERT INTO deferred_endings VALUES (1, 1, now(), 1, 'failed', 'q')$$),
    ('slot count is wrong', $$INSERT INTO deferred_verdicts SELECT node_key, 'cancelled', node_id, node_key FROM nodes$$),
    ('job was accepted too often', $$UPDATE ended_leases SET job_id = 1, outcome = 'completed'$$),
    ('job was accepted too often', $$UPDATE job_results SET state = 'failed'$$),
    ('stream has a gap or a stray job', 'UPDATE job_records SET stream = NULL WHERE job_id = 2'),
    ('stream has a gap or a stray job', 'UPDATE job_records SET stream_index = 3 WHERE job_id = 2'),
    ('stream has a gap or a stray job', 'UPDATE streams SET next_index = 4'),
    ('stream has a gap or a stray job', 'DELETE FROM streams'),
    ('idempotency key and job disagree', 'DELETE FROM job_keys'),
    ('idempotency key and job disagree', 'UPDATE job_records SET idempotency_key = NULL')) AS cases (problem, damage);

\ir finish.psql
