-- Registering, changing and removing nodes.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

-- The first time: capacity 1, four slots, and an account of its own.
SELECT register_node('phone'), register_node('server', 8, 32, '{"gpu": true}', 'lab');
CREATE TEMP VIEW fleet AS
SELECT node_id, account, capacity, max_in_flight, labels, reputation, round(recent_jobs_count) AS recent,
       last_assigned_at IS NOT NULL AS has_worked
FROM nodes ORDER BY node_id;
TABLE fleet;

-- Again: it changes what is given, and resets nothing else.
SELECT submit_job('1', cost => 3);
SELECT job_id FROM lease_next_job('server');
SELECT alter_node('server', reputation => 10);
SELECT register_node('server', max_in_flight => 2);
TABLE fleet;
SELECT node_id, recent_load FROM nodes ORDER BY node_id;
SELECT node_id, health, weight, in_flight, last_seen_at <= clock_timestamp() AS seen FROM node_status ORDER BY node_id;

-- A node that overstates itself is capped.
SELECT register_node('phone', 1e6, 1000000);
SELECT capacity, max_in_flight FROM nodes WHERE node_id = 'phone';

-- A removed node's job is ready again, and its history stays.
SELECT remove_node('server');
SELECT job_id, state, attempts FROM jobs;
SELECT job_id, node_id, outcome FROM assignments;
SELECT job_id FROM lease_next_job('server');

-- Its name is free for a new node.
SELECT register_node('server');
TABLE fleet;

SELECT * FROM check_invariants();
