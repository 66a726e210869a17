-- Under log_assignments, each grant is written to the server log.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n'), submit_job('"quiet"'), submit_job('"logged"');

-- The detail has a time in it.
\set VERBOSITY terse
SET log_statement = none;
SET log_min_duration_statement = -1;
SET client_min_messages = log;
SELECT job_id FROM lease_next_job('n');
SET fairsched.log_assignments = on;
SELECT job_id FROM lease_next_job('n');
SELECT job_id FROM lease_next_job('n');
RESET client_min_messages;

SELECT * FROM check_invariants();
