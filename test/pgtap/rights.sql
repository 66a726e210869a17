-- Every function and relation, tried as each of the four roles and as a role with none.
\ir setup.psql

CREATE ROLE outsider;

-- Without this the schema alone would stop the outsider, and hide a grant to PUBLIC.
GRANT USAGE ON SCHEMA fairsched TO outsider;

CREATE TEMP TABLE roles (role) AS
SELECT unnest('{fairsched_node,fairsched_submitter,fairsched_analyst,fairsched_admin,outsider}'::text[]);

-- An admin has all of these.  An object that is missing here must be marked as internal, and is for nobody.
CREATE TEMP TABLE grants (role, name) AS
SELECT 'fairsched_' || role, unnest(names::name[])
FROM (VALUES
    ('node', '{register_node, lease_next_job, lease_jobs, heartbeat, held_leases, complete_job, complete_jobs,
               fail_job, release_job, drain_node, unregister_node, explain_lease, my_nodes, save_progress, lease_details,
               node_weight, decayed, node_health, node_last_seen}'),
    ('submitter', '{submit_job, submit_jobs, results_in_order, cancel_job, retry_job, reject_result, close_stream,
                    alter_job, await_results, cancel_stream, retry_stream, answers,
                    trim_stream, drop_stream, jobs, stream_status, project_status, project_usage, project_distribution,
                    projects_between, own_project_shares, start_of, acts_for}'),
    ('analyst', '{distribution_between, fairness_between, tiers_between, accounts_between, fairness_over_time, report,
                  failing_projects, node_troubles,
                  nodes, queues, projects, jobs, assignments, events, node_status, queue_status, stream_status, sweeper_status,
                  account_status, node_usage, node_distribution, tier_distribution, account_distribution, fairness_summary,
                  fairness_history, node_weight, acts_for, decayed, last_sweep_at, line_length, node_health,
                  node_last_seen,
                  start_of, unsaved_presence, project_status, project_usage, project_distribution,
                  projects_between, all_project_shares, own_project_shares}'),
    ('admin', '{create_queue, alter_queue, pause_queue, resume_queue, drop_queue, alter_node, disable_node,
                create_project, alter_project, pause_project, resume_project, drop_project,
                enable_node, remove_node, alter_account, disable_account, enable_account, sweep, check_invariants}')) AS g (role, names);

-- The arguments are subqueries, or the planner would skip a strict function and its check of rights.
CREATE TEMP TABLE objects (name, description, statement) AS
SELECT proname, obj_description(oid, 'pg_proc'),
       format('SELECT fairsched.%I(%s)', proname,
              (SELECT string_agg(concat(CASE WHEN provariadic <> 0 AND position = pronargs THEN 'VARIADIC ' END,
                                        format('(SELECT NULL::%s)', type::regtype)), ', ' ORDER BY position)
               FROM unnest(proargtypes::oid[]) WITH ORDINALITY AS a (type, position)))
FROM pg_proc WHERE pronamespace = 'fairsched'::regnamespace
UNION ALL
SELECT relname, CASE relkind WHEN 'S' THEN 'Internal:' ELSE obj_description(oid, 'pg_class') END,
       format('TABLE fairsched.%I', relname)
FROM pg_class WHERE relnamespace = 'fairsched'::regnamespace AND relkind IN ('r', 'v', 'S');

SELECT is_empty($$SELECT name FROM objects WHERE description NOT LIKE 'Internal:%' EXCEPT SELECT name FROM grants$$,
                'every object has an expectation');

CREATE TEMP TABLE allowed AS
SELECT role, name FROM roles, objects WHERE outcome_of(statement, role) <> '42501';
SELECT set_eq(format('SELECT name FROM allowed WHERE role = %L', role),
              format($$SELECT name FROM grants WHERE %L IN (role, 'fairsched_admin') UNION SELECT 'lease_deadline'$$, role),
              role || ' can use what it should, and nothing else')
FROM roles;

SELECT is_empty(format($$SELECT relname FROM pg_class WHERE relnamespace = 'fairsched'::regnamespace
                         AND CASE WHEN relkind = 'S' THEN has_sequence_privilege(%1$L, oid, 'USAGE, UPDATE')
                                  WHEN relkind IN ('r', 'v')
                                  THEN has_table_privilege(%1$L, oid, 'DELETE, TRUNCATE, TRIGGER')
                                       OR has_any_column_privilege(%1$L, oid, 'INSERT, UPDATE, REFERENCES')
                             END$$, role),
                role || ' can change nothing but through the functions')
FROM roles;
SELECT ok(NOT has_schema_privilege(role, 'fairsched', 'CREATE'), role || ' can add nothing to the schema') FROM roles;

-- A view calls its functions with its reader's rights, but only once it has a row.
SELECT register_node('n');
SET ROLE fairsched_submitter;
SELECT FROM submit_job('0', stream => 's');
RESET ROLE;
SELECT complete_job(lease_id) FROM lease_next_job('n');
SELECT is(outcome_of(statement, role), 'ok', format('%s reads %s', role, name))
FROM grants JOIN objects USING (name) WHERE statement LIKE 'TABLE %';

SELECT FROM submit_job('0'), lease_next_job('n');
GRANT SELECT ON assignments TO outsider;
SELECT is(outcome_of('SELECT deadline FROM fairsched.assignments', 'outsider'), 'ok',
          'SELECT is enough to read the deadline of an open lease');

\ir finish.psql
