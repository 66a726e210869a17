/*
 * Nodes, queues, and the log of what admins and quarantines did to them.
 *
 * No table has a foreign key or a seed row, because pg_restore -j loads them in
 * any order.  src/store/ maps each table's columns by name.
 */
CREATE SEQUENCE fairsched.node_keys AS integer;

/*
 * Every lease and every completion updates the node's row.  The columns that
 * they change are unindexed and adjacent, which keeps the update HOT and its
 * WAL record short.  A row grows by a third once it is at work, and its page
 * must then still have room for several versions.
 */
CREATE TABLE fairsched.nodes (
    node_id              text PRIMARY KEY,
    account              text NOT NULL,
    capacity             float8 NOT NULL,
    max_in_flight        integer NOT NULL,
    node_key             integer NOT NULL UNIQUE,
    reputation           float8 NOT NULL,
    tally_held_seconds   float8 NOT NULL,
    tally_jobs           integer NOT NULL,
    in_flight            integer NOT NULL,
    recent_jobs_count    float8 NOT NULL,
    recent_load          float8 NOT NULL,
    last_assigned_at     timestamptz,
    cool_until           timestamptz,
    last_cost            float8 NOT NULL,
    cool_cost            float8 NOT NULL,
    registered_at        timestamptz NOT NULL,
    owner                regrole NOT NULL,
    strikes              integer NOT NULL,
    quarantines          integer NOT NULL,
    last_expiry_at       timestamptz,
    quarantined_until    timestamptz,
    on_probation         boolean NOT NULL,
    healthy              boolean NOT NULL,
    draining             boolean NOT NULL,
    approved             boolean NOT NULL,
    disabled             boolean NOT NULL,
    disabled_reason      text,
    labels               jsonb NOT NULL,
    declared_capacity    float8,
    declared_slots       integer,
    declared_labels      jsonb,
    declared_account     text,
    tally_round_robin    boolean NOT NULL,
    tally_queue          text,
    tally_account        text,
    tally_assignment_id  bigint,
    tally_assigned_at    timestamptz,
    tally_cost           float8,
    account_max_weight   float8,
    account_disabled     boolean NOT NULL DEFAULT false,
    troubled_until       timestamptz,
    kept_until           timestamptz,
    tally_project        text,
    tally_mixed_projects text[],
    tally_mixed_jobs     integer[],
    tally_mixed_seconds  float8[],
    tally_mixed_costs    numeric[]
) WITH (fillfactor = 50);
CREATE INDEX nodes_account ON fairsched.nodes (account, node_key);

CALL fairsched.describe('TABLE', 'nodes', 'The registered nodes',
    'node_id', 'The name that the node chose',
    'account', 'Who is credited with its work; a quorum needs different accounts',
    'capacity', 'Its relative size, the basis of its weight',
    'max_in_flight', 'The most leases that it may hold',
    'in_flight', 'The leases that it holds',
    'reputation', 'From 0 to 100, starting at 50',
    'recent_jobs_count', 'Jobs leased, halving every half_life, as of last_assigned_at',
    'recent_load', 'The same, weighted by cost',
    'last_assigned_at', 'When it last leased a job',
    'last_cost', 'The cost of that job',
    'cool_cost', 'The cost that counts double until cool_until',
    'cool_until', 'The end of its cooldown',
    'registered_at', 'When it first registered',
    'node_key', 'Stands for the node in other tables and in shared memory',
    'owner', 'The role that registered it',
    'strikes', 'Failures and expiries since its last success',
    'quarantines', 'Recent quarantines, each of which doubles the next',
    'last_expiry_at', 'When an expiry last counted against it',
    'quarantined_until', 'The end of its latest quarantine',
    'on_probation', 'Limited to one slot until it completes a job',
    'healthy', 'What it last reported of itself',
    'draining', 'It asked for no more work',
    'approved', 'An admin approved it, or it registered when none had to',
    'disabled', 'An admin disabled it',
    'disabled_reason', 'Why',
    'labels', 'Matched against what a queue requires',
    'declared_capacity', 'What it declared, while an admin overrides capacity',
    'declared_slots', 'What it declared, while an admin overrides max_in_flight',
    'declared_labels', 'What it declared, while an admin overrides labels',
    'declared_account', 'What it declared, while an admin overrides account',
    'tally_jobs', 'Internal: its latest run of completions, which node_usage counts from here',
    'tally_held_seconds', 'Internal: as held_seconds in usage_deltas',
    'tally_round_robin', 'Internal: as round_robin there',
    'tally_queue', 'Internal: as queue there',
    'tally_account', 'Internal: as account there',
    'tally_assignment_id', 'Internal: as assignment_id there',
    'tally_assigned_at', 'Internal: as assigned_at there',
    'tally_cost', 'Internal: as cost there',
    'tally_project', 'Internal: as project there',
    'tally_mixed_projects', 'Internal: as mixed_projects there',
    'tally_mixed_jobs', 'Internal: as mixed_jobs there',
    'tally_mixed_seconds', 'Internal: as mixed_seconds there',
    'tally_mixed_costs', 'Internal: as mixed_costs there',
    'account_max_weight', 'Its account''s max_weight, if that has one of its own',
    'account_disabled', 'An admin disabled its account',
    'troubled_until', 'Internal: none of its rows in node_troubles matters after this',
    'kept_until', 'The end of its latest exclusion from a project; see node_troubles');

CREATE SEQUENCE fairsched.queue_keys AS integer;

/* The queue "default" has key 0, and no row until it is altered or paused. */
CREATE TABLE fairsched.queues (
    queue          text PRIMARY KEY,
    queue_key      integer NOT NULL,
    paused         boolean NOT NULL,
    lease_duration interval,
    max_attempts   integer,
    quorum         integer,
    spot_check     float8,
    requires       jsonb,
    strategy       text,
    max_hold       interval,
    max_share      float8,
    patience       interval,
    account_power  float8,
    condition      jsonpath,
    max_runtime    interval,
    backup_after   float8,
    tolerance      float8
);

CALL fairsched.describe('TABLE', 'queues', 'The settings of each queue; NULL means the default',
    'queue', 'Its name',
    'queue_key', 'Stands for the queue in other tables and in shared memory',
    'paused', 'It takes jobs but lends none',
    'lease_duration', 'How long its leases last',
    'max_attempts', 'How often a job may fail',
    'quorum', 'How many accounts must agree on a result',
    'spot_check', 'The fraction of single-copy jobs that a second account checks',
    'requires', 'The labels that a node must have',
    'strategy', 'How its scarce jobs are shared',
    'max_hold', 'How long a job is held for a node that is owed it',
    'max_share', 'The largest share of its recent load for one node',
    'patience', 'How long a job may wait for a busy node that is owed it',
    'account_power', 'How much an account gains by more nodes, from 0 to 1',
    'condition', 'What must be true of a node''s labels',
    'backup_after', 'How many times its usual time a job runs before a second node may have it',
    'max_runtime', 'The longest that one of its leases can last',
    'tolerance', 'The relative difference within which numbers in two answers agree');

CREATE FUNCTION fairsched.queues_changed() RETURNS trigger
    AS 'MODULE_PATHNAME', 'fairsched_queues_changed_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.queues_changed IS 'Internal: makes every backend read the queues again';

/* For changes that come from a restore or a subscription, not from the functions. */
CREATE TRIGGER queues_changed AFTER INSERT OR UPDATE OR DELETE ON fairsched.queues
    FOR EACH ROW EXECUTE FUNCTION fairsched.queues_changed();
ALTER TABLE fairsched.queues ENABLE ALWAYS TRIGGER queues_changed;

CREATE SEQUENCE fairsched.event_ids;

CREATE TABLE fairsched.events (
    at       timestamptz NOT NULL,
    kind     text NOT NULL,
    node_id  text,
    queue    text,
    actor    text,
    detail   jsonb NOT NULL,
    event_id bigint NOT NULL,
    PRIMARY KEY (at, event_id)
);

CALL fairsched.describe('TABLE', 'events', 'Quarantines, rejections and admin actions',
    'at', 'When it happened',
    'kind', 'What the scheduler did, or the name of the function that was called',
    'node_id', 'The node concerned',
    'queue', 'The queue concerned',
    'actor', 'The role that did it; NULL for the scheduler',
    'detail', 'The arguments, or the cause',
    'event_id', 'Orders events of the same instant');

GRANT SELECT ON fairsched.nodes, fairsched.queues, fairsched.events TO fairsched_analyst;
