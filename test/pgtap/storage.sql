-- Toasted arguments and an admin's own indexes, both of which the executor would otherwise look after.
\ir setup.psql

CREATE INDEX extra_nodes ON nodes (in_flight, reputation);
CREATE INDEX extra_payloads ON job_records USING gin (payload);
CREATE INDEX extra_errors ON job_records (length(error)) WHERE failures > 0;
CREATE INDEX extra_renewals ON open_leases (renewed_at);
CREATE INDEX extra_outcomes ON ended_leases (outcome, node_id);
CREATE INDEX extra_ready ON ready_jobs (ready_at);

-- The padding cannot shrink, so every other column is compressed or moved out of line, however short.
CREATE TEMP TABLE source (form text, padding text, name text, names text[], message text, labels jsonb,
                          document jsonb, documents jsonb[], lease_ids uuid[]);
ALTER TABLE source ALTER padding SET STORAGE PLAIN;
CREATE PROCEDURE pg_temp.store(form text, storage text) LANGUAGE plpgsql AS $$
DECLARE
    name     text := rpad(form, 255, 'x');
    document jsonb := jsonb_build_object('text', repeat(form, 5000));
BEGIN
    EXECUTE (SELECT 'ALTER TABLE source ' || string_agg(format('ALTER %I SET STORAGE %s', attname, storage), ', ')
             FROM pg_attribute WHERE attrelid = 'source'::regclass AND attnum > 2);
    INSERT INTO source VALUES (form, repeat('x', 3000), name, ARRAY[name], repeat(form, 5000),
                               jsonb_build_object('text', repeat(form, 500)), document, ARRAY[document]);
END
$$;
CALL pg_temp.store('compressed', 'MAIN');
CALL pg_temp.store('external', 'EXTERNAL');
CALL pg_temp.store('both', 'EXTENDED');
SELECT is(pg_column_compression(name), 'pglz', 'even a name is compressed') FROM source WHERE form = 'compressed';
CREATE TEMP TABLE expected AS SELECT form, name || '' AS name, md5(message) AS message, md5(labels::text) AS labels,
                                     md5(document::text) AS document FROM source;

SELECT create_queue(name, max_attempts => 1, requires => labels), register_node(name, labels => labels, account => name)
FROM source;
SELECT count(submit_job(document, name, stream => name, idempotency_key => name)) FROM source;
SELECT count(*) FROM source, generate_series(1, 2) AS i, submit_jobs(documents, name, cost => i, stream => name);
CREATE TEMP TABLE held AS
SELECT form, lease_id, stream_index, md5(payload::text) AS payload FROM source, lease_jobs(name, 3, names);
SELECT set_eq('SELECT form, payload FROM held', 'SELECT form, document FROM expected', 'payloads reach the nodes');

UPDATE source s SET lease_ids = ARRAY(SELECT lease_id FROM held, generate_series(1, 500) WHERE form = s.form);
SELECT is(count(*), 9::bigint, 'a toasted list of leases is read') FROM source, heartbeat(name, lease_ids);
SELECT CASE stream_index WHEN 0 THEN complete_job(lease_id, document)
                         WHEN 1 THEN (SELECT accepted FROM complete_jobs(ARRAY[lease_id], documents))
                         ELSE fail_job(lease_id, message) END
FROM source JOIN held USING (form);
SELECT alter_node(name, labels => labels), disable_node(name, message) FROM source;

-- Nothing may still point into the source's TOAST table.
DROP TABLE source;
SELECT set_eq($$SELECT form, stream_index::integer, md5(COALESCE(result::text, error)) FROM expected, results_in_order(name)$$,
              $$SELECT form, i, CASE i WHEN 2 THEN message ELSE document END FROM expected, generate_series(0, 2) AS i$$,
              'results and errors are kept whole');
SELECT set_eq($$SELECT account, md5(n.labels::text) AS labels, md5(requires::text) AS requires,
                       md5(disabled_reason) AS reason, md5(detail->>'reason') AS logged
                FROM nodes n JOIN queues ON queue = node_id JOIN events USING (node_id) WHERE kind = 'disable_node'$$,
              'SELECT name, labels, labels AS requires, message, message AS logged FROM expected',
              'and so are names, labels and reasons');

SELECT register_node('n'), lend('n'), lend('n'), lend('n');
SELECT FROM heartbeat('n');
SELECT release_job(lease_id) FROM held_leases('n') LIMIT 1;
SELECT count(reject_result(job_id)) FROM jobs WHERE stream_index = 0;

SET enable_seqscan = off;
SELECT is(count(*), 3::bigint, 'an index of the admin''s finds a node''s new state') FROM nodes WHERE in_flight = 0;
SELECT is(count(*), 3::bigint, 'and a revised outcome') FROM ended_leases WHERE outcome = 'rejected';
SELECT is(count(*), 9::bigint, 'and payloads, by another method') FROM job_records WHERE payload ? 'text';
SELECT is(count(*), 3::bigint, 'and rows that came to meet its predicate') FROM job_records WHERE failures > 0;
RESET enable_seqscan;

SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'amcheck') AS has_amcheck \gset
\if :has_amcheck
CREATE EXTENSION amcheck SCHEMA public;
SELECT lives_ok(format('SELECT bt_index_parent_check(%s, heapallindexed => true)', c.oid), relname || ' is sound')
FROM pg_class c JOIN pg_am am ON am.oid = relam WHERE relnamespace = 'fairsched'::regnamespace AND amname = 'btree';
\else
SELECT skip('amcheck is not installed');
\endif

ALTER TABLE job_records ADD CHECK (cost < 10);
CREATE UNIQUE INDEX ON nodes (account);
SELECT is(outcome_of($$SELECT submit_job('0', cost => 10)$$), '23514', 'a constraint of the admin''s is enforced');
SELECT is(outcome_of($$SELECT register_node('other'), register_node('other', account => 'n')$$), '23505',
          'and so is a unique index');

\ir finish.psql
