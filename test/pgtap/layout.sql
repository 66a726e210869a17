-- The store lays out its own tuples.  What it writes must read the same in SQL, and it must read what SQL has written.
\ir setup.psql

SELECT register_node('old', labels => '{"from": "before"}', account => 'older');
SELECT submit_job('"old"');

-- Old rows keep the values of dropped columns, and lack the columns that came after them.
ALTER TABLE nodes ADD gone_short smallint DEFAULT 1, ADD gone_text text DEFAULT 'odd', ADD gone_wide float8 DEFAULT 2;
UPDATE nodes SET gone_text = repeat('long ', 100);
ALTER TABLE nodes DROP gone_short, DROP gone_text, DROP gone_wide, DROP declared_slots;
ALTER TABLE nodes ADD declared_slots integer DEFAULT 7;
SELECT is(payload, '"old"', 'a node is read past dropped columns') FROM lease_next_job('old');
SELECT results_eq($$SELECT account, labels, declared_slots, in_flight FROM nodes$$,
                  $$VALUES ('older', '{"from": "before"}'::jsonb, 7, 1)$$,
                  'and written back with the default of a column that it lacked');
SELECT is(complete_job(lease_id), true, 'and read again') FROM held_leases('old');

-- Each length puts what follows at another offset, and 126 bytes are the most that a short header allows.
CREATE TEMP TABLE cases AS
SELECT storage, length, rpad(left(storage, 1), length, 'é') AS name, to_jsonb(repeat('x', length)) AS document
FROM unnest('{EXTENDED,PLAIN}'::text[]) AS storage,
     unnest('{1,2,3,4,5,6,7,8,62,63,64,65,113,114,115,116,117,118,119,120}'::integer[]) AS length;
UPDATE cases SET name = name || 'x' WHERE length IN (2, 4, 6, 63, 65);

CREATE PROCEDURE pg_temp.run(wanted text) LANGUAGE plpgsql AS $$
DECLARE
    change text;
BEGIN
    FOR change IN SELECT format('ALTER TABLE %s ALTER %I SET STORAGE %s', attrelid::regclass, attname, wanted)
                  FROM pg_attribute
                  WHERE attrelid = ANY ('{nodes,job_records,open_leases,ended_leases,job_results}'::regclass[])
                    AND attlen = -1 AND NOT attisdropped
    LOOP
        EXECUTE change;
    END LOOP;
    PERFORM create_queue(name), register_node(name) FROM cases WHERE storage = wanted;
    PERFORM submit_job(document, name, cost => length, stream => name) FROM cases WHERE storage = wanted;
    PERFORM complete_job(lease_id, payload) FROM cases, lease_next_job(name, name) WHERE storage = wanted;
END
$$;
CALL pg_temp.run('EXTENDED');
CALL pg_temp.run('PLAIN');

SELECT set_eq($$SELECT n.node_id, n.account, a.queue, a.cost, j.stream, j.payload, j.result
                FROM nodes n JOIN assignments a USING (node_id) JOIN jobs j USING (job_id) WHERE node_id <> 'old'$$,
              'SELECT name, name AS a, name AS q, length::float8, name AS s, document, document AS r FROM cases',
              'values of every length arrive whole');
SELECT set_eq($$SELECT left(node_id, 1), octet_length(node_id) > 126 AS long,
                       pg_column_size(node_id) - octet_length(node_id) AS header
                FROM ended_leases WHERE node_id <> 'old'$$,
              $$VALUES ('E', false, 1), ('E', true, 4), ('P', false, 4), ('P', true, 4)$$,
              'with a short header only where PostgreSQL would use one');

-- The store's tuples lack the header of a Datum, which whatever takes a whole row must supply.
ALTER TABLE job_records ALTER payload SET STORAGE EXTENDED;
CREATE FUNCTION public.size_of(job job_records) RETURNS integer IMMUTABLE LANGUAGE plpgsql
AS 'BEGIN RETURN length(to_jsonb(job) ->> ''payload''); END';
ALTER TABLE job_records ADD CHECK (public.size_of(job_records) <> 12345);
CREATE INDEX sizes ON job_records (public.size_of(job_records)) WHERE public.size_of(job_records) > 1000;

SELECT throws_ok($$SELECT submit_job(to_jsonb(repeat('x', 12345)))$$, '23514', NULL, 'a CHECK sees the whole row');
SELECT submit_job(to_jsonb(repeat('x', 32000))),
       submit_job((SELECT to_jsonb(string_agg(md5(i::text), '')) FROM generate_series(1, 1000) i));
SELECT fail_job(lease_id) FROM lease_next_job('old') UNION ALL SELECT fail_job(lease_id) FROM lease_next_job('old');
SET enable_seqscan = off;
SELECT results_eq('SELECT failures FROM job_records j WHERE public.size_of(j) = 32000', 'VALUES (1), (1)',
                  'and so does an index, with a value that is compressed or out of line');

\ir finish.psql
