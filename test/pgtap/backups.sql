-- Which job gets a backup, on which node, and how the two leases end.
\ir setup.psql

ALTER SYSTEM SET fairsched.strategy = 'first_come';
\ir reload.psql
SET fairsched.retry_backoff = 0;
SET fairsched.lease_duration = '1d';
SELECT register_node(node, max_in_flight => 100) FROM unnest('{teacher,stuck,b,c,slow,doubtful}'::text[]) AS node;
SELECT register_node('kin', account => 'stuck'), alter_node('doubtful', reputation => 49);

CREATE FUNCTION pg_temp.take(node text, queue text) RETURNS uuid
RETURN (SELECT lease_id FROM lease_next_job(node, queue));
CREATE FUNCTION pg_temp.job_for(node text, queue text) RETURNS bigint
RETURN (SELECT job_id FROM lease_next_job(node, queue));

-- Lends a new job as if that were some minutes ago.
CREATE FUNCTION pg_temp.lent(node text, queue text, minutes integer, cost float8 = 1, project text = NULL,
                             quorum integer = NULL) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    job   bigint := submit_job('0', queue, cost => cost, project => project, quorum => quorum);
    lease uuid := pg_temp.take(node, queue);
BEGIN
    UPDATE open_leases SET assigned_at = assigned_at - minutes * interval '1 min' WHERE job_id = job;
    UPDATE watched_leases SET assigned_at = assigned_at - minutes * interval '1 min' WHERE job_id = job;
    RETURN lease;
END
$$;

-- A queue in which a job usually takes ten minutes, and "stuck" has had one for an hour.  Returns that lease.
CREATE FUNCTION pg_temp.straggler(queue text, project text = NULL) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    lease uuid;
BEGIN
    PERFORM create_queue(queue, backup_after => 3);
    lease := pg_temp.lent('stuck', queue, 60, project => project);
    PERFORM complete_job(pg_temp.lent('teacher', queue, 10, project => project));
    RETURN lease;
END
$$;

CREATE FUNCTION pg_temp.log_of(story text) RETURNS text
RETURN (SELECT string_agg(concat_ws(' ', node_id, NULLIF(reason, 'first_come'), COALESCE(outcome, 'open')), ', '
                          ORDER BY assignment_id)
        FROM assignments WHERE queue = story AND node_id <> 'teacher');
CREATE FUNCTION pg_temp.job_of(lease uuid) RETURNS bigint
RETURN (SELECT job_id FROM open_leases WHERE lease_id = lease);

SELECT is(outcome_of(format('SELECT create_queue(''bad'', backup_after => %L)', value)), '22023', value || ' is refused')
FROM unnest('{-1, NaN, 1001}'::text[]) AS value;

SELECT create_queue('off');
SELECT FROM complete_job(pg_temp.lent('teacher', 'off', 10)), pg_temp.lent('stuck', 'off', 600);
SELECT is(pg_temp.take('b', 'off'), NULL, 'there are no backups by default');
SELECT is_empty('TABLE watched_leases', 'and no lease is watched');

SELECT create_queue('when', backup_after => 2.6);
SELECT pg_temp.job_of(pg_temp.lent('stuck', 'when', 50, cost => 2)) AS job \gset
SELECT is(pg_temp.take('b', 'when'), NULL, 'no job is a straggler before one has shown the usual time');
SELECT FROM complete_job(pg_temp.lent('teacher', 'when', 10));
SELECT is(pg_temp.take('b', 'when'), NULL, 'nor before backup_after times its cost times that');
SELECT is(reason, 'no_jobs', 'which explain_lease knows') FROM explain_lease('b', 'when');
SELECT alter_queue('when', backup_after => 2.4);
SELECT is(array_agg(would_lease ORDER BY node), '{f,t}', 'a node that has been timed is the first to be offered it')
FROM unnest('{b,teacher}'::text[]) AS node, explain_lease(node, 'when');
SELECT alter_queue('when', backup_after => 2.1);
SELECT is(format('%s: %s', reason, detail), 'ready: it would be lent a backup of job ' || :job, 'then it names the job')
FROM explain_lease('b', 'when');
SELECT submit_job('0', 'when') AS ready \gset
SELECT is(pg_temp.job_for('b', 'when'), :ready::bigint, 'a ready job comes first');
SELECT is(pg_temp.job_for('b', 'when'), :job::bigint, 'and then the backup');
SELECT is(pg_temp.take('c', 'when'), NULL, 'a job has one backup at a time');

SELECT pg_temp.straggler('who') AS lease \gset
SELECT complete_job(pg_temp.lent('teacher', 'who', 10)) FROM generate_series(1, 8);
SELECT FROM complete_job(pg_temp.lent('slow', 'who', 20));
SELECT FROM complete_job(pg_temp.lent('c', 'who', 14));
SELECT is(pg_temp.take(node, 'who'), NULL, 'no backup goes to ' || who)
FROM (VALUES ('stuck', 'the node that has the job'), ('kin', 'its account'), ('slow', 'a slow node'),
             ('doubtful', 'a node whose reputation is below 50')) AS nodes (node, who);
SELECT is(reason, 'no_jobs', 'explain_lease agrees') FROM explain_lease('slow', 'who');
SELECT isnt(pg_temp.take('c', 'who'), NULL, 'a node that is a little slow may have it');

SELECT pg_temp.job_of(pg_temp.straggler('order')) AS first \gset
SELECT pg_temp.job_of(pg_temp.lent('stuck', 'order', 55, cost => 0.01)) AS second \gset
SELECT FROM pg_temp.lent('stuck', 'order', 54, cost => 100);
SELECT pg_temp.job_of(pg_temp.lent('stuck', 'order', 50)) AS third \gset
SELECT is(array_agg(pg_temp.job_for('b', 'order')), ARRAY[:first, :second, :third, NULL]::bigint[],
          'stragglers go oldest first, whatever their costs')
FROM generate_series(1, 4);

SELECT FROM cancel_job(pg_temp.job_of(pg_temp.straggler('quorum')));
SELECT FROM pg_temp.lent('stuck', 'quorum', 60, quorum => 2), pg_temp.take('c', 'quorum');
SELECT is(pg_temp.take('b', 'quorum'), NULL, 'a job with a quorum has no backup');

SELECT pg_temp.straggler('won') AS lease \gset
SELECT pg_temp.job_of(:'lease') AS job, save_progress(:'lease', 0.5, '"half"') \gset
SELECT alter_queue('won', spot_check => 1);
SELECT pg_temp.take('b', 'won') AS backup \gset
SELECT is(checkpoint, '"half"', 'a backup begins from the checkpoint, and is not spot-checked') FROM lease_details(:'backup');
SELECT reputation_of('stuck') AS of_stuck, reputation_of('b') AS of_b, in_flight FROM nodes WHERE node_id = 'stuck' \gset
SELECT ok(complete_job(:'backup', '"backup"'), 'the backup completes');
SELECT is(format('%s %s %s', state, result, attempts), 'completed "backup" 1', 'and the job with it') FROM jobs WHERE job_id = :job;
SELECT is(pg_temp.log_of('won'), 'stuck superseded, b backup completed', 'the other lease is superseded');
SELECT is_empty(format('SELECT FROM heartbeat(''stuck'') WHERE lease_id = %L', :'lease'), 'its heartbeat leaves it out');
SELECT is(format('%s %s', accepted, reason), 'f superseded', 'its result is refused') FROM complete_jobs(ARRAY[:'lease'::uuid]);
SELECT is(ARRAY[reputation, in_flight], ARRAY[:of_stuck, :in_flight - 1]::float8[], 'its node has the slot back, and no blame')
FROM nodes WHERE node_id = 'stuck';
SELECT cmp_ok(reputation_of('b'), '>', :of_b::float8, 'the winner gains reputation');
SELECT results_eq($$SELECT node_id, sum(jobs)::int, sum(completed)::int, sum(failed + expired)::int, sum(cost)::int
                    FROM node_usage WHERE queue = 'won' AND node_id <> 'teacher' GROUP BY 1 ORDER BY 1$$,
                  $$VALUES ('b', 1, 1, 0, 1), ('stuck', 1, 0, 0, 0)$$, 'and it alone is credited');
SELECT FROM reject_result(:job);
SELECT complete_job(pg_temp.take(node, 'won'), '"again"') FROM unnest('{c,teacher}'::text[]) AS node;
SELECT is(result, '"again"', 'a job that has had a backup can be done again') FROM jobs WHERE job_id = :job;

SELECT alter_node('b', reputation => 60);
SELECT pg_temp.straggler('lost') AS lease \gset
SELECT FROM pg_temp.take('b', 'lost');
SELECT FROM complete_job(:'lease');
SELECT is(pg_temp.log_of('lost'), 'stuck completed, b backup superseded', 'the first lease may win too');

SELECT pg_temp.straggler('failed') AS lease \gset
SELECT pg_temp.job_of(:'lease') AS job, alter_queue('failed', max_attempts => 2) \gset
SELECT FROM fail_job(pg_temp.take('b', 'failed'));
SELECT is(ready + scheduled, 0::bigint, 'a backup that fails leaves the job with its first node') FROM queue_status WHERE queue = 'failed';
SELECT alter_node('b', reputation => 60);
SELECT is(pg_temp.take('b', 'failed'), NULL, 'the next backup is not for the node that failed');
SELECT ok(fail_job(pg_temp.take('c', 'failed')), 'but for another');
SELECT is(pg_temp.take('teacher', 'failed'), NULL, 'until the job has no attempt to spare');
SELECT FROM complete_job(:'lease');
SELECT is(state, 'completed', 'the first lease may still complete it') FROM jobs WHERE job_id = :job;

SELECT pg_temp.straggler('last') AS lease, alter_queue('last', max_attempts => 1) \gset
SELECT FROM sweep();
SELECT FROM fail_job(:'lease');
SELECT is(count(*), 1::bigint, 'a watched lease may fail its job for good') FROM jobs WHERE queue = 'last' AND state = 'failed';

SELECT alter_node('c', reputation => 60);
SELECT pg_temp.straggler('left') AS lease \gset
SELECT pg_temp.take('b', 'left') AS backup \gset
SELECT FROM release_job(:'lease');
SELECT is(pg_temp.take('c', 'left'), NULL, 'a job is not ready again while its backup runs');
SELECT FROM release_job(:'backup');
SELECT FROM complete_job(pg_temp.take('c', 'left'));
SELECT is(pg_temp.log_of('left'), 'stuck released, b backup released, c completed', 'but once both leases have ended');

SELECT pg_temp.straggler('cancelled') AS lease \gset
SELECT FROM cancel_job(pg_temp.job_for('b', 'cancelled'));
SELECT is(pg_temp.log_of('cancelled'), 'stuck cancelled, b backup cancelled', 'a cancellation ends both');

SELECT create_project('p', max_running => 2), create_project('other');
SELECT pg_temp.job_of(pg_temp.straggler('gated', 'p')) AS job \gset
SELECT FROM pg_temp.lent('stuck', 'gated', 600, project => 'other');
SELECT pg_temp.lent('c', 'gated', 0, project => 'p') AS lease \gset
SELECT is(pg_temp.take('b', 'gated'), NULL, 'a project at its max_running has no backup, nor one whose usual time is unknown');
SELECT FROM complete_job(:'lease'), pause_project('p');
SELECT is(pg_temp.take('b', 'gated'), NULL, 'nor one that is paused');
SELECT FROM resume_project('p');
SELECT is(job_id, :job::bigint, 'otherwise it has, for a node that asks every queue too') FROM lease_jobs('b', 5, NULL);
SELECT is_empty('TABLE free_slots', 'and the backup takes a slot');

\ir damage.psql
SELECT ok(problem = ANY (pg_temp.problems_after(damage)), format('%s: %s', problem, damage))
FROM (VALUES ('job has more copies than its quorum', 'UPDATE job_records SET raced = false'),
             ('second copy is not a backup', $$UPDATE open_leases SET may_race = false WHERE reason = 'backup'$$),
             ('watched lease is not its job''s only one', 'UPDATE watched_leases SET assignment_id = 0')) AS cases (problem, damage);

\ir finish.psql
