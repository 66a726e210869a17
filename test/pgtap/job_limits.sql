-- expires_at, max_runtime, costs and alter_job.
\ir setup.psql

CREATE FUNCTION pg_temp.state_of(job bigint) RETURNS text RETURN (SELECT state FROM jobs WHERE job_id = job);

-- Time is moved by hand, so that no step has to be quick.
CREATE PROCEDURE pg_temp.run_out(VARIADIC job_ids bigint[]) LANGUAGE sql AS $$
    UPDATE job_records SET expires_at = now() - interval '1s' WHERE job_id = ANY (job_ids);
    UPDATE expiring_jobs SET expires_at = now() - interval '1s' WHERE job_id = ANY (job_ids);
$$;

ALTER SYSTEM SET fairsched.strategy = first_come;
ALTER SYSTEM SET fairsched.lease_duration = '1h';
\ir reload.psql
CREATE ROLE stranger IN ROLE fairsched_submitter;
SELECT register_node('a', max_in_flight => 20), register_node('b'), now() + '1 day' AS tomorrow \gset

-- An expiry in every state.
SELECT create_queue('limited');
SELECT submit_job('0', 'limited', expires_at => :'tomorrow') AS done,
       submit_job('0', 'limited', expires_at => :'tomorrow') AS leased,
       submit_job('0', 'limited', expires_at => :'tomorrow', quorum => 3) AS voting \gset
SELECT FROM lease_jobs('a', 3, '{limited}');
SELECT FROM lease_next_job('b', 'limited');
SELECT complete_job(lease_id, '1') FROM held_leases('a') WHERE job_id <> :leased;
SELECT lease_id FROM held_leases('a') \gset
SELECT submit_job('0', 'limited', expires_at => :'tomorrow') AS ready,
       submit_job('0', 'limited', expires_at => :'tomorrow', run_at => :'tomorrow') AS scheduled,
       submit_job('0', 'limited', expires_at => :'tomorrow') AS in_time \gset
SELECT is(expires_at, :'tomorrow', 'jobs shows expires_at') FROM jobs WHERE job_id = :ready;
SELECT sweep();
SELECT is_empty($$SELECT job_id FROM jobs WHERE state = 'cancelled'$$, 'nothing is cancelled before its time');

CALL pg_temp.run_out(:done, :leased, :voting, :ready, :scheduled);
SELECT results_eq($$SELECT job_id FROM lease_jobs('a', 9, '{limited}')$$, ARRAY[:in_time::bigint],
                  'expired jobs are not lent, and hide none behind them');
SELECT is(reason, 'no_jobs', 'nor do they count as ready') FROM explain_lease('a', 'limited');
SELECT reputation_of('a') AS reputation \gset
SELECT sweep();
SELECT results_eq($$SELECT job_id FROM jobs WHERE state = 'cancelled' AND error LIKE '%expires_at%' ORDER BY 1$$,
                  ARRAY[:leased, :voting, :ready, :scheduled]::bigint[], 'the sweeper cancels them, with the reason');
SELECT is(pg_temp.state_of(:done), 'completed', 'one that finished in time stays so');
SELECT results_eq(format('SELECT reason FROM complete_jobs(%L)', ARRAY[:'lease_id']), ARRAY['cancelled'],
                  'a late result is refused');
SELECT results_eq($$SELECT in_flight, reputation FROM nodes WHERE node_id = 'a'$$,
                  format('VALUES (1, %s::float8)', :reputation), 'the node has its slot back, and no blame');
SELECT results_eq('SELECT job_id FROM expiring_jobs', ARRAY[:in_time::bigint], 'the sweeper is done with them');

SELECT retry_job(:ready), reject_result(:done), cancel_job(:in_time), retry_job(:in_time);
SELECT sweep();
SELECT results_eq(format('SELECT state, expires_at FROM jobs WHERE job_id IN (%s, %s) ORDER BY job_id', :ready, :in_time),
                  format($$VALUES ('ready', NULL), ('ready', timestamptz %L)$$, :'tomorrow'),
                  'a retry lifts an expiry that has passed, and keeps one that has not');
SELECT is(pg_temp.state_of(:done), 'cancelled', 'a rejection lifts none');

SELECT count(*) FROM submit_jobs(array_fill('0'::jsonb, '{600}'), stream => 'late', expires_at => '2000-01-01 00:00+00');
SELECT sweep();
SELECT is(count(*), 600::bigint, 'jobs that are submitted too late are cancelled, in several batches')
FROM jobs WHERE stream = 'late' AND state = 'cancelled';

SELECT submit_job('0', stream => 'dropped', expires_at => :'tomorrow'), drop_stream('dropped'), cancel_job(:in_time);
ALTER SYSTEM SET fairsched.retention = 0;
\ir reload.psql
SELECT sweep();
SELECT is_empty('TABLE expiring_jobs', 'a job that is deleted leaves nothing behind');
ALTER SYSTEM RESET fairsched.retention;
\ir reload.psql

SELECT submit_job('0', 'limited', expires_at => :'tomorrow') AS unwatched \gset
BEGIN;
DELETE FROM expiring_jobs;
SELECT problem FROM check_invariants() \gset
ROLLBACK;
SELECT is(:'problem'::text, 'job and its expiry disagree', 'check_invariants notices a job that would never expire');

-- max_runtime: the job's, else the queue's, else the setting.
SET fairsched.max_runtime = '20min';
SELECT create_queue('short', max_runtime => '10 min'), create_queue('plain');
SELECT submit_job('1', 'short'), submit_job('2', 'short', max_runtime => '5 min'), submit_job('3', 'plain'),
       submit_job('4', 'plain', max_runtime => '30 min'),
       submit_job('5', 'plain', max_runtime => '2 days', expires_at => :'tomorrow');
CREATE TEMP TABLE lent AS SELECT * FROM lease_jobs('a', 5, '{short, plain}');
SELECT results_eq('SELECT lease_duration FROM lent ORDER BY job_id',
                  $$SELECT unnest('{10 min, 5 min, 20 min, 30 min, 1 hour}'::interval[])$$, 'max_runtime cuts a lease short');
SELECT set_eq($$SELECT lease_id, lease_duration FROM held_leases('a')$$, 'SELECT lease_id, lease_duration FROM lent',
              'held_leases agrees');
SELECT results_eq($$SELECT h.deadline > l.deadline FROM heartbeat('a') h JOIN lent l USING (lease_id) ORDER BY job_id$$,
                  ARRAY[false, false, false, false, true], 'no heartbeat passes it');
SELECT results_eq('SELECT ends_at FROM lent, lease_details(lease_id) ORDER BY job_id',
                  format($$SELECT CASE payload WHEN '5' THEN %L ELSE deadline END FROM lent ORDER BY job_id$$, :'tomorrow'),
                  'lease_details gives the earlier of the two limits');
SELECT is(outcome_of('SELECT ' || call), '22023', call || ' is refused')
FROM unnest(ARRAY[$$submit_job('0', max_runtime => '0')$$, $$submit_job('0', max_runtime => '11 years')$$,
                  $$alter_queue('short', max_runtime => '-1s')$$, $$submit_job('0', expires_at => 'infinity')$$,
                  $$submit_jobs('{1,2}', costs => '{1}')$$, $$submit_jobs('{1}', costs => '{0}')$$,
                  $$alter_job(1, run_at => 'infinity')$$]) call;

SELECT FROM submit_jobs('{1,2}', stream => 'priced', first_index => 0, costs => '{0.5,2}');
SELECT FROM submit_jobs('{1,2,3}', stream => 'priced', first_index => 0, cost => 7, costs => '{9,9,3}');
SELECT results_eq($$SELECT cost FROM jobs WHERE stream = 'priced' ORDER BY stream_index$$, ARRAY[0.5, 2, 3]::float8[],
                  'each job has its own cost, in a batch that is sent again too');

-- alter_job.
SELECT create_queue('moved');
SELECT submit_job('1', 'moved', priority => 1000) AS one, submit_job('2', 'moved') AS two,
       submit_job('3', 'moved') AS three, submit_job('4', 'moved', quorum => 2) AS four,
       submit_job('5', 'moved', run_at => :'tomorrow') AS five, submit_job('6', 'moved') AS six \gset
SELECT ok(alter_job(:one, 0) AND alter_job(:two, run_at => '2001-01-01') AND alter_job(:three, run_at => :'tomorrow')
          AND alter_job(:four, 500) AND alter_job(:five, run_at => now()) AND alter_job(:three, 1) AND alter_job(:six),
          'jobs that wait can be altered');
SELECT results_eq(format('SELECT state, priority, run_at FROM jobs WHERE job_id = %s', :three),
                  format($$VALUES ('scheduled', 1, timestamptz %L)$$, :'tomorrow'), 'what is not given stays');
SELECT results_eq($$SELECT payload::int FROM lease_jobs('a', 9, '{moved}')$$, ARRAY[4, 1, 2, 6, 5],
                  'they are lent in their new order, and one that stays ready keeps its age');
SELECT results_eq($$SELECT payload::int FROM lease_next_job('b', 'moved')$$, ARRAY[4], 'with all their copies');
SELECT ok(NOT (alter_job(:one, 5) OR alter_job(:four, 5) OR alter_job(:unwatched + 1000, 5)),
          'a leased or unknown job is not altered');
SELECT complete_job(lease_id) FROM held_leases('a') WHERE job_id = :one;
SELECT ok(NOT alter_job(:one, 5), 'nor a finished one');
SELECT is(outcome_of(format('SELECT alter_job(%s, 1)', :three), 'stranger'), '42501', 'nor another role''s');

\ir finish.psql
