-- An expired lease is reclaimed, and its id is then worth nothing.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('a'), register_node('b');
SELECT submit_job('"old"');
SET fairsched.lease_duration = '1ms';
SELECT lease_id AS stale FROM lease_next_job('a') \gset
RESET fairsched.lease_duration;
SELECT submit_job('"new"');
CALL reclaim_short_leases();
SELECT job_id, state, attempts, error FROM jobs ORDER BY job_id;

PREPARE late AS
SELECT complete_job(:'stale', '"late"'), fail_job(:'stale'), release_job(:'stale'),
       (SELECT count(*) FROM heartbeat('a', ARRAY[:'stale'::uuid])) AS extended,
       (SELECT reason FROM complete_jobs(ARRAY[:'stale'::uuid]));
EXECUTE late;

-- The job has kept its place.  Lent to another node, it is beyond the first one's reach.
SELECT lease_id, deadline FROM lease_next_job('b') \gset
EXECUTE late;
SELECT payload, attempt, lease_id = :'lease_id' AND deadline = :'deadline' AS untouched FROM held_leases('b');

-- And so it is when lent back to the first.
SELECT release_job(:'lease_id');
SELECT lease_id, deadline FROM lease_next_job('a') \gset
EXECUTE late;
SELECT payload, attempt, lease_id = :'lease_id' AND deadline = :'deadline' AS untouched FROM held_leases('a');
SELECT complete_job(:'lease_id', '"in time"');
EXECUTE late;
SELECT state, result, error FROM jobs WHERE job_id = 1;
SELECT node_id, attempt, outcome FROM assignments ORDER BY assignment_id;

SELECT * FROM check_invariants();
