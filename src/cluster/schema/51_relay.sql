/*
 * On a leaf: the steps of the relay that keep it in agreement with the root.  src/cluster/relay.c
 * runs each in a transaction of its own.  A step returns the rounds to wait before its next run.
 *
 * The root's leases are the truth, and "borrowed" follows them.  A job leaves through the
 * outbox however it has finished here, and keeps its row until the root has answered for it.
 */

/* NULL ends the relay. */
CREATE FUNCTION fairsched_cluster.relay_check_in(error text) RETURNS integer
    LANGUAGE plpgsql
AS $$
DECLARE
    news jsonb;
BEGIN
    SELECT fairsched_cluster.ask_root('check_in', jsonb_build_object(
               'error', error, 'extra_nodes', extra_nodes,
               'projects', ARRAY(SELECT 'default'
                                 UNION
                                 SELECT project FROM fairsched.projects
                                 WHERE project_key = ANY (ARRAY(SELECT DISTINCT project_key
                                                                FROM fairsched.ready_jobs)))))
    INTO news FROM fairsched_cluster.link WHERE joined;
    IF NOT FOUND THEN
        RETURN NULL;
    ELSIF news ->> 'state' = 'removed' THEN
        PERFORM fairsched_cluster.unjoin();
        RETURN 0;
    END IF;

    PERFORM fairsched_cluster.open_outbox();
    PERFORM fairsched_cluster.follow_queues(news -> 'queues');
    PERFORM fairsched_cluster.follow_projects(news -> 'projects');
    PERFORM fairsched_cluster.enliven(queue) FROM jsonb_array_elements_text(news -> 'lively') queue;
    UPDATE fairsched_cluster.appetites SET scarce = NOT scarce WHERE scarce <> (news -> 'scarce' ? queue);

    IF (news ->> 'has_rejections')::boolean THEN
        PERFORM fairsched_cluster.follow_rejections('{}');
    ELSIF news ->> 'state' = 'draining' AND NOT EXISTS (SELECT FROM fairsched_cluster.borrowed) THEN
        PERFORM fairsched_cluster.hand_in_usage();
        PERFORM fairsched_cluster.unjoin();
        RETURN 0;
    END IF;
    RETURN 10;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.relay_check_in IS
    'Internal: tells the root that this leaf is there, and takes the news';

CREATE FUNCTION fairsched_cluster.tell_root(
        reports fairsched_cluster.report[], lease_ids uuid[] DEFAULT NULL, results jsonb[] DEFAULT NULL,
        seconds float8[] DEFAULT NULL)
    RETURNS fairsched_cluster.refusal[]
    LANGUAGE plpgsql
AS $$
DECLARE
    refusals fairsched_cluster.refusal[];
BEGIN
    IF cardinality(reports) > 0 OR lease_ids IS NOT NULL THEN
        PERFORM fairsched_cluster.begin_call('fairsched_root');
        refusals := ARRAY(SELECT r FROM fairsched_cluster.proxy_take_back(fairsched_cluster.badge(), reports, lease_ids,
                                                                           results, seconds) r);
        PERFORM fairsched_cluster.stop_alarm();
    END IF;
    RETURN refusals;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.tell_root IS 'Internal: sends reports and results, if there are any';

/*
 * The root charges a project with the seconds that nodes spent here.  A job that is gone is released,
 * and one whose result cannot be sent has failed.  The tables go from empty to huge, so the plans are fixed.
 */
CREATE FUNCTION fairsched_cluster.relay_hand_back() RETURNS integer
    LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    batch_size  CONSTANT integer := 2000;
    batch_bytes CONSTANT integer := 1024 * 1024;     -- as stored, and so perhaps compressed
    text_bytes  CONSTANT integer := 16 * 1024 * 1024;
    batch    record;
    refusals fairsched_cluster.refusal[];
    busy     bigint[] := '{}';
BEGIN
    WITH named AS (
        SELECT o.address, o.job_id, r.*,
               sum(r.bytes) OVER (ROWS UNBOUNDED PRECEDING) - COALESCE(r.bytes, 0) AS bytes_before
        FROM (SELECT ctid, job_id FROM fairsched_cluster.outbox LIMIT batch_size) o (address, job_id)
        LEFT JOIN LATERAL (SELECT state, result, error, pg_column_size(result) AS bytes FROM fairsched.job_results
                           WHERE job_id = o.job_id LIMIT 1) r ON true
    ), measured AS MATERIALIZED (
        SELECT *, fairsched_cluster.printed_size(result) AS printed FROM named
        WHERE COALESCE(bytes_before, 0) < batch_bytes
    ), chosen AS (
        SELECT * FROM (SELECT *, sum(printed) OVER (ROWS UNBOUNDED PRECEDING) - printed AS printed_before
                       FROM measured) m
        WHERE COALESCE(printed_before, 0) < text_bytes
    ), taken AS (
        DELETE FROM fairsched_cluster.outbox WHERE ctid = ANY (ARRAY(SELECT address FROM chosen))
    ), finished AS (
        SELECT DISTINCT ON (n.job_id) n.job_id, b.lease_id, n.result, j.queue, j.attempts, j.failures, j.expiries,
               n.printed IS NULL AS too_large,
               CASE WHEN n.printed IS NULL THEN 'failed'
                    WHEN n.state IN ('completed', 'failed') THEN n.state
                    ELSE 'released'
               END AS outcome,
               CASE WHEN n.printed IS NULL THEN 'its result is too large to pass between servers'
                    WHEN n.state = 'failed' THEN n.error
                    ELSE j.error
               END AS error,
               (SELECT COALESCE(sum(date_part('epoch', ended_at - assigned_at)), 0) FROM fairsched.ended_leases
                WHERE job_id = n.job_id AND ended_at >= b.borrowed_at AND (answered OR outcome = 'failed')) AS seconds
        FROM chosen n
        CROSS JOIN LATERAL (SELECT lease_id, borrowed_at FROM fairsched_cluster.borrowed
                            WHERE job_id = n.job_id LIMIT 1) b
        LEFT JOIN LATERAL (SELECT queue, attempts, failures, expiries, error FROM fairsched.job_records
                           WHERE job_id = n.job_id LIMIT 1) j ON true
        WHERE n.state IS NOT NULL OR j.queue IS NULL
    ), counted AS (
        UPDATE fairsched_cluster.appetites a SET finished = finished + f.jobs
        FROM (SELECT queue, count(*) AS jobs FROM finished WHERE outcome <> 'released' GROUP BY queue) f
        WHERE a.queue = f.queue
    )
    SELECT (SELECT count(*) = batch_size OR count(*) > (SELECT count(*) FROM chosen) FROM named) AS more,
           array_agg(job_id) FILTER (WHERE too_large) AS too_large,
           array_agg(job_id) AS job_ids, array_agg(lease_id) AS all_lease_ids,
           array_agg((lease_id, NULLIF(outcome, 'completed'), seconds, attempts, failures, expiries, error,
                      NULL, NULL, NULL, NULL)::fairsched_cluster.report)
               FILTER (WHERE outcome <> 'completed' OR attempts > 0) AS reports,
           array_agg(lease_id) FILTER (WHERE outcome = 'completed') AS lease_ids,
           array_agg(result) FILTER (WHERE outcome = 'completed') AS results,
           array_agg(seconds) FILTER (WHERE outcome = 'completed') AS seconds
    INTO batch FROM finished;

    refusals := fairsched_cluster.tell_root(batch.reports, batch.lease_ids, batch.results, batch.seconds);
    IF cardinality(refusals) > 0 THEN
        busy := ARRAY(SELECT job_id FROM unnest(batch.job_ids, batch.all_lease_ids) sent (job_id, lease_id)
                      WHERE lease_id IN (SELECT r.lease_id FROM unnest(refusals) r WHERE r.busy));
        PERFORM fairsched_cluster.disown(job_id) FROM unnest(batch.job_ids, batch.all_lease_ids) sent (job_id, lease_id)
        WHERE lease_id IN (SELECT r.lease_id FROM unnest(refusals) r GROUP BY r.lease_id HAVING NOT bool_or(r.busy));
        INSERT INTO fairsched_cluster.outbox SELECT unnest(busy);
    END IF;
    PERFORM fairsched_cluster.disown(job_id) FROM unnest(batch.too_large) job_id WHERE job_id <> ALL (busy);
    DELETE FROM fairsched_cluster.borrowed WHERE job_id = ANY (batch.job_ids) AND job_id NOT IN (SELECT unnest(busy));
    RETURN CASE WHEN batch.more AND cardinality(busy) = 0 THEN 0 ELSE 1 END;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.relay_hand_back IS
    'Internal: hands the root a batch of finished jobs, and takes back the credit for results that it refuses';

/* In doubt, a lost loan and a cancellation could make the counts agree. */
CREATE FUNCTION fairsched_cluster.relay_reconcile(in_doubt boolean) RETURNS integer
    LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan SET enable_nestloop = off
AS $$
DECLARE
    batch_size CONSTANT integer := 5000;
    answer  jsonb;
    held    uuid[];
    unknown fairsched_cluster.report[];
    gone    bigint[];
    job     bigint;
BEGIN
    answer := fairsched_cluster.ask_root('leases', jsonb_build_object(
        'count', (SELECT count(*) FROM fairsched_cluster.borrowed HAVING NOT in_doubt)));
    IF answer IS NULL THEN
        RETURN 10;
    END IF;

    held := ARRAY(SELECT jsonb_array_elements_text(answer)::uuid);
    SELECT array_agg(fairsched_cluster.release_of(lease_id, 'its leaf never received it'))
               FILTER (WHERE job_id IS NULL),
           array_agg(job_id) FILTER (WHERE job_id IS NOT NULL)
    INTO unknown, gone
    FROM (SELECT lease_id, job_id FROM unnest(held) h (lease_id) FULL JOIN fairsched_cluster.borrowed USING (lease_id)
          WHERE h.lease_id IS NULL OR job_id IS NULL LIMIT batch_size) differences;

    PERFORM fairsched_cluster.tell_root(unknown);
    FOREACH job IN ARRAY COALESCE(gone, '{}') LOOP
        BEGIN
            IF NOT fairsched.cancel_job(job) THEN
                INSERT INTO fairsched_cluster.outbox VALUES (job);
            END IF;
        EXCEPTION WHEN lock_not_available THEN
            RETURN 10;           -- a node's transaction has it, and the counts will still differ
        END;
    END LOOP;
    RETURN CASE WHEN COALESCE(cardinality(unknown), 0) + COALESCE(cardinality(gone), 0) = batch_size THEN 0 ELSE 10 END;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.relay_reconcile IS
    'Internal: cancels the jobs that the root has taken back, and releases those that never arrived';

/* Sends those of some jobs, or else the ones that have waited longest.  One that cannot be sent is passed over. */
CREATE FUNCTION fairsched_cluster.send_checkpoints(job_ids bigint[]) RETURNS void
    LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    batch    record;
    refusals fairsched_cluster.refusal[];
BEGIN
    WITH unsent AS (
        SELECT *, sum(pg_column_size(checkpoint)) OVER (ORDER BY checkpoint_sent NULLS FIRST ROWS UNBOUNDED PRECEDING)
                  - pg_column_size(checkpoint) AS bytes_before
        FROM (SELECT DISTINCT ON (job_id) *, xmin AS version FROM fairsched.checkpoints
              WHERE assignment_id <> 0 AND (job_ids IS NULL OR job_id = ANY (job_ids))
              ORDER BY job_id, checkpoint IS NULL, progress DESC NULLS LAST, assignment_id DESC) best
        JOIN fairsched_cluster.borrowed USING (job_id)
        WHERE NOT COALESCE(checkpoint_xid = version, false)
        ORDER BY checkpoint_sent NULLS FIRST LIMIT 5000
    ), measured AS MATERIALIZED (
        SELECT *, fairsched_cluster.printed_size(checkpoint) AS printed FROM unsent
        WHERE COALESCE(bytes_before, 0) < 4 * 1024 * 1024
    )
    SELECT array_agg(job_id) AS job_ids, array_agg(lease_id) AS lease_ids, array_agg(version) AS versions,
           array_agg((lease_id, NULL, NULL, NULL, NULL, NULL, NULL, progress, checkpoint, account, mixed
                     )::fairsched_cluster.report) FILTER (WHERE printed IS NOT NULL) AS reports
    INTO batch
    FROM (SELECT *, sum(printed) OVER (ROWS UNBOUNDED PRECEDING) - printed AS printed_before FROM measured) m
    WHERE COALESCE(printed_before, 0) < 16 * 1024 * 1024;

    refusals := fairsched_cluster.tell_root(batch.reports);
    UPDATE fairsched_cluster.borrowed b SET checkpoint_xid = sent.version, checkpoint_sent = clock_timestamp()
    FROM unnest(batch.job_ids, batch.lease_ids, batch.versions) sent (job_id, lease_id, version)
    WHERE b.job_id = sent.job_id AND sent.lease_id NOT IN (SELECT r.lease_id FROM unnest(refusals) r);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.send_checkpoints IS 'Internal: sends the root progress that it has not heard of';

CREATE FUNCTION fairsched_cluster.relay_checkpoints() RETURNS integer
    LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM fairsched_cluster.send_checkpoints(NULL);
    RETURN 100;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.relay_checkpoints IS
    'Internal: lets jobs go on from where they were if this leaf is lost';

/* Cancelling a job here deletes its checkpoint, so that goes first.  The outbox does the rest. */
CREATE FUNCTION fairsched_cluster.send_back(job_ids bigint[]) RETURNS void
    LANGUAGE plpgsql
AS $$
BEGIN
    IF cardinality(job_ids) > 0 THEN
        PERFORM fairsched_cluster.send_checkpoints(job_ids);
        PERFORM fairsched_cluster.withdraw(job_id) FROM unnest(job_ids) job_id;
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.send_back IS 'Internal: gives back those of these jobs that no node has taken';
