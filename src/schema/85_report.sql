/* The report: one HTML page that needs no script and no network. */

CREATE FUNCTION fairsched.report_logged_span(
        since timestamptz, until timestamptz, of_queue text, OUT first_at timestamptz, OUT end_at timestamptz)
    LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    SELECT min(assigned_at), max(assigned_at) + interval '1 microsecond' INTO first_at, end_at
    FROM fairsched.assignments
    WHERE queue = of_queue AND assigned_at >= since AND assigned_at < until;
END
$$;
COMMENT ON FUNCTION fairsched.report_logged_span IS
    'Internal: from a queue''s first grant in the log of a period to just after its last; NULL if it has none';

/*
 * The totals find the hours, and the log, while it lasts, the instants within them.
 * In a short period the log alone is quicker.
 */
CREATE FUNCTION fairsched.report_busy_span(
        p fairsched.period, of_queue text, OUT since timestamptz, OUT until timestamptz)
    LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    IF NOT p.by_the_hour AND p.since >= fairsched.log_horizon() THEN
        SELECT * INTO since, until
        FROM fairsched.report_logged_span(p.since, LEAST(p.until, clock_timestamp()), of_queue);
        IF since IS NOT NULL THEN
            RETURN;
        END IF;
    END IF;

    SELECT GREATEST(min(period_start), p.since),
           LEAST(max(period_start + period), p.until, clock_timestamp())
    INTO since, until
    FROM (SELECT period_start, CASE WHEN daily THEN interval '1 day' ELSE '1 hour' END, queue, jobs
          FROM fairsched.usage_totals
          WHERE daily IN (false, true)  -- leads the index to period_start
          UNION ALL
          SELECT fairsched.start_of('1 hour', assigned_at), '1 hour', queue, jobs FROM fairsched.unfolded_usage
          UNION ALL
          SELECT fairsched.start_of('1 hour', assigned_at), '1 hour', queue, 1 FROM fairsched.open_leases)
        parts (period_start, period, queue, jobs)
    WHERE queue = of_queue AND period_start >= fairsched.start_of('1 hour', p.since) AND period_start < p.until
      AND jobs > 0;

    IF since >= fairsched.log_horizon() THEN
        SELECT COALESCE(first_at, since), COALESCE(end_at, until) INTO since, until
        FROM fairsched.report_logged_span(since, until, of_queue);
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched.report_busy_span IS
    'Internal: the part of a period from a queue''s first grant to its last';

/* Up to 24 steps, but fewer when that would leave a node under five jobs in each. */
CREATE FUNCTION fairsched.report_step(span interval, f fairsched.fairness) RETURNS interval
    LANGUAGE sql STABLE
AS $$
SELECT COALESCE(min(step), '360 days')
FROM unnest('{1s, 2s, 3s, 5s, 10s, 15s, 30s, 1min, 2min, 3min, 5min, 10min, 15min, 30min,
              1h, 2h, 3h, 6h, 12h, 1d, 2d, 7d, 14d, 30d, 90d}'::interval[]) step
WHERE step * LEAST(GREATEST(f.jobs / GREATEST(5 * f.nodes, 60), 4), 24) >= span
$$;
COMMENT ON FUNCTION fairsched.report_step IS 'Internal: a round step for the chart of fairness over time';

CREATE FUNCTION fairsched.report_findings(p fairsched.period, f fairsched.fairness, shares fairsched.node_share[])
    RETURNS text
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    parties fairsched.node_share[] := fairsched.parties_of(shares);
    busy    record := fairsched.report_busy_span(p, f.queue);
    step    interval := fairsched.report_step(busy.until - busy.since, f);
    steps   fairsched.fairness_step[] := ARRAY(
        SELECT s FROM fairsched.fairness_over_time(busy.since, busy.until, f.queue, step) s WHERE s.jobs > 0);
    grants  fairsched.assignments[] := ARRAY(
        SELECT a FROM fairsched.assignments a
        WHERE a.queue = f.queue AND a.assigned_at >= busy.since AND a.assigned_at < busy.until
        ORDER BY a.assigned_at DESC LIMIT 1000);
BEGIN
    /* Steps that the log no longer covers come out longer than was asked. */
    step := GREATEST(step, (SELECT min(period_end - period_start) FROM unnest(steps)));

    RETURN concat(
        CASE WHEN cardinality(parties) < cardinality(shares)
             THEN '<p class="grounds">Nodes that share one standing are judged together, and shown as one under '
                  'their account&rsquo;s name.</p>' END,
        CASE WHEN f.verdict <> 'too_few_jobs' THEN fairsched.report_advice(p, f, shares, parties) END,
        '<div class="answers">',
        fairsched.report_on_time(steps, step), fairsched.report_on_monopoly(parties, f),
        fairsched.report_on_small_nodes(parties, f), fairsched.report_on_reasons(grants),
        '</div>', fairsched.report_figures(f),
        format('<div class="charts %s">', CASE WHEN cardinality(parties) > 12 THEN 'many' ELSE 'few' END),
        fairsched.report_shares(parties), fairsched.report_lorenz(parties), fairsched.report_history(steps, step),
        fairsched.report_tiers(ARRAY(SELECT t FROM fairsched.tiers_of(shares) t)),
        fairsched.report_extremes(parties, 'over', 1), fairsched.report_extremes(parties, 'under', -1),
        fairsched.report_grants(grants), '</div>', fairsched.report_projects(p, f.queue));
END
$$;
COMMENT ON FUNCTION fairsched.report_findings IS 'Internal: the answers and charts for a queue that had jobs';

CREATE FUNCTION fairsched.report_sections(
        p fairsched.period, queues fairsched.fairness[], shares fairsched.node_share[])
    RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT string_agg(
    format(E'<section>%s<p class="grounds">%s</p>\n%s</section>\n',
           CASE WHEN cardinality(queues) > 1
                THEN format('<h2>Queue %s %s</h2>', fairsched.report_name(f.queue), fairsched.report_verdict(f.verdict))
           END,
           fairsched.report_grounds(f),
           CASE WHEN f.jobs > 0
                THEN fairsched.report_findings(p, f, CASE WHEN cardinality(queues) = 1 THEN shares ELSE ARRAY(
                         SELECT s FROM (SELECT unnest(shares)) nodes (s) WHERE (s).queue = f.queue) END)
           END), '')
FROM unnest(queues[:5]) f
$$;
COMMENT ON FUNCTION fairsched.report_sections IS 'Internal: a section for each of the first five queues';

CREATE FUNCTION fairsched.report_queues(queues fairsched.fairness[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel('queues', fairsched.report_count(cardinality(queues), 'queue'),
    'The headline is for the worst of them. Up to 50 are listed, worst first, and up to five are set out below.',
    fairsched.report_table('list', ARRAY['Queue', 'Verdict', 'Jobs', 'Nodes', 'Jain&rsquo;s index'],
        string_agg(fairsched.report_row(fairsched.report_name(queue), fairsched.report_verdict(verdict),
                                        fairsched.report_number(jobs), fairsched.report_number(nodes),
                                        fairsched.report_number(jain_index, 3)), '')))
FROM unnest(queues[:50])
$$;
COMMENT ON FUNCTION fairsched.report_queues IS 'Internal: the table of queues';

CREATE FUNCTION fairsched.report_page(scope text, verdict text, body text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format($html$<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>fairsched: %1$s</title>
<style>%2$s</style>
</head>
<body>
<header><p>Fairness report &middot; %3$s</p><h1>%1$s %4$s</h1></header>
<main>%5$s</main>
<footer>Work is the cost of the jobs that a node leased, or their number under weighted round robin. A node&rsquo;s
due follows its weight and the time that it was there, and never exceeds what it asked for and had room for. Jain
by weight and the concentration, which is the work of the best-served tenth of the weight, have no such cap. With
only a few jobs for each node, the indices look uneven however fair the sharing; the verdict allows for that.</footer>
</body>
</html>$html$,
        fairsched.report_headline(verdict), fairsched.report_style(), scope,
        CASE WHEN verdict IS NOT NULL THEN fairsched.report_verdict(verdict) END, body);
COMMENT ON FUNCTION fairsched.report_page IS 'Internal: the page around the report''s body';

/* The settings are those of shares_in. */
CREATE FUNCTION fairsched.keep_excerpt(p fairsched.period, of_queue text, max_leases integer) RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_keep_excerpt_v1' LANGUAGE C STABLE
    SET enable_nestloop = off SET enable_mergejoin = off SET enable_sort = off SET work_mem = '64MB' SET jit = off;
COMMENT ON FUNCTION fairsched.keep_excerpt IS
    'Internal: has the analytics use one reading of a short period until forget_excerpt; of its log too, up to a size';

CREATE FUNCTION fairsched.forget_excerpt() RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_forget_excerpt_v1' LANGUAGE C STABLE;
COMMENT ON FUNCTION fairsched.forget_excerpt IS 'Internal: frees what keep_excerpt has read';

/* A custom plan would hold a copy of the shares, so only the functions that read the tables ask for one. */
CREATE FUNCTION fairsched.report(
        since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off SET TimeZone = 'UTC'
    SET work_mem = '64MB'
AS $$
DECLARE
    the_end timestamptz := LEAST(until, clock_timestamp());
    p       fairsched.period;
    shares  fairsched.node_share[];
    queues  fairsched.fairness[];
    page    text;
BEGIN
    since := COALESCE(since, LEAST(GREATEST(the_end, to_timestamp(0)) - interval '1 hour', the_end));
    PERFORM fairsched.check_question(since, until, queue);

    p := fairsched.period_of(since, until);

    /* A lease takes 40 bytes. */
    PERFORM fairsched.keep_excerpt(p, queue, max_leases => 10000000);
    shares := fairsched.shares_in(p, queue);
    queues := ARRAY(SELECT f FROM fairsched.fairness_of(shares) f
                    ORDER BY array_position('{unfair, concentrated, fair}', f.verdict), f.jobs DESC, f.queue);

    page := fairsched.report_page(
        concat('queue ' || fairsched.report_name(CASE WHEN cardinality(queues) = 1 THEN queues[1].queue ELSE queue END)
                        || ' &middot; ',
               format('<time>%s</time> to <time>%s UTC</time>', fairsched.report_time(p.since),
                      fairsched.report_time(CASE WHEN isfinite(p.until) THEN p.until ELSE the_end END))),
        queues[1].verdict,
        CASE cardinality(queues)
            WHEN 0 THEN '<p class="grounds">No node asked for work, and no job went out.</p>'
            WHEN 1 THEN fairsched.report_sections(p, queues, shares)
            ELSE fairsched.report_queues(queues) || fairsched.report_sections(p, queues, shares)
        END);
    PERFORM fairsched.forget_excerpt();
    RETURN page;
END
$$;
COMMENT ON FUNCTION fairsched.report IS
    'A self-contained HTML page on how fairly work was shared; by default in the last hour, for every queue';
GRANT EXECUTE ON FUNCTION fairsched.report TO fairsched_analyst;
