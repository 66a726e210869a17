-- Heartbeats move the deadline to now plus the lease duration, up to max_runtime.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n'), register_node('other');
SELECT count(*) FROM submit_jobs(ARRAY['1', '2', '3']::jsonb[], lease_duration => '1 hour');
CREATE TEMP TABLE held AS SELECT job_id, lease_id, deadline AS first_deadline FROM lease_jobs('n', 2);
INSERT INTO held SELECT job_id, lease_id, deadline FROM lease_next_job('other');
CREATE TEMP VIEW moved AS
SELECT job_id, deadline > first_deadline AS moved FROM assignments JOIN held USING (job_id) ORDER BY job_id;

-- An empty list extends none, and a list only those of the node's own that it names.
SELECT * FROM heartbeat('n', '{}');
SELECT job_id FROM heartbeat('n', ARRAY(SELECT lease_id FROM held WHERE job_id > 1) || gen_random_uuid())
LEFT JOIN held USING (lease_id);
TABLE moved;

-- NULL extends all that it holds.
SELECT job_id, deadline BETWEEN now() + '1 hour' AND clock_timestamp() + '1 hour' AS an_hour_from_now
FROM heartbeat('n') JOIN held USING (lease_id) ORDER BY job_id;
TABLE moved;

-- A lease that has ended is missing from the answer.
SELECT cancel_job(1);
SELECT job_id FROM heartbeat('n') JOIN held USING (lease_id);

-- No deadline is later than max_runtime after the grant.
SET fairsched.max_runtime = '10min';
SELECT submit_job('4', lease_duration => '1 hour');
SELECT lease_id FROM lease_next_job('n') \gset
SELECT count(*) FROM heartbeat('n', ARRAY[:'lease_id'::uuid]);
SELECT deadline - assigned_at AS runtime FROM assignments WHERE job_id = 4;

-- A lease that has used it up is reclaimed.
SET fairsched.max_runtime = '1ms';
SELECT submit_job('5');
SELECT lease_id FROM lease_next_job('n') \gset
CALL reclaim_short_leases();
SELECT outcome FROM assignments WHERE job_id = 5;

SELECT * FROM check_invariants();
