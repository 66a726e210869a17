-- Projects come, change and go, and each job joins the right one.
\ir setup.psql

CREATE ROLE lab IN ROLE fairsched_submitter;
CREATE ROLE student IN ROLE lab;
CREATE ROLE rival IN ROLE fairsched_submitter;
CREATE ROLE operator IN ROLE fairsched_admin;
SELECT register_node('n'), alter_node('n', max_in_flight => 100), create_queue('other');

CREATE FUNCTION pg_temp.joins(role text, project text DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    job bigint;
BEGIN
    PERFORM set_config('role', role, true);
    job := submit_job('0', project => project);
    PERFORM cancel_job(job);
    RETURN (SELECT j.project FROM jobs j WHERE job_id = job);
END
$$;

SELECT is(pg_temp.joins('lab'), 'default', 'without projects a job is in the default');
SELECT create_project('climate', 3, 'lab'), create_project('open');
SELECT is(pg_temp.joins('lab'), 'climate', 'a role''s one project is implied');
SELECT is(pg_temp.joins('lab', 'default'), 'default', 'unless it names another');
SELECT is(pg_temp.joins('student'), 'default', 'it is not implied for the owner''s members');
SELECT is(pg_temp.joins('student', 'climate'), 'climate', 'but they may name it');
SELECT is(pg_temp.joins('operator', 'climate'), 'climate', 'and so may an admin');
SELECT is(pg_temp.joins('rival', 'open'), 'open', 'a project without an owner is for all');
SELECT alter_project('open', owner => 'lab');
SELECT is(pg_temp.joins('lab'), 'default', 'of two projects neither is implied');
SELECT alter_project('open', reset => '{owner}');
SELECT is(pg_temp.joins('lab'), 'climate', 'and then one again');

SELECT is(outcome_of(statement, role), outcome, statement)
FROM (VALUES
    ($$SELECT submit_job('0', project => 'climate')$$, 'rival', '42501'),
    ($$SELECT submit_jobs('{0}', project => 'climate')$$, 'rival', '42501'),
    ($$SELECT submit_job('0', project => 'unknown')$$, 'lab', '42704'),
    ($$SELECT submit_jobs('{}', project => 'unknown')$$, 'lab', '42704'),
    ($$SELECT alter_project('climate', 100)$$, 'lab', '42501'),
    ($$SELECT alter_project('unknown', 1)$$, 'operator', '42704'),
    ($$SELECT pause_project('unknown')$$, 'operator', '42704'),
    ($$SELECT drop_project('unknown')$$, 'operator', '42704'),
    ($$SELECT create_project('p', owner => 4000000000::oid)$$, 'operator', '42704'),
    ($$SELECT create_project('climate')$$, 'operator', '42710'),
    ($$SELECT create_project('default')$$, 'operator', '42710'),
    ($$SELECT create_project('p', 0)$$, 'operator', '22023'),
    ($$SELECT create_project('p', 'NaN')$$, 'operator', '22023'),
    ($$SELECT alter_project('open', 1000001)$$, 'operator', '22023'),
    ($$SELECT create_project('p', 1e-6), create_project('q', 1e6)$$, 'operator', 'ok'),
    ($$SELECT create_project('p', max_running => 0)$$, 'operator', '22023'),
    ($$SELECT create_project('p', max_running => 1000001)$$, 'operator', '22023'),
    ($$SELECT alter_project('open', 2, reset => '{share}')$$, 'operator', '22023'),
    ($$SELECT drop_project('default')$$, 'operator', '22023')) AS cases (statement, role, outcome);

SELECT create_project('climate', 9, if_not_exists => true), create_project('default', 9, if_not_exists => true),
       create_project('new', 9, if_not_exists => true),
       create_queue('other', max_attempts => 9, if_not_exists => true), create_queue('default', if_not_exists => true),
       create_queue('new', max_attempts => 9, if_not_exists => true);
SELECT set_eq('SELECT project, share FROM projects', $$VALUES ('climate', 3::float8), ('open', 1), ('new', 9)$$,
              'if_not_exists leaves a project as it is');
SELECT set_eq('SELECT queue, max_attempts FROM queues', $$VALUES ('other', NULL), ('new', 9)$$, 'and a queue');
SELECT bag_eq($$SELECT COALESCE(queue, detail->>'project') FROM events
                WHERE '9' IN (detail->'share', detail->'max_attempts')$$,
              $$VALUES ('new'), ('new')$$, 'and records only what it did');
SELECT alter_project('new', max_running => 5), alter_project('new', reset => '{share}');
SELECT results_eq($$SELECT share, max_running FROM projects WHERE project = 'new'$$, 'VALUES (1::float8, 5)',
                  'a change leaves the other settings alone');

-- Pausing.
SELECT submit_job('1', project => 'climate') AS job \gset
SELECT pause_project('climate');
SELECT is_empty($$SELECT lease_next_job('n')$$, 'a paused project lends nothing');
SELECT results_eq($$SELECT reason, detail FROM explain_lease('n')$$, $$VALUES ('paused', 'project "climate" is paused')$$,
                  'and explain_lease says so');
SELECT submit_job('2', project => 'open');
SELECT is(payload, '2', 'while others go on') FROM lease_next_job('n');
SELECT resume_project('climate');
SELECT is((SELECT payload FROM lease_next_job('n')), '1', 'it lends as soon as it is resumed');
SELECT is(project, 'climate', 'the lease is logged with its project') FROM assignments WHERE job_id = :job;
SELECT pause_project('default'), submit_job('3') AS plain \gset
SELECT is_empty($$SELECT lease_next_job('n')$$, 'the default project can be paused too');
SELECT cancel_job(:plain), resume_project('default');

-- Dropping, with a job in each state.
SELECT is(outcome_of($$SELECT drop_project('climate')$$), '55000', 'a leased job keeps its project');
SELECT cancel_job(:job), submit_job('4', 'other', project => 'climate') AS ready \gset
SELECT is(outcome_of($$SELECT drop_project('climate')$$), '55000', 'so does a ready one, in any queue');
SELECT cancel_job(:ready), submit_job('5', run_at => now() + '1 day', project => 'climate') AS later \gset
SELECT is(outcome_of($$SELECT drop_project('climate')$$), '55000', 'and a scheduled one');
SELECT cancel_job(:later), submit_job('6', project => 'new');
SELECT lives_ok($$SELECT drop_project('climate')$$, 'finished ones, and those of others, do not');
SELECT is(project, 'climate', 'its jobs keep its name') FROM jobs WHERE job_id = :job;
SELECT is(pg_temp.joins('lab'), 'default', 'it is no longer implied');

SELECT min(job_id) AS of_lab FROM jobs WHERE project = 'climate' AND owner = 'lab'::regrole \gset
SELECT is(outcome_of('SELECT retry_job(' || :of_lab || ')', 'lab'), '42704', 'its jobs cannot be retried');
SELECT create_project('climate', owner => 'rival');
SELECT is(outcome_of('SELECT retry_job(' || :of_lab || ')', 'lab'), '42501', 'nor in another''s project of that name');
SELECT ok(retry_job(:of_lab), 'but by whoever may submit to it');
SELECT is(outcome_of($$SELECT drop_project('climate')$$), '55000', 'and the job is then in the new project');

SELECT results_eq($$SELECT kind, detail - 'project' FROM events WHERE detail->>'project' = 'climate'
                    ORDER BY event_id LIMIT 4$$,
                  $$VALUES ('create_project', '{"share": 3, "owner": "lab"}'::jsonb), ('pause_project', '{}'),
                           ('resume_project', '{}'), ('drop_project', '{}')$$, 'each change is an event');
SELECT is_empty('SELECT * FROM check_invariants()', 'the tables agree');

-- More projects in one transaction than the lock table holds locks.
BEGIN;
SELECT count(create_project('many ' || i)) FROM generate_series(1, 300) i;
SELECT count(submit_job('0', project => 'many ' || i)) FROM generate_series(1, 300) i;
SELECT count(*) AS locks FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid() \gset
ROLLBACK;
SELECT cmp_ok(:locks, '<', 100, 'submitting to many projects takes few locks');

ALTER TABLE projects DISABLE TRIGGER projects_changed;
INSERT INTO projects (project, project_key, share, paused)
SELECT i, nextval('project_keys'), 1, false
FROM generate_series(1, 99999 - (SELECT count(*) FROM projects WHERE project <> 'default')) i;
SELECT lives_ok($$SELECT create_project('last')$$, 'there may be 100,000 projects');
SELECT is(outcome_of($$SELECT create_project('one more')$$), '54000', 'and no more');

SELECT * FROM finish();
