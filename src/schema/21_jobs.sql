/*
 * Jobs.  A job's state is where its rows are: each copy of an unfinished job is
 * in exactly one of scheduled_jobs, ready_jobs, open_leases and job_answers,
 * or waits in deferred_endings.  A finished job has a row in job_results instead.
 * So a job that succeeds at once is never updated.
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
    error           text,
    project         text,
    project_key     integer,
    claims          integer,
    claim_account   text,
    claim_node_key  integer,
    expires_at      timestamptz,
    max_runtime     interval,
    raced           boolean NOT NULL DEFAULT false,
    root_stream     text,
    root_stream_index bigint,
    kept_inputs     jsonb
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
    'error', 'Its latest setback',
    'project', 'Its project; NULL is the default',
    'project_key', 'That project''s key; NULL is 0',
    'raced', 'It has been lent a backup',
    'claims', '1 once a node has reported a permanent failure, and 2 once that is upheld',
    'claim_account', 'The account that first reported one',
    'root_stream', 'On a leaf: its stream on the root',
    'root_stream_index', 'On a leaf: its number in that stream; NULL is 0',
    'kept_inputs', 'The inputs that it had when a dependency was rejected ([] for none), or that a leaf was given with it',
    'claim_node_key', 'Its node',
    'expires_at', 'When it is cancelled, unless it has finished',
    'max_runtime', 'Overrides the queue''s');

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
    queue_key   integer,
    copy        integer,
    place       bigint,
    job_id      bigint,
    ready_at    timestamptz NOT NULL,
    record      tid,
    project_key integer DEFAULT 0,
    PRIMARY KEY (queue_key, project_key, place, job_id, copy)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CALL fairsched.describe('TABLE', 'ready_jobs', 'Internal: the copies that may be leased now, in order',
    'queue_key', 'The queue',
    'copy', 'Tells the copies of a job apart',
    'place', 'As in job_records',
    'job_id', 'The job',
    'ready_at', 'When it became ready',
    'record', 'Where the job''s row was when it was submitted; only a hint',
    'project_key', 'Its project; 0 for the default');

CREATE TABLE fairsched.scheduled_jobs (
    queue_key   integer NOT NULL,
    copy        integer,
    place       bigint NOT NULL,
    job_id      bigint,
    ready_at    timestamptz NOT NULL,
    record      tid,
    project_key integer NOT NULL DEFAULT 0,
    PRIMARY KEY (job_id, copy)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);
CREATE INDEX scheduled_jobs_due ON fairsched.scheduled_jobs (queue_key, ready_at, job_id);

CALL fairsched.describe('TABLE', 'scheduled_jobs', 'Internal: the copies that wait for run_at or a backoff',
    'queue_key', 'The queue',
    'copy', 'Tells the copies of a job apart',
    'place', 'As in job_records',
    'job_id', 'The job',
    'ready_at', 'When it is due',
    'record', 'As in ready_jobs',
    'project_key', 'Likewise');

CREATE TABLE fairsched.job_answers (
    job_id        bigint,
    assignment_id bigint,
    node_key      integer NOT NULL,
    account       text NOT NULL,
    result        jsonb,
    answered_at   timestamptz NOT NULL,
    spot_checked  boolean NOT NULL,
    digest        uuid,
    tolerance     float8,
    camp          uuid,
    PRIMARY KEY (job_id, assignment_id)
);
CREATE INDEX job_answers_spot_checked ON fairsched.job_answers (answered_at) WHERE spot_checked;

CALL fairsched.describe('TABLE', 'job_answers', 'Internal: answers that wait for a quorum, or for a race to be decided',
    'job_id', 'The job',
    'assignment_id', 'The lease that gave the answer',
    'node_key', 'Its node',
    'account', 'The node''s account when it leased',
    'result', 'The answer',
    'answered_at', 'When it was given',
    'spot_checked', 'As in job_records: it does not wait for ever',
    'digest', 'Equal for equal results; if NULL, it is filled in when the answers are next counted',
    'tolerance', 'Its queue''s when it was given; NULL is 0',
    'camp', 'With a tolerance, the digest of the first answer that it agrees with; NULL until it has been compared');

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
    'error', 'Why it failed, or why the scheduler cancelled it');

CREATE TABLE fairsched.streams (
    stream            text PRIMARY KEY,
    owner             regrole NOT NULL,
    first_index       bigint NOT NULL,
    next_index        bigint NOT NULL,
    closed            boolean NOT NULL,
    trimmed_completed bigint NOT NULL DEFAULT 0,
    trimmed_failed    bigint NOT NULL DEFAULT 0,
    trimmed_cancelled bigint NOT NULL DEFAULT 0,
    checked_index     bigint NOT NULL DEFAULT 0,
    awaited_job       bigint NOT NULL DEFAULT 0,
    finished          boolean NOT NULL DEFAULT false
) WITH (fillfactor = 50);
CREATE INDEX streams_unfinished ON fairsched.streams (awaited_job) WHERE closed AND NOT finished;

CALL fairsched.describe('TABLE', 'streams', 'Internal: the streams; submitters to one queue on its row',
    'stream', 'Its name',
    'owner', 'The role that first submitted to it',
    'first_index', 'The lowest index that has not been trimmed',
    'next_index', 'The index of its next job',
    'closed', 'It takes no more jobs',
    'trimmed_completed', 'How many of its trimmed jobs had completed; version 0.1.0 counted none',
    'trimmed_failed', 'Likewise, failed',
    'trimmed_cancelled', 'Likewise, were cancelled',
    'checked_index', 'Every job below it has finished; the sweeper moves it on once the stream is closed',
    'awaited_job', 'One of its jobs, until whose end the sweeper need not look further; or 0',
    'finished', 'The sweeper has found it closed with all its jobs finished, and has sent the notification');
