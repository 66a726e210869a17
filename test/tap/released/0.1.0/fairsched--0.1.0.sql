-- Generated from src/schema.
\echo Use "CREATE EXTENSION fairsched" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

/*
 * CREATE EXTENSION adopts a schema of this name if one exists.  The sweeper calls
 * functions in it as a superuser, so whoever can create objects there is one too.
 */
DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_namespace n
               CROSS JOIN LATERAL (SELECT n.nspowner
                                   UNION
                                   SELECT grantee FROM aclexplode(n.nspacl) WHERE privilege_type = 'CREATE') c (role)
               WHERE n.nspname = 'fairsched' AND c.role NOT IN (SELECT oid FROM pg_roles WHERE rolsuper))
    THEN
        RAISE EXCEPTION 'schema "fairsched" can be changed by a role that is not a superuser'
            USING ERRCODE = 'insufficient_privilege',
                  HINT = 'Drop or rename the schema, and CREATE EXTENSION will make its own.';
    END IF;
END
$$;

SET LOCAL search_path = fairsched, pg_temp;

/*
 * Roles belong to the cluster, so another database or a restored dump may have
 * created them already.  DROP EXTENSION leaves them in place.
 */
DO $$
DECLARE
    role_name name;
BEGIN
    FOREACH role_name IN ARRAY
        ARRAY['fairsched_node', 'fairsched_submitter', 'fairsched_analyst', 'fairsched_admin']::name[]
    LOOP
        IF pg_catalog.to_regrole(role_name::text) IS NULL THEN
            EXECUTE pg_catalog.format('CREATE ROLE %I NOLOGIN', role_name);
        END IF;
    END LOOP;

    FOREACH role_name IN ARRAY ARRAY['fairsched_node', 'fairsched_submitter', 'fairsched_analyst']::name[]
    LOOP
        IF NOT pg_catalog.pg_has_role('fairsched_admin', role_name, 'MEMBER') THEN
            EXECUTE pg_catalog.format('GRANT %I TO fairsched_admin', role_name);
        END IF;
    END LOOP;
END
$$;

GRANT USAGE ON SCHEMA fairsched TO fairsched_node, fairsched_submitter, fairsched_analyst;

/* Keeps a relation's comments in one statement.  Dropped at the end of the script. */
CREATE PROCEDURE fairsched.describe(kind text, relation text, purpose text, VARIADIC columns text[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE pg_catalog.format('COMMENT ON %s fairsched.%I IS %L', kind, relation, purpose);
    FOR i IN 1 .. pg_catalog.cardinality(columns) BY 2 LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN fairsched.%I.%I IS %L', relation, columns[i], columns[i + 1]);
    END LOOP;
END
$$;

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
    node_id             text PRIMARY KEY,
    account             text NOT NULL,
    capacity            float8 NOT NULL,
    max_in_flight       integer NOT NULL,
    node_key            integer NOT NULL UNIQUE,
    reputation          float8 NOT NULL,
    tally_held_seconds  float8 NOT NULL,
    tally_jobs          integer NOT NULL,
    in_flight           integer NOT NULL,
    recent_jobs_count   float8 NOT NULL,
    recent_load         float8 NOT NULL,
    last_assigned_at    timestamptz,
    cool_until          timestamptz,
    last_cost           float8 NOT NULL,
    cool_cost           float8 NOT NULL,
    registered_at       timestamptz NOT NULL,
    owner               regrole NOT NULL,
    strikes             integer NOT NULL,
    quarantines         integer NOT NULL,
    last_expiry_at      timestamptz,
    quarantined_until   timestamptz,
    on_probation        boolean NOT NULL,
    healthy             boolean NOT NULL,
    draining            boolean NOT NULL,
    approved            boolean NOT NULL,
    disabled            boolean NOT NULL,
    disabled_reason     text,
    labels              jsonb NOT NULL,
    declared_capacity   float8,
    declared_slots      integer,
    declared_labels     jsonb,
    declared_account    text,
    tally_round_robin   boolean NOT NULL,
    tally_queue         text,
    tally_account       text,
    tally_assignment_id bigint,
    tally_assigned_at   timestamptz,
    tally_cost          float8
) WITH (fillfactor = 50);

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
    'tally_jobs', 'Internal: its latest run of like completions, which node_usage counts from here',
    'tally_held_seconds', 'Internal: as held_seconds in usage_deltas',
    'tally_round_robin', 'Internal: as round_robin there',
    'tally_queue', 'Internal: as queue there',
    'tally_account', 'Internal: as account there',
    'tally_assignment_id', 'Internal: as assignment_id there',
    'tally_assigned_at', 'Internal: as assigned_at there',
    'tally_cost', 'Internal: as cost there');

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
    requires       jsonb
);

CALL fairsched.describe('TABLE', 'queues', 'The settings of each queue; NULL means the default',
    'queue', 'Its name',
    'queue_key', 'Stands for the queue in other tables and in shared memory',
    'paused', 'It takes jobs but lends none',
    'lease_duration', 'How long its leases last',
    'max_attempts', 'How often a job may fail',
    'quorum', 'How many accounts must agree on a result',
    'spot_check', 'The fraction of single-copy jobs that a second account checks',
    'requires', 'The labels that a node must have');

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
    'kind', '"quarantine", or the name of the function that was called',
    'node_id', 'The node concerned',
    'queue', 'The queue concerned',
    'actor', 'The role that did it; NULL for a quarantine',
    'detail', 'The arguments, or the cause',
    'event_id', 'Orders events of the same instant');

GRANT SELECT ON fairsched.nodes, fairsched.queues, fairsched.events TO fairsched_analyst;

/*
 * Jobs.  A job's state is where its rows are: each copy of an unfinished job is
 * in exactly one of scheduled_jobs, ready_jobs, open_leases and job_answers,
 * and a finished job has a row in job_results instead.  So a job that succeeds
 * at once is never updated.
 */
CREATE SEQUENCE fairsched.job_ids MAXVALUE 1152921504606846975; -- a lease id has 60 bits for it

CREATE TABLE fairsched.job_records (
    job_id          bigint PRIMARY KEY,
    stream          text,
    stream_index    bigint,
    submitted_at    timestamptz NOT NULL,
    place           bigint NOT NULL,
    cost            float8 NOT NULL,
    owner           regrole NOT NULL,
    priority        integer,
    quorum          integer NOT NULL,
    copies          integer NOT NULL,
    spot_checked    boolean NOT NULL,
    queue           text NOT NULL,
    payload         jsonb NOT NULL,
    lease_duration  interval,
    max_attempts    integer,
    idempotency_key text,
    attempts        integer,
    failures        integer,
    expiries        integer,
    rejections      integer,
    failed_by       integer[],
    lost_by         integer[],
    error           text
);
CREATE UNIQUE INDEX job_records_stream ON fairsched.job_records (stream, stream_index)
    WHERE stream IS NOT NULL;

CALL fairsched.describe('TABLE', 'job_records', 'Internal: what was submitted, and its setbacks; a NULL count is 0',
    'job_id', 'The job',
    'stream', 'Its stream',
    'stream_index', 'Its number in the stream',
    'submitted_at', 'When it was submitted',
    'place', 'Its order in the queue: the microsecond it was first due, less its head start',
    'cost', 'Its relative size',
    'owner', 'The role that submitted it',
    'priority', 'Its head start, in priority steps',
    'quorum', 'How many accounts must agree, raised to 2 by a spot check',
    'copies', 'How many copies have been made ready; numbers the next',
    'spot_checked', 'Its quorum comes from a spot check',
    'queue', 'Its queue',
    'payload', 'What the node is given',
    'lease_duration', 'Overrides the queue''s',
    'max_attempts', 'Overrides the queue''s',
    'idempotency_key', 'Its row in job_keys',
    'attempts', 'Attempts that ended in failure, expiry or rejection',
    'failures', 'Those that count against max_attempts',
    'expiries', 'Those that count against max_expiries',
    'rejections', 'Results that the submitter rejected',
    'failed_by', 'Keys of the last nodes that failed it or were rejected',
    'lost_by', 'Keys of the last nodes that let it expire',
    'error', 'Its latest setback');

CREATE TABLE fairsched.job_keys (
    idempotency_key text,
    queue           text,
    owner           regrole,
    job_id          bigint NOT NULL,
    PRIMARY KEY (idempotency_key, queue, owner)
);

CALL fairsched.describe('TABLE', 'job_keys', 'Internal: the idempotency keys in use',
    'idempotency_key', 'The key',
    'queue', 'The queue in which it is unique',
    'owner', 'The role for which it is unique',
    'job_id', 'The job that it stands for');

/*
 * Rows pass quickly through the next tables, so vacuum should follow the churn
 * and not the size.  Truncating them would stop all leasing for a moment, to
 * free pages that are needed again at once.
 */
CREATE TABLE fairsched.ready_jobs (
    queue_key integer,
    copy      integer,
    place     bigint,
    job_id    bigint,
    ready_at  timestamptz NOT NULL,
    record    tid,
    PRIMARY KEY (queue_key, place, job_id, copy)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CALL fairsched.describe('TABLE', 'ready_jobs', 'Internal: the copies that may be leased now, in order',
    'queue_key', 'The queue',
    'copy', 'Tells the copies of a job apart',
    'place', 'As in job_records',
    'job_id', 'The job',
    'ready_at', 'When it became ready',
    'record', 'Where the job''s row was when it was submitted; only a hint');

CREATE TABLE fairsched.scheduled_jobs (
    queue_key integer NOT NULL,
    copy      integer,
    place     bigint NOT NULL,
    job_id    bigint,
    ready_at  timestamptz NOT NULL,
    record    tid,
    PRIMARY KEY (job_id, copy)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);
CREATE INDEX scheduled_jobs_due ON fairsched.scheduled_jobs (queue_key, ready_at);

CALL fairsched.describe('TABLE', 'scheduled_jobs', 'Internal: the copies that wait for run_at or a backoff',
    'queue_key', 'The queue',
    'copy', 'Tells the copies of a job apart',
    'place', 'As in job_records',
    'job_id', 'The job',
    'ready_at', 'When it is due',
    'record', 'As in ready_jobs');

CREATE TABLE fairsched.job_answers (
    job_id        bigint,
    assignment_id bigint,
    node_key      integer NOT NULL,
    account       text NOT NULL,
    result        jsonb,
    answered_at   timestamptz NOT NULL,
    spot_checked  boolean NOT NULL,
    PRIMARY KEY (job_id, assignment_id)
);
CREATE INDEX job_answers_spot_checked ON fairsched.job_answers (answered_at) WHERE spot_checked;

CALL fairsched.describe('TABLE', 'job_answers', 'Internal: answers that wait for a quorum',
    'job_id', 'The job',
    'assignment_id', 'The lease that gave the answer',
    'node_key', 'Its node',
    'account', 'The node''s account when it leased',
    'result', 'The answer',
    'answered_at', 'When it was given',
    'spot_checked', 'As in job_records: it does not wait for ever');

CREATE TABLE fairsched.job_results (
    job_id      bigint PRIMARY KEY,
    finished_at timestamptz NOT NULL,
    in_stream   boolean NOT NULL,
    state       text NOT NULL,
    result      jsonb,
    error       text
);

/* Retention finds a completed job through its last assignment, which spares completions an index. */
CREATE INDEX job_results_unsuccessful ON fairsched.job_results (finished_at)
    WHERE state <> 'completed' AND NOT in_stream;

CALL fairsched.describe('TABLE', 'job_results', 'Internal: how each finished job ended',
    'job_id', 'The job',
    'finished_at', 'When; for a completed job, the ended_at of its last assignment',
    'in_stream', 'Retention must leave it alone',
    'state', 'completed, failed or cancelled',
    'result', 'What the node returned',
    'error', 'Why it failed');

CREATE TABLE fairsched.streams (
    stream      text PRIMARY KEY,
    owner       regrole NOT NULL,
    first_index bigint NOT NULL,
    next_index  bigint NOT NULL,
    closed      boolean NOT NULL
) WITH (fillfactor = 50);

CALL fairsched.describe('TABLE', 'streams', 'Internal: the streams; submitters to one queue on its row',
    'stream', 'Its name',
    'owner', 'The role that first submitted to it',
    'first_index', 'The lowest index that has not been trimmed',
    'next_index', 'The index of its next job',
    'closed', 'It takes no more jobs');

/*
 * Leases.  A lease's row moves from open_leases to ended_leases, and the view
 * "assignments" joins the two.  A lease id begins with its job's id, so it
 * needs no index of its own.
 */
CREATE SEQUENCE fairsched.assignment_ids;

CREATE TABLE fairsched.open_leases (
    job_id            bigint,
    assignment_id     bigint,
    deadline          timestamptz NOT NULL,
    node_key          integer NOT NULL,
    attempt           integer NOT NULL,
    assigned_at       timestamptz NOT NULL,
    renewed_at        timestamptz NOT NULL,
    lease_duration    interval NOT NULL,
    lease_id          uuid NOT NULL,
    cost              float8 NOT NULL,
    weight            float8 NOT NULL,
    reputation        float8 NOT NULL,
    recent_jobs_count float8 NOT NULL,
    standing          float8 NOT NULL,
    waited            interval NOT NULL,
    place_in_line     integer NOT NULL,
    in_cooldown       boolean NOT NULL,
    in_quorum         boolean NOT NULL,
    strategy          text NOT NULL,
    reason            text NOT NULL,
    queue             text NOT NULL,
    node_id           text NOT NULL,
    account           text NOT NULL,
    stream            text,
    PRIMARY KEY (job_id, assignment_id)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);
CREATE INDEX open_leases_node ON fairsched.open_leases (node_key);
CREATE INDEX open_leases_deadline ON fairsched.open_leases (deadline);

COMMENT ON TABLE fairsched.open_leases IS
    'Internal: the leases that are held; see "assignments" for the columns that it shows';
COMMENT ON COLUMN fairsched.open_leases.node_key IS 'The node, whose row lock guards this row';
COMMENT ON COLUMN fairsched.open_leases.renewed_at IS 'When the deadline was last set';
COMMENT ON COLUMN fairsched.open_leases.lease_duration IS 'How far a heartbeat moves the deadline';
COMMENT ON COLUMN fairsched.open_leases.lease_id IS 'The secret that the node was given';
COMMENT ON COLUMN fairsched.open_leases.in_quorum IS 'Its answer is one of several';

CREATE TABLE fairsched.ended_leases (
    job_id            bigint,
    assignment_id     bigint,
    assigned_at       timestamptz NOT NULL,
    ended_at          timestamptz NOT NULL,
    node_key          integer NOT NULL,
    attempt           integer NOT NULL,
    lease_id          uuid NOT NULL,
    cost              float8 NOT NULL,
    weight            float8 NOT NULL,
    reputation        float8 NOT NULL,
    recent_jobs_count float8 NOT NULL,
    standing          float8 NOT NULL,
    waited            interval NOT NULL,
    place_in_line     integer NOT NULL,
    in_cooldown       boolean NOT NULL,
    answered          boolean NOT NULL,
    outcome           text NOT NULL,
    strategy          text NOT NULL,
    reason            text NOT NULL,
    queue             text NOT NULL,
    node_id           text NOT NULL,
    account           text NOT NULL,
    stream            text,
    error             text,
    PRIMARY KEY (job_id, assignment_id)
);
CREATE INDEX ended_leases_assigned_at ON fairsched.ended_leases (assigned_at);

COMMENT ON TABLE fairsched.ended_leases IS
    'Internal: the log of past leases; see "assignments" for the columns that it shows';
COMMENT ON COLUMN fairsched.ended_leases.node_key IS 'The node, unless it has been removed';
COMMENT ON COLUMN fairsched.ended_leases.lease_id IS 'Kept to recognise a result that is sent again';
COMMENT ON COLUMN fairsched.ended_leases.answered IS 'Its result was accepted, whatever became of it later';

/* A quorum's verdict on a node whose row another transaction had locked. */
CREATE TABLE fairsched.deferred_verdicts (
    assignment_id bigint,
    outcome       text,
    node_id       text NOT NULL,
    node_key      integer NOT NULL,
    PRIMARY KEY (assignment_id, outcome)
);

CALL fairsched.describe('TABLE', 'deferred_verdicts', 'Internal: changes of reputation that the sweeper will apply',
    'assignment_id', 'The lease that was judged',
    'outcome', 'The verdict',
    'node_id', 'Its node',
    'node_key', 'Tells that node from a later one of the same name');

/*
 * Ending a lease appends here or adds to its node's tally, in the same
 * transaction, and the sweeper moves the rows into the totals.  That is exact
 * whenever transactions commit, and no two nodes update one row.
 */
CREATE TABLE fairsched.usage_deltas (
    assignment_id bigint,
    assigned_at   timestamptz NOT NULL,
    cost          float8 NOT NULL,
    held_seconds  float8 NOT NULL,
    weight        float8 NOT NULL,
    jobs          integer NOT NULL,
    completed     integer NOT NULL,
    failed        integer NOT NULL,
    expired       integer NOT NULL,
    round_robin   boolean NOT NULL,
    outcome       text,
    queue         text NOT NULL,
    node_id       text NOT NULL,
    account       text NOT NULL,
    PRIMARY KEY (assignment_id, outcome)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CALL fairsched.describe('TABLE', 'usage_deltas',
    'Internal: changes to node_usage, each for like leases of one hour (UTC)',
    'assignment_id', 'The first of those leases',
    'assigned_at', 'When it was granted',
    'cost', 'The cost of each',
    'held_seconds', 'How long they were held, in all',
    'weight', 'The node''s weight at about that time',
    'jobs', 'Leases that ended; 0 when an earlier outcome was revised',
    'completed', 'The change in completions; -1 for a rejection',
    'failed', 'The change in failures',
    'expired', 'The change in expiries',
    'round_robin', 'They were granted under weighted_round_robin',
    'outcome', 'Their outcome',
    'queue', 'Their queue',
    'node_id', 'Their node',
    'account', 'Its account when it leased');

/*
 * What nodes call.  The functions of the interface are not STRICT, so that a
 * NULL gets an error and not silence.
 */
CREATE TYPE fairsched.lease AS (
    lease_id       uuid,
    job_id         bigint,
    queue          text,
    payload        jsonb,
    attempt        integer,
    cost           float8,
    deadline       timestamptz,
    lease_duration interval,
    stream         text,
    stream_index   bigint
);

CALL fairsched.describe('TYPE', 'lease', 'A job, as it is lent to a node',
    'lease_id', 'The secret with which the node extends or ends the lease',
    'job_id', 'The job',
    'queue', 'Its queue',
    'payload', 'What the submitter gave',
    'attempt', '1, plus the job''s failures, expiries and rejections so far',
    'cost', 'Its relative size',
    'deadline', 'When the job may be lent to another node',
    'lease_duration', 'How far a heartbeat moves the deadline',
    'stream', 'Its stream',
    'stream_index', 'Its number in the stream');

CREATE FUNCTION fairsched.register_node(
        node_id text, capacity float8 DEFAULT NULL, max_in_flight integer DEFAULT NULL,
        labels jsonb DEFAULT NULL, account text DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_register_node_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.register_node IS
    'Registers a node, or changes what it declares and ends its drain';

CREATE FUNCTION fairsched.lease_next_job(node_id text, queue text DEFAULT 'default', wait interval DEFAULT '0')
    RETURNS SETOF fairsched.lease
    AS 'MODULE_PATHNAME', 'fairsched_lease_next_job_v1' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION fairsched.lease_next_job IS
    'Leases one job, if there is one and it is this node''s turn';

CREATE FUNCTION fairsched.lease_jobs(
        node_id text, max_jobs integer, queues text[] DEFAULT '{default}', wait interval DEFAULT '0')
    RETURNS SETOF fairsched.lease
    AS 'MODULE_PATHNAME', 'fairsched_lease_jobs_v1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION fairsched.lease_jobs IS
    'Leases up to max_jobs jobs, from queues in order of preference';

CREATE FUNCTION fairsched.heartbeat(node_id text, lease_ids uuid[] DEFAULT NULL, healthy boolean DEFAULT NULL)
    RETURNS TABLE (lease_id uuid, deadline timestamptz)
    AS 'MODULE_PATHNAME', 'fairsched_heartbeat_v1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION fairsched.heartbeat IS
    'Extends a node''s leases (NULL: all of them), and takes its word on its health';

CREATE FUNCTION fairsched.held_leases(node_id text)
    RETURNS SETOF fairsched.lease
    AS 'MODULE_PATHNAME', 'fairsched_held_leases_v1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION fairsched.held_leases IS
    'The leases that a node holds';

CREATE FUNCTION fairsched.complete_job(lease_id uuid, result jsonb DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_complete_job_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.complete_job IS
    'Returns a job''s result; false if the lease has ended without one';

CREATE FUNCTION fairsched.complete_jobs(lease_ids uuid[], results jsonb[] DEFAULT NULL)
    RETURNS TABLE (lease_id uuid, accepted boolean, reason text)
    AS 'MODULE_PATHNAME', 'fairsched_complete_jobs_v1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION fairsched.complete_jobs IS
    'Returns many results at once';

CREATE FUNCTION fairsched.fail_job(lease_id uuid, error text DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_fail_job_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.fail_job IS
    'Reports a failure; the job is retried after a backoff, within max_attempts';

CREATE FUNCTION fairsched.release_job(lease_id uuid)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_release_job_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.release_job IS
    'Gives a job back, at no cost to the job or the node';

CREATE FUNCTION fairsched.drain_node(node_id text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_drain_node_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.drain_node IS
    'Lends a node nothing more until it registers again';

CREATE FUNCTION fairsched.explain_lease(
        node_id text, queue text DEFAULT 'default',
        OUT would_lease boolean, OUT reason text, OUT weight float8, OUT standing float8,
        OUT place_in_line bigint, OUT owed_ahead bigint, OUT retry_after interval, OUT detail text)
    AS 'MODULE_PATHNAME', 'fairsched_explain_lease_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.explain_lease IS
    'What lease_next_job would do now, and why; changes nothing';

GRANT EXECUTE ON FUNCTION
    fairsched.register_node, fairsched.lease_next_job, fairsched.lease_jobs, fairsched.heartbeat,
    fairsched.held_leases, fairsched.complete_job, fairsched.complete_jobs, fairsched.fail_job,
    fairsched.release_job, fairsched.drain_node, fairsched.explain_lease
    TO fairsched_node;

/* What submitters call. */
CREATE FUNCTION fairsched.submit_job(
        payload jsonb, queue text DEFAULT 'default', priority integer DEFAULT 0, cost float8 DEFAULT 1,
        run_at timestamptz DEFAULT NULL, stream text DEFAULT NULL, lease_duration interval DEFAULT NULL,
        max_attempts integer DEFAULT NULL, quorum integer DEFAULT NULL, idempotency_key text DEFAULT NULL)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'fairsched_submit_job_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.submit_job IS
    'Submits a job and returns its id; with a key already in use, returns that job''s id';

CREATE FUNCTION fairsched.submit_jobs(
        payloads jsonb[], queue text DEFAULT 'default', priority integer DEFAULT 0, cost float8 DEFAULT 1,
        run_at timestamptz DEFAULT NULL, stream text DEFAULT NULL, lease_duration interval DEFAULT NULL,
        max_attempts integer DEFAULT NULL, quorum integer DEFAULT NULL, first_index bigint DEFAULT NULL)
    RETURNS TABLE (ordinal integer, job_id bigint, stream_index bigint)
    AS 'MODULE_PATHNAME', 'fairsched_submit_jobs_v1' LANGUAGE C ROWS 100;
COMMENT ON FUNCTION fairsched.submit_jobs IS
    'Submits many jobs; with first_index, a stream''s batch may safely be sent again';

CREATE FUNCTION fairsched.results_in_order(stream text, from_index bigint DEFAULT 0, max_rows integer DEFAULT 1000)
    RETURNS TABLE (stream_index bigint, job_id bigint, state text, result jsonb, error text)
    AS 'MODULE_PATHNAME', 'fairsched_results_in_order_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.results_in_order IS
    'A stream''s finished jobs from from_index, up to the first unfinished one';

CREATE FUNCTION fairsched.cancel_job(job_id bigint)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_cancel_job_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.cancel_job IS
    'Cancels a job and ends its leases; false if it has finished';

CREATE FUNCTION fairsched.retry_job(job_id bigint)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_retry_job_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.retry_job IS
    'Makes a failed or cancelled job ready again, with fresh budgets';

CREATE FUNCTION fairsched.reject_result(job_id bigint, reason text DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_reject_result_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.reject_result IS
    'Discards a completed job''s result, at the cost of its nodes, and has it done again';

CREATE FUNCTION fairsched.close_stream(stream text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_close_stream_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.close_stream IS
    'Marks a stream as having all its jobs';

CREATE FUNCTION fairsched.trim_stream(stream text, before_index bigint)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_trim_stream_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.trim_stream IS
    'Deletes a stream''s jobs below before_index, all of which must have finished';

CREATE FUNCTION fairsched.drop_stream(stream text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_drop_stream_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.drop_stream IS
    'Cancels a stream''s unfinished jobs, and deletes it with all its jobs';

GRANT EXECUTE ON FUNCTION
    fairsched.submit_job, fairsched.submit_jobs, fairsched.results_in_order, fairsched.cancel_job,
    fairsched.retry_job, fairsched.reject_result, fairsched.close_stream, fairsched.trim_stream,
    fairsched.drop_stream
    TO fairsched_submitter;

/* What admins call. */
CREATE FUNCTION fairsched.create_queue(
        queue text, lease_duration interval DEFAULT NULL, max_attempts integer DEFAULT NULL,
        quorum integer DEFAULT NULL, spot_check float8 DEFAULT NULL, requires jsonb DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_create_queue_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.create_queue IS
    'Creates a queue';

CREATE FUNCTION fairsched.alter_queue(
        queue text, lease_duration interval DEFAULT NULL, max_attempts integer DEFAULT NULL,
        quorum integer DEFAULT NULL, spot_check float8 DEFAULT NULL, requires jsonb DEFAULT NULL,
        reset text[] DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_alter_queue_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.alter_queue IS
    'Changes the settings that are given, and returns those named in reset to their defaults';

CREATE FUNCTION fairsched.pause_queue(queue text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_pause_queue_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.pause_queue IS
    'Stops lending a queue''s jobs; open leases go on';

CREATE FUNCTION fairsched.resume_queue(queue text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_resume_queue_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.resume_queue IS
    'Lends a paused queue''s jobs again';

CREATE FUNCTION fairsched.drop_queue(queue text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_drop_queue_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.drop_queue IS
    'Drops a queue that has no unfinished jobs';

CREATE FUNCTION fairsched.alter_node(
        node_id text, capacity float8 DEFAULT NULL, max_in_flight integer DEFAULT NULL,
        labels jsonb DEFAULT NULL, account text DEFAULT NULL, reputation float8 DEFAULT NULL,
        reset text[] DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_alter_node_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.alter_node IS
    'Overrides what a node declares, or lifts the overrides named in reset';

CREATE FUNCTION fairsched.disable_node(node_id text, reason text DEFAULT NULL, revoke_leases boolean DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_disable_node_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.disable_node IS
    'Lends a node nothing until enable_node, and optionally takes its leases back';

CREATE FUNCTION fairsched.enable_node(node_id text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_enable_node_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.enable_node IS
    'Enables and approves a node, and lifts its quarantine';

CREATE FUNCTION fairsched.remove_node(node_id text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_remove_node_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.remove_node IS
    'Takes a node''s leases back and forgets it; its history stays';

CREATE FUNCTION fairsched.sweep()
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'fairsched_sweep_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.sweep IS
    'Does one pass of the sweeper''s work now, and returns the number of leases reclaimed';

GRANT EXECUTE ON FUNCTION
    fairsched.create_queue, fairsched.alter_queue, fairsched.pause_queue, fairsched.resume_queue,
    fairsched.drop_queue, fairsched.alter_node, fairsched.disable_node, fairsched.enable_node,
    fairsched.remove_node, fairsched.sweep
    TO fairsched_admin;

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

CREATE FUNCTION fairsched.take_presence(first_seat integer, seats integer)
    RETURNS TABLE (queue text, node_key integer, weight float8,
                   first_at timestamptz, last_at timestamptz, present_seconds float8,
                   wanting_from timestamptz, wanting_until timestamptz, wanting_seconds float8,
                   missed_jobs float8, contested_jobs float8)
    AS 'MODULE_PATHNAME', 'fairsched_take_presence_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched.take_presence IS
    'Internal: unsaved_presence for a range of shared memory, which then counts from zero';

/* The state of jobs, nodes, queues and streams, as it is now. */

CREATE FUNCTION fairsched.acts_for(owner regrole) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN pg_catalog.pg_has_role(owner::oid, 'USAGE') OR pg_catalog.pg_has_role('fairsched_admin', 'USAGE');
COMMENT ON FUNCTION fairsched.acts_for IS 'Internal: whether the current user is an admin or a member of owner';
GRANT EXECUTE ON FUNCTION fairsched.acts_for TO fairsched_submitter, fairsched_analyst;

CREATE VIEW fairsched.jobs WITH (security_barrier) AS
SELECT j.job_id,
       j.queue,
       CASE WHEN r.state IS NOT NULL THEN r.state
            WHEN EXISTS (SELECT FROM fairsched.open_leases l WHERE l.job_id = j.job_id) THEN 'leased'
            WHEN EXISTS (SELECT FROM fairsched.scheduled_jobs s
                         WHERE s.job_id = j.job_id AND s.ready_at > (SELECT pg_catalog.clock_timestamp()))
                THEN 'scheduled'
            ELSE 'ready'
       END AS state,
       CASE WHEN fairsched.acts_for(j.owner) THEN j.payload END AS payload,
       CASE WHEN fairsched.acts_for(j.owner) THEN r.result END AS result,
       CASE WHEN r.state IS NULL THEN j.error ELSE r.error END AS error,
       COALESCE(j.attempts, 0)
           + (r.state IS NOT DISTINCT FROM 'completed'
              OR EXISTS (SELECT FROM fairsched.open_leases l WHERE l.job_id = j.job_id))::integer AS attempts,
       COALESCE(j.priority, 0) AS priority,
       j.cost,
       j.stream,
       j.stream_index,
       j.submitted_at,
       r.finished_at,
       (SELECT pg_catalog.min(s.ready_at) FROM fairsched.scheduled_jobs s WHERE s.job_id = j.job_id) AS run_at,
       j.quorum,
       j.owner
FROM fairsched.job_records j
LEFT JOIN fairsched.job_results r USING (job_id)
WHERE (SELECT pg_catalog.pg_has_role('fairsched_analyst', 'USAGE')) OR fairsched.acts_for(j.owner);

CALL fairsched.describe('VIEW', 'jobs', 'Jobs: a submitter''s own, or all for an analyst',
    'job_id', 'The job',
    'queue', 'Its queue',
    'state', 'scheduled, ready, leased, completed, failed or cancelled',
    'payload', 'What was submitted; NULL to all but its owner and admins',
    'result', 'What was returned; NULL to all but its owner and admins',
    'error', 'Why it failed, or its latest setback while it is unfinished',
    'attempts', 'Attempts made, counting one under way but none that was released',
    'priority', 'Its head start, in priority steps',
    'cost', 'Its relative size',
    'stream', 'Its stream',
    'stream_index', 'Its number in the stream',
    'submitted_at', 'When it was submitted',
    'finished_at', 'When it completed, failed or was cancelled',
    'run_at', 'When it is due, while it is scheduled',
    'quorum', 'How many accounts must agree on its result',
    'owner', 'The role that submitted it');

CREATE VIEW fairsched.assignments AS
SELECT assignment_id, job_id, queue, stream, cost, node_id, attempt, assigned_at, ended_at, outcome,
       strategy, reason, weight, reputation, recent_jobs_count, standing, place_in_line, in_cooldown, waited,
       account, NULL::timestamptz AS deadline, error
FROM fairsched.ended_leases
UNION ALL
SELECT assignment_id, job_id, queue, stream, cost, node_id, attempt, assigned_at, NULL, NULL,
       strategy, reason, weight, reputation, recent_jobs_count, standing, place_in_line, in_cooldown, waited,
       account, deadline, NULL
FROM fairsched.open_leases;

CALL fairsched.describe('VIEW', 'assignments', 'Every lease that was granted, and why',
    'assignment_id', 'Numbers the grants',
    'job_id', 'The job',
    'queue', 'Its queue',
    'stream', 'Its stream',
    'cost', 'Its cost',
    'node_id', 'The node that leased it',
    'attempt', '1, plus the job''s earlier failures, expiries and rejections',
    'assigned_at', 'When it was granted',
    'ended_at', 'When it ended',
    'outcome', 'NULL while open; pending, completed, failed, expired, released, cancelled, outvoted or rejected',
    'strategy', 'The strategy in force',
    'reason', 'first_in_line, enough_for_all, held_too_long, first_come or untracked',
    'weight', 'The node''s weight then',
    'reputation', 'Its reputation then',
    'recent_jobs_count', 'Its recent jobs, before this one',
    'standing', 'Its standing, before this job; the lowest goes first',
    'place_in_line', '1, plus the nodes ahead of it',
    'in_cooldown', 'Its last job was counting double',
    'waited', 'How long the job had been ready',
    'account', 'The node''s account then',
    'deadline', 'When it expires, while it is open',
    'error', 'What the node reported, or why its result was rejected');

/* The internal tables' columns mean what the view's do. */
DO $$
DECLARE
    c record;
BEGIN
    FOR c IN SELECT t.attrelid::regclass AS relation, t.attname,
                    pg_catalog.col_description(v.attrelid, v.attnum) AS description
             FROM pg_catalog.pg_attribute v
             JOIN pg_catalog.pg_attribute t USING (attname)
             WHERE v.attrelid = 'fairsched.assignments'::regclass
               AND t.attrelid IN ('fairsched.open_leases'::regclass, 'fairsched.ended_leases'::regclass)
    LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN %s.%I IS %L', c.relation, c.attname, c.description);
    END LOOP;
END
$$;

CREATE VIEW fairsched.node_status AS
SELECT n.node_id,
       fairsched.node_health(n.disabled, n.approved, COALESCE(n.quarantined_until, '-infinity'),
                             n.on_probation, n.draining, n.healthy) AS health,
       fairsched.node_weight(n.capacity, n.reputation) AS weight,
       n.in_flight,
       COALESCE(fairsched.decayed(n.recent_jobs_count, n.last_assigned_at), 0) AS recent_jobs_count,
       GREATEST(fairsched.node_last_seen(n.node_id, n.node_key), n.last_assigned_at, n.registered_at)
           AS last_seen_at,
       CASE WHEN n.quarantined_until > pg_catalog.clock_timestamp() THEN n.quarantined_until END
           AS quarantined_until,
       n.disabled_reason,
       n.account,
       n.capacity,
       n.max_in_flight,
       n.reputation
FROM fairsched.nodes n;

CALL fairsched.describe('VIEW', 'node_status', 'Each node''s health and load',
    'node_id', 'The node',
    'health', 'healthy, probation, unhealthy, draining, quarantined, unapproved or disabled',
    'weight', 'Its claim on scarce work',
    'in_flight', 'The leases that it holds',
    'recent_jobs_count', 'Jobs leased, halving every half_life',
    'last_seen_at', 'Its last call; after a restart, at least its last lease',
    'quarantined_until', 'The end of its quarantine, while that lasts',
    'disabled_reason', 'Why an admin disabled it',
    'account', 'Who is credited with its work',
    'capacity', 'Its relative size',
    'max_in_flight', 'The most leases that it may hold',
    'reputation', 'From 0 to 100');

CREATE VIEW fairsched.queue_status AS
WITH clock AS (
    SELECT pg_catalog.clock_timestamp() AS now
), all_queues AS (
    SELECT queue, queue_key, paused FROM fairsched.queues
    UNION ALL
    SELECT 'default', 0, false WHERE NOT EXISTS (SELECT FROM fairsched.queues WHERE queue = 'default')
), leased AS (
    SELECT queue, pg_catalog.count(*) AS leases FROM fairsched.open_leases GROUP BY queue
)
SELECT q.queue,
       q.paused,
       r.copies + s.due AS ready,
       s.later AS scheduled,
       COALESCE(l.leases, 0) AS leased,
       clock.now - LEAST(r.oldest, s.oldest_due) AS oldest_ready_age,
       fairsched.line_length(q.queue_key) AS nodes_waiting
FROM clock
CROSS JOIN all_queues q
LEFT JOIN leased l USING (queue)
CROSS JOIN LATERAL (
    SELECT pg_catalog.count(*) AS copies, pg_catalog.min(ready_at) AS oldest
    FROM fairsched.ready_jobs WHERE queue_key = q.queue_key) r
CROSS JOIN LATERAL (
    SELECT pg_catalog.count(*) FILTER (WHERE ready_at <= clock.now) AS due,
           pg_catalog.count(*) FILTER (WHERE ready_at > clock.now) AS later,
           pg_catalog.min(ready_at) FILTER (WHERE ready_at <= clock.now) AS oldest_due
    FROM fairsched.scheduled_jobs WHERE queue_key = q.queue_key) s;

CALL fairsched.describe('VIEW', 'queue_status', 'Each queue''s backlog; a job with a quorum counts once for each copy',
    'queue', 'The queue',
    'paused', 'It lends nothing',
    'ready', 'Jobs that may be leased now',
    'scheduled', 'Jobs that wait for run_at or a backoff',
    'leased', 'Open leases',
    'oldest_ready_age', 'The longest that a job has been ready',
    'nodes_waiting', 'Nodes in its line');

CREATE VIEW fairsched.stream_status WITH (security_barrier) AS
SELECT s.stream,
       s.next_index AS submitted,
       s.next_index - u.jobs AS finished,
       COALESCE(u.first_index, s.next_index) AS next_unfinished_index,
       s.closed,
       s.first_index,
       s.owner
FROM fairsched.streams s
CROSS JOIN LATERAL (
    SELECT pg_catalog.count(*) AS jobs, pg_catalog.min(j.stream_index) AS first_index
    FROM fairsched.job_records j
    WHERE j.stream = s.stream
      AND NOT EXISTS (SELECT FROM fairsched.job_results r WHERE r.job_id = j.job_id)) u
WHERE (SELECT pg_catalog.pg_has_role('fairsched_analyst', 'USAGE')) OR fairsched.acts_for(s.owner);

CALL fairsched.describe('VIEW', 'stream_status', 'Streams: a submitter''s own, or all for an analyst',
    'stream', 'The stream',
    'submitted', 'Jobs submitted, trimmed ones included',
    'finished', 'Jobs completed, failed or cancelled, trimmed ones included',
    'next_unfinished_index', 'Where results_in_order stops; equal to submitted when all have finished',
    'closed', 'It takes no more jobs',
    'first_index', 'The lowest index that has not been trimmed',
    'owner', 'The role that first submitted to it');

CREATE VIEW fairsched.sweeper_status AS
SELECT fairsched.last_sweep_at() AS last_sweep_at,
       pg_catalog.count(*) AS overdue_leases,
       pg_catalog.clock_timestamp() - pg_catalog.min(deadline) AS oldest_overdue_age
FROM fairsched.open_leases
WHERE deadline < (SELECT pg_catalog.clock_timestamp());

CALL fairsched.describe('VIEW', 'sweeper_status', 'Whether expired leases are being reclaimed',
    'last_sweep_at', 'The end of the last pass; an idle database is visited about once a minute',
    'overdue_leases', 'Open leases that are past their deadline',
    'oldest_overdue_age', 'How far past it the oldest is');

GRANT SELECT ON fairsched.jobs, fairsched.stream_status TO fairsched_submitter, fairsched_analyst;
GRANT SELECT ON fairsched.assignments, fairsched.node_status, fairsched.queue_status, fairsched.sweeper_status
    TO fairsched_analyst;

/* One statement, hence one snapshot: the checks hold under any load. */
CREATE FUNCTION fairsched.check_invariants() RETURNS TABLE (problem text, detail text)
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
WITH queued AS (
    SELECT job_id, queue_key, place FROM fairsched.ready_jobs
    UNION ALL
    SELECT job_id, queue_key, place FROM fairsched.scheduled_jobs
), copies AS (
    SELECT job_id, count(*) FILTER (WHERE NOT answered) AS outstanding
    FROM (SELECT job_id, false FROM queued
          UNION ALL
          SELECT job_id, false FROM fairsched.open_leases
          UNION ALL
          SELECT job_id, true FROM fairsched.job_answers) c (job_id, answered)
    GROUP BY job_id
), job_problems AS (
    SELECT job_id,
           CASE WHEN j.job_id IS NULL THEN 'rows of a missing job'
                WHEN r.job_id IS NOT NULL AND c.job_id IS NOT NULL THEN 'finished job still has copies'
                WHEN r.job_id IS NULL AND COALESCE(c.outstanding, 0) = 0 THEN 'unfinished job has no copy'
                WHEN c.outstanding > j.quorum THEN 'job has more copies than its quorum'
           END AS problem
    FROM fairsched.job_records j
    FULL JOIN fairsched.job_results r USING (job_id)
    FULL JOIN copies c USING (job_id)
)
SELECT problem, format('job %s', job_id) FROM job_problems WHERE problem IS NOT NULL
UNION ALL
SELECT 'job is in the wrong queue or place', format('job %s', job_id)
FROM queued c
JOIN fairsched.job_records j USING (job_id)
LEFT JOIN fairsched.queues q USING (queue)
WHERE c.place <> j.place
   OR c.queue_key IS DISTINCT FROM CASE WHEN j.queue = 'default' THEN 0 ELSE q.queue_key END
UNION ALL
SELECT 'slot count is wrong',
       format('node %s counts %s leases and holds %s',
              COALESCE(n.node_id, l.node_id), COALESCE(n.in_flight, 0), COALESCE(l.leases, 0))
FROM fairsched.nodes n
FULL JOIN (SELECT node_key, min(node_id) AS node_id, count(*) AS leases
           FROM fairsched.open_leases GROUP BY node_key) l USING (node_key)
WHERE COALESCE(n.in_flight, 0) <> COALESCE(l.leases, 0)
UNION ALL
SELECT 'account has two copies of a job', format('job %s, account %s', job_id, account)
FROM (SELECT job_id, account FROM fairsched.open_leases
      UNION ALL
      SELECT job_id, account FROM fairsched.job_answers) c
GROUP BY job_id, account
HAVING count(*) > 1
UNION ALL
SELECT 'answer and log disagree', format('job %s, assignment %s', job_id, assignment_id)
FROM fairsched.job_answers a
FULL JOIN (SELECT job_id, assignment_id FROM fairsched.ended_leases WHERE outcome = 'pending') e
    USING (job_id, assignment_id)
WHERE a.job_id IS NULL OR e.job_id IS NULL
UNION ALL
SELECT 'job was accepted too often', format('job %s, %s times', job_id, e.leases)
FROM (SELECT job_id, count(*) AS leases FROM fairsched.ended_leases WHERE outcome = 'completed' GROUP BY job_id) e
JOIN fairsched.job_records j USING (job_id)
LEFT JOIN fairsched.job_results r USING (job_id)
WHERE e.leases > CASE WHEN r.state = 'completed' THEN j.quorum ELSE 0 END
UNION ALL
SELECT 'stream has a gap or a stray job', format('stream %s', stream)
FROM fairsched.streams s
FULL JOIN (SELECT stream, count(*) AS jobs, min(stream_index) AS first_index, max(stream_index) AS last_index
           FROM fairsched.job_records WHERE stream IS NOT NULL GROUP BY stream) j USING (stream)
WHERE COALESCE(j.jobs, 0) IS DISTINCT FROM s.next_index - s.first_index
   OR j.first_index <> s.first_index
   OR j.last_index <> s.next_index - 1
UNION ALL
SELECT 'idempotency key and job disagree', format('job %s', job_id)
FROM fairsched.job_keys k
FULL JOIN (SELECT job_id, idempotency_key FROM fairsched.job_records WHERE idempotency_key IS NOT NULL) j
    USING (job_id)
WHERE k.idempotency_key IS DISTINCT FROM j.idempotency_key
$$;
COMMENT ON FUNCTION fairsched.check_invariants IS 'Checks the tables against each other; no rows when all is well';
GRANT EXECUTE ON FUNCTION fairsched.check_invariants TO fairsched_admin;

/*
 * What each node did, and how long it was there, by the hour.
 *
 * Only the holder of the sweeper's lock changes usage_totals or deletes from
 * usage_deltas, so nothing here can wait for a row lock.
 *
 * The sweeper keeps its plans while tables go from empty to huge.  Its
 * functions therefore forbid every scan but the one that is meant, and reach a
 * second table only through an array of keys or a subquery with a LIMIT.
 */
CREATE FUNCTION fairsched.start_of(period interval, at timestamptz) RETURNS timestamptz
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN pg_catalog.date_bin(period, at, pg_catalog.to_timestamp(0));
COMMENT ON FUNCTION fairsched.start_of IS 'Internal: the start of the hour or day, in UTC, that holds an instant';

CREATE FUNCTION fairsched.seconds_between(since timestamptz, until timestamptz) RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN pg_catalog.date_part('epoch', until - since);
COMMENT ON FUNCTION fairsched.seconds_between IS 'Internal: the length of a span';

CREATE FUNCTION fairsched.part_within(first_at timestamptz, last_at timestamptz, since timestamptz, until timestamptz)
    RETURNS float8
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN first_at >= since AND last_at < until THEN 1
                WHEN first_at < until AND last_at > since
                    THEN fairsched.seconds_between(GREATEST(first_at, since), LEAST(last_at, until))
                         / fairsched.seconds_between(first_at, last_at)
                ELSE 0
           END;
COMMENT ON FUNCTION fairsched.part_within IS 'Internal: the fraction of a span that lies in a period; 0 for no span';

/*
 * The sweeper may add up restored deltas before pg_restore has loaded the
 * totals.  With this in their keys, its rows cannot collide with those.
 */
CREATE FUNCTION fairsched.installation() RETURNS integer
    LANGUAGE sql STABLE
    RETURN pg_catalog.hashtext((pg_catalog.pg_control_system()).system_identifier::text || ' '
                               || pg_catalog.current_database() || ' ' || 'fairsched'::regnamespace::oid::text);
COMMENT ON FUNCTION fairsched.installation IS 'Internal: tells this database from one that it was restored from';

/* Only the key is indexed, and pages keep some room, so that updates are HOT. */
CREATE TABLE fairsched.usage_totals (
    period_start    timestamptz,
    jobs            bigint NOT NULL DEFAULT 0,
    completed       bigint NOT NULL DEFAULT 0,
    failed          bigint NOT NULL DEFAULT 0,
    expired         bigint NOT NULL DEFAULT 0,
    round_robin     bigint NOT NULL DEFAULT 0,
    held_seconds    float8 NOT NULL DEFAULT 0,
    weight          float8,
    present_seconds float8 NOT NULL DEFAULT 0,
    weight_seconds  float8 NOT NULL DEFAULT 0,
    wanting_seconds float8 NOT NULL DEFAULT 0,
    missed_jobs     float8 NOT NULL DEFAULT 0,
    contested_jobs  float8,
    first_at        timestamptz,
    last_at         timestamptz,
    wanting_from    timestamptz,
    wanting_until   timestamptz,
    installation    integer,
    daily           boolean,
    queue           text,
    node_id         text,
    account         text,
    cost            numeric NOT NULL DEFAULT 0,
    leased_cost     numeric NOT NULL DEFAULT 0,
    PRIMARY KEY (daily, period_start, node_id, queue, account, installation)
) WITH (fillfactor = 85);

CALL fairsched.describe('TABLE', 'usage_totals', 'Internal: the part of node_usage that the sweeper has added up',
    'period_start', 'The hour or day, in UTC',
    'jobs', 'Leases granted in it that have ended',
    'completed', 'Those that were completed',
    'failed', 'Those that failed',
    'expired', 'Those that expired',
    'round_robin', 'How many were granted under weighted_round_robin',
    'held_seconds', 'How long they were held, in all',
    'weight', 'A weight that the node had then',
    'present_seconds', 'How long it was at the queue',
    'weight_seconds', 'That time, multiplied by its weight',
    'wanting_seconds', 'How long it was refused while others were served',
    'missed_jobs', 'Jobs that it asked for and that went to others',
    'contested_jobs', 'At least the jobs that it got while another stood refused; NULL if not known',
    'first_at', 'The start of its presence',
    'last_at', 'The end of its presence',
    'wanting_from', 'The start of its time left wanting',
    'wanting_until', 'The end of its time left wanting',
    'installation', 'Where the row was added up',
    'daily', 'The row is for a day, not an hour',
    'queue', 'The queue',
    'node_id', 'The node',
    'account', 'Its account then',
    'cost', 'The cost of the completed leases',
    'leased_cost', 'The cost of all of them');

CREATE FUNCTION fairsched.fold_usage(batch_size integer) RETURNS bigint
    LANGUAGE plpgsql STRICT
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
AS $$
DECLARE
    batch tid[] := ARRAY(SELECT ctid FROM fairsched.usage_deltas ORDER BY assignment_id LIMIT batch_size);
BEGIN
    IF cardinality(batch) = 0 THEN
        RETURN 0;
    END IF;

    WITH taken AS (
        DELETE FROM fairsched.usage_deltas WHERE ctid = ANY (batch) RETURNING *
    )
    INSERT INTO fairsched.usage_totals AS t
        (daily, period_start, queue, node_id, account, jobs, completed, failed, expired, cost, leased_cost,
         weight, round_robin, held_seconds, installation)
    SELECT false, fairsched.start_of('1 hour', assigned_at), queue, node_id, account,
           sum(jobs), sum(completed), sum(failed), sum(expired),
           sum(completed * cost::numeric), sum(jobs * cost::numeric),
           max(weight), sum(jobs * round_robin::integer), sum(held_seconds), (SELECT fairsched.installation())
    FROM taken
    GROUP BY 2, 3, 4, 5
    ON CONFLICT ON CONSTRAINT usage_totals_pkey DO UPDATE
    SET jobs = t.jobs + excluded.jobs,
        completed = t.completed + excluded.completed,
        failed = t.failed + excluded.failed,
        expired = t.expired + excluded.expired,
        cost = t.cost + excluded.cost,
        leased_cost = t.leased_cost + excluded.leased_cost,
        round_robin = t.round_robin + excluded.round_robin,
        held_seconds = t.held_seconds + excluded.held_seconds;

    RETURN cardinality(batch);
END
$$;
COMMENT ON FUNCTION fairsched.fold_usage IS
    'Internal: moves a batch of usage_deltas into usage_totals, and returns its size';

CREATE FUNCTION fairsched.presence_by_hour(
        first_at timestamptz, last_at timestamptz, present_seconds float8,
        wanting_from timestamptz, wanting_until timestamptz, wanting_seconds float8, missed_jobs float8)
    RETURNS TABLE (period_start timestamptz, first_at timestamptz, last_at timestamptz, present_seconds float8,
                   wanting_from timestamptz, wanting_until timestamptz, wanting_seconds float8, missed_jobs float8)
    LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT since, GREATEST(first_at, since), LEAST(last_at, until),
           present_seconds * fairsched.part_within(first_at, last_at, since, until),
           CASE WHEN wanting > 0 THEN GREATEST(wanting_from, since) END,
           CASE WHEN wanting > 0 THEN LEAST(wanting_until, until) END,
           wanting_seconds * wanting, missed_jobs * wanting
    FROM (SELECT pg_catalog.generate_series(fairsched.start_of('1 hour', first_at), last_at, '1 hour')) s (since),
         LATERAL (SELECT since + '1 hour') u (until),
         LATERAL (SELECT fairsched.part_within(wanting_from, wanting_until, since, until)
                  OFFSET 0) w (wanting);        -- worked out once, not wherever it is used
END;
COMMENT ON FUNCTION fairsched.presence_by_hour IS
    'Internal: divides a span of presence among the hours that it touches';

CREATE FUNCTION fairsched.save_presence(first_seat integer, seats integer) RETURNS void
    LANGUAGE plpgsql STRICT
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off
AS $$
BEGIN
    INSERT INTO fairsched.usage_totals AS t
        (daily, period_start, queue, node_id, account, weight, present_seconds, weight_seconds,
         wanting_seconds, missed_jobs, contested_jobs, first_at, last_at, wanting_from, wanting_until, installation)
    SELECT false, h.period_start, p.queue, n.node_id, n.account, max(p.weight),
           sum(h.present_seconds), sum(h.present_seconds * p.weight), sum(h.wanting_seconds), sum(h.missed_jobs),
           sum(p.contested_jobs), min(h.first_at), max(h.last_at), min(h.wanting_from), max(h.wanting_until),
           (SELECT fairsched.installation())
    FROM fairsched.take_presence(first_seat, seats) p,
         LATERAL (SELECT node_id, account FROM fairsched.nodes WHERE node_key = p.node_key LIMIT 1) n,
         fairsched.presence_by_hour(p.first_at, p.last_at, p.present_seconds,
                                    p.wanting_from, p.wanting_until, p.wanting_seconds, p.missed_jobs) h
    GROUP BY 2, 3, 4, 5
    ON CONFLICT ON CONSTRAINT usage_totals_pkey DO UPDATE
    SET weight = excluded.weight,
        present_seconds = t.present_seconds + excluded.present_seconds,
        weight_seconds = t.weight_seconds + excluded.weight_seconds,
        wanting_seconds = t.wanting_seconds + excluded.wanting_seconds,
        missed_jobs = t.missed_jobs + excluded.missed_jobs,
        contested_jobs = COALESCE(t.contested_jobs, 0) + excluded.contested_jobs,
        first_at = LEAST(t.first_at, excluded.first_at),
        last_at = GREATEST(t.last_at, excluded.last_at),
        wanting_from = LEAST(t.wanting_from, excluded.wanting_from),
        wanting_until = GREATEST(t.wanting_until, excluded.wanting_until);
END
$$;
COMMENT ON FUNCTION fairsched.save_presence IS
    'Internal: moves the presence in a range of shared memory into usage_totals';

CREATE VIEW fairsched.unfolded_usage AS
SELECT assigned_at, queue, node_id, account, weight, jobs, completed, failed, expired, cost, round_robin, held_seconds
FROM fairsched.usage_deltas
UNION ALL
SELECT tally_assigned_at, tally_queue, node_id, tally_account, fairsched.node_weight(capacity, reputation),
       tally_jobs, tally_jobs, 0, 0, tally_cost, tally_round_robin, tally_held_seconds
FROM fairsched.nodes
WHERE tally_jobs > 0;
COMMENT ON VIEW fairsched.unfolded_usage IS
    'Internal: usage_deltas, and the tallies of nodes as the deltas that they will become';

/* A lease is in exactly one of these relations under any snapshot. */
CREATE VIEW fairsched.node_usage AS
SELECT period_start,
       CASE WHEN daily THEN interval '1 day' ELSE interval '1 hour' END AS period,
       queue,
       node_id,
       account,
       pg_catalog.sum(jobs)::bigint AS jobs,
       pg_catalog.sum(completed)::bigint AS completed,
       pg_catalog.sum(failed)::bigint AS failed,
       pg_catalog.sum(expired)::bigint AS expired,
       pg_catalog.sum(cost) AS cost,
       pg_catalog.sum(present_seconds) AS present_seconds,
       pg_catalog.sum(leased_cost) AS leased_cost
FROM (SELECT daily, period_start, queue, node_id, account, jobs, completed, failed, expired,
             cost, leased_cost, present_seconds
      FROM fairsched.usage_totals
      UNION ALL
      SELECT false, fairsched.start_of('1 hour', assigned_at), queue, node_id, account,
             jobs, completed, failed, expired, completed * cost::numeric, jobs * cost::numeric, 0
      FROM fairsched.unfolded_usage
      UNION ALL
      SELECT false, fairsched.start_of('1 hour', assigned_at), queue, node_id, account,
             1, 0, 0, 0, 0, cost::numeric, 0
      FROM fairsched.open_leases) parts
GROUP BY daily, period_start, node_id, queue, account;

CALL fairsched.describe('VIEW', 'node_usage', 'What to credit each node with; the counts and costs are exact',
    'period_start', 'The start of the hour or day, in UTC, in which the leases were granted',
    'period', 'An hour, or a day once the log no longer covers it',
    'queue', 'The queue',
    'node_id', 'The node',
    'account', 'Its account when it leased',
    'jobs', 'Leases granted, open ones included',
    'completed', 'Those whose result stands',
    'failed', 'Those that it failed',
    'expired', 'Those that it let expire',
    'cost', 'The cost of the completed leases',
    'present_seconds', 'How long it was at the queue, saved every few minutes',
    'leased_cost', 'The cost of all the leases');

GRANT EXECUTE ON FUNCTION fairsched.start_of TO fairsched_analyst;
GRANT SELECT ON fairsched.node_usage TO fairsched_analyst;

/*
 * Forgetting the past, a batch at a time.
 *
 * The steps run under the planner settings of apply_retention(), which keep
 * them on their indexes.  They skip a row that another transaction has locked,
 * and each returns the number of rows that it dealt with.
 */
CREATE TABLE fairsched.log_horizons (
    installation   integer PRIMARY KEY,
    complete_since timestamptz NOT NULL
);

CALL fairsched.describe('TABLE', 'log_horizons', 'Internal: how far retention has come; the latest row holds',
    'installation', 'Where it ran',
    'complete_since', 'The log may lack leases that were granted before this');

CREATE FUNCTION fairsched.forget_jobs(job_ids bigint[], cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    locked bigint[] := ARRAY(SELECT job_id FROM fairsched.job_records WHERE job_id = ANY (job_ids)
                             FOR UPDATE SKIP LOCKED);
    forgotten bigint;
BEGIN
    /* A statement of its own, whose snapshot sees a retry or rejection that committed before the lock. */
    WITH results AS (
        DELETE FROM fairsched.job_results
        WHERE job_id = ANY (locked) AND finished_at < cutoff AND NOT in_stream
        RETURNING job_id
    ), records AS (
        DELETE FROM fairsched.job_records WHERE job_id = ANY (ARRAY(SELECT job_id FROM results))
        RETURNING idempotency_key, queue, owner
    ), keys AS (
        DELETE FROM fairsched.job_keys
        WHERE ctid = ANY (ARRAY(SELECT (SELECT k.ctid FROM fairsched.job_keys k
                                        WHERE (k.idempotency_key, k.queue, k.owner)
                                            = (r.idempotency_key, r.queue, r.owner))
                                FROM records r WHERE r.idempotency_key IS NOT NULL))
    )
    SELECT count(*) INTO forgotten FROM records;
    RETURN forgotten;
END
$$;
COMMENT ON FUNCTION fairsched.forget_jobs IS
    'Internal: deletes those of these jobs that finished before the cutoff and are in no stream';

CREATE FUNCTION fairsched.forget_unsuccessful_jobs(batch_size integer, cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
BEGIN
    RETURN fairsched.forget_jobs(ARRAY(SELECT job_id FROM fairsched.job_results
                                       WHERE state <> 'completed' AND NOT in_stream AND finished_at < cutoff
                                       ORDER BY finished_at LIMIT batch_size), cutoff);
END
$$;
COMMENT ON FUNCTION fairsched.forget_unsuccessful_jobs IS 'Internal: deletes old failed and cancelled jobs';

CREATE FUNCTION fairsched.forget_leases(batch_size integer, cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    batch   tid[];
    job_ids bigint[];
    jobs    bigint;
    leases  bigint;
BEGIN
    SELECT array_agg(ctid), array_agg(job_id) FILTER (WHERE stream IS NULL) INTO batch, job_ids
    FROM (SELECT ctid, job_id, stream FROM fairsched.ended_leases
          WHERE assigned_at < cutoff AND ended_at < cutoff AND outcome <> 'pending'
          ORDER BY assigned_at LIMIT batch_size
          FOR UPDATE SKIP LOCKED) old;
    IF batch IS NULL THEN
        RETURN 0;
    END IF;

    jobs := fairsched.forget_jobs(job_ids, cutoff);

    /* Only its last lease leads to a completed job, so that lease stays as long as the job does. */
    DELETE FROM fairsched.ended_leases e
    WHERE ctid = ANY (batch)
      AND (SELECT r.state = 'completed' AND NOT r.in_stream AND r.finished_at <= e.ended_at
           FROM fairsched.job_results r WHERE r.job_id = e.job_id) IS NOT TRUE;
    GET DIAGNOSTICS leases = ROW_COUNT;
    RETURN jobs + leases;
END
$$;
COMMENT ON FUNCTION fairsched.forget_leases IS
    'Internal: deletes old rows of the log, and the jobs that they completed';

CREATE FUNCTION fairsched.forget_events(batch_size integer, cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    forgotten bigint;
BEGIN
    DELETE FROM fairsched.events
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM fairsched.events WHERE at < cutoff
                            ORDER BY at LIMIT batch_size FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS forgotten = ROW_COUNT;
    RETURN forgotten;
END
$$;
COMMENT ON FUNCTION fairsched.forget_events IS 'Internal: deletes old events';

CREATE FUNCTION fairsched.usage_before(of_days boolean, batch_size integer, cutoff timestamptz) RETURNS tid[]
    LANGUAGE plpgsql
AS $$
BEGIN
    RETURN ARRAY(SELECT ctid FROM fairsched.usage_totals WHERE daily = of_days AND period_start < cutoff
                 ORDER BY period_start LIMIT batch_size);
END
$$;
COMMENT ON FUNCTION fairsched.usage_before IS 'Internal: the oldest hourly or daily rows of usage_totals';

CREATE FUNCTION fairsched.forget_usage(batch_size integer, cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    days  tid[] := fairsched.usage_before(true, batch_size, fairsched.start_of('1 day', cutoff));
    batch tid[] := days || fairsched.usage_before(false, batch_size - cardinality(days),
                                                  fairsched.start_of('1 hour', cutoff));
BEGIN
    DELETE FROM fairsched.usage_totals WHERE ctid = ANY (batch);
    RETURN cardinality(batch);
END
$$;
COMMENT ON FUNCTION fairsched.forget_usage IS 'Internal: deletes the usage of periods that ended before the cutoff';

CREATE FUNCTION fairsched.fold_hours(batch_size integer, cutoff timestamptz) RETURNS bigint
    LANGUAGE plpgsql
AS $$
DECLARE
    batch tid[] := fairsched.usage_before(false, batch_size, fairsched.start_of('1 day', cutoff));
BEGIN
    IF cardinality(batch) = 0 THEN
        RETURN 0;
    END IF;

    WITH hours AS (
        DELETE FROM fairsched.usage_totals WHERE ctid = ANY (batch) RETURNING *
    )
    INSERT INTO fairsched.usage_totals AS t
        (daily, period_start, queue, node_id, account, jobs, completed, failed, expired, cost, leased_cost,
         round_robin, held_seconds, weight, present_seconds, weight_seconds, wanting_seconds, missed_jobs,
         contested_jobs, first_at, last_at, wanting_from, wanting_until, installation)
    SELECT true, fairsched.start_of('1 day', period_start), queue, node_id, account,
           sum(jobs), sum(completed), sum(failed), sum(expired), sum(cost), sum(leased_cost),
           sum(round_robin), sum(held_seconds), max(weight),
           sum(present_seconds), sum(weight_seconds), sum(wanting_seconds), sum(missed_jobs),
           sum(contested_jobs), min(first_at), max(last_at), min(wanting_from), max(wanting_until),
           (SELECT fairsched.installation())
    FROM hours
    GROUP BY 2, 3, 4, 5
    ON CONFLICT ON CONSTRAINT usage_totals_pkey DO UPDATE
    SET (jobs, completed, failed, expired, cost, leased_cost)
            = (t.jobs + excluded.jobs, t.completed + excluded.completed, t.failed + excluded.failed,
               t.expired + excluded.expired, t.cost + excluded.cost, t.leased_cost + excluded.leased_cost),
        (round_robin, held_seconds, weight)
            = (t.round_robin + excluded.round_robin, t.held_seconds + excluded.held_seconds,
               COALESCE(excluded.weight, t.weight)),
        (present_seconds, weight_seconds, wanting_seconds, missed_jobs)
            = (t.present_seconds + excluded.present_seconds, t.weight_seconds + excluded.weight_seconds,
               t.wanting_seconds + excluded.wanting_seconds, t.missed_jobs + excluded.missed_jobs),
        contested_jobs = COALESCE(t.contested_jobs + excluded.contested_jobs,
                                  t.contested_jobs, excluded.contested_jobs),
        (first_at, last_at, wanting_from, wanting_until)
            = (LEAST(t.first_at, excluded.first_at), GREATEST(t.last_at, excluded.last_at),
               LEAST(t.wanting_from, excluded.wanting_from), GREATEST(t.wanting_until, excluded.wanting_until));

    RETURN cardinality(batch);
END
$$;
COMMENT ON FUNCTION fairsched.fold_hours IS 'Internal: merges the hourly usage of days that ended before the cutoff';

CREATE FUNCTION fairsched.apply_retention(batch_size integer, log_cutoff timestamptz, usage_cutoff timestamptz)
    RETURNS bigint
    LANGUAGE plpgsql STRICT
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
AS $$
DECLARE
    done bigint := fairsched.fold_hours(batch_size, log_cutoff);
BEGIN
    done := done + fairsched.forget_leases(batch_size, log_cutoff);
    IF done > 0 THEN
        INSERT INTO fairsched.log_horizons AS h VALUES (fairsched.installation(), log_cutoff)
        ON CONFLICT (installation) DO UPDATE SET complete_since = GREATEST(h.complete_since, log_cutoff);
    END IF;

    done := done + fairsched.forget_unsuccessful_jobs(batch_size, log_cutoff);
    done := done + fairsched.forget_events(batch_size, log_cutoff);
    RETURN done + fairsched.forget_usage(batch_size, usage_cutoff);
END
$$;
COMMENT ON FUNCTION fairsched.apply_retention IS
    'Internal: deletes or merges a batch of each kind of old row; 0 when none is left';

/*
 * What each node did in a period, and how long it was there.
 *
 * Whole hours come from the usage totals, and only the odd minutes at either
 * end from the log.  Presence has no log, so there it is prorated.
 */
CREATE TYPE fairsched.period AS (
    since       timestamptz,
    until       timestamptz,
    whole_since timestamptz,
    whole_until timestamptz,
    by_the_hour boolean
);

CALL fairsched.describe('TYPE', 'period', 'Internal: a period, divided between the log and the usage totals',
    'since', 'Its start',
    'until', 'Its end; infinity if it is still going on',
    'whole_since', 'The start of its whole hours',
    'whole_until', 'Their end',
    'by_the_hour', 'It is long enough for dues to be worked out hour by hour');

CREATE FUNCTION fairsched.check_question(since timestamptz, until timestamptz, queue text) RETURNS void
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    IF since IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'since must not be null';
    END IF;
    IF since > until THEN
        RAISE invalid_parameter_value USING MESSAGE = 'since must not be later than until',
            DETAIL = format('The period would run from %s to %s.', since, until);
    END IF;
    IF queue <> 'default'
       AND NOT EXISTS (SELECT FROM fairsched.queues q WHERE q.queue = check_question.queue
                       UNION ALL
                       SELECT FROM fairsched.unfolded_usage d WHERE d.queue = check_question.queue
                       UNION ALL
                       SELECT FROM fairsched.usage_totals t WHERE t.queue = check_question.queue)
    THEN
        RAISE undefined_object USING MESSAGE = format('queue "%s" does not exist', queue),
            HINT = 'Pass NULL to ask about every queue.';
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched.check_question IS 'Internal: refuses a period or a queue that makes no sense';

CREATE FUNCTION fairsched.end_of(period interval, at timestamptz) RETURNS timestamptz
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN fairsched.start_of(period, at - interval '1 microsecond') + period;
COMMENT ON FUNCTION fairsched.end_of IS 'Internal: an instant, rounded up to a whole hour or day in UTC';

/* The day is given in hours, since adding a day would follow the session's time zone. */
CREATE FUNCTION fairsched.grain_at(at timestamptz) RETURNS interval
    LANGUAGE sql STABLE
    RETURN CASE WHEN EXISTS (SELECT FROM fairsched.usage_totals
                             WHERE daily AND period_start = fairsched.start_of('1 day', at))
                THEN interval '24 hours' ELSE interval '1 hour' END;
COMMENT ON FUNCTION fairsched.grain_at IS 'Internal: whether usage is kept by the hour or by the day at an instant';

CREATE FUNCTION fairsched.log_horizon() RETURNS timestamptz
    LANGUAGE sql STABLE
    RETURN (SELECT COALESCE(pg_catalog.max(complete_since), '-infinity') FROM fairsched.log_horizons);
COMMENT ON FUNCTION fairsched.log_horizon IS 'Internal: the log has every lease that was granted since then';

/* An end that the log no longer covers moves outwards, to where the totals can answer for it. */
CREATE FUNCTION fairsched.period_of(since timestamptz, until timestamptz) RETURNS fairsched.period
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    now         timestamptz := clock_timestamp();
    horizon     timestamptz := fairsched.log_horizon();
    whole_since timestamptz;
BEGIN
    since := GREATEST(since, to_timestamp(0));
    IF since >= LEAST(until, now) THEN
        RETURN (now, now, now, now, false);
    END IF;

    IF since < horizon THEN
        since := fairsched.start_of(fairsched.grain_at(since), since);
    END IF;
    IF until IS NULL OR until >= now THEN
        until := 'infinity';
    ELSIF fairsched.start_of('1 hour', until) < horizon THEN
        until := fairsched.end_of(fairsched.grain_at(until), until);
    END IF;

    whole_since := LEAST(fairsched.end_of('1 hour', since), until);
    RETURN (since, until, whole_since, GREATEST(fairsched.start_of('1 hour', until), whole_since),
            LEAST(until, now) - since > interval '2 hours');
END
$$;
COMMENT ON FUNCTION fairsched.period_of IS 'Internal: decides where the figures for a period come from';

CREATE TYPE fairsched.activity AS (
    period_start    timestamptz,
    queue           text,
    node_id         text,
    account         text,
    weight          float8,
    jobs            float8,
    cost            float8,
    round_robin     float8,
    timed_jobs      float8,
    held_seconds    float8,
    present_seconds float8,
    weight_seconds  float8,
    wanting_seconds float8,
    missed_jobs     float8,
    contested_jobs  float8,
    heard           boolean
);

CALL fairsched.describe('TYPE', 'activity', 'Internal: a part of what a node did in a period',
    'period_start', 'The hour or day that the part belongs to',
    'queue', 'The queue',
    'node_id', 'The node',
    'account', 'Its account then, if the source has it',
    'weight', 'A weight that it had then, if the source has it',
    'jobs', 'Leases granted',
    'cost', 'Their cost',
    'round_robin', 'Those granted under weighted_round_robin',
    'timed_jobs', 'Leases of about that time whose duration is known',
    'held_seconds', 'How long those were held, in all',
    'present_seconds', 'How long it was at the queue',
    'weight_seconds', 'That time, multiplied by its weight',
    'wanting_seconds', 'How long it was refused while others were served',
    'missed_jobs', 'Jobs that it asked for and that went to others',
    'contested_jobs', 'As in usage_totals; never prorated, so that it stays an upper bound',
    'heard', 'The part records presence, if only for an instant');

CREATE FUNCTION fairsched.logged_activity(since timestamptz, until timestamptz) RETURNS SETOF fairsched.activity
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT fairsched.start_of('1 hour', since), queue, node_id, NULL::text, NULL::float8, 1::float8, cost,
           (strategy = 'weighted_round_robin')::integer::float8,
           0::float8, 0::float8, 0::float8, 0::float8, 0::float8, 0::float8, NULL::float8, false
    FROM fairsched.ended_leases
    WHERE since < until AND assigned_at >= since AND assigned_at < until;
END;
COMMENT ON FUNCTION fairsched.logged_activity IS 'Internal: the ended leases of a part of one hour, from the log';

CREATE FUNCTION fairsched.unsaved_activity(p fairsched.period) RETURNS SETOF fairsched.activity
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT period_start, u.queue, n.node_id, n.account, u.weight,
           0::float8, 0::float8, 0::float8, 0::float8, 0::float8,
           present_seconds * present, present_seconds * present * u.weight,
           wanting_seconds * wanting, missed_jobs * wanting, contested_jobs, true
    FROM (SELECT queue, node_key, weight, contested_jobs, (p).since AS period_start, first_at, last_at, present_seconds,
                 wanting_from, wanting_until, wanting_seconds, missed_jobs
          FROM fairsched.unsaved_presence()
          WHERE NOT (p).by_the_hour
          UNION ALL
          SELECT s.queue, s.node_key, s.weight, s.contested_jobs, h.*
          FROM fairsched.unsaved_presence() s,
               fairsched.presence_by_hour(s.first_at, s.last_at, s.present_seconds,
                                          s.wanting_from, s.wanting_until, s.wanting_seconds, s.missed_jobs) h
          WHERE (p).by_the_hour AND s.last_at >= (p).since AND s.first_at < (p).until) u
    JOIN fairsched.nodes n USING (node_key),
         LATERAL (SELECT fairsched.part_within(first_at, last_at, (p).since, (p).until),
                         fairsched.part_within(wanting_from, wanting_until, (p).since, (p).until))
             part (present, wanting)
    WHERE present > 0;
END;
COMMENT ON FUNCTION fairsched.unsaved_activity IS 'Internal: the presence in a period that is still in shared memory';

CREATE FUNCTION fairsched.activity_in(p fairsched.period) RETURNS SETOF fairsched.activity
    LANGUAGE sql STABLE
BEGIN ATOMIC
    /* First, since what the sweeper saves after this snapshot is in neither place. */
    SELECT * FROM fairsched.unsaved_activity(p)
    UNION ALL
    SELECT * FROM fairsched.logged_activity((p).since, (p).whole_since)
    UNION ALL
    SELECT * FROM fairsched.logged_activity((p).whole_until, (p).until)
    UNION ALL
    SELECT fairsched.start_of('1 hour', assigned_at), queue, node_id, account, weight, 1, cost,
           (strategy = 'weighted_round_robin')::integer,
           1, GREATEST(fairsched.seconds_between(assigned_at, pg_catalog.statement_timestamp()), 0), 0, 0, 0, 0,
           NULL, false
    FROM fairsched.open_leases
    WHERE assigned_at >= (p).since AND assigned_at < (p).until
    UNION ALL
    SELECT hour, queue, node_id, account, weight, whole.jobs, whole.jobs * cost, whole.jobs * round_robin::integer,
           u.jobs, held_seconds, 0, 0, 0, 0, NULL, false
    FROM fairsched.unfolded_usage u,
         LATERAL (SELECT fairsched.start_of('1 hour', assigned_at)) h (hour),
         LATERAL (SELECT u.jobs * (assigned_at >= (p).whole_since AND assigned_at < (p).whole_until)::integer)
             whole (jobs)
    WHERE assigned_at >= fairsched.start_of('1 hour', (p).since) AND hour < (p).until
    UNION ALL
    SELECT period_start, queue, node_id, account, weight, jobs, leased_cost, round_robin, jobs, held_seconds,
           present_seconds, weight_seconds, wanting_seconds, missed_jobs, contested_jobs, first_at IS NOT NULL
    FROM fairsched.usage_totals
    WHERE daily IN (false, true)        -- leads the index to period_start
      AND period_start >= (p).whole_since AND period_start < (p).whole_until
    UNION ALL
    SELECT period_start, queue, node_id, account, weight, 0, 0, 0, jobs, held_seconds,
           present_seconds * present, weight_seconds * present, wanting_seconds * wanting, missed_jobs * wanting,
           CASE WHEN present > 0 THEN contested_jobs END, present > 0
    FROM (SELECT period_start, queue, node_id, account, weight, jobs, held_seconds,
                 present_seconds, weight_seconds, wanting_seconds, missed_jobs, contested_jobs,
                 fairsched.part_within(first_at, last_at, (p).since, (p).until) AS present,
                 fairsched.part_within(wanting_from, wanting_until, (p).since, (p).until) AS wanting
          FROM fairsched.usage_totals
          WHERE NOT daily
            AND period_start IN (fairsched.start_of('1 hour', (p).since), fairsched.start_of('1 hour', (p).until))
            AND (period_start < (p).whole_since OR period_start >= (p).whole_until)
          OFFSET 0) edge_hours;         -- each part is worked out once
END;
COMMENT ON FUNCTION fairsched.activity_in IS 'Internal: every part of what nodes did in a period';

/*
 * Each node's work beside its due, and the same by tier and by account.
 *
 * The functions that analysts call run as the extension's owner, and fix the
 * search path for the internal ones.
 */
CREATE TYPE fairsched.node_share AS (
    queue           text,
    node_id         text,
    weight          float8,
    jobs            bigint,
    share           float8,
    fair_share      float8,
    work            float8,
    due             float8,
    could_take      float8,
    overserved      boolean,
    neglected       boolean,
    starved         boolean,
    present_seconds float8,
    wanting_seconds float8,
    capacity        float8,
    account         text
);

CALL fairsched.describe('TYPE', 'node_share', 'A node''s work in a period, beside its due',
    'queue', 'The queue',
    'node_id', 'The node',
    'weight', 'Its mean weight while it was there',
    'jobs', 'Leases granted to it, whatever their outcome',
    'share', 'Its work, as a fraction of the queue''s',
    'fair_share', 'Its due, as a fraction of the queue''s work',
    'work', 'The cost of its leases; their number under weighted_round_robin',
    'due', 'The work that its weight and presence earned it, up to could_take',
    'could_take', 'Its work, plus what it asked for in vain and had room for',
    'overserved', 'It got over 1.25 times its due, by more than chance explains',
    'neglected', 'It got under half of its due, and chance does not explain the gap',
    'starved', 'It was due a job or more, and got none',
    'present_seconds', 'How long it was at the queue',
    'wanting_seconds', 'How long it was refused while others were served',
    'capacity', 'Its capacity now; its weight then, if it has been removed',
    'account', 'Its account now, or one that it had');

/* The planner cannot estimate the joins of activity_in(), so it is told to hash them, and given room to. */
CREATE FUNCTION fairsched.shares_in(p fairsched.period, of_queue text) RETURNS fairsched.node_share[]
    AS 'MODULE_PATHNAME', 'fairsched_shares_in_v1' LANGUAGE C STABLE
    SET enable_nestloop = off SET enable_mergejoin = off SET enable_sort = off SET work_mem = '64MB' SET jit = off;
COMMENT ON FUNCTION fairsched.shares_in IS 'Internal: works out every node''s share and fair share in a period';

CREATE FUNCTION fairsched.shares_between(since timestamptz, until timestamptz, queue text)
    RETURNS fairsched.node_share[]
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    PERFORM fairsched.check_question(since, until, queue);
    RETURN fairsched.shares_in(fairsched.period_of(since, until), queue);
END
$$;
COMMENT ON FUNCTION fairsched.shares_between IS 'Internal: shares_in, for the arguments that an analyst gave';

CREATE FUNCTION fairsched.distribution_between(
        since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.node_share
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM pg_catalog.unnest(fairsched.shares_between(since, until, queue));
END;
COMMENT ON FUNCTION fairsched.distribution_between IS
    'Each node''s share and fair share in a period; by default until now, and for every queue';

CREATE TYPE fairsched.tier_share AS (
    queue         text,
    tier          text,
    min_capacity  float8,
    nodes         bigint,
    jobs          bigint,
    share         float8,
    fair_share    float8,
    starved_nodes bigint
);

CALL fairsched.describe('TYPE', 'tier_share', 'The work of nodes of like capacity, beside their due',
    'queue', 'The queue',
    'tier', 'The range of capacities, without its upper end',
    'min_capacity', 'Its lower end, to sort by',
    'nodes', 'Nodes in the tier',
    'jobs', 'Leases granted to them',
    'share', 'The sum of their shares',
    'fair_share', 'The sum of their fair shares',
    'starved_nodes', 'Those that were due a job or more, and got none');

CREATE FUNCTION fairsched.tiers_of(shares fairsched.node_share[]) RETURNS SETOF fairsched.tier_share
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT queue,
           ('{under 1, 1 to 2, 2 to 4, 4 to 8, 8 to 16, 16 and over}'::text[])[band],
           ('{0, 1, 2, 4, 8, 16}'::float8[])[band],
           pg_catalog.count(*), pg_catalog.sum(jobs)::bigint, pg_catalog.sum(share), pg_catalog.sum(fair_share),
           pg_catalog.count(*) FILTER (WHERE starved)
    FROM pg_catalog.unnest(shares),
         LATERAL (SELECT pg_catalog.width_bucket(capacity, '{0, 1, 2, 4, 8, 16}'::float8[])) b (band)
    GROUP BY queue, band
    ORDER BY queue, band;
END;
COMMENT ON FUNCTION fairsched.tiers_of IS 'Internal: adds up shares by capacity tier';

CREATE FUNCTION fairsched.tiers_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.tier_share
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM fairsched.tiers_of(fairsched.shares_between(since, until, queue));
END;
COMMENT ON FUNCTION fairsched.tiers_between IS 'Share and fair share in a period, by capacity tier';

CREATE TYPE fairsched.account_share AS (
    queue         text,
    account       text,
    nodes         bigint,
    jobs          bigint,
    share         float8,
    fair_share    float8,
    starved_nodes bigint
);

CALL fairsched.describe('TYPE', 'account_share', 'The work of an account''s nodes, beside their due',
    'queue', 'The queue',
    'account', 'The account',
    'nodes', 'Its nodes',
    'jobs', 'Leases granted to them',
    'share', 'The sum of their shares',
    'fair_share', 'The sum of their fair shares',
    'starved_nodes', 'Those that were due a job or more, and got none');

CREATE FUNCTION fairsched.accounts_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.account_share
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT s.queue, s.account, pg_catalog.count(*), pg_catalog.sum(s.jobs)::bigint,
           pg_catalog.sum(s.share), pg_catalog.sum(s.fair_share),
           pg_catalog.count(*) FILTER (WHERE s.starved)
    FROM pg_catalog.unnest(fairsched.shares_between(since, until, queue)) s
    GROUP BY s.queue, s.account;
END;
COMMENT ON FUNCTION fairsched.accounts_between IS 'Share and fair share in a period, by account';

GRANT EXECUTE ON FUNCTION fairsched.distribution_between, fairsched.tiers_between, fairsched.accounts_between
    TO fairsched_analyst;

/* How fairly a queue shared its work: the indices and the verdict, for a period or step by step. */
CREATE TYPE fairsched.fairness AS (
    queue            text,
    nodes            bigint,
    jobs             bigint,
    jain_index       float8,
    gini             float8,
    top_node_share   float8,
    top_decile_share float8,
    starved_nodes    bigint,
    verdict          text,
    excess_share     float8,
    neglected_nodes  bigint
);

CALL fairsched.describe('TYPE', 'fairness', 'How fairly a queue shared its work in a period',
    'queue', 'The queue',
    'nodes', 'Nodes that were there, served or not',
    'jobs', 'Leases granted',
    'jain_index', 'Of share / fair_share over the nodes that were due anything; 1 is even',
    'gini', 'Of the same ratios; 0 is even',
    'top_node_share', 'The share of the busiest node',
    'top_decile_share', 'The share of the busiest tenth of the nodes, rounded up',
    'starved_nodes', 'Nodes that were due a job or more, and got none',
    'verdict', 'fair, unfair, concentrated or too_few_jobs',
    'excess_share', 'What over-served nodes took beyond their fair shares',
    'neglected_nodes', 'Nodes that got under half of their due, by more than chance explains');

/* others_could_take is the most that nodes without a majority would have done, had none been refused. */
CREATE FUNCTION fairsched.verdict(
        nodes bigint, jobs bigint, excess_share float8, neglected_nodes bigint, others_could_take float8)
    RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN jobs < 30 THEN 'too_few_jobs'
                WHEN excess_share > 0.1 OR neglected_nodes * 100 >= nodes THEN 'unfair'
                WHEN nodes >= 3 AND others_could_take < 0.5 THEN 'concentrated'
                ELSE 'fair'
           END;
COMMENT ON FUNCTION fairsched.verdict IS 'Internal: judges a queue by its figures';

CREATE FUNCTION fairsched.gini(amounts float8[]) RETURNS float8
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN (SELECT GREATEST((2 * pg_catalog.sum(rank * amount) / NULLIF(pg_catalog.sum(amount), 0) - 1)
                            / pg_catalog.count(*) - 1, 0)
            FROM pg_catalog.unnest(ARRAY(SELECT pg_catalog.unnest(amounts) ORDER BY 1))
                WITH ORDINALITY sorted (amount, rank));
COMMENT ON FUNCTION fairsched.gini IS 'Internal: the Gini coefficient';

CREATE FUNCTION fairsched.top_decile(amounts float8[]) RETURNS float8
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN (SELECT pg_catalog.sum(amount)
            FROM (SELECT pg_catalog.unnest(amounts) ORDER BY 1 DESC
                  LIMIT (pg_catalog.cardinality(amounts) + 9) / 10) top (amount));
COMMENT ON FUNCTION fairsched.top_decile IS 'Internal: the sum of the greatest tenth, rounded up';

CREATE FUNCTION fairsched.fairness_of(shares fairsched.node_share[]) RETURNS SETOF fairsched.fairness
    LANGUAGE plpgsql STABLE SET enable_sort = off SET work_mem = '64MB' SET jit = off
AS $$
BEGIN
    RETURN QUERY
    SELECT queue, nodes, jobs, jain_index, gini, top_node, top_decile, starved,
           fairsched.verdict(nodes, jobs, excess, neglected, others_could_take), excess, neglected
    FROM (SELECT queue, count(*) AS nodes, sum(jobs)::bigint AS jobs,
                 sum(ratio) ^ 2 / NULLIF(count(ratio) * sum(ratio * ratio), 0) AS jain_index,
                 fairsched.gini(array_agg(ratio) FILTER (WHERE fair_share > 0)) AS gini,
                 max(share) AS top_node, fairsched.top_decile(array_agg(share)) AS top_decile,
                 count(*) FILTER (WHERE starved) AS starved, count(*) FILTER (WHERE neglected) AS neglected,
                 COALESCE(sum(share - fair_share) FILTER (WHERE overserved), 0) AS excess,
                 sum(could_take) FILTER (WHERE share <= 0.5) / NULLIF(sum(work), 0) AS others_could_take
          FROM unnest(shares), LATERAL (SELECT share / NULLIF(fair_share, 0)) r (ratio)
          GROUP BY queue) figures
    ORDER BY queue;
END
$$;
COMMENT ON FUNCTION fairsched.fairness_of IS 'Internal: sums up shares, queue by queue';

CREATE FUNCTION fairsched.fairness_between(since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS SETOF fairsched.fairness
    LANGUAGE sql STABLE SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM fairsched.fairness_of(fairsched.shares_between(since, until, queue));
END;
COMMENT ON FUNCTION fairsched.fairness_between IS
    'How fairly each queue shared its work in a period; by default until now';

CREATE FUNCTION fairsched.check_step(since timestamptz, until timestamptz, step interval) RETURNS void
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    max_steps CONSTANT integer := 1000;
BEGIN
    IF step IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'step must not be null';
    END IF;
    IF step <= interval '0' OR step > interval '366 days' OR date_trunc('month', step) <> interval '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'step must be positive and at most 366 days',
            HINT = 'Give it in days or less, since months differ in length.';
    END IF;
    IF since < until - max_steps * step THEN
        RAISE program_limit_exceeded USING MESSAGE = format('a series cannot have more than %s steps', max_steps),
            HINT = 'Ask for a shorter period or a longer step.';
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched.check_step IS 'Internal: refuses a step that cannot divide a period';

CREATE TYPE fairsched.fairness_step AS (
    period_start     timestamptz,
    period_end       timestamptz,
    queue            text,
    nodes            bigint,
    jobs             bigint,
    jain_index       float8,
    gini             float8,
    top_node_share   float8,
    top_decile_share float8,
    starved_nodes    bigint,
    verdict          text,
    excess_share     float8,
    neglected_nodes  bigint
);

CALL fairsched.describe('TYPE', 'fairness_step', 'How fairly a queue shared its work in one step of a series',
    'period_start', 'The start of the step',
    'period_end', 'Its end');

CREATE FUNCTION fairsched.fairness_over_time(
        since timestamptz, until timestamptz DEFAULT NULL, queue text DEFAULT NULL, step interval DEFAULT '1 hour')
    RETURNS SETOF fairsched.fairness_step
    LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 100 SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
DECLARE
    the_end timestamptz := GREATEST(LEAST(until, clock_timestamp()), to_timestamp(0));
    p       fairsched.period;
BEGIN
    PERFORM fairsched.check_question(since, until, queue);
    since := GREATEST(since, to_timestamp(0));
    PERFORM fairsched.check_step(since, the_end, step);

    /* A step that the log no longer covers is widened, and the next one starts where it ends. */
    WHILE since < the_end LOOP
        p := fairsched.period_of(since, LEAST(fairsched.start_of(step, since) + step, until));
        RETURN QUERY
        SELECT p.since, CASE WHEN isfinite(p.until) THEN p.until ELSE the_end END, f.*
        FROM fairsched.fairness_of(fairsched.shares_in(p, fairness_over_time.queue)) f;
        since := p.until;
    END LOOP;
END
$$;
COMMENT ON FUNCTION fairsched.fairness_over_time IS
    'fairness_between for each step of a period; steps start at multiples of their length, in UTC';

GRANT EXECUTE ON FUNCTION fairsched.fairness_between, fairsched.fairness_over_time TO fairsched_analyst;

/* The analytics of the recent past, as views. */
CREATE VIEW fairsched.node_distribution AS
SELECT * FROM fairsched.distribution_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.node_distribution IS 'Each node''s share and fair share in the last hour';

CREATE VIEW fairsched.tier_distribution AS
SELECT * FROM fairsched.tiers_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.tier_distribution IS 'Share and fair share in the last hour, by capacity tier';

CREATE VIEW fairsched.account_distribution AS
SELECT * FROM fairsched.accounts_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.account_distribution IS 'Share and fair share in the last hour, by account';

CREATE VIEW fairsched.fairness_summary AS
SELECT * FROM fairsched.fairness_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.fairness_summary IS 'How fairly each queue shared its work in the last hour';

CREATE VIEW fairsched.fairness_history AS
SELECT * FROM fairsched.fairness_over_time(
    fairsched.start_of('1 hour', pg_catalog.clock_timestamp() - interval '23 hours'));
COMMENT ON VIEW fairsched.fairness_history IS 'How fairly each queue shared its work in each of the last 24 hours';

GRANT SELECT ON fairsched.node_distribution, fairsched.tier_distribution, fairsched.account_distribution,
    fairsched.fairness_summary, fairsched.fairness_history
    TO fairsched_analyst;

/* A column means what it does in the type or table that it comes from. */
DO $$
DECLARE
    c record;
BEGIN
    FOR c IN SELECT t.attrelid::regclass AS relation, t.attname,
                    pg_catalog.col_description(s.attrelid, s.attnum) AS description
             FROM (VALUES ('fairsched.node_distribution'::regclass, 'fairsched.node_share'::regclass),
                          ('fairsched.tier_distribution', 'fairsched.tier_share'),
                          ('fairsched.account_distribution', 'fairsched.account_share'),
                          ('fairsched.fairness_summary', 'fairsched.fairness'),
                          ('fairsched.fairness_history', 'fairsched.fairness_step'),
                          ('fairsched.fairness_history', 'fairsched.fairness'),
                          ('fairsched.fairness_step', 'fairsched.fairness'),
                          ('fairsched.unfolded_usage', 'fairsched.usage_deltas')) pair (target, source)
             JOIN pg_catalog.pg_attribute t ON t.attrelid = pair.target
             JOIN pg_catalog.pg_attribute s ON s.attrelid = pair.source AND s.attname = t.attname
             WHERE pg_catalog.col_description(s.attrelid, s.attnum) IS NOT NULL
    LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN %s.%I IS %L', c.relation, c.attname, c.description);
    END LOOP;
END
$$;

/*
 * How the report writes names, numbers and times.  No format here follows the
 * session's locale, DateStyle or TimeZone.
 */
CREATE FUNCTION fairsched.report_name(name text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT
    RETURN '<bdi>'
           || pg_catalog.regexp_replace(
                  pg_catalog.replace(pg_catalog.replace(pg_catalog.replace(name, '&', '&amp;'), '<', '&lt;'),
                                     '>', '&gt;'),
                  E'[\\x01-\\x1f\\x7f]', '&#xfffd;', 'g')
           || '</bdi>';
COMMENT ON FUNCTION fairsched.report_name IS
    'Internal: a name as HTML text, which can neither add markup nor reverse what follows it';

CREATE FUNCTION fairsched.report_number(amount float8, decimals integer DEFAULT 0) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE(pg_catalog.to_char(amount::numeric, 'FM999,999,999,999,999,999,990'
                                       || pg_catalog.rtrim('.' || pg_catalog.repeat('0', decimals), '.')), '&ndash;');
COMMENT ON FUNCTION fairsched.report_number IS 'Internal: a number with its thousands marked; a dash for NULL';

CREATE FUNCTION fairsched.report_count(amount float8, noun text) RETURNS text
    LANGUAGE sql STABLE
    RETURN fairsched.report_number(amount) || ' ' || noun || CASE WHEN amount = 1 THEN '' ELSE 's' END;
COMMENT ON FUNCTION fairsched.report_count IS 'Internal: so many things, such as "1 job" or "2 jobs"';

CREATE FUNCTION fairsched.report_percent(fraction float8) RETURNS text
    LANGUAGE sql STABLE
    RETURN fairsched.report_number(100 * fraction,
                                   CASE WHEN fraction > 0 AND fraction < 0.9995
                                        THEN LEAST(GREATEST(-1 - pg_catalog.floor(pg_catalog.log(fraction)), 1), 6)
                                        ELSE 0
                                   END::integer) || '%';
COMMENT ON FUNCTION fairsched.report_percent IS 'Internal: a percentage, to two significant digits or more';

CREATE FUNCTION fairsched.report_time(at timestamptz, pattern text DEFAULT 'YYYY-MM-DD HH24:MI:SS') RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.to_char(at AT TIME ZONE 'UTC', pattern);
COMMENT ON FUNCTION fairsched.report_time IS 'Internal: an instant, in UTC';

CREATE FUNCTION fairsched.report_duration(span interval) RETURNS text
    LANGUAGE sql STABLE
    RETURN (SELECT fairsched.report_count(pg_catalog.round(seconds / length), unit)
            FROM pg_catalog.date_part('epoch', span) seconds,
                 (VALUES (86400, 'day'), (3600, 'hour'), (60, 'minute'), (1, 'second'), (0.001, 'millisecond'))
                     units (length, unit)
            WHERE seconds >= 2 * length OR seconds = length OR unit = 'millisecond'
            ORDER BY length DESC
            LIMIT 1);
COMMENT ON FUNCTION fairsched.report_duration IS 'Internal: a span, rounded to its largest unit';

CREATE FUNCTION fairsched.report_verdict(verdict text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format('<span class="verdict %s">%s</span>', verdict, pg_catalog.replace(verdict, '_', ' '));
COMMENT ON FUNCTION fairsched.report_verdict IS 'Internal: a verdict, as a badge';

CREATE FUNCTION fairsched.report_row(VARIADIC cells text[]) RETURNS text
    LANGUAGE sql STABLE
    RETURN '<tr><td>' || pg_catalog.array_to_string(cells, '</td><td>', '') || E'</td></tr>\n';
COMMENT ON FUNCTION fairsched.report_row IS 'Internal: a row of a table';

CREATE FUNCTION fairsched.report_table(class text, headings text[], body text) RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN body IS NULL THEN '<p class="none">None.</p>'
                ELSE pg_catalog.format(E'<div class="scroll"><table class="%s"><thead><tr><th>%s</th></tr></thead>\n'
                                       '<tbody>%s</tbody></table></div>',
                                       class, pg_catalog.array_to_string(headings, '</th><th>'), body)
           END;
COMMENT ON FUNCTION fairsched.report_table IS 'Internal: a table, or a word to say that it has no rows';

CREATE FUNCTION fairsched.report_panel(class text, title text, caption text, body text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format(E'<figure class="%s"><figcaption><h3>%s</h3><p>%s</p></figcaption>\n%s</figure>\n',
                             class, title, caption, body);
COMMENT ON FUNCTION fairsched.report_panel IS 'Internal: a chart or a table under its title';

/*
 * The report's charts and tables.  Each takes the shares of one queue, and has
 * a bounded size however many nodes there are.
 */
CREATE FUNCTION fairsched.report_bar(label text, share float8, fair_share float8, longest float8, overserved boolean)
    RETURNS text
    LANGUAGE sql STABLE
    RETURN fairsched.report_row(
        label,
        pg_catalog.format('<svg class="bar" aria-hidden="true"><rect class="%s" y="3" height="10" rx="2" width="%s%%"/>'
                          '<line x1="%3$s%%" x2="%3$s%%" y2="16"/></svg>',
                          CASE WHEN overserved THEN 'over' ELSE 'got' END,
                          fairsched.report_number(100 * share / longest, 1),
                          fairsched.report_number(100 * fair_share / longest, 1)),
        fairsched.report_percent(share), fairsched.report_percent(fair_share));
COMMENT ON FUNCTION fairsched.report_bar IS 'Internal: a row with a bar for a share, and a mark for the fair share';

/* Past 36 nodes, up to ten whose bars would be visible keep their own rows, and the others form ten groups. */
CREATE FUNCTION fairsched.report_shares(shares fairsched.node_share[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
WITH ranked AS (
    SELECT node_id, share, fair_share, overserved, cardinality(shares) AS nodes,
           (SELECT LEAST(count(*), 10) FROM unnest(shares) WHERE share >= 0.005) AS named,
           row_number() OVER (ORDER BY share DESC, fair_share DESC, node_id COLLATE "C") AS rank
    FROM unnest(shares)
), bars AS (
    SELECT min(rank) AS rank, sum(share) AS share, sum(fair_share) AS fair_share, bool_and(overserved) AS overserved,
           CASE WHEN count(*) = 1 THEN fairsched.report_name(min(node_id COLLATE "C"))
                ELSE format('<i>%s %s</i>', CASE WHEN min(rank) = 1 THEN 'first' ELSE 'next' END,
                            fairsched.report_number(count(*)))
           END AS label,
           max(GREATEST(sum(share), sum(fair_share))) OVER () AS longest
    FROM ranked
    GROUP BY CASE WHEN nodes <= 36 OR rank <= named THEN -rank ELSE (rank - named - 1) * 10 / (nodes - named) END
)
SELECT fairsched.report_panel('shares', 'Share against fair share',
    'Busiest first. The bar is the work that a node got; the mark is what it was due.',
    fairsched.report_table('bars', ARRAY['Node', '', 'Got', 'Due'],
        string_agg(fairsched.report_bar(label, share, fair_share, longest, overserved), '' ORDER BY rank)))
FROM bars
$$;
COMMENT ON FUNCTION fairsched.report_shares IS 'Internal: the chart of share against fair share';

CREATE FUNCTION fairsched.report_tiers(tiers fairsched.tier_share[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel('tiers', 'Small and large nodes', 'The same, for all the nodes of like capacity.',
    fairsched.report_table('bars', ARRAY['Capacity', '', 'Got', 'Due'],
        string_agg(fairsched.report_bar(format('%s <i>%s</i>', tier, fairsched.report_count(nodes, 'node')),
                                        share, fair_share, longest, false), '' ORDER BY min_capacity)))
FROM (SELECT *, max(GREATEST(share, fair_share)) OVER () AS longest FROM unnest(tiers)) t
$$;
COMMENT ON FUNCTION fairsched.report_tiers IS 'Internal: the chart of capacity tiers';

/* Both plots map x and y, from 0 to 1, onto the same frame. */
CREATE FUNCTION fairsched.report_point(x float8, y float8) RETURNS text
    LANGUAGE sql STABLE
    RETURN fairsched.report_number(44 + 344 * x, 1) || ',' || fairsched.report_number(190 - 180 * y, 1);
COMMENT ON FUNCTION fairsched.report_point IS 'Internal: the coordinates of a point in a plot';

CREATE FUNCTION fairsched.report_plot(description text, x_labels text[], y_labels text[], marks text) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT format('<svg class="plot" viewBox="0 0 400 214" role="img" aria-label="%s">'
              '<path class="grid" d="M44,10H388M44,55H388M44,100H388M44,145H388M44,190H388"/>'
              '<g text-anchor="end"><text x="37" y="194">%s</text><text x="37" y="104">%s</text>'
              '<text x="37" y="14">%s</text></g>'
              '<text x="44" y="209">%s</text><text x="216" y="209" text-anchor="middle">%s</text>'
              '<text x="388" y="209" text-anchor="end">%s</text>%s</svg>',
              VARIADIC description || y_labels || x_labels || marks)
$$;
COMMENT ON FUNCTION fairsched.report_plot IS 'Internal: a plot, with three labels on each axis';

CREATE FUNCTION fairsched.report_curve(class text, amounts float8[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
WITH percentiles AS (
    SELECT max(rank) AS rank, sum(amount) AS amount
    FROM unnest(ARRAY(SELECT unnest(amounts) ORDER BY 1)) WITH ORDINALITY sorted (amount, rank)
    GROUP BY (rank - 1) * 200 / cardinality(amounts)
), points AS (
    SELECT rank::float8 / cardinality(amounts) AS x,
           sum(amount) OVER (ORDER BY rank) / sum(amount) OVER () AS y
    FROM percentiles
)
SELECT format('<polyline class="%s" points="%s %s"/>', class, fairsched.report_point(0, 0),
              string_agg(fairsched.report_point(x, y), ' ' ORDER BY x))
FROM points
$$;
COMMENT ON FUNCTION fairsched.report_curve IS 'Internal: a Lorenz curve, of 200 points at most';

CREATE FUNCTION fairsched.report_lorenz(shares fairsched.node_share[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel('lorenz', 'Lorenz curve',
    'Nodes from the least served to the most, and the running total of what they got. The diagonal is even.',
    fairsched.report_plot('Lorenz curve', '{least served, nodes, most served}', '{0%, 50%, 100%}',
        '<path class="even" d="M44,190L388,10"/>'
        || fairsched.report_curve('plain', array_agg(share))
        || fairsched.report_curve('main', array_agg(share / fair_share) FILTER (WHERE fair_share > 0)))
    || '<p class="legend"><span class="main">work for each unit due</span> <span class="plain">work alone</span></p>')
FROM unnest(shares)
$$;
COMMENT ON FUNCTION fairsched.report_lorenz IS 'Internal: the chart of Lorenz curves';

CREATE FUNCTION fairsched.report_history(steps fairsched.fairness_step[], step interval) RETURNS text
    LANGUAGE sql STABLE
AS $$
WITH axis AS (
    SELECT min(period_start) AS since, max(period_end) AS until, max(jobs)::float8 AS most_jobs,
           CASE WHEN step >= '1 day' THEN 'YYYY-MM-DD' WHEN step >= '1 hour' THEN 'MM-DD HH24:MI'
                ELSE 'HH24:MI:SS' END AS pattern
    FROM unnest(steps)
), points AS (
    SELECT s.*, s.jobs / a.most_jobs AS height,
           fairsched.part_within(a.since, a.until, a.since, s.period_start) AS x,
           fairsched.part_within(a.since, a.until, s.period_start, s.period_end) AS width
    FROM unnest(steps) s, axis a
), columns AS (
    SELECT string_agg(format('<path class="jobs" d="M%s L%s %s %sZ"/>',
                             fairsched.report_point(x + 0.1 * width, 0),
                             fairsched.report_point(x + 0.1 * width, 0.4 * height),
                             fairsched.report_point(x + 0.9 * width, 0.4 * height),
                             fairsched.report_point(x + 0.9 * width, 0)), '') AS bars
    FROM points
), judged AS (
    SELECT format('<polyline class="trend" points="%s"/>', string_agg(at, ' ' ORDER BY x)) AS trend,
           string_agg(format('<circle class="%s" r="4" transform="translate(%s)"><title>%s: %s, %s</title></circle>',
                             verdict, at, fairsched.report_time(period_start), fairsched.report_count(jobs, 'job'),
                             fairsched.report_number(jain_index, 2)), '') AS dots,
           string_agg(DISTINCT format('<span class="dot %1$s">%1$s</span>', verdict), ' ') AS legend
    FROM points, fairsched.report_point(x + width / 2, jain_index) at
    WHERE verdict <> 'too_few_jobs'
)
SELECT fairsched.report_panel('history', 'Fairness over time',
    format('Jain&rsquo;s index in steps of %s; 1 is even. Columns show the jobs, at most %s.',
           fairsched.report_duration(step), fairsched.report_number(most_jobs)),
    fairsched.report_plot('Fairness over time',
        ARRAY[fairsched.report_time(since, pattern), 'UTC', fairsched.report_time(until, pattern)], '{0, 0.5, 1}',
        concat(bars, trend, dots))
    || format('<p class="legend">%s</p>', COALESCE(legend, 'No step had enough jobs to judge.')))
FROM axis, columns, judged
$$;
COMMENT ON FUNCTION fairsched.report_history IS 'Internal: the chart of fairness over time, from steps that had jobs';

CREATE FUNCTION fairsched.report_extremes(shares fairsched.node_share[], class text, direction integer) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel(class, format('Most %s-served', class),
    format('The nodes furthest %s their due, in units of work.', CASE WHEN direction > 0 THEN 'above' ELSE 'below' END),
    fairsched.report_table('list', ARRAY['Node', 'Weight', 'Got', 'Due'],
        string_agg(fairsched.report_row(fairsched.report_name(node_id), fairsched.report_number(weight, 2),
                                        fairsched.report_number(work, 1), fairsched.report_number(due, 1)),
                   '' ORDER BY gap DESC, node_id)))
FROM (SELECT node_id, weight, work, due, direction * (work - due) AS gap
      FROM unnest(shares)
      WHERE direction * (work - due) > 0.01 * due
      ORDER BY gap DESC, node_id
      LIMIT 8) worst
$$;
COMMENT ON FUNCTION fairsched.report_extremes IS 'Internal: the table of the most over-served (1) or under-served (-1)';

CREATE FUNCTION fairsched.report_reason(reason text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE reason WHEN 'first_in_line' THEN 'no waiting node had a better claim'
                       WHEN 'enough_for_all' THEN 'there was enough for those ahead too'
                       WHEN 'held_too_long' THEN 'the node that was owed it did not come'
                       WHEN 'first_come' THEN 'it asked first'
                       WHEN 'untracked' THEN 'the line had no room to track it'
                       ELSE fairsched.report_name(reason)
           END;
COMMENT ON FUNCTION fairsched.report_reason IS 'Internal: why a node got a job, in words';

CREATE FUNCTION fairsched.report_grants(grants fairsched.assignments[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel('grants', 'Why these jobs went to these nodes',
    'The last grants of the period. The lowest standing goes first. '
    'For any other job: <code>SELECT * FROM fairsched.assignments WHERE job_id = &hellip;</code>',
    fairsched.report_table('list', ARRAY['Job', 'Node', 'Because', 'Weight', 'Standing', 'Place', 'Job waited'],
        string_agg(fairsched.report_row(job_id::text, fairsched.report_name(node_id), fairsched.report_reason(reason),
                                        fairsched.report_number(weight, 2), fairsched.report_number(standing, 2),
                                        fairsched.report_number(place_in_line), fairsched.report_duration(waited)),
                   '' ORDER BY assigned_at DESC, assignment_id DESC)))
FROM unnest(grants[:6])
$$;
COMMENT ON FUNCTION fairsched.report_grants IS 'Internal: the table of the latest grants';

/* The report's verdict and its four answers, in plain words. */
CREATE FUNCTION fairsched.report_headline(verdict text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE verdict WHEN 'fair' THEN 'Work was shared fairly'
                        WHEN 'unfair' THEN 'Work was not shared fairly'
                        WHEN 'concentrated' THEN 'One node did most of the work'
                        WHEN 'too_few_jobs' THEN 'Too few jobs to judge'
                        ELSE 'Nothing happened in this period'
           END;
COMMENT ON FUNCTION fairsched.report_headline IS 'Internal: a verdict, as a headline';

CREATE FUNCTION fairsched.report_grounds(f fairsched.fairness) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT format('%s asked for work, and %s went out. ',
              fairsched.report_count(f.nodes, 'node'), fairsched.report_count(f.jobs, 'job'))
       || CASE f.verdict
              WHEN 'fair' THEN 'The work followed their weights, as far as they were there to take it.'
              WHEN 'concentrated' THEN 'The busiest did not take its work from the others: they asked for little more.'
              WHEN 'too_few_jobs' THEN 'With so few, luck outweighs any policy.'
              ELSE concat_ws(' ',
                  CASE WHEN f.excess_share > 0 THEN
                      format('%s of the work went to nodes that already had their due, while others were left wanting.',
                             fairsched.report_percent(f.excess_share)) END,
                  CASE WHEN f.neglected_nodes > 0 THEN
                      format('%s got less than half of what was due.',
                             fairsched.report_count(f.neglected_nodes, 'node')) END)
          END
$$;
COMMENT ON FUNCTION fairsched.report_grounds IS 'Internal: the grounds for a verdict';

CREATE FUNCTION fairsched.report_answer(question text, tone text, answer text, grounds text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format(E'<div class="answer"><h3>%s</h3><p><b class="%s">%s</b> %s</p></div>\n',
                             question, tone, answer, grounds);
COMMENT ON FUNCTION fairsched.report_answer IS 'Internal: a question and its answer; the tone is a verdict';

CREATE FUNCTION fairsched.report_on_time(steps fairsched.fairness_step[], step interval) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_answer('Were jobs spread evenly over time?', tone, answer, grounds)
FROM (SELECT count(*) AS judged, count(*) FILTER (WHERE verdict = 'fair') AS fair,
             count(*) FILTER (WHERE verdict = 'unfair') AS unfair, min(jain_index) AS lowest
      FROM unnest(steps) WHERE verdict <> 'too_few_jobs') s,
     format('Sharing was fair in %s of the %s of %s that had enough jobs to judge. '
            'Jain&rsquo;s index was %s at its lowest.',
            fair, fairsched.report_count(judged, 'step'), fairsched.report_duration(step),
            fairsched.report_number(lowest, 2)) tally,
     LATERAL (VALUES (1, judged = 0, 'too_few_jobs', 'Too early to say.', 'No step had enough jobs to judge.'),
                     (2, fair = judged, 'fair', 'Yes.', tally),
                     (3, unfair = 0, 'concentrated', 'No, but not unfairly.', 'At times one node did most. ' || tally),
                     (4, 4 * unfair <= judged, 'concentrated', 'Mostly.', tally),
                     (5, true, 'unfair', 'No.', tally)) cases (rank, applies, tone, answer, grounds)
WHERE applies
ORDER BY rank
LIMIT 1
$$;
COMMENT ON FUNCTION fairsched.report_on_time IS 'Internal: were jobs spread evenly over time?';

CREATE FUNCTION fairsched.report_on_monopoly(shares fairsched.node_share[], f fairsched.fairness) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_answer('Did any node monopolise the work?', tone, answer,
           format('The busiest, %s, did %s of it and was due %s.', fairsched.report_name(node_id),
                  fairsched.report_percent(share), fairsched.report_percent(fair_share)))
FROM (SELECT * FROM unnest(shares) ORDER BY share DESC, fair_share DESC, node_id COLLATE "C" LIMIT 1) top,
     LATERAL (VALUES (1, f.verdict = 'too_few_jobs', f.verdict, 'Too early to say.'),
                     (2, f.nodes = 1, 'fair', 'It was alone.'),
                     (3, overserved AND share > 0.5, 'unfair', 'Yes.'),
                     (4, f.verdict = 'unfair' AND f.excess_share > 0.1, 'unfair', 'Some took too much.'),
                     (5, f.verdict = 'concentrated', f.verdict, 'One did most.'),
                     (6, true, 'fair', 'No.')) cases (rank, applies, tone, answer)
WHERE applies
ORDER BY rank
LIMIT 1
$$;
COMMENT ON FUNCTION fairsched.report_on_monopoly IS 'Internal: did any node monopolise the work?';

/* Small means no heavier than the median.  The over-served are left out, or they would hide the plight of the rest. */
CREATE FUNCTION fairsched.report_on_small_nodes(shares fairsched.node_share[], f fairsched.fairness) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_answer('Did small, healthy nodes get their share?', tone, answer,
           CASE WHEN served IS NULL THEN 'None asked for work that went to another.'
                ELSE format('The %s of capacity %s or less%s got %s of their due, and %s went without.',
                            fairsched.report_count(nodes, 'node'), trim_scale(round(capacity::numeric, 2)),
                            CASE WHEN f.excess_share > 0 THEN ' that took no excess' END,
                            fairsched.report_percent(served),
                            CASE WHEN starved = 0 THEN 'none' ELSE fairsched.report_number(starved) END)
           END)
FROM (SELECT count(*) AS nodes, max(capacity) AS capacity, sum(work) / NULLIF(sum(due), 0) AS served,
             count(*) FILTER (WHERE starved) AS starved, count(*) FILTER (WHERE neglected) AS neglected
      FROM unnest(shares)
      WHERE NOT overserved
        AND capacity <= (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY capacity)
                         FROM unnest(shares) WHERE NOT overserved)) small,
     LATERAL (VALUES (1, f.verdict = 'too_few_jobs', f.verdict, 'Too early to say.'),
                     (2, served < 0.75, 'unfair', 'No.'),
                     (3, served < 0.9 OR neglected > 0, 'concentrated', 'Mostly.'),
                     (4, true, 'fair', 'Yes.')) cases (rank, applies, tone, answer)
WHERE applies
ORDER BY rank
LIMIT 1
$$;
COMMENT ON FUNCTION fairsched.report_on_small_nodes IS 'Internal: did small nodes get their share?';

CREATE FUNCTION fairsched.report_on_reasons(grants fairsched.assignments[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_answer('Why did a job go to its node?', 'plain',
           CASE WHEN count(*) = 0 THEN 'The log has moved on.' ELSE 'Each grant records why.' END,
           CASE WHEN count(*) = 0 THEN 'It no longer holds the grants of this period.'
                ELSE format('Of the last %s: %s.', fairsched.report_number(cardinality(grants)),
                            string_agg(format('%s because %s', fairsched.report_percent(part),
                                              fairsched.report_reason(reason)), '; ' ORDER BY part DESC, reason))
           END)
FROM (SELECT reason, count(*)::float8 / cardinality(grants) AS part FROM unnest(grants) GROUP BY reason) reasons
$$;
COMMENT ON FUNCTION fairsched.report_on_reasons IS 'Internal: why did jobs go to their nodes?';

CREATE FUNCTION fairsched.report_figures(f fairsched.fairness) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT format(E'<dl class="figures">%s</dl>\n',
              string_agg(format('<div><dt>%s</dt><dd>%s</dd></div>', label, figure), '' ORDER BY rank))
FROM (VALUES (1, 'Jobs', fairsched.report_number(f.jobs)),
             (2, 'Nodes', fairsched.report_number(f.nodes)),
             (3, 'Jain&rsquo;s index <i>1 is even</i>', fairsched.report_number(f.jain_index, 3)),
             (4, 'Gini <i>0 is even</i>', fairsched.report_number(f.gini, 3)),
             (5, 'Busiest tenth', fairsched.report_percent(f.top_decile_share)),
             (6, 'Starved nodes', fairsched.report_number(f.starved_nodes))) figures (rank, label, figure)
$$;
COMMENT ON FUNCTION fairsched.report_figures IS 'Internal: the strip of a queue''s main figures';

/* The report's style sheet.  A verdict's name is also the class that gives its colour. */
CREATE FUNCTION fairsched.report_style() RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN $css$
:root { color-scheme: light dark; --page: #f5f6f8; --panel: #fff; --ink: #1a2029; --soft: #586272; --rule: #dfe3e9;
  --main: #2c68c8; --good: #15744a; --warn: #955d00; --bad: #c1362b }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151b; --panel: #1a2029; --ink: #e7ebf0; --soft: #9aa5b5; --rule: #303947;
    --main: #6ea4f7; --good: #56c793; --warn: #e7b355; --bad: #f7857a } }
.fair { --tone: var(--good) } .concentrated { --tone: var(--warn) }
.unfair { --tone: var(--bad) } .too_few_jobs { --tone: var(--soft) }

* { box-sizing: border-box; margin: 0 }
body { max-width: 66rem; margin: auto; padding: 2.25rem clamp(.75rem, 3vw, 2rem); background: var(--page);
  color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums }
h1 { margin: .3rem 0 .5rem; font-size: clamp(1.6rem, 5vw, 2.4rem); line-height: 1.2; letter-spacing: -.02em }
h2 { margin-bottom: .3rem; font-size: 1.3rem }
h3 { font-size: 1rem; font-weight: 600 }
i { color: var(--soft); font-style: normal; font-weight: 400 }
code { font-size: .92em }
bdi { overflow-wrap: anywhere }
header p, footer, figcaption p, .none, .legend, dt { color: var(--soft); font-size: .85rem }
header time { white-space: nowrap }
section + section, figure + section { margin-top: 3rem }
footer { max-width: 48rem; margin-top: 2rem }
.grounds { max-width: 48rem; margin-bottom: 1.5rem; font-size: 1.08rem }
.verdict { padding: .12em .7em; border-radius: 1em; background: var(--tone); color: var(--panel);
  font-size: .85rem; font-weight: 600; letter-spacing: 0; vertical-align: middle; white-space: nowrap }

.answers, .charts { display: grid; gap: .9rem; grid-template-columns: minmax(0, 1fr) }
.answer, figure, .figures { padding: 1rem 1.15rem; border: 1px solid var(--rule); border-radius: .6rem;
  background: var(--panel) }
.answer p { margin-top: .2rem; font-size: .93rem }
.answer b { color: var(--tone, var(--ink)) }
.figures { display: grid; grid-template-columns: repeat(2, 1fr); gap: .7rem; margin: .9rem 0 }
.figures div { display: flex; flex-direction: column-reverse; justify-content: flex-end }
dd { font-size: 1.45rem; font-weight: 600; line-height: 1.25 }
dt i::before { content: "\b7\a0" }
figcaption { margin-bottom: .7rem }
@media (min-width: 46rem) {
  .answers, .charts { grid-template-columns: repeat(2, minmax(0, 1fr)) }
  .figures { grid-template-columns: repeat(6, auto) }
  .many .shares { grid-row: span 2 } .many .shares td { padding-block: .2rem }
  .many .tiers, .grants { grid-column: 1 / -1 } }

.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: .85rem }
th { color: var(--soft); font-weight: 400 }
th, td { padding: .1rem 0 .1rem .7rem; text-align: right; white-space: nowrap }
th:first-child, td:first-child { padding-left: 0; text-align: left }
.grants th:nth-child(-n+3), .grants td:nth-child(-n+3) { text-align: left }
td bdi { display: block; max-width: min(11rem, 24vw); overflow: hidden; text-overflow: ellipsis }
.list td { padding-block: .25rem; border-top: 1px solid var(--rule) }
.bars td:nth-child(2) { width: 100% }
.tiers i { display: block; margin-top: -.25rem; font-size: .75rem }

svg { display: block; width: 100%; overflow: visible }
.bar { height: 16px } .bar line { stroke: var(--ink); stroke-width: 2 }
.bar .got { fill: var(--main) } .bar .over { fill: var(--bad) }
.plot text { fill: var(--soft); font-size: 11.5px }
.plot polyline { fill: none; stroke-width: 2; stroke-linejoin: round }
.plot circle { fill: var(--tone); stroke: var(--panel); stroke-width: 1.5 }
.plot .grid { stroke: var(--rule) } .plot .even { stroke: var(--soft); stroke-dasharray: 2 4 }
.plot .main { stroke: var(--main); stroke-width: 2.5 } .plot .trend { stroke: var(--soft); stroke-width: 1.5 }
.plot .plain { stroke: var(--soft); stroke-width: 1.25 } .plot .jobs { fill: var(--main); opacity: .2 }
.legend { margin-top: .4rem; text-align: center }
.legend span { margin: 0 .4rem; white-space: nowrap }
.legend span::before { content: ""; display: inline-block; width: 1.1em; height: 2px; margin-right: .4em;
  background: var(--tone, var(--soft)); vertical-align: middle }
.legend .main::before { height: 3px; background: var(--main) }
.legend .dot::before { width: .6em; height: .6em; border-radius: 50% }
$css$;
COMMENT ON FUNCTION fairsched.report_style IS 'Internal: the report''s style sheet';

/* The report: one HTML page that needs no script and no network. */

/* The totals find the hours, and the log, while it lasts, the instants within them. */
CREATE FUNCTION fairsched.report_busy_span(
        p fairsched.period, of_queue text, OUT since timestamptz, OUT until timestamptz)
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    SELECT GREATEST(min(period_start), p.since),
           LEAST(max(period_start + period), p.until, clock_timestamp())
    INTO since, until
    FROM fairsched.node_usage
    WHERE queue = of_queue AND period_start >= fairsched.start_of('1 hour', p.since) AND period_start < p.until
      AND jobs > 0;

    IF since >= fairsched.log_horizon() THEN
        SELECT COALESCE(min(assigned_at), since), COALESCE(max(assigned_at) + interval '1 microsecond', until)
        INTO since, until
        FROM fairsched.assignments
        WHERE queue = of_queue AND assigned_at >= since AND assigned_at < until;
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched.report_busy_span IS
    'Internal: the part of a period from a queue''s first grant to its last';

/* Up to 24 steps, but fewer when that would leave a node under five jobs in each. */
CREATE FUNCTION fairsched.report_step(span interval, f fairsched.fairness) RETURNS interval
    LANGUAGE sql STABLE
AS $$
SELECT COALESCE(min(step), '360 days')
FROM unnest('{1s, 2s, 3s, 5s, 10s, 15s, 30s, 1min, 2min, 3min, 5min, 10min, 15min, 30min,
              1h, 2h, 3h, 6h, 12h, 1d, 2d, 7d, 14d, 30d, 90d}'::interval[]) step
WHERE step * LEAST(GREATEST(f.jobs / GREATEST(5 * f.nodes, 60), 4), 24) >= span
$$;
COMMENT ON FUNCTION fairsched.report_step IS 'Internal: a round step for the chart of fairness over time';

CREATE FUNCTION fairsched.report_findings(p fairsched.period, f fairsched.fairness, shares fairsched.node_share[])
    RETURNS text
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    busy   record := fairsched.report_busy_span(p, f.queue);
    step   interval := fairsched.report_step(busy.until - busy.since, f);
    steps  fairsched.fairness_step[] := ARRAY(
        SELECT s FROM fairsched.fairness_over_time(busy.since, busy.until, f.queue, step) s WHERE s.jobs > 0);
    grants fairsched.assignments[] := ARRAY(
        SELECT a FROM fairsched.assignments a
        WHERE a.queue = f.queue AND a.assigned_at >= busy.since AND a.assigned_at < busy.until
        ORDER BY a.assigned_at DESC LIMIT 1000);
BEGIN
    /* Steps that the log no longer covers come out longer than was asked. */
    step := GREATEST(step, (SELECT min(period_end - period_start) FROM unnest(steps)));

    RETURN concat(
        '<div class="answers">',
        fairsched.report_on_time(steps, step), fairsched.report_on_monopoly(shares, f),
        fairsched.report_on_small_nodes(shares, f), fairsched.report_on_reasons(grants),
        '</div>', fairsched.report_figures(f),
        format('<div class="charts %s">', CASE WHEN f.nodes > 12 THEN 'many' ELSE 'few' END),
        fairsched.report_shares(shares), fairsched.report_lorenz(shares), fairsched.report_history(steps, step),
        fairsched.report_tiers(ARRAY(SELECT t FROM fairsched.tiers_of(shares) t)),
        fairsched.report_extremes(shares, 'over', 1), fairsched.report_extremes(shares, 'under', -1),
        fairsched.report_grants(grants), '</div>');
END
$$;
COMMENT ON FUNCTION fairsched.report_findings IS 'Internal: the answers and charts for a queue that had jobs';

CREATE FUNCTION fairsched.report_sections(
        p fairsched.period, queues fairsched.fairness[], shares fairsched.node_share[])
    RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT string_agg(
    format(E'<section>%s<p class="grounds">%s</p>\n%s</section>\n',
           CASE WHEN cardinality(queues) > 1
                THEN format('<h2>Queue %s %s</h2>', fairsched.report_name(f.queue), fairsched.report_verdict(f.verdict))
           END,
           fairsched.report_grounds(f),
           CASE WHEN f.jobs > 0
                THEN fairsched.report_findings(p, f, ARRAY(SELECT s FROM unnest(shares) s WHERE s.queue = f.queue))
           END), '')
FROM unnest(queues[:5]) f
$$;
COMMENT ON FUNCTION fairsched.report_sections IS 'Internal: a section for each of the first five queues';

CREATE FUNCTION fairsched.report_queues(queues fairsched.fairness[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_panel('queues', fairsched.report_count(cardinality(queues), 'queue'),
    'The headline is for the worst of them. Up to 50 are listed, worst first, and up to five are set out below.',
    fairsched.report_table('list', ARRAY['Queue', 'Verdict', 'Jobs', 'Nodes', 'Jain&rsquo;s index'],
        string_agg(fairsched.report_row(fairsched.report_name(queue), fairsched.report_verdict(verdict),
                                        fairsched.report_number(jobs), fairsched.report_number(nodes),
                                        fairsched.report_number(jain_index, 3)), '')))
FROM unnest(queues[:50])
$$;
COMMENT ON FUNCTION fairsched.report_queues IS 'Internal: the table of queues';

CREATE FUNCTION fairsched.report_page(scope text, verdict text, body text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format($html$<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>fairsched: %1$s</title>
<style>%2$s</style>
</head>
<body>
<header><p>Fairness report &middot; %3$s</p><h1>%1$s %4$s</h1></header>
<main>%5$s</main>
<footer>Work is the cost of the jobs that a node leased, or their number under weighted round robin. A node&rsquo;s
due follows its weight and the time that it was there, and never exceeds what it asked for and had room for. With
only a few jobs for each node, the indices look uneven however fair the sharing; the verdict allows for that.</footer>
</body>
</html>$html$,
        fairsched.report_headline(verdict), fairsched.report_style(), scope,
        CASE WHEN verdict IS NOT NULL THEN fairsched.report_verdict(verdict) END, body);
COMMENT ON FUNCTION fairsched.report_page IS 'Internal: the page around the report''s body';

CREATE FUNCTION fairsched.report(
        since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, queue text DEFAULT NULL)
    RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan SET jit = off SET TimeZone = 'UTC'
AS $$
DECLARE
    the_end timestamptz := LEAST(until, clock_timestamp());
    p       fairsched.period;
    shares  fairsched.node_share[];
    queues  fairsched.fairness[];
BEGIN
    since := COALESCE(since, LEAST(GREATEST(the_end, to_timestamp(0)) - interval '1 hour', the_end));
    PERFORM fairsched.check_question(since, until, queue);

    p := fairsched.period_of(since, until);
    shares := fairsched.shares_in(p, queue);
    queues := ARRAY(SELECT f FROM fairsched.fairness_of(shares) f
                    ORDER BY array_position('{unfair, concentrated, fair}', f.verdict), f.jobs DESC, f.queue);

    RETURN fairsched.report_page(
        concat('queue ' || fairsched.report_name(CASE WHEN cardinality(queues) = 1 THEN queues[1].queue ELSE queue END)
                        || ' &middot; ',
               format('<time>%s</time> to <time>%s UTC</time>', fairsched.report_time(p.since),
                      fairsched.report_time(CASE WHEN isfinite(p.until) THEN p.until ELSE the_end END))),
        queues[1].verdict,
        CASE cardinality(queues)
            WHEN 0 THEN '<p class="grounds">No node asked for work, and no job went out.</p>'
            WHEN 1 THEN fairsched.report_sections(p, queues, shares)
            ELSE fairsched.report_queues(queues) || fairsched.report_sections(p, queues, shares)
        END);
END
$$;
COMMENT ON FUNCTION fairsched.report IS
    'A self-contained HTML page on how fairly work was shared; by default in the last hour, for every queue';
GRANT EXECUTE ON FUNCTION fairsched.report TO fairsched_analyst;

DROP PROCEDURE fairsched.describe;

/* Nothing is for PUBLIC, and every table and sequence holds data that pg_dump must keep. */
DO $$
DECLARE
    member record;
BEGIN
    FOR member IN
        SELECT d.objid, d.classid = 'pg_catalog.pg_proc'::regclass AS is_routine, c.relkind
        FROM pg_catalog.pg_depend d
        JOIN pg_catalog.pg_extension e ON d.refclassid = e.tableoid AND d.refobjid = e.oid
        LEFT JOIN pg_catalog.pg_class c ON d.classid = c.tableoid AND d.objid = c.oid
        WHERE e.extname = 'fairsched' AND d.deptype = 'e'
        ORDER BY d.objid
    LOOP
        IF member.is_routine THEN
            EXECUTE pg_catalog.format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', member.objid::regprocedure);
        ELSIF member.relkind IN ('r', 'S') THEN
            PERFORM pg_catalog.pg_extension_config_dump(member.objid::regclass, '');
        END IF;
    END LOOP;
END
$$;
