"""Calls that meet other transactions, or leftovers of their own, in awkward ways."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import wait_until

SETTINGS = {"fairsched.max_wait": "1min", "fairsched.lease_duration": "10min",
            "fairsched.retry_backoff": "1min"}


def value(db, query, *parameters):
    row = db.execute(query, parameters or None).fetchone()
    return row and row[0]


def lease(db, node, queue="default", wait="0"):
    return value(db, "SELECT lease_id FROM fairsched.lease_next_job(%s, %s, %s)", node, queue, wait)


def start(pool, db, connection, event, call):
    """Begin a call on another connection, and return once it has blocked."""
    pid = connection.info.backend_pid
    future = pool.submit(call)
    blocked = "SELECT wait_event_type = %s FROM pg_stat_activity WHERE pid = %s"
    wait_until(lambda: value(db, blocked, event, pid))
    return future


@pytest.fixture(autouse=True)
def nodes(db):
    db.execute("SELECT fairsched.register_node('a', max_in_flight => 1000), fairsched.register_node('b')")
    yield
    assert db.execute("SELECT * FROM fairsched.check_invariants()").fetchall() == []


def test_an_open_transaction_hears_of_a_queue_that_was_made_again(db, connect):
    db.execute("SELECT fairsched.create_queue('q'), fairsched.submit_job('1')")
    other = connect()
    with other.transaction():
        for _ in range(2):
            assert lease(other, "a", "q") is None
            assert value(other, "SELECT fairsched.release_job(%s)", lease(other, "a"))
        db.execute("SELECT fairsched.drop_queue('q')")
        db.execute("SELECT fairsched.create_queue('q')")
        db.execute("SELECT fairsched.submit_job('2', 'q')")
        assert value(other, "SELECT fairsched.release_job(%s)", lease(db, "b", "q"))
    assert lease(db, "b", "q") is not None


def test_a_heartbeat_from_an_old_snapshot_is_a_serialization_failure(db, connect):
    db.execute("SELECT fairsched.submit_job('1')")
    held = lease(db, "a")
    other = connect()
    other.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    db.execute("SELECT fairsched.complete_job(%s)", [held])
    with pytest.raises(psycopg.errors.SerializationFailure):
        other.execute("SELECT fairsched.heartbeat('a')")


def test_two_that_cancel_a_quorum_job_do_not_deadlock(db, connect):
    job = value(db, "SELECT fairsched.submit_job('1', stream => 's', quorum => 3)")
    lease(db, "a")
    failing = lease(db, "b")
    holder, dropper, canceller = connect(), connect(), connect()
    with ThreadPoolExecutor() as pool:
        with holder.transaction():
            holder.execute("SELECT fairsched.save_progress(lease_id) FROM fairsched.held_leases('a')")
            drop = start(pool, db, dropper, "Lock",
                         lambda: value(dropper, "SELECT fairsched.drop_stream('s')"))
            assert value(db, "SELECT fairsched.fail_job(%s)", failing)
            cancel = start(pool, db, canceller, "Lock",
                           lambda: value(canceller, "SELECT fairsched.cancel_job(%s)", job))
        drop.result()
        assert cancel.result() is False


def test_cancelling_queued_jobs_takes_one_transaction_id(db):
    db.execute("SELECT fairsched.submit_jobs(array_fill('1'::jsonb, '{100}'))")
    assert value(db, "SELECT bool_and(fairsched.cancel_job(job_id)) FROM fairsched.jobs")
    assert value(db, "SELECT count(DISTINCT xmin::text) FROM fairsched.job_results") == 1


def test_a_waiter_whose_node_is_locked_lets_the_next_through(db, connect):
    db.execute("SELECT fairsched.alter_node('a', capacity => 16)")
    holder, first, second = connect(), connect(), connect()
    with ThreadPoolExecutor() as pool, holder.transaction():
        holder.execute("SELECT FROM fairsched.nodes WHERE node_id = 'a' FOR UPDATE")
        start(pool, db, first, "Extension", lambda: lease(first, "a", wait="1min"))
        behind = start(pool, db, second, "Extension", lambda: lease(second, "b", wait="1min"))
        db.execute("SELECT fairsched.submit_job('1')")
        assert behind.result(timeout=20) is not None


def test_new_connections_get_past_thousands_of_answered_jobs(db, connect):
    db.execute("SELECT fairsched.submit_jobs(array_fill('1'::jsonb, '{4200}'), quorum => 2)")
    answer = "SELECT count(fairsched.complete_job(lease_id)) FROM fairsched.lease_jobs('a', 1000)"
    wait_until(lambda: db.execute(answer) and value(db, "SELECT count(*) FROM fairsched.job_answers") == 4200)
    db.execute("SELECT fairsched.submit_job('2')")
    assert any(lease(connect(), "a") for _ in range(4))


def test_resending_one_lease_reads_its_log_once(db):
    db.execute("SELECT fairsched.submit_job('1')")
    for _ in range(50):
        ended = lease(db, "a")
        db.execute("SELECT fairsched.release_job(%s)", [ended])
    reads = "SELECT pg_stat_get_xact_tuples_returned('fairsched.ended_leases_pkey'::regclass)"
    with db.transaction():
        before = value(db, reads)
        assert db.execute("SELECT DISTINCT reason FROM fairsched.complete_jobs(%s)",
                          [[ended] * 1000]).fetchall() == [("released",)]
        assert value(db, reads) - before == 50


def test_a_lease_from_an_old_snapshot_does_not_count_the_backlog(db):
    db.execute("SELECT fairsched.submit_jobs(array_fill('1'::jsonb, '{2000}'))")
    reads = "SELECT pg_stat_get_xact_tuples_returned('fairsched.ready_jobs_pkey'::regclass)"
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    lease(db, "a")
    db.execute("SELECT pg_sleep(1)")  # the hints fall due for a check
    before = value(db, reads)
    lease(db, "a")
    assert value(db, reads) - before < 10
    db.execute("COMMIT")


@pytest.mark.parametrize("opening", ["ALTER SCHEMA fairsched OWNER TO fairsched_node",
                                     "GRANT CREATE ON SCHEMA fairsched TO PUBLIC"])
def test_a_schema_that_others_can_change_is_not_adopted(db, opening):
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="not a superuser"):
        db.execute(f"DROP EXTENSION fairsched; {opening}; CREATE EXTENSION fairsched")
