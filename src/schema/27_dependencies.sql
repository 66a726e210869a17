/*
 * Jobs that wait for others.  The jobs of one submission stand behind one
 * barrier, so m jobs that wait for n others take m + n rows.
 */
CREATE TABLE fairsched.barriers (
    barrier_id   bigint PRIMARY KEY,
    dependencies integer NOT NULL,
    unmet        integer NOT NULL,
    with_inputs  boolean NOT NULL,
    state        text NOT NULL,
    stream       text,
    after_stream text,
    cause        text,
    inputs       jsonb
);
CREATE INDEX barriers_stream ON fairsched.barriers (stream) WHERE stream IS NOT NULL;

CALL fairsched.describe('TABLE', 'barriers', 'Internal: what the jobs of one submission wait for',
    'barrier_id', 'The id of the first of those jobs',
    'dependencies', 'How many rows it has in dependencies',
    'unmet', 'How many of them are not met',
    'with_inputs', 'Its jobs are given their results',
    'state', 'waiting, open, broken by a dependency, or overfull with inputs',
    'stream', 'The stream that its jobs are in',
    'after_stream', 'The stream that they wait for, which is the last dependency',
    'cause', 'Why it is broken or overfull',
    'inputs', 'The results, as they were when it last opened');

CREATE TABLE fairsched.dependencies (
    barrier_id bigint,
    awaited_id bigint NOT NULL,
    ordinal    integer,
    met        boolean NOT NULL,
    PRIMARY KEY (barrier_id, ordinal)
);
CREATE INDEX dependencies_awaited ON fairsched.dependencies (awaited_id, barrier_id);

CALL fairsched.describe('TABLE', 'dependencies', 'Internal: the jobs and streams that each barrier waits for',
    'barrier_id', 'The barrier',
    'awaited_id', 'A job, or a row of awaited_streams',
    'ordinal', 'Its place among the inputs, from 0',
    'met', 'The sweeper has seen it complete');

CREATE TABLE fairsched.dependants (
    job_id     bigint PRIMARY KEY,
    barrier_id bigint NOT NULL
);
CREATE INDEX dependants_barrier ON fairsched.dependants (barrier_id, job_id);

CALL fairsched.describe('TABLE', 'dependants', 'Internal: the jobs that were submitted with dependencies',
    'job_id', 'The job',
    'barrier_id', 'Its barrier');

CREATE TABLE fairsched.blocked_jobs (
    job_id      bigint PRIMARY KEY,
    barrier_id  bigint NOT NULL,
    run_at      timestamptz NOT NULL,
    queue_key   integer NOT NULL,
    project_key integer NOT NULL
);
CREATE INDEX blocked_jobs_barrier ON fairsched.blocked_jobs (barrier_id, job_id);

CALL fairsched.describe('TABLE', 'blocked_jobs', 'Internal: the dependants that wait, and so have no copy',
    'job_id', 'The job',
    'barrier_id', 'Its barrier',
    'run_at', 'It is not ready before this, even if the barrier opens',
    'queue_key', 'Its queue',
    'project_key', 'Its project; 0 for the default');

CREATE TABLE fairsched.awaited_streams (
    awaited_id       bigint PRIMARY KEY,
    completed_before bigint NOT NULL,
    search_from      bigint,
    culprit          bigint,
    stream           text NOT NULL,
    state            text NOT NULL,
    cause            text
);
CREATE UNIQUE INDEX awaited_streams_stream ON fairsched.awaited_streams (stream);
CREATE INDEX awaited_streams_waiting ON fairsched.awaited_streams (awaited_id) WHERE state = 'waiting';

CALL fairsched.describe('TABLE', 'awaited_streams', 'Internal: how each stream stands that a job has waited for',
    'awaited_id', 'Stands for it in dependencies. It comes from job_ids, so no job has it',
    'completed_before', 'The jobs below this index have completed',
    'search_from', 'The index from which it has yet to be searched for a job that did not complete',
    'culprit', 'The index of the job that broke it',
    'stream', 'The stream',
    'state', 'waiting, met or broken',
    'cause', 'What became of that job');

CREATE SEQUENCE fairsched.dependency_step_ids;

CREATE TABLE fairsched.dependency_steps (
    step_id    bigint PRIMARY KEY,
    barrier_id bigint NOT NULL,
    target     bigint NOT NULL,
    kind       text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CALL fairsched.describe('TABLE', 'dependency_steps', 'Internal: what the sweeper has yet to do about dependencies',
    'step_id', 'Orders the steps',
    'barrier_id', 'The barrier that it is about, or 0',
    'target', 'The job, awaited stream or ordinal that it is about, or 0',
    'kind', 'examine, announce, tell, release, move, follow, break or collect');
