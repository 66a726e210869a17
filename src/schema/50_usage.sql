/*
 * What each node did, and how long it was there, by the hour.
 *
 * Only the holder of the sweeper's lock changes usage_totals or deletes from
 * usage_deltas, so nothing here can wait for a row lock.
 *
 * The sweeper keeps its plans while tables go from empty to huge.  Its
 * functions therefore forbid every scan but the one that is meant, and reach a
 * second table only through an array of keys or a subquery with a LIMIT.
 */
CREATE FUNCTION fairsched.start_of(period interval, at timestamptz) RETURNS timestamptz
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN pg_catalog.date_bin(period, at, pg_catalog.to_timestamp(0));
COMMENT ON FUNCTION fairsched.start_of IS 'Internal: the start of the hour or day, in UTC, that holds an instant';

CREATE FUNCTION fairsched.seconds_between(since timestamptz, until timestamptz) RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN pg_catalog.date_part('epoch', until - since);
COMMENT ON FUNCTION fairsched.seconds_between IS 'Internal: the length of a span';

CREATE FUNCTION fairsched.part_within(first_at timestamptz, last_at timestamptz, since timestamptz, until timestamptz)
    RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN first_at >= since AND last_at < until THEN 1
                WHEN first_at < until AND last_at > since
                    THEN fairsched.seconds_between(GREATEST(first_at, since), LEAST(last_at, until))
                         / fairsched.seconds_between(first_at, last_at)
                ELSE 0
           END;
COMMENT ON FUNCTION fairsched.part_within IS 'Internal: the fraction of a span that lies in a period; 0 for no span';

/*
 * The sweeper may add up restored deltas before pg_restore has loaded the
 * totals.  With this in their keys, its rows cannot collide with those.
 * Nor do they with the rows of version 0.1.0, which hashed no "by_project".
 */
CREATE FUNCTION fairsched.installation() RETURNS integer
    LANGUAGE sql STABLE
    RETURN pg_catalog.hashtext((pg_catalog.pg_control_system()).system_identifier::text || ' '
                               || pg_catalog.current_database() || ' ' || 'fairsched'::regnamespace::oid::text
                               || ' by_project');
COMMENT ON FUNCTION fairsched.installation IS 'Internal: tells this database from one that it was restored from';

CREATE FUNCTION fairsched.fold_usage(batch tid[]) RETURNS void
    LANGUAGE plpgsql STRICT
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
AS $$
BEGIN
    WITH taken AS (
        DELETE FROM fairsched.usage_deltas WHERE ctid = ANY (batch) RETURNING *
    ), by_project AS (
        INSERT INTO fairsched.project_totals AS t
            (daily, period_start, queue, project, jobs, completed, failed, expired, cost, node_seconds, installation)
        SELECT false, fairsched.start_of('1 hour', assigned_at), queue, COALESCE(m.project, d.project, 'default'),
               sum(COALESCE(m.jobs, d.jobs)), sum(COALESCE(m.jobs, completed)), sum(failed), sum(expired),
               sum(COALESCE(m.cost, completed * d.cost::numeric)), sum(COALESCE(m.seconds, held_seconds)),
               (SELECT fairsched.installation())
        FROM taken d
        LEFT JOIN unnest(mixed_projects, mixed_jobs, mixed_seconds, mixed_costs) m (project, jobs, seconds, cost) ON true
        GROUP BY 2, 3, 4
        ON CONFLICT ON CONSTRAINT project_totals_pkey DO UPDATE
        SET (jobs, completed, failed, expired, cost, node_seconds)
                = (t.jobs + excluded.jobs, t.completed + excluded.completed, t.failed + excluded.failed,
                   t.expired + excluded.expired, t.cost + excluded.cost, t.node_seconds + excluded.node_seconds)
    )
    INSERT INTO fairsched.usage_totals AS t
        (daily, period_start, queue, node_id, account, jobs, completed, failed, expired, cost, leased_cost,
         weight, round_robin, held_seconds, installation, by_project)
    SELECT false, fairsched.start_of('1 hour', assigned_at), queue, node_id, account,
           sum(jobs), sum(completed), sum(failed), sum(expired),
           sum(COALESCE(mixed_cost, completed * cost::numeric)), sum(COALESCE(mixed_cost, jobs * cost::numeric)),
           max(weight), sum(jobs * round_robin::integer), sum(held_seconds), (SELECT fairsched.installation()), true
    FROM taken, LATERAL (SELECT sum(c) FROM unnest(mixed_costs) c) m (mixed_cost)
    GROUP BY 2, 3, 4, 5
    ON CONFLICT ON CONSTRAINT usage_totals_pkey DO UPDATE
    SET jobs = t.jobs + excluded.jobs,
        completed = t.completed + excluded.completed,
        failed = t.failed + excluded.failed,
        expired = t.expired + excluded.expired,
        cost = t.cost + excluded.cost,
        leased_cost = t.leased_cost + excluded.leased_cost,
        round_robin = t.round_robin + excluded.round_robin,
        held_seconds = t.held_seconds + excluded.held_seconds;
END
$$;
COMMENT ON FUNCTION fairsched.fold_usage IS 'Internal: moves these rows of usage_deltas into the totals';

CREATE FUNCTION fairsched.presence_by_hour(
        first_at timestamptz, last_at timestamptz, present_seconds float8,
        wanting_from timestamptz, wanting_until timestamptz, wanting_seconds float8, missed_jobs float8)
    RETURNS TABLE (period_start timestamptz, first_at timestamptz, last_at timestamptz, present_seconds float8,
                   wanting_from timestamptz, wanting_until timestamptz, wanting_seconds float8, missed_jobs float8)
    LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT since, GREATEST(first_at, since), LEAST(last_at, until),
           present_seconds * fairsched.part_within(first_at, last_at, since, until),
           CASE WHEN wanting > 0 THEN GREATEST(wanting_from, since) END,
           CASE WHEN wanting > 0 THEN LEAST(wanting_until, until) END,
           wanting_seconds * wanting, missed_jobs * wanting
    FROM (SELECT pg_catalog.generate_series(fairsched.start_of('1 hour', first_at), last_at, '1 hour')) s (since),
         LATERAL (SELECT since + '1 hour') u (until),
         LATERAL (SELECT fairsched.part_within(wanting_from, wanting_until, since, until)
                  OFFSET 0) w (wanting);        -- worked out once, not wherever it is used
END;
COMMENT ON FUNCTION fairsched.presence_by_hour IS
    'Internal: divides a span of presence among the hours that it touches';

CREATE FUNCTION fairsched.save_presence(first_seat integer, seats integer) RETURNS void
    LANGUAGE plpgsql STRICT
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
BEGIN
    INSERT INTO fairsched.usage_totals AS t
        (daily, period_start, queue, node_id, account, weight, present_seconds, weight_seconds,
         wanting_seconds, missed_jobs, contested_jobs, first_at, last_at, wanting_from, wanting_until,
         installation, by_project)
    SELECT false, h.period_start, p.queue, n.node_id, n.account, max(p.weight),
           sum(h.present_seconds), sum(h.present_seconds * p.weight), sum(h.wanting_seconds), sum(h.missed_jobs),
           sum(p.contested_jobs), min(h.first_at), max(h.last_at), min(h.wanting_from), max(h.wanting_until),
           (SELECT fairsched.installation()), true
    FROM fairsched.take_presence(first_seat, seats) p,
         LATERAL (SELECT node_id, account FROM fairsched.nodes WHERE node_key = p.node_key LIMIT 1) n,
         fairsched.presence_by_hour(p.first_at, p.last_at, p.present_seconds,
                                    p.wanting_from, p.wanting_until, p.wanting_seconds, p.missed_jobs) h
    GROUP BY 2, 3, 4, 5
    ON CONFLICT ON CONSTRAINT usage_totals_pkey DO UPDATE
    SET weight = excluded.weight,
        present_seconds = t.present_seconds + excluded.present_seconds,
        weight_seconds = t.weight_seconds + excluded.weight_seconds,
        wanting_seconds = t.wanting_seconds + excluded.wanting_seconds,
        missed_jobs = t.missed_jobs + excluded.missed_jobs,
        contested_jobs = COALESCE(t.contested_jobs, 0) + excluded.contested_jobs,
        first_at = LEAST(t.first_at, excluded.first_at),
        last_at = GREATEST(t.last_at, excluded.last_at),
        wanting_from = LEAST(t.wanting_from, excluded.wanting_from),
        wanting_until = GREATEST(t.wanting_until, excluded.wanting_until);
END
$$;
COMMENT ON FUNCTION fairsched.save_presence IS
    'Internal: moves the presence in a range of shared memory into usage_totals';

CREATE VIEW fairsched.unfolded_usage AS
SELECT assigned_at, queue, node_id, account, weight, jobs, completed, failed, expired, cost, round_robin, held_seconds,
       project, mixed_projects, mixed_jobs, mixed_seconds, mixed_costs
FROM fairsched.usage_deltas
UNION ALL
SELECT tally_assigned_at, tally_queue, node_id, tally_account, fairsched.node_weight(capacity, reputation),
       tally_jobs, tally_jobs, 0, 0, tally_cost, tally_round_robin, tally_held_seconds,
       tally_project, tally_mixed_projects, tally_mixed_jobs, tally_mixed_seconds, tally_mixed_costs
FROM fairsched.nodes
WHERE tally_jobs > 0;
COMMENT ON VIEW fairsched.unfolded_usage IS
    'Internal: usage_deltas, and the tallies of nodes as the deltas that they will become';

/* A lease is in exactly one of these relations under any snapshot. */
CREATE VIEW fairsched.node_usage AS
SELECT period_start,
       CASE WHEN daily THEN interval '1 day' ELSE interval '1 hour' END AS period,
       queue,
       node_id,
       account,
       pg_catalog.sum(jobs)::bigint AS jobs,
       pg_catalog.sum(completed)::bigint AS completed,
       pg_catalog.sum(failed)::bigint AS failed,
       pg_catalog.sum(expired)::bigint AS expired,
       pg_catalog.sum(cost) AS cost,
       pg_catalog.sum(present_seconds) AS present_seconds,
       pg_catalog.sum(leased_cost) AS leased_cost
FROM (SELECT daily, period_start, queue, node_id, account, jobs, completed, failed, expired,
             cost, leased_cost, present_seconds
      FROM fairsched.usage_totals
      UNION ALL
      SELECT false, fairsched.start_of('1 hour', assigned_at), queue, node_id, account,
             jobs, completed, failed, expired, COALESCE(mixed_cost, completed * cost::numeric),
             COALESCE(mixed_cost, jobs * cost::numeric), 0
      FROM fairsched.unfolded_usage,
           LATERAL (SELECT pg_catalog.sum(c) FROM pg_catalog.unnest(mixed_costs) c) m (mixed_cost)
      UNION ALL
      SELECT false, fairsched.start_of('1 hour', assigned_at), queue, node_id, account,
             1, 0, 0, 0, 0, cost::numeric, 0
      FROM fairsched.open_leases) parts
GROUP BY daily, period_start, node_id, queue, account;

CALL fairsched.describe('VIEW', 'node_usage', 'What to credit each node with; the counts and costs are exact',
    'period_start', 'The start of the hour or day, in UTC, in which the leases were granted',
    'period', 'An hour, or a day once the log no longer covers it',
    'queue', 'The queue',
    'node_id', 'The node',
    'account', 'Its account when it leased',
    'jobs', 'Leases granted, open ones included',
    'completed', 'Those whose result stands',
    'failed', 'Those that it failed',
    'expired', 'Those that it let expire',
    'cost', 'The cost of the completed leases',
    'present_seconds', 'How long it was at the queue, saved every few minutes',
    'leased_cost', 'The cost of all the leases');

GRANT EXECUTE ON FUNCTION fairsched.start_of TO fairsched_analyst;
GRANT SELECT ON fairsched.node_usage TO fairsched_analyst;
