/*
 * The leases that may be given a backup: each is the only lease of a job without a
 * quorum, in a queue with backup_after.  An index of open_leases would cost every queue.
 * Once the lease is granted, its row is changed only under the job's lock.
 */
CREATE TABLE fairsched.watched_leases (
    job_id        bigint PRIMARY KEY,
    assignment_id bigint NOT NULL,
    kind          bigint NOT NULL,
    assigned_at   timestamptz NOT NULL,
    cost          float8 NOT NULL,
    queue_key     integer NOT NULL,
    node_key      integer NOT NULL,
    account       text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);
CREATE INDEX watched_leases_age ON fairsched.watched_leases (queue_key, kind, assigned_at);

CALL fairsched.describe('TABLE', 'watched_leases', 'Internal: the leases that get a backup if they run for too long',
    'job_id', 'The job',
    'assignment_id', 'Its lease',
    'kind', 'Its project''s key, and its cost roughly: leases of a kind have about the same usual time',
    'assigned_at', 'When it was granted',
    'cost', 'The job''s cost',
    'queue_key', 'Its queue',
    'node_key', 'Its node',
    'account', 'That node''s account');
