-- A job with a quorum completes when enough accounts return equal results.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('a'), register_node('liar'), register_node('c');
SELECT submit_job('"6 * 7"', quorum => 2);
PREPARE log AS SELECT node_id, outcome FROM assignments ORDER BY assignment_id;

-- One answer decides nothing, and a node gets one copy only.
SELECT complete_job(lease_id, '{"answer": 42, "unit": null}') FROM lease_jobs('a', 2);
SELECT state, result FROM jobs;
SELECT job_id FROM lease_next_job('a');

-- Disagreement lends another copy.
SELECT complete_job(lease_id, '{"answer": 41}') FROM lease_next_job('liar');
SELECT state, result FROM jobs;
EXECUTE log;

-- Results are compared as jsonb, not as text.
SELECT complete_job(lease_id, '{"unit": null, "answer": 42.0}') FROM lease_next_job('c');
SELECT state, result = '{"answer": 42, "unit": null}' AS agreed FROM jobs;
EXECUTE log;
SELECT node_id, sign(reputation - 50) AS change FROM nodes ORDER BY node_id;

-- Answers that never agree fail the job.
SELECT submit_job('"random()"', quorum => 2, max_attempts => 3);
SELECT complete_job(lease_id, '1') FROM lease_next_job('a');
SELECT complete_job(lease_id, '2') FROM lease_next_job('liar');
SELECT complete_job(lease_id, '3') FROM lease_next_job('c');
SELECT state, result, error FROM jobs WHERE job_id = 2;

SELECT * FROM check_invariants();
