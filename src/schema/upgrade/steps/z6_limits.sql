ALTER TABLE fairsched.queues ADD max_runtime interval;
ALTER TABLE fairsched.job_records ADD expires_at timestamptz, ADD max_runtime interval;
ALTER TABLE fairsched.open_leases ADD max_runtime interval;

\ir ../../24_expiring_jobs.sql
