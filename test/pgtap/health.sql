-- When a node is given no work, and how it comes back.
\ir setup.psql

SELECT register_node(node, max_in_flight => 64)
FROM unnest('{ill,draining,disabled,failing,vanishing,unlucky,offline,poisoned}'::text[]) AS node;

CREATE FUNCTION pg_temp.is_refused(node text, why text) RETURNS text
RETURN is(ARRAY[lend(node)::text, health_of(node), (explain_lease(node)).reason], ARRAY[NULL, why, why],
          format('a node that is %s gets nothing, and can see why', why));

CREATE FUNCTION pg_temp.fail(node text, jobs integer) RETURNS boolean
RETURN (SELECT bool_and(fail_job(lend(node))) FROM generate_series(1, jobs));

SELECT lend('ill') AS lease \gset
SELECT is(count(*), 1::bigint, 'a node that reports itself ill keeps its lease') FROM heartbeat('ill', healthy => false);
SELECT FROM heartbeat('ill');
SELECT pg_temp.is_refused('ill', 'unhealthy');
SELECT FROM heartbeat('ill', healthy => true);
SELECT isnt(lend('ill'), NULL, 'until it reports itself well');

SELECT lend('draining') AS lease \gset
SELECT drain_node('draining');
SELECT pg_temp.is_refused('draining', 'draining');
SELECT ok(complete_job(:'lease'), 'it finishes what it holds');
SELECT register_node('draining');
SELECT isnt(lend('draining'), NULL, 'registering ends the drain');

SELECT lend('disabled') AS kept, lend('disabled') AS revoked \gset
SELECT disable_node('disabled', 'suspect');
SELECT register_node('disabled');
SELECT pg_temp.is_refused('disabled', 'disabled');
SELECT ok(complete_job(:'kept'), 'disabling alone takes no lease back');
SELECT disable_node('disabled', revoke_leases => true);
SELECT ok(NOT complete_job(:'revoked'), 'revoking does');
SELECT results_eq($$SELECT state, attempts FROM jobs WHERE queue = 'disabled' ORDER BY job_id$$,
                  $$VALUES ('completed', 1), ('ready', 0), ('ready', 0)$$, 'at no cost to the job');
SELECT enable_node('disabled');
SELECT isnt(lend('disabled'), NULL, 'an enabled node works again');

-- Quarantine.
SELECT FROM pg_temp.fail('unlucky', 4);
SELECT FROM complete_job(lend('unlucky'));
SELECT FROM pg_temp.fail('unlucky', 4);
SELECT is(health_of('unlucky'), 'healthy', 'a success ends a run of failures');
SELECT FROM pg_temp.fail('unlucky', 1);
SELECT register_node('unlucky');
SELECT pg_temp.is_refused('unlucky', 'quarantined');
SELECT ok(quarantined_until - clock_timestamp() BETWEEN '30 s' AND '1 min' AND retry_after BETWEEN '30 s' AND '1 min',
          'and until when')
FROM node_status, explain_lease(node_id) WHERE node_id = 'unlucky';
SELECT enable_node('unlucky');
SELECT is(health_of('unlucky'), 'healthy', 'an admin can lift a quarantine');

SET fairsched.max_expiries = 1;
SELECT format($$SELECT FROM lend('vanishing', '1 ms')$$), $$CALL lose_leases('vanishing')$$
FROM generate_series(1, 5) \gexec
SELECT is(health_of('vanishing'), 'quarantined', 'a run of expiries quarantines a node too');

SELECT is(count(lend('offline', '1 ms')), 50::bigint, 'a node holds 50 leases') FROM generate_series(1, 50);
CALL lose_leases('offline');
SELECT is(health_of('offline'), 'healthy', 'losing them together is one event');

SET fairsched.retry_backoff = 0;
SELECT FROM submit_job('"poison"', max_attempts => 20);
SELECT is(count(fail_job(lease_id)), 20::bigint, 'a job fails 20 times on one node')
FROM generate_series(1, 20) AS i, lease_jobs('poisoned', i);
SELECT is(health_of('poisoned'), 'healthy', 'one poisonous job quarantines nobody');

ALTER SYSTEM SET fairsched.quarantine_time = '20ms';
\ir reload.psql
CREATE PROCEDURE pg_temp.serve_time() LANGUAGE plpgsql
    AS $$ BEGIN CALL wait_until('health_of(''failing'') <> ''quarantined'''); END $$;
SELECT FROM pg_temp.fail('failing', 5);
CALL pg_temp.serve_time();
SELECT is(health_of('failing'), 'probation', 'a node comes back on probation');
SELECT lend('failing') AS lease \gset
SELECT is(ARRAY[lend('failing')::text, (explain_lease('failing')).reason], '{NULL,at_limit}', 'with one slot');
SELECT FROM fail_job(:'lease');
CALL pg_temp.serve_time();
SELECT FROM pg_temp.fail('failing', 1);
CALL pg_temp.serve_time();
SELECT results_eq($$SELECT round(1000 * extract(epoch FROM (detail->>'until')::timestamptz - ended_at))::integer
                    FROM events e JOIN assignments a ON a.job_id = (detail->>'job_id')::bigint
                    WHERE kind = 'quarantine' AND e.node_id = 'failing' ORDER BY at$$,
                  'VALUES (20), (40), (80)', 'a failure on probation brings a quarantine twice as long');
SELECT FROM complete_job(lend('failing'));
SELECT is(health_of('failing'), 'healthy', 'a success ends the probation');

ALTER SYSTEM SET fairsched.quarantine_after = 0;
ALTER SYSTEM SET fairsched.require_approval = on;
\ir reload.psql
SELECT FROM pg_temp.fail('failing', 10);
SELECT is(health_of('failing'), 'healthy', 'quarantine can be turned off, and an old node needs no approval');

SELECT register_node('new'), register_node('new');
SELECT pg_temp.is_refused('new', 'unapproved');
SELECT enable_node('new');
SELECT isnt(lend('new'), NULL, 'until it is approved');

\ir finish.psql
