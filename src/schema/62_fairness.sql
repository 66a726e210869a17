/* How fairly a queue shared its work: the indices and the verdict, for a period or step by step. */

/* Most fleets pool nothing.  A custom plan would hold a copy of the array. */
CREATE FUNCTION fairsched.parties_of(shares fairsched.node_share[]) RETURNS fairsched.node_share[]
    LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM (SELECT unnest(shares)) nodes (s) WHERE (s).pooled) THEN
        RETURN shares;
    END IF;
    RETURN ARRAY(
        SELECT s FROM (SELECT unnest(shares)) nodes (s) WHERE NOT (s).pooled
        UNION ALL
        SELECT (queue, account, sum(weight), sum(jobs), sum(share), sum(fair_share), sum(work), sum(due),
                sum(could_take), bool_or(overserved), bool_or(neglected), bool_or(starved), max(present_seconds),
                max(wanting_seconds), sum(capacity), account, sum(due_by_weight), sum(surplus), true
               )::fairsched.node_share
        FROM unnest(shares)
        WHERE pooled
        GROUP BY queue, account);
END
$$;
COMMENT ON FUNCTION fairsched.parties_of IS
    'Internal: shares, with the pooled nodes of each account made one under its name';

CREATE FUNCTION fairsched.fairness_of(shares fairsched.node_share[]) RETURNS SETOF fairsched.fairness
    AS 'MODULE_PATHNAME', 'fairsched_fairness_of_v1' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION fairsched.fairness_of IS 'Internal: sums up shares, queue by queue';

/* The settings are those of shares_in. */
CREATE FUNCTION fairsched.fairness_in(steps fairsched.period[], of_queue text) RETURNS SETOF fairsched.fairness_step
    AS 'MODULE_PATHNAME', 'fairsched_fairness_in_v1' LANGUAGE C STABLE
    SET enable_nestloop = off SET enable_mergejoin = off SET enable_sort = off SET work_mem = '64MB' SET jit = off;
COMMENT ON FUNCTION fairsched.fairness_in IS
    'Internal: works out and sums up the shares of periods that follow one another';

CREATE FUNCTION fairsched.fairness_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.fairness
    LANGUAGE sql STABLE SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT fairsched.check_question(since, until, queue);
    SELECT f.queue, nodes, jobs, jain_index, gini, top_node_share, top_decile_share, starved_nodes, verdict,
           excess_share, neglected_nodes, jain_by_weight, concentration
    FROM fairsched.fairness_in(ARRAY[fairsched.period_of(since, until)], fairness_between.queue) f
    ORDER BY f.queue;
END;
COMMENT ON FUNCTION fairsched.fairness_between IS
    'How fairly each queue shared its work in a period; by default until now';

CREATE FUNCTION fairsched.check_step(since timestamptz, until timestamptz, step interval) RETURNS void
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    max_steps CONSTANT integer := 1000;
BEGIN
    IF step IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'step must not be null';
    END IF;
    IF step <= interval '0' OR step > interval '366 days' OR date_trunc('month', step) <> interval '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'step must be positive and at most 366 days',
            HINT = 'Give it in days or less, since months differ in length.';
    END IF;
    IF since < until - max_steps * step THEN
        RAISE program_limit_exceeded USING MESSAGE = format('a series cannot have more than %s steps', max_steps),
            HINT = 'Ask for a shorter period or a longer step.';
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched.check_step IS 'Internal: refuses a step that cannot divide a period';

CREATE FUNCTION fairsched.fairness_over_time(
        since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL, step interval DEFAULT '1 hour')
    RETURNS SETOF fairsched.fairness_step
    LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 100 SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
DECLARE
    the_end timestamptz := GREATEST(LEAST(until, clock_timestamp()), to_timestamp(0));
    steps   fairsched.period[] := '{}';
    f       fairsched.fairness_step;
BEGIN
    PERFORM fairsched.check_question(since, until, queue);
    since := GREATEST(since, to_timestamp(0));
    PERFORM fairsched.check_step(since, the_end, step);

    /* A step that the log no longer covers is widened, and the next one starts where it ends. */
    WHILE since < the_end LOOP
        steps := steps || fairsched.period_of(since, LEAST(fairsched.start_of(step, since) + step, until));
        since := steps[cardinality(steps)].until;
    END LOOP;

    FOR f IN SELECT * FROM fairsched.fairness_in(steps, queue) s ORDER BY s.period_start, s.queue LOOP
        f.period_end := CASE WHEN isfinite(f.period_end) THEN f.period_end ELSE the_end END;
        RETURN NEXT f;
    END LOOP;
END
$$;
COMMENT ON FUNCTION fairsched.fairness_over_time IS
    'fairness_between for each step of a period; steps start at multiples of their length, in UTC';

GRANT EXECUTE ON FUNCTION fairsched.fairness_between, fairsched.fairness_over_time TO fairsched_analyst;
