-- Bad input gets a clear error, and changes nothing.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n'), submit_job('1');
SELECT lease_id FROM lease_next_job('n') \gset

SELECT register_node(NULL);
SELECT register_node('');
SELECT register_node(repeat('x', 256));
SELECT register_node('n', capacity => 'NaN');
SELECT register_node('n', capacity => 0);
SELECT register_node('n', max_in_flight => 0);
SELECT register_node('n', labels => '["gpu"]');
SELECT alter_node('n', capacity => 2, reputation => 101);

SELECT submit_job(NULL);
SELECT submit_job('1', queue => NULL);
SELECT submit_job('1', cost => 'Infinity');
SELECT submit_job('1', run_at => 'infinity');
SELECT submit_job('1', lease_duration => '-1 s');
SELECT submit_job('1', max_attempts => 0);
SELECT submit_job('1', quorum => 101);
SELECT submit_job(to_jsonb(repeat('x', 1024 * 1024)));
SELECT * FROM submit_jobs('{{1},{2}}');
SELECT * FROM submit_jobs(array_fill('0'::jsonb, '{100001}'));

SELECT * FROM lease_next_job('stranger');
SELECT * FROM lease_next_job('n', wait => '-1 s');
SELECT * FROM lease_jobs('n', 0);
SELECT * FROM lease_jobs('n', 1, '{}');
SELECT * FROM heartbeat('n', '{NULL}');
SELECT complete_job(NULL);
SELECT * FROM complete_jobs(ARRAY[:'lease_id'::uuid], '{1,2}');
SELECT reject_result(1, repeat('x', 65537));
SELECT * FROM results_in_order('s', -1);
SELECT create_queue('q', spot_check => 1.5);

SELECT node_id, capacity, max_in_flight, labels, reputation FROM nodes;
SELECT job_id, state FROM jobs;
SELECT queue FROM queue_status;
SELECT count(*) FROM events;

SELECT * FROM check_invariants();
