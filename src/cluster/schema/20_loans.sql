/*
 * What passes between a root and a leaf for each job, and the functions in C that act on it.
 * src/cluster/wire.h lists the fields too.  Times are in microseconds, and NULL stands for 0.
 */
CREATE TYPE fairsched_cluster.loan AS (
    lease_id       uuid,
    job_id         bigint,
    queue          text,
    project        text,
    payload        jsonb,
    cost           float8,          -- NULL is 1
    priority       integer,
    place          bigint,
    submitted_at   bigint,
    stream         text,
    stream_index   bigint,
    quorum         integer,
    max_attempts   integer,
    attempts       integer,
    failures       integer,
    expiries       integer,
    rejections     integer,
    lease_duration bigint,
    max_runtime    bigint,
    expires_at     bigint,
    inputs         jsonb,
    progress       float8,
    checkpoint     jsonb,
    saved_by       text,
    mixed          boolean
);
COMMENT ON TYPE fairsched_cluster.loan IS 'Internal: a job on its way to a leaf';

CREATE TYPE fairsched_cluster.report AS (
    lease_id   uuid,
    outcome    text,                -- failed for good, or released; NULL ends nothing
    seconds    float8,
    attempts   integer,
    failures   integer,
    expiries   integer,
    error      text,
    progress   float8,
    checkpoint jsonb,
    saved_by   text,
    mixed      boolean
);
COMMENT ON TYPE fairsched_cluster.report IS 'Internal: what has become of a job on a leaf, other than a result';

CREATE TYPE fairsched_cluster.refusal AS (lease_id uuid, busy boolean);
COMMENT ON TYPE fairsched_cluster.refusal IS
    'Internal: a lease that had ended already or, if it is busy, that the leaf must name again';

CREATE FUNCTION fairsched_cluster.release_of(lease_id uuid, why text) RETURNS fairsched_cluster.report
    LANGUAGE sql IMMUTABLE
    RETURN (lease_id, 'released', NULL, NULL, NULL, NULL, why, NULL, NULL, NULL, NULL)::fairsched_cluster.report;
COMMENT ON FUNCTION fairsched_cluster.release_of IS 'Internal: the report that gives a job back and says nothing of it';

CREATE FUNCTION fairsched_cluster.printed_size(document jsonb) RETURNS bigint
    AS 'MODULE_PATHNAME', 'fairsched_cluster_printed_size_v1' LANGUAGE C IMMUTABLE;
COMMENT ON FUNCTION fairsched_cluster.printed_size IS
    'Internal: the bytes that it takes to send a value: 0 for NULL, and NULL if it cannot be sent';

CREATE FUNCTION fairsched_cluster.lend_jobs(
        node_id text, queue text, wanted integer, weight float8, accounts integer, shunned text[])
    RETURNS SETOF fairsched_cluster.loan
    AS 'MODULE_PATHNAME', 'fairsched_cluster_lend_jobs_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.lend_jobs IS
    'Internal: lends a leaf the jobs of a queue that it is its turn to have';

CREATE FUNCTION fairsched_cluster.take_results(node_id text, lease_ids uuid[], results jsonb[], seconds float8[])
    RETURNS SETOF fairsched_cluster.refusal
    AS 'MODULE_PATHNAME', 'fairsched_cluster_take_results_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.take_results IS 'Internal: completes a leaf''s leases';

CREATE FUNCTION fairsched_cluster.take_reports(node_id text, reports fairsched_cluster.report[])
    RETURNS SETOF fairsched_cluster.refusal
    AS 'MODULE_PATHNAME', 'fairsched_cluster_take_reports_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.take_reports IS 'Internal: applies a leaf''s reports';

CREATE FUNCTION fairsched_cluster.adopt(loans fairsched_cluster.loan[]) RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_cluster_adopt_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.adopt IS 'Internal: makes borrowed jobs ready on a leaf';

CREATE FUNCTION fairsched_cluster.withdraw(job_id bigint) RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_cluster_withdraw_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched_cluster.withdraw IS 'Internal: cancels a ready job on a leaf, unless a node has it';

CREATE FUNCTION fairsched_cluster.disown(job_id bigint) RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_cluster_disown_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched_cluster.disown IS 'Internal: takes back the credit for a result that the root refused';

CREATE FUNCTION fairsched_cluster.lively_queues() RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'fairsched_cluster_lively_queues_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.lively_queues IS 'Internal: the root''s queues that have jobs, or lately had';

CREATE FUNCTION fairsched_cluster.enliven(queue text) RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_cluster_enliven_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.enliven IS 'Internal: has a leaf''s nodes that ask every queue ask this one too';

CREATE FUNCTION fairsched_cluster.line(queue_key integer, OUT nodes bigint, OUT slots bigint, OUT weight float8)
    AS 'MODULE_PATHNAME', 'fairsched_cluster_line_v1' LANGUAGE C STRICT;
COMMENT ON FUNCTION fairsched_cluster.line IS 'Internal: totals over the nodes in a queue''s line';

CREATE VIEW fairsched_cluster.all_queues AS
SELECT queue, queue_key, quorum, strategy, max_hold, account_power
FROM fairsched.queues
UNION ALL
SELECT 'default', 0, NULL, NULL, NULL, NULL WHERE NOT EXISTS (SELECT FROM fairsched.queues WHERE queue = 'default');
COMMENT ON VIEW fairsched_cluster.all_queues IS 'Internal: the queues, with the default one even if it has no row';
