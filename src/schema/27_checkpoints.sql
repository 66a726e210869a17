/*
 * A lease writes only its own row, so no node waits for another.  The row
 * outlives the lease, until the job is lent again or finishes.
 */
CREATE TABLE fairsched.checkpoints (
    job_id        bigint,
    assignment_id bigint,
    progress      float8,
    mixed         boolean NOT NULL,
    account       text NOT NULL,
    checkpoint    jsonb,
    PRIMARY KEY (job_id, assignment_id)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CALL fairsched.describe('TABLE', 'checkpoints', 'Internal: how far the leases of unfinished jobs have come',
    'job_id', 'The job',
    'assignment_id', 'The lease that saved this, or began from it',
    'progress', 'From 0 to 1',
    'mixed', 'The account that saved it had begun from another account''s checkpoint',
    'account', 'The account that saved the checkpoint',
    'checkpoint', 'What a node needs to go on');
