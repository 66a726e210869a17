"""What a node can call: for each, its fields and the statement that answers it.

PostgreSQL writes the replies and cuts results out of the bodies, so no payload passes through Python's
numbers.  A statement's parameters are the fields, and node_id, account, labels and body.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from body import Check, anything, boolean, count, list_of, number, string, uuid

MAX_JOBS = 100  # in one reply
MAX_QUEUES = 16
MAX_LEASE_IDS = 10_000


@dataclass(frozen=True)
class Call:
    fields: Mapping[str, Check]
    statement: str


LEASES = """COALESCE(json_agg(json_build_object(
    'lease_id', lease_id, 'job_id', job_id, 'queue', queue, 'payload', payload, 'cost', cost,
    'stream', stream, 'stream_index', stream_index, 'attempt', attempt, 'deadline', deadline,
    'lease_duration', extract(epoch FROM lease_duration)::float8)), '[]')"""

# The subquery runs only after a refusal, which has locked nothing.
LEASE = Call({"max_jobs?": count, "queues?": list_of(string, 1, MAX_QUEUES), "wait?": number}, f"""
    SELECT CASE WHEN count(*) > 0
           THEN json_build_object('leases', {LEASES}, 'reason', NULL, 'detail', NULL, 'retry_after', NULL)
           ELSE (SELECT json_build_object(
                            'leases', '[]'::json, 'reason', why.reason, 'detail', why.detail,
                            'retry_after', round(GREATEST(0, extract(epoch FROM
                                why.retry_after - (clock_timestamp() - statement_timestamp()))), 3))
                 FROM unnest(COALESCE(%(queues)s::text[], ARRAY[NULL])) asked,
                      fairsched.explain_lease(%(node_id)s, asked) why
                 ORDER BY why.retry_after, why.reason = 'no_jobs' LIMIT 1)
           END::text,
           array_agg(lease_id)
    FROM fairsched.lease_jobs(%(node_id)s, %(max_jobs)s::int, %(queues)s::text[],
                              make_interval(secs => %(wait)s::float8))""")

REGISTER = Call({"capacity?": number, "slots?": count}, """
    SELECT json_build_object('account', %(account)s::text, 'node_id', %(node_id)s::text)::text
    FROM fairsched.register_node(%(node_id)s::text, %(capacity)s::float8, %(slots)s::int, %(labels)s::jsonb,
                                 %(account)s::text)""")

PROGRESS = Call({"lease_id": uuid, "progress?": number, "checkpoint?": anything}, """
    SELECT json_build_object('accepted', fairsched.save_progress(
        %(lease_id)s, %(progress)s::float8, NULLIF(%(body)s::jsonb -> 'checkpoint', 'null')))::text""")

RELEASE = Call(PROGRESS.fields, """
    SELECT json_build_object('accepted', fairsched.release_job(%(lease_id)s))::text""")

# Those that are a statement and nothing more.
PLAIN = {
    "held": Call({}, f"""
        SELECT json_build_object('leases', {LEASES})::text FROM fairsched.held_leases(%(node_id)s)"""),

    "heartbeat": Call({"lease_ids?": list_of(uuid, 0, MAX_LEASE_IDS), "healthy?": boolean}, """
        SELECT json_build_object('lease_ids', COALESCE(json_agg(lease_id), '[]'))::text
        FROM fairsched.heartbeat(%(node_id)s, %(lease_ids)s::uuid[], %(healthy)s::boolean)"""),

    "details": Call({"lease_id": uuid}, """
        SELECT json_build_object('project', project, 'progress', progress, 'checkpoint', checkpoint,
                                 'inputs', inputs, 'ends_at', ends_at)::text
        FROM (SELECT) one_row LEFT JOIN fairsched.lease_details(%(lease_id)s) ON true"""),

    "progress": PROGRESS,

    "complete": Call({"lease_id": uuid, "result?": anything}, """
        SELECT json_build_object('accepted',
                                 fairsched.complete_job(%(lease_id)s, %(body)s::jsonb -> 'result'))::text"""),

    "fail": Call({"lease_id": uuid, "error?": string, "permanent?": boolean}, """
        SELECT json_build_object('accepted', fairsched.fail_job(
            %(lease_id)s, %(error)s::text, COALESCE(%(permanent)s::boolean, false)))::text"""),

    "drain": Call({}, "SELECT '{}' FROM fairsched.drain_node(%(node_id)s)"),

    "unregister": Call({}, "SELECT '{}' FROM fairsched.unregister_node(%(node_id)s)"),
}
