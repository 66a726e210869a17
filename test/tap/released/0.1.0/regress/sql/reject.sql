-- A rejected result is done again elsewhere, and its node pays.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('sloppy'), register_node('careful');
SELECT submit_job('"6 * 7"', stream => 's');
SELECT lease_id FROM lease_next_job('sloppy') \gset
SELECT reject_result(1), reject_result(99);
SELECT complete_job(:'lease_id', '41');
SELECT reject_result(1, 'off by one'), reject_result(1);
SELECT state, result, error FROM jobs;
SELECT * FROM results_in_order('s');

-- The node can neither put its result back nor take the job again.
SELECT complete_job(:'lease_id', '41');
SELECT job_id FROM lease_next_job('sloppy');
SELECT attempt, complete_job(lease_id, '42') FROM lease_next_job('careful');
SELECT * FROM results_in_order('s');
SELECT node_id, outcome, error FROM assignments ORDER BY assignment_id;
SELECT node_id, sign(reputation - 50) AS change FROM nodes ORDER BY node_id;
SELECT kind, node_id, queue, actor = current_user AS by_me, detail FROM events;

SELECT * FROM check_invariants();
