-- A queue's own strategy, max_hold, max_share, patience and account_power.
\ir setup.psql

SELECT FROM create_queue('own', strategy => 'first_come', max_hold => '0', max_share => 0.5, patience => '3s',
                         account_power => 0);
SELECT results_eq($$SELECT strategy, max_hold, max_share, patience, account_power FROM queues WHERE queue = 'own'$$,
                  $$VALUES ('first_come', interval '0', 0.5::float8, interval '3s', 0::float8)$$,
                  'the options are stored, and a zero is not taken for NULL');

SELECT is(outcome_of(format('SELECT alter_queue(%L, %s)', 'own', argument)), '22023', argument || ' is refused')
FROM unnest(ARRAY[$$strategy => 'fair'$$, $$strategy => ''$$, $$max_hold => '-1s'$$, $$max_hold => '2 days'$$,
                  'max_share => 0', 'max_share => 1.1', $$patience => '-1ms'$$, $$patience => '1 month'$$,
                  'account_power => -0.1', 'account_power => 2', $$account_power => 'NaN'$$,
                  $$patience => '1s', reset => '{patience}'$$]) argument;

-- "small" is in each line first, so under the server's strategy the one job is held for it.
SELECT create_queue('plain'), create_queue('unheld', max_hold => '0');
SELECT register_node(name) FROM unnest('{small, late}'::text[]) name;
SELECT FROM lease_jobs('small', 1, '{plain, own, unheld}');
SELECT submit_job('1', queue) FROM unnest('{plain, own, unheld}'::text[]) queue;
SELECT results_eq($$SELECT queue FROM lease_jobs('late', 3, '{plain, own, unheld}')$$, $$VALUES ('own'), ('unheld')$$,
                  'each queue follows its own options');
SELECT results_eq('SELECT strategy, reason FROM assignments ORDER BY assignment_id',
                  $$VALUES ('first_come', 'first_come'), ('balanced', 'first_in_line')$$, 'and the log says which');

SELECT FROM alter_queue('own', reset => '{strategy, max_hold, max_share, patience, account_power}');
SELECT FROM lease_next_job('small', 'own');
SELECT FROM submit_job('2', 'own');
SELECT is(reason, 'not_your_turn', 'an option that is reset follows the setting again') FROM explain_lease('late', 'own');

\ir finish.psql
