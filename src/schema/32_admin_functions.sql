/* What admins call. */
CREATE FUNCTION fairsched.create_queue(
        queue text, lease_duration interval DEFAULT NULL, max_attempts integer DEFAULT NULL,
        quorum integer DEFAULT NULL, spot_check float8 DEFAULT NULL, requires jsonb DEFAULT NULL,
        strategy text DEFAULT NULL, max_hold interval DEFAULT NULL, max_share float8 DEFAULT NULL,
        patience interval DEFAULT NULL, account_power float8 DEFAULT NULL, max_runtime interval DEFAULT NULL,
        backup_after float8 DEFAULT NULL, tolerance float8 DEFAULT NULL, condition jsonpath DEFAULT NULL,
        if_not_exists boolean DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_create_queue_v2' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.create_queue IS
    'Creates a queue';

CREATE FUNCTION fairsched.alter_queue(
        queue text, lease_duration interval DEFAULT NULL, max_attempts integer DEFAULT NULL,
        quorum integer DEFAULT NULL, spot_check float8 DEFAULT NULL, requires jsonb DEFAULT NULL,
        reset text[] DEFAULT NULL,
        strategy text DEFAULT NULL, max_hold interval DEFAULT NULL, max_share float8 DEFAULT NULL,
        patience interval DEFAULT NULL, account_power float8 DEFAULT NULL, max_runtime interval DEFAULT NULL,
        backup_after float8 DEFAULT NULL, tolerance float8 DEFAULT NULL, condition jsonpath DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_alter_queue_v2' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.alter_queue IS
    'Changes the settings that are given, and returns those named in reset to their defaults';

CREATE FUNCTION fairsched.pause_queue(queue text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_pause_queue_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.pause_queue IS
    'Stops lending a queue''s jobs; open leases go on';

CREATE FUNCTION fairsched.resume_queue(queue text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_resume_queue_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.resume_queue IS
    'Lends a paused queue''s jobs again';

CREATE FUNCTION fairsched.drop_queue(queue text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_drop_queue_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.drop_queue IS
    'Drops a queue that has no unfinished jobs';

CREATE FUNCTION fairsched.alter_node(
        node_id text, capacity float8 DEFAULT NULL, max_in_flight integer DEFAULT NULL,
        labels jsonb DEFAULT NULL, account text DEFAULT NULL, reputation float8 DEFAULT NULL,
        reset text[] DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_alter_node_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.alter_node IS
    'Overrides what a node declares, or lifts the overrides named in reset';

CREATE FUNCTION fairsched.disable_node(node_id text, reason text DEFAULT NULL, revoke_leases boolean DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_disable_node_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.disable_node IS
    'Lends a node nothing until enable_node, and optionally takes its leases back';

CREATE FUNCTION fairsched.enable_node(node_id text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_enable_node_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.enable_node IS
    'Enables and approves a node, and lifts its quarantine';

CREATE FUNCTION fairsched.remove_node(node_id text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_remove_node_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.remove_node IS
    'Takes a node''s leases back and forgets it; its history stays';

CREATE FUNCTION fairsched.alter_account(
        account text, max_nodes integer DEFAULT NULL, max_weight float8 DEFAULT NULL, reset text[] DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_alter_account_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.alter_account IS
    'Sets the limits that are given, and returns those named in reset to the settings';

CREATE FUNCTION fairsched.disable_account(account text, reason text DEFAULT NULL, revoke_leases boolean DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_disable_account_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.disable_account IS
    'Lends an account''s nodes nothing, new ones included, and optionally takes their leases back';

CREATE FUNCTION fairsched.enable_account(account text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_enable_account_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.enable_account IS
    'Undoes disable_account';

CREATE FUNCTION fairsched.sweep()
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'fairsched_sweep_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.sweep IS
    'Does one pass of the sweeper''s work now, and returns the number of leases reclaimed';

GRANT EXECUTE ON FUNCTION
    fairsched.create_queue, fairsched.alter_queue, fairsched.pause_queue, fairsched.resume_queue,
    fairsched.drop_queue, fairsched.alter_node, fairsched.disable_node, fairsched.enable_node,
    fairsched.remove_node, fairsched.alter_account, fairsched.disable_account, fairsched.enable_account,
    fairsched.sweep
    TO fairsched_admin;
