/*
 * What each project has waiting and running, and what it has used.
 *
 * An analyst sees every project in these views, and a submitter those that it owns.
 */
CREATE VIEW fairsched.owned_projects AS
SELECT project FROM fairsched.projects WHERE pg_catalog.pg_has_role(owner::oid, 'USAGE');
CALL fairsched.describe('VIEW', 'owned_projects', 'Internal: the projects that the current user owns',
    'project', 'The project');

CREATE VIEW fairsched.project_status WITH (security_barrier) AS
WITH all_projects AS (
    SELECT project, project_key, share, paused, max_running FROM fairsched.projects
    UNION ALL
    SELECT 'default', 0, 1, false, NULL WHERE NOT EXISTS (SELECT FROM fairsched.projects WHERE project = 'default')
), queued AS (
    SELECT queue_key, project_key, pg_catalog.count(*) AS ready, 0 AS scheduled
    FROM fairsched.ready_jobs GROUP BY 1, 2
    UNION ALL
    SELECT queue_key, project_key, pg_catalog.count(*) FILTER (WHERE ready_at <= now),
           pg_catalog.count(*) FILTER (WHERE ready_at > now)
    FROM fairsched.scheduled_jobs, pg_catalog.clock_timestamp() now GROUP BY 1, 2
), parts AS (
    SELECT COALESCE(q.queue, 'default') AS queue, project_key, ready, scheduled, 0 AS running, false AS failing
    FROM queued LEFT JOIN fairsched.queues q USING (queue_key)
    UNION ALL
    SELECT queue, COALESCE(project_key, 0), 0, 0, pg_catalog.count(*), false FROM fairsched.open_leases GROUP BY 1, 2
    UNION ALL
    SELECT queue, project_key, 0, 0, 0, true FROM fairsched.failing_projects WHERE ended_at IS NULL
)
SELECT project,
       COALESCE(queue, 'default') AS queue,
       share,
       paused,
       COALESCE(pg_catalog.bool_or(failing), false) AS failing,
       COALESCE(pg_catalog.sum(ready), 0)::bigint AS ready,
       COALESCE(pg_catalog.sum(running), 0)::bigint AS running,
       COALESCE(pg_catalog.sum(scheduled), 0)::bigint AS scheduled,
       max_running
FROM all_projects
LEFT JOIN parts USING (project_key)
WHERE (SELECT pg_catalog.pg_has_role('fairsched_analyst', 'USAGE'))
   OR project IN (SELECT project FROM fairsched.owned_projects)
GROUP BY project, queue, share, paused, max_running;

CALL fairsched.describe('VIEW', 'project_status',
    'Each project''s backlog in each queue: a submitter''s own projects, or all for an analyst',
    'project', 'The project',
    'queue', 'A queue in which it has jobs or is failing; the default queue if there is none',
    'share', 'Its claim on the nodes'' time, relative to other projects',
    'paused', 'None of its jobs is lent',
    'failing', 'Its jobs in this queue fail on most accounts that try them',
    'ready', 'Jobs that are due; one with a quorum counts once for each copy',
    'running', 'Open leases',
    'scheduled', 'Jobs that wait for run_at or a backoff',
    'max_running', 'The most leases that it may have open, in all queues');

/* An ended lease is in exactly one of these relations under any snapshot. */
CREATE VIEW fairsched.ended_project_usage AS
SELECT daily, period_start, queue, project, jobs, completed, failed, expired, cost, node_seconds
FROM fairsched.project_totals
UNION ALL
SELECT daily, period_start, queue, 'default', jobs, completed, failed, expired, cost, held_seconds
FROM fairsched.usage_totals
WHERE NOT by_project AND jobs > 0
UNION ALL
SELECT false, fairsched.start_of('1 hour', assigned_at), queue, COALESCE(m.project, u.project, 'default'),
       COALESCE(m.jobs, u.jobs), COALESCE(m.jobs, completed), failed, expired,
       COALESCE(m.cost, completed * u.cost::numeric), COALESCE(m.seconds, held_seconds)
FROM fairsched.unfolded_usage u
LEFT JOIN unnest(mixed_projects, mixed_jobs, mixed_seconds, mixed_costs) m (project, jobs, seconds, cost) ON true;
COMMENT ON VIEW fairsched.ended_project_usage IS 'Internal: the parts of project_usage, but for open leases';

CREATE VIEW fairsched.project_usage WITH (security_barrier) AS
SELECT period_start,
       CASE WHEN daily THEN interval '1 day' ELSE interval '1 hour' END AS period,
       queue,
       project,
       pg_catalog.sum(jobs)::bigint AS jobs,
       pg_catalog.sum(completed)::bigint AS completed,
       pg_catalog.sum(cost) AS cost,
       pg_catalog.sum(node_seconds) AS node_seconds,
       pg_catalog.sum(failed)::bigint AS failed,
       pg_catalog.sum(expired)::bigint AS expired
FROM (SELECT * FROM fairsched.ended_project_usage
      UNION ALL
      SELECT false, fairsched.start_of('1 hour', assigned_at), queue, COALESCE(project, 'default'), 1, 0, 0, 0, 0, 0
      FROM fairsched.open_leases) parts
WHERE (SELECT pg_catalog.pg_has_role('fairsched_analyst', 'USAGE'))
   OR project IN (SELECT project FROM fairsched.owned_projects)
GROUP BY daily, period_start, project, queue;

CALL fairsched.describe('VIEW', 'project_usage',
    'What to charge each project with, exactly: a submitter''s own projects, or all for an analyst',
    'period_start', 'The start of the hour or day, in UTC, in which the leases were granted',
    'period', 'An hour, or a day once the log no longer covers it',
    'queue', 'The queue',
    'project', 'The project',
    'jobs', 'Leases granted, open ones included',
    'completed', 'Those whose result stands',
    'cost', 'The cost of the completed leases',
    'node_seconds', 'How long nodes held the leases that have ended, whatever the outcome',
    'failed', 'Leases that failed',
    'expired', 'Leases that expired');

GRANT EXECUTE ON FUNCTION fairsched.start_of TO fairsched_submitter;
GRANT SELECT ON fairsched.project_status, fairsched.project_usage TO fairsched_submitter, fairsched_analyst;

CREATE FUNCTION fairsched.project_usage_before(of_days boolean, batch_size integer, cutoff timestamptz) RETURNS tid[]
    LANGUAGE plpgsql
AS $$
BEGIN
    RETURN ARRAY(SELECT ctid FROM fairsched.project_totals WHERE daily = of_days AND period_start < cutoff
                 ORDER BY period_start LIMIT batch_size);
END
$$;
COMMENT ON FUNCTION fairsched.project_usage_before IS 'Internal: the oldest hourly or daily rows of project_totals';

CREATE FUNCTION fairsched.retire_project_usage(batch_size integer, log_cutoff timestamptz, usage_cutoff timestamptz)
    RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    hours tid[] := fairsched.project_usage_before(false, batch_size, fairsched.start_of('1 day', log_cutoff));
    old   tid[];
BEGIN
    IF cardinality(hours) > 0 THEN
        WITH taken AS (
            DELETE FROM fairsched.project_totals WHERE ctid = ANY (hours) RETURNING *
        )
        INSERT INTO fairsched.project_totals AS t
            (daily, period_start, queue, project, jobs, completed, failed, expired, cost, node_seconds, installation)
        SELECT true, fairsched.start_of('1 day', period_start), queue, project, sum(jobs), sum(completed),
               sum(failed), sum(expired), sum(cost), sum(node_seconds), (SELECT fairsched.installation())
        FROM taken
        GROUP BY 2, 3, 4
        ON CONFLICT ON CONSTRAINT project_totals_pkey DO UPDATE
        SET (jobs, completed, failed, expired, cost, node_seconds)
                = (t.jobs + excluded.jobs, t.completed + excluded.completed, t.failed + excluded.failed,
                   t.expired + excluded.expired, t.cost + excluded.cost, t.node_seconds + excluded.node_seconds);
    END IF;

    old := fairsched.project_usage_before(true, batch_size, fairsched.start_of('1 day', usage_cutoff))
           || fairsched.project_usage_before(false, batch_size, fairsched.start_of('1 hour', usage_cutoff));
    DELETE FROM fairsched.project_totals WHERE ctid = ANY (old);
    RETURN cardinality(hours) + cardinality(old);
END
$$;
COMMENT ON FUNCTION fairsched.retire_project_usage IS 'Internal: as retire_usage, for project_totals';
