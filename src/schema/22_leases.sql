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
    project           text,
    project_key       integer,
    held_for_busy     boolean NOT NULL DEFAULT false,
    slot              bigint,
    has_checkpoint    boolean NOT NULL DEFAULT false,
    resumed           boolean NOT NULL DEFAULT false,
    max_runtime       interval,
    may_race          boolean NOT NULL DEFAULT false,
    PRIMARY KEY (job_id, assignment_id)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);
CREATE INDEX open_leases_node ON fairsched.open_leases (node_key, renewed_at DESC);
CREATE INDEX open_leases_deadline ON fairsched.open_leases (deadline);

CALL fairsched.describe('TABLE', 'open_leases',
    'Internal: the leases that are held; see "assignments" for the columns that it shows',
    'node_key', 'The node, whose row lock guards this row',
    'deadline', 'The earliest that it can expire; most heartbeats do not write it',
    'renewed_at', 'When the deadline was last written',
    'lease_duration', 'How far a heartbeat moves the deadline',
    'lease_id', 'The secret that the node was given',
    'in_quorum', 'Its answer is one of several',
    'slot', 'What it took from free_slots, if its project had a max_running',
    'may_race', 'It is a backup or may get one, so it needs its job''s lock to complete',
    'has_checkpoint', 'It has a row in checkpoints',
    'resumed', 'It began from a checkpoint that holds another account''s work',
    'project_key', 'As in job_records',
    'max_runtime', 'Its job''s own, if that has one');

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
    project           text,
    held_for_busy     boolean NOT NULL DEFAULT false,
    resumed           boolean NOT NULL DEFAULT false,
    PRIMARY KEY (job_id, assignment_id)
);
CREATE INDEX ended_leases_assigned_at ON fairsched.ended_leases (assigned_at);

CALL fairsched.describe('TABLE', 'ended_leases',
    'Internal: the log of past leases; see "assignments" for the columns that it shows',
    'node_key', 'The node, unless it has been removed',
    'lease_id', 'Kept to recognise a result that is sent again',
    'answered', 'Its result was accepted, whatever became of it later',
    'resumed', 'As in open_leases');

/* What another party's call made of a node's lease, while the node's row could not be locked. */
CREATE TABLE fairsched.deferred_verdicts (
    assignment_id bigint,
    outcome       text,
    node_id       text NOT NULL,
    node_key      integer NOT NULL,
    PRIMARY KEY (assignment_id, outcome)
);

CALL fairsched.describe('TABLE', 'deferred_verdicts', 'Internal: changes to nodes that the sweeper will apply',
    'assignment_id', 'The lease that was judged',
    'outcome', 'The verdict: cancelled and superseded free a slot, failed disproves a claim, and the rest judge an answer',
    'node_id', 'Its node',
    'node_key', 'Tells that node from a later one of the same name');

/*
 * Ending a lease appends here or adds to its node's tally, in the same
 * transaction, and the sweeper moves the rows into the totals.  That is exact
 * whenever transactions commit, and no two nodes update one row.
 */
CREATE TABLE fairsched.usage_deltas (
    assignment_id  bigint,
    assigned_at    timestamptz NOT NULL,
    cost           float8 NOT NULL,
    held_seconds   float8 NOT NULL,
    weight         float8 NOT NULL,
    jobs           integer NOT NULL,
    completed      integer NOT NULL,
    failed         integer NOT NULL,
    expired        integer NOT NULL,
    round_robin    boolean NOT NULL,
    outcome        text,
    queue          text NOT NULL,
    node_id        text NOT NULL,
    account        text NOT NULL,
    project        text,
    mixed_projects text[],
    mixed_jobs     integer[],
    mixed_seconds  float8[],
    mixed_costs    numeric[],
    PRIMARY KEY (assignment_id, outcome)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CALL fairsched.describe('TABLE', 'usage_deltas',
    'Internal: changes to node_usage and project_usage, each for like leases of one hour (UTC)',
    'assignment_id', 'The first of those leases',
    'assigned_at', 'When it was granted',
    'cost', 'The cost of each, or the mean if there are mixed_costs',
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
    'account', 'Its account when it leased',
    'project', 'Their project, unless they have several; NULL is the default',
    'mixed_projects', 'The projects of completions that differ in project or cost',
    'mixed_jobs', 'How many of them are of each',
    'mixed_seconds', 'How long those of each were held',
    'mixed_costs', 'What those of each cost, in all');
