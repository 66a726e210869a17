-- Jobs that wait for other jobs, or for a stream.
\ir dependencies.psql

-- Waiting, and inputs.
SELECT add('a'), add('b'), add('c');
SELECT add('sum', '{b,a,c,b}'), add('blind', '{a}', with_inputs => false), add('none', '{}');
SELECT is(swept('sum'), 'blocked', 'a job waits for its dependencies');
SELECT is(take('sum'), NULL, 'and is not lent');
SELECT results_eq($$SELECT ready, blocked FROM queue_status WHERE queue = 'sum'$$, 'VALUES (0::bigint, 1::bigint)',
                  'its queue counts it apart');
SELECT take('a') AS lease \gset
SELECT is(inputs(:'lease'), NULL, 'a job without dependencies has no inputs');
SELECT complete_job(:'lease', '{"x": [1]}'), complete_job(take('b'), '"two"');
SELECT is(swept('sum'), 'blocked', 'it waits for all of them');
SELECT complete_job(take('c'));
SELECT is(swept('sum'), 'ready', 'and is then ready');
SELECT is(inputs(take('sum')), '["two", {"x": [1]}, null, "two"]', 'its inputs are in the order of after_jobs');
SELECT take('blind') AS lease \gset
SELECT is(inputs(:'lease'), NULL, 'with_inputs => false gives none');
SELECT is(inputs(take('none')), '[]', 'an empty after_jobs blocks nothing');
SELECT add('late', '{a}');
SELECT is(swept('late'), 'ready', 'a dependency may have completed already');

SELECT add('s0', stream => 's'), add('s1', stream => 's');
SELECT add('reduce', '{b}', after_stream => 's');
SELECT complete_job(take('s1'), '1'), complete_job(take('s0'), '0');
SELECT is(swept('reduce'), 'blocked', 'a job waits for a stream to be closed');
SELECT add('s2', stream => 's'), close_stream('s');
SELECT is(swept('reduce'), 'blocked', 'and for the jobs that joined it later');
SELECT complete_job(take('s2'), '2');
SELECT is(swept('reduce'), 'ready', 'and is then ready');
SELECT is(inputs(take('reduce')), '["two", 0, 1, 2]', 'a stream''s results follow those of after_jobs, by index');
SELECT FROM submit_jobs('{}', stream => 'empty');
SELECT add('after empty', after_stream => 'empty'), close_stream('empty');
SELECT is(swept('after empty'), 'ready', 'a stream may be empty');

-- A job's other options.
SELECT add('gate'), create_queue('q'), create_project('p');
SELECT submit_job('"timed"', run_at => now() + '1 day', after_jobs => ids('gate')),
       submit_job('"altered"', after_jobs => ids('gate')),
       submit_job('"expiring"', expires_at => clock_timestamp() + '1ms', after_jobs => ids('gate')),
       submit_job('"checked"', 'q', quorum => 3, project => 'p', after_jobs => ids('gate'));
SELECT is(outcome_of($$SELECT drop_queue('q')$$), '55000', 'a blocked job keeps its queue');
SELECT is(outcome_of($$SELECT drop_project('p')$$), '55000', 'and its project');
SELECT ok(alter_job(id('altered'), priority => 5, run_at => now() + '1 day'), 'it can be altered');
SELECT is(swept('altered'), 'blocked', 'which does not release it');
CALL wait_until($$(SELECT expires_at < clock_timestamp() FROM jobs WHERE payload = '"expiring"')$$);
SELECT alike(swept('expiring'), 'cancelled: %expire%', 'it can expire');
SELECT complete_job(take('gate'));
SELECT is(swept('timed'), 'scheduled', 'run_at still holds once it is released');
SELECT is(state('altered'), 'scheduled', 'as does one from alter_job');
SELECT is((SELECT ready FROM queue_status WHERE queue = 'q'), 3::bigint, 'it gets the copies of its quorum');

-- Dependencies that do not complete.
SELECT add('slow'), add('bad');
SELECT add('child', '{slow,bad}');
SELECT add('grandchild', '{child}');
SELECT fail_job(take('bad'), 'no');
SELECT is(swept('child'), format('cancelled: it depends on job %s, which failed', id('bad')),
          'a failure cancels a dependant, without waiting for its other dependencies');
SELECT is(state('grandchild'), format('cancelled: it depends on job %s, which was cancelled', id('child')),
          'and that cancels the next');
SELECT retry_job(id('child'));
SELECT is(state('child'), 'blocked', 'a retry blocks it again');
SELECT alike(swept('child'), 'cancelled: %failed', 'in vain while the cause remains');
SELECT retry_job(id('child')), retry_job(id('bad'));
SELECT is(swept('child'), 'blocked', 'but not if that is retried too');
SELECT complete_job(take('slow'), '1'), complete_job(take('bad'), '2'), sweep();
SELECT fail_job(take('child')), retry_job(id('child'));
SELECT is(inputs(take('child')), '[1, 2]', 'a retry has nothing to wait for once the dependencies have completed');

SELECT add('t0', stream => 't'), add('t1', stream => 't'), add('t2', stream => 't');
SELECT cancel_job(id('t2'));
SELECT add('after t', after_stream => 't');
SELECT is(swept('after t'), format('cancelled: it depends on stream "t", whose job %s was cancelled', id('t2')),
          'a stream may be broken already, behind unfinished jobs');
SELECT retry_stream('t'), retry_job(id('after t'));
SELECT is(swept('after t'), 'blocked', 'retry_stream mends it');
SELECT fail_job(take('t1'));
SELECT is(swept('after t'), format('cancelled: it depends on stream "t", whose job %s failed', id('t1')),
          'a later failure is seen at once too');

SELECT add('u0', stream => 'u');
SELECT add('after u', after_stream => 'u'), add('after u0', '{u0}'), id('u0') AS u0 \gset
SELECT sweep(), drop_stream('u'), add('new u0', stream => 'u');
SELECT is(swept('after u'), 'cancelled: it depends on stream "u", which was dropped',
          'a new stream of the same name does not stand for one that was dropped');
SELECT is(state('after u0'), format('cancelled: it depends on job %s, which was dropped', :u0), 'its jobs go with it');
SELECT is(outcome_of(format('SELECT retry_job(%s)', id(name))), '55000', format('so "%s" cannot be retried', name))
FROM unnest('{after u,after u0}'::text[]) name;

-- Cancelling those that wait.
SELECT add('root');
SELECT add('v0', '{root}', 'v'), add('v1', '{root}', 'v'), add('w0', '{root}', 'w');
SELECT ok(cancel_job(id('v0')), 'a blocked job can be cancelled');
SELECT is(cancel_stream('v'), 1::bigint, 'also by cancel_stream');
SELECT drop_stream('w');
SELECT is(retry_stream('v'), 2::bigint, 'retry_stream brings them back');
SELECT is(swept('v1'), 'blocked', 'blocked');
SELECT cancel_job(id('v0')), complete_job(take('root'));
SELECT is(ARRAY[swept('v0'), state('v1')], '{cancelled,ready}', 'one that was cancelled is not released');

-- Rejection.
SELECT add('r0', stream => 'r'), close_stream('r'), create_queue('pair');
SELECT FROM submit_jobs('{"\"held\"", "\"queued\""}', 'pair', after_jobs => ids('r0'));
SELECT add('after r', after_stream => 'r'), add('done', '{r0}');
SELECT complete_job(take('r0'), '"wrong"'), sweep();
SELECT take('pair') AS lease, complete_job(take('done')) \gset
SELECT reject_result(id('r0'));
SELECT is(ARRAY[state('held'), state('done'), state('queued'), state('after r')], '{leased,completed,blocked,blocked}',
          'a rejection at once blocks the dependants that are not leased');
SELECT is(inputs(:'lease'), '["wrong"]', 'a lease keeps its inputs');
SELECT is(swept('queued'), 'blocked', 'the others wait');
SELECT reject_result(id('done'));
SELECT alike(state('done'), 'blocked%', 'as does one whose own result is then rejected');
SELECT complete_job(take('r0'), '"right"'), sweep();
SELECT is(ARRAY[inputs(take('pair')), inputs(take('after r'))], ARRAY['["right"]', '["right"]']::jsonb[],
          'for the new result');

SELECT add('basis');
SELECT add('resumable', '{basis}'), complete_job(take('basis')), sweep();
SELECT take('resumable') AS lease \gset
SELECT save_progress(:'lease', 0.5, '"half way"'), release_job(:'lease'), reject_result(id('basis'));
SELECT complete_job(take('basis')), sweep();
SELECT take('resumable') AS lease \gset
SELECT results_eq(format('SELECT checkpoint FROM lease_details(%L)', :'lease'), 'VALUES (NULL::jsonb)',
                  'a checkpoint that was made from the old result is not passed on');

-- The size of inputs.
SELECT add('big', stream => 'big'), close_stream('big');
SELECT complete_job(take('big'), to_jsonb(repeat('x', 92)));
SELECT add('fits', '{big}'), add('twice', '{big}', after_stream => 'big'),
       add('twice, blind', '{big}', after_stream => 'big', with_inputs => false);
SET fairsched.max_payload_size = 100;
SELECT is(swept('fits'), 'ready', 'inputs may be as large as max_payload_size');
SELECT alike(state('twice'), 'failed: %max_payload_size%with_inputs%', 'past that the job fails, and says why');
SELECT is(state('twice, blind'), 'ready', 'unless it does without them');
SET fairsched.max_payload_size = 99;
SELECT add('one over', '{big}');
SELECT alike(swept('one over'), 'failed:%', 'to the byte');
RESET fairsched.max_payload_size;
SELECT retry_job(id('twice'));
SELECT is(swept('twice'), 'ready', 'a retry goes by the new limit');

SELECT is_empty('SELECT * FROM check_invariants()');
\ir finish.psql
