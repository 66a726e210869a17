/*
 * Each node's work beside its due, and the same by tier and by account.
 *
 * The functions that analysts call run as the extension's owner, and fix the
 * search path for the internal ones.
 */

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

CREATE FUNCTION fairsched.tiers_of(shares fairsched.node_share[]) RETURNS SETOF fairsched.tier_share
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT name,
           ('{under 1, 1 to 2, 2 to 4, 4 to 8, 8 to 16, 16 and over}'::text[])[place],
           ('{0, 1, 2, 4, 8, 16}'::float8[])[place],
           nodes, jobs, share, fair_share, starved
    FROM fairsched.outline_groups(shares, 'tier')
    ORDER BY name, place;
END;
COMMENT ON FUNCTION fairsched.tiers_of IS 'Internal: adds up shares by capacity tier';

CREATE FUNCTION fairsched.tiers_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.tier_share
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM fairsched.tiers_of(fairsched.shares_between(since, until, queue));
END;
COMMENT ON FUNCTION fairsched.tiers_between IS 'Share and fair share in a period, by capacity tier';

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
