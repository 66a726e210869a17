/*
 * What outlives the log of leases, by project.  The sweeper adds each delta both
 * here and to usage_totals.
 */
CREATE TABLE fairsched.project_totals (
    period_start timestamptz,
    jobs         bigint NOT NULL,
    completed    bigint NOT NULL,
    failed       bigint NOT NULL,
    expired      bigint NOT NULL,
    node_seconds float8 NOT NULL,
    installation integer,
    daily        boolean,
    queue        text,
    project      text,
    cost         numeric NOT NULL,
    PRIMARY KEY (daily, period_start, project, queue, installation)
) WITH (fillfactor = 70);

CALL fairsched.describe('TABLE', 'project_totals', 'Internal: the part of project_usage that the sweeper has added up',
    'period_start', 'The hour or day, in UTC',
    'jobs', 'Leases granted in it that have ended',
    'completed', 'Those that were completed',
    'failed', 'Those that failed',
    'expired', 'Those that expired',
    'node_seconds', 'How long they were held, in all',
    'installation', 'Where the row was added up',
    'daily', 'The row is for a day, not an hour',
    'queue', 'The queue',
    'project', 'The project',
    'cost', 'The cost of the completed leases');

/* Version 0.1.0 had no projects, so the totals that it added up are the default project's. */
CREATE INDEX usage_totals_without_project ON fairsched.usage_totals (period_start) WHERE NOT by_project;

CREATE TYPE fairsched.project_share AS (
    queue        text,
    project      text,
    jobs         bigint,
    node_seconds float8,
    share        float8,
    fair_share   float8
);

CALL fairsched.describe('TYPE', 'project_share', 'What a project got of a queue in a period, and what it was due',
    'queue', 'The queue',
    'project', 'The project',
    'jobs', 'Leases granted, whatever their outcome',
    'node_seconds', 'How long nodes held them; an open one counts until now',
    'share', 'That time, as a fraction of the queue''s',
    'fair_share', 'The fraction that it was due; NULL if the log no longer covers the period');

CREATE TYPE fairsched.project_slice AS (
    queue        text,
    slice        integer,
    since        timestamptz,
    until        timestamptz,
    project      text,
    node_seconds float8,
    due_seconds  float8
);

CALL fairsched.describe('TYPE', 'project_slice', 'Internal: a project''s part in a run of a queue''s grants',
    'queue', 'The queue',
    'slice', 'Numbers the runs, from 1',
    'since', 'The run''s first grant',
    'until', 'Its end',
    'project', 'The project',
    'node_seconds', 'How long nodes held the leases that it got',
    'due_seconds', 'What it was due of the time of all the run''s leases');
