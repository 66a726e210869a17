/* Each project's share of a queue's node time, beside its due. */

/* As for nodes, whole hours come from the totals and the odd minutes from the log. */
CREATE FUNCTION fairsched.project_use_in(p fairsched.period, of_queue text) RETURNS SETOF fairsched.project_share
    LANGUAGE sql STABLE
AS $$
SELECT queue, project, sum(jobs)::bigint, sum(seconds),
       sum(seconds) / NULLIF(sum(sum(seconds)) OVER (PARTITION BY queue), 0), NULL::float8
FROM (SELECT queue, project, jobs, node_seconds
      FROM fairsched.ended_project_usage
      WHERE daily IN (false, true)      -- leads the index to period_start
        AND period_start >= p.whole_since AND period_start < p.whole_until
      UNION ALL
      SELECT queue, COALESCE(project, 'default'), count(*), date_part('epoch', sum(ended_at - assigned_at))
      FROM fairsched.ended_leases
      WHERE assigned_at >= p.since AND assigned_at < p.whole_since
         OR assigned_at >= p.whole_until AND assigned_at < p.until
      GROUP BY queue, project
      UNION ALL
      SELECT queue, COALESCE(project, 'default'), 1,
             GREATEST(fairsched.seconds_between(assigned_at, statement_timestamp()), 0)
      FROM fairsched.open_leases
      WHERE assigned_at >= p.since AND assigned_at < p.until) parts (queue, project, jobs, seconds)
WHERE of_queue IS NULL OR queue = of_queue
GROUP BY queue, project
HAVING sum(jobs) > 0
$$;
COMMENT ON FUNCTION fairsched.project_use_in IS 'Internal: what each project got in a period, without its due';

/* Without projects there is nothing to divide, and the log is not read. */
CREATE FUNCTION fairsched.project_slices_in(p fairsched.period, used fairsched.project_share[])
    RETURNS fairsched.project_slice[]
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    IF p.since < fairsched.log_horizon()
       OR NOT EXISTS (SELECT FROM fairsched.projects WHERE project <> 'default'
                      UNION ALL
                      SELECT FROM unnest(used) WHERE project <> 'default') THEN
        RETURN '{}';
    END IF;
    RETURN ARRAY(SELECT s FROM (SELECT DISTINCT queue FROM unnest(used)) q,
                               fairsched.project_slices(p.since, p.until, q.queue) s);
END
$$;
COMMENT ON FUNCTION fairsched.project_slices_in IS 'Internal: project_slices, for each queue that was used';

/* A project that got nothing has a row too, if it was due something. */
CREATE FUNCTION fairsched.project_shares_of(used fairsched.project_share[], slices fairsched.project_slice[])
    RETURNS SETOF fairsched.project_share
    LANGUAGE sql STABLE
AS $$
SELECT queue, project, COALESCE(jobs, 0), COALESCE(node_seconds, 0), COALESCE(share, 0),
       CASE WHEN count(*) OVER w = 1 THEN 1 ELSE COALESCE(due, 0) / NULLIF(sum(due) OVER w, 0) END
FROM unnest(used)
FULL JOIN (SELECT queue, project, sum(due_seconds) AS due FROM unnest(slices) GROUP BY 1, 2) dues USING (queue, project)
WINDOW w AS (PARTITION BY queue)
$$;
COMMENT ON FUNCTION fairsched.project_shares_of IS 'Internal: puts each project''s due beside what it got';

CREATE FUNCTION fairsched.all_project_shares(since timestamptz, until timestamptz, queue text)
    RETURNS SETOF fairsched.project_share
    LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    p    fairsched.period;
    used fairsched.project_share[];
BEGIN
    PERFORM fairsched.check_question(since, until, queue);
    p := fairsched.period_of(since, until);
    used := ARRAY(SELECT u FROM fairsched.project_use_in(p, queue) u);
    RETURN QUERY SELECT * FROM fairsched.project_shares_of(used, fairsched.project_slices_in(p, used)) ORDER BY 1, 2;
END
$$;
COMMENT ON FUNCTION fairsched.all_project_shares IS 'Internal: projects_between, for an analyst';

/* It cannot see who called it, so it is told, and believes any role that the session could have become. */
CREATE FUNCTION fairsched.own_project_shares(since timestamptz, until timestamptz, queue text, reader regrole)
    RETURNS SETOF fairsched.project_share
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM fairsched.all_project_shares(since, until, queue)
    WHERE project IN (SELECT project FROM fairsched.projects
                      WHERE pg_catalog.pg_has_role(reader::oid, owner::oid, 'USAGE'))
      AND pg_catalog.pg_has_role(SESSION_USER, reader::oid, 'MEMBER');
END;
COMMENT ON FUNCTION fairsched.own_project_shares IS 'Internal: projects_between, for a submitter';

CREATE FUNCTION fairsched.projects_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.project_share
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF pg_has_role('fairsched_analyst', 'USAGE') THEN
        RETURN QUERY SELECT * FROM fairsched.all_project_shares(since, until, queue);
    ELSE
        RETURN QUERY
        SELECT * FROM fairsched.own_project_shares(since, until, queue, quote_ident(CURRENT_USER)::regrole);
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched.projects_between IS
    'Each project''s share and fair share of node time in a period: a submitter''s own projects, or all for an analyst';

CREATE VIEW fairsched.project_distribution AS
SELECT * FROM fairsched.projects_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.project_distribution IS 'Each project''s share and fair share of node time in the last hour';

GRANT EXECUTE ON FUNCTION fairsched.all_project_shares TO fairsched_analyst;
GRANT EXECUTE ON FUNCTION fairsched.own_project_shares, fairsched.projects_between
    TO fairsched_submitter, fairsched_analyst;
GRANT SELECT ON fairsched.project_distribution TO fairsched_submitter, fairsched_analyst;
