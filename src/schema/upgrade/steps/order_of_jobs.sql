DROP INDEX fairsched.scheduled_jobs_due;
CREATE INDEX scheduled_jobs_due ON fairsched.scheduled_jobs (queue_key, ready_at, job_id);
