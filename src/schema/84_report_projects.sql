/* The report's charts of projects.  They have a bounded size however many projects there are. */

/* Up to twelve keep their own rows, and the others share one. */
CREATE FUNCTION fairsched.report_project_shares(shares fairsched.project_share[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
WITH bars AS (
    SELECT min(rank) AS rank, sum(share) AS share, sum(fair_share) AS fair_share,
           CASE WHEN count(*) = 1 THEN fairsched.report_name(min(project))
                ELSE format('<i>%s others</i>', fairsched.report_number(count(*)))
           END AS label,
           NULLIF(max(GREATEST(sum(share), sum(fair_share))) OVER (), 0) AS longest
    FROM (SELECT *, row_number() OVER (ORDER BY GREATEST(share, fair_share) DESC, project COLLATE "C") AS rank
          FROM unnest(shares)) ranked
    GROUP BY LEAST(rank, 13)
)
SELECT fairsched.report_panel('projects', 'Projects',
    CASE WHEN count(fair_share) = 0
         THEN 'The node time that each project got. The log no longer covers this period, so dues are not known.'
         ELSE 'The bar is the node time that a project got; the mark is what it was due. '
              'A project is due nothing while it has no job waiting, or is paused, failing or at its limit.'
    END,
    fairsched.report_table('bars', ARRAY['Project', '', 'Got', 'Due'],
        string_agg(fairsched.report_bar(label, share, fair_share, COALESCE(longest, 1),
                                        share > 1.25 * fair_share + 0.05),
                   '' ORDER BY rank)))
FROM bars
$$;
COMMENT ON FUNCTION fairsched.report_project_shares IS 'Internal: the chart of each project''s share against its due';

/* Neighbouring slices are joined into at most 24 steps. */
CREATE FUNCTION fairsched.report_project_history(of_project text, slices fairsched.project_slice[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
WITH axis AS (
    SELECT min(since) AS first_at, max(until) AS last_at, max(slice) AS last_slice,
           CASE WHEN max(until) - min(since) >= '1 day' THEN 'MM-DD HH24:MI' ELSE 'HH24:MI:SS' END AS pattern
    FROM unnest(slices)
), steps AS (
    SELECT fairsched.part_within(first_at, last_at, first_at, min(since)) AS x1,
           fairsched.part_within(first_at, last_at, first_at, max(until)) AS x2,
           sum(node_seconds * (project = of_project)::integer) / sum(node_seconds) AS got,
           sum(due_seconds * (project = of_project)::integer) / sum(node_seconds) AS due
    FROM unnest(slices), axis
    GROUP BY (slice - 1) * 24 / last_slice, first_at, last_at
), lines AS (
    SELECT string_agg(fairsched.report_point(x1, got) || ' ' || fairsched.report_point(x2, got), ' ' ORDER BY x1) AS got,
           string_agg(fairsched.report_point(x1, due) || ' ' || fairsched.report_point(x2, due), ' ' ORDER BY x1) AS due
    FROM steps
)
SELECT fairsched.report_panel('project', fairsched.report_name(of_project), 'Its share of node time, over time.',
    fairsched.report_plot('The share and the due of a project over time',
        ARRAY[fairsched.report_time(first_at, pattern), 'UTC', fairsched.report_time(last_at, pattern)],
        '{0%, 50%, 100%}',
        format('<polygon class="jobs" points="%1$s %3$s %2$s"/><polyline class="main" points="%3$s"/>'
               '<polyline class="due" points="%4$s"/>',
               fairsched.report_point(0, 0), fairsched.report_point(1, 0), got, due))
    || '<p class="legend"><span class="main">got</span> <span class="due">due</span></p>')
FROM axis, lines
$$;
COMMENT ON FUNCTION fairsched.report_project_history IS 'Internal: the chart of one project''s share and due over time';

/* If no project is left, the totals of the hours around the period show whether there were any. */
CREATE FUNCTION fairsched.report_projects(p fairsched.period, of_queue text) RETURNS text
    LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    first_hour timestamptz := fairsched.start_of('1 hour', p.since);
    last_hour  timestamptz := fairsched.end_of('1 hour', p.until);
    hours      fairsched.period := (first_hour, last_hour, first_hour, last_hour, false);
    used       fairsched.project_share[];
    slices     fairsched.project_slice[];
    shares     fairsched.project_share[];
BEGIN
    IF NOT EXISTS (SELECT FROM fairsched.projects WHERE project <> 'default'
                   UNION ALL
                   SELECT FROM fairsched.project_use_in(hours, of_queue) WHERE project <> 'default') THEN
        RETURN NULL;
    END IF;

    slices := ARRAY(SELECT s FROM fairsched.project_slices(p.since, p.until, of_queue) s
                    WHERE p.since >= fairsched.log_horizon());
    IF cardinality(slices) > 0 THEN
        used := ARRAY(
            SELECT (queue, project, NULL, NULL, sum(node_seconds) / NULLIF(sum(sum(node_seconds)) OVER (), 0), NULL
                   )::fairsched.project_share
            FROM unnest(slices) GROUP BY queue, project);
    ELSE
        used := ARRAY(SELECT u FROM fairsched.project_use_in(p, of_queue) u);
    END IF;

    shares := ARRAY(SELECT s FROM fairsched.project_shares_of(used, slices) s);
    IF cardinality(shares) < 2 THEN
        RETURN NULL;
    END IF;
    RETURN concat('<div class="by-project">', fairsched.report_project_shares(shares),
                  (SELECT string_agg(fairsched.report_project_history(project, slices), '')
                   FROM (SELECT project FROM unnest(shares) WHERE cardinality(slices) > 0
                         ORDER BY GREATEST(share, fair_share) DESC, project COLLATE "C" LIMIT 6) largest),
                  '</div>');
END
$$;
COMMENT ON FUNCTION fairsched.report_projects IS 'Internal: the charts of a queue''s projects, if it had several';
