-- Reputation follows outcomes, and weight follows reputation.
\ir setup.psql

SELECT register_node(node, max_in_flight => 1000)
FROM unnest('{completed,failed,expired,rejected,released,cancelled,best,worst}'::text[]) AS node;

SELECT FROM complete_job(lend('completed')) AS a, fail_job(lend('failed')) AS b, release_job(lend('released')) AS c,
            complete_job(lend('rejected')) AS d, lend('cancelled') AS e, lend('expired', '1 ms') AS f;
SELECT count(reject_result(job_id)) FROM jobs WHERE queue = 'rejected';
SELECT count(cancel_job(job_id)) FROM jobs WHERE queue = 'cancelled';
CALL lose_leases('expired');

SELECT ok(reputation_of('completed') BETWEEN 50.01 AND 51, 'a success raises it a little');
SELECT cmp_ok(50 - reputation_of(node), '>', 2 * (reputation_of('completed') - 50), node || ': it falls faster')
FROM unnest('{failed,expired,rejected}'::text[]) AS node;
SELECT is(reputation_of(node), 50::float8, node || ': it stays') FROM unnest('{released,cancelled}'::text[]) AS node;

SELECT alter_node('best', reputation => 100), alter_node('worst', reputation => 0);
SELECT FROM complete_job(lend('best')), fail_job(lend('worst'));
SELECT is(ARRAY[reputation_of('worst'), reputation_of('best')], '{0,100}', 'it stays within 0 and 100');

-- Five nodes fail one job.
SET fairsched.retry_backoff = 0;
SELECT register_node('victim ' || i) FROM generate_series(1, 5) AS i;
SELECT FROM submit_job('"poison"');
SELECT is(count(fail_job(lease_id)), 5::bigint, 'a job fails on every node')
FROM generate_series(1, 5) AS i, lease_next_job('victim ' || i);
SELECT cmp_ok(sum(50 - reputation), '<', 2 * (50 - reputation_of('failed')), 'and costs them all less than two failures')
FROM nodes WHERE node_id LIKE 'victim%';

SELECT is(node_weight(capacity, reputation), weight::float8, format('capacity %s at reputation %s', capacity, reputation))
FROM (VALUES (4, 50, 4), (4, 100, 5), (4, 0, 3), (0.01, 50, 0.25), (1000, 50, 16), (16, 100, 16))
    AS cases (capacity, reputation, weight);

CREATE TEMP VIEW weights AS
SELECT s.weight, e.weight AS explained FROM node_status s, explain_lease(node_id) e
WHERE node_id IN ('best', 'worst') ORDER BY node_id;
SELECT results_eq('TABLE weights', 'VALUES (1.25::float8, 1.25::float8), (0.75, 0.75)', 'the views show that weight');

ALTER SYSTEM SET fairsched.reputation_influence = 1;
ALTER SYSTEM SET fairsched.min_weight = 0.5;
ALTER SYSTEM SET fairsched.half_life = '10ms';
\ir reload.psql
SELECT results_eq('TABLE weights', 'VALUES (2::float8, 2::float8), (0.5, 0.5)', 'it follows the settings');

CALL wait_until($$(SELECT clock_timestamp() > last_assigned_at + '20 ms' FROM nodes WHERE node_id = 'best')$$);
SELECT ok(s.recent_jobs_count <= 0.25 AND n.recent_jobs_count = 1, 'recent work decays without a write')
FROM node_status s JOIN nodes n USING (node_id) WHERE node_id = 'best';

\ir finish.psql
