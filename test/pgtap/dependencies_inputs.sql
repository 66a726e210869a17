-- A dependant that has begun sees one set of inputs, though a dependency is rejected and completes again.
\ir dependencies.psql

-- A job whose dependency has the result "old".
CREATE FUNCTION public.begin_with(name text, quorum int = 1, with_inputs boolean = true) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM add(name || '_basis'), create_queue(name, max_attempts => 5);
    PERFORM submit_job(to_jsonb(name), name, quorum => quorum, after_jobs => ids(name || '_basis'),
                       with_inputs => with_inputs);
    PERFORM complete_job(take(name || '_basis'), '"old"'), sweep();
END
$$;

CREATE FUNCTION public.correct(name text, result jsonb = '"new"') RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM reject_result(id(name || '_basis'));
    PERFORM complete_job(take(name || '_basis'), result), sweep();
END
$$;

-- As an honest node would.
CREATE FUNCTION public.answer(lease uuid) RETURNS boolean
RETURN complete_job(lease, inputs(lease));

SELECT begin_with('answered', 3), answer(take('answered')), correct('answered');
SELECT answer(take('answered')), correct('answered', '"newer"'), answer(take('answered'));
SELECT is(swept('answered'), 'completed', 'the copies of a job that has an answer agree, through two rejections');
SELECT is((SELECT result FROM jobs WHERE job_id = id('answered')), '["old"]', 'on the inputs that the first had');
SELECT reject_result(id('answered'));
SELECT is(inputs(take('answered')), '["newer"]', 'when it is rejected in turn, it gets the latest');

SELECT begin_with('held', 2), take('held') AS lease \gset
SELECT correct('held');
SELECT is(inputs(:'lease'), '["old"]', 'a lease reads the same inputs again');
SELECT is(inputs(take('held')), '["old"]', 'and so does the next copy');

SELECT begin_with('early'), take('early') AS lease \gset
SELECT reject_result(id('early_basis')), save_progress(:'lease', 0.5, '"from old"'), release_job(:'lease');
SELECT is(swept('early'), 'blocked', 'a job that must start over waits for the new result');
SELECT complete_job(take('early_basis'), '"new"'), sweep(), take('early') AS lease \gset
SELECT results_eq(format('SELECT inputs, checkpoint FROM lease_details(%L)', :'lease'),
                  $$VALUES ('["new"]'::jsonb, NULL::jsonb)$$, 'and has lost its checkpoint');

SELECT begin_with('late'), take('late') AS lease \gset
SELECT correct('late'), save_progress(:'lease', 0.5, '"from old"'), release_job(:'lease');
SELECT is(swept('late'), 'ready', 'if that has come already, it is ready at the next sweep');
SELECT results_eq(format('SELECT inputs, checkpoint FROM lease_details(%L)', take('late')),
                  $$VALUES ('["new"]'::jsonb, NULL::jsonb)$$, 'with no checkpoint from the old inputs');

SELECT begin_with('failing'), take('failing') AS lease \gset
SELECT correct('failing'), fail_job(:'lease');
SELECT alike(swept('failing'), 'scheduled%', 'a failure still has its backoff');

SELECT begin_with('bare', with_inputs => false), take('bare') AS lease \gset
SELECT reject_result(id('bare_basis')), save_progress(:'lease', 0.5, '"from old"');
SELECT is(inputs(:'lease'), NULL, 'a job without inputs gains none');
SELECT release_job(:'lease');
SELECT is(swept('bare'), 'blocked', 'but it too waits for the new result before it starts over');
SELECT complete_job(take('bare_basis')), sweep(), take('bare') AS lease \gset
SELECT results_eq(format('SELECT inputs, checkpoint FROM lease_details(%L)', :'lease'),
                  'VALUES (NULL::jsonb, NULL::jsonb)', 'and loses its checkpoint');

SELECT begin_with('queued', 3), take('queued') AS lease, take('queued') AS other \gset
SELECT reject_result(id('queued_basis')), fail_job(:'lease');
SELECT is(inputs(:'other'), '["old"]', 'a quorum keeps its inputs while a node holds a copy');
SELECT release_job(:'other');
SELECT is(swept('queued'), 'blocked', 'but copies that are only queued do not keep it from starting over');
SELECT complete_job(take('queued_basis'), '"new"'), sweep();
SELECT answer(take('queued')) FROM generate_series(1, 3);
SELECT is((SELECT result FROM jobs WHERE job_id = id('queued')), '["new"]', 'and all three get the new result');

SELECT begin_with('large');
SELECT correct('large', (SELECT jsonb_agg(gen_random_uuid()) FROM generate_series(1, 5000)));
SELECT take('large') AS lease \gset
SELECT correct('large');
VACUUM barriers;
SELECT is(jsonb_array_length(inputs(:'lease') -> 0), 5000, 'inputs that are stored out of line are kept whole');

SELECT is_empty('SELECT * FROM check_invariants()');
\ir finish.psql
