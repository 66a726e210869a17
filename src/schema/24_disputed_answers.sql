/* A stream's jobs outlive the log of their leases, so these rows need nothing from it. */
CREATE TABLE fairsched.disputed_answers (
    job_id        bigint,
    assignment_id bigint,
    node_id       text NOT NULL,
    account       text NOT NULL,
    outcome       text NOT NULL,
    result        jsonb,
    PRIMARY KEY (job_id, assignment_id)
);

CALL fairsched.describe('TABLE', 'disputed_answers',
    'Internal: the answers of a job that has had a disagreement, kept for as long as the job',
    'job_id', 'The job',
    'assignment_id', 'The lease that gave the answer',
    'node_id', 'Its node',
    'account', 'The node''s account when it leased',
    'outcome', 'What became of it',
    'result', 'The answer');
