/*
 * The state of jobs, nodes, accounts, queues and streams, as it is now.
 *
 * Where one queue or stream has most of the rows, statistics tell the planner
 * that each has, and it would read the whole table for every one.  It expects
 * little of a range whose ends it does not know, so these views ask for ranges.
 * Likewise OFFSET 0 keeps a search for one job's row from hashing a whole table.
 */

CREATE FUNCTION fairsched.acts_for(owner regrole) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN pg_catalog.pg_has_role(owner::oid, 'USAGE') OR pg_catalog.pg_has_role('fairsched_admin', 'USAGE');
COMMENT ON FUNCTION fairsched.acts_for IS 'Internal: whether the current user is an admin or a member of owner';
GRANT EXECUTE ON FUNCTION fairsched.acts_for TO fairsched_submitter, fairsched_analyst;

CREATE VIEW fairsched.jobs WITH (security_barrier) AS
SELECT j.job_id,
       j.queue,
       CASE WHEN r.state IS NOT NULL THEN r.state
            WHEN EXISTS (SELECT FROM fairsched.open_leases l WHERE l.job_id = j.job_id OFFSET 0) THEN 'leased'
            WHEN EXISTS (SELECT FROM fairsched.scheduled_jobs s
                         WHERE s.job_id = j.job_id AND s.ready_at > (SELECT pg_catalog.clock_timestamp()) OFFSET 0)
                THEN 'scheduled'
            WHEN EXISTS (SELECT FROM fairsched.blocked_jobs b WHERE b.job_id = j.job_id OFFSET 0) THEN 'blocked'
            ELSE 'ready'
       END AS state,
       CASE WHEN fairsched.acts_for(j.owner) THEN j.payload END AS payload,
       CASE WHEN fairsched.acts_for(j.owner) THEN r.result END AS result,
       CASE WHEN r.state IS NULL THEN j.error ELSE r.error END AS error,
       COALESCE(j.attempts, 0)
           + (r.state IS NOT DISTINCT FROM 'completed'
              OR EXISTS (SELECT FROM fairsched.open_leases l WHERE l.job_id = j.job_id OFFSET 0))::integer
           AS attempts,
       COALESCE(j.priority, 0) AS priority,
       j.cost,
       j.stream,
       j.stream_index,
       j.submitted_at,
       r.finished_at,
       CASE WHEN r.state IS NULL
            THEN (SELECT pg_catalog.min(s.ready_at) FROM fairsched.scheduled_jobs s WHERE s.job_id = j.job_id)
       END AS run_at,
       j.quorum,
       j.owner,
       COALESCE(j.project, 'default') AS project,
       CASE WHEN r.state IS NULL
            THEN (SELECT pg_catalog.max(c.progress) FROM fairsched.checkpoints c WHERE c.job_id = j.job_id)
       END AS progress,
       CASE WHEN r.state IS NULL
            THEN (SELECT pg_catalog.min(l.assigned_at) FROM fairsched.open_leases l WHERE l.job_id = j.job_id)
       END AS leased_since,
       j.expires_at
FROM fairsched.job_records j
LEFT JOIN fairsched.job_results r USING (job_id)
WHERE (SELECT pg_catalog.pg_has_role('fairsched_analyst', 'USAGE')) OR fairsched.acts_for(j.owner);

CALL fairsched.describe('VIEW', 'jobs', 'Jobs: a submitter''s own, or all for an analyst',
    'job_id', 'The job',
    'queue', 'Its queue',
    'state', 'blocked, scheduled, ready, leased, completed, failed or cancelled',
    'payload', 'What was submitted; NULL to all but its owner and admins',
    'result', 'What was returned; NULL to all but its owner and admins',
    'error', 'Why it failed, or its latest setback while it is unfinished',
    'attempts', 'Attempts made, counting one under way but none that was released',
    'priority', 'Its head start, in priority steps',
    'cost', 'Its relative size',
    'stream', 'Its stream',
    'stream_index', 'Its number in the stream',
    'submitted_at', 'When it was submitted',
    'finished_at', 'When it completed, failed or was cancelled',
    'run_at', 'When it is due, while it is scheduled',
    'quorum', 'How many accounts must agree on its result',
    'owner', 'The role that submitted it',
    'project', 'Its project',
    'progress', 'From 0 to 1, as its nodes have saved it; NULL once it has finished',
    'leased_since', 'When the oldest of its open leases was granted',
    'expires_at', 'When it is cancelled, unless it has finished');

CREATE VIEW fairsched.assignments AS
SELECT assignment_id, job_id, queue, stream, cost, node_id, attempt, assigned_at, ended_at, outcome,
       strategy, reason, weight, reputation, recent_jobs_count, standing, place_in_line, in_cooldown, waited,
       account, NULL::timestamptz AS deadline, error, COALESCE(project, 'default') AS project, held_for_busy
FROM fairsched.ended_leases
UNION ALL
SELECT assignment_id, job_id, queue, stream, cost, node_id, attempt, assigned_at, NULL, NULL,
       strategy, reason, weight, reputation, recent_jobs_count, standing, place_in_line, in_cooldown, waited,
       account, fairsched.lease_deadline(node_id, node_key, deadline, renewed_at, lease_duration), NULL,
       COALESCE(project, 'default'), held_for_busy
FROM fairsched.open_leases;

CALL fairsched.describe('VIEW', 'assignments', 'Every lease that was granted, and why',
    'assignment_id', 'Numbers the grants',
    'job_id', 'The job',
    'queue', 'Its queue',
    'stream', 'Its stream',
    'cost', 'Its cost',
    'node_id', 'The node that leased it',
    'attempt', '1, plus the job''s earlier failures, expiries and rejections',
    'assigned_at', 'When it was granted',
    'ended_at', 'When it ended',
    'outcome', 'NULL while open; pending, completed, failed, expired, released, cancelled, superseded, outvoted or rejected',
    'strategy', 'The strategy in force',
    'reason', 'first_in_line, enough_for_all, held_too_long, first_come, untracked or backup',
    'weight', 'The node''s weight then',
    'reputation', 'Its reputation then',
    'recent_jobs_count', 'Its recent jobs, before this one',
    'standing', 'Its standing, before this job; the lowest goes first',
    'place_in_line', '1, plus the nodes ahead of it',
    'in_cooldown', 'Its last job was counting double',
    'waited', 'How long the job had been ready',
    'account', 'The node''s account then',
    'deadline', 'When it expires, while it is open',
    'error', 'What the node reported, or why its result was rejected',
    'project', 'The job''s project',
    'held_for_busy', 'The job had been kept for a busy node, under patience');

CREATE VIEW fairsched.node_status AS
SELECT n.node_id,
       fairsched.node_health(n.disabled OR n.account_disabled, n.approved,
                             COALESCE(n.quarantined_until, '-infinity'), n.on_probation, n.draining, n.healthy) AS health,
       fairsched.node_weight(n.capacity, n.reputation) AS weight,
       n.in_flight,
       COALESCE(fairsched.decayed(n.recent_jobs_count, n.last_assigned_at), 0) AS recent_jobs_count,
       GREATEST(fairsched.node_last_seen(n.node_id, n.node_key), n.last_assigned_at, n.registered_at)
           AS last_seen_at,
       CASE WHEN n.quarantined_until > pg_catalog.clock_timestamp() THEN n.quarantined_until END
           AS quarantined_until,
       CASE WHEN n.account_disabled
            THEN (SELECT pg_catalog.concat_ws(': ', 'its account is disabled', a.disabled_reason)
                  FROM fairsched.accounts a WHERE a.account = n.account)
            ELSE n.disabled_reason
       END AS disabled_reason,
       n.account,
       n.capacity,
       n.max_in_flight,
       n.reputation,
       n.owner
FROM fairsched.nodes n;

CALL fairsched.describe('VIEW', 'node_status', 'Each node''s health and load',
    'node_id', 'The node',
    'health', 'healthy, probation, unhealthy, draining, quarantined, unapproved or disabled',
    'weight', 'Its claim on scarce work',
    'in_flight', 'The leases that it holds',
    'recent_jobs_count', 'Jobs leased, halving every half_life',
    'last_seen_at', 'Its last call; after a restart, at least its last lease',
    'quarantined_until', 'The end of its quarantine, while that lasts',
    'disabled_reason', 'Why an admin disabled it or its account',
    'account', 'Who is credited with its work',
    'capacity', 'Its relative size',
    'max_in_flight', 'The most leases that it may hold',
    'reputation', 'From 0 to 100',
    'owner', 'The role that registered it');

CREATE VIEW fairsched.my_nodes WITH (security_barrier) AS
SELECT * FROM fairsched.node_status WHERE pg_catalog.pg_has_role(owner::oid, 'USAGE');
COMMENT ON VIEW fairsched.my_nodes IS 'The rows of node_status for the nodes that the current user owns';

/* An account's row may hold nothing but the lock of those who joined it. */
CREATE VIEW fairsched.account_status AS
SELECT account,
       pg_catalog.count(reputation) AS nodes,
       LEAST(pg_catalog.sum(weight),
             COALESCE(pg_catalog.max(max_weight),
                      NULLIF(pg_catalog.current_setting('fairsched.max_account_weight', true)::float8, 0))) AS weight,
       pg_catalog.avg(reputation) AS reputation,
       pg_catalog.bool_or(disabled) AS disabled,
       pg_catalog.max(disabled_reason) AS disabled_reason,
       pg_catalog.max(max_nodes) AS max_nodes,
       pg_catalog.max(max_weight) AS max_weight
FROM (SELECT account, 0 AS weight, NULL AS reputation, disabled, disabled_reason, max_nodes, max_weight
      FROM fairsched.accounts
      WHERE disabled OR max_nodes IS NOT NULL OR max_weight IS NOT NULL
      UNION ALL
      SELECT account, fairsched.node_weight(capacity, reputation), reputation, false, NULL, NULL, NULL
      FROM fairsched.nodes) parts
GROUP BY account;

CALL fairsched.describe('VIEW', 'account_status', 'Each account that has a node, or that an admin has limited or disabled',
    'account', 'The account',
    'nodes', 'Its registered nodes, whatever their health',
    'weight', 'The sum of their weights, up to its limit',
    'reputation', 'The mean of their reputations',
    'disabled', 'Its nodes are lent nothing',
    'disabled_reason', 'Why an admin disabled it',
    'max_nodes', 'Its own limit; NULL means max_account_nodes',
    'max_weight', 'Its own limit; NULL means max_account_weight');

CREATE VIEW fairsched.queue_status AS
WITH clock AS (
    SELECT pg_catalog.clock_timestamp() AS now
), all_queues AS (
    SELECT queue, queue_key, paused FROM fairsched.queues
    UNION ALL
    SELECT 'default', 0, false WHERE NOT EXISTS (SELECT FROM fairsched.queues WHERE queue = 'default')
), leased AS (
    SELECT queue, pg_catalog.count(*) AS leases FROM fairsched.open_leases GROUP BY queue
), blocked AS (
    SELECT queue_key, pg_catalog.count(*) AS jobs FROM fairsched.blocked_jobs GROUP BY queue_key
)
SELECT q.queue,
       q.paused,
       r.copies + s.due AS ready,
       s.later AS scheduled,
       COALESCE(l.leases, 0) AS leased,
       clock.now - LEAST(r.oldest, s.oldest_due) AS oldest_ready_age,
       fairsched.line_length(q.queue_key) AS nodes_waiting,
       COALESCE(b.jobs, 0) AS blocked
FROM clock
CROSS JOIN all_queues q
LEFT JOIN leased l USING (queue)
LEFT JOIN blocked b USING (queue_key)
LEFT JOIN LATERAL (
    SELECT pg_catalog.count(*) AS copies, pg_catalog.min(ready_at) AS oldest
    FROM fairsched.ready_jobs WHERE queue_key BETWEEN q.queue_key AND q.queue_key) r ON true
LEFT JOIN LATERAL (
    SELECT pg_catalog.count(*) FILTER (WHERE ready_at <= clock.now) AS due,
           pg_catalog.count(*) FILTER (WHERE ready_at > clock.now) AS later,
           pg_catalog.min(ready_at) FILTER (WHERE ready_at <= clock.now) AS oldest_due
    FROM fairsched.scheduled_jobs WHERE queue_key BETWEEN q.queue_key AND q.queue_key) s ON true;

CALL fairsched.describe('VIEW', 'queue_status', 'Each queue''s backlog; a job with a quorum counts once for each copy',
    'queue', 'The queue',
    'paused', 'It lends nothing',
    'ready', 'Jobs that may be leased now',
    'scheduled', 'Jobs that wait for run_at or a backoff',
    'leased', 'Open leases',
    'oldest_ready_age', 'The longest that a job has been ready',
    'nodes_waiting', 'Nodes in its line',
    'blocked', 'Jobs that wait for their dependencies, each counted once');

/* The subqueries read the jobs, so each runs only if one of its columns is read. */
CREATE VIEW fairsched.stream_status WITH (security_barrier) AS
SELECT s.stream,
       s.next_index AS submitted,
       s.next_index - (SELECT pg_catalog.count(*)
                       FROM fairsched.job_records j
                       WHERE j.stream = s.stream AND j.stream_index < s.next_index
                         AND j.stream_index >= GREATEST(s.first_index, s.checked_index)
                         AND NOT EXISTS (SELECT FROM fairsched.job_results r WHERE r.job_id = j.job_id OFFSET 0))
           AS finished,
       COALESCE((SELECT j.stream_index
                 FROM fairsched.job_records j
                 WHERE j.stream = s.stream AND j.stream_index < s.next_index
                   AND j.stream_index >= GREATEST(s.first_index, s.checked_index)
                   AND NOT EXISTS (SELECT FROM fairsched.job_results r WHERE r.job_id = j.job_id OFFSET 0)
                 ORDER BY j.stream_index LIMIT 1),
                s.next_index) AS next_unfinished_index,
       s.closed,
       s.first_index,
       s.owner,
       s.trimmed_completed + c.completed AS completed,
       s.trimmed_failed + c.failed AS failed,
       s.trimmed_cancelled + c.cancelled AS cancelled,
       c.running
FROM fairsched.streams s
LEFT JOIN LATERAL (
    SELECT pg_catalog.count(*) FILTER (WHERE state = 'completed') AS completed,
           pg_catalog.count(*) FILTER (WHERE state = 'failed') AS failed,
           pg_catalog.count(*) FILTER (WHERE state = 'cancelled') AS cancelled,
           pg_catalog.count(*) FILTER (WHERE state = 'leased') AS running
    FROM (SELECT COALESCE((SELECT r.state FROM fairsched.job_results r WHERE r.job_id = j.job_id),
                          (SELECT 'leased' FROM fairsched.open_leases l WHERE l.job_id = j.job_id LIMIT 1))
          FROM fairsched.job_records j
          WHERE j.stream = s.stream AND j.stream_index >= s.first_index AND j.stream_index < s.next_index
          OFFSET 0) states (state)) c ON true
WHERE (SELECT pg_catalog.pg_has_role('fairsched_analyst', 'USAGE')) OR fairsched.acts_for(s.owner);

CALL fairsched.describe('VIEW', 'stream_status', 'Streams: a submitter''s own, or all for an analyst',
    'stream', 'The stream',
    'submitted', 'Jobs submitted, trimmed ones included',
    'finished', 'Jobs completed, failed or cancelled, trimmed ones included',
    'next_unfinished_index', 'Where results_in_order stops; equal to submitted when all have finished',
    'closed', 'It takes no more jobs',
    'first_index', 'The lowest index that has not been trimmed',
    'owner', 'The role that first submitted to it',
    'completed', 'Jobs that have completed, trimmed ones included',
    'failed', 'Jobs that have failed, trimmed ones included',
    'cancelled', 'Jobs that were cancelled, trimmed ones included',
    'running', 'Jobs that are leased');

CREATE VIEW fairsched.sweeper_status AS
SELECT fairsched.last_sweep_at() AS last_sweep_at,
       pg_catalog.count(*) AS overdue_leases,
       pg_catalog.clock_timestamp() - pg_catalog.min(true_deadline) AS oldest_overdue_age
FROM fairsched.open_leases,
     LATERAL (SELECT fairsched.lease_deadline(node_id, node_key, deadline, renewed_at, lease_duration)) d (true_deadline)
WHERE deadline > (SELECT timestamptz '-infinity') AND deadline < (SELECT pg_catalog.clock_timestamp())
  AND true_deadline < (SELECT pg_catalog.clock_timestamp());

CALL fairsched.describe('VIEW', 'sweeper_status', 'Whether expired leases are being reclaimed',
    'last_sweep_at', 'The end of the last pass; an idle database is visited about once a minute',
    'overdue_leases', 'Open leases that are past their deadline; 0 on a standby, which cannot know',
    'oldest_overdue_age', 'How far past it the oldest is');

/* These relations' columns mean what those of the same name in a view do. */
DO $$
DECLARE
    c record;
BEGIN
    FOR c IN SELECT t.attrelid::regclass AS relation, t.attname,
                    pg_catalog.col_description(v.attrelid, v.attnum) AS description
             FROM (VALUES ('fairsched.open_leases'::regclass, 'fairsched.assignments'::regclass),
                          ('fairsched.ended_leases', 'fairsched.assignments'),
                          ('fairsched.my_nodes', 'fairsched.node_status')) pair (target, source)
             JOIN pg_catalog.pg_attribute t ON t.attrelid = pair.target
             JOIN pg_catalog.pg_attribute v ON v.attrelid = pair.source AND v.attname = t.attname
    LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN %s.%I IS %L', c.relation, c.attname, c.description);
    END LOOP;
END
$$;

GRANT SELECT ON fairsched.my_nodes TO fairsched_node;
GRANT SELECT ON fairsched.jobs, fairsched.stream_status TO fairsched_submitter, fairsched_analyst;
GRANT SELECT ON fairsched.assignments, fairsched.node_status, fairsched.account_status, fairsched.queue_status,
    fairsched.sweeper_status
    TO fairsched_analyst;
