ALTER TABLE fairsched.queues ADD backup_after float8;
ALTER TABLE fairsched.job_records ADD raced boolean NOT NULL DEFAULT false;
ALTER TABLE fairsched.open_leases ADD may_race boolean NOT NULL DEFAULT false;

\ir ../../27_watched_leases.sql
