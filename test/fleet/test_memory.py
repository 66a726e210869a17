"""A backend's memory stays level, however many calls it serves."""

import psycopg
import pytest

SETTINGS = {"jit": "off", "synchronous_commit": "off", "fairsched.max_hold": "1h",
            "fairsched.offline_after": "1h", "fairsched.retry_backoff": 0, "fairsched.quarantine_after": 0}

# Less than a byte for every ten calls, and less than the smallest allocation for each transaction.
ALLOWANCE = 64 * 1024

USED = "(SELECT sum(used_bytes) FROM pg_backend_memory_contexts WHERE {} IS NOT NULL)"

# Half are refused for want of jobs and half because it is another's turn.  The samples are taken
# within the statement, before it has freed anything.
REFUSALS = f"""
    SELECT {USED.format("call")} AS used
    FROM (SELECT generate_series(1, 1000000) AS call) calls
    WHERE CASE WHEN EXISTS (SELECT FROM fairsched.lease_next_job(
                                'node', CASE WHEN call %% 2 = 0 THEN 'default' ELSE 'empty' END))
               THEN true ELSE call %% 100000 = 0 END"""

# A hundred calls a transaction.  Those that write are slow, so most are those of an idle node.
ROUNDS = """
    CREATE PROCEDURE rounds(count integer) LANGUAGE plpgsql AS $$
    DECLARE
        job bigint;
        next_index bigint;
    BEGIN
        FOR round IN 1..count LOOP
            SELECT job_id, stream_index + 1 INTO job, next_index
            FROM fairsched.submit_jobs('{1}', stream => 'stream');
            ASSERT fairsched.fail_job((SELECT lease_id FROM fairsched.lease_next_job('node')));
            ASSERT fairsched.cancel_job(job) AND fairsched.retry_job(job);
            PERFORM fairsched.lease_jobs('node', 2), fairsched.heartbeat('node');
            ASSERT fairsched.complete_job((SELECT lease_id FROM fairsched.held_leases('node')), '2');
            PERFORM fairsched.results_in_order('stream', next_index - 1);
            PERFORM fairsched.trim_stream('stream', next_index);

            PERFORM fairsched.heartbeat('idle'), fairsched.lease_next_job('idle', 'empty')
            FROM generate_series(1, 43);
            PERFORM fairsched.explain_lease('idle'), fairsched.lease_jobs('idle', 4, '{empty}');
            PERFORM fairsched.held_leases('idle');
            COMMIT;
        END LOOP;
    END $$"""


def test_a_million_refusals_in_one_transaction(gate):
    gate.call("create_queue", "empty")
    gate.register("node")
    gate.register("owed", capacity=4)
    gate.submit(4)
    gate.work("node", 4)
    gate.lease("owed")
    gate.submit()

    samples = [row.used for row in gate.rows(REFUSALS)]
    assert (len(samples), gate.queue().ready) == (10, 1)
    assert max(samples) - samples[0] < ALLOWANCE


def test_a_million_calls_in_one_connection(gate):
    gate.call("create_queue", "empty")
    gate.register("node", "idle")
    gate.db.execute(ROUNDS)

    def used_after(rounds):
        gate.db.execute(f"CALL rounds({rounds})")
        return gate.value(f"SELECT {USED.format(1)}")

    warm = used_after(100)
    assert used_after(10_000) - warm < ALLOWANCE


def test_a_write_that_fails_again_and_again(gate):
    gate.db.execute("ALTER TABLE fairsched.job_records ADD CHECK (cost < 10)")

    def used_after(failures):
        for _ in range(failures):
            with pytest.raises(psycopg.errors.CheckViolation):
                gate.db.execute("SELECT fairsched.submit_job(to_jsonb(repeat('x', 10000)), cost => 10)")
        return gate.value(f"SELECT {USED.format(1)}")

    warm = used_after(10)
    assert used_after(100) - warm < ALLOWANCE
