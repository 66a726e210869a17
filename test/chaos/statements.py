"""The statements that the clients of a chaos run send.  Every payload and result is a JSON string."""

OPTIONS = """queue => %(queue)s, priority => %(priority)s, cost => %(cost)s, stream => %(stream)s,
             project => %(project)s, run_at => clock_timestamp() + %(delay)s * interval '1 ms'"""
STRINGS = "ARRAY(SELECT to_jsonb(string) FROM unnest(%({})s::text[]) string)"
SUBMIT_BATCH = f"""
    SELECT (%(payloads)s::text[])[row_number() OVER (ORDER BY ordinal)] AS payload, job_id, stream_index
    FROM fairsched.submit_jobs({STRINGS.format("payloads")}, {OPTIONS}, first_index => %(first_index)s)"""
DEADLINE = "date_part('epoch', deadline) AS deadline"
LEASE = f"""
    SELECT lease_id::text, job_id, queue, payload, {DEADLINE}
    FROM fairsched.lease_jobs(%(node)s, %(max_jobs)s, %(queues)s::text[], %(wait)s * interval '1 ms')"""
HEARTBEAT = f"SELECT lease_id::text, {DEADLINE} FROM fairsched.heartbeat(%(node)s, %(leases)s::uuid[])"
COMPLETE = f"""
    SELECT lease_id::text, accepted
    FROM fairsched.complete_jobs(%(leases)s::uuid[], {STRINGS.format("results")})"""
BATCH_STATUS = """
    SELECT submitted, finished, completed, failed, cancelled, running
    FROM fairsched.stream_status WHERE stream = %(stream)s"""

# A job cannot go on if it is not due within the run, or if every account has answered it.
UNFINISHED = """
    SELECT job_id,
           bool_and(ready_at < now() + interval '1 minute')
           AND %(accounts)s > (SELECT count(*) FROM fairsched.job_answers a WHERE a.job_id = copies.job_id)
           AS may_go_on
    FROM (SELECT job_id, ready_at FROM fairsched.scheduled_jobs
          UNION ALL SELECT job_id, ready_at FROM fairsched.ready_jobs
          UNION ALL SELECT job_id, run_at FROM fairsched.blocked_jobs
          UNION ALL SELECT job_id, assigned_at FROM fairsched.open_leases) copies
    GROUP BY job_id"""

STATEMENTS = {
    "submit_batch": SUBMIT_BATCH,
    "submit_and_roll_back": SUBMIT_BATCH,
    "submit_keyed": f"""
        SELECT %(payload)s::text AS payload,
               fairsched.submit_job(to_jsonb(%(payload)s::text), {OPTIONS}, quorum => %(quorum)s,
                                    idempotency_key => %(payload)s::text) AS job_id""",
    "submit_dependant": f"""
        SELECT %(payload)s::text AS payload,
               fairsched.submit_job(to_jsonb(%(payload)s::text), {OPTIONS},
                                    after_jobs => %(after_jobs)s::bigint[], after_stream => %(after_stream)s,
                                    idempotency_key => %(payload)s::text) AS job_id""",
    "close": "SELECT FROM fairsched.close_stream(%(stream)s)",
    "submit_limited": f"""
        SELECT (%(payloads)s::text[])[ordinal] AS payload, job_id, stream_index
        FROM fairsched.submit_jobs({STRINGS.format("payloads")}, %(queue)s, stream => %(stream)s,
                                   first_index => %(first_index)s, costs => %(costs)s::float8[],
                                   expires_at => clock_timestamp() + %(lifetime)s::int * interval '1 ms',
                                   max_runtime => %(max_runtime)s::int * interval '1 ms')""",
    "alter_job": """
        SELECT fairsched.alter_job(%(job_id)s, %(priority)s, now() + %(delay)s::int * interval '1 ms')""",
    "close_stream": "SELECT fairsched.close_stream(%(stream)s)",
    "cancel_stream": "SELECT fairsched.cancel_stream(%(stream)s) AS jobs",
    "retry_stream": "SELECT fairsched.retry_stream(%(stream)s) AS jobs",
    "batch_status": BATCH_STATUS,
    "final_batch_status": BATCH_STATUS,
    "unannounced": "SELECT stream FROM fairsched.streams WHERE closed AND NOT finished",
    "read": "SELECT * FROM fairsched.results_in_order(%(stream)s, %(from_index)s, %(max_rows)s)",
    "trim": "SELECT FROM fairsched.trim_stream(%(stream)s, %(before_index)s)",
    "cancel": "SELECT fairsched.cancel_job(%(job_id)s) AS done",
    "retry": "SELECT fairsched.retry_job(%(job_id)s) AS done",
    "reject": "SELECT fairsched.reject_result(%(job_id)s) AS done",
    "backlog": f"SELECT count(*) AS jobs FROM ({UNFINISHED}) unfinished WHERE may_go_on",
    "unfinished": UNFINISHED,

    "register": "SELECT FROM fairsched.register_node(%(node)s, 1, %(slots)s, account => %(account)s)",
    "lease": LEASE,
    "lease_and_roll_back": LEASE,
    "complete": COMPLETE,
    "complete_and_lease": f"""
        SELECT lease_id, accepted, NULL AS job_id, NULL AS queue, NULL AS payload, NULL AS deadline
        FROM ({COMPLETE}) completed
        UNION ALL
        SELECT lease_id, NULL, job_id, queue, payload, deadline FROM ({LEASE}) leased""",
    "fail": "SELECT fairsched.fail_job(%(lease)s::uuid, 'on purpose', %(permanent)s) AS done",
    "release": "SELECT fairsched.release_job(%(lease)s::uuid) AS done",
    "save": """
        SELECT fairsched.save_progress(%(lease)s::uuid, %(progress)s, to_jsonb(%(lease)s::text)) AS done""",
    "details": "SELECT checkpoint FROM fairsched.lease_details(%(lease)s::uuid)",
    "heartbeat": HEARTBEAT,
    "heartbeat_and_roll_back": HEARTBEAT,
    "inputs": "SELECT inputs FROM fairsched.lease_details(%(lease)s::uuid)",
    "held": "SELECT lease_id::text, job_id, queue, payload FROM fairsched.held_leases(%(node)s)",

    "create_queue": "SELECT FROM fairsched.create_queue(%(queue)s)",
    "drop_queue": "SELECT fairsched.drop_queue(%(queue)s)",
    "pause": "SELECT FROM fairsched.pause_queue(%(queue)s)",
    "resume": "SELECT FROM fairsched.resume_queue(%(queue)s)",
    "create_project": """
        SELECT fairsched.create_project(%(project)s, max_running => %(max_running)s,
                                             if_not_exists => true)""",
    "drop_project": "SELECT fairsched.drop_project(%(project)s)",
    "pause_project": "SELECT fairsched.pause_project(%(project)s)",
    "resume_project": "SELECT fairsched.resume_project(%(project)s)",
    "limit_project": """
        SELECT fairsched.alter_project(%(project)s, %(share)s, max_running => %(max_running)s)""",
    "free_project": "SELECT fairsched.alter_project(%(project)s, reset => '{max_running}')",
    "alter": "SELECT FROM fairsched.alter_node(%(node)s, %(capacity)s)",
    "trust": "SELECT FROM fairsched.alter_node(%(node)s, reputation => 80)",  # enough for backups
    "disable": "SELECT FROM fairsched.disable_node(%(node)s, revoke_leases => %(revoke)s)",
    "enable": "SELECT FROM fairsched.enable_node(%(node)s)",
    "remove": "SELECT FROM fairsched.remove_node(%(node)s)",
    "unregister": "SELECT FROM fairsched.unregister_node(%(node)s)",
    "limit_account": "SELECT FROM fairsched.alter_account(%(account)s, %(max_nodes)s, %(max_weight)s)",
    "free_account": "SELECT FROM fairsched.alter_account(%(account)s, reset => '{max_nodes,max_weight}')",
    "disable_account": "SELECT FROM fairsched.disable_account(%(account)s, revoke_leases => %(revoke)s)",
    "enable_account": "SELECT FROM fairsched.enable_account(%(account)s)",
    "sweep": "SELECT FROM fairsched.sweep()",
    "vacuum": "VACUUM fairsched.nodes, fairsched.ready_jobs, fairsched.open_leases",
    "blame": "SELECT DISTINCT kind FROM fairsched.events WHERE actor IS NULL",
    "invariants": "SELECT * FROM fairsched.check_invariants()",

    # Each of these is sent in a transaction that then stays open.
    "forget_a_snapshot": "DECLARE forgotten CURSOR FOR SELECT FROM fairsched.nodes",
    "forget_a_lease": LEASE,
    "forget_an_answer": COMPLETE,
    "forget_a_submission": SUBMIT_BATCH,
    "forget_a_sweep": "SELECT FROM fairsched.sweep()",
    "forget_an_index": "CREATE INDEX ON fairsched.usage_totals (account)",
    "remember": "ROLLBACK",
}

# What the server holds at the end.  Only the internal table has the lease ids.
JOBS = """
    SELECT job_id, payload, state, result, date_part('epoch', expires_at) AS expires_at
    FROM fairsched.jobs"""
ASSIGNMENTS = """
    SELECT e.lease_id::text, job_id, a.node_id, a.queue, a.project, a.cost, a.outcome, a.reason, e.answered,
           date_part('epoch', a.assigned_at) AS assigned_at, date_part('epoch', a.ended_at) AS ended_at
    FROM fairsched.assignments a JOIN fairsched.ended_leases e USING (job_id, assignment_id)"""
USAGE = """
    SELECT node_id, queue, jobs, completed, failed, expired, cost::float8 FROM fairsched.node_usage"""
PROJECT_USAGE = """
    SELECT project, queue, jobs, completed, failed, expired, cost::float8, node_seconds
    FROM fairsched.project_usage"""
