-- A node belongs to the role that registered it, and a job or stream to the role that submitted it.
\ir setup.psql

CREATE ROLE owner IN ROLE fairsched_node, fairsched_submitter;
CREATE ROLE colleague IN ROLE owner;
CREATE ROLE stranger IN ROLE fairsched_node, fairsched_submitter;
CREATE ROLE analyst IN ROLE fairsched_analyst;
CREATE ROLE admin IN ROLE fairsched_admin;

SET ROLE owner;
SELECT register_node('n');
SELECT submit_job('"secret payload"', stream => 's', idempotency_key => 'k') AS done \gset
SELECT lease_id AS ended FROM lease_next_job('n') \gset
SELECT FROM complete_job(:'ended', '"secret result"');
SELECT submit_job('"secret payload"', stream => 's') AS leased \gset
SELECT lease_id AS open FROM lease_next_job('n') \gset
SELECT FROM submit_job('"secret payload"', quorum => 2);
SELECT FROM lease_next_job('n') AS l, complete_job(l.lease_id, '"secret answer"');
RESET ROLE;

SELECT is(outcome_of('SELECT ' || format(call, :'open', :'ended', :done, :leased), role), expected,
          format('%s as %s: %s', call, role, expected))
FROM unnest(ARRAY[
         $$register_node('n')$$, $$lease_next_job('n')$$, $$lease_jobs('n', 1)$$, $$heartbeat('n')$$,
         $$held_leases('n')$$, $$drain_node('n')$$, $$explain_lease('n')$$,
         'complete_job(%1$L)', 'complete_jobs(ARRAY[%1$L::uuid])', 'fail_job(%1$L)', 'release_job(%1$L)',
         'save_progress(%1$L, 0.5)', 'lease_details(%1$L)',
         'complete_job(%2$L)', 'reject_result(%3$s)', 'retry_job(%3$s)', 'cancel_job(%4$s)',
         $$submit_job('0', stream => 's')$$, $$submit_jobs('{0}', stream => 's', first_index => 0)$$,
         $$results_in_order('s')$$, $$close_stream('s')$$, $$trim_stream('s', 1)$$, $$drop_stream('s')$$]) AS call,
     (VALUES ('owner', 'ok'), ('colleague', 'ok'), ('admin', 'ok'), ('stranger', '42501')) AS roles (role, expected);

-- A function cheap enough to be run before the view's own conditions, if the view allowed that.
CREATE TEMP TABLE seen (value text);
GRANT ALL ON seen TO PUBLIC;
CREATE FUNCTION public.observe(value text) RETURNS boolean LANGUAGE plpgsql COST 0.0001
    AS 'BEGIN INSERT INTO seen VALUES (value); RETURN true; END';

SET ROLE stranger;
SELECT register_node('other');
SELECT is_empty(format($$SELECT * FROM heartbeat('other', ARRAY[%L::uuid])$$, :'open'),
                'a lease cannot be extended through another node');
SELECT is_empty('TABLE jobs', 'a submitter sees no job of another''s');
SELECT is_empty('TABLE stream_status', 'nor a stream');
SELECT FROM jobs WHERE observe(queue) AND observe(payload::text) AND observe(result::text);
SELECT FROM stream_status WHERE observe(stream);
SELECT is_empty('TABLE seen', 'nor does a function in its WHERE clause');
SELECT isnt(submit_job('"mine"', idempotency_key => 'k'), :done::bigint, 'each role has its own keys');
SELECT results_eq('SELECT payload FROM jobs', $$VALUES ('"mine"'::jsonb)$$, 'a submitter sees its own jobs');
SELECT is(payload, '"secret payload"', 'a node reads the payload that it is lent') FROM lease_next_job('other');

SET ROLE analyst;
SELECT results_eq('SELECT count(*), count(payload), count(result) FROM jobs', 'VALUES (4::bigint, 0::bigint, 0::bigint)',
                  'an analyst sees every job, and no payload or result');
SELECT FROM jobs WHERE observe(payload::text) AND observe(result::text);
SELECT results_eq('SELECT DISTINCT value FROM seen', 'VALUES (NULL::text)', 'nor does a function in its WHERE clause');
SELECT is_empty($$SELECT FROM jobs WHERE payload = '"secret payload"'$$, 'nor can it test a guess');

RESET ROLE;
ANALYZE;
CREATE FUNCTION public.relations_showing(pattern text) RETURNS SETOF name LANGUAGE plpgsql AS $$
DECLARE
    relation name;
    shows    boolean;
BEGIN
    FOR relation IN SELECT relname FROM pg_class
                    WHERE relnamespace = 'fairsched'::regnamespace AND relkind IN ('r', 'v')
                      AND has_table_privilege(oid, 'SELECT')
    LOOP
        EXECUTE format('SELECT bool_or(r::text ~ $1) FROM %I r', relation) INTO shows USING pattern;
        RETURN QUERY SELECT relation WHERE shows;
    END LOOP;
    RETURN QUERY SELECT 'pg_stats'::name FROM pg_stats s WHERE schemaname = 'fairsched' AND s::text ~ pattern LIMIT 1;
END
$$;
PREPARE showing_secrets AS SELECT relations_showing('secret');
PREPARE showing_lease_ids AS SELECT relations_showing(:'open' || '|' || :'ended');
SELECT isnt_empty('showing_lease_ids', 'the search finds lease ids where a superuser can read them');

SET ROLE analyst;
SELECT is_empty('showing_secrets', 'nothing that an analyst reads has a payload, a result or an answer');
SELECT ok(report() !~ 'secret', 'nor has the report');
SET ROLE admin;
SELECT is_empty('showing_lease_ids', 'no relation shows a lease id, even to an admin');
SELECT set_eq('showing_secrets', '{jobs, answers}'::name[], 'an admin reads payloads and answers');
SET ROLE colleague;
SELECT is(result, '"secret result"', 'and a member of the owner reads its results') FROM jobs WHERE job_id = :done;

RESET ROLE;
DROP ROLE colleague, owner;
SET ROLE stranger;
SELECT is(outcome_of($$SELECT held_leases('n')$$, 'stranger'), '42501', 'a dropped role''s node falls to no stranger');
SELECT is(count(*), 1::bigint, 'nor do its jobs') FROM jobs;
SET ROLE admin;
SELECT lives_ok($$SELECT remove_node('n'), drop_stream('s')$$, 'an admin can clear them away');

\ir finish.psql
