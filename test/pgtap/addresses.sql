-- A remembered address is only a hint, whatever has become of the row that it led to.
\ir setup.psql

SELECT register_node('a', max_in_flight => 100), register_node('b', max_in_flight => 100);
SELECT count(*) FROM submit_jobs(ARRAY(SELECT to_jsonb(i) FROM generate_series(1, 40) AS i));

CREATE INDEX reversed_jobs ON job_records (job_id DESC);
CLUSTER job_records USING reversed_jobs;
SELECT is(count(*), 40::bigint, 'every ready copy now points to another job')
FROM ready_jobs r JOIN job_records j ON j.ctid = r.record AND j.job_id <> r.job_id;

CREATE TEMP TABLE held AS SELECT lease_id, job_id, payload FROM lease_jobs('a', 20);
SELECT is(count(*), 20::bigint, 'each lease still has its own payload') FROM held WHERE payload = to_jsonb(job_id);

CREATE INDEX reversed_leases ON open_leases (job_id DESC);
CLUSTER open_leases USING reversed_leases;
CREATE INDEX reversed_nodes ON nodes (node_id DESC);
CLUSTER nodes USING reversed_nodes;
SELECT is(count(*) FILTER (WHERE complete_job(lease_id, payload)), 20::bigint, 'leases that have moved are completed')
FROM held;
SELECT is(count(*), 20::bigint, 'each with its own result') FROM jobs WHERE result = payload;
SELECT results_eq('SELECT node_id, completed FROM node_usage', $$VALUES ('a', 20::bigint)$$, 'and for its own node');

UPDATE ready_jobs SET record = CASE job_id % 3 WHEN 0 THEN '(4000000000,1)' WHEN 1 THEN '(0,65535)' ELSE '(0,0)'::tid END;
SELECT is(count(*), 20::bigint, 'an address that leads nowhere is passed over')
FROM lease_jobs('b', 20) WHERE payload = to_jsonb(job_id);

SELECT is(complete_job(overlay(lease_id::text PLACING '000000000000' FROM 25)::uuid), false,
          'a lease that is found by address still needs its secret')
FROM held_leases('b') LIMIT 1;

\ir finish.psql
