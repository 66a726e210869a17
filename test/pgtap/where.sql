-- A call that changes something, in a WHERE, is made only for the rows that meet the other conditions.
\ir setup.psql

-- Rows for the relations.
ALTER SYSTEM SET fairsched.strategy = 'first_come';
\ir reload.psql
SELECT create_queue('empty'), create_queue('busy'), create_project('p'), register_node('n', max_in_flight => 10), register_node('idle');
SELECT FROM submit_jobs('{1,2,3,4,5}', stream => 'long');
SELECT complete_job(lease_id, payload) FROM lease_jobs('n', 4);
SELECT FROM lease_next_job('n');
SELECT submit_job('6', 'busy', stream => 'short'), submit_job('7', run_at => now() + '1 day');

CREATE TEMP TABLE relations AS
SELECT c.oid::regclass AS relation, a.attname AS key,
       (SELECT attname FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum DESC LIMIT 1) AS last
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = 1
WHERE relnamespace = 'fairsched'::regnamespace AND relkind IN ('r', 'v')
  AND obj_description(c.oid, 'pg_class') NOT LIKE 'Internal:%';

-- Each call depends on the row, and raises an error if it is made: it has only NULLs, and may not write.
CREATE TEMP TABLE writers AS
SELECT proname, procost,
       format(CASE WHEN proretset THEN 'EXISTS (SELECT FROM %I(%s))' ELSE '%I(%s) IS NULL' END, proname,
              (SELECT string_agg(format('CASE WHEN v.%%1$I IS NULL THEN NULL::%s END', type::regtype), ', '
                                 ORDER BY position)
               FROM unnest(proargtypes::oid[]) WITH ORDINALITY AS a (type, position))) AS call
FROM pg_proc
WHERE pronamespace = 'fairsched'::regnamespace AND provolatile = 'v'
  AND obj_description(oid, 'pg_proc') NOT LIKE 'Internal:%'
  AND proname NOT IN ('held_leases', 'lease_details', 'explain_lease', 'results_in_order', 'await_results',
                      'check_invariants');

SELECT is_empty('SELECT proname FROM writers WHERE procost < 100',
                'every volatile function is declared with COST 100, or is listed here as one that only reads');

CREATE TEMP TABLE nothing AS SELECT 'no such value ' || i AS value FROM generate_series(1, 1000) i;
CREATE FUNCTION public.slow_and_false(text) RETURNS boolean STABLE COST 1e6 LANGUAGE plpgsql
AS 'BEGIN RETURN false; END';

CREATE TEMP TABLE conditions (kind, condition) AS VALUES
    ('a comparison', $$v.%2$I::text = 'no such value'$$),
    ('a costly function', 'slow_and_false(v.%2$I::text)'),
    ('a volatile function', 'v.%2$I::text || random() = v.%1$I::text'),
    ('IN', 'v.%1$I::text IN (SELECT value FROM nothing)'),
    ('EXISTS', 'EXISTS (SELECT FROM nothing WHERE value = v.%2$I::text)'),
    ('NOT EXISTS', 'NOT EXISTS (SELECT FROM nothing WHERE value <> concat(v.%2$I))'),
    ('a count', '(SELECT count(*) FROM nothing WHERE value = v.%2$I::text) > 0');

CREATE FUNCTION public.is_called(r relations, call text, condition text) RETURNS boolean
RETURN outcome_of(format('SET LOCAL transaction_read_only = on; SELECT count(*) FROM %s v WHERE %s', r.relation,
                         format(call || ' AND ' || condition, r.key, r.last))) <> 'ok';

SELECT is_empty(format($$SELECT relation, proname FROM relations r, writers
                         WHERE (relation = 'jobs'::regclass OR proname IN ('cancel_job', 'heartbeat'))
                           AND is_called(r, call, %L)$$, condition),
                format('no function is called, over any relation, for a row that %s rules out', kind))
FROM conditions;
SELECT is_empty($$SELECT relation, proname FROM relations r, writers
                  WHERE (relation = 'jobs'::regclass OR proname IN ('cancel_job', 'heartbeat'))
                    AND outcome_of(format('SELECT 1 / count(*) FROM %s', relation)) = 'ok'
                    AND NOT is_called(r, call, 'NOT slow_and_false(v.%2$I::text)')$$,
                'each is called for a row that passes, in every relation that has one');

SELECT results_eq($$SELECT job_id FROM jobs WHERE result = '4' AND reject_result(job_id)$$, 'VALUES (4::bigint)',
                  'a result is chosen by its value');
SELECT results_eq($$SELECT job_id FROM jobs WHERE cancel_job(job_id) AND state = 'scheduled'$$, 'VALUES (7::bigint)',
                  'a job is chosen by its state');
SELECT count(*) FROM (SELECT * FROM jobs WHERE job_id IN (SELECT 3 FROM nothing)) chosen WHERE reject_result(job_id);
SELECT FROM jobs GROUP BY job_id HAVING reject_result(job_id) AND slow_and_false(max(state));
SELECT is(array_agg(state ORDER BY job_id), '{completed,completed,ready,ready,leased,ready,cancelled}',
          'no other job has changed')
FROM jobs;

SELECT FROM queue_status WHERE drop_queue(queue) IS NULL AND ready + scheduled + leased = 0;
SELECT set_eq('SELECT queue FROM queues', '{busy}'::text[], 'a queue is chosen by its counts');

SELECT FROM stream_status WHERE close_stream(stream) IS NULL AND finished > 0;
SELECT set_eq('SELECT stream FROM stream_status WHERE closed', '{long}'::text[], 'a stream is chosen by its progress');

SELECT FROM nodes WHERE drain_node(node_id) IS NULL AND NOT EXISTS (SELECT FROM held_leases(node_id));
SELECT set_eq('SELECT node_id FROM nodes WHERE draining', '{idle}'::text[], 'a function that reads is a condition');

CREATE FUNCTION public.plan_of(statement text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || statement INTO plan;
    RETURN plan -> 0 -> 'Plan';
END
$$;

SELECT cmp_ok((plan_of($$SELECT submit_job('0') FROM generate_series(1, 100000)$$) -> 'Total Cost')::float8,
              '<', current_setting('jit_above_cost')::float8, 'a hundred thousand calls do not bring in the JIT');

\ir finish.psql
