/*
 * One statement, hence one snapshot: the checks hold under any load.  It is
 * VOLATILE so that the snapshot is taken once the tables are locked, and shows
 * the rows of one that was being rewritten.
 */
CREATE FUNCTION fairsched.check_invariants() RETURNS TABLE (problem text, detail text)
    LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
    SET enable_nestloop = off
AS $$
WITH queued AS (
    SELECT job_id, queue_key, project_key, place FROM fairsched.ready_jobs
    UNION ALL
    SELECT job_id, queue_key, project_key, place FROM fairsched.scheduled_jobs
    UNION ALL
    SELECT job_id, queue_key, project_key, NULL FROM fairsched.blocked_jobs
), copies AS (
    SELECT job_id, count(*) FILTER (WHERE kind = 'outstanding') AS outstanding, bool_or(kind = 'deferred') AS deferred
    FROM (SELECT job_id, 'outstanding' FROM queued
          UNION ALL
          SELECT job_id, 'outstanding' FROM fairsched.open_leases
          UNION ALL
          SELECT job_id, 'answered' FROM fairsched.job_answers
          UNION ALL
          SELECT job_id, 'deferred' FROM fairsched.deferred_endings) c (job_id, kind)
    GROUP BY job_id
), slots AS (
    SELECT node_key, node_id FROM fairsched.open_leases
    UNION ALL
    SELECT node_key, v.node_id FROM fairsched.deferred_verdicts v JOIN fairsched.nodes USING (node_key)
    WHERE outcome IN ('cancelled', 'superseded')
), job_problems AS (
    SELECT job_id,
           CASE WHEN j.job_id IS NULL THEN 'rows of a missing job'
                WHEN r.job_id IS NOT NULL AND c.job_id IS NOT NULL THEN 'finished job still has copies'
                WHEN r.job_id IS NULL AND COALESCE(c.outstanding, 0) = 0 AND c.deferred IS NOT TRUE
                    THEN 'unfinished job has no copy'
                WHEN c.outstanding > GREATEST(j.quorum, 2 * j.raced::integer) THEN 'job has more copies than its quorum'
           END AS problem
    FROM fairsched.job_records j
    FULL JOIN fairsched.job_results r USING (job_id)
    FULL JOIN copies c USING (job_id)
)
SELECT problem, format('job %s', job_id) FROM job_problems WHERE problem IS NOT NULL
UNION ALL
SELECT 'job is in the wrong queue or place', format('job %s', job_id)
FROM queued c
JOIN fairsched.job_records j USING (job_id)
LEFT JOIN fairsched.queues q USING (queue)
WHERE c.place <> j.place
   OR c.project_key <> COALESCE(j.project_key, 0)
   OR c.queue_key IS DISTINCT FROM CASE WHEN j.queue = 'default' THEN 0 ELSE q.queue_key END
UNION ALL
SELECT 'job is in the wrong project', format('job %s', job_id)
FROM fairsched.job_records j
JOIN copies USING (job_id)
LEFT JOIN fairsched.open_leases l USING (job_id)
LEFT JOIN fairsched.projects p ON p.project = j.project
WHERE j.project_key IS DISTINCT FROM p.project_key
   OR (l.job_id IS NOT NULL AND l.project_key IS DISTINCT FROM j.project_key)
UNION ALL
/* Leases from before a limit have no slot of it, so they alone may pass it. */
SELECT CASE WHEN s.slots <> p.max_running OR s.different <> p.max_running THEN 'project has the wrong slots'
            ELSE 'project is over its max_running' END,
       format('project %s', p.project)
FROM fairsched.projects p
JOIN (SELECT project_key, count(slot) FILTER (WHERE slot >= first_slot) AS slots,
             count(DISTINCT slot) FILTER (WHERE slot >= first_slot) AS different,
             count(*) FILTER (WHERE leased) AS leases, bool_or(leased AND slot >= first_slot) AS in_force
      FROM fairsched.projects
      LEFT JOIN (SELECT (place >> 32)::integer, slot, false FROM fairsched.free_slots
                 UNION ALL
                 SELECT COALESCE(project_key, 0), slot, true FROM fairsched.open_leases) s (project_key, slot, leased)
          USING (project_key)
      WHERE max_running IS NOT NULL
      GROUP BY project_key) s USING (project_key)
WHERE s.slots <> p.max_running OR s.different <> p.max_running OR (s.in_force AND s.leases > p.max_running)
UNION ALL
SELECT 'slot count is wrong',
       format('node %s counts %s leases and holds %s',
              COALESCE(n.node_id, l.node_id), COALESCE(n.in_flight, 0), COALESCE(l.leases, 0))
FROM fairsched.nodes n
FULL JOIN (SELECT node_key, min(node_id) AS node_id, count(*) AS leases FROM slots GROUP BY node_key) l USING (node_key)
WHERE COALESCE(n.in_flight, 0) <> COALESCE(l.leases, 0)
UNION ALL
SELECT 'node and account disagree', format('node %s, account %s', node_id, account)
FROM fairsched.nodes n
LEFT JOIN fairsched.accounts a USING (account)
WHERE n.account_disabled <> COALESCE(a.disabled, false) OR n.account_max_weight IS DISTINCT FROM a.max_weight
UNION ALL
SELECT 'node is both registered and former', format('node %s', node_id)
FROM fairsched.nodes JOIN fairsched.former_nodes USING (node_id)
UNION ALL
SELECT 'node and trouble disagree', format('node %s, queue %s', t.node_id, queue)
FROM fairsched.node_troubles t
LEFT JOIN fairsched.nodes n USING (node_key, node_id)
WHERE (t.failed_at < n.troubled_until AND (t.kept_until IS NULL OR t.kept_until <= n.kept_until)) IS NOT TRUE
UNION ALL
SELECT 'job outlives its permanent failure', format('job %s', job_id)
FROM fairsched.job_records
WHERE claims > 1 AND quorum = 1 AND job_id IN (SELECT job_id FROM queued)
UNION ALL
SELECT 'account has two copies of a job', format('job %s, account %s', job_id, account)
FROM (SELECT job_id, account FROM fairsched.open_leases
      UNION ALL
      SELECT job_id, account FROM fairsched.job_answers) c
GROUP BY job_id, account
HAVING count(*) > 1
UNION ALL
SELECT 'second copy is not a backup', format('job %s', job_id)
FROM fairsched.job_records j
JOIN copies c USING (job_id)
LEFT JOIN fairsched.open_leases l USING (job_id)
WHERE j.quorum = 1 AND c.outstanding > 1
GROUP BY job_id
HAVING count(*) FILTER (WHERE l.may_race) < 2 OR NOT bool_or(l.reason = 'backup')
UNION ALL
SELECT 'watched lease is not its job''s only one', format('job %s', job_id)
FROM fairsched.watched_leases
LEFT JOIN fairsched.open_leases l USING (job_id, assignment_id)
LEFT JOIN copies c USING (job_id)
WHERE c.deferred IS NOT TRUE AND (l.may_race AND NOT l.in_quorum AND c.outstanding = 1) IS NOT TRUE
UNION ALL
SELECT 'checkpoint outlives its job', format('job %s', job_id)
FROM fairsched.checkpoints
LEFT JOIN fairsched.job_records j USING (job_id)
LEFT JOIN fairsched.job_results r USING (job_id)
WHERE j.job_id IS NULL OR r.job_id IS NOT NULL
UNION ALL
SELECT 'lease and checkpoint disagree', format('job %s, assignment %s', job_id, assignment_id)
FROM fairsched.open_leases l
LEFT JOIN fairsched.checkpoints c USING (job_id, assignment_id)
WHERE l.has_checkpoint <> (c.job_id IS NOT NULL) OR (l.in_quorum AND l.resumed)
UNION ALL
SELECT 'answer and log disagree', format('job %s, assignment %s', job_id, assignment_id)
FROM fairsched.job_answers a
FULL JOIN (SELECT job_id, assignment_id FROM fairsched.ended_leases WHERE outcome = 'pending') e
    USING (job_id, assignment_id)
WHERE a.job_id IS NULL OR e.job_id IS NULL
UNION ALL
SELECT 'job has its quorum and is undecided', format('job %s', job_id)
FROM (SELECT job_id, count(*) AS answers FROM fairsched.job_answers
      WHERE digest IS NOT NULL GROUP BY job_id, COALESCE(camp, digest)) a
JOIN fairsched.job_records j USING (job_id)
WHERE a.answers >= j.quorum AND job_id NOT IN (SELECT job_id FROM fairsched.deferred_endings)
UNION ALL
SELECT 'answer was never compared', format('job %s, assignment %s', job_id, assignment_id)
FROM fairsched.job_answers
WHERE tolerance IS NOT NULL AND camp IS NULL AND job_id NOT IN (SELECT job_id FROM fairsched.deferred_endings)
UNION ALL
SELECT 'dispute of a missing job', format('job %s', job_id)
FROM fairsched.disputed_answers
LEFT JOIN fairsched.job_records j USING (job_id)
WHERE j.job_id IS NULL
UNION ALL
SELECT 'job was accepted too often', format('job %s, %s times', job_id, e.leases)
FROM (SELECT job_id, count(*) AS leases FROM fairsched.ended_leases WHERE outcome = 'completed' GROUP BY job_id) e
JOIN fairsched.job_records j USING (job_id)
LEFT JOIN fairsched.job_results r USING (job_id)
WHERE e.leases > CASE WHEN r.state = 'completed' THEN j.quorum ELSE 0 END
UNION ALL
SELECT 'stream has a gap or a stray job', format('stream %s', stream)
FROM fairsched.streams s
FULL JOIN (SELECT stream, count(*) AS jobs, min(stream_index) AS first_index, max(stream_index) AS last_index
           FROM fairsched.job_records WHERE stream IS NOT NULL GROUP BY stream) j USING (stream)
WHERE COALESCE(j.jobs, 0) IS DISTINCT FROM s.next_index - s.first_index
   OR j.first_index <> s.first_index
   OR j.last_index <> s.next_index - 1
UNION ALL
SELECT 'stream is checked too far', format('stream %s', stream)
FROM fairsched.streams s
LEFT JOIN (SELECT stream, min(stream_index) AS first_unfinished
           FROM fairsched.job_records LEFT JOIN fairsched.job_results r USING (job_id)
           WHERE r.job_id IS NULL AND stream IS NOT NULL GROUP BY stream) j USING (stream)
WHERE s.checked_index > COALESCE(j.first_unfinished, s.next_index)
   OR (s.finished AND NOT (s.closed AND s.checked_index = s.next_index))
UNION ALL
SELECT 'stream counts more than was trimmed', format('stream %s', stream)
FROM fairsched.streams
WHERE trimmed_completed + trimmed_failed + trimmed_cancelled > first_index
UNION ALL
SELECT 'idempotency key and job disagree', format('job %s', job_id)
FROM fairsched.job_keys k
FULL JOIN (SELECT job_id, idempotency_key FROM fairsched.job_records WHERE idempotency_key IS NOT NULL) j
    USING (job_id)
WHERE k.idempotency_key IS DISTINCT FROM j.idempotency_key
UNION ALL
SELECT 'job and its expiry disagree', format('job %s', job_id)
FROM fairsched.expiring_jobs e
FULL JOIN (SELECT job_id, expires_at FROM fairsched.job_records WHERE expires_at IS NOT NULL) j USING (job_id)
LEFT JOIN fairsched.job_results r USING (job_id)
WHERE e.expires_at IS DISTINCT FROM j.expires_at AND (e.job_id IS NOT NULL OR r.job_id IS NULL)
UNION ALL
SELECT 'blocked job has a copy', format('job %s', job_id)
FROM fairsched.blocked_jobs JOIN copies c USING (job_id)
WHERE c.outstanding > 1 OR c.deferred
UNION ALL
SELECT 'job and its barrier disagree', format('job %s', job_id)
FROM fairsched.dependants m
FULL JOIN fairsched.blocked_jobs k USING (job_id, barrier_id)
LEFT JOIN fairsched.barriers b USING (barrier_id)
LEFT JOIN fairsched.job_records j USING (job_id)
WHERE m.job_id IS NULL OR b.barrier_id IS NULL OR j.job_id IS NULL OR j.stream IS DISTINCT FROM b.stream
UNION ALL
SELECT problem, format('barrier %s', barrier_id)
FROM (SELECT barrier_id,
             CASE WHEN b.barrier_id IS NULL THEN 'dependencies of a missing barrier'
                  WHEN m.barrier_id IS NULL THEN CASE WHEN s.barrier_id IS NULL THEN 'barrier has no jobs' END
                  WHEN (b.dependencies, b.unmet) <> (COALESCE(d.total, 0), COALESCE(d.unmet, 0))
                      THEN 'barrier miscounts its dependencies'
                  WHEN d.premature OR (b.state = 'open' AND (b.unmet > 0 OR b.with_inputs <> (b.inputs IS NOT NULL)))
                      THEN 'barrier does not wait for a dependency'
                  WHEN m.blocked AND (b.state <> 'waiting' OR b.unmet = 0) AND s.barrier_id IS NULL
                      THEN 'barrier is decided and still blocks'
             END AS problem
      FROM fairsched.barriers b
      FULL JOIN (SELECT barrier_id, count(*) AS total, count(*) FILTER (WHERE NOT met) AS unmet,
                        bool_or(met AND (a.state <> 'met'
                                         OR (j.job_id IS NOT NULL AND r.state IS DISTINCT FROM 'completed'))) AS premature
                 FROM fairsched.dependencies
                 LEFT JOIN fairsched.awaited_streams a USING (awaited_id)
                 LEFT JOIN fairsched.job_records j ON j.job_id = awaited_id
                 LEFT JOIN fairsched.job_results r ON r.job_id = awaited_id
                 GROUP BY barrier_id) d USING (barrier_id)
      LEFT JOIN (SELECT barrier_id, bool_or(k.job_id IS NOT NULL) AS blocked
                 FROM fairsched.dependants LEFT JOIN fairsched.blocked_jobs k USING (job_id, barrier_id)
                 GROUP BY barrier_id) m USING (barrier_id)
      LEFT JOIN (SELECT DISTINCT barrier_id FROM fairsched.dependency_steps) s USING (barrier_id)) p
WHERE problem IS NOT NULL
UNION ALL
SELECT 'dependency has ended unnoticed', format('barrier %s, dependency %s', barrier_id, awaited_id)
FROM fairsched.dependencies
JOIN fairsched.barriers b USING (barrier_id)
LEFT JOIN fairsched.awaited_streams a USING (awaited_id)
LEFT JOIN fairsched.job_results r ON r.job_id = awaited_id
LEFT JOIN (SELECT DISTINCT target FROM fairsched.dependency_steps WHERE kind IN ('announce', 'tell')) t
    ON t.target = awaited_id
LEFT JOIN (SELECT DISTINCT barrier_id FROM fairsched.dependency_steps WHERE kind = 'examine') e USING (barrier_id)
WHERE b.state = 'waiting' AND NOT met AND (r.job_id IS NOT NULL OR a.state <> 'waiting')
  AND t.target IS NULL AND e.barrier_id IS NULL
UNION ALL
SELECT 'stream is awaited wrongly', format('stream %s', stream)
FROM fairsched.awaited_streams a
LEFT JOIN fairsched.streams s USING (stream)
LEFT JOIN (SELECT stream, min(stream_index) AS first_incomplete
           FROM fairsched.job_records LEFT JOIN fairsched.job_results r USING (job_id)
           WHERE r.state IS DISTINCT FROM 'completed' AND stream IS NOT NULL GROUP BY stream) j USING (stream)
WHERE s.stream IS NULL
   OR a.completed_before > j.first_incomplete
   OR (a.state = 'met' AND NOT (s.closed AND a.completed_before = s.next_index))
UNION ALL
SELECT 'tally and its projects disagree', format('node %s', node_id)
FROM fairsched.unfolded_usage
WHERE mixed_projects IS NOT NULL AND jobs IS DISTINCT FROM (SELECT sum(j) FROM unnest(mixed_jobs) j)
UNION ALL
/* Retention deletes from the two tables in separate batches, so the days that it may have reached are left out. */
SELECT 'usage of nodes and projects disagree',
       format('queue %s, day %s', queue, to_char(day AT TIME ZONE 'UTC', 'YYYY-MM-DD'))
FROM (SELECT queue, period_start, jobs, completed, cost FROM fairsched.usage_totals WHERE by_project
      UNION ALL
      SELECT queue, period_start, -jobs, -completed, -cost FROM fairsched.project_totals) t,
     LATERAL (SELECT fairsched.start_of('1 day', period_start)) d (day),
     (SELECT current_setting('fairsched.usage_retention')::interval) r (kept)
WHERE kept < '0' OR clock_timestamp() - day < kept
GROUP BY queue, day
HAVING (sum(jobs), sum(completed), sum(cost)) <> (0, 0, 0)
UNION ALL
/* A regrole in binary is the publisher's OID, and the subscriber cannot learn whose it was. */
SELECT DISTINCT 'binary subscription garbles owners', format('subscription %s', subname)
FROM pg_subscription s
JOIN pg_subscription_rel ON srsubid = s.oid
JOIN pg_class c ON c.oid = srrelid
JOIN pg_attribute ON attrelid = c.oid
WHERE subbinary AND relnamespace = 'fairsched'::regnamespace AND atttypid = 'regrole'::regtype
$$;
COMMENT ON FUNCTION fairsched.check_invariants IS 'Checks the tables against each other; no rows when all is well';
GRANT EXECUTE ON FUNCTION fairsched.check_invariants TO fairsched_admin;
