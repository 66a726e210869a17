-- The names, types and defaults that callers rely on.  Trailing arguments and columns may be added.
\ir setup.psql

CREATE TEMP TABLE signatures (name, arguments, result) AS VALUES
    ('register_node', 'node_id text, capacity float8 = NULL, max_in_flight int = NULL, labels jsonb = NULL,
                       account text = NULL', 'void'),
    ('lease_next_job', $$node_id text, queue text = 'default', wait interval = '0'$$, 'SETOF lease'),
    ('lease_jobs', $$node_id text, max_jobs int, queues text[] = '{default}', wait interval = '0'$$, 'SETOF lease'),
    ('heartbeat', 'node_id text, lease_ids uuid[] = NULL, healthy boolean = NULL',
     'TABLE (lease_id uuid, deadline timestamptz)'),
    ('held_leases', 'node_id text', 'SETOF lease'),
    ('complete_job', 'lease_id uuid, result jsonb = NULL', 'boolean'),
    ('complete_jobs', 'lease_ids uuid[], results jsonb[] = NULL',
     'TABLE (lease_id uuid, accepted boolean, reason text)'),
    ('fail_job', 'lease_id uuid, error text = NULL, permanent boolean = false', 'boolean'),
    ('save_progress', 'lease_id uuid, progress float8 = NULL, checkpoint jsonb = NULL', 'boolean'),
    ('lease_details', 'lease_id uuid',
     'TABLE (project text, progress float8, checkpoint jsonb, inputs jsonb, ends_at timestamptz)'),
    ('release_job', 'lease_id uuid', 'boolean'),
    ('drain_node', 'node_id text', 'void'),
    ('explain_lease', $$node_id text, queue text = 'default', OUT would_lease boolean, OUT reason text,
                        OUT weight float8, OUT standing float8, OUT place_in_line bigint, OUT owed_ahead bigint,
                        OUT retry_after interval$$, 'record'),
    ('submit_job', $$payload jsonb, queue text = 'default', priority int = 0, cost float8 = 1,
                     run_at timestamptz = NULL, stream text = NULL, lease_duration interval = NULL,
                     max_attempts int = NULL, quorum int = NULL, idempotency_key text = NULL,
                     project text = NULL, expires_at timestamptz = NULL, max_runtime interval = NULL,
                     after_jobs bigint[] = NULL, after_stream text = NULL, with_inputs boolean = true$$, 'bigint'),
    ('submit_jobs', $$payloads jsonb[], queue text = 'default', priority int = 0, cost float8 = 1,
                      run_at timestamptz = NULL, stream text = NULL, lease_duration interval = NULL,
                      max_attempts int = NULL, quorum int = NULL, first_index bigint = NULL,
                      project text = NULL, expires_at timestamptz = NULL, max_runtime interval = NULL,
                      after_jobs bigint[] = NULL, after_stream text = NULL, with_inputs boolean = true,
                      costs float8[] = NULL$$,
     'TABLE (ordinal int, job_id bigint, stream_index bigint)'),
    ('results_in_order', 'stream text, from_index bigint = 0, max_rows int = 1000',
     'TABLE (stream_index bigint, job_id bigint, state text, result jsonb, error text)'),
    ('await_results', $$stream text, from_index bigint = 0, max_rows int = 1000, wait interval = '2s'$$,
     'TABLE (stream_index bigint, job_id bigint, state text, result jsonb, error text)'),
    ('alter_job', 'job_id bigint, priority int = NULL, run_at timestamptz = NULL', 'boolean'),
    ('cancel_stream', 'stream text', 'bigint'),
    ('retry_stream', 'stream text', 'bigint'),
    ('cancel_job', 'job_id bigint', 'boolean'),
    ('retry_job', 'job_id bigint', 'boolean'),
    ('reject_result', 'job_id bigint, reason text = NULL', 'boolean'),
    ('close_stream', 'stream text', 'void'),
    ('trim_stream', 'stream text, before_index bigint', 'void'),
    ('drop_stream', 'stream text', 'void'),
    ('distribution_between', 'since timestamptz, until timestamptz = NULL, queue text = NULL',
     'SETOF node_distribution'),
    ('fairness_between', 'since timestamptz, until timestamptz = NULL, queue text = NULL', 'SETOF fairness_summary'),
    ('report', 'since timestamptz = NULL, until timestamptz = NULL, queue text = NULL', 'text'),
    ('create_queue', 'queue text, lease_duration interval = NULL, max_attempts int = NULL, quorum int = NULL,
                      spot_check float8 = NULL, requires jsonb = NULL', 'void'),
    ('alter_queue', 'queue text, lease_duration interval = NULL, max_attempts int = NULL, quorum int = NULL,
                     spot_check float8 = NULL, requires jsonb = NULL, reset text[] = NULL', 'void'),
    ('pause_queue', 'queue text', 'void'),
    ('resume_queue', 'queue text', 'void'),
    ('drop_queue', 'queue text', 'void'),
    ('alter_node', 'node_id text, capacity float8 = NULL, max_in_flight int = NULL, labels jsonb = NULL,
                    account text = NULL, reputation float8 = NULL, reset text[] = NULL', 'void'),
    ('disable_node', 'node_id text, reason text = NULL, revoke_leases boolean = false', 'void'),
    ('enable_node', 'node_id text', 'void'),
    ('remove_node', 'node_id text', 'void'),
    ('sweep', '', 'bigint'),
    ('check_invariants', '', 'TABLE (problem text, detail text)');

-- Each signature is given to an empty function, so that PostgreSQL spells both sides alike.
CREATE SCHEMA promised;
SELECT format('CREATE FUNCTION promised.%I(%s) RETURNS %s LANGUAGE plpgsql AS ''BEGIN END''', name, arguments, result)
FROM signatures \gexec

CREATE FUNCTION pg_temp.columns_of(relation regclass) RETURNS text
RETURN (SELECT string_agg(format('%s %s', attname, atttypid::regtype), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = relation AND attnum > 0);

CREATE FUNCTION pg_temp.result_of(function regproc) RETURNS text
RETURN (SELECT COALESCE('TABLE(' || pg_temp.columns_of(typrelid), rtrim(pg_get_function_result(function), ')'))
        FROM pg_proc JOIN pg_type t ON t.oid = prorettype WHERE pg_proc.oid = function);

CREATE FUNCTION pg_temp.begins_with(list text, beginning text, description text) RETURNS text
RETURN is(left(list || ',', length(beginning) + 1), beginning || ',', description);

SELECT unnest(ARRAY[
    pg_temp.begins_with(pg_get_function_arguments(actual), pg_get_function_arguments(promised), name || ': arguments'),
    pg_temp.begins_with(pg_temp.result_of(actual), pg_temp.result_of(promised), name || ': result')])
FROM signatures, to_regproc('fairsched.' || name) AS actual, to_regproc('promised.' || name) AS promised;

SELECT pg_temp.begins_with(pg_temp.columns_of('lease'),
    'lease_id uuid, job_id bigint, queue text, payload jsonb, attempt integer, cost double precision, '
    'deadline timestamp with time zone, lease_duration interval, stream text, stream_index bigint', 'type lease');

SELECT is_empty(format('SELECT unnest(%L::name[]) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = %L::regclass',
                       columns, relation), relation || ' has its columns')
FROM (VALUES
    ('nodes', '{node_id, account, capacity, max_in_flight, reputation, recent_jobs_count, recent_load,
                last_assigned_at, labels}'),
    ('jobs', '{job_id, queue, state, payload, result, error, attempts, priority, cost, stream, stream_index,
               submitted_at, finished_at, expires_at}'),
    ('assignments', '{assignment_id, job_id, queue, stream, cost, node_id, attempt, assigned_at, ended_at, outcome,
                      strategy, reason, weight, reputation, recent_jobs_count, standing, place_in_line, in_cooldown,
                      waited}'),
    ('events', '{at, kind, node_id, queue, actor, detail}'),
    ('node_status', '{node_id, health, weight, in_flight, recent_jobs_count, last_seen_at}'),
    ('queue_status', '{queue, paused, ready, scheduled, leased, oldest_ready_age, nodes_waiting}'),
    ('stream_status', '{stream, submitted, finished, next_unfinished_index, closed, completed, failed, cancelled,
                        running}'),
    ('answers', '{job_id, node_id, account, result, outcome}'),
    ('node_usage', '{period_start, period, queue, node_id, account, jobs, completed, failed, expired, cost,
                     present_seconds}'),
    ('project_status', '{project, queue, share, paused, failing, ready, running}'),
    ('project_usage', '{period_start, period, queue, project, jobs, completed, cost, node_seconds}'),
    ('project_distribution', '{queue, project, jobs, node_seconds, share, fair_share}'),
    ('node_distribution', '{queue, node_id, weight, jobs, share, fair_share}'),
    ('fairness_summary', '{queue, nodes, jobs, jain_index, gini, top_node_share, top_decile_share, starved_nodes,
                           verdict}')) AS promised (relation, columns);
SELECT has_table('fairsched', 'nodes', 'nodes is a table');

-- Settings.  Policy is one for the server, so no connection may have its own.
CREATE TEMP TABLE parameters (name, initial, unit, context) AS VALUES
    ('strategy', 'balanced', NULL, 'sighup'),       ('lease_duration', '30s', 'ms', 'superuser'),
    ('half_life', '1h', 'ms', 'sighup'),            ('max_runtime', '1d', 'ms', 'superuser'),
    ('reputation_influence', '0.25', NULL, 'sighup'), ('max_attempts', '5', NULL, 'superuser'),
    ('min_weight', '0.25', NULL, 'sighup'),         ('max_expiries', '25', NULL, 'superuser'),
    ('max_weight', '16', NULL, 'sighup'),           ('retry_backoff', '1s', 'ms', 'superuser'),
    ('cooldown', '1s', 'ms', 'sighup'),             ('priority_step', '1min', 'ms', 'superuser'),
    ('max_hold', '30s', 'ms', 'sighup'),            ('max_declared_capacity', '16', NULL, 'superuser'),
    ('max_share', '1', NULL, 'sighup'),             ('max_declared_slots', '1024', NULL, 'superuser'),
    ('offline_after', '5min', 'ms', 'sighup'),      ('log_assignments', 'off', NULL, 'superuser'),
    ('require_approval', 'off', NULL, 'sighup'),    ('max_wait', '2s', 'ms', 'superuser'),
    ('quarantine_after', '5', NULL, 'sighup'),      ('max_payload_size', '1MB', 'B', 'superuser'),
    ('quarantine_time', '1min', 'ms', 'sighup'),    ('retention', '7d', 'ms', 'sighup'),
    ('sweep_interval', '1s', 'ms', 'sighup'),       ('usage_retention', '400d', 'ms', 'sighup'),
    ('outage_grace', '1min', 'ms', 'sighup'),       ('max_nodes', '500000', NULL, 'postmaster'),
    ('patience', '0', 'ms', 'sighup'),              ('account_power', '1', NULL, 'sighup'),
    ('relay_interval', '50ms', 'ms', 'sighup'),     ('leaf_timeout', '1min', 'ms', 'sighup'),
    ('max_account_nodes', '0', NULL, 'superuser'),  ('max_account_weight', '0', NULL, 'sighup'),
    ('backup_after', '0', NULL, 'sighup'),
    ('max_projects', '32768', NULL, 'postmaster'),  ('max_queues', '1024', NULL, 'postmaster');
CREATE TEMP VIEW settings AS
SELECT substr(name, 11) AS name, current_setting(name) AS value, unit, context, vartype, short_desc, enumvals,
       min_val::float8, max_val::float8
FROM pg_settings WHERE name LIKE 'fairsched.%';

ALTER SYSTEM RESET ALL;
\ir reload.psql
SELECT set_eq('SELECT name, value, unit, context FROM settings', 'TABLE parameters',
              'every setting has its default, unit and context');
SELECT is_empty($$SELECT name FROM settings WHERE short_desc !~ '^[A-Z].*\.$'$$, 'and a description');
SELECT is(enumvals, '{balanced,weighted_round_robin,first_come}', 'the strategies') FROM settings WHERE name = 'strategy';
SELECT set_eq('SELECT name FROM settings WHERE min_val = 0',
              '{cooldown, max_hold, max_wait, outage_grace, priority_step, quarantine_after, quarantine_time,
                reputation_influence, retry_backoff, sweep_interval, patience, account_power, backup_after,
                max_account_nodes, max_account_weight}'::text[], 'zero is allowed where it has a meaning');
SELECT set_eq('SELECT name FROM settings WHERE min_val < 0', '{retention, usage_retention}'::text[],
              'only a retention may be negative');
SELECT is_empty($$SELECT name FROM settings WHERE unit = 'ms' AND min_val > 1$$, 'a duration may be a millisecond');
SELECT set_eq('SELECT name FROM settings WHERE max_val = 1', '{max_share, reputation_influence, account_power}'::text[],
              'fractions end at 1');
SELECT is(outcome_of('SET fairsched.max_atempts = 1'), '42602', 'a misspelt setting is refused');

-- Errors.
SELECT FROM register_node('n'), create_queue('q'), submit_job('0', 'q', stream => 's');
SELECT close_stream('s');
SELECT is(outcome_of('SELECT ' || call), sqlstate, format('%s: %s', sqlstate, call))
FROM (VALUES ('22004', $$register_node(NULL)$$),
             ('22004', $$submit_jobs('{1,NULL}')$$),
             ('22023', $$submit_job('0', cost => 'NaN')$$),
             ('22023', $$register_node('n', 'Infinity')$$),
             ('22023', $$lease_next_job('n', wait => '-1 s')$$),
             ('22023', $$complete_jobs(ARRAY[gen_random_uuid()], '{}')$$),
             ('22023', $$submit_jobs('{0}', stream => 't', first_index => 1)$$),
             ('42704', $$heartbeat('unknown')$$),
             ('42704', $$enable_node('unknown')$$),
             ('42704', $$lease_next_job('n', 'unknown')$$),
             ('42704', $$pause_queue('unknown')$$),
             ('42704', $$results_in_order('unknown')$$),
             ('42710', $$create_queue('q')$$),
             ('54000', $$register_node(repeat('x', 256))$$),
             ('55000', $$submit_job('0', stream => 's')$$),
             ('55000', $$drop_queue('q')$$)) AS errors (sqlstate, call);

\ir finish.psql
