/*
 * What the views need from the policy and from shared memory.  A view calls a
 * function with its reader's rights, so analysts may call these too.
 */
CREATE FUNCTION fairsched.node_weight(capacity float8, reputation float8)
    RETURNS float8
    AS 'MODULE_PATHNAME', 'fairsched_node_weight_v1' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fairsched.node_weight IS
    'The weight of a node under the present settings';

CREATE FUNCTION fairsched.decayed(amount float8, as_of timestamptz)
    RETURNS float8
    AS 'MODULE_PATHNAME', 'fairsched_decayed_v1' LANGUAGE C STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fairsched.decayed IS
    'Internal: what is left now of an amount that halves every half_life';

CREATE FUNCTION fairsched.node_health(
        disabled boolean, approved boolean, quarantined_until timestamptz, on_probation boolean,
        draining boolean, healthy boolean)
    RETURNS text
    AS 'MODULE_PATHNAME', 'fairsched_node_health_v1' LANGUAGE C STRICT PARALLEL SAFE;
COMMENT ON FUNCTION fairsched.node_health IS
    'Internal: names the health that these columns of a node add up to';

CREATE FUNCTION fairsched.node_last_seen(node_id text, node_key integer)
    RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'fairsched_node_last_seen_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched.node_last_seen IS
    'Internal: when this server last heard from a node';

/* Not VOLATILE, so that a query that does not use a view's deadline does not pay for it. */
CREATE FUNCTION fairsched.lease_deadline(
        node_id text, node_key integer, deadline timestamptz, renewed_at timestamptz, lease_duration interval)
    RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'fairsched_lease_deadline_v1' LANGUAGE C STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION fairsched.lease_deadline IS
    'Internal: when an open lease expires, from these columns of its row and its node''s heartbeats';

CREATE FUNCTION fairsched.line_length(queue_key integer)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'fairsched_line_length_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched.line_length IS
    'Internal: the number of nodes in a queue''s line';

CREATE FUNCTION fairsched.last_sweep_at()
    RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'fairsched_last_sweep_at_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.last_sweep_at IS
    'Internal: when the sweeper last finished a pass over this database';

CREATE FUNCTION fairsched.unsaved_presence()
    RETURNS TABLE (queue text, node_key integer, weight float8,
                   first_at timestamptz, last_at timestamptz, present_seconds float8,
                   wanting_from timestamptz, wanting_until timestamptz, wanting_seconds float8,
                   missed_jobs float8, contested_jobs float8)
    AS 'MODULE_PATHNAME', 'fairsched_unsaved_presence_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.unsaved_presence IS
    'Internal: each node''s presence at each queue since it was last saved';

GRANT EXECUTE ON FUNCTION
    fairsched.node_weight, fairsched.decayed, fairsched.node_health, fairsched.node_last_seen,
    fairsched.line_length, fairsched.last_sweep_at, fairsched.unsaved_presence
    TO fairsched_analyst;

/* For my_nodes. */
GRANT EXECUTE ON FUNCTION fairsched.node_weight, fairsched.decayed, fairsched.node_health, fairsched.node_last_seen
    TO fairsched_node;

CREATE FUNCTION fairsched.take_presence(first_seat integer, seats integer)
    RETURNS TABLE (queue text, node_key integer, weight float8,
                   first_at timestamptz, last_at timestamptz, present_seconds float8,
                   wanting_from timestamptz, wanting_until timestamptz, wanting_seconds float8,
                   missed_jobs float8, contested_jobs float8)
    AS 'MODULE_PATHNAME', 'fairsched_take_presence_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched.take_presence IS
    'Internal: unsaved_presence for a range of shared memory, which then counts from zero';
