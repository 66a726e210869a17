/* What outlives the log of leases: the totals, and how far retention has come. */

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
    by_project      boolean NOT NULL DEFAULT false,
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
    'leased_cost', 'The cost of all of them',
    'by_project', 'Its leases are in project_totals too; if not, they are the default project''s');

CREATE TABLE fairsched.log_horizons (
    installation   integer PRIMARY KEY,
    complete_since timestamptz NOT NULL
);

CALL fairsched.describe('TABLE', 'log_horizons', 'Internal: how far retention has come; the latest row holds',
    'installation', 'Stands for where it ran, and in which minute',
    'complete_since', 'The log may lack leases that were granted before this');
