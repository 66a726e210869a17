-- Leasing: oldest job first, one node at a time, never past a node's slots.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('a', max_in_flight => 2), register_node('b', max_in_flight => 10);
SELECT count(*) FROM submit_jobs(ARRAY['1', '2', '3', '4', '5']::jsonb[]);
SELECT job_id, queue, payload, attempt, cost, lease_duration, stream, stream_index,
       deadline BETWEEN now() + lease_duration AND clock_timestamp() + lease_duration AS on_time
FROM lease_next_job('a');
SELECT job_id FROM lease_jobs('a', 10);
SELECT job_id FROM lease_next_job('a');
SELECT job_id FROM lease_jobs('b', 2);
SELECT job_id, state, attempts FROM jobs ORDER BY job_id;

-- A node that lost a reply can ask what it holds.  Ending a lease frees its slot.
SELECT job_id, payload FROM held_leases('a') ORDER BY job_id;
SELECT complete_job(lease_id) FROM held_leases('a') WHERE job_id = 1;
SELECT job_id FROM lease_jobs('a', 10);

-- Every grant is in the log, with its reasons.
SELECT job_id, node_id, attempt, outcome, ended_at >= assigned_at AS ended, strategy, reason, weight::numeric(4, 3),
       reputation, round(recent_jobs_count) AS recent, place_in_line
FROM assignments ORDER BY assignment_id;

-- Queues are tried in order of preference, and a misspelt one is noticed wherever it stands.
SELECT create_queue('x'), create_queue('y');
SELECT submit_job('"x1"', 'x'), submit_job('"x2"', 'x'), submit_job('"y1"', 'y');
SELECT payload FROM lease_jobs('b', 1, '{y,z}');
SELECT payload FROM lease_jobs('b', 2, '{y,y,x}');

-- The deadline runs from the call, not from the start of its transaction.
BEGIN;
SELECT clock_timestamp() AS before \gset
SELECT payload, deadline >= timestamptz :'before' + lease_duration AS from_the_call FROM lease_next_job('b', 'x');
COMMIT;

-- A refusal takes no transaction id, and neither does an idle node's heartbeat.
SELECT register_node('idle');
BEGIN;
SELECT count(*) FROM lease_next_job('idle');
SELECT count(*) FROM lease_next_job('a');
SELECT count(*) FROM heartbeat('idle', healthy => true);
SELECT pg_current_xact_id_if_assigned();
COMMIT;

SELECT * FROM check_invariants();
