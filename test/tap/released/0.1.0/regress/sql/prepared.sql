-- Calls in prepared transactions.  prepared_1.out is for a server that has them turned off.
SELECT current_setting('max_prepared_transactions') = '0' AS disabled \gset
\if :disabled
\quit
\endif
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('a'), register_node('b');

-- A job appears when its transaction commits, though no backend is there to announce it.
BEGIN;
SELECT submit_job('1');
PREPARE TRANSACTION 'regress_fairsched';
SELECT job_id FROM lease_next_job('a');
COMMIT PREPARED 'regress_fairsched';
SELECT job_id, release_job(lease_id) FROM poll_for_job('a');

-- A prepared lease keeps its job from others, until it is rolled back.
BEGIN;
SELECT job_id FROM lease_next_job('a');
PREPARE TRANSACTION 'regress_fairsched';
SELECT job_id FROM lease_next_job('b');
ROLLBACK PREPARED 'regress_fairsched';
SELECT job_id, attempt FROM poll_for_job('b');

BEGIN;
SELECT complete_job(lease_id, '"done"') FROM held_leases('b');
PREPARE TRANSACTION 'regress_fairsched';
SELECT state, result FROM jobs;
COMMIT PREPARED 'regress_fairsched';
SELECT state, result FROM jobs;

SELECT * FROM check_invariants();
