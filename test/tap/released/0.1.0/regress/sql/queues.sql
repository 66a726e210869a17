-- Creating, altering, pausing and dropping queues.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n', max_in_flight => 10);
SELECT queue, paused, ready, scheduled, leased FROM queue_status;
SELECT submit_job('0', 'video');
SELECT create_queue('video', lease_duration => '10 min', max_attempts => 2);
SELECT create_queue('video');
SELECT create_queue('default');

-- A job's setting comes before the queue's, and the queue's before the server's.
SELECT submit_job('"own"', 'video', lease_duration => '5 min'), submit_job('"queue"', 'video'), submit_job('"server"');
SELECT payload, queue, lease_duration FROM lease_jobs('n', 3, '{video,default}');

-- NULL leaves a setting alone, and reset takes it back to the server's.
SELECT alter_queue('video', max_attempts => 3);
SELECT queue, lease_duration, max_attempts FROM queues;
SELECT alter_queue('video', reset => '{lease_duration}');
SELECT queue, lease_duration, max_attempts FROM queues;
SELECT alter_queue('video', reset => '{colour}');
SELECT alter_queue('video', max_attempts => 1, reset => '{max_attempts}');

-- A paused queue takes jobs and results, and lends nothing.
SELECT pause_queue('video');
SELECT submit_job('"later"', 'video');
SELECT payload FROM lease_next_job('n', 'video');
SELECT complete_job(lease_id) FROM held_leases('n') WHERE payload = '"own"';
SELECT queue, paused, ready, leased, oldest_ready_age >= '0' AS aged FROM queue_status ORDER BY queue;

-- Ready, leased and scheduled jobs each keep a queue from being dropped.
SELECT complete_job(lease_id) FROM held_leases('n');
SELECT drop_queue('video');
SELECT resume_queue('video');
SELECT payload, lease_duration FROM lease_next_job('n', 'video');
SELECT drop_queue('video');
SELECT complete_job(lease_id) FROM held_leases('n');
SELECT submit_job('"tomorrow"', 'video', run_at => now() + '1 day') AS job \gset
SELECT drop_queue('video');
SELECT cancel_job(:job);
SELECT drop_queue('video');
SELECT payload FROM lease_next_job('n', 'video');
SELECT retry_job(:job);

-- The default queue can be altered and paused like any other, but not dropped.
SELECT alter_queue('default', lease_duration => '1 hour'), pause_queue('default');
SELECT drop_queue('default');
SELECT queue, paused FROM queue_status;

SELECT * FROM check_invariants();
