-- Each stated limit, at its edge and past it, and batches of 10,000.
\ir setup.psql

SELECT register_node('n'), alter_node('n', max_in_flight => 10000);
SELECT lend('n') AS lease \gset
SELECT count(create_queue('q' || i)) FROM generate_series(1, 17) AS i;

-- Values of a given size in bytes.  A name counts bytes, not characters.
CREATE FUNCTION public.text_of(bytes integer) RETURNS text RETURN repeat('x', bytes);
CREATE FUNCTION public.object_of(bytes integer) RETURNS jsonb RETURN jsonb_build_object('k', text_of(bytes - 13));
CREATE FUNCTION public.queues_of(count integer) RETURNS text[] RETURN ARRAY(SELECT 'q' || generate_series(1, count));
SELECT is(pg_column_size(object_of(100)), 104, 'an object has the size asked for, and a header');

SET fairsched.max_wait = '1ms';
SELECT is(ARRAY[outcome_of('SELECT ' || format(call, edge, :'lease')),
                outcome_of('SELECT ' || format(call, past, :'lease'))],
          ARRAY['ok', sqlstate], format(call, edge, 'lease'))
FROM (VALUES
    ('register_node(text_of(%s))', '255', '256', '54000'),
    ('register_node(text_of(%s))', '1', '0', '22023'),
    ($$register_node(text_of(%s) || 'é')$$, '253', '254', '54000'),
    ($$register_node('n', account => text_of(%s))$$, '255', '256', '54000'),
    ('create_queue(text_of(%s))', '255', '256', '54000'),
    ($$submit_job('0', stream => text_of(%s))$$, '255', '256', '54000'),
    ($$submit_job('0', idempotency_key => text_of(%s))$$, '255', '256', '54000'),
    ('reject_result(1, text_of(%s))', '65536', '65537', '54000'),
    ($$disable_node('n', text_of(%s))$$, '65536', '65537', '54000'),
    ($$register_node('n', labels => object_of(%s))$$, '8192', '8193', '54000'),
    ($$alter_node('n', labels => object_of(%s))$$, '8192', '8193', '54000'),
    ($$create_queue('q', requires => object_of(%s))$$, '8192', '8193', '54000'),
    ('submit_job(object_of(%s))', '1048576', '1048577', '54000'),
    ('submit_jobs(ARRAY[object_of(%s)])', '1048576', '1048577', '54000'),
    ('complete_job(%2$L, object_of(%1$s))', '1048576', '1048577', '54000'),
    ('complete_jobs(ARRAY[%2$L::uuid], ARRAY[object_of(%1$s)])', '1048576', '1048577', '54000'),
    ($$submit_jobs(array_fill('0'::jsonb, '{%s}'))$$, '100000', '100001', '54000'),
    ($$complete_jobs(array_fill(%2$L::uuid, '{%1$s}'))$$, '100000', '100001', '54000'),
    ($$heartbeat('n', array_fill(%2$L::uuid, '{%1$s}'))$$, '100000', '100001', '54000'),
    ($$lease_jobs('n', 1, queues_of(%s), '1 s')$$, '16', '17', '54000'),
    ($$submit_job('0', quorum => %s)$$, '100', '101', '22023'),
    ($$submit_job('0', quorum => %s)$$, '1', '0', '22023'),
    ($$create_queue('q', quorum => %s)$$, '100', '101', '22023'),
    ($$submit_job('0', cost => %s)$$, '1e-6', '0.99e-6', '22023'),
    ($$submit_job('0', cost => %s)$$, '1e12', '1.01e12', '22023'),
    ($$submit_job('0', lease_duration => %L)$$, '1 ms', '999 us', '22023'),
    ($$submit_job('0', lease_duration => %L)$$, '3650 days', '3650 days 1 s', '22023'),
    ($$create_queue('q', spot_check => %s)$$, '0', '-0.01', '22023'),
    ($$create_queue('q', spot_check => %s)$$, '1', '1.01', '22023'),
    ($$alter_node('n', reputation => %s)$$, '0', '-0.01', '22023'),
    ($$alter_node('n', reputation => %s)$$, '100', '100.01', '22023')) AS limits (call, edge, past, sqlstate);

SET fairsched.max_payload_size = '2MB';
SELECT is(outcome_of('SELECT submit_job(object_of(2 * 1024 * 1024))'), 'ok', 'max_payload_size can be raised');
SELECT lives_ok($$SELECT lease_next_job('n', wait => '1000 years')$$, 'max_wait cuts any wait short');

SELECT FROM release_job(:'lease');
SELECT is(count(DISTINCT job_id), 10000::bigint, '10,000 jobs are submitted in one call')
FROM submit_jobs(ARRAY(SELECT to_jsonb(generate_series(0, 9999))), stream => 's');
CREATE TEMP TABLE batch AS SELECT * FROM lease_jobs('n', 10000);
SELECT is(count(DISTINCT lease_id), 10000::bigint, 'leased') FROM batch;
SELECT is(count(*), 10000::bigint, 'listed') FROM held_leases('n');
SELECT is(count(*), 10000::bigint, 'extended') FROM heartbeat('n', ARRAY(SELECT lease_id FROM batch));
SELECT is(count(*) FILTER (WHERE accepted), 10000::bigint, 'completed')
FROM (SELECT array_agg(lease_id) AS ids, array_agg(payload) AS results
      FROM (TABLE batch ORDER BY md5(payload::text)) AS shuffled) AS b, complete_jobs(ids, results);
SELECT is(count(*) FILTER (WHERE result::bigint = ordinality - 1), 10000::bigint, 'and read in order')
FROM results_in_order('s', 0, 10000) WITH ORDINALITY;
SELECT is(count(*), 1000::bigint, 'or a thousand at a time') FROM results_in_order('s');

SELECT is(outcome_of($$SELECT lease_jobs('n', 1, queues_of(10000))$$), '42704', '10,000 queues get as far as a lookup');
SELECT is(outcome_of($$SELECT lease_jobs('n', 1, queues_of(10001))$$), '54000', 'and one more does not');

\ir finish.psql
