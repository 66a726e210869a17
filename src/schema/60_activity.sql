/*
 * What each node did in a period, and how long it was there.
 *
 * Whole hours come from the usage totals, and only the odd minutes at either
 * end from the log.
 */
CREATE FUNCTION fairsched.check_question(since timestamptz, until timestamptz, queue text) RETURNS void
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    IF since IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'since must not be null';
    END IF;
    IF since > until THEN
        RAISE invalid_parameter_value USING MESSAGE = 'since must not be later than until',
            DETAIL = format('The period would run from %s to %s.', since, until);
    END IF;
    IF COALESCE(queue, 'default') <> 'default'
       AND NOT EXISTS (SELECT FROM fairsched.queues q WHERE q.queue = check_question.queue
                       UNION ALL
                       SELECT FROM fairsched.unfolded_usage d WHERE d.queue = check_question.queue
                       UNION ALL
                       SELECT FROM fairsched.usage_totals t WHERE t.queue = check_question.queue)
    THEN
        RAISE undefined_object USING MESSAGE = format('queue "%s" does not exist', queue),
            HINT = 'Pass NULL to ask about every queue.';
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched.check_question IS 'Internal: refuses a period or a queue that makes no sense';

CREATE FUNCTION fairsched.end_of(period interval, at timestamptz) RETURNS timestamptz
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN fairsched.start_of(period, at - interval '1 microsecond') + period;
COMMENT ON FUNCTION fairsched.end_of IS 'Internal: an instant, rounded up to a whole hour or day in UTC';

/* The day is given in hours, since adding a day would follow the session's time zone. */
CREATE FUNCTION fairsched.grain_at(at timestamptz) RETURNS interval
    LANGUAGE sql STABLE
    RETURN CASE WHEN EXISTS (SELECT FROM fairsched.usage_totals
                             WHERE daily AND period_start = fairsched.start_of('1 day', at))
                THEN interval '24 hours' ELSE interval '1 hour' END;
COMMENT ON FUNCTION fairsched.grain_at IS 'Internal: whether usage is kept by the hour or by the day at an instant';

CREATE FUNCTION fairsched.log_horizon() RETURNS timestamptz
    LANGUAGE sql STABLE
    RETURN (SELECT COALESCE(pg_catalog.max(complete_since), '-infinity') FROM fairsched.log_horizons);
COMMENT ON FUNCTION fairsched.log_horizon IS 'Internal: the log has every lease that was granted since then';

/* An end that the log no longer covers moves outwards, to where the totals can answer for it. */
CREATE FUNCTION fairsched.period_of(since timestamptz, until timestamptz) RETURNS fairsched.period
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    now         timestamptz := clock_timestamp();
    horizon     timestamptz := fairsched.log_horizon();
    whole_since timestamptz;
BEGIN
    since := GREATEST(since, to_timestamp(0));
    IF since >= LEAST(until, now) THEN
        RETURN (now, now, now, now, false);
    END IF;

    IF since < horizon THEN
        since := fairsched.start_of(fairsched.grain_at(since), since);
    END IF;
    IF until IS NULL OR until >= now THEN
        until := 'infinity';
    ELSIF fairsched.start_of('1 hour', until) < horizon THEN
        until := fairsched.end_of(fairsched.grain_at(until), until);
    END IF;

    whole_since := LEAST(fairsched.end_of('1 hour', since), until);
    RETURN (since, until, whole_since, GREATEST(fairsched.start_of('1 hour', until), whole_since),
            LEAST(until, now) - since > interval '2 hours');
END
$$;
COMMENT ON FUNCTION fairsched.period_of IS 'Internal: decides where the figures for a period come from';

/* The rows are whole.  The library cuts them to the period, and reads the log. */
CREATE FUNCTION fairsched.activity_in(p fairsched.period) RETURNS SETOF fairsched.activity
    LANGUAGE sql STABLE
BEGIN ATOMIC
    /* First, since what the sweeper saves after this snapshot is in neither place. */
    SELECT period_start, u.queue, n.node_id, n.account, u.weight,
           0::float8, 0::float8, 0::float8, 0::float8, 0::float8,
           present_seconds, present_seconds * u.weight, wanting_seconds, missed_jobs, contested_jobs, true,
           first_at, last_at, wanting_from, wanting_until, 'm'::"char"
    FROM (SELECT queue, node_key, weight, contested_jobs, (p).since AS period_start, first_at, last_at, present_seconds,
                 wanting_from, wanting_until, wanting_seconds, missed_jobs
          FROM fairsched.unsaved_presence()
          WHERE NOT (p).by_the_hour AND last_at >= (p).since AND first_at < (p).until
          UNION ALL
          SELECT s.queue, s.node_key, s.weight, s.contested_jobs, h.*
          FROM fairsched.unsaved_presence() s,
               fairsched.presence_by_hour(s.first_at, s.last_at, s.present_seconds,
                                          s.wanting_from, s.wanting_until, s.wanting_seconds, s.missed_jobs) h
          WHERE (p).by_the_hour AND s.last_at >= (p).since AND s.first_at < (p).until) u
    JOIN fairsched.nodes n USING (node_key)
    UNION ALL
    SELECT fairsched.start_of('1 hour', assigned_at), queue, node_id, account, weight, 1, cost,
           (strategy = 'weighted_round_robin')::integer,
           1, GREATEST(fairsched.seconds_between(assigned_at, pg_catalog.statement_timestamp()), 0), 0, 0, 0, 0,
           NULL, false, assigned_at, assigned_at, NULL, NULL, 'l'
    FROM fairsched.open_leases
    WHERE assigned_at >= (p).since AND assigned_at < (p).until
    UNION ALL
    SELECT fairsched.start_of('1 hour', assigned_at), queue, node_id, account, weight,
           jobs, jobs * cost, jobs * round_robin::integer, jobs, held_seconds, 0, 0, 0, 0,
           NULL, false, NULL, NULL, NULL, NULL, 'u'
    FROM fairsched.unfolded_usage
    WHERE assigned_at >= fairsched.start_of('1 hour', (p).since)
      AND fairsched.start_of('1 hour', assigned_at) < (p).until
    UNION ALL
    SELECT period_start, queue, node_id, account, weight, jobs, leased_cost, round_robin, jobs, held_seconds,
           present_seconds, weight_seconds, wanting_seconds, missed_jobs, contested_jobs, first_at IS NOT NULL,
           first_at, last_at, wanting_from, wanting_until, 't'
    FROM fairsched.usage_totals
    WHERE daily IN (false, true)        -- leads the index to period_start
      AND period_start BETWEEN fairsched.start_of('1 hour', (p).since) AND (p).until
      AND (NOT daily OR period_start >= (p).whole_since AND period_start < (p).whole_until);
END;
COMMENT ON FUNCTION fairsched.activity_in IS 'Internal: all that bears on what nodes did in a period, but the log';
