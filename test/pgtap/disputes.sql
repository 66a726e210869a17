-- A queue's tolerance, and the view "answers".
\ir setup.psql

ALTER SYSTEM SET fairsched.strategy = first_come;
ALTER SYSTEM SET fairsched.lease_duration = '1h';
\ir reload.psql
CREATE ROLE science IN ROLE fairsched_submitter;
CREATE ROLE stranger IN ROLE fairsched_submitter, fairsched_analyst;
CREATE ROLE boss IN ROLE fairsched_admin;
SELECT count(register_node('n' || i)) FROM generate_series(1, 22) i;
SELECT create_queue('near', quorum => 2, tolerance => 0.01);

-- The nodes answer in turn, from the one with this number on.
CREATE FUNCTION public.answer(first integer, VARIADIC results jsonb[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1 .. cardinality(results) LOOP
        ASSERT complete_job((SELECT lease_id FROM lease_next_job('n' || first + i - 1, 'near')), results[i]);
    END LOOP;
END
$$;

CREATE FUNCTION public.agree(first jsonb, second jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    job bigint := submit_job('0', 'near');
BEGIN
    PERFORM answer(1, first, second);
    RETURN NOT cancel_job(job);
END
$$;

CREATE FUNCTION public.outcomes(job bigint) RETURNS text
RETURN (SELECT string_agg(format('%s %s %s', node_id, result, outcome), ', ' ORDER BY node_id, outcome)
        FROM answers WHERE job_id = job);

SELECT is_empty($$
    SELECT a, b FROM (VALUES
        (true, '0.3', '0.30000000000000004'), (true, '99', '100'), (false, '98.9999999999999999999999', '100'),
        (true, '-99', '-100'), (false, '-0.001', '0.001'), (false, '0', '1e-300'), (true, '0', '-0.0'),
        (true, '1e100000', '1.001e100000'), (false, '9e131071', '-9e131071'), (true, '1e-9000', '1.001e-9000'),
        (true, '{"a": [1, {"b": 200}], "c": "x"}', '{"c": "x", "a": [1.001, {"b": 201}]}'),
        (false, '{"a": 1}', '{"b": 1}'), (false, '{"a": 1}', '{"a": 1, "b": 1}'), (false, '[1, 5]', '[1, 6]'),
        (false, '1', '[1]'), (false, '[[1], 2]', '[[1, 2]]'), (false, '[]', '{}'), (false, '"100"', '"100.1"'),
        (false, '1', '"1"'), (false, '[true, 1]', '[false, 1]'), (true, '[null, true, 1]', '[null, true, 1.001]'),
        (true, NULL, NULL), (false, NULL, 'null')) v (expected, a, b)
    WHERE agree(a::jsonb, b::jsonb) <> expected OR agree(b::jsonb, a::jsonb) <> expected$$,
    'numbers agree within the tolerance, and all else must be equal');
SELECT is(outcome_of(format('SELECT alter_queue(%L, tolerance => %L)', 'near', value)), '22023', value || ' is refused')
FROM unnest('{-0.1, 1.1, NaN}'::text[]) value;

SELECT submit_job('0', 'near') AS peaceful \gset
SELECT answer(1, '100');
SELECT is(outcomes(:peaceful), 'n1 100 pending', 'an answer shows while it waits');
SELECT answer(2, '100.5');
SELECT is(outcomes(:peaceful), NULL, 'answers that all agree are not kept');

-- 101.8 is near the second answer, but not near the one that would stand.
SET ROLE science;
SELECT submit_job('0', 'near', quorum => 3, stream => 's') AS disputed \gset
RESET ROLE;
SELECT lease_id FROM lease_next_job('n1', 'near') \gset
SELECT answer(2, '100');
SELECT complete_job(:'lease_id', '100.9');
SELECT answer(3, '101.8', '99.5');
SELECT is(state || ' ' || result, 'completed 100', 'a camp does not drift, and its first answer stands')
FROM jobs WHERE job_id = :disputed;
SELECT is(outcomes(:disputed), 'n1 100.9 completed, n2 100 completed, n3 101.8 outvoted, n4 99.5 completed',
          'the answers of a dispute are kept');

SET ROLE science;
SELECT count(*) AS own FROM answers \gset
SET ROLE stranger;
SELECT count(*) AS others FROM answers \gset
SET ROLE boss;
SELECT count(*) AS admins FROM answers WHERE job_id = :disputed \gset
RESET ROLE;
SELECT is(ARRAY[:own, :others, :admins], '{4, 0, 4}', 'only the submitter and admins see them');

SELECT reject_result(:disputed), answer(5, '7', '7', '7');
SELECT is(outcomes(:disputed), 'n1 100.9 rejected, n2 100 rejected, n3 101.8 outvoted, n4 99.5 rejected, '
                               'n5 7 completed, n6 7 completed, n7 7 completed', 'with what became of them later');

SELECT submit_job('0', 'near', max_attempts => 2) AS failed \gset
SELECT answer(1, '1', '2');
SELECT is(outcomes(:failed), 'n1 1 failed, n2 2 failed', 'so are those of a job that found no quorum');

-- A wider tolerance must not decide a job that still has a copy out.
SELECT alter_queue('near', reset => '{tolerance}'), submit_job('0', 'near', quorum => 3) AS altered \gset
SELECT answer(8, '100', '100.1');
SELECT alter_queue('near', tolerance => 0.01), answer(10, '100');
SELECT is(state, 'ready', 'a new tolerance applies to new answers only') FROM jobs WHERE job_id = :altered;
SELECT answer(11, '100.2');
SELECT is(state, 'completed', 'and to those it does') FROM jobs WHERE job_id = :altered;

SELECT submit_job('0', 'near', quorum => 3, max_attempts => 30) AS crowded \gset
SELECT answer(1, VARIADIC '{1, 1.001}' || ARRAY(SELECT to_jsonb(10 * i) FROM generate_series(1, 19) i) || '{1.002}');
SELECT is(result, '1', 'many wrong answers do not hide the largest camp') FROM jobs WHERE job_id = :crowded;

BEGIN;
UPDATE disputed_answers SET job_id = -job_id WHERE job_id = :failed;
SELECT min(problem) AS problem FROM check_invariants() \gset
ROLLBACK;
SELECT is(:'problem'::text, 'dispute of a missing job', 'check_invariants notices answers that outlive their job');

ALTER SYSTEM SET fairsched.retention = 0;
\ir reload.psql
SELECT sweep();
SELECT set_eq('SELECT DISTINCT job_id FROM disputed_answers', ARRAY[:disputed], 'retention deletes them with their jobs');
SELECT is(count(node_id), 7::bigint, 'those of a stream outlive the log') FROM answers;
SELECT drop_stream('s');
SELECT is_empty('TABLE disputed_answers', 'but not the stream');

\ir finish.psql
