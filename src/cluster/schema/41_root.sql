/*
 * On a root: what it does for its leaves' relays.
 *
 * Every call carries a badge: the leaf's name, identity and version.  A member of
 * fairsched_peer can do nothing here without one, and with one only what that leaf may.
 */
CREATE FUNCTION fairsched_cluster.caller(badge jsonb) RETURNS fairsched_cluster.leaves
    LANGUAGE plpgsql
AS $$
DECLARE
    known fairsched_cluster.leaves;
BEGIN
    SELECT * INTO known FROM fairsched_cluster.leaves WHERE leaf = badge ->> 'leaf';
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('leaf "%s" does not exist', badge ->> 'leaf'),
            HINT = 'Call fairsched_cluster.add_leaf() on the root.';
    ELSIF known.identity::text IS DISTINCT FROM badge ->> 'identity' THEN
        RAISE duplicate_object USING MESSAGE = format('another server is leaf "%s"', known.leaf),
            HINT = 'Choose another name, or call fairsched_cluster.alter_leaf() on the root to replace that server.';
    ELSIF known.login <> session_user THEN
        RAISE insufficient_privilege USING MESSAGE = format('leaf "%s" belongs to another role', known.leaf),
            HINT = 'After fairsched_cluster.alter_leaf() on the root, it may call as another.';
    END IF;
    PERFORM fairsched_cluster.check_version(known.leaf, badge ->> 'version');
    RETURN known;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.caller IS 'Internal: the leaf that a badge is good for';

/* It changes nothing, so a join that fails leaves no trace.  A server may join before it is added. */
CREATE FUNCTION fairsched_cluster.admit(badge jsonb) RETURNS jsonb
    LANGUAGE plpgsql
AS $$
DECLARE
    other text := (SELECT leaf FROM fairsched_cluster.leaves
                   WHERE identity::text = badge ->> 'identity' AND leaf <> badge ->> 'leaf' AND state <> 'removed');
BEGIN
    PERFORM fairsched_cluster.check_version(badge ->> 'leaf', badge ->> 'version');
    IF EXISTS (SELECT FROM fairsched_cluster.link)
        OR fairsched_cluster.own_identity()::text = badge ->> 'identity'
    THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'it is a leaf itself, or a copy of this server',
            HINT = 'Give the connection string of the root.';
    ELSIF other IS NOT NULL THEN
        RAISE duplicate_object USING MESSAGE = format('this server is already leaf "%s"', other),
            HINT = 'Join under that name.';
    ELSIF NOT EXISTS (SELECT FROM fairsched_cluster.leaves WHERE leaf = badge ->> 'leaf' AND state <> 'removed') THEN
        RETURN '{"added": false}';
    END IF;
    PERFORM fairsched_cluster.caller(badge);
    RETURN jsonb_build_object('added', true, 'queues', fairsched_cluster.queue_definitions());
END
$$;
COMMENT ON FUNCTION fairsched_cluster.admit IS 'Internal: checks that a server may join under a name';

CREATE FUNCTION fairsched_cluster.queue_definitions() RETURNS jsonb
    LANGUAGE plpgsql STABLE SET IntervalStyle = postgres SET extra_float_digits = 1
AS $$
BEGIN
    RETURN (SELECT COALESCE(jsonb_object_agg(queue, to_jsonb(q) - '{queue, queue_key}'::text[]), '{}')
            FROM fairsched.queues q);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.queue_definitions IS 'Internal: every queue''s options, by its name';

CREATE FUNCTION fairsched_cluster.projects_named(names jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN (SELECT COALESCE(jsonb_agg(p), '[]')
            FROM (SELECT project, share, paused FROM fairsched.projects
                  WHERE project = ANY (ARRAY(SELECT jsonb_array_elements_text(names)))) p);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.projects_named IS 'Internal: what a leaf must know of some projects';

CREATE FUNCTION fairsched_cluster.check_in(caller fairsched_cluster.leaves, news jsonb) RETURNS jsonb
    LANGUAGE plpgsql
AS $$
BEGIN
    IF caller.state = 'removed' THEN
        RETURN '{"state": "removed"}';
    ELSIF caller.login IS NULL THEN
        UPDATE fairsched_cluster.leaves SET login = session_user
        WHERE leaf = caller.leaf AND identity = caller.identity;
    END IF;

    PERFORM set_config('synchronous_commit', 'off', true);
    INSERT INTO fairsched_cluster.check_ins
    VALUES (caller.leaf, clock_timestamp(), (news ->> 'extra_nodes')::bigint, news ->> 'error')
    ON CONFLICT (leaf) DO UPDATE
    SET (heard_at, extra_nodes, error) = (excluded.heard_at, excluded.extra_nodes, excluded.error);

    RETURN jsonb_build_object(
        'state', caller.state,
        'queues', fairsched_cluster.queue_definitions(),
        'lively', ARRAY(SELECT fairsched_cluster.lively_queues()),
        'scarce', ARRAY(SELECT queue FROM fairsched_cluster.all_queues WHERE fairsched.line_length(queue_key) > 0),
        'projects', fairsched_cluster.projects_named(news -> 'projects'),
        'has_rejections', EXISTS (SELECT FROM fairsched_cluster.rejections WHERE leaf = caller.leaf));
END
$$;
COMMENT ON FUNCTION fairsched_cluster.check_in IS
    'Internal: keeps all of a leaf''s leases alive, and tells it the news';

/* A silent leaf is lent nothing, since watch() would take it back at once. */
CREATE FUNCTION fairsched_cluster.lend(badge jsonb, wants jsonb) RETURNS SETOF fairsched_cluster.loan
    LANGUAGE plpgsql SECURITY DEFINER SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    caller CONSTANT fairsched_cluster.leaves := fairsched_cluster.caller(badge);
BEGIN
    PERFORM FROM fairsched_cluster.check_ins WHERE leaf = caller.leaf AND heard_at >= fairsched_cluster.silent_since();
    IF NOT FOUND OR caller.state <> 'active' THEN
        RETURN;
    END IF;

    RETURN QUERY
    SELECT l.*
    FROM jsonb_to_recordset(wants) w (queue text, wanted integer, weight float8, accounts integer, shunned text[]),
         fairsched_cluster.lend_jobs(fairsched_cluster.node_of(caller.leaf),
                                     w.queue, wanted, weight, accounts, shunned) l;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.lend IS 'Internal: lends a leaf jobs from the queues at which it wants some';

CREATE FUNCTION fairsched_cluster.take_back(
        badge jsonb, reports fairsched_cluster.report[], lease_ids uuid[], results jsonb[], seconds float8[])
    RETURNS SETOF fairsched_cluster.refusal
    LANGUAGE plpgsql SECURITY DEFINER
AS $$
DECLARE
    caller CONSTANT fairsched_cluster.leaves := fairsched_cluster.caller(badge);
    node   CONSTANT text := fairsched_cluster.node_of(caller.leaf);
BEGIN
    IF reports IS NOT NULL THEN
        RETURN QUERY SELECT * FROM fairsched_cluster.take_reports(node, reports);
    END IF;
    IF lease_ids IS NOT NULL THEN
        RETURN QUERY SELECT * FROM fairsched_cluster.take_results(node, lease_ids, results, seconds);
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.take_back IS 'Internal: takes a leaf''s reports and results';

GRANT EXECUTE ON FUNCTION fairsched_cluster.lend, fairsched_cluster.take_back TO fairsched_peer;

/* Only the leaf adds to its leases, so while the counts agree, none has been taken from it. */
CREATE FUNCTION fairsched_cluster.leases_unless(caller fairsched_cluster.leaves, belief jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    node record;
BEGIN
    SELECT node_key, in_flight INTO node FROM fairsched.nodes WHERE node_id = fairsched_cluster.node_of(caller.leaf);
    IF node.in_flight = (belief ->> 'count')::bigint THEN
        RETURN NULL;
    END IF;
    RETURN to_jsonb(ARRAY(SELECT lease_id FROM fairsched.open_leases WHERE node_key = node.node_key));
END
$$;
COMMENT ON FUNCTION fairsched_cluster.leases_unless IS
    'Internal: a leaf''s leases, or NULL if it has counted them right';

CREATE FUNCTION fairsched_cluster.note_rejection() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
AS $$
BEGIN
    INSERT INTO fairsched_cluster.rejections
    SELECT l.leaf, j.job_id, j.rejections, NEW.detail ->> 'reason'
    FROM fairsched_cluster.leaves l, fairsched.job_records j
    WHERE fairsched_cluster.node_of(l.leaf) = NEW.node_id AND l.state <> 'removed'
      AND j.job_id = (NEW.detail ->> 'job_id')::bigint
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.note_rejection IS 'Internal: keeps a rejection for the leaf whose result it was';

CREATE TRIGGER cluster_rejections AFTER INSERT ON fairsched.events
    FOR EACH ROW WHEN (NEW.kind = 'reject_result') EXECUTE FUNCTION fairsched_cluster.note_rejection();
ALTER TRIGGER cluster_rejections ON fairsched.events DEPENDS ON EXTENSION fairsched_cluster;

CREATE FUNCTION fairsched_cluster.rejections_for(caller fairsched_cluster.leaves, request jsonb) RETURNS jsonb
    LANGUAGE plpgsql
AS $$
BEGIN
    DELETE FROM fairsched_cluster.rejections r
    USING jsonb_to_recordset(request -> 'done') d (job_id bigint, rejections integer)
    WHERE (r.leaf, r.job_id, r.rejections) = (caller.leaf, d.job_id, d.rejections);

    RETURN (SELECT COALESCE(jsonb_agg(r), '[]')
            FROM (SELECT job_id, rejections, reason FROM fairsched_cluster.rejections
                  WHERE leaf = caller.leaf AND (request -> 'jobs' IS NULL OR request -> 'jobs' @> to_jsonb(job_id))
                  LIMIT 2000) r);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.rejections_for IS
    'Internal: forgets the rejections that a leaf is done with, and lists others, perhaps only of some jobs';

/*
 * A drained leaf sends its usage in parts, and begins again if one fails.  Each says how many rows
 * went before it.  The last is empty, and fails if an earlier one came twice or late.
 */
CREATE FUNCTION fairsched_cluster.take_leave(caller fairsched_cluster.leaves, part jsonb) RETURNS jsonb
    LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM FROM fairsched_cluster.leaves WHERE leaf = caller.leaf AND state = 'draining' FOR UPDATE;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    IF (part ->> 'sent')::bigint = 0 THEN
        DELETE FROM fairsched_cluster.former_usage WHERE identity = caller.identity;
    END IF;
    INSERT INTO fairsched_cluster.former_usage
    SELECT caller.leaf, caller.identity, * FROM jsonb_populate_recordset(NULL::fairsched.node_usage, part -> 'usage');
    IF part -> 'usage' = '[]' THEN
        IF (part ->> 'sent')::bigint
            <> (SELECT count(*) FROM fairsched_cluster.former_usage WHERE identity = caller.identity)
        THEN
            RAISE serialization_failure USING MESSAGE = 'a part of the usage did not arrive exactly once',
                HINT = 'The relay will send all of it again.';
        END IF;
        PERFORM fairsched_cluster.retire(caller.leaf);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.take_leave IS
    'Internal: keeps a drained leaf''s usage, and then removes the leaf';

CREATE FUNCTION fairsched_cluster.start_relay() RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_cluster_start_relay_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.start_relay IS 'Internal: starts this leaf''s relay, unless that is running';

/*
 * What a leaf loses is released, so it costs the jobs nothing.  Time in which
 * the root was down does not count against a leaf.
 */
CREATE FUNCTION fairsched_cluster.watch(resumed_at timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    silent  record;
    reports fairsched_cluster.report[];
    taken   bigint := 0;
BEGIN
    PERFORM fairsched_cluster.tie_servers(
        ARRAY(SELECT 'fairsched_root' FROM fairsched_cluster.link
              UNION ALL
              SELECT fairsched_cluster.server_of(leaf) FROM fairsched_cluster.leaves));
    PERFORM fairsched_cluster.start_relay()
    FROM fairsched_cluster.link, pg_foreign_server WHERE joined AND srvname = 'fairsched_root';

    FOR silent IN
        SELECT node_id, node_key
        FROM fairsched_cluster.leaves
        LEFT JOIN fairsched_cluster.check_ins USING (leaf)
        JOIN fairsched.nodes ON node_id = fairsched_cluster.node_of(leaf)
        WHERE state <> 'removed' AND in_flight > 0 AND GREATEST(heard_at, resumed_at) < fairsched_cluster.silent_since()
    LOOP
        reports := ARRAY(SELECT fairsched_cluster.release_of(lease_id, 'its leaf fell silent')
                         FROM fairsched.open_leases WHERE node_key = silent.node_key LIMIT 1000);
        taken := taken + cardinality(reports)
                 - (SELECT count(*) FROM fairsched_cluster.take_reports(silent.node_id, reports));
    END LOOP;
    RETURN taken;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.watch IS
    'Internal: the sweeper''s chore. Starts a leaf''s relay, and takes a root''s jobs back from silent leaves';
