-- The gateway's role, tables and functions.  Run it once, as a superuser, in a database that has fairsched:
--
--     psql --single-transaction -v ON_ERROR_STOP=1 -f schema.sql
--
-- The role can act as nodes and call the functions granted at the end.  It can read none of these tables.

DO $$
BEGIN
    IF pg_catalog.to_regrole('gateway') IS NULL THEN
        CREATE ROLE gateway LOGIN CONNECTION LIMIT 50;
        ALTER ROLE gateway SET statement_timeout = '10s';
        ALTER ROLE gateway SET idle_in_transaction_session_timeout = '10s';
    END IF;
END
$$;
GRANT fairsched_node TO gateway;

CREATE SCHEMA gateway;

CREATE TABLE gateway.accounts (
    account    text PRIMARY KEY,
    labels     jsonb NOT NULL DEFAULT '{}' CHECK (pg_catalog.jsonb_typeof(labels) = 'object'),
    created_at timestamptz NOT NULL DEFAULT pg_catalog.now()
);
CREATE UNIQUE INDEX ON gateway.accounts (pg_catalog.lower(account));
COMMENT ON TABLE gateway.accounts IS 'The volunteers, and the labels that their nodes register with';

CREATE TABLE gateway.tokens (
    token_hash bytea PRIMARY KEY,
    account    text NOT NULL REFERENCES gateway.accounts ON DELETE CASCADE,
    node       text NOT NULL,
    instance   text,
    created_at timestamptz NOT NULL DEFAULT pg_catalog.now(),
    UNIQUE (account, node)
);
COMMENT ON TABLE gateway.tokens IS 'A hash for each node, and the program that last registered it';

CREATE TABLE gateway.invitations (
    code_hash  bytea PRIMARY KEY,
    uses_left  int NOT NULL CHECK (uses_left >= 0),
    labels     jsonb NOT NULL CHECK (pg_catalog.jsonb_typeof(labels) = 'object'),
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE gateway.invitations IS 'A hash of each invitation, and the labels that it confers';

-- For the operator

CREATE FUNCTION gateway.invite(uses int = 1, labels jsonb = '{}', valid_for interval = '30 days')
    RETURNS text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    WITH secret AS (SELECT gen_random_uuid()::text AS code),
         stored AS (INSERT INTO gateway.invitations
                    SELECT sha256(code::bytea), uses, labels, now() + valid_for FROM secret)
    SELECT code FROM secret
$$;
COMMENT ON FUNCTION gateway.invite IS 'Returns a new invitation, which cannot be shown again';

-- A token is made here and sent back, so it is in no statement that the server might log.  With 244 random
-- bits it cannot be guessed, and needs neither a salt nor a slow hash.
CREATE FUNCTION gateway.issue_token(account text, node text)
    RETURNS text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    WITH secret AS (SELECT encode(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()), 'hex') AS token),
         stored AS (INSERT INTO gateway.tokens (token_hash, account, node)
                    SELECT sha256(token::bytea), account, node FROM secret)
    SELECT token FROM secret
$$;
COMMENT ON FUNCTION gateway.issue_token IS 'Returns a token for a node that has none';

-- For the gateway

CREATE FUNCTION gateway.sign_up(name text, node text, invitation_hash bytea)
    RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    conferred jsonb := '{}';
BEGIN
    IF invitation_hash IS NOT NULL THEN
        UPDATE gateway.invitations SET uses_left = uses_left - 1
        WHERE code_hash = invitation_hash AND uses_left > 0 AND expires_at > now()
        RETURNING labels INTO conferred;
        IF NOT FOUND THEN
            RAISE insufficient_privilege USING MESSAGE = 'that invitation is unknown, used up or too old';
        END IF;
    END IF;

    -- An account whose nodes connect directly is taken too, or a stranger could join it.
    INSERT INTO gateway.accounts (account, labels)
    SELECT name, conferred WHERE NOT EXISTS (SELECT FROM fairsched.account_status WHERE account = name)
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RAISE unique_violation USING MESSAGE = format('the name "%s" is taken', name);
    END IF;
    RETURN gateway.issue_token(name, node);
END
$$;
COMMENT ON FUNCTION gateway.sign_up IS 'Makes an account, and returns the token of its first node';

CREATE FUNCTION gateway.add_token(name text, new_node text, max_tokens int)
    RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- Locked before counting, or two callers both see room.
    PERFORM FROM gateway.accounts WHERE account = name FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE insufficient_privilege USING MESSAGE = 'the account has been deleted';
    ELSIF EXISTS (SELECT FROM gateway.tokens WHERE account = name AND node = new_node) THEN
        RAISE unique_violation USING MESSAGE = format('the account has a node called "%s"', new_node);
    ELSIF (SELECT count(*) FROM gateway.tokens WHERE account = name) >= max_tokens THEN
        RAISE insufficient_privilege USING MESSAGE = format('an account may have %s tokens', max_tokens);
    END IF;
    RETURN gateway.issue_token(name, new_node);
END
$$;
COMMENT ON FUNCTION gateway.add_token IS 'Returns a token for a further node of an account';

CREATE FUNCTION gateway.identify(hash bytea)
    RETURNS TABLE (account text, node text, instance text, labels jsonb)
    LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT t.account, t.node, t.instance, a.labels
    FROM gateway.tokens t JOIN gateway.accounts a ON a.account = t.account
    WHERE t.token_hash = hash;
END
$$;
COMMENT ON FUNCTION gateway.identify IS 'Whose token this is: one row, or none';

CREATE FUNCTION gateway.take_over(hash bytea, new_instance text)
    RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    UPDATE gateway.tokens SET instance = new_instance
    WHERE token_hash = hash AND instance IS DISTINCT FROM new_instance
$$;
COMMENT ON FUNCTION gateway.take_over IS 'Records which program now has the token''s node';

-- On the root of a cluster, the volunteers' usage is on the leaves.
CREATE FUNCTION gateway.credit()
    RETURNS TABLE (account text, jobs bigint, cost float8, rank bigint)
    LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT account, sum(completed)::bigint, sum(cost)::float8, rank() OVER (ORDER BY sum(cost) DESC)
        FROM %s JOIN gateway.accounts USING (account)
        WHERE account NOT IN (SELECT account FROM fairsched.account_status WHERE disabled)
        GROUP BY account
        HAVING sum(completed) > 0
        ORDER BY 4, 1
    $query$, COALESCE(to_regclass('fairsched_cluster.node_usage'), 'fairsched.node_usage'::regclass));
END
$$;
COMMENT ON FUNCTION gateway.credit IS 'The completed work of the volunteers who are not disabled, most first';

CREATE FUNCTION gateway.report()
    RETURNS text
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT fairsched.report()';
COMMENT ON FUNCTION gateway.report IS 'The fairness report on the last hour';

REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA gateway FROM PUBLIC;
GRANT USAGE ON SCHEMA gateway TO gateway;
GRANT EXECUTE ON FUNCTION gateway.sign_up, gateway.add_token, gateway.identify, gateway.take_over,
    gateway.credit, gateway.report TO gateway;
