-- What dependencies refuse, what they keep from being deleted, and what check_invariants knows of them.
\ir dependencies.psql

CREATE ROLE stranger IN ROLE fairsched_submitter;
SELECT add('x0', stream => 'x'), add('plain');
SELECT add('y0', stream => 'y', after_stream => 'x');
SELECT add('middle', '{y0}');
SELECT add('z0', '{middle}', 'z');

SELECT is(outcome_of(format('SELECT fairsched.%s, %s)', call, arguments), role), expected, format('%s: %s', call, why))
FROM (VALUES ($$submit_job('0'$$), ($$submit_jobs('{0,1}'$$)) calls (call),
     (VALUES ($$after_jobs => '{1,999}'$$, 'none', '42704', 'an unknown job'),
             ($$after_jobs => '{-1}'$$, 'none', '42704', 'a negative id'),
             ($$after_stream => 'nothing'$$, 'none', '42704', 'an unknown stream'),
             ($$after_jobs => '{1}'$$, 'stranger', '42501', 'another role''s job'),
             ($$after_stream => 'x'$$, 'stranger', '42501', 'another role''s stream'),
             ($$after_jobs => '{NULL}'$$, 'none', '22004', 'a NULL'),
             ($$after_jobs => array_fill(1, '{100001}')$$, 'none', '54000', 'too many'),
             ($$stream => 'new', after_stream => 'new'$$, 'none', '22023', 'its own stream'),
             ($$stream => 'x', after_stream => 'y'$$, 'none', '22023', 'a cycle of two streams'),
             ($$stream => 'x', after_jobs => ids('middle')$$, 'none', '22023', 'a cycle through jobs'),
             ($$stream => 'x', after_jobs => ids('plain'), after_stream => 'z'$$, 'none', '22023', 'a longer one'),
             ($$stream => 'x', after_jobs => ids('x0', 'plain')$$, 'none', 'ok', 'a job of its own stream'),
             ($$stream => 'y', after_stream => 'z'$$, 'none', 'ok', 'a stream that waits for just one job of its own')
     ) cases (arguments, role, expected, why);

SELECT drop_stream('y'), add('new y0', stream => 'y');
SELECT is(outcome_of($$SELECT add('x1', stream => 'x', after_stream => 'y')$$), 'ok', 'a dropped stream closes no cycle');

-- Trimming.
SELECT add('s0', stream => 's'), add('s1', stream => 's'), add('s2', stream => 's'), close_stream('s');
SELECT add('after s', after_stream => 's'), add('after s1', '{s1,plain}'),
       add('blind', after_stream => 's', with_inputs => false),
       submit_job('"keyed"', after_jobs => ids('s0'), idempotency_key => 'k'), id('s0') AS s0 \gset
SELECT complete_job(take('s0')), complete_job(take('s1')), cancel_job(id('keyed'));
SELECT is(outcome_of($$SELECT trim_stream('s', 1)$$), '55000', 'a stream is not trimmed while its results are needed');
SELECT cancel_job(id('after s'));
SELECT is(outcome_of($$SELECT trim_stream('s', 2)$$), '55000', 'nor is a job that another waits for');
SELECT trim_stream('s', 1);
SELECT is(outcome_of($$SELECT add('late', after_stream => 's')$$), '55000', 'inputs that are gone are refused');
SELECT is(outcome_of($$SELECT retry_job(id('after s'))$$), '55000', 'also to a retry');
SELECT is(submit_job('"keyed"', after_jobs => ARRAY[:s0], idempotency_key => 'k'), id('keyed'),
          'but not to a submission that is sent again');
SELECT complete_job(take('s2'));
SELECT is(swept('blind'), 'ready', 'a job that needs no inputs lets its stream be trimmed');

SELECT add('t0', stream => 't'), close_stream('t');
SELECT cancel_job(id('t0')), add('after t', after_stream => 't', with_inputs => false), trim_stream('t', 1);
SELECT alike(swept('after t'), 'cancelled: %did not complete%', 'trimming hides no failure');

-- Retention.
SELECT add('old'), add('slow');
SELECT add('needy', '{old,slow}');
SELECT complete_job(take('old'), '1');
ALTER SYSTEM SET fairsched.retention = 0;
\ir reload.psql
SELECT is(swept('old'), 'completed', 'retention keeps what a blocked job needs');
SELECT complete_job(take('slow'), '2');
SELECT is(swept('old'), 'completed', 'until that job has finished');
SELECT take('needy') AS lease, id('needy') AS needy \gset
SELECT is(inputs(:'lease'), '[1, 2]', 'which gets its inputs');
SELECT complete_job(:'lease'), sweep(), sweep();
SELECT is(ARRAY[state('old'), state('slow'), state('needy')], '{NULL,NULL,NULL}', 'then all three go');
SELECT is_empty(format('SELECT FROM barriers FULL JOIN dependencies USING (barrier_id) WHERE barrier_id = %s', :needy),
                'and so do the barrier and its copy of the inputs');

-- Damage.
SELECT add('new x0', stream => 'x'), add('waiting', after_stream => 'x'), sweep();
SELECT is_empty('SELECT * FROM check_invariants()');

\ir damage.psql

SELECT ok(problem = ANY (pg_temp.problems_after(damage)), format('%s: %s', problem, damage))
FROM (VALUES
    ('unfinished job has no copy', 'DELETE FROM blocked_jobs'),
    ('job is in the wrong queue or place', 'UPDATE blocked_jobs SET queue_key = 0'),
    ('blocked job has a copy', $$UPDATE ready_jobs SET job_id = id('waiting')$$),
    ('job and its barrier disagree', 'DELETE FROM dependants'),
    ('barrier has no jobs', 'DELETE FROM dependants'),
    ('dependencies of a missing barrier', 'DELETE FROM barriers'),
    ('barrier miscounts its dependencies', 'DELETE FROM dependencies'),
    ('barrier does not wait for a dependency', 'UPDATE dependencies SET met = true; UPDATE barriers SET unmet = 0'),
    ('barrier is decided and still blocks', $$UPDATE barriers SET state = 'broken'$$),
    ('dependency has ended unnoticed', $$SELECT cancel_job(id('plain')); DELETE FROM dependency_steps$$),
    ('stream is awaited wrongly', 'UPDATE awaited_streams SET completed_before = 9')) d (problem, damage);

\ir finish.psql
