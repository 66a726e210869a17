ALTER TABLE fairsched.job_records ADD project text, ADD project_key integer;
ALTER TABLE fairsched.open_leases
    ADD project text,
    ADD project_key integer,
    ADD held_for_busy boolean NOT NULL DEFAULT false;
ALTER TABLE fairsched.ended_leases ADD project text, ADD held_for_busy boolean NOT NULL DEFAULT false;

\ir ../../24_projects.sql

CALL fairsched.retire('submit_job', 'submit_jobs');
