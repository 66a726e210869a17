-- Accounts: their limits, disabling them, and what a node inherits.
\ir setup.psql

CREATE FUNCTION public.status_of(name text) RETURNS text
RETURN (SELECT concat_ws(' ', nodes, weight, reputation, disabled, disabled_reason) FROM account_status WHERE account = name);

SELECT register_node('a1', account => 'a'), register_node('a2', 3, account => 'a'), register_node('b1', account => 'b');
SELECT is(status_of('a'), '2 4 50 f', 'an account needs no creating');

-- Limits
SELECT alter_account('a', max_nodes => 2, max_weight => 0.1), alter_account('later', max_nodes => 1);
SELECT is(status_of('a'), '2 0.1 50 f', 'max_weight caps its weight');
SELECT is(status_of('later'), '0 0 f', 'an account can be limited before it has a node');
SELECT is(outcome_of(statement), outcome, statement) FROM (VALUES
    ($$SELECT register_node('a3', account => 'a')$$, '54000'),
    ($$SELECT register_node('a')$$, '54000'),
    ($$SELECT register_node('b1', account => 'a')$$, '54000'),
    ($$SELECT alter_node('b1', account => 'a')$$, '54000'),
    ($$SELECT register_node('a1', 2, account => 'a')$$, 'ok'),
    ($$SELECT unregister_node('a1'), register_node('a3', account => 'a')$$, 'ok'),
    ($$SELECT alter_account('a', max_nodes => 1), register_node('a1', account => 'a')$$, 'ok'),
    ($$SELECT alter_account('a', reset => '{max_nodes}'), register_node('a3', account => 'a')$$, 'ok'),
    ($$SET fairsched.max_account_nodes = 1; SELECT register_node('b2', account => 'b')$$, '54000'),
    ($$SET fairsched.max_account_nodes = 1; SELECT alter_account('b', 2), register_node('b2', account => 'b')$$, 'ok'),
    ($$SELECT alter_account('a', max_nodes => 0)$$, '22023'),
    ($$SELECT alter_account('a', max_weight => 0)$$, '22023'),
    ($$SELECT alter_account('a', max_weight => 'NaN')$$, '22023'),
    ($$SELECT alter_account('a', max_weight => 'Infinity')$$, '22023'),
    ($$SELECT alter_account('a', 1, reset => '{max_nodes}')$$, '22023'),
    ($$SELECT alter_account('a', reset => '{colour}')$$, '22023'),
    ($$SELECT disable_account('')$$, '22023'),
    ($$SELECT enable_account(NULL)$$, '22004'),
    ($$SELECT unregister_node('nobody')$$, '42704')) cases (statement, outcome);

SELECT alter_account('a', reset => '{max_nodes}'), register_node('b1', account => 'a'), register_node('a2', account => 'b');
SELECT results_eq('SELECT node_id, account_max_weight FROM nodes ORDER BY 1',
                  $$VALUES ('a1', 0.1::float8), ('a2', NULL), ('b1', 0.1)$$, 'a node that moves has its new account''s limit');
SELECT register_node('b1', account => 'b'), register_node('a2', account => 'a');
SELECT alter_account('a', reset => '{max_weight}'), alter_account('later', reset => '{max_nodes}');
SELECT is_empty('TABLE accounts', 'an account with nothing set has no row');

-- Disabling
SELECT lend('a1'), lend('a2'), lend('b1'), disable_node('a2', 'broken');
SELECT disable_account('a', 'wrong results');
SELECT register_node('a3', account => 'a'), enable_node('a1');
SELECT is(status_of('a'), '3 5 50 t wrong results', 'an account is disabled');
SELECT is(lend(node), NULL, node || ' gets nothing') FROM unnest('{a1,a3}'::text[]) node;
SELECT is(concat_ws('; ', health, disabled_reason, reason, detail),
          'disabled; its account is disabled: wrong results; disabled; its account is disabled: wrong results',
          'node_status and explain_lease say why')
FROM node_status, explain_lease(node_id) WHERE node_id = 'a3';
SELECT is(outcome_of(statement), outcome, statement) FROM (VALUES
    ($$SELECT register_node('a1', account => 'b')$$, '42501'),
    ($$SELECT unregister_node('a1'), register_node('a1', account => 'b')$$, '42501'),
    ($$SELECT register_node('a1', account => 'a')$$, 'ok')) cases (statement, outcome);
SELECT unregister_node('a3'), register_node('a3');
SELECT is(health_of('a3'), 'disabled', 'a node that comes back without naming an account is in its old one');
SELECT alter_node('a3', account => 'b');
SELECT is(health_of('a3'), 'healthy', 'an admin can move a node out');
SELECT alter_node('a3', reset => '{account}');
SELECT is(health_of('a3'), 'disabled', 'and back');

SELECT set_eq('SELECT node_id FROM assignments WHERE outcome IS NULL', '{a1,a2,b1}'::text[], 'open leases go on');
SELECT disable_account('a', revoke_leases => true);
SELECT set_eq($$SELECT node_id FROM assignments WHERE outcome = 'released'$$, '{a1,a2}'::text[], 'unless they are revoked');
SELECT enable_account('a');
SELECT isnt(lend('a1'), NULL, 'an enabled account works again');
SELECT is(health_of('a2'), 'disabled', 'but for a node that was disabled by itself');
SELECT results_eq($$SELECT kind, detail FROM events WHERE kind LIKE '%able_account' ORDER BY event_id$$,
                  $$VALUES ('disable_account', '{"account": "a", "reason": "wrong results", "revoke_leases": false}'::jsonb),
                           ('disable_account', '{"account": "a", "revoke_leases": true}'),
                           ('enable_account', '{"account": "a"}')$$, 'each action is an event');

-- Reputation
SELECT register_node('c' || i, account => 'c'), alter_node('c' || i, reputation => 20 * i) FROM generate_series(1, 2) i;
SELECT alter_node('b1', reputation => 90), register_node('c3', account => 'c'), register_node('b2', account => 'b');
SELECT is(ARRAY[reputation_of('c3'), reputation_of('b2')], '{30,50}', 'a new node inherits a bad mean, and not a good one');

-- Unregistering
SELECT unregister_node('a1');
SELECT is_empty($$SELECT FROM nodes WHERE node_id = 'a1' UNION ALL SELECT FROM former_nodes
                  UNION ALL SELECT FROM assignments WHERE node_id = 'a1' AND outcome IS DISTINCT FROM 'released'$$,
                'a node with a clean record gives its leases back and leaves nothing');

SELECT register_node('d1', account => 'd');
SELECT fail_job(lend('d1')) FROM generate_series(1, 5);
CREATE TEMP VIEW records AS SELECT node_id, (health, reputation, quarantined_until)::text AS record FROM node_status;
SELECT record AS quarantined FROM records WHERE node_id = 'd1' AND record LIKE '(quarantined%' \gset
SELECT unregister_node('d1'), register_node('d1', account => 'elsewhere');
SELECT is(record, :'quarantined', 'a name keeps its quarantine and reputation') FROM records WHERE node_id = 'd1';
SELECT unregister_node('d1'), register_node('d2', account => 'elsewhere'), register_node('d3', account => 'elsewhere');
SELECT is(record, :'quarantined', 'a new name in the account takes them over') FROM records WHERE node_id = 'd2';
SELECT is(health_of('d3'), 'healthy', 'but only one');
SELECT register_node('d1');
SELECT is(record, :'quarantined', 'and the old name still has them') FROM records WHERE node_id = 'd1';

SELECT unregister_node('a2'), register_node('a4', account => 'a');
SELECT is((health, disabled_reason)::text, '(disabled,broken)', 'disabling is passed on too') FROM node_status WHERE node_id = 'a4';
SELECT remove_node('a2'), register_node('a2');
SELECT is(health_of('a2'), 'healthy', 'remove_node clears what a name left behind');

-- Owners
CREATE ROLE east IN ROLE fairsched_node;
CREATE ROLE west IN ROLE fairsched_node;
SET ROLE east;
SELECT register_node('e', 8, 8, '{"gpu": true}', 'own');
SELECT results_eq('SELECT node_id, health FROM my_nodes', $$VALUES ('e', 'healthy')$$, 'my_nodes has the caller''s nodes only');
SELECT is_empty($$SELECT FROM my_nodes WHERE 1 / (node_id = 'e')::int = 0$$, 'and a condition sees no others');
RESET ROLE;
SELECT is(outcome_of($$SELECT unregister_node('e')$$, 'west'), '42501', 'another role cannot unregister a node');
SELECT alter_node('e', 2, 3, '{}', 'pinned'), unregister_node('e');
SELECT is(outcome_of($$SELECT register_node('e')$$, 'west'), '42501', 'nor take over its overrides');
SELECT register_node('e', 8, 8, '{"gpu": true}', 'own');
SELECT is((capacity, max_in_flight, labels, account, declared_capacity, declared_account)::text, '(2,3,{},pinned,8,own)',
          'overrides outlast unregistering')
FROM nodes WHERE node_id = 'e';

-- Bulk
BEGIN;
SELECT count(register_node('n' || i)), count(disable_account('x' || i)) FROM generate_series(1, 500) i;
SELECT cmp_ok(count(*), '<', 100::bigint, 'a transaction that touches many accounts does not fill the lock table')
FROM pg_locks WHERE locktype = 'advisory';
COMMIT;

\ir finish.psql
