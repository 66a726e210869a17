/*
 * On a leaf: the steps of the relay that decide how many ready jobs it keeps.
 *
 * Its stock at a queue should be a job for each free slot in the line, plus what its nodes will
 * finish before the next round.  While nobody waits on the root it also keeps a small reserve,
 * so that a node that has finished a long job need not ask twice.
 *
 * A node that may have none of the ready jobs is not in the line, and under first_come there is
 * no line.  Then the census stands in, which is older.
 */
CREATE VIEW fairsched_cluster.stocks AS
SELECT q.queue, q.queue_key, q.quorum, a.shunned, a.stuck,
       (SELECT count(*) FROM fairsched.ready_jobs WHERE queue_key BETWEEN q.queue_key AND q.queue_key) AS ready,
       GREATEST(line.slots, CASE WHEN a.stuck > 0
                                   OR COALESCE(q.strategy, current_setting('fairsched.strategy')) = 'first_come'
                                 THEN a.idle_slots END)
           + GREATEST(floor(2.5 * a.flow)::bigint,
                      CASE WHEN NOT a.scarce THEN LEAST((a.busy_slots + 15) / 16, 256) END, 0)
           AS target,
       GREATEST(line.weight, a.weight) AS weight,
       GREATEST(a.accounts, 1) AS accounts
FROM fairsched_cluster.all_queues q
LEFT JOIN fairsched_cluster.appetites a USING (queue)
CROSS JOIN fairsched_cluster.line(q.queue_key) line;
COMMENT ON VIEW fairsched_cluster.stocks IS
    'Internal: the ready copies that this leaf has at each queue, and should have';

/* A node is present while it asks at least every max_hold, or holds a lease.  Accounts weigh as they do in the line. */
CREATE FUNCTION fairsched_cluster.relay_census() RETURNS integer
    LANGUAGE plpgsql SET enable_nestloop = off
AS $$
BEGIN
    WITH by_account AS (
        SELECT p.queue, sum(n.in_flight) AS busy_slots, sum(GREATEST(n.max_in_flight - n.in_flight, 0)) AS idle_slots,
               LEAST(sum(fairsched.node_weight(n.capacity, n.reputation))
                         ^ COALESCE(q.account_power, current_setting('fairsched.account_power')::float8),
                     COALESCE(max(n.account_max_weight),
                              NULLIF(current_setting('fairsched.max_account_weight')::float8, 0)))
                   AS weight
        FROM fairsched.unsaved_presence() p
        JOIN fairsched.nodes n USING (node_key)
        JOIN fairsched_cluster.all_queues q USING (queue)
        WHERE (n.in_flight > 0
               OR p.last_at > now()
                              - GREATEST(COALESCE(q.max_hold, current_setting('fairsched.max_hold')::interval), '2s'))
          AND fairsched.node_health(n.disabled OR n.account_disabled, n.approved,
                                    COALESCE(n.quarantined_until, '-infinity'),
                                    n.on_probation, n.draining, n.healthy) IN ('healthy', 'probation')
        GROUP BY p.queue, q.account_power, n.account
    )
    INSERT INTO fairsched_cluster.appetites AS a (queue, weight, accounts, idle_slots, busy_slots)
    SELECT queue, COALESCE(sum(weight), 0), count(weight), COALESCE(sum(idle_slots), 0), COALESCE(sum(busy_slots), 0)
    FROM fairsched_cluster.all_queues LEFT JOIN by_account USING (queue)
    GROUP BY queue
    EXCEPT
    SELECT queue, weight, accounts, idle_slots, busy_slots FROM fairsched_cluster.appetites
    ON CONFLICT (queue) DO UPDATE
    SET (weight, accounts, idle_slots, busy_slots)
            = (excluded.weight, excluded.accounts, excluded.idle_slots, excluded.busy_slots);
    DELETE FROM fairsched_cluster.appetites WHERE queue NOT IN (SELECT queue FROM fairsched_cluster.all_queues);

    UPDATE fairsched_cluster.link SET extra_nodes = counted
    FROM (SELECT COALESCE(sum(nodes - 1), 0)
          FROM (SELECT count(*) FROM fairsched.nodes GROUP BY account) a (nodes)) n (counted)
    WHERE extra_nodes <> counted;
    RETURN 10;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.relay_census IS 'Internal: adds up the nodes that are present at each queue';

/*
 * If this transaction fails after the root has lent the jobs, relay_reconcile() releases them.
 * A rejection must be applied before its job comes back, which would erase the result.
 */
CREATE FUNCTION fairsched_cluster.relay_borrow() RETURNS integer
    LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    batch_size CONSTANT integer := 2000;     -- the most that the root lends from one queue
    wants jsonb;
    loans fairsched_cluster.loan[];
    met   record;
BEGIN
    UPDATE fairsched_cluster.appetites
    SET flow = CASE WHEN flow + finished > 0.1 THEN (flow + finished) / 2 ELSE 0 END, finished = 0
    WHERE flow + finished > 0;

    SELECT jsonb_agg(w) INTO wants
    FROM (SELECT queue, weight, accounts, shunned,
                 LEAST(ceil((target - GREATEST(ready - COALESCE(stuck, 0), 0))::float8
                            / COALESCE(quorum, 1)), 1e9)::integer
                     AS wanted
          FROM fairsched_cluster.stocks WHERE weight > 0 OFFSET 0) w
    WHERE wanted > 0;
    IF wants IS NULL THEN
        RETURN 1;
    END IF;

    PERFORM fairsched_cluster.begin_call('fairsched_root');
    loans := ARRAY(SELECT l FROM fairsched_cluster.proxy_lend(fairsched_cluster.badge(), wants) l);
    PERFORM fairsched_cluster.stop_alarm();
    IF cardinality(loans) = 0 THEN
        RETURN 1;
    END IF;

    /* Without this extension the server would take submissions, whose ids must be new. */
    PERFORM setval('fairsched.job_ids', max(job_id)) FROM unnest(loans)
    HAVING max(job_id) >= (SELECT last_value FROM fairsched.job_ids);

    SELECT jsonb_agg(job_id) FILTER (WHERE rejections > 0) AS rejected,
           jsonb_agg(DISTINCT project)
               FILTER (WHERE project IS NOT NULL
                         AND NOT EXISTS (SELECT FROM fairsched.projects p WHERE p.project = l.project))
               AS new_projects
    INTO met FROM unnest(loans) l;
    IF met.new_projects IS NOT NULL THEN
        PERFORM fairsched_cluster.follow_projects(
            fairsched_cluster.ask_root('projects', jsonb_build_object('projects', met.new_projects)));
    END IF;
    IF met.rejected IS NOT NULL THEN
        PERFORM fairsched_cluster.follow_rejections(jsonb_build_object('jobs', met.rejected));
    END IF;

    INSERT INTO fairsched_cluster.borrowed SELECT job_id, lease_id, now() FROM unnest(loans)
    ON CONFLICT (job_id) DO UPDATE
    SET (lease_id, borrowed_at, checkpoint_xid, checkpoint_sent)
            = (excluded.lease_id, excluded.borrowed_at, NULL, NULL);
    PERFORM fairsched_cluster.adopt(loans);

    /* A call costs the root about as much as thirty jobs, so a busy leaf makes fewer and larger ones. */
    RETURN CASE WHEN cardinality(loans) >= batch_size THEN 0 ELSE LEAST(1 + cardinality(loans) / 40, 5) END;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.relay_borrow IS 'Internal: asks the root for what each queue is short of';

/*
 * A copy is stale once it has been ready for twenty rounds.  Stale ones beyond the target go back,
 * the last in the order first.  Those of a quorum that has begun stay for offline_after, while other
 * accounts are present, so that the answers are not wasted.  They count as stuck, as do those of a
 * failing project.
 */
CREATE FUNCTION fairsched_cluster.relay_give_back() RETURNS integer
    LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
DECLARE
    stale     CONSTANT timestamptz := now() - 20 * current_setting('fairsched.relay_interval')::interval;
    abandoned CONSTANT timestamptz := now() - current_setting('fairsched.offline_after')::interval;
    stock  record;
    sorted record;
BEGIN
    FOR stock IN SELECT * FROM fairsched_cluster.stocks WHERE ready > 0 OR stuck > 0 LOOP
        SELECT array_agg(job_id ORDER BY place DESC) FILTER (WHERE ready_at < stale AND NOT begun) AS spare,
               array_agg(job_id) FILTER (WHERE ready_at < abandoned
                                                 OR (ready_at < stale AND begun AND stock.accounts < 2))
                   AS unwanted,
               count(*) FILTER (WHERE (ready_at < stale AND begun) OR failing.project IS NOT NULL) AS stuck,
               count(*) FILTER (WHERE ready_at < stale AND begun) AS kept,
               COALESCE(array_agg(DISTINCT failing.project) FILTER (WHERE failing.project IS NOT NULL), '{}') AS shunned
        INTO sorted
        FROM fairsched.ready_jobs r
        CROSS JOIN LATERAL (SELECT EXISTS (SELECT FROM fairsched.job_answers WHERE job_id = r.job_id OFFSET 0)
                                   OR EXISTS (SELECT FROM fairsched.open_leases WHERE job_id = r.job_id OFFSET 0)
                            OFFSET 0) b (begun)
        LEFT JOIN fairsched.failing_projects failing
            ON failing.queue = stock.queue AND failing.project_key = r.project_key AND failing.ended_at IS NULL
        WHERE r.queue_key = stock.queue_key;

        PERFORM fairsched_cluster.send_back(
            sorted.unwanted || sorted.spare[1:LEAST(GREATEST(stock.ready - sorted.kept - stock.target, 0), 10000)]);

        /* Bounded, or one fast account would have its leaf borrow every job that needs a quorum. */
        UPDATE fairsched_cluster.appetites
        SET stuck = LEAST(sorted.stuck, 16 * (idle_slots + busy_slots)), shunned = sorted.shunned
        WHERE queue = stock.queue AND (stuck > 0 OR sorted.stuck > 0);
    END LOOP;
    RETURN 10;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.relay_give_back IS
    'Internal: gives back the jobs that none of the nodes here takes';
