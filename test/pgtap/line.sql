-- A scarce job is held for the node that is owed it, whatever is rolled back.
\ir setup.psql

SELECT register_node('greedy', max_in_flight => 64), register_node('modest', capacity => 4, max_in_flight => 1);

-- The greedy node has had work.  The modest one has asked once, in vain, and so keeps its place for max_hold.
ALTER SYSTEM SET fairsched.max_hold = '5min';
\ir reload.psql
CREATE PROCEDURE pg_temp.line_up(queue text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM create_queue(queue);
    PERFORM submit_jobs(array_fill('0'::jsonb, '{20}'), queue);
    PERFORM complete_job(lease_id) FROM lease_jobs('greedy', 20, ARRAY[queue]);
    PERFORM lease_next_job('modest', queue);
    PERFORM submit_job('"scarce"', queue);
END
$$;
CREATE FUNCTION pg_temp.gets(node text, queue text) RETURNS bigint
RETURN (SELECT count(*) FROM lease_jobs(node, 64, ARRAY[queue]));

CALL pg_temp.line_up('held');
SELECT results_eq($$SELECT would_lease, reason, place_in_line, owed_ahead FROM explain_lease('greedy', 'held')$$,
                  $$VALUES (false, 'not_your_turn', 2::bigint, 1::bigint)$$, 'a node is told that it is not its turn');
BEGIN;
SELECT pg_temp.gets('greedy', 'held') AS jobs, pg_current_xact_id_if_assigned() IS NULL AS wrote_nothing \gset
COMMIT;
SELECT is(:jobs, 0, 'and is refused');
SELECT ok(:'wrote_nothing', 'without a write');
SELECT is(nodes_waiting, 2::bigint, 'both are in the line') FROM queue_status WHERE queue = 'held';
SELECT FROM submit_jobs('{1,2,3}', 'held');
SELECT is(pg_temp.gets('greedy', 'held'), 3::bigint, 'it gets all that is not owed to those ahead');
SELECT is(reason, 'enough_for_all', 'and the log says why') FROM assignments ORDER BY assignment_id DESC LIMIT 1;

BEGIN;
SELECT pg_temp.gets('modest', 'held') AS jobs \gset
ROLLBACK;
SELECT is(:jobs + pg_temp.gets('modest', 'held'), 2::bigint, 'a node whose lease was rolled back is still first');
SELECT count(complete_job(lease_id)) FROM nodes, held_leases(node_id);

CALL pg_temp.line_up('busy');
SELECT lend('modest') AS lease \gset
SELECT is(pg_temp.gets('greedy', 'busy'), 1::bigint, 'a job is not held for a node that has filled its slots elsewhere');
SELECT FROM complete_job(:'lease');

CALL pg_temp.line_up('drained');
SELECT drain_node('modest');
SELECT is(pg_temp.gets('greedy', 'drained'), 1::bigint, 'nor for one that drains');
SELECT register_node('modest');

CALL pg_temp.line_up('first');
ALTER SYSTEM SET fairsched.strategy = first_come;
\ir reload.psql
SELECT is(pg_temp.gets('greedy', 'first'), 1::bigint, 'first_come skips the line');

ALTER SYSTEM RESET fairsched.strategy;
\ir reload.psql
CALL pg_temp.line_up('vanished');
SELECT is(pg_temp.gets('greedy', 'vanished'), 0::bigint, 'a job is held for a silent node');
ALTER SYSTEM SET fairsched.max_hold = '20ms';
\ir reload.psql
SET statement_timeout = '10s';
SELECT lives_ok($$CALL wait_until('pg_temp.gets(''greedy'', ''vanished'') = 1')$$, 'but no longer than max_hold');

\ir finish.psql
