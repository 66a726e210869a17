/* How fairly a queue shared its work: the indices and the verdict, for a period or step by step. */

/* others_could_take is the most of the work that can be put down to the nodes outside a favoured few. */
CREATE FUNCTION fairsched.verdict(
        nodes bigint, jobs bigint, excess_share float8, neglected_nodes bigint, others_could_take float8)
    RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN jobs < 30 THEN 'too_few_jobs'
                WHEN excess_share > 0.1 OR neglected_nodes * 100 >= nodes THEN 'unfair'
                WHEN others_could_take < 0.5 THEN 'concentrated'
                ELSE 'fair'
           END;
COMMENT ON FUNCTION fairsched.verdict IS 'Internal: judges a queue by its figures';

CREATE FUNCTION fairsched.gini(amounts float8[]) RETURNS float8
    AS 'MODULE_PATHNAME', 'fairsched_gini_v1' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fairsched.gini IS 'Internal: the Gini coefficient';

CREATE FUNCTION fairsched.top_decile(amounts float8[]) RETURNS float8
    AS 'MODULE_PATHNAME', 'fairsched_top_decile_v1' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fairsched.top_decile IS 'Internal: the sum of the greatest tenth, rounded up';

CREATE FUNCTION fairsched.best_served(work float8[], due_by_weight float8[]) RETURNS float8
    AS 'MODULE_PATHNAME', 'fairsched_best_served_v1' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fairsched.best_served IS
    'Internal: the work of the best-served nodes that make up a tenth of the weight';

/* Most fleets pool nothing.  Here and in fairness_of, a custom plan would hold a copy of the array. */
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

CREATE FUNCTION fairsched.is_favoured(share float8, due_by_weight float8, surplus float8) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN surplus > due_by_weight * CASE WHEN share > 0.5 THEN 0.25 ELSE 1 END;
COMMENT ON FUNCTION fairsched.is_favoured IS
    'Internal: a node did twice what its weight earned it, or a majority that its weight did not earn';

CREATE FUNCTION fairsched.fairness_of(shares fairsched.node_share[]) RETURNS SETOF fairsched.fairness
    LANGUAGE plpgsql STABLE SET enable_sort = off SET work_mem = '64MB' SET jit = off
    SET plan_cache_mode = force_generic_plan
AS $$
BEGIN
    RETURN QUERY
    WITH of_nodes AS (
        SELECT queue, count(*) AS nodes, sum((s).jobs)::bigint AS jobs,
               max((s).share) AS top_node, fairsched.top_decile(array_agg((s).share)) AS top_decile,
               count(*) FILTER (WHERE (s).starved) AS starved_nodes,
               count(*) FILTER (WHERE (s).neglected) AS neglected_nodes
        FROM (SELECT unnest(shares)) nodes (s), LATERAL (SELECT (s).queue) q
        GROUP BY queue
    ), of_parties AS (
        SELECT queue, count(*) AS parties, count(*) FILTER (WHERE neglected) AS neglected,
               sum(ratio) ^ 2 / NULLIF(count(ratio) * sum(ratio * ratio), 0) AS jain_index,
               sum(served) ^ 2 / NULLIF(count(served) * sum(served * served), 0) AS jain_by_weight,
               fairsched.gini(array_agg(ratio) FILTER (WHERE fair_share > 0)) AS gini,
               COALESCE(sum(share - fair_share) FILTER (WHERE overserved), 0) AS excess,
               NULLIF(sum(work), 0) AS all_work,
               sum(could_take) FILTER (WHERE share <= 0.5) AS minority_could_take,
               bool_or(share > 0.5 AND fairsched.is_favoured(share, due_by_weight, surplus)) AS unearned_majority,
               fairsched.best_served(array_agg(work), array_agg(due_by_weight)) / NULLIF(sum(work), 0) AS concentration,
               array_agg(due_by_weight) AS dues,
               array_agg(LEAST(work, due_by_weight) + surplus) AS works_without_luck
        FROM unnest(fairsched.parties_of(shares)),
             LATERAL (SELECT share / NULLIF(fair_share, 0), work / NULLIF(due_by_weight, 0)) r (ratio, served)
        GROUP BY queue
    )
    SELECT queue, nodes, jobs, jain_index, gini, top_node, top_decile, starved_nodes,
           fairsched.verdict(parties, jobs, excess, neglected,
                             LEAST(CASE WHEN concentration > 0.5
                                        THEN 1 - fairsched.best_served(works_without_luck, dues) / all_work END,
                                   CASE WHEN unearned_majority AND parties >= 3
                                        THEN minority_could_take / all_work END)),
           excess, neglected_nodes, jain_by_weight, concentration
    FROM of_nodes JOIN of_parties USING (queue)
    ORDER BY queue;
END
$$;
COMMENT ON FUNCTION fairsched.fairness_of IS 'Internal: sums up shares, queue by queue';

CREATE FUNCTION fairsched.fairness_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.fairness
    LANGUAGE sql STABLE SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM fairsched.fairness_of(fairsched.shares_between(since, until, queue));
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
    p       fairsched.period;
BEGIN
    PERFORM fairsched.check_question(since, until, queue);
    since := GREATEST(since, to_timestamp(0));
    PERFORM fairsched.check_step(since, the_end, step);

    /* A step that the log no longer covers is widened, and the next one starts where it ends. */
    WHILE since < the_end LOOP
        p := fairsched.period_of(since, LEAST(fairsched.start_of(step, since) + step, until));
        RETURN QUERY
        SELECT p.since, CASE WHEN isfinite(p.until) THEN p.until ELSE the_end END, f.*
        FROM fairsched.fairness_of(fairsched.shares_in(p, fairness_over_time.queue)) f;
        since := p.until;
    END LOOP;
END
$$;
COMMENT ON FUNCTION fairsched.fairness_over_time IS
    'fairness_between for each step of a period; steps start at multiples of their length, in UTC';

GRANT EXECUTE ON FUNCTION fairsched.fairness_between, fairsched.fairness_over_time TO fairsched_analyst;
