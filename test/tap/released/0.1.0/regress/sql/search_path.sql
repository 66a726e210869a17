-- The caller's search_path makes no difference.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

CREATE SCHEMA decoy;
DO $$
DECLARE
    object text;
BEGIN
    FOR object IN SELECT relname FROM pg_class WHERE relnamespace = 'fairsched'::regnamespace AND relkind IN ('r', 'v')
    LOOP
        EXECUTE format('CREATE TABLE decoy.%I (); CREATE TEMP TABLE %1$I ()', object);
    END LOOP;
    FOREACH object IN ARRAY '{text,integer,bigint,uuid,jsonb,timestamptz,oid}'::text[] LOOP
        EXECUTE format($sql$
            CREATE FUNCTION decoy.trap(%1$s, %1$s) RETURNS boolean LANGUAGE plpgsql
                AS 'BEGIN RAISE ''the decoy was called''; END';
            CREATE OPERATOR decoy.= (LEFTARG = %1$s, RIGHTARG = %1$s, FUNCTION = decoy.trap);
            CREATE OPERATOR decoy.< (LEFTARG = %1$s, RIGHTARG = %1$s, FUNCTION = decoy.trap)$sql$, object);
    END LOOP;
END
$$;

-- A job's whole life, and the views of it.
CREATE FUNCTION decoy.tour(name text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    job bigint;
    report text;
BEGIN
    PERFORM fairsched.create_queue(name), fairsched.register_node(name), fairsched.alter_queue(name, quorum => 1);
    job := fairsched.submit_job('1', name, stream => name, idempotency_key => name, max_attempts => 1);
    PERFORM fairsched.explain_lease(name, name), fairsched.cancel_job(job), fairsched.retry_job(job);
    PERFORM fairsched.fail_job(lease_id) FROM fairsched.lease_next_job(name, name);
    PERFORM fairsched.retry_job(job), fairsched.lease_next_job(name, name);
    PERFORM fairsched.heartbeat(name);
    PERFORM fairsched.complete_job(lease_id, '2') FROM fairsched.held_leases(name);
    PERFORM fairsched.sweep(), fairsched.report();
    PERFORM (SELECT count(v) FROM fairsched.jobs v), (SELECT count(v) FROM fairsched.assignments v),
            (SELECT count(v) FROM fairsched.node_status v), (SELECT count(v) FROM fairsched.queue_status v),
            (SELECT count(v) FROM fairsched.stream_status v), (SELECT count(v) FROM fairsched.node_usage v);
    SELECT concat_ws(', ', state, result, (SELECT count(*) FROM fairsched.check_invariants()),
                     (SELECT jobs FROM fairsched.fairness_between(now(), queue => name)))
    INTO report FROM fairsched.results_in_order(name);
    PERFORM fairsched.reject_result(job), fairsched.drop_stream(name), fairsched.drop_queue(name),
            fairsched.remove_node(name);
    RETURN report;
END
$$;

SET search_path = decoy, pg_catalog;
SELECT 1 = 1;
SELECT decoy.tour('decoy');
SET search_path = '';
SELECT decoy.tour('empty');
SET search_path = fairsched;
SELECT decoy.tour('usual');

SET client_min_messages = warning;
DROP SCHEMA decoy CASCADE;

SELECT * FROM check_invariants();
