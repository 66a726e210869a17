/*
 * What each project was due of a queue's node time.
 *
 * Nothing is recorded for this while jobs are lent.  The log says how long each
 * job waited, and the events when a project was paused, failing or altered.
 */

/* Once its events are gone, a setting is taken to have had today's value. */
CREATE FUNCTION fairsched.project_setting(setting text) RETURNS TABLE (project text, span tstzrange, value float8)
    LANGUAGE sql STABLE
AS $$
WITH changes AS (
    SELECT detail ->> 'project' AS project, at, (detail ->> setting)::float8 AS value
    FROM fairsched.events
    WHERE kind = 'create_project' OR kind = 'alter_project' AND (detail ? setting OR detail -> 'reset' ? setting)
)
SELECT project, tstzrange(at, lead(at) OVER (PARTITION BY project ORDER BY at)), value
FROM (TABLE changes
      UNION ALL
      SELECT project, '-infinity', CASE setting WHEN 'share' THEN share ELSE max_running END
      FROM fairsched.projects
      WHERE project <> 'default' OR NOT EXISTS (SELECT FROM changes WHERE project = 'default')) c
$$;
COMMENT ON FUNCTION fairsched.project_setting IS
    'Internal: each project''s share or max_running over time; NULL, or no row, is the default value';

CREATE FUNCTION fairsched.project_halts() RETURNS TABLE (project text, queue text, span tstzrange)
    LANGUAGE sql STABLE
AS $$
WITH switches AS (
    SELECT detail ->> 'project' AS project, queue, at, kind, kind IN ('pause_project', 'project_failing') AS halts
    FROM fairsched.events
    WHERE kind IN ('create_project', 'pause_project', 'resume_project', 'project_failing', 'project_recovered')
), ordered AS (
    SELECT *, lag(at) OVER w AS previous, lead(at) OVER w AS next
    FROM switches WINDOW w AS (PARTITION BY project, queue ORDER BY at)
)
SELECT project, queue, tstzrange(at, next) FROM ordered WHERE halts
UNION ALL
/* The event that began these is gone. */
SELECT project, queue, tstzrange(NULL, at) FROM ordered
WHERE previous IS NULL AND NOT halts AND kind <> 'create_project'
UNION ALL
SELECT project, NULL, '(,)'
FROM (SELECT project FROM fairsched.projects WHERE paused EXCEPT SELECT project FROM switches WHERE queue IS NULL) p
UNION ALL
SELECT project, queue, tstzrange(since, NULL) FROM fairsched.failing_projects WHERE ended_at IS NULL
$$;
COMMENT ON FUNCTION fairsched.project_halts IS
    'Internal: when each project was failing in a queue, or was paused, for which the queue is NULL';

/* Leases that began over a day before the period, and have ended, are missed. */
CREATE FUNCTION fairsched.project_spans_at_limit(since timestamptz, until timestamptz)
    RETURNS TABLE (project text, span tstzrange)
    LANGUAGE sql STABLE
AS $$
WITH limits AS (
    SELECT * FROM fairsched.project_setting('max_running') WHERE value IS NOT NULL AND span && tstzrange(since, until)
), leases AS (
    SELECT COALESCE(project, 'default') AS project, assigned_at, ended_at FROM fairsched.ended_leases
    WHERE assigned_at >= since - interval '24 hours' AND assigned_at < until AND ended_at > since
    UNION ALL
    SELECT COALESCE(project, 'default'), assigned_at, 'infinity' FROM fairsched.open_leases
), levels AS (
    SELECT project, tstzrange(at, lead(at) OVER w) AS span, sum(change) OVER w AS running
    FROM leases, LATERAL (VALUES (assigned_at, 1), (ended_at, -1)) e (at, change)
    WHERE EXISTS (TABLE limits) AND project IN (SELECT project FROM limits)
    WINDOW w AS (PARTITION BY project ORDER BY at)
)
SELECT project, levels.span * limits.span FROM levels JOIN limits USING (project) WHERE running >= value
$$;
COMMENT ON FUNCTION fairsched.project_spans_at_limit IS 'Internal: when each project had max_running leases open';

CREATE FUNCTION fairsched.project_bars(since timestamptz, until timestamptz, of_queue text)
    RETURNS TABLE (project text, since timestamptz, until timestamptz)
    LANGUAGE sql STABLE
AS $$
SELECT project, COALESCE(lower(bar), '-infinity'), COALESCE(upper(bar), 'infinity')
FROM (SELECT project, unnest(range_agg(span))
      FROM (SELECT project, span FROM fairsched.project_halts() WHERE queue IS NULL OR queue = of_queue
            UNION ALL
            SELECT * FROM fairsched.project_spans_at_limit(since, until)) spans
      GROUP BY project) bars (project, bar)
$$;
COMMENT ON FUNCTION fairsched.project_bars IS
    'Internal: the spans, each apart from the next, in which a project could be lent nothing at a queue';

/* The planner does not know the queue's key, and would suppose that the queue has most of the jobs. */
CREATE FUNCTION fairsched.project_backlog(until timestamptz, of_queue text)
    RETURNS TABLE (project text, ready_at timestamptz)
    LANGUAGE sql STABLE SET enable_seqscan = off
AS $$
SELECT COALESCE(p.project, 'default'), ready_at
FROM fairsched.ready_jobs r LEFT JOIN fairsched.projects p USING (project_key)
WHERE queue_key = COALESCE((SELECT queue_key FROM fairsched.queues WHERE queue = of_queue),
                           CASE of_queue WHEN 'default' THEN 0 END)
  AND ready_at < until
$$;
COMMENT ON FUNCTION fairsched.project_backlog IS 'Internal: the jobs of a queue that were ready by then, and still are';

CREATE FUNCTION fairsched.project_waits(since timestamptz, until timestamptz, of_queue text, log_since timestamptz)
    RETURNS TABLE (project text, ready_at timestamptz, assigned_at timestamptz, ended_at timestamptz)
    LANGUAGE sql STABLE
AS $$
SELECT COALESCE(project, 'default'), assigned_at - waited, assigned_at, ended_at
FROM (SELECT queue, project, waited, assigned_at, ended_at FROM fairsched.ended_leases WHERE assigned_at >= log_since
      UNION ALL
      SELECT queue, project, waited, assigned_at, statement_timestamp() FROM fairsched.open_leases
      WHERE assigned_at >= since) leases
WHERE queue = of_queue AND (until = 'infinity' OR assigned_at - waited < until)
UNION ALL
SELECT project, ready_at, 'infinity', NULL FROM fairsched.project_backlog(until, of_queue)
$$;
COMMENT ON FUNCTION fairsched.project_waits IS
    'Internal: the jobs that waited in a period, lent in it, later or not yet; the log is read from log_since';

CREATE FUNCTION fairsched.project_claims(since timestamptz, until timestamptz, of_queue text)
    RETURNS TABLE (project text, slice integer, since timestamptz, until timestamptz,
                   used float8, backlog float8, part float8)
    AS 'MODULE_PATHNAME', 'fairsched_project_claims_v1' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION fairsched.project_claims IS
    'Internal: in each of up to 200 slices, the seconds that each project got and had waiting, and its part in want';

/*
 * Each slice's time is divided by water-filling.
 *
 * A project could have taken what it got, plus the jobs that it still had waiting
 * at the slice's end.  If it wanted time for only a part of the slice, it could at
 * most have had its share of that part, beside the others that wanted time too.
 */
CREATE FUNCTION fairsched.project_slices(since timestamptz, until timestamptz, of_queue text)
    RETURNS SETOF fairsched.project_slice
    LANGUAGE sql STABLE
    SET enable_nestloop = off SET work_mem = '64MB' SET jit = off
AS $$
WITH claims AS MATERIALIZED (
    SELECT c.project, slice, tstzrange(c.since, c.until) AS span, used, COALESCE(value, 1) AS share, backlog, part
    FROM fairsched.project_claims(since, until, of_queue) c
    LEFT JOIN fairsched.project_setting('share') t ON t.project = c.project AND t.span @> c.since
), caps AS (
    SELECT project, slice, span, used, share, sum(used) OVER w AS total,
           GREATEST(used, LEAST(used + backlog,
                                CASE WHEN part > 0.99 THEN 1
                                     ELSE part * share / (share * (1 - part) + sum(share * part) OVER w)
                                END * sum(used) OVER w)) AS cap
    FROM claims WINDOW w AS (PARTITION BY slice)
), levels AS (
    /* The level if just those before this project are capped.  The true one is the highest of these. */
    SELECT *, (total + cap - sum(cap) OVER (PARTITION BY slice ORDER BY cap / share, project))
              / sum(share) OVER (PARTITION BY slice ORDER BY cap / share DESC, project DESC) AS level
    FROM caps WHERE cap > 0
)
SELECT of_queue, slice, lower(span), upper(span), project, used,
       LEAST(cap, share * max(level) OVER (PARTITION BY slice))
FROM levels
$$;
COMMENT ON FUNCTION fairsched.project_slices IS
    'Internal: what each project got and was due at a queue, slice by slice, from the log';
