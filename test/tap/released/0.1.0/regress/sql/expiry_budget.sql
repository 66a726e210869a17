-- A job that kills every node fails after max_expiries, and its stream moves on.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SET fairsched.max_expiries = 3;
SELECT register_node('a'), register_node('b'), register_node('c');
SELECT submit_job('"deadly"', stream => 's', lease_duration => '1 ms', max_attempts => 1),
       submit_job('"harmless"', stream => 's');

-- In one transaction, since the sweeper would go by the server's max_expiries.
BEGIN;
SELECT payload, attempt FROM lease_next_job('a');
SELECT complete_job(lease_id, '"done"') FROM lease_next_job('a');
CALL reclaim_short_leases();
SELECT payload, attempt FROM lease_next_job('b');
CALL reclaim_short_leases();

-- Expiries do not count against max_attempts.
SELECT state, attempts FROM jobs WHERE job_id = 1;
SELECT * FROM results_in_order('s');

SELECT payload, attempt FROM lease_next_job('c');
CALL reclaim_short_leases();
COMMIT;
SELECT * FROM results_in_order('s');
SELECT node_id, health, in_flight FROM node_status ORDER BY node_id;

SELECT * FROM check_invariants();
