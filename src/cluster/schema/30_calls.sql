/*
 * Calls from one server to another, all of which PL/Proxy carries.
 *
 * Each peer is a foreign server of one partition.  A call commits there by itself, and its
 * answer may be lost, so it must be safe to repeat.  Jobs travel as rows; whatever is rare
 * goes through ask() and answer(), as JSON.
 */
CREATE FUNCTION fairsched_cluster.proxy_answer(server text, question text, arguments jsonb) RETURNS SETOF jsonb
    LANGUAGE plproxy AS $$ CLUSTER pg_catalog.concat(server); RUN ON 0;
                           SELECT * FROM fairsched_cluster.answer(question, arguments); $$;
COMMENT ON FUNCTION fairsched_cluster.proxy_answer IS 'Internal: calls answer() on another server';

CREATE FUNCTION fairsched_cluster.proxy_lend(badge jsonb, wants jsonb) RETURNS SETOF fairsched_cluster.loan
    LANGUAGE plproxy AS $$ CLUSTER 'fairsched_root'; RUN ON 0; TARGET fairsched_cluster.lend; $$;
COMMENT ON FUNCTION fairsched_cluster.proxy_lend IS 'Internal: calls lend() on the root';

CREATE FUNCTION fairsched_cluster.proxy_take_back(
        badge jsonb, reports fairsched_cluster.report[], lease_ids uuid[], results jsonb[], seconds float8[])
    RETURNS SETOF fairsched_cluster.refusal
    LANGUAGE plproxy AS $$ CLUSTER 'fairsched_root'; RUN ON 0; TARGET fairsched_cluster.take_back; $$;
COMMENT ON FUNCTION fairsched_cluster.proxy_take_back IS 'Internal: calls take_back() on the root';

CREATE FUNCTION fairsched_cluster.set_alarm(seconds integer) RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_cluster_set_alarm_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched_cluster.set_alarm IS 'Internal: cancels the statement unless stop_alarm() comes first';

CREATE FUNCTION fairsched_cluster.stop_alarm() RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_cluster_stop_alarm_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.stop_alarm IS 'Internal: true if the alarm has rung';

/* The alarm is for a server that does not connect.  A query must time out first: to cancel it is to connect again. */
CREATE FUNCTION fairsched_cluster.begin_call(server text) RETURNS void
    LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM fairsched_cluster.set_alarm(option_value::integer + 3)
    FROM pg_foreign_server, pg_options_to_table(srvoptions)
    WHERE srvname = server AND option_name = 'query_timeout' AND option_value::integer > 0;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.begin_call IS 'Internal: sets the alarm for a call to a server';

/* peer names the server in errors.  A connection that was kept from an earlier call may be dead, so it tries twice. */
CREATE FUNCTION fairsched_cluster.ask(server text, peer text, question text, arguments jsonb DEFAULT '{}')
    RETURNS SETOF jsonb
    LANGUAGE plpgsql SET client_min_messages = error
AS $$
DECLARE
    timed_out boolean;
    hint      text;
BEGIN
    FOR attempt IN 1 .. 2 LOOP
        BEGIN
            PERFORM fairsched_cluster.begin_call(server);
            RETURN QUERY SELECT * FROM fairsched_cluster.proxy_answer(server, question, arguments);
            PERFORM fairsched_cluster.stop_alarm();
            RETURN;
        EXCEPTION WHEN query_canceled OR OTHERS THEN
            timed_out := fairsched_cluster.stop_alarm() OR SQLERRM LIKE '%: query timeout';
            IF timed_out THEN
                RAISE sqlclient_unable_to_establish_sqlconnection
                    USING MESSAGE = format('%s did not answer in time', peer);
            ELSIF SQLERRM LIKE '% REMOTE ERROR: %' AND SQLSTATE IN ('3F000', '42883') THEN
                RAISE object_not_in_prerequisite_state
                    USING MESSAGE = format('%s does not have this version of fairsched_cluster', peer),
                          HINT = 'Run CREATE EXTENSION fairsched_cluster CASCADE there.';
            ELSIF SQLERRM LIKE '% REMOTE ERROR: %' THEN
                GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
                RAISE USING ERRCODE = SQLSTATE,
                    MESSAGE = format('%s refused: %s', peer, split_part(SQLERRM, ' REMOTE ERROR: ', 2)),
                    HINT = COALESCE(substring(hint FROM '^Remote hint: (.*)'),
                                    'The role in the connection string must be a member of fairsched_peer there.');
            ELSIF SQLSTATE = '57014' THEN
                RAISE;
            ELSIF attempt = 2 THEN
                RAISE sqlclient_unable_to_establish_sqlconnection
                    USING MESSAGE = format('%s cannot be reached: %s', peer,
                                           btrim(regexp_replace(SQLERRM,
                                                          '^PL/Proxy function [^:]*: (\[[^]]*\] \w+: )?', ''),
                                                 E' \n'));
            END IF;
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.ask IS 'Internal: puts a question to another server, with errors that name it';

CREATE FUNCTION fairsched_cluster.answer(question text, arguments jsonb) RETURNS SETOF jsonb
    LANGUAGE plpgsql SECURITY DEFINER SET IntervalStyle = postgres SET extra_float_digits = 1
AS $$
BEGIN
    IF question IN ('status', 'usage', 'shares') AND NOT EXISTS (SELECT FROM fairsched_cluster.link) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'it has not joined a root',
            HINT = 'Call fairsched_cluster.join_root() there.';
    END IF;

    CASE question
    /* A root asks a leaf. */
    WHEN 'hello' THEN
        RETURN NEXT fairsched_cluster.hello();
    WHEN 'status' THEN
        RETURN NEXT fairsched_cluster.own_status();
    WHEN 'usage' THEN
        RETURN QUERY SELECT to_jsonb(u) FROM fairsched.node_usage u
                     WHERE period_start >= (arguments ->> 'since')::timestamptz
                       AND period_start < (arguments ->> 'until')::timestamptz;
    WHEN 'shares' THEN
        RETURN QUERY SELECT to_jsonb(s)
                     FROM fairsched.distribution_between((arguments ->> 'since')::timestamptz,
                                                         (arguments ->> 'until')::timestamptz) s;

    /* A leaf asks its root. */
    WHEN 'admit' THEN
        RETURN NEXT fairsched_cluster.admit(arguments);
    WHEN 'check_in' THEN
        RETURN NEXT fairsched_cluster.check_in(fairsched_cluster.caller(arguments), arguments);
    WHEN 'projects' THEN
        PERFORM fairsched_cluster.caller(arguments);
        RETURN NEXT fairsched_cluster.projects_named(arguments -> 'projects');
    WHEN 'rejections' THEN
        RETURN NEXT fairsched_cluster.rejections_for(fairsched_cluster.caller(arguments), arguments);
    WHEN 'leases' THEN
        RETURN NEXT fairsched_cluster.leases_unless(fairsched_cluster.caller(arguments), arguments);
    WHEN 'leave' THEN
        RETURN NEXT fairsched_cluster.take_leave(fairsched_cluster.caller(arguments), arguments);
    END CASE;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.answer IS 'Internal: answers another server''s ask()';
GRANT EXECUTE ON FUNCTION fairsched_cluster.answer TO fairsched_peer;

CREATE FUNCTION fairsched_cluster.version() RETURNS text
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN (SELECT format('fairsched %s, fairsched_cluster %s, encoding %s',
                          max(extversion) FILTER (WHERE extname = 'fairsched'),
                          max(extversion) FILTER (WHERE extname = 'fairsched_cluster'), getdatabaseencoding())
            FROM pg_extension);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.version IS 'Internal: what must be the same on a root and its leaves';

CREATE FUNCTION fairsched_cluster.check_version(leaf text, version text) RETURNS void
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    IF version IS DISTINCT FROM fairsched_cluster.version() THEN
        RAISE object_not_in_prerequisite_state
            USING MESSAGE = format('leaf "%s" has another version than the root: it has %s, and the root has %s',
                                   leaf, version, fairsched_cluster.version()),
                  HINT = 'Update the extensions on whichever is older.';
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.check_version IS 'Internal: on a root, refuses a leaf of another version';

CREATE FUNCTION fairsched_cluster.check_name(leaf text) RETURNS void
    LANGUAGE plpgsql IMMUTABLE
AS $$
BEGIN
    IF leaf IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'leaf must not be null';
    ELSIF octet_length(leaf) NOT BETWEEN 1 AND 48 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'the name of a leaf must have 1 to 48 bytes';
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.check_name IS 'Internal: refuses a name that would not fit a foreign server''s';

CREATE FUNCTION fairsched_cluster.tie(catalog oid, object oid) RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_cluster_tie_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched_cluster.tie IS 'Internal: has a foreign server or user mapping go with the extension';

/* A dump does not keep the ties, so watch() makes them again, as an owner who may be no superuser. */
CREATE FUNCTION fairsched_cluster.tie_servers(servers text[]) RETURNS void
    LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM fairsched_cluster.tie(o.tableoid, o.oid)
    FROM pg_foreign_server s,
         LATERAL (SELECT s.tableoid, s.oid
                  UNION ALL
                  SELECT 'pg_user_mapping'::regclass::oid, umid FROM pg_user_mappings WHERE srvid = s.oid) o
    WHERE s.srvname = ANY (servers)
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (o.tableoid, o.oid, 'x') OFFSET 0);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.tie_servers IS 'Internal: sees that DROP EXTENSION leaves no password behind';

/* No error quotes the connection string, which may hold a password. */
CREATE FUNCTION fairsched_cluster.set_server(server text, conninfo text) RETURNS void
    LANGUAGE plpgsql SET client_min_messages = warning
AS $$
DECLARE
    pair CONSTANT text := $re$\s*([a-z_]+)\s*=\s*('(?:[^'\\]|\\.)*'|(?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*)$re$;
    address text := 'fallback_application_name=fairsched_cluster';
    login   jsonb := jsonb_build_object('user', session_user);
    part    text[];
BEGIN
    IF conninfo IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'conninfo must not be null';
    ELSIF length(conninfo) > 8192 OR conninfo !~ ('^(?:' || pair || ')+\s*$') THEN
        RAISE invalid_parameter_value USING MESSAGE = 'conninfo must be a list of keyword=value pairs',
            HINT = 'For example: host=db2 dbname=jobs user=relay password=secret';
    END IF;

    FOR part IN SELECT regexp_matches(conninfo, pair, 'g') LOOP
        IF part[1] IN ('user', 'password') THEN
            login := login || jsonb_build_object(
                part[1], regexp_replace(regexp_replace(part[2], '^''(.*)''$', '\1'), '\\(.)', '\1', 'g'));
        ELSIF part[1] = 'sslpassword' OR part[2] LIKE '%user=%' THEN
            RAISE invalid_parameter_value
                USING MESSAGE = format('PL/Proxy cannot keep this value of %s in a user mapping', part[1]),
                      HINT = 'Put it in a connection service file.';
        ELSE
            address := format('%s %s=%s', address, part[1], part[2]);
        END IF;
    END LOOP;

    EXECUTE format('DROP SERVER IF EXISTS %I CASCADE', server);
    EXECUTE format('CREATE SERVER %I FOREIGN DATA WRAPPER plproxy OPTIONS (p0 %L, query_timeout ''20'')',
                   server, address);
    EXECUTE format('CREATE USER MAPPING FOR PUBLIC SERVER %I OPTIONS (%s)', server,
                   (SELECT string_agg(format('%I %L', key, value), ', ') FROM jsonb_each_text(login)));
    PERFORM fairsched_cluster.tie_servers(ARRAY[server]);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.set_server IS
    'Internal: makes a foreign server of a connection string, with the user and password in its user mapping';
