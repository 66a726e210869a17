-- save_progress and lease_details: what is kept, who is given it, and who answers for what comes of it.
\ir setup.psql

ALTER SYSTEM SET fairsched.strategy = 'first_come';
\ir reload.psql
SET fairsched.retry_backoff = 0;
SELECT register_node('a'), register_node('a2', account => 'a'), register_node('b'), register_node('c');

-- Each story has a queue and a job of its own.
CREATE FUNCTION pg_temp.begin(queue text, quorum integer DEFAULT NULL) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM create_queue(queue);
    RETURN submit_job('0', queue, quorum => quorum);
END
$$;
CREATE FUNCTION pg_temp.take(node text, queue text) RETURNS uuid
RETURN (SELECT lease_id FROM lease_next_job(node, queue));
CREATE FUNCTION pg_temp.saved(lease uuid) RETURNS text
RETURN (SELECT format('%s %s', COALESCE(progress::text, '-'), COALESCE(checkpoint::text, '-')) FROM lease_details(lease));
CREATE PROCEDURE pg_temp.leave(node text, queue text, checkpoint jsonb) LANGUAGE plpgsql AS $$
DECLARE
    lease uuid := pg_temp.take(node, queue);
BEGIN
    ASSERT save_progress(lease, 0.5, checkpoint);
    ASSERT release_job(lease);
END
$$;

SELECT pg_temp.begin('plain') AS job \gset
SELECT pg_temp.take('a', 'plain') AS lease \gset
SELECT results_eq(format('SELECT * FROM lease_details(%L)', :'lease'),
                  $$SELECT 'default', NULL::float8, NULL::jsonb, NULL::jsonb, assigned_at + '24 hours' FROM assignments$$,
                  'a new lease has its project and its end, and nothing saved');
SELECT is(leased_since, (SELECT assigned_at FROM assignments), 'jobs shows since when it is leased') FROM jobs;
SELECT deadline FROM assignments \gset
SELECT ok(save_progress(:'lease', 0), 'progress is saved');
SELECT cmp_ok(deadline, '>', :'deadline', 'and the lease is extended') FROM assignments;
SELECT is(pg_temp.saved(:'lease'), '0 -', 'a progress of 0 is not none');
SELECT FROM save_progress(:'lease', checkpoint => '"one"');
SELECT FROM save_progress(:'lease', 0.25);
SELECT FROM save_progress(:'lease');
SELECT is(pg_temp.saved(:'lease'), '0.25 "one"', 'what is left out stays as it was');
SELECT is(progress, 0.25::float8, 'jobs shows the progress') FROM jobs;

SELECT is(outcome_of(format('SELECT save_progress(%L, %L)', :'lease', value)), '22023', value || ' is no progress')
FROM unnest('{-0.001, 1.001, NaN, Infinity}'::text[]) AS value;
SELECT is(outcome_of('SELECT save_progress(NULL)'), '22004', 'the lease must be named');
SET fairsched.max_payload_size = '1kB';
SELECT is(outcome_of(format('SELECT save_progress(%L, 1, to_jsonb(repeat(''x'', 2000)))', :'lease')), '54000',
          'a checkpoint may be no larger than a payload');
RESET fairsched.max_payload_size;
SELECT is(pg_temp.saved(:'lease'), '0.25 "one"', 'a refusal leaves the lease and its checkpoint');

SELECT FROM release_job(:'lease');
SELECT is(save_progress(:'lease', 1, '"late"'), false, 'a lease that has ended saves nothing');
SELECT is_empty(format('SELECT FROM lease_details(%L)', :'lease'), 'and has no details');
SELECT is(save_progress(gen_random_uuid(), 1), false, 'nor does one that never was');
SELECT results_eq('SELECT progress, leased_since FROM jobs', 'SELECT 0.25::float8, NULL::timestamptz',
                  'the progress outlives the lease');
SELECT pg_temp.take('b', 'plain') AS lease \gset
SELECT is(pg_temp.saved(:'lease'), '0.25 "one"', 'the next holder begins from the checkpoint');
SELECT is(count(*), 1::bigint, 'which is stored once') FROM checkpoints;
SELECT FROM complete_job(:'lease');
SELECT is_empty('TABLE checkpoints', 'and goes when the job completes');

SELECT reputation_of('a') AS of_a, reputation_of('b') AS of_b \gset
SELECT ok(reject_result(:job), 'a result that began from another account''s checkpoint can be rejected');
SELECT is(ARRAY[reputation_of('a'), reputation_of('b')], ARRAY[:of_a, :of_b]::float8[], 'but nobody is blamed');
CALL pg_temp.leave('c', 'plain', '"two"');
SELECT pg_temp.take('a', 'plain') AS lease \gset
SELECT is(pg_temp.saved(:'lease'), '- -', 'nothing is passed on after a rejection');
SELECT FROM save_progress(:'lease', 1, '"three"');
SELECT is(pg_temp.saved(:'lease'), '1 "three"', 'though a lease reads back its own');
SELECT FROM cancel_job(:job);
SELECT is_empty('TABLE checkpoints', 'a cancellation drops the checkpoint');

SELECT pg_temp.begin('own') AS job \gset
CALL pg_temp.leave('a', 'own', '"mine"');
SELECT FROM complete_job(pg_temp.take('a2', 'own'));
SELECT reputation_of('a2') AS before \gset
SELECT FROM reject_result(:job);
SELECT cmp_ok(reputation_of('a2'), '<', :before::float8, 'an account answers for a result that is all its own work');

SELECT pg_temp.begin('chain') AS job \gset
CALL pg_temp.leave('a', 'chain', '"first"');
CALL pg_temp.leave('b', 'chain', '"second"');
SELECT FROM complete_job(pg_temp.take('b', 'chain'));
SELECT reputation_of('b') AS before \gset
SELECT FROM reject_result(:job);
SELECT is(reputation_of('b'), :before::float8, 'but not if its own checkpoint began from another''s');

SELECT pg_temp.begin('poison') AS job \gset
CALL pg_temp.leave('a', 'poison', '"poison"');
SELECT FROM fail_job(pg_temp.take('b', 'poison'), 'cannot read it', permanent => true);
SELECT is(reputation_of('b'), :before::float8, 'a failure after another account''s checkpoint is not blamed');
SELECT is(claims, NULL, 'nor is it taken for permanent') FROM job_records WHERE job_id = :job;
SELECT pg_temp.take('c', 'poison') AS lease \gset
SELECT is(pg_temp.saved(:'lease'), '- -', 'and the next holder starts afresh');
SELECT FROM save_progress(:'lease', 0.5, '"sound"');
SELECT FROM fail_job(:'lease');
SELECT is(pg_temp.saved(pg_temp.take('a', 'poison')), '0.5 "sound"', 'a checkpoint outlives its author''s failure');

SELECT pg_temp.begin('last') AS job, alter_queue('last', max_attempts => 1) \gset
CALL pg_temp.leave('a2', 'last', '"poison"');
SELECT FROM sweep();
SELECT FROM fail_job(pg_temp.take('b', 'last'));
SELECT is(state, 'failed', 'such a failure still costs the job an attempt') FROM jobs WHERE job_id = :job;

SELECT pg_temp.begin('quorum', 2) AS job \gset
CALL pg_temp.leave('a', 'quorum', '"copy me"');
SELECT pg_temp.take('b', 'quorum') AS first, pg_temp.take('a', 'quorum') AS second \gset
SELECT is(ARRAY[pg_temp.saved(:'first'), pg_temp.saved(:'second')], '{- -,- -}', 'nothing is passed on under a quorum');
SELECT save_progress(:'first', 0.25, '"b"'), save_progress(:'second', 0.75, '"a"');
SELECT is(ARRAY[pg_temp.saved(:'first'), pg_temp.saved(:'second')], ARRAY['0.25 "b"', '0.75 "a"'],
          'each copy reads back its own');
SELECT complete_job(:'first'), complete_job(:'second');
SELECT is_empty('SELECT FROM checkpoints WHERE job_id = ' || :job, 'and they go when the quorum is met');

SELECT pg_temp.begin('checked') AS job \gset
CALL pg_temp.leave('c', 'checked', '"bait"');
SELECT alter_queue('checked', spot_check => 1), alter_node('b', reputation => 0);
SELECT pg_temp.take('b', 'checked') AS first, pg_temp.take('c', 'checked') AS second \gset
SELECT is(ARRAY[pg_temp.saved(:'first'), pg_temp.saved(:'second')], ARRAY['- -', '0.5 "bait"'],
          'a spot check gives an account its own work only, so that leasing again shows it nothing');

SELECT pg_temp.begin('large') AS job \gset
SELECT to_jsonb(string_agg(md5(i::text), '')) AS large FROM generate_series(1, 2000) AS i \gset
CALL pg_temp.leave('c', 'large', :'large');
SELECT pg_temp.take('a2', 'large') AS lease \gset
SELECT FROM save_progress(:'lease', 0.75);
VACUUM checkpoints;
SELECT ok(checkpoint = :'large', 'a checkpoint that is stored out of line is passed on whole') FROM lease_details(:'lease');

SET fairsched.max_runtime = '100ms';
SELECT lend('c') AS lease \gset
CALL wait_until(format('(SELECT ends_at < clock_timestamp() FROM lease_details(%L))', :'lease'));
SELECT is(save_progress(:'lease', 1), false, 'saving does not take a lease past max_runtime');
SELECT is(pg_temp.saved(:'lease'), '- -', 'and then saves nothing');

\ir finish.psql
