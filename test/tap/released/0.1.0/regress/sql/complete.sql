-- Returning results, and sending them again.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n', max_in_flight => 10);
SELECT count(*) FROM submit_jobs(ARRAY['1', '2', '3', '4', '5', '6']::jsonb[]);
CREATE TEMP TABLE held AS SELECT job_id, lease_id FROM lease_jobs('n', 6);

-- A resend is true, and changes neither the result nor the reputation.
SELECT lease_id FROM held WHERE job_id = 1 \gset
SELECT complete_job(:'lease_id', '"first"');
SELECT reputation FROM nodes \gset
SELECT complete_job(:'lease_id', '"second"'), fail_job(:'lease_id'), release_job(:'lease_id');
SELECT reputation = :reputation AS unchanged FROM nodes;

-- An id that is wrong in its last digit ends nothing.
SELECT complete_job(overlay(lease_id::text PLACING CASE right(lease_id::text, 1) WHEN '0' THEN '1' ELSE '0' END
                            FROM 36)::uuid)
FROM held WHERE job_id = 2;

-- A batch answers item by item, in the order given.
SELECT release_job(lease_id) FROM held WHERE job_id = 4;
SELECT job_id, accepted, reason
FROM complete_jobs(ARRAY(SELECT lease_id FROM unnest('{3,1,4,2,3}'::int[]) WITH ORDINALITY AS u (job_id, n)
                         JOIN held USING (job_id) ORDER BY n) || gen_random_uuid(),
                   ARRAY['"c"', '"a"', '"d"', NULL, '"twice"', '"stray"']::jsonb[]) WITH ORDINALITY
LEFT JOIN held USING (lease_id) ORDER BY ordinality;
SELECT * FROM complete_jobs('{}');

-- All of a batch is done even if the caller reads one row of the answer.
SELECT (complete_jobs(ARRAY(SELECT lease_id FROM held WHERE job_id > 4))).accepted LIMIT 1;
SELECT job_id, state, result, attempts, finished_at >= submitted_at AS finished FROM jobs ORDER BY job_id;
SELECT in_flight FROM node_status;

SELECT * FROM check_invariants();
