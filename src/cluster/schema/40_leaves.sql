/* On a root: its leaves come and go, and each account is given one. */
CREATE FUNCTION fairsched_cluster.node_of(leaf text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN 'leaf:' || leaf;
COMMENT ON FUNCTION fairsched_cluster.node_of IS 'Internal: the node that stands for a leaf on its root';

CREATE FUNCTION fairsched_cluster.server_of(leaf text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN 'fairsched_leaf_' || leaf;
COMMENT ON FUNCTION fairsched_cluster.server_of IS 'Internal: the foreign server through which a root calls a leaf';

CREATE FUNCTION fairsched_cluster.ask_leaf(leaf text, question text, arguments jsonb DEFAULT '{}') RETURNS SETOF jsonb
    LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM fairsched_cluster.ask(fairsched_cluster.server_of(leaf), format('leaf "%s"', leaf),
                                        question, arguments);
END;
COMMENT ON FUNCTION fairsched_cluster.ask_leaf IS 'Internal: puts a question to a leaf';

/* Keeps two admins from adding one server under two names.  Leaves and gateways go on meanwhile. */
CREATE FUNCTION fairsched_cluster.lock_leaf(name text, must_exist boolean) RETURNS fairsched_cluster.leaves
    LANGUAGE plpgsql
AS $$
DECLARE
    known fairsched_cluster.leaves;
BEGIN
    PERFORM fairsched_cluster.check_name(name);
    LOCK TABLE fairsched_cluster.this_server IN EXCLUSIVE MODE;
    SELECT * INTO known FROM fairsched_cluster.leaves WHERE leaf = name AND state <> 'removed';
    IF must_exist AND NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('leaf "%s" does not exist', name),
            HINT = 'The view fairsched_cluster.leaf_status lists the leaves.';
    END IF;
    RETURN known;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.lock_leaf IS 'Internal: finds a leaf that an admin is about to change';

CREATE FUNCTION fairsched_cluster.meet_leaf(name text, conninfo text) RETURNS jsonb
    LANGUAGE plpgsql
AS $$
DECLARE
    hello jsonb;
    other text;
BEGIN
    PERFORM fairsched_cluster.set_server(fairsched_cluster.server_of(name), conninfo);
    hello := fairsched_cluster.ask_leaf(name, 'hello');
    PERFORM fairsched_cluster.check_version(name, hello ->> 'version');

    IF hello ->> 'identity' IS NULL OR (hello ->> 'identity')::uuid = fairsched_cluster.own_identity() THEN
        RAISE object_not_in_prerequisite_state
            USING MESSAGE = format('the server given for leaf "%s" is a root, or a copy of this one', name);
    END IF;
    other := COALESCE((SELECT leaf FROM fairsched_cluster.leaves
                       WHERE identity = (hello ->> 'identity')::uuid AND leaf <> name AND state <> 'removed'),
                      NULLIF(hello ->> 'joined_as', name));
    IF other IS NOT NULL THEN
        RAISE duplicate_object USING MESSAGE = format('that server is already leaf "%s"', other),
            HINT = 'If it is a copy of that leaf, give it a new database.';
    END IF;
    RETURN hello;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.meet_leaf IS
    'Internal: connects to a server, and checks that it can be this leaf';

/* Whatever takes a conninfo keeps its statement, and so the password, out of the log of an error. */
CREATE FUNCTION fairsched_cluster.add_leaf(leaf text, conninfo text) RETURNS void
    LANGUAGE plpgsql SET log_min_error_statement = panic
AS $$
DECLARE
    node  CONSTANT text := fairsched_cluster.node_of(leaf);
    hello jsonb;
BEGIN
    IF (fairsched_cluster.lock_leaf(leaf, false)).leaf IS NOT NULL THEN
        RAISE duplicate_object USING MESSAGE = format('leaf "%s" already exists', leaf),
            HINT = 'To give it another address, call fairsched_cluster.alter_leaf().';
    ELSIF EXISTS (SELECT FROM fairsched.nodes WHERE node_id = node) THEN
        RAISE duplicate_object USING MESSAGE = format('a node is already called "%s"', node),
            HINT = 'Remove that node, or choose another name for the leaf.';
    ELSIF EXISTS (SELECT FROM fairsched_cluster.link) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'a leaf cannot have leaves',
            HINT = 'Call add_leaf() on the root.';
    END IF;
    hello := fairsched_cluster.meet_leaf(leaf, conninfo);

    DELETE FROM fairsched_cluster.leaves l WHERE l.leaf = add_leaf.leaf;
    INSERT INTO fairsched_cluster.leaves VALUES (leaf, (hello ->> 'identity')::uuid, 'active');
    PERFORM fairsched.register_node(node);
    PERFORM fairsched.alter_node(node, max_in_flight => 2147483647);
    PERFORM fairsched.enable_node(node);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.add_leaf IS 'On the root: lets another server borrow jobs for its own nodes';

CREATE FUNCTION fairsched_cluster.alter_leaf(leaf text, conninfo text) RETURNS void
    LANGUAGE plpgsql SET log_min_error_statement = panic
AS $$
DECLARE
    hello jsonb;
BEGIN
    PERFORM fairsched_cluster.lock_leaf(leaf, true);
    hello := fairsched_cluster.meet_leaf(leaf, conninfo);
    UPDATE fairsched_cluster.leaves l SET identity = (hello ->> 'identity')::uuid, login = NULL
    WHERE l.leaf = alter_leaf.leaf;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.alter_leaf IS
    'On the root: gives a leaf another address or password, or has another server take its place';

/* Whatever the leaf still holds is released. */
CREATE FUNCTION fairsched_cluster.retire(name text) RETURNS void
    LANGUAGE plpgsql SET client_min_messages = warning
AS $$
BEGIN
    UPDATE fairsched_cluster.leaves SET state = 'removed', accounts = 0 WHERE leaf = name;
    DELETE FROM fairsched_cluster.placements WHERE leaf = name;
    DELETE FROM fairsched_cluster.rejections WHERE leaf = name;
    DELETE FROM fairsched_cluster.check_ins WHERE leaf = name;
    PERFORM fairsched.remove_node(node_id) FROM fairsched.nodes WHERE node_id = fairsched_cluster.node_of(name);
    EXECUTE format('DROP SERVER IF EXISTS %I CASCADE', fairsched_cluster.server_of(name));
END
$$;
COMMENT ON FUNCTION fairsched_cluster.retire IS 'Internal: ends a leaf, and frees its accounts to be placed again';

/* The leaf's relay does the rest: see take_leave(). */
CREATE FUNCTION fairsched_cluster.remove_leaf(leaf text) RETURNS void
    LANGUAGE plpgsql
AS $$
DECLARE
    hello jsonb;
BEGIN
    PERFORM fairsched_cluster.lock_leaf(leaf, true);
    BEGIN
        hello := fairsched_cluster.ask_leaf(leaf, 'hello');
    EXCEPTION WHEN sqlclient_unable_to_establish_sqlconnection THEN
        RAISE sqlclient_unable_to_establish_sqlconnection USING MESSAGE = SQLERRM,
            HINT = 'If it is gone for good, call fairsched_cluster.forget_leaf(), which gives up its usage.';
    END;
    PERFORM fairsched_cluster.check_version(leaf, hello ->> 'version');

    IF hello ->> 'joined_as' IS NULL THEN
        PERFORM fairsched_cluster.retire(leaf);
    ELSE
        UPDATE fairsched_cluster.leaves l SET state = 'draining' WHERE l.leaf = remove_leaf.leaf AND state = 'active';
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.remove_leaf IS
    'On the root: lends a leaf nothing more, and removes it once it has handed in its jobs and its usage';

CREATE FUNCTION fairsched_cluster.forget_leaf(leaf text) RETURNS void
    LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM fairsched_cluster.lock_leaf(leaf, true);
    PERFORM fairsched_cluster.retire(leaf);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.forget_leaf IS
    'On the root: removes a leaf at once, without its usage, and takes its jobs back';

CREATE FUNCTION fairsched_cluster.silent_since() RETURNS timestamptz
    LANGUAGE sql
    RETURN clock_timestamp() - current_setting('fairsched.leaf_timeout')::interval;
COMMENT ON FUNCTION fairsched_cluster.silent_since IS 'Internal: a leaf that was last heard before this is silent';

/* A leaf's load is its nodes, and an account that has none yet counts as one. */
CREATE FUNCTION fairsched_cluster.leaf_of(account text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
AS $$
DECLARE
    chosen text;
BEGIN
    IF account IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'account must not be null';
    ELSIF octet_length(account) NOT BETWEEN 1 AND 255 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'account must have 1 to 255 bytes';
    END IF;

    LOOP
        SELECT leaf INTO chosen FROM fairsched_cluster.placements p WHERE p.account = leaf_of.account;
        EXIT WHEN FOUND;

        SELECT leaf INTO chosen
        FROM fairsched_cluster.leaves LEFT JOIN fairsched_cluster.check_ins USING (leaf)
        WHERE state = 'active'
        ORDER BY (heard_at < fairsched_cluster.silent_since()) IS TRUE, accounts + COALESCE(extra_nodes, 0), leaf
        LIMIT 1;
        IF NOT FOUND THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = 'there is no leaf that takes new accounts',
                HINT = 'Call fairsched_cluster.add_leaf() on the root.';
        END IF;

        /* The leaf is locked first, or it could be removed without this account. */
        PERFORM FROM fairsched_cluster.leaves WHERE leaf = chosen AND state = 'active' FOR UPDATE;
        CONTINUE WHEN NOT FOUND;
        INSERT INTO fairsched_cluster.placements VALUES (account, chosen) ON CONFLICT DO NOTHING;
        UPDATE fairsched_cluster.leaves SET accounts = accounts + 1 WHERE leaf = chosen AND FOUND;
    END LOOP;
    RETURN chosen;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.leaf_of IS
    'On the root: the leaf that an account''s nodes must use; a new account is given the least loaded';
GRANT EXECUTE ON FUNCTION fairsched_cluster.leaf_of TO fairsched_node;
