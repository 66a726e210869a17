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

/* The planner cannot estimate the joins of activity_in(), so it is told to hash them, and given room to. */
CREATE FUNCTION fairsched.shares_in(p fairsched.period, of_queue text) RETURNS fairsched.node_share[]
    AS 'MODULE_PATHNAME', 'fairsched_shares_in_v1' LANGUAGE C STABLE
    SET enable_nestloop = off SET enable_mergejoin = off SET enable_sort = off SET work_mem = '64MB' SET jit = off;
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
