-- Quorums and spot checks.
\ir setup.psql

SELECT register_node(node, account => left(node, 1)) FROM unnest('{a1,a2,b,c,d}'::text[]) AS node;

-- Each case has a queue of its own.  Returns NULL if the node is lent nothing.
CREATE FUNCTION pg_temp.answer(queue text, node text, result jsonb) RETURNS boolean
RETURN (SELECT complete_job(lease_id, result) FROM lease_next_job(node, queue));

-- The job's state and result, then the outcome of each of its leases.
CREATE FUNCTION pg_temp.story(name text) RETURNS text
RETURN (SELECT concat_ws(' ', state, result) FROM jobs WHERE queue = name) || ': ' ||
       (SELECT string_agg(node_id || ' ' || COALESCE(outcome, 'open'), ', ' ORDER BY assignment_id)
        FROM assignments WHERE queue = name);

SELECT create_queue(queue, quorum => 2)
FROM unnest('{accounts,outvoted,nulls,disagree,setbacks,cancelled,rejected,alike}'::text[]) AS queue;
SELECT count(submit_job('0', queue, max_attempts => 4)) FROM queues;

SELECT ok(pg_temp.answer('accounts', 'a1', '1'), 'an answer is accepted');
SELECT is(reputation_of('a1'), 50::float8, 'and earns nothing while it is pending');
SELECT is(pg_temp.answer('accounts', 'a2', '1'), NULL, 'a node of the same account gets no copy');
SELECT register_node('a1', account => 'new');
SELECT is(pg_temp.answer('accounts', 'a1', '1'), NULL, 'nor does the same node under a new account');
SELECT register_node('a1', account => 'a');
SELECT FROM pg_temp.answer('accounts', 'b', '1');
SELECT is(pg_temp.story('accounts'), 'completed 1: a1 completed, b completed', 'two accounts decide');
SELECT ok(reputation_of('a1') > 50 AND reputation_of('b') > 50, 'and both are paid');

SELECT lease_id FROM lease_next_job('d', 'outvoted') \gset
SELECT is(ARRAY[complete_job(:'lease_id', '2'), complete_job(:'lease_id', '1')], '{t,t}', 'an answer can be sent again');
SELECT is(pg_temp.story('outvoted'), 'ready: d pending', 'and counts once');
SELECT pg_temp.answer('outvoted', 'b', '1'), pg_temp.answer('outvoted', 'c', '1');
SELECT is(pg_temp.story('outvoted'), 'completed 1: d outvoted, b completed, c completed', 'the first answer can lose');
SELECT cmp_ok(reputation_of('d'), '<', 45::float8, 'at a price');

SELECT pg_temp.answer('nulls', 'a1', NULL), pg_temp.answer('nulls', 'd', 'null'), pg_temp.answer('nulls', 'c', NULL);
SELECT is(pg_temp.story('nulls'), 'completed: a1 completed, d outvoted, c completed', 'no result equals no result only');

SELECT sum(reputation) AS before FROM nodes \gset
SELECT pg_temp.answer('disagree', node, to_jsonb(node)) FROM unnest('{a1,b,c,d}'::text[]) AS node;
SELECT ok(state = 'failed' AND result IS NULL AND error LIKE 'no quorum%', 'answers that never agree fail the job')
FROM jobs WHERE queue = 'disagree';
SELECT is_empty($$SELECT FROM assignments WHERE queue = 'disagree' AND outcome IN ('pending', 'completed', 'outvoted')$$,
                'with no winner or loser');
SELECT ok(abs(sum(reputation) - :before) < 1e-9, 'and no change of reputation') FROM nodes;

SET fairsched.retry_backoff = 0;
SELECT pg_temp.answer('setbacks', 'a1', '1');
SELECT fail_job(lease_id) FROM lease_next_job('b', 'setbacks');
SELECT release_job(lease_id) FROM lease_next_job('c', 'setbacks');
SELECT pg_temp.answer('setbacks', 'c', '1');
SELECT is(pg_temp.story('setbacks'), 'completed 1: a1 completed, b failed, c released, c completed',
          'a copy that fails or is released is lent again, and the other answer is kept');

SELECT pg_temp.answer('cancelled', 'a1', '1');
SELECT FROM lease_next_job('b', 'cancelled');
SELECT cancel_job(job_id) FROM jobs WHERE queue = 'cancelled';
SELECT is(pg_temp.story('cancelled'), 'cancelled: a1 cancelled, b cancelled', 'cancelling ends every copy');

SELECT pg_temp.answer('rejected', 'a1', '1'), pg_temp.answer('rejected', 'b', '1');
SELECT reject_result(job_id) FROM jobs WHERE queue = 'rejected';
SELECT pg_temp.answer('rejected', 'c', '2'), pg_temp.answer('rejected', 'd', '2');
SELECT is(pg_temp.story('rejected'), 'completed 2: a1 rejected, b rejected, c completed, d completed',
          'a rejection falls on all who agreed, and a new quorum is needed');

SELECT create_queue('few');
SELECT FROM submit_job('0', 'few', quorum => 5);
SELECT pg_temp.answer('few', 'a1', '1');
SELECT alike(detail, '%too few accounts%', 'explain_lease says when there are too few accounts')
FROM explain_lease('a2', 'few');

-- What a node can see of a job: its lease, and what it is told when it asks for more.
CREATE ROLE volunteer IN ROLE fairsched_node;
SELECT create_queue('plain'), create_queue('checked', spot_check => 1);
SELECT submit_job('0', 'plain'), submit_job('0', 'checked');
SET ROLE volunteer;
SELECT register_node('v');
CREATE TEMP TABLE sights AS
SELECT name, to_jsonb(l) - '{lease_id,job_id,queue,deadline}'::text[] AS lease
FROM unnest('{plain,checked,alike}'::text[]) AS name, lease_next_job('v', name) AS l;
SELECT is(count(DISTINCT lease), 1::bigint, 'the lease of a checked job is like any other') FROM sights;
SELECT is(ARRAY[e.reason, e.detail], '{no_jobs,NULL}', name || ': explain_lease does not give a check away')
FROM sights, explain_lease('v', name) AS e;
SELECT results_eq($$SELECT DISTINCT accepted, reason FROM complete_jobs(ARRAY(SELECT lease_id FROM held_leases('v')))$$,
                  $$VALUES (true, 'accepted')$$, 'nor does the reply to its result');
RESET ROLE;
SELECT is(pg_temp.story('plain'), 'completed: v completed', 'by default one answer is enough');
SELECT is(pg_temp.story('checked'), 'ready: v pending', 'a spot check needs a second');

-- Each bound is at least six standard deviations from what is expected.
CREATE FUNCTION pg_temp.checked(node text, reputation float8) RETURNS float8 LANGUAGE plpgsql AS $$
BEGIN
    PERFORM register_node(node), alter_node(node, max_in_flight => 2000, reputation => reputation),
            create_queue(node, spot_check => 0.2), lease_next_job('b', node);
    PERFORM submit_jobs(array_fill('0'::jsonb, '{2000}'), node);
    PERFORM lease_next_job('b', node);
    PERFORM lease_jobs(node, 2000, ARRAY[node]);
    RETURN (SELECT avg(quorum - 1) FROM jobs WHERE queue = node);
END
$$;
SELECT cmp_ok(abs(pg_temp.checked('average', 50) - 0.2), '<', 0.055::float8, 'spot_check is the fraction at reputation 50');
SELECT cmp_ok(pg_temp.checked('worst', 0), '>', 0.3::float8, 'a worse node is checked more');
SELECT ok(fraction BETWEEN 0.01 AND 0.14, 'a better one less, but still checked')
FROM pg_temp.checked('best', 100) AS fraction;

SET fairsched.retry_backoff = 0;
SELECT create_queue('claimed', quorum => 2, max_hold => '0'), submit_job('0', 'claimed');
SELECT FROM pg_temp.answer('claimed', 'd', '1');
SELECT FROM lease_next_job('c', 'claimed') AS l, fail_job(l.lease_id, permanent => true);
SELECT ok(pg_temp.answer('claimed', 'c', '1'), 'a job is not kept from its claimant for accounts that have answered it');

ALTER SYSTEM SET fairsched.offline_after = '10ms';
\ir reload.psql
CALL wait_until($$(SELECT clock_timestamp() > max(ended_at) + '20 ms' FROM assignments)$$);
SELECT FROM sweep();
SELECT is(pg_temp.story('checked'), 'completed: v completed', 'a spot check that nobody comes to make is given up');
SELECT is(pg_temp.story('few'), 'ready: a1 pending', 'a quorum that was asked for is not');

\ir finish.psql
