-- A project never has more open leases than its max_running, and can always have that many.
\ir setup.psql

SELECT register_node('n'), alter_node('n', max_in_flight => 1000), create_queue('other');
SELECT create_project('p', max_running => 3);
SELECT FROM submit_jobs(array_fill('0'::jsonb, '{500}'), project => 'p');
SELECT FROM submit_jobs('{1,2}', 'other', project => 'p');

CREATE FUNCTION pg_temp.lent(queue text DEFAULT 'default') RETURNS integer
RETURN (SELECT count(*) FROM lease_jobs('n', 1000, ARRAY[queue]));
CREATE FUNCTION pg_temp.held(count integer DEFAULT 1) RETURNS TABLE (lease_id uuid, job_id bigint) LANGUAGE sql
AS $$SELECT lease_id, job_id FROM open_leases WHERE queue = 'default' ORDER BY assignment_id LIMIT count$$;

SELECT is((SELECT count(*) FROM lease_jobs('n', 1, '{other}')), 1::bigint, 'one lease in one queue');
SELECT is(pg_temp.lent(), 2, 'leaves two for another');
SELECT is(pg_temp.lent('other'), 0, 'and none after that');
SELECT results_eq($$SELECT reason, detail FROM explain_lease('n')$$,
                  $$VALUES ('at_limit', 'project "p" has reached its max_running of 3')$$, 'explain_lease says why');
SELECT pg_temp.lent() AS lent, pg_current_xact_id_if_assigned() IS NULL AS clean \gset
SELECT ok(:'clean', 'a refusal writes nothing');
SELECT submit_job('"free"');
SELECT results_eq($$SELECT payload FROM lease_jobs('n', 10)$$, $$VALUES ('"free"'::jsonb)$$, 'other projects go on');
SELECT complete_job(lease_id) FROM open_leases WHERE project IS NULL;

SELECT complete_job(lease_id) FROM pg_temp.held();
SELECT is(pg_temp.lent(), 1, 'a completion makes room');
SELECT fail_job(lease_id) FROM pg_temp.held();
SELECT is(pg_temp.lent(), 1, 'so does a failure');
SELECT release_job(lease_id) FROM pg_temp.held();
SELECT is(pg_temp.lent(), 1, 'a release');
SELECT cancel_job(job_id) FROM pg_temp.held();
SELECT is(pg_temp.lent(), 1, 'and a cancellation');
SELECT disable_node('n', revoke_leases => true), enable_node('n');
SELECT is(pg_temp.lent(), 3, 'revoked leases make room too');

BEGIN;
SELECT complete_job(lease_id) FROM pg_temp.held();
ROLLBACK;
SELECT is(pg_temp.lent(), 0, 'a completion that is rolled back makes none');
SELECT complete_job(lease_id) FROM pg_temp.held();
BEGIN;
SELECT FROM lease_next_job('n');
ROLLBACK;
SELECT is(pg_temp.lent(), 1, 'and a lease that is rolled back takes none');

SELECT alter_project('p', max_running => 5);
SELECT is(pg_temp.lent(), 2, 'a higher limit counts the leases that are open');
SELECT alter_project('p', max_running => 2);
SELECT complete_job(lease_id) FROM pg_temp.held(3);
SELECT is(pg_temp.lent(), 0, 'a lower one waits until they are fewer');
SELECT complete_job(lease_id) FROM pg_temp.held();
SELECT is(pg_temp.lent(), 1, 'and then lends again');
SELECT complete_job(lease_id) FROM pg_temp.held(2);
SELECT is(pg_temp.lent(), 2, 'up to the limit');

SELECT alter_project('p', reset => '{max_running}');
SELECT is((SELECT count(*) FROM lease_jobs('n', 198)), 198::bigint, 'without a limit it lends freely');
SELECT is_empty('TABLE free_slots', 'and has no slots');
SELECT alter_project('p', max_running => 203);
SELECT is(pg_temp.lent(), 3, 'leases from before a limit count against it');
SELECT is_empty('SELECT * FROM check_invariants()', 'the tables agree');

BEGIN;
SAVEPOINT before;
SELECT complete_job(lease_id) FROM pg_temp.held();
SELECT pg_temp.lent() AS lent \gset
ROLLBACK TO before;
SELECT is(:lent, 1, 'the end of such a lease makes room in its own transaction');
SELECT is(pg_temp.lent(), 0, 'unless it is undone');
COMMIT;

SELECT FROM submit_jobs('{1,2,3}', 'other'), alter_project('default', max_running => 1), pause_project('p');
SELECT is(pg_temp.lent('other'), 1, 'the default project can have a limit');
SELECT count(*) AS slots FROM free_slots \gset
SELECT create_project('brief', max_running => 7), drop_project('brief');
SELECT is(count(*), :slots::bigint, 'a dropped project leaves no slots') FROM free_slots;
SELECT is_empty('SELECT * FROM check_invariants()', 'the tables still agree');

CREATE FUNCTION pg_temp.problems_after(damage text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE damage;
    RAISE '%', (SELECT string_agg(DISTINCT problem, ', ') FROM check_invariants());
EXCEPTION WHEN raise_exception THEN
    RETURN SQLERRM;
END
$$;
SELECT is(pg_temp.problems_after(damage), problem, damage)
FROM (VALUES
    ('DELETE FROM free_slots', 'project has the wrong slots'),
    ('INSERT INTO free_slots SELECT place + 1000, slot FROM free_slots', 'project has the wrong slots'),
    ('UPDATE open_leases SET project = NULL, project_key = NULL WHERE slot IS NULL',
     'job is in the wrong project, project is over its max_running'),
    ($$UPDATE projects SET project = 'renamed' WHERE project = 'p'$$, 'job is in the wrong project'))
    AS cases (damage, problem);

SELECT * FROM finish();
