/*
 * A table of its own, since a job that completes leaves its record as it was, and
 * an index there would keep it for ever.  Finishing a job leaves this row alone
 * too.  It goes when its time comes, or with the job.
 */
CREATE TABLE fairsched.expiring_jobs (
    job_id     bigint PRIMARY KEY,
    expires_at timestamptz NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);
CREATE INDEX expiring_jobs_due ON fairsched.expiring_jobs (expires_at);

CALL fairsched.describe('TABLE', 'expiring_jobs', 'Internal: the jobs that the sweeper will cancel, unless they finish',
    'job_id', 'The job',
    'expires_at', 'As in job_records');
