/*
 * Each node's work beside its due, and the same by tier and by account.
 *
 * The functions that analysts call run as the extension's owner, and fix the
 * search path for the internal ones.
 */
CREATE TYPE fairsched.node_share AS (
    queue           text,
    node_id         text,
    weight          float8,
    jobs            bigint,
    share           float8,
    fair_share      float8,
    work            float8,
    due             float8,
    could_take      float8,
    overserved      boolean,
    neglected       boolean,
    starved         boolean,
    present_seconds float8,
    wanting_seconds float8,
    capacity        float8,
    account         text
);

CALL fairsched.describe('TYPE', 'node_share', 'A node''s work in a period, beside its due',
    'queue', 'The queue',
    'node_id', 'The node',
    'weight', 'Its mean weight while it was there',
    'jobs', 'Leases granted to it, whatever their outcome',
    'share', 'Its work, as a fraction of the queue''s',
    'fair_share', 'Its due, as a fraction of the queue''s work',
    'work', 'The cost of its leases; their number under weighted_round_robin',
    'due', 'The work that its weight and presence earned it, up to could_take',
    'could_take', 'Its work, plus what it asked for in vain and had room for',
    'overserved', 'It got over 1.25 times its due, by more than chance explains',
    'neglected', 'It got under half of its due, and chance does not explain the gap',
    'starved', 'It was due a job or more, and got none',
    'present_seconds', 'How long it was at the queue',
    'wanting_seconds', 'How long it was refused while others were served',
    'capacity', 'Its capacity now; its weight then, if it has been removed',
    'account', 'Its account now, or one that it had');

/* Three standard deviations of a count of jobs, and one job more since they cannot be split. */
CREATE FUNCTION fairsched.chance(due float8, turn float8) RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN 3 * pg_catalog.sqrt(due * turn) + turn;
COMMENT ON FUNCTION fairsched.chance IS
    'Internal: how far work may stray from a due by luck alone; a turn is a mean job';

/*
 * Water-filling: each node is due level * claim, up to what it could have
 * taken, at the level where the dues add up to the work that was done.
 *
 * The nodes are pairs of (what it could take, its claim), ordered from the last
 * to fill up to the first.  Supposing that just the first k are not full gives
 * a level of (what they could take - the room that all have to spare) / their
 * claims.  A wrong k gives too low a level, so the true one is the greatest.
 */
CREATE FUNCTION fairsched.water_level(nodes point[], room float8) RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (SELECT GREATEST(pg_catalog.max(level), 0)
            FROM (SELECT (pg_catalog.sum(node[0]) OVER first_k - room) / pg_catalog.sum(node[1]) OVER first_k
                  FROM pg_catalog.unnest(nodes) node
                  WINDOW first_k AS (ROWS UNBOUNDED PRECEDING)) guess (level));
COMMENT ON FUNCTION fairsched.water_level IS 'Internal: the work that is due for each unit of claim';

CREATE FUNCTION fairsched.shares_in(p fairsched.period, of_queue text) RETURNS fairsched.node_share[]
    LANGUAGE plpgsql STABLE
    /* The planner cannot estimate these steps, so it is told to hash them, and given room to. */
    SET enable_nestloop = off SET enable_mergejoin = off SET enable_sort = off SET work_mem = '64MB'
    SET plan_cache_mode = force_custom_plan SET jit = off
AS $$
BEGIN
    IF p.since = p.until THEN
        RETURN '{}';
    END IF;

    RETURN ARRAY(
        /*
         * A long period is cut into slices of an hour, or a node would be owed
         * a part of a busy night's work for having been there on a quiet day.
         */
        WITH sums AS MATERIALIZED (
            SELECT queue COLLATE "C" AS queue, node_id COLLATE "C" AS node_id,
                   CASE WHEN p.by_the_hour THEN period_start ELSE p.since END AS slice,
                   max(account COLLATE "C") AS account, max(weight) AS weight, bool_or(heard) AS heard,
                   sum(jobs) AS jobs, sum(cost) AS cost, sum(round_robin) AS round_robin,
                   sum(timed_jobs) / NULLIF(sum(held_seconds), 0) AS pace, sum(present_seconds) AS present,
                   sum(weight_seconds) AS weight_seconds, sum(wanting_seconds) AS wanting, sum(missed_jobs) AS missed,
                   COALESCE(LEAST(sum(contested_jobs) / NULLIF(sum(jobs), 0), 1), 1) AS contested
            FROM fairsched.activity_in(p, of_queue)
            WHERE of_queue IS NULL OR queue = of_queue
            GROUP BY 1, 2, 3
            HAVING sum(jobs) > 0 OR bool_or(heard)
        ), slices AS MATERIALIZED (
            SELECT *, 2 * sum(round_robin) OVER q > sum(jobs) OVER q AS by_count,
                   sum(jobs) OVER q AS queue_jobs, sum(cost) OVER q AS queue_cost
            FROM (SELECT queue, slice, sum(jobs) AS jobs, sum(cost) AS cost, sum(round_robin) AS round_robin,
                         max(present) AS longest_stay, sum(weight_seconds) / NULLIF(sum(jobs), 0) AS claim_per_job
                  FROM sums
                  GROUP BY slice, queue
                  OFFSET 0) totals      -- hashed, not sorted for the window's sake
            WINDOW q AS (PARTITION BY queue)
        ), claims AS MATERIALIZED (
            SELECT queue, slice, s.node_id, COALESCE(n.account, s.account, s.node_id) AS account, n.capacity,
                   w.weight, s.jobs, s.present, s.wanting, CASE WHEN t.by_count THEN s.jobs ELSE s.cost END AS work,
                   /* What nobody else was asking for is the node's own, and only the rest is shared out. */
                   CASE WHEN t.by_count THEN s.jobs ELSE s.cost END * s.contested AS at_stake,
                   /* Whoever was served counts as having stayed for a round, or one job would dwarf its due. */
                   CASE WHEN s.jobs > 0 AND s.heard
                        THEN GREATEST(s.weight_seconds, LEAST(t.claim_per_job, w.weight * t.longest_stay))
                        ELSE s.weight_seconds
                   END AS claim,
                   /* Each slot could have been filled once, and again at the pace of the node's own jobs. */
                   CASE WHEN s.weight_seconds > 0 AND t.jobs > 0
                        THEN LEAST(s.missed, n.max_in_flight * (1 + s.wanting * s.pace))
                             * CASE WHEN t.by_count THEN 1 ELSE t.cost / t.jobs END
                        ELSE 0
                   END AS room
            FROM sums s
            JOIN slices t USING (queue, slice)
            LEFT JOIN fairsched.nodes n ON n.node_id = s.node_id,
                 LATERAL (SELECT COALESCE(NULLIF(s.weight_seconds, 0) / s.present, NULLIF(s.weight, 0), n.capacity, 1))
                     w (weight)
        ), levels AS MATERIALIZED (
            SELECT queue, slice, level, NULLIF(queue_work, 0) AS queue_work, queue_work / NULLIF(queue_jobs, 0) AS turn
            FROM slices
            LEFT JOIN (SELECT queue, slice,
                              fairsched.water_level(array_agg(point(at_stake + room, claim)
                                                              ORDER BY (at_stake + room) / claim DESC),
                                                    sum(room)) AS level
                       FROM claims
                       WHERE claim > 0
                       GROUP BY slice, queue) filled USING (queue, slice),
                 LATERAL (SELECT CASE WHEN by_count THEN queue_jobs ELSE queue_cost END) w (queue_work)
        ), dues AS NOT MATERIALIZED (
            /* Nothing is known against a node whose presence was lost, so it is due what it did. */
            SELECT queue, node_id, account, capacity, queue_work, turn, weight, jobs, work, room, present, wanting,
                   CASE WHEN claim > 0 THEN work - at_stake + LEAST(at_stake + room, level * claim) ELSE work END AS due
            FROM claims
            JOIN levels USING (queue, slice)
        ), nodes AS (
            SELECT * FROM dues WHERE NOT p.by_the_hour
            UNION ALL
            SELECT queue, node_id, max(account), max(capacity), max(queue_work), max(turn),
                   COALESCE(sum(weight * present) / NULLIF(sum(present), 0), max(weight)),
                   sum(jobs), sum(work), sum(room), sum(present), sum(wanting), sum(due)
            FROM dues WHERE p.by_the_hour
            GROUP BY node_id, queue
        )
        SELECT ROW(queue, node_id, weight, jobs, COALESCE(work / queue_work, 0), COALESCE(due / queue_work, 0),
                   work, due, work + room,
                   work > 1.25 * due AND work > 1.25 * due + fairsched.chance(due, turn),
                   work < due / 2 AND work < due - fairsched.chance(due, turn),
                   jobs = 0 AND due > 0 AND due > 0.999 * turn,
                   present, wanting, COALESCE(capacity, weight), account)::fairsched.node_share
        FROM nodes);
END
$$;
COMMENT ON FUNCTION fairsched.shares_in IS 'Internal: works out every node''s share and fair share in a period';

CREATE FUNCTION fairsched.shares_between(since timestamptz, until timestamptz, queue text)
    RETURNS fairsched.node_share[]
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    PERFORM fairsched.check_question(since, until, queue);
    RETURN fairsched.shares_in(fairsched.period_of(since, until), queue);
END
$$;
COMMENT ON FUNCTION fairsched.shares_between IS 'Internal: shares_in, for the arguments that an analyst gave';

CREATE FUNCTION fairsched.distribution_between(
        since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.node_share
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM pg_catalog.unnest(fairsched.shares_between(since, until, queue));
END;
COMMENT ON FUNCTION fairsched.distribution_between IS
    'Each node''s share and fair share in a period; by default until now, and for every queue';

CREATE TYPE fairsched.tier_share AS (
    queue         text,
    tier          text,
    min_capacity  float8,
    nodes         bigint,
    jobs          bigint,
    share         float8,
    fair_share    float8,
    starved_nodes bigint
);

CALL fairsched.describe('TYPE', 'tier_share', 'The work of nodes of like capacity, beside their due',
    'queue', 'The queue',
    'tier', 'The range of capacities, without its upper end',
    'min_capacity', 'Its lower end, to sort by',
    'nodes', 'Nodes in the tier',
    'jobs', 'Leases granted to them',
    'share', 'The sum of their shares',
    'fair_share', 'The sum of their fair shares',
    'starved_nodes', 'Those that were due a job or more, and got none');

CREATE FUNCTION fairsched.tiers_of(shares fairsched.node_share[]) RETURNS SETOF fairsched.tier_share
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT queue,
           ('{under 1, 1 to 2, 2 to 4, 4 to 8, 8 to 16, 16 and over}'::text[])[band],
           ('{0, 1, 2, 4, 8, 16}'::float8[])[band],
           pg_catalog.count(*), pg_catalog.sum(jobs)::bigint, pg_catalog.sum(share), pg_catalog.sum(fair_share),
           pg_catalog.count(*) FILTER (WHERE starved)
    FROM pg_catalog.unnest(shares),
         LATERAL (SELECT pg_catalog.width_bucket(capacity, '{0, 1, 2, 4, 8, 16}'::float8[])) b (band)
    GROUP BY queue, band
    ORDER BY queue, band;
END;
COMMENT ON FUNCTION fairsched.tiers_of IS 'Internal: adds up shares by capacity tier';

CREATE FUNCTION fairsched.tiers_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.tier_share
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM fairsched.tiers_of(fairsched.shares_between(since, until, queue));
END;
COMMENT ON FUNCTION fairsched.tiers_between IS 'Share and fair share in a period, by capacity tier';

CREATE TYPE fairsched.account_share AS (
    queue         text,
    account       text,
    nodes         bigint,
    jobs          bigint,
    share         float8,
    fair_share    float8,
    starved_nodes bigint
);

CALL fairsched.describe('TYPE', 'account_share', 'The work of an account''s nodes, beside their due',
    'queue', 'The queue',
    'account', 'The account',
    'nodes', 'Its nodes',
    'jobs', 'Leases granted to them',
    'share', 'The sum of their shares',
    'fair_share', 'The sum of their fair shares',
    'starved_nodes', 'Those that were due a job or more, and got none');

CREATE FUNCTION fairsched.accounts_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.account_share
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT s.queue, s.account, pg_catalog.count(*), pg_catalog.sum(s.jobs)::bigint,
           pg_catalog.sum(s.share), pg_catalog.sum(s.fair_share),
           pg_catalog.count(*) FILTER (WHERE s.starved)
    FROM pg_catalog.unnest(fairsched.shares_between(since, until, queue)) s
    GROUP BY s.queue, s.account;
END;
COMMENT ON FUNCTION fairsched.accounts_between IS 'Share and fair share in a period, by account';

GRANT EXECUTE ON FUNCTION fairsched.distribution_between, fairsched.tiers_between, fairsched.accounts_between
    TO fairsched_analyst;
