-- What a node may declare, what an admin sets over it, what a queue requires, and the log of it all.
\ir setup.psql

CREATE ROLE operator IN ROLE fairsched_admin;
SET ROLE operator;
CREATE FUNCTION pg_temp.properties() RETURNS text
RETURN (SELECT concat_ws(' ', capacity, max_in_flight, labels, account, reputation) FROM nodes);

SELECT register_node('n', 1e6, 1000000, '{"gpu": 1}', 'mine');
SELECT is(pg_temp.properties(), '16 1024 {"gpu": 1} mine 50', 'what a node declares is capped');
SELECT alter_node('n', 100, 2000, '{"gpu": 2}', 'theirs', 80);
SELECT is(pg_temp.properties(), '100 2000 {"gpu": 2} theirs 80', 'what an admin sets is not');
SELECT register_node('n', 3, 3, '{"gpu": 3}', 'other');
SELECT is(pg_temp.properties(), '100 2000 {"gpu": 2} theirs 80', 'and outlasts what the node declares');
SELECT alter_node('n', capacity => 200, reset => '{labels}');
SELECT is(pg_temp.properties(), '200 2000 {"gpu": 3} theirs 80', 'a reset brings back what it last declared');
SELECT alter_node('n', reset => '{capacity,max_in_flight,labels,account,reputation}');
SELECT is(pg_temp.properties(), '3 3 {"gpu": 3} other 50', 'however often it was overridden');
SELECT register_node('n', 4, labels => '{"os": "linux", "gpu": ["cuda"]}');
SELECT is((SELECT capacity FROM nodes), 4::float8, 'and the node has its say again');

SELECT lend('n') AS first, lend('n') AS second \gset
SELECT alter_node('n', max_in_flight => 1);
SELECT ok(complete_job(:'first'), 'a lower limit takes no lease back');
SELECT is(lend('n'), NULL, 'but holds for new ones');
SELECT FROM complete_job(:'second'), alter_node('n', reset => '{max_in_flight}');

SELECT create_queue('q', requires => '{"gpu": ["cuda", "rocm"]}');
SELECT FROM submit_jobs('{1,2,3}', 'q');
PREPARE lease_q AS SELECT job_id FROM lease_next_job('n', 'q');
SELECT is_empty('lease_q', 'a node whose labels lack something gets nothing');
SELECT is(queue, 'n', 'and goes on to its next queue') FROM lease_jobs('n', 1, '{q,n}');
SELECT alter_queue('q', requires => '{"gpu": ["cuda"]}');
SELECT isnt_empty('lease_q', 'labels need only contain what is required');
SELECT alter_node('n', labels => '{}');
SELECT is_empty('lease_q', 'the admin''s labels count, not the node''s');
SELECT alter_queue('q', reset => '{requires}');
SELECT isnt_empty('lease_q', 'a requirement can be lifted');

SELECT clock_timestamp() AS since \gset
SELECT create_queue('e', max_attempts => 2), alter_queue('e', quorum => 3), pause_queue('e'), resume_queue('e'),
       drop_queue('e'), alter_node('n', capacity => 2), disable_node('n', 'why', true), enable_node('n'),
       register_node('n'), remove_node('n');
SELECT is(outcome_of($$SELECT create_queue('undone')$$, 'operator'), 'ok', 'one more action is rolled back');
SELECT results_eq(format('SELECT kind, node_id, queue, detail FROM events WHERE at >= %L ORDER BY event_id', :'since'), $$
    VALUES ('create_queue', NULL, 'e', '{"max_attempts": 2}'::jsonb),
           ('alter_queue', NULL, 'e', '{"quorum": 3}'),
           ('pause_queue', NULL, 'e', '{}'),
           ('resume_queue', NULL, 'e', '{}'),
           ('drop_queue', NULL, 'e', '{}'),
           ('alter_node', 'n', NULL, '{"capacity": 2}'),
           ('disable_node', 'n', NULL, '{"reason": "why", "revoke_leases": true}'),
           ('enable_node', 'n', NULL, '{}'),
           ('remove_node', 'n', NULL, '{}')$$, 'every admin action is an event');
SELECT results_eq('SELECT DISTINCT actor FROM events', $$VALUES ('operator')$$, 'in the name of who did it');

\ir finish.psql
