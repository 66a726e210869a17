-- The store makes some index entries itself, and leaves others to the executor.  Every index must get its rows.
\ir setup.psql

SELECT format('CREATE INDEX ON %s (%I DESC) INCLUDE (%s)', attrelid::regclass, attname, key)
FROM (VALUES ('nodes', 'node_id'), ('job_records', 'job_id'), ('ready_jobs', 'job_id'), ('open_leases', 'job_id'),
             ('ended_leases', 'job_id'), ('job_results', 'job_id')) AS t (name, key)
JOIN pg_attribute ON attrelid = name::regclass AND attnum > 0 AND NOT attisdropped \gexec
CREATE INDEX loners ON job_records (job_id) WHERE stream IS NULL;
CREATE INDEX successes ON job_results (job_id) WHERE state = 'completed';

-- store/job.c knows the predicates of these two by their text.  One that has been changed must be evaluated.
SELECT is(pg_get_expr(indpred, indrelid), predicate, name || ' keeps its predicate')
FROM (VALUES ('job_records_stream', '(stream IS NOT NULL)'),
             ('job_results_unsuccessful', $$((state <> 'completed'::text) AND (NOT in_stream))$$)) AS i (name, predicate)
JOIN pg_index ON indexrelid = name::regclass;
DROP INDEX job_results_unsuccessful;
CREATE INDEX job_results_unsuccessful ON job_results (finished_at) WHERE NOT in_stream;

-- So must one that only reads the same, under the caller's search_path.
CREATE OPERATOR public.<> (FUNCTION = texteq, LEFTARG = text, RIGHTARG = text);
CREATE INDEX lookalike ON job_results (job_id) WHERE state OPERATOR(public.<>) 'completed' AND NOT in_stream;

-- More than one write's worth of rows, with NULLs, zeros and other values in the same columns.
SELECT register_node('n', max_in_flight => 300);
SELECT count(*) FROM submit_jobs(array_fill('0'::jsonb, ARRAY[200]));
SELECT count(*) FROM submit_jobs(array_fill('0'::jsonb, ARRAY[100]), priority => -1, stream => 's');
CREATE TEMP TABLE held AS SELECT lease_id, row_number() OVER (ORDER BY job_id) AS i FROM lease_jobs('n', 300);
SELECT current_setting('search_path') AS path \gset
SET search_path = public, pg_catalog, fairsched;
SELECT count(*) FROM complete_jobs(ARRAY(SELECT lease_id FROM held WHERE i > 20 AND i <= 280));
SELECT FROM set_config('search_path', :'path', false);
SELECT count(cancel_job(job_id)) FROM open_leases JOIN held USING (lease_id) WHERE i <= 5;
SELECT count(release_job(lease_id)) FROM held WHERE i > 290;

SET enable_seqscan = off;
SELECT is(count(*), 200::bigint, 'an admin''s predicate takes the jobs that the table''s own leaves out')
FROM job_records WHERE stream IS NULL AND job_id > 0;
SELECT is(count(*), 260::bigint, 'and the results') FROM job_results WHERE state = 'completed' AND job_id > 0;
SELECT is(count(*), 200::bigint, 'a NULL is indexed as one, and not as the zero that stands for it')
FROM job_records WHERE priority IS NULL;
RESET enable_seqscan;

SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'amcheck') AS has_amcheck \gset
\if :has_amcheck
CREATE EXTENSION amcheck SCHEMA public;
SELECT is(array_agg(indexrelid::regclass), NULL, 'every index has every row that belongs in it')
FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am am ON am.oid = relam
WHERE CASE WHEN relnamespace = 'fairsched'::regnamespace AND amname = 'btree'
           THEN outcome_of(format('SELECT bt_index_check(%s, heapallindexed => true)', c.oid)) <> 'ok' END;
\else
SELECT skip('amcheck is not installed');
\endif

\ir finish.psql
