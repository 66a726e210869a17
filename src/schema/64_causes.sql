/* What a period's data says about the settings that would have shared its work more evenly. */
CREATE FUNCTION fairsched.setting_at(of_queue text, name text) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT pg_catalog.to_jsonb(q) ->> name FROM fairsched.queues q WHERE queue = of_queue),
                    pg_catalog.current_setting('fairsched.' || name));
COMMENT ON FUNCTION fairsched.setting_at IS 'Internal: a queue''s option as it is now, or else the server''s setting';

CREATE FUNCTION fairsched.latest_grants(p fairsched.period, of_queue text)
    RETURNS TABLE (node_id text, ready_at float8, assigned_at float8, ended_at float8, reason text)
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT node_id, pg_catalog.date_part('epoch', assigned_at - waited), pg_catalog.date_part('epoch', assigned_at),
           pg_catalog.date_part('epoch', ended_at), reason
    FROM (SELECT node_id, assigned_at, waited, ended_at, reason
          FROM fairsched.assignments
          WHERE queue = of_queue AND assigned_at >= (p).since AND assigned_at < (p).until
          ORDER BY assigned_at DESC
          LIMIT 1000000) latest;
END;
COMMENT ON FUNCTION fairsched.latest_grants IS 'Internal: the last million grants of a period, with times in seconds';

/*
 * A node's cycle is the time of a job, and its usual rest before the next when
 * one is ready.  Its slots are those that it was seen to use, unless it had no
 * chance to show them.
 */
CREATE FUNCTION fairsched.paces(p fairsched.period, of_queue text, shares fairsched.node_share[], trust_slots boolean)
    RETURNS TABLE (pace float8, cycle float8, due_by_weight float8)
    LANGUAGE sql STABLE
AS $$
WITH events AS (
    SELECT node_id, seconds, sum(change) OVER in_order AS held,
           CASE WHEN lag(change) OVER in_order < 0 AND ready_at_grant <= lag(at) OVER in_order
                THEN at - lag(at) OVER in_order END AS rest
    FROM fairsched.latest_grants(p, of_queue) g,
         LATERAL (VALUES (g.assigned_at, 1, g.ready_at, NULL), (g.ended_at, -1, NULL, g.ended_at - g.assigned_at))
             e (at, change, ready_at_grant, seconds)
    WHERE at IS NOT NULL
    WINDOW in_order AS (PARTITION BY node_id COLLATE "C" ORDER BY at, change)
), seen AS (
    SELECT node_id, max(held) AS peak,
           NULLIF(GREATEST(avg(seconds) + COALESCE(percentile_disc(0.5) WITHIN GROUP (ORDER BY rest), 0), 0), 0)
               AS cycle
    FROM events
    GROUP BY node_id
), nodes AS (
    SELECT s.*, GREATEST(peak, CASE WHEN trust_slots THEN n.max_in_flight END, 1) AS slots,
           COALESCE(cycle, (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY cycle) FROM seen)) AS cycle,
           present_seconds / NULLIF(max(present_seconds) OVER (), 0) AS stay
    FROM unnest(shares) s LEFT JOIN seen USING (node_id) LEFT JOIN fairsched.nodes n USING (node_id)
)
SELECT sum(slots / cycle * COALESCE(NULLIF(stay, 0), 1)), avg(cycle), sum(due_by_weight)
FROM nodes
WHERE due_by_weight > 0 AND cycle IS NOT NULL
GROUP BY pooled, CASE WHEN pooled THEN account ELSE node_id END
$$;
COMMENT ON FUNCTION fairsched.paces IS 'Internal: the jobs a second that each node, or pooled account, can get through';

/*
 * If none does over "lead" times its due, the nodes with a part f of the weight
 * must do 1 - lead * (1 - f) of the work.  The slowest set the rate.
 */
CREATE FUNCTION fairsched.even_rate(paces float8[], dues float8[], lead float8) RETURNS float8
    LANGUAGE sql IMMUTABLE
AS $$
SELECT min(pace / must_do) FILTER (WHERE must_do > 0)
FROM (SELECT sum(pace) OVER slowest_first AS pace,
             1 - lead * (1 - sum(due) OVER slowest_first / sum(due) OVER ()) AS must_do
      FROM unnest(paces, dues) nodes (pace, due)
      WINDOW slowest_first AS (ORDER BY pace / due)) slowest
$$;
COMMENT ON FUNCTION fairsched.even_rate IS
    'Internal: the jobs a second that a fleet can do while no node does over so many times its due by weight';

/* Lindley's recursion, as a running maximum.  The arrivals are in order. */
CREATE FUNCTION fairsched.replay(arrivals float8[], rate float8, until float8,
                                 OUT longest_wait float8, OUT caught_up_at float8)
    LANGUAGE sql IMMUTABLE
AS $$
SELECT max(wait), CASE WHEN max(at + wait) <= until THEN until ELSE max(at) FILTER (WHERE wait = 0) END
FROM (SELECT at, max(at - job / rate) OVER (ROWS UNBOUNDED PRECEDING) - (at - job / rate) AS wait
      FROM unnest(arrivals) WITH ORDINALITY jobs (at, job)) waits
$$;
COMMENT ON FUNCTION fairsched.replay IS
    'Internal: how long jobs would have waited to go out at a steady rate, and when none was last waiting';

/*
 * Replays the period's jobs at rates that allow ever more even sharing, for as
 * long as the fleet keeps up and the wait at most doubles.  A lead of 4 keeps
 * the concentration within 0.4.
 */
CREATE FUNCTION fairsched.patience_needed(
        p fairsched.period, of_queue text, shares fairsched.node_share[], trust_slots boolean,
        OUT seconds float8, OUT waited float8, OUT overloaded boolean)
    LANGUAGE plpgsql STABLE SET work_mem = '64MB'
AS $$
DECLARE
    efficiency CONSTANT float8 := 0.9;  -- no node is handed a job the instant that it has a slot
    the_end    float8 := date_part('epoch', LEAST(p.until, clock_timestamp()));
    busiest    float8 := (SELECT due_by_weight / NULLIF(sum(due_by_weight) OVER (), 0)
                          FROM unnest(fairsched.parties_of(shares)) ORDER BY share DESC LIMIT 1);
    fleet      record;
    jobs       record;
    run        record;
    lead       float8;
    limit_wait float8;
BEGIN
    SELECT array_agg(pace) AS paces, array_agg(due_by_weight) AS dues,
           percentile_disc(0.75) WITHIN GROUP (ORDER BY cycle) AS cycle
    INTO fleet FROM fairsched.paces(p, of_queue, shares, trust_slots);

    SELECT array_agg(ready_at ORDER BY ready_at) AS arrivals, min(ready_at) AS since,
           max(assigned_at - ready_at) AS waited,
           max(ready_at) - min(ready_at) < (max(assigned_at) - min(ready_at)) / 2 AS one_batch
    INTO jobs FROM fairsched.latest_grants(p, of_queue);

    waited := jobs.waited;
    overloaded := fleet.paces IS NOT NULL;
    IF NOT overloaded THEN
        RETURN;
    END IF;

    limit_wait := LEAST(GREATEST(3600, 20 * fleet.cycle), 43200);
    FOREACH lead IN ARRAY '{4, 3, 2, 1.5, 1.25}'::float8[] LOOP
        CONTINUE WHEN lead > 1.25 AND lead * busiest > 0.5;
        run := fairsched.replay(jobs.arrivals, efficiency * fairsched.even_rate(fleet.paces, fleet.dues, lead),
                                the_end);
        EXIT WHEN run.longest_wait > limit_wait
                  OR NOT jobs.one_batch AND run.caught_up_at < (jobs.since + the_end) / 2;

        overloaded := false;
        limit_wait := LEAST(limit_wait, 2 * GREATEST(run.longest_wait, fleet.cycle));

        /* What fits the free slots is held for them without patience. */
        seconds := CASE WHEN run.longest_wait > fleet.cycle THEN run.longest_wait + fleet.cycle END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION fairsched.patience_needed IS
    'Internal: the patience that would have evened a period out; NULL if it needed none, or none would do';

/* A request misses one job at least, and one for each slot at most. */
CREATE FUNCTION fairsched.asking_gap(p fairsched.period, of_queue text, shares fairsched.node_share[],
                                     OUT at_least float8, OUT at_most float8)
    LANGUAGE sql STABLE SET enable_nestloop = off SET work_mem = '64MB'
AS $$
SELECT percentile_disc(0.9) WITHIN GROUP (ORDER BY gap),
       percentile_disc(0.9) WITHIN GROUP (ORDER BY gap * COALESCE(n.max_in_flight, 1))
FROM (SELECT node_id, sum(wanting_seconds * part) / sum(missed_jobs * part) AS gap
      FROM fairsched.activity_in(p),
           LATERAL (SELECT fairsched.part_within(wanting_from, wanting_until, p.since, p.until)) w (part)
      WHERE queue = of_queue AND missed_jobs > 0 AND part > 0
      GROUP BY node_id) gaps
JOIN unnest(shares) s USING (node_id)
LEFT JOIN fairsched.nodes n USING (node_id)
WHERE s.work < 0.75 * s.due
$$;
COMMENT ON FUNCTION fairsched.asking_gap IS
    'Internal: the seconds between the requests of nodes that were under-served';

CREATE FUNCTION fairsched.largest_account(shares fairsched.node_share[], power float8)
    RETURNS TABLE (account text, nodes bigint, share float8, due_share float8, accounts bigint)
    LANGUAGE sql STABLE
AS $$
SELECT name, nodes, share, due_by_weight ^ power / sum(due_by_weight ^ power) OVER (), count(*) OVER ()
FROM fairsched.outline_groups(shares, 'account')
ORDER BY due_by_weight DESC, name COLLATE "C"
LIMIT 1
$$;
COMMENT ON FUNCTION fairsched.largest_account IS
    'Internal: the account of most weight, and about what it would be due under an account_power';
