-- Every function that a role can call, with a strange value in each argument in turn.
\ir setup.psql

SET fairsched.max_wait = '1ms';
SELECT register_node('n'), register_node('bystander'), create_queue('empty'), create_project('p');
SELECT FROM submit_jobs('{1,2,3,4}', stream => 's');
SELECT FROM submit_job('5', stream => 'other');
SELECT complete_job(lease_id) FROM lease_next_job('n');
SELECT lease_id FROM lease_next_job('n') \gset

-- An argument's ordinary value goes by its name, or else by its type.
CREATE TEMP TABLE ordinary (key, value) AS VALUES
    ('node_id', 'n'), ('queue', 'default'), ('stream', 's'), ('queues', '{default}'), ('reset', '{}'),
    ('since', (now() - interval '1 hour')::text), ('wait', '0'), ('create_queue.queue', 'new'),
    ('drop_queue.queue', 'empty'), ('strategy', 'balanced'),
    ('project', 'p'), ('create_project.project', 'new'), ('jsonpath', 'true'),
    ('after_jobs', '{}'), ('after_stream', 'other'), ('expires_at', (now() + interval '1 day')::text),
    ('double precision[]', '{1}'),
    ('text', 'x'), ('integer', '1'), ('bigint', '1'), ('double precision', '1'),
    ('boolean', 'true'), ('jsonb', '{}'), ('jsonb[]', '{1}'), ('interval', '1 min'), ('regrole', current_user),
    ('timestamp with time zone', now()::text), ('uuid', :'lease_id'), ('uuid[]', ARRAY[:'lease_id']::text);

CREATE TEMP TABLE strange (type regtype, value text);
INSERT INTO strange
SELECT type::regtype, unnest(NULL::text || values)
FROM (VALUES
    ('text', ARRAY['', ' ', '%s%n''"\', E'\n', '𝄞', repeat('x', 255), repeat('x', 100000)]),
    ('integer', '{-2147483648, -1, 0, 2147483647}'),
    ('bigint', '{-9223372036854775808, -1, 0, 2, 3, 9223372036854775807}'),
    ('float8', '{NaN, Infinity, -Infinity, -1, -0, 5e-324, 1e-6, 1e12, 1.7976931348623157e308}'),
    ('boolean', '{false}'),
    ('jsonpath', ARRAY['$', 'strict $.a > 1', '1 / 0 > 0', '$.a ? (@ > 1)', '$x > 1', '"a".datetime() > 1', 'null']),
    ('interval', '{-178000000 years, -1 us, 0, 1 us, 1 mon -30 days, 3650 days, 2562047788 hours, 178000000 years}'),
    ('timestamptz', '{-infinity, 4713-01-01 BC, 2000-01-01 00:00+00, 294276-12-31 23:59:59.999999+00, infinity}'),
    ('jsonb', ARRAY['null', '1e1000', '[]', '{"": null}', repeat('[', 500) || repeat(']', 500)]),
    ('uuid', '{00000000-0000-0000-0000-000000000000, ffffffff-ffff-ffff-ffff-ffffffffffff}'),
    ('regrole', '{0, 4294967295}'),
    ('text[]', ARRAY['{}', '{NULL}', '{default,NULL}', '{""}', '{{default},{default}}', '[-5:-5]={default}']),
    ('bigint[]', ARRAY['{}', '{NULL}', '{1}', '{2,2}', '{{1},{2}}', '{-1}', '{9223372036854775807}', '[0:0]={2}']),
    ('float8[]', ARRAY['{}', '{NULL}', '{1,1}', '{{1}}', '{NaN}', '{0}', '{1e12}', '[0:0]={2}']),
    ('jsonb[]', ARRAY['{}', '{NULL}', '{1,NULL}', '{{1},{2}}', '[2147483646:2147483646]={1}']),
    ('uuid[]', ARRAY['{}', '{NULL}', format('{%s,NULL}', :'lease_id'), format('{%1$s,%1$s}', :'lease_id'),
                     format('{{%s}}', :'lease_id'), format('[0:0]={%s}', :'lease_id')])) AS v (type, values);

CREATE TEMP TABLE arguments AS
SELECT proname AS function, position, name, type::regtype,
       (SELECT value FROM ordinary
        WHERE key IN (proname || '.' || name, name, type::regtype::text)
        ORDER BY key = type::regtype::text, key = name LIMIT 1) AS value
FROM pg_proc, unnest(proargtypes::oid[], proargnames[:pronargs]) WITH ORDINALITY AS a (type, name, position)
WHERE pronamespace = 'fairsched'::regnamespace AND has_function_privilege('fairsched_admin', oid, 'EXECUTE');
SELECT is_empty('SELECT function, name FROM arguments WHERE value IS NULL OR type NOT IN (SELECT type FROM strange)',
                'there are values for every argument');

-- A value that was accepted must not break what comes after it.
CREATE FUNCTION pg_temp.carry_on() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM explain_lease(node_id), heartbeat(node_id), lease_jobs(node_id, 4) FROM nodes;
    PERFORM CASE job_id % 2 WHEN 0 THEN fail_job(lease_id) ELSE complete_job(lease_id) END
    FROM nodes, held_leases(node_id);
    PERFORM (SELECT count(v::text) FROM jobs v), (SELECT count(v::text) FROM node_status v),
            (SELECT count(v::text) FROM queue_status v), (SELECT count(v::text) FROM assignments v);
EXCEPTION WHEN OTHERS THEN
    RAISE SQLSTATE 'AFTER';
END
$$;

CREATE FUNCTION pg_temp.call(target name, changed bigint, replacement text) RETURNS text
RETURN (SELECT format('SELECT count(f::text) FROM fairsched.%I(%s) AS f', target,
                      string_agg(format('%L::%s', CASE position WHEN changed THEN replacement ELSE value END, type),
                                 ', ' ORDER BY position))
        FROM arguments WHERE function = target);

CREATE TEMP VIEW functions AS SELECT DISTINCT function FROM arguments ORDER BY 1;
SELECT is(outcome_of(pg_temp.call(function, 0, NULL)), 'ok', function || ' takes the ordinary values') FROM functions;

CREATE TEMP TABLE trials AS
SELECT function, name, left(s.value, 40) AS value,
       outcome_of(pg_temp.call(function, position, s.value) || '; SELECT pg_temp.carry_on()') AS outcome
FROM arguments JOIN strange s USING (type);

-- What only the views are meant to call may also pass on the errors of PostgreSQL's date arithmetic.
DELETE FROM trials
WHERE outcome IN ('22008', '0A000') AND obj_description(to_regproc('fairsched.' || function)) LIKE 'Internal:%';
SELECT is_empty(format($$SELECT name, value, outcome FROM trials WHERE function = %L
                         AND outcome NOT IN ('ok', '22004', '22023', '42704', '42710', '54000', '55000')$$, function),
                function || ' takes each strange value, or refuses it with a documented error')
FROM functions;

SET default_transaction_read_only = on;
SELECT array_agg(function ORDER BY function) AS readers
FROM functions WHERE NOT has_function_privilege('fairsched_analyst', to_regproc('fairsched.' || function), 'EXECUTE')
                 AND outcome_of(pg_temp.call(function, 0, NULL)) <> '25006' \gset
RESET default_transaction_read_only;
SELECT is(:'readers'::text, '{await_results,explain_lease,held_leases,lease_details,results_in_order}', 'a read-only transaction refuses all others');

\ir finish.psql
