-- A stream as a batch: its counts, cancel_stream, retry_stream, and the sweeper's finding that it has finished.
\ir setup.psql

ALTER SYSTEM SET fairsched.strategy = first_come;
\ir reload.psql
CREATE ROLE stranger IN ROLE fairsched_submitter;

CREATE FUNCTION pg_temp.counts(name text) RETURNS text
RETURN (SELECT format('%s finished: %s completed, %s failed, %s cancelled; %s running',
                      finished, completed, failed, cancelled, running)
        FROM stream_status WHERE stream = name);

CREATE FUNCTION pg_temp.found_finished(name text) RETURNS boolean LANGUAGE sql AS $$
    SELECT sweep();
    SELECT finished FROM streams WHERE stream = name;
$$;

SELECT register_node('a', max_in_flight => 10), register_node('b');
SELECT FROM submit_jobs('{0,1,2}', stream => 's', max_attempts => 1);
SELECT FROM submit_job('3', stream => 's', quorum => 2);
SELECT FROM submit_jobs('{4,5}', stream => 's', priority => -10);
SELECT FROM submit_job('6', stream => 's', run_at => now() + '1 day');
SELECT FROM lease_jobs('a', 4);
SELECT FROM lease_next_job('b');
SELECT CASE payload WHEN '0' THEN complete_job(lease_id) WHEN '1' THEN fail_job(lease_id) WHEN '2' THEN cancel_job(job_id) END
FROM held_leases('a');
SELECT is(pg_temp.counts('s'), '3 finished: 1 completed, 1 failed, 1 cancelled; 1 running',
          'the counts are of jobs, however many copies are out');

SELECT submit_job('0') AS outsider \gset
SELECT is(cancel_stream('s'), 4::bigint, 'cancel_stream counts the leased, ready and scheduled jobs that it cancels');
SELECT is(pg_temp.counts('s'), '7 finished: 1 completed, 1 failed, 5 cancelled; 0 running', 'and leaves the others');
SELECT is(sum(in_flight), 0::bigint, 'the nodes have their slots back') FROM nodes;
SELECT is(cancel_stream('s'), 0::bigint, 'a second call changes nothing');
SELECT ok(cancel_job(:outsider), 'a job outside the stream was left alone');
SELECT ok(NOT pg_temp.found_finished('s'), 'an open stream has not finished');
SELECT close_stream('s');
SELECT ok(pg_temp.found_finished('s'), 'a closed one has');

SELECT trim_stream('s', 3);
SELECT is(pg_temp.counts('s'), '7 finished: 1 completed, 1 failed, 5 cancelled; 0 running', 'trimming changes no count');
SELECT is(retry_stream('s'), 4::bigint, 'retry_stream brings back what failed or was cancelled');
SELECT is(pg_temp.counts('s'), '3 finished: 1 completed, 1 failed, 1 cancelled; 0 running', 'so they count no more');
SELECT is(next_unfinished_index, 3::bigint, 'readers stop at the first of them') FROM stream_status WHERE stream = 's';
SELECT is(retry_stream('s'), 0::bigint, 'unfinished jobs are not retried');
SELECT complete_job(lease_id, payload) FROM lease_jobs('a', 9);
SELECT ok(NOT pg_temp.found_finished('s'), 'one unfinished job keeps the stream unfinished');
SELECT complete_job(lease_id, payload) FROM lease_next_job('b');
SELECT trim_stream('s', 4);
SELECT ok(pg_temp.found_finished('s'), 'it finishes again, though the job that the sweeper awaited is trimmed');
SELECT is(retry_stream('s'), 0::bigint, 'completed jobs are not retried');
SELECT results_eq($$SELECT stream_index, result FROM await_results('s', 5, 1)$$, $$VALUES (5::bigint, jsonb '5')$$,
                  'await_results reads as results_in_order does');

SELECT reject_result(job_id) FROM results_in_order('s', 5, 1);
SELECT ok(NOT pg_temp.found_finished('s'), 'a rejection makes it unfinished');
SELECT is(finished, 6::bigint, 'in stream_status too') FROM stream_status WHERE stream = 's';

BEGIN;
UPDATE streams SET checked_index = next_index;
SELECT problem FROM check_invariants() \gset
ROLLBACK;
SELECT is(:'problem'::text, 'stream is checked too far', 'check_invariants notices a stream that would finish early');
SELECT drop_stream('s');

-- A project that was dropped, and made again under its name.
SELECT create_project('p'), submit_job('0', stream => 'p', project => 'p'), cancel_stream('p'), drop_project('p');
SELECT is(outcome_of($$SELECT retry_stream('p')$$), '42704', 'a job cannot return to a project that is gone');
SELECT create_project('p'), retry_stream('p');
SELECT is(ready, 1::bigint, 'but joins its successor') FROM project_status WHERE project = 'p';

SELECT is(outcome_of(format('SELECT %s(%L)', function, stream), role), outcome, format('%s gives %s', function, outcome))
FROM unnest('{cancel_stream, retry_stream, await_results}'::text[]) function,
     (VALUES ('p', 'stranger', '42501'), ('unknown', 'none', '42704')) v (stream, role, outcome);

-- More streams, and more jobs of one, than the sweeper takes in a batch.
SELECT count(*) FROM submit_jobs(array_fill('0'::jsonb, '{6000}'), stream => 'long');
SELECT count(submit_job('0', stream => 'short ' || i)) FROM generate_series(1, 300) i;
SELECT count(close_stream(stream)), sum(cancel_stream(stream)) FROM stream_status WHERE stream <> 'p';
SELECT retry_stream('short 7'), sweep();
SELECT set_eq('SELECT stream FROM streams WHERE NOT finished', ARRAY['p', 'short 7'], 'one sweep finds them all');

\ir finish.psql
