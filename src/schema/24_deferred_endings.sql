/*
 * A lease that ended while another transaction held its job's row.  The lock's
 * next holder, or else the sweeper, applies it to the job.
 */
CREATE TABLE fairsched.deferred_endings (
    job_id        bigint,
    assignment_id bigint,
    ended_at      timestamptz NOT NULL,
    node_key      integer NOT NULL,
    outcome       text NOT NULL,
    queue         text NOT NULL,
    error         text,
    claim_account text,
    PRIMARY KEY (job_id, assignment_id)
);

CALL fairsched.describe('TABLE', 'deferred_endings', 'Internal: ended leases whose jobs the sweeper will move on',
    'job_id', 'The job',
    'assignment_id', 'The lease',
    'ended_at', 'When it ended',
    'node_key', 'Its node',
    'outcome', 'pending, failed, expired or released',
    'queue', 'The job''s queue, which cannot be dropped meanwhile',
    'error', 'What the node reported',
    'claim_account', 'The node''s account, if it reported a permanent failure');
