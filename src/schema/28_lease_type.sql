/* What the functions that lend a job return. */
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
