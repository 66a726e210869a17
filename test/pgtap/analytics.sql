-- What the analytics accept and refuse, and that an analyst needs nothing but to read.
BEGIN;
SELECT no_plan();

CREATE TEMP VIEW questions (name) AS
VALUES ('distribution_between'), ('fairness_between'), ('tiers_between'), ('accounts_between'), ('fairness_over_time');
CREATE TEMP VIEW recent (name) AS
VALUES ('node_distribution'), ('fairness_summary'), ('tier_distribution'), ('account_distribution'),
       ('fairness_history'), ('node_usage');
GRANT SELECT ON questions, recent TO fairsched_analyst;

SELECT is_empty(format('TABLE fairsched.%I', name), name || ' is empty at first') FROM recent;

DO $$
BEGIN
    PERFORM fairsched.register_node('n'), fairsched.create_queue('idle'), fairsched.submit_job('0');
    PERFORM fairsched.complete_job(lease_id) FROM fairsched.lease_next_job('n');
END
$$;

SET LOCAL ROLE fairsched_analyst;

SELECT results_eq(format('SELECT sum(jobs)::integer FROM fairsched.%I', name), 'VALUES (1)', name || ' has the job')
FROM recent;

SELECT is_empty(format('SELECT * FROM fairsched.%I(%s)', name, arguments), format('%s: %s is empty', name, what))
FROM questions,
     (VALUES ('the past', $$now() - interval '2 hours', now() - interval '1 hour'$$),
             ('the future', $$now() + interval '1 hour'$$),
             ('an instant', 'now(), now()'),
             ('the end of time', $$'infinity', 'infinity'$$),
             ('the start of time', $$'-infinity', '-infinity'$$),
             ('an idle queue', $$now(), NULL, 'idle'$$)) periods (what, arguments);

SELECT results_eq(format('SELECT jobs FROM fairsched.fairness_between(%s)', arguments), 'VALUES (1::bigint)',
                  'the job is found between ' || arguments)
FROM (VALUES ($$'-infinity', 'infinity'$$), ($$'4713-01-01 BC', '294276-01-01'$$),
             ('now(), clock_timestamp()')) periods (arguments);

SELECT throws_ok(format('SELECT * FROM fairsched.%I(%s)', name, arguments), code, message, name || ': ' || message)
FROM (TABLE questions UNION ALL VALUES ('report')) functions,
     (VALUES ('NULL', '22004'::char(5), 'since must not be null'),
             ($$now(), now() - interval '1 second'$$, '22023', 'since must not be later than until'),
             ($$now(), NULL, 'nowhere'$$, '42704', 'queue "nowhere" does not exist')) errors (arguments, code, message)
WHERE (name, arguments) <> ('report', 'NULL');

SELECT throws_ok(format($$SELECT fairsched.fairness_over_time(now() - interval '1 day', step => %L)$$, step),
                 code, NULL, format('a step of %L is refused', step))
FROM (VALUES (NULL, '22004'::char(5)), ('0', '22023'), ('-1 hour', '22023'), ('1 month', '22023'),
             ('1000000 days', '22023'), ('1 second', '54000')) steps (step, code);

SELECT lives_ok(format('SELECT fairsched.report(%s)', arguments), format('report(%s) gives a page', arguments))
FROM (VALUES (''), ($$'-infinity', 'infinity'$$), ($$'infinity'$$), ($$NULL, '-infinity'$$),
             ($$NULL, '4714-11-24 00:00+00 BC'$$), ($$queue => 'idle'$$)) periods (arguments);

SELECT throws_ok('SELECT fairsched.' || call, '42501', NULL, 'an analyst may not call ' || call)
FROM (VALUES ('fold_usage(''{}'')'), ('retire_usage(1, now(), now())'), ('forget_leases(''{}'', now())'),
             ('save_presence(0, 1)')) calls (call);

SELECT * FROM finish();
ROLLBACK;
