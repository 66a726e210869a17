/*
 * Forgetting the past, a batch at a time.
 *
 * The sweeper finds the old leases, jobs and events, and passes their addresses.
 * The planner settings of the functions that it calls keep the steps on their
 * indexes.  A step skips a row that another transaction has locked, and returns
 * the number of rows that it dealt with.
 */
CREATE FUNCTION fairsched.needed_jobs(job_ids bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
AS $$
BEGIN
    /* A job with over 100 barriers is not searched, but stays until they go.  The last job of each finishes last. */
    RETURN ARRAY(
        SELECT unnest(array_agg(id))
        FROM unnest(job_ids) id,
             LATERAL (SELECT barrier_id, row_number() OVER () AS number
                      FROM fairsched.dependencies WHERE awaited_id = id LIMIT 101) d
        GROUP BY barrier_id
        HAVING max(number) > 100
            OR (SELECT m.job_id FROM fairsched.dependants m
                WHERE m.barrier_id = d.barrier_id
                  AND NOT EXISTS (SELECT FROM fairsched.job_results r WHERE r.job_id = m.job_id OFFSET 0)
                ORDER BY m.job_id DESC LIMIT 1) IS NOT NULL);
END
$$;
COMMENT ON FUNCTION fairsched.needed_jobs IS 'Internal: those of these jobs that an unfinished job may depend on';

CREATE FUNCTION fairsched.forget_jobs(job_ids bigint[], cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    locked bigint[] := ARRAY(SELECT job_id FROM fairsched.job_records WHERE job_id = ANY (job_ids)
                             FOR UPDATE SKIP LOCKED);
    needed bigint[] := fairsched.needed_jobs(locked);
    forgotten bigint;
BEGIN
    /* A statement of its own, whose snapshot sees a retry or rejection that committed before the lock. */
    WITH results AS (
        DELETE FROM fairsched.job_results
        WHERE job_id = ANY (locked) AND finished_at < cutoff AND NOT in_stream
          AND job_id NOT IN (SELECT unnest(needed))
        RETURNING job_id
    ), dependants AS (
        DELETE FROM fairsched.dependants WHERE job_id = ANY (ARRAY(SELECT job_id FROM results))
        RETURNING barrier_id
    ), steps AS (
        INSERT INTO fairsched.dependency_steps (step_id, barrier_id, target, kind)
        SELECT nextval('fairsched.dependency_step_ids'), barrier_id, 0, 'collect' FROM dependants GROUP BY barrier_id
    ), records AS (
        DELETE FROM fairsched.job_records WHERE job_id = ANY (ARRAY(SELECT job_id FROM results))
        RETURNING job_id, idempotency_key, queue, owner, copies, expires_at
    ), expiries AS (
        DELETE FROM fairsched.expiring_jobs
        WHERE job_id = ANY (ARRAY(SELECT job_id FROM records WHERE expires_at IS NOT NULL))
    ), disputes AS (
        DELETE FROM fairsched.disputed_answers WHERE job_id = ANY (ARRAY(SELECT job_id FROM records WHERE copies > 1))
    ), keys AS (
        DELETE FROM fairsched.job_keys
        WHERE ctid = ANY (ARRAY(SELECT (SELECT k.ctid FROM fairsched.job_keys k
                                        WHERE (k.idempotency_key, k.queue, k.owner)
                                            = (r.idempotency_key, r.queue, r.owner))
                                FROM records r WHERE r.idempotency_key IS NOT NULL))
    )
    SELECT count(*) INTO forgotten FROM records;
    RETURN forgotten;
END
$$;
COMMENT ON FUNCTION fairsched.forget_jobs IS
    'Internal: deletes those of these jobs that finished before the cutoff, are in no stream and are not needed';

CREATE FUNCTION fairsched.forget_rows(kind text, batch tid[], cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    forgotten bigint;
BEGIN
    CASE kind
    WHEN 'unsuccessful jobs' THEN
        RETURN fairsched.forget_jobs(ARRAY(SELECT job_id FROM fairsched.job_results WHERE ctid = ANY (batch)), cutoff);
    WHEN 'jobs of leases' THEN
        RETURN fairsched.forget_jobs(ARRAY(SELECT job_id FROM fairsched.ended_leases
                                           WHERE ctid = ANY (batch) AND stream IS NULL), cutoff);
    WHEN 'leases' THEN
        /* Only its last lease leads to a completed job, so that lease stays as long as the job does. */
        DELETE FROM fairsched.ended_leases e
        WHERE ctid = ANY (batch)
          AND (SELECT r.state = 'completed' AND NOT r.in_stream AND r.finished_at <= e.ended_at
               FROM fairsched.job_results r WHERE r.job_id = e.job_id) IS NOT TRUE;
    WHEN 'events' THEN
        DELETE FROM fairsched.events
        WHERE ctid = ANY (ARRAY(SELECT ctid FROM fairsched.events WHERE ctid = ANY (batch) FOR UPDATE SKIP LOCKED));
    END CASE;
    GET DIAGNOSTICS forgotten = ROW_COUNT;
    RETURN forgotten;
END
$$;
COMMENT ON FUNCTION fairsched.forget_rows IS 'Internal: deletes the rows at these addresses, or the jobs that they name';

/*
 * A foreign key may object through any chain of cascades, and from a table that
 * the extension's owner may not read.  So the only sure test is to delete.  A
 * batch that meets an objection is divided, until the row at fault is alone.
 * The caller has made all constraints immediate.
 */
CREATE FUNCTION fairsched.forget_unless_needed(kind text, batch tid[], cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql STRICT
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
AS $$
DECLARE
    part      integer := ceil(cardinality(batch) / 32.0);
    forgotten bigint := 0;
BEGIN
    BEGIN
        RETURN fairsched.forget_rows(kind, batch, cutoff);
    EXCEPTION WHEN integrity_constraint_violation OR raise_exception THEN
        IF cardinality(batch) = 1 THEN
            RETURN 0;
        END IF;
    END;

    FOR i IN 1 .. cardinality(batch) BY part LOOP
        forgotten := forgotten + fairsched.forget_unless_needed(kind, batch[i:i + part - 1], cutoff);
    END LOOP;
    RETURN forgotten;
END
$$;
COMMENT ON FUNCTION fairsched.forget_unless_needed IS
    'Internal: forget_rows(), passing over the rows that a user''s constraint or trigger keeps';

/* The key changes every minute, since an update reads all the versions of its row that an old snapshot keeps. */
CREATE FUNCTION fairsched.note_log_horizon(cutoff timestamptz) RETURNS void
    LANGUAGE plpgsql
AS $$
BEGIN
    INSERT INTO fairsched.log_horizons AS h
    VALUES (fairsched.installation() # (date_part('epoch', clock_timestamp()) / 60)::integer, cutoff)
    ON CONFLICT (installation) DO UPDATE SET complete_since = cutoff WHERE h.complete_since < cutoff;
END
$$;
COMMENT ON FUNCTION fairsched.note_log_horizon IS 'Internal: records that the log may lack leases from before the cutoff';

CREATE FUNCTION fairsched.forget_leases(batch tid[], cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql STRICT
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
AS $$
DECLARE
    ended     tid[] := ARRAY(SELECT ctid FROM fairsched.ended_leases
                             WHERE ctid = ANY (batch) AND ended_at < cutoff AND outcome <> 'pending'
                             FOR UPDATE SKIP LOCKED);
    forgotten bigint;
BEGIN
    IF cardinality(ended) = 0 THEN
        RETURN 0;
    END IF;

    forgotten := fairsched.forget_unless_needed('jobs of leases', ended, cutoff);
    forgotten := forgotten + fairsched.forget_unless_needed('leases', ended, cutoff);
    IF forgotten > 0 THEN
        PERFORM fairsched.note_log_horizon(cutoff);
    END IF;
    RETURN forgotten;
END
$$;
COMMENT ON FUNCTION fairsched.forget_leases IS
    'Internal: deletes those of these rows of the log that ended before the cutoff, and the jobs that they completed';

CREATE FUNCTION fairsched.usage_before(of_days boolean, batch_size integer, cutoff timestamptz) RETURNS tid[]
    LANGUAGE plpgsql
AS $$
BEGIN
    RETURN ARRAY(SELECT ctid FROM fairsched.usage_totals WHERE daily = of_days AND period_start < cutoff
                 ORDER BY period_start LIMIT batch_size);
END
$$;
COMMENT ON FUNCTION fairsched.usage_before IS 'Internal: the oldest hourly or daily rows of usage_totals';

CREATE FUNCTION fairsched.forget_usage(batch_size integer, cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    days  tid[] := fairsched.usage_before(true, batch_size, fairsched.start_of('1 day', cutoff));
    batch tid[] := days || fairsched.usage_before(false, batch_size - cardinality(days),
                                                  fairsched.start_of('1 hour', cutoff));
BEGIN
    DELETE FROM fairsched.usage_totals WHERE ctid = ANY (batch);
    RETURN cardinality(batch);
END
$$;
COMMENT ON FUNCTION fairsched.forget_usage IS 'Internal: deletes the usage of periods that ended before the cutoff';

CREATE FUNCTION fairsched.fold_hours(batch_size integer, cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    batch tid[] := fairsched.usage_before(false, batch_size, fairsched.start_of('1 day', cutoff));
BEGIN
    IF cardinality(batch) = 0 THEN
        RETURN 0;
    END IF;

    WITH hours AS (
        DELETE FROM fairsched.usage_totals WHERE ctid = ANY (batch) RETURNING *
    )
    INSERT INTO fairsched.usage_totals AS t
        (daily, period_start, queue, node_id, account, jobs, completed, failed, expired, cost, leased_cost,
         round_robin, held_seconds, weight, present_seconds, weight_seconds, wanting_seconds, missed_jobs,
         contested_jobs, first_at, last_at, wanting_from, wanting_until, installation, by_project)
    SELECT true, fairsched.start_of('1 day', period_start), queue, node_id, account,
           sum(jobs), sum(completed), sum(failed), sum(expired), sum(cost), sum(leased_cost),
           sum(round_robin), sum(held_seconds), max(weight),
           sum(present_seconds), sum(weight_seconds), sum(wanting_seconds), sum(missed_jobs),
           sum(contested_jobs), min(first_at), max(last_at), min(wanting_from), max(wanting_until),
           (SELECT fairsched.installation()) # (NOT by_project)::integer, by_project    -- the two kinds stay apart
    FROM hours
    GROUP BY 2, 3, 4, 5, by_project
    ON CONFLICT ON CONSTRAINT usage_totals_pkey DO UPDATE
    SET (jobs, completed, failed, expired, cost, leased_cost)
            = (t.jobs + excluded.jobs, t.completed + excluded.completed, t.failed + excluded.failed,
               t.expired + excluded.expired, t.cost + excluded.cost, t.leased_cost + excluded.leased_cost),
        (round_robin, held_seconds, weight)
            = (t.round_robin + excluded.round_robin, t.held_seconds + excluded.held_seconds,
               COALESCE(excluded.weight, t.weight)),
        (present_seconds, weight_seconds, wanting_seconds, missed_jobs)
            = (t.present_seconds + excluded.present_seconds, t.weight_seconds + excluded.weight_seconds,
               t.wanting_seconds + excluded.wanting_seconds, t.missed_jobs + excluded.missed_jobs),
        contested_jobs = COALESCE(t.contested_jobs + excluded.contested_jobs,
                                  t.contested_jobs, excluded.contested_jobs),
        (first_at, last_at, wanting_from, wanting_until)
            = (LEAST(t.first_at, excluded.first_at), GREATEST(t.last_at, excluded.last_at),
               LEAST(t.wanting_from, excluded.wanting_from), GREATEST(t.wanting_until, excluded.wanting_until));

    RETURN cardinality(batch);
END
$$;
COMMENT ON FUNCTION fairsched.fold_hours IS 'Internal: merges the hourly usage of days that ended before the cutoff';

CREATE FUNCTION fairsched.retire_usage(batch_size integer, log_cutoff timestamptz, usage_cutoff timestamptz)
    RETURNS bigint
    LANGUAGE plpgsql STRICT
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
AS $$
DECLARE
    merged bigint := fairsched.fold_hours(batch_size, log_cutoff);
BEGIN
    IF merged > 0 THEN
        PERFORM fairsched.note_log_horizon(log_cutoff);
    ELSE
        /* Only now, since the days of usage_totals decide which periods can be asked about. */
        merged := fairsched.retire_project_usage(batch_size, log_cutoff, usage_cutoff);
    END IF;
    DELETE FROM fairsched.log_horizons
    WHERE complete_since < (SELECT max(complete_since) FROM fairsched.log_horizons);
    RETURN merged + fairsched.forget_usage(batch_size, usage_cutoff);
END
$$;
COMMENT ON FUNCTION fairsched.retire_usage IS
    'Internal: merges or deletes a batch of the old rows of the totals; 0 when none is left';
