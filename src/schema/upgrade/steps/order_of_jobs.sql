DROP INDEX fairsched.scheduled_jobs_due;
CREATE INDEX scheduled_jobs_due ON fairsched.scheduled_jobs (queue_key, ready_at, job_id);

ALTER TABLE fairsched.scheduled_jobs ADD project_key integer NOT NULL DEFAULT 0;
ALTER TABLE fairsched.ready_jobs
    ADD project_key integer DEFAULT 0,
    DROP CONSTRAINT ready_jobs_pkey,
    ADD PRIMARY KEY (queue_key, project_key, place, job_id, copy);
