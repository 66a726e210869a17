/*
 * A root uses the first group of tables and a leaf the second.
 *
 * A server's identity comes from a seed that is not dumped, and from its database's OID.
 * So a standby that takes over is the same leaf.  A restored dump, or a database that had
 * this one for its template, is another server and cannot act for the original.
 */
CREATE TABLE fairsched_cluster.this_server (seed uuid NOT NULL);
INSERT INTO fairsched_cluster.this_server VALUES (gen_random_uuid());

CALL fairsched_cluster.describe('TABLE', 'this_server', 'Internal: one row',
    'seed', 'The secret part of this server''s identity');

CREATE FUNCTION fairsched_cluster.own_identity() RETURNS uuid
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN (SELECT left(encode(sha256(uuid_send(seed) || oidsend(d.oid)), 'hex'), 32)::uuid
            FROM fairsched_cluster.this_server, pg_database d WHERE d.datname = current_database());
END
$$;
COMMENT ON FUNCTION fairsched_cluster.own_identity IS 'Internal: the secret by which a root knows this server';

CREATE TABLE fairsched_cluster.leaves (
    leaf     text PRIMARY KEY,
    identity uuid NOT NULL,
    state    text NOT NULL CHECK (state IN ('active', 'draining', 'removed')),
    accounts bigint NOT NULL DEFAULT 0,
    login    name
);

CALL fairsched_cluster.describe('TABLE', 'leaves', 'Internal: this root''s leaves',
    'leaf', 'Its name',
    'identity', 'What own_identity() gives there',
    'state', 'A removed leaf keeps its row, in case it has not heard of that',
    'accounts', 'Its rows in placements',
    'login', 'The role as which it first called, and must go on calling');

/* Apart from leaves, whose rows a gateway's transaction may hold. */
CREATE TABLE fairsched_cluster.check_ins (
    leaf        text PRIMARY KEY,
    heard_at    timestamptz NOT NULL,
    extra_nodes bigint NOT NULL,
    error       text
) WITH (fillfactor = 10);

CALL fairsched_cluster.describe('TABLE', 'check_ins', 'Internal: the latest word from each leaf',
    'leaf', 'The leaf',
    'heard_at', 'When it came',
    'extra_nodes', 'Its nodes beyond one for each account',
    'error', 'Why a step of its relay is failing');

CREATE TABLE fairsched_cluster.placements (
    account text PRIMARY KEY,
    leaf    text NOT NULL
);

CALL fairsched_cluster.describe('TABLE', 'placements', 'The leaf that leaf_of has given to each account',
    'account', 'The account',
    'leaf', 'Its leaf');

CREATE TABLE fairsched_cluster.rejections (
    leaf       text,
    job_id     bigint,
    rejections integer,
    reason     text,
    PRIMARY KEY (leaf, job_id, rejections)
);

CALL fairsched_cluster.describe('TABLE', 'rejections',
    'Internal: rejected results that their leaves have yet to act on',
    'leaf', 'The leaf',
    'job_id', 'The job',
    'rejections', 'The job''s rejections, this one included',
    'reason', 'What the submitter gave');

CREATE TABLE fairsched_cluster.former_usage (
    leaf     text NOT NULL,
    identity uuid NOT NULL,
    LIKE fairsched.node_usage
);
CREATE INDEX former_usage_period ON fairsched_cluster.former_usage (period_start);

CALL fairsched_cluster.describe('TABLE', 'former_usage', 'The node_usage of leaves that have been removed',
    'leaf', 'The name that the leaf had',
    'identity', 'As in leaves. Its rows are left out of the views while that server is a leaf');

CREATE TABLE fairsched_cluster.link (
    leaf        text PRIMARY KEY,
    joined      boolean NOT NULL,
    extra_nodes bigint NOT NULL DEFAULT 0
);

CALL fairsched_cluster.describe('TABLE', 'link', 'Internal: one row, if this server is or was a leaf',
    'leaf', 'Its name',
    'joined', 'The root has not removed it',
    'extra_nodes', 'As in check_ins');

CREATE TABLE fairsched_cluster.borrowed (
    job_id           bigint PRIMARY KEY,
    lease_id         uuid NOT NULL,
    borrowed_at      timestamptz NOT NULL,
    checkpoint_xid   xid,
    checkpoint_sent  timestamptz
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CALL fairsched_cluster.describe('TABLE', 'borrowed', 'Internal: the jobs that this leaf holds from its root',
    'job_id', 'The job, here and there',
    'lease_id', 'The leaf''s lease on the root',
    'borrowed_at', 'When it came',
    'checkpoint_xid', 'The version of its checkpoint that the root has',
    'checkpoint_sent', 'When that was sent');

CREATE TABLE fairsched_cluster.outbox (job_id bigint NOT NULL)
    WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000);

CALL fairsched_cluster.describe('TABLE', 'outbox', 'Internal: jobs that have finished here, for the root to hear of',
    'job_id', 'The job, which may be named twice, or have come back since');

/* Only the relay uses it, and it is made good within a second of being lost. */
CREATE UNLOGGED TABLE fairsched_cluster.appetites (
    queue      text PRIMARY KEY,
    weight     float8 NOT NULL DEFAULT 0,
    accounts   bigint NOT NULL DEFAULT 0,
    idle_slots bigint NOT NULL DEFAULT 0,
    busy_slots bigint NOT NULL DEFAULT 0,
    finished   bigint NOT NULL DEFAULT 0,
    flow       float8 NOT NULL DEFAULT 0,
    stuck      bigint NOT NULL DEFAULT 0,
    shunned    text[] NOT NULL DEFAULT '{}',
    scarce     boolean NOT NULL DEFAULT true
) WITH (fillfactor = 10);

CALL fairsched_cluster.describe('TABLE', 'appetites', 'Internal: what decides how much this leaf borrows',
    'queue', 'The queue',
    'weight', 'Of the nodes that are present there',
    'accounts', 'Their accounts',
    'idle_slots', 'Their free slots',
    'busy_slots', 'Their leases',
    'finished', 'Jobs completed or failed since the last round',
    'flow', 'A moving mean of that',
    'stuck', 'Ready copies that idle nodes may be unable to take',
    'shunned', 'The failing projects that have some of those',
    'scarce', 'Someone waits for the queue''s jobs on the root');
