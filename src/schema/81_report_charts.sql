/*
 * The report's charts and tables.  Each takes the shares of one queue, and has
 * a bounded size however many nodes there are.
 */
CREATE FUNCTION fairsched.report_bar(label text, share float8, fair_share float8, longest float8, overserved boolean)
    RETURNS text
    LANGUAGE sql STABLE
    RETURN fairsched.report_row(
        label,
        pg_catalog.format('<svg class="bar" aria-hidden="true"><rect class="%s" y="3" height="10" rx="2" width="%s%%"/>'
                          '<line x1="%3$s%%" x2="%3$s%%" y2="16"/></svg>',
                          CASE WHEN overserved THEN 'over' ELSE 'got' END,
                          fairsched.report_number(100 * share / longest, 1),
                          fairsched.report_number(100 * COALESCE(fair_share, 0) / longest, 1)),
        fairsched.report_percent(share),
        CASE WHEN fair_share IS NULL THEN '&ndash;' ELSE fairsched.report_percent(fair_share) END);
COMMENT ON FUNCTION fairsched.report_bar IS 'Internal: a row with a bar for a share, and a mark for the fair share';

CREATE FUNCTION fairsched.report_shares(shares fairsched.node_share[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
WITH bars AS (
    SELECT place, share, fair_share, overserved = nodes AS overserved,
           CASE WHEN nodes = 1 THEN fairsched.report_name(name)
                ELSE format('<i>%s %s</i>', CASE WHEN place = 1 THEN 'first' ELSE 'next' END,
                            fairsched.report_number(nodes))
           END AS label,
           max(GREATEST(share, fair_share)) OVER () AS longest
    FROM fairsched.outline_groups(shares, 'bar')
)
SELECT fairsched.report_panel('shares', 'Share against fair share',
    'Busiest first. The bar is the work that a node got; the mark is what it was due.',
    fairsched.report_table('bars', ARRAY['Node', '', 'Got', 'Due'],
        string_agg(fairsched.report_bar(label, share, fair_share, longest, overserved), '' ORDER BY place)))
FROM bars
$$;
COMMENT ON FUNCTION fairsched.report_shares IS 'Internal: the chart of share against fair share';

CREATE FUNCTION fairsched.report_favoured(favoured bigint, nodes bigint, share float8, weight float8) RETURNS text
    LANGUAGE sql STABLE STRICT
AS $$
SELECT format('<p>%s of %s, with %s of the weight, did %s of the work.</p>',
              fairsched.report_count(favoured, 'node'), fairsched.report_number(nodes),
              fairsched.report_percent(weight), fairsched.report_percent(share))
       || fairsched.report_table('bars', ARRAY['', '', 'Work', 'Weight'],
              fairsched.report_bar('Best served', share, weight, 1, true)
              || fairsched.report_bar('The others', GREATEST(1 - share, 0), 1 - weight, 1, false))
$$;
COMMENT ON FUNCTION fairsched.report_favoured IS 'Internal: the work and the weight of a favoured few, beside the rest';

CREATE FUNCTION fairsched.report_tiers(tiers fairsched.tier_share[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel('tiers', 'Small and large nodes', 'The same, for all the nodes of like capacity.',
    fairsched.report_table('bars', ARRAY['Capacity', '', 'Got', 'Due'],
        string_agg(fairsched.report_bar(format('%s <i>%s</i>', tier, fairsched.report_count(nodes, 'node')),
                                        share, fair_share, longest, false), '' ORDER BY min_capacity)))
FROM (SELECT *, max(GREATEST(share, fair_share)) OVER () AS longest FROM unnest(tiers)) t
$$;
COMMENT ON FUNCTION fairsched.report_tiers IS 'Internal: the chart of capacity tiers';

/* Both plots map x and y, from 0 to 1, onto the same frame. */
CREATE FUNCTION fairsched.report_point(x float8, y float8) RETURNS text
    LANGUAGE sql STABLE
    RETURN fairsched.report_number(44 + 344 * x, 1) || ',' || fairsched.report_number(190 - 180 * y, 1);
COMMENT ON FUNCTION fairsched.report_point IS 'Internal: the coordinates of a point in a plot';

CREATE FUNCTION fairsched.report_plot(description text, x_labels text[], y_labels text[], marks text) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT format('<svg class="plot" viewBox="0 0 400 214" role="img" aria-label="%s">'
              '<path class="grid" d="M44,10H388M44,55H388M44,100H388M44,145H388M44,190H388"/>'
              '<g text-anchor="end"><text x="37" y="194">%s</text><text x="37" y="104">%s</text>'
              '<text x="37" y="14">%s</text></g>'
              '<text x="44" y="209">%s</text><text x="216" y="209" text-anchor="middle">%s</text>'
              '<text x="388" y="209" text-anchor="end">%s</text>%s</svg>',
              VARIADIC description || y_labels || x_labels || marks)
$$;
COMMENT ON FUNCTION fairsched.report_plot IS 'Internal: a plot, with three labels on each axis';

CREATE FUNCTION fairsched.report_running_total(class text, shares fairsched.node_share[], for_each_due boolean)
    RETURNS text
    LANGUAGE sql STABLE
AS $$
WITH points AS (
    SELECT x, sum(amount) OVER (ORDER BY x) / sum(amount) OVER () AS y
    FROM fairsched.outline_curve(shares, for_each_due)
)
SELECT format('<polyline class="%s" points="%s %s"/>', class, fairsched.report_point(0, 0),
              string_agg(fairsched.report_point(x, y), ' ' ORDER BY x))
FROM points
$$;
COMMENT ON FUNCTION fairsched.report_running_total IS 'Internal: a Lorenz curve, of 200 points at most';

CREATE FUNCTION fairsched.report_lorenz(shares fairsched.node_share[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel('lorenz', 'Lorenz curve',
    'Nodes from the least served to the most, and the running total of what they got. The diagonal is even.',
    fairsched.report_plot('Lorenz curve', '{least served, nodes, most served}', '{0%, 50%, 100%}',
        '<path class="even" d="M44,190L388,10"/>'
        || fairsched.report_running_total('plain', shares, false)
        || fairsched.report_running_total('main', shares, true))
    || '<p class="legend"><span class="main">work for each unit due</span> <span class="plain">work alone</span></p>')
$$;
COMMENT ON FUNCTION fairsched.report_lorenz IS 'Internal: the chart of Lorenz curves';

CREATE FUNCTION fairsched.report_history(steps fairsched.fairness_step[], step interval) RETURNS text
    LANGUAGE sql STABLE
AS $$
WITH axis AS (
    SELECT min(period_start) AS since, max(period_end) AS until, max(jobs)::float8 AS most_jobs,
           CASE WHEN step >= '1 day' THEN 'YYYY-MM-DD' WHEN step >= '1 hour' THEN 'MM-DD HH24:MI'
                ELSE 'HH24:MI:SS' END AS pattern
    FROM unnest(steps)
), points AS (
    SELECT s.*, s.jobs / a.most_jobs AS height,
           fairsched.part_within(a.since, a.until, a.since, s.period_start) AS x,
           fairsched.part_within(a.since, a.until, s.period_start, s.period_end) AS width
    FROM unnest(steps) s, axis a
), columns AS (
    SELECT string_agg(format('<path class="jobs" d="M%s L%s %s %sZ"/>',
                             fairsched.report_point(x + 0.1 * width, 0),
                             fairsched.report_point(x + 0.1 * width, 0.4 * height),
                             fairsched.report_point(x + 0.9 * width, 0.4 * height),
                             fairsched.report_point(x + 0.9 * width, 0)), '') AS bars
    FROM points
), judged AS (
    SELECT format('<polyline class="trend" points="%s"/>', string_agg(at, ' ' ORDER BY x)) AS trend,
           string_agg(format('<circle class="%s" r="4" transform="translate(%s)"><title>%s: %s, %s</title></circle>',
                             verdict, at, fairsched.report_time(period_start), fairsched.report_count(jobs, 'job'),
                             fairsched.report_number(jain_by_weight, 2)), '') AS dots,
           string_agg(DISTINCT format('<span class="dot %1$s">%1$s</span>', verdict), ' ') AS legend
    FROM points, fairsched.report_point(x + width / 2, jain_by_weight) at
    WHERE verdict <> 'too_few_jobs'
)
SELECT fairsched.report_panel('history', 'Fairness over time',
    format('Jain&rsquo;s index by weight, in steps of %s; 1 is even. Columns show the jobs, at most %s.',
           fairsched.report_duration(step), fairsched.report_number(most_jobs)),
    fairsched.report_plot('Fairness over time',
        ARRAY[fairsched.report_time(since, pattern), 'UTC', fairsched.report_time(until, pattern)], '{0, 0.5, 1}',
        concat(bars, trend, dots))
    || format('<p class="legend">%s</p>', COALESCE(legend, 'No step had enough jobs to judge.')))
FROM axis, columns, judged
$$;
COMMENT ON FUNCTION fairsched.report_history IS 'Internal: the chart of fairness over time, from steps that had jobs';

CREATE FUNCTION fairsched.report_extremes(shares fairsched.node_share[], class text, direction integer) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel(class, format('Most %s-served', class),
    format('The nodes furthest %s their due, in units of work.', CASE WHEN direction > 0 THEN 'above' ELSE 'below' END),
    fairsched.report_table('list', ARRAY['Node', 'Weight', 'Got', 'Due'],
        string_agg(fairsched.report_row(fairsched.report_name(node_id), fairsched.report_number(weight, 2),
                                        fairsched.report_number(work, 1), fairsched.report_number(due, 1)),
                   '' ORDER BY ordinality)))
FROM unnest(fairsched.outline_furthest(shares, direction)) WITH ORDINALITY
$$;
COMMENT ON FUNCTION fairsched.report_extremes IS 'Internal: the table of the most over-served (1) or under-served (-1)';

CREATE FUNCTION fairsched.report_reason(reason text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE reason WHEN 'first_in_line' THEN 'no waiting node had a better claim'
                       WHEN 'enough_for_all' THEN 'there was enough for those ahead too'
                       WHEN 'held_too_long' THEN 'the node that was owed it did not come'
                       WHEN 'first_come' THEN 'it asked first'
                       WHEN 'backup' THEN 'another node was taking too long over the job'
                       WHEN 'untracked' THEN 'the line had no room to track it'
                       ELSE fairsched.report_name(reason)
           END;
COMMENT ON FUNCTION fairsched.report_reason IS 'Internal: why a node got a job, in words';

CREATE FUNCTION fairsched.report_grants(grants fairsched.assignments[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel('grants', 'Why these jobs went to these nodes',
    'The last grants of the period. The lowest standing goes first. '
    'For any other job: <code>SELECT * FROM fairsched.assignments WHERE job_id = &hellip;</code>',
    fairsched.report_table('list', ARRAY['Job', 'Node', 'Because', 'Weight', 'Standing', 'Place', 'Job waited'],
        string_agg(fairsched.report_row(job_id::text, fairsched.report_name(node_id), fairsched.report_reason(reason),
                                        fairsched.report_number(weight, 2), fairsched.report_number(standing, 2),
                                        fairsched.report_number(place_in_line), fairsched.report_duration(waited)),
                   '' ORDER BY assigned_at DESC, assignment_id DESC)))
FROM unnest(grants[:6])
$$;
COMMENT ON FUNCTION fairsched.report_grants IS 'Internal: the table of the latest grants';
