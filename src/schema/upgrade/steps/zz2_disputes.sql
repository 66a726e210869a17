ALTER TABLE fairsched.queues ADD tolerance float8;
ALTER TABLE fairsched.job_answers ADD tolerance float8, ADD camp uuid;

\ir ../../24_disputed_answers.sql
