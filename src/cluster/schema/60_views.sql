/*
 * On a root: views over all its leaves.  Each leaf is asked by itself, so that one which
 * is down leaves out only its own rows.  It is named in the result, and in a warning.
 */
CREATE FUNCTION fairsched_cluster.ask_all(question text, arguments jsonb DEFAULT '{}')
    RETURNS TABLE (leaf text, answer jsonb, error text)
    LANGUAGE plpgsql
AS $$
BEGIN
    FOR leaf IN SELECT l.leaf FROM fairsched_cluster.leaves l WHERE state <> 'removed' ORDER BY 1 LOOP
        BEGIN
            RETURN QUERY SELECT leaf, a, NULL FROM fairsched_cluster.ask_leaf(leaf, question, arguments) a;
        EXCEPTION WHEN OTHERS THEN
            RAISE WARNING '%', SQLERRM;
            RETURN QUERY SELECT leaf, NULL::jsonb, SQLERRM;
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.ask_all IS 'Internal: every leaf''s answer, or one row with its error';

CREATE FUNCTION fairsched_cluster.leaf_statuses()
    RETURNS TABLE (leaf text, state text, answered boolean, accounts bigint, nodes bigint, weight float8,
                   borrowed bigint, running bigint, ready bigint, last_heard_at timestamptz, error text)
    LANGUAGE sql SECURITY DEFINER
AS $$
    SELECT leaf,
           CASE WHEN l.state = 'draining' THEN l.state
                WHEN c.heard_at IS NULL THEN 'joining'
                WHEN c.heard_at < fairsched_cluster.silent_since() THEN 'silent'
                ELSE l.state
           END,
           a.error IS NULL, l.accounts, s.nodes, s.weight,
           (SELECT in_flight FROM fairsched.nodes WHERE node_id = fairsched_cluster.node_of(leaf)),
           s.running, s.ready, c.heard_at, COALESCE(a.error, c.error)
    FROM fairsched_cluster.ask_all('status') a
    JOIN fairsched_cluster.leaves l USING (leaf)
    LEFT JOIN fairsched_cluster.check_ins c USING (leaf)
    CROSS JOIN jsonb_to_record(a.answer) s (nodes bigint, weight float8, running bigint, ready bigint)
    ORDER BY leaf
$$;
COMMENT ON FUNCTION fairsched_cluster.leaf_statuses IS 'Internal: the rows of leaf_status';

CREATE VIEW fairsched_cluster.leaf_status AS SELECT * FROM fairsched_cluster.leaf_statuses();

CALL fairsched_cluster.describe('VIEW', 'leaf_status', 'Each leaf, as the root sees it and as it describes itself',
    'leaf', 'Its name',
    'state', 'joining, active, silent or draining',
    'answered', 'It answered this query; if not, what only it knows is NULL',
    'accounts', 'The accounts that leaf_of has placed there',
    'nodes', 'Its registered nodes',
    'weight', 'The sum of their weights',
    'borrowed', 'The jobs that it holds from the root',
    'running', 'The leases that its nodes hold',
    'ready', 'The copies of jobs that wait there for a node',
    'last_heard_at', 'When its relay last checked in',
    'error', 'Why it did not answer, or else why its relay is failing');

CREATE TYPE fairsched_cluster.usage AS (
    leaf            text,
    period_start    timestamptz,
    period          interval,
    queue           text,
    node_id         text,
    account         text,
    jobs            bigint,
    completed       bigint,
    failed          bigint,
    expired         bigint,
    cost            numeric,
    present_seconds float8,
    leased_cost     numeric,
    error           text
);
COMMENT ON TYPE fairsched_cluster.usage IS 'A row of node_usage, over all leaves';

/* The root's own nodes are included, but not those that stand for leaves, whose work would count twice. */
CREATE FUNCTION fairsched_cluster.usage_between(since timestamptz, until timestamptz DEFAULT NULL)
    RETURNS SETOF fairsched_cluster.usage
    LANGUAGE sql SECURITY DEFINER
AS $$
    SELECT u.*
    FROM fairsched_cluster.ask_all('usage', jsonb_build_object('since', COALESCE(since, '-infinity'),
                                                               'until', COALESCE(until, 'infinity'))) a,
         jsonb_populate_record(NULL::fairsched_cluster.usage,
                               COALESCE(answer, '{}') || jsonb_build_object('leaf', a.leaf, 'error', a.error)) u
    UNION ALL
    SELECT leaf, period_start, period, queue, node_id, account, jobs, completed, failed, expired, cost,
           present_seconds, leased_cost, NULL
    FROM (SELECT * FROM fairsched_cluster.former_usage
          WHERE identity NOT IN (SELECT identity FROM fairsched_cluster.leaves WHERE state <> 'removed')
          UNION ALL
          SELECT NULL, NULL, * FROM fairsched.node_usage
          WHERE node_id NOT IN (SELECT fairsched_cluster.node_of(leaf) FROM fairsched_cluster.leaves)) here
    WHERE period_start >= COALESCE(since, '-infinity') AND period_start < COALESCE(until, 'infinity')
$$;
COMMENT ON FUNCTION fairsched_cluster.usage_between IS 'The rows of node_usage whose periods start between two times';

CREATE VIEW fairsched_cluster.node_usage AS SELECT * FROM fairsched_cluster.usage_between(NULL);

CALL fairsched_cluster.describe('VIEW', 'node_usage', 'What to credit each node with, on every leaf and on the root',
    'leaf', 'The node''s leaf, which may have been removed; NULL for the root''s own nodes',
    'error', 'Why the leaf did not answer. It then has this one row, which is otherwise NULL');

CREATE FUNCTION fairsched_cluster.judge(
        work float8, due float8, due_by_weight float8, jobs float8, turn float8,
        OUT overserved boolean, OUT neglected boolean, OUT starved boolean, OUT surplus float8)
    AS 'MODULE_PATHNAME', 'fairsched_cluster_judge_v1' LANGUAGE C IMMUTABLE STRICT;
COMMENT ON FUNCTION fairsched_cluster.judge IS 'Internal: the findings on a node or an account';

/*
 * A leaf's dues add up to its own work, so side by side they could never show that one leaf
 * got too much.  The queue's work is shared out again among the leaves, as it is among nodes:
 * by weight and time present, up to what each could have taken.  policy/due.c explains the
 * level.  A leaf's shortfall goes to its nodes by their room, and its excess by their dues.
 */
CREATE FUNCTION fairsched_cluster.share_again(leaves text[], shares fairsched.node_share[])
    RETURNS fairsched.node_share[]
    LANGUAGE sql STABLE SET enable_nestloop = off
AS $$
    WITH nodes AS (
        SELECT leaf, share AS original, (share).queue, (share).jobs, (share).work, (share).due, (share).due_by_weight,
               (share).could_take, (share).weight * (share).present_seconds AS claim, (share).pooled,
               CASE WHEN (share).pooled THEN (share).account ELSE (share).node_id END AS party
        FROM (SELECT unnest(leaves), unnest(shares)) given (leaf, share)
    ), by_leaf AS (
        SELECT queue, leaf, sum(jobs) AS jobs, sum(work) AS work, sum(claim) AS claim, sum(could_take) AS could_take,
               sum(could_take - due) AS room
        FROM nodes GROUP BY queue, leaf
    ), levels AS (
        SELECT *, (sum(could_take) OVER emptiest - sum(could_take - work) OVER whole)
                      / sum(claim) OVER emptiest AS level
        FROM by_leaf WHERE claim > 0
        WINDOW whole AS (PARTITION BY queue), emptiest AS (whole ORDER BY could_take / claim DESC)
    ), leaf_dues AS (
        SELECT queue, leaf, LEAST(could_take, claim * max(level) OVER whole) AS due,
               claim * sum(work) OVER whole / sum(claim) OVER whole AS due_by_weight
        FROM levels WINDOW whole AS (PARTITION BY queue)
    ), again AS (
        SELECT n.original, n.queue, n.leaf, n.party, n.pooled, n.jobs, n.work,
               sum(n.work) OVER whole AS all_work, sum(n.work) OVER whole / NULLIF(sum(n.jobs) OVER whole, 0) AS turn,
               COALESCE(CASE WHEN d.due > l.work
                                 THEN n.due + (d.due - l.work) * (n.could_take - n.due) / NULLIF(l.room, 0)
                             ELSE n.due * d.due / NULLIF(l.work, 0)
                        END, n.due) AS due,
               COALESCE(d.due_by_weight * COALESCE(n.due_by_weight / NULLIF(l.work, 0), n.claim / NULLIF(l.claim, 0)),
                        n.due_by_weight) AS due_by_weight
        FROM nodes n JOIN by_leaf l USING (queue, leaf) LEFT JOIN leaf_dues d USING (queue, leaf)
        WINDOW whole AS (PARTITION BY n.queue)
    ), judged AS (
        SELECT *, fairsched_cluster.judge(sum(work) OVER its, sum(due) OVER its, sum(due_by_weight) OVER its,
                                          sum(jobs) OVER its, turn) AS findings,
               count(*) OVER its AS members
        FROM again WHERE all_work > 0
        WINDOW its AS (PARTITION BY queue, leaf, pooled, party)
    )
    SELECT ARRAY(SELECT jsonb_populate_record(original, to_jsonb(findings) || jsonb_build_object(
                            'share', work / all_work, 'fair_share', due / all_work, 'due', due,
                            'due_by_weight', due_by_weight, 'surplus', (findings).surplus / members))
                 FROM judged)
$$;
COMMENT ON FUNCTION fairsched_cluster.share_again IS 'Internal: the shares of several leaves, as those of one fleet';

CREATE FUNCTION fairsched_cluster.fairness_between(since timestamptz, until timestamptz DEFAULT NULL)
    RETURNS TABLE (fairness fairsched.fairness, missing_leaves text[])
    LANGUAGE sql SECURITY DEFINER
AS $$
    WITH own AS MATERIALIZED (
        SELECT '' AS leaf, s AS share, NULL AS error FROM fairsched.distribution_between(since, until) s
        WHERE node_id NOT IN (SELECT fairsched_cluster.node_of(leaf) FROM fairsched_cluster.leaves)
    ), gathered AS (
        SELECT array_agg(leaf) FILTER (WHERE error IS NULL) AS leaves,
               array_agg(share) FILTER (WHERE error IS NULL) AS shares,
               COALESCE(array_agg(leaf) FILTER (WHERE error IS NOT NULL), '{}') AS missing
        FROM (TABLE own
              UNION ALL
              SELECT leaf, jsonb_populate_record(NULL::fairsched.node_share, answer), error
              FROM fairsched_cluster.ask_all('shares', jsonb_build_object('since', since, 'until', until))) parts
    )
    SELECT f, missing
    FROM gathered LEFT JOIN fairsched.fairness_of(fairsched_cluster.share_again(leaves, shares)) f ON true
    WHERE f.queue IS NOT NULL OR missing <> '{}'
$$;
COMMENT ON FUNCTION fairsched_cluster.fairness_between IS 'Internal: the rows of fairness_summary, for any period';

CREATE VIEW fairsched_cluster.fairness_summary AS
SELECT (fairness).*, missing_leaves FROM fairsched_cluster.fairness_between(clock_timestamp() - interval '1 hour');

CALL fairsched_cluster.describe('VIEW', 'fairness_summary',
    'How fairly each queue shared its work among the nodes of all leaves in the last hour',
    'missing_leaves', 'The leaves that did not answer, whose nodes are left out');

GRANT EXECUTE ON FUNCTION fairsched_cluster.leaf_statuses, fairsched_cluster.usage_between,
    fairsched_cluster.fairness_between
    TO fairsched_analyst;
GRANT SELECT ON fairsched_cluster.leaf_status, fairsched_cluster.node_usage, fairsched_cluster.fairness_summary,
    fairsched_cluster.placements
    TO fairsched_analyst;
