"""A submitter that waits for a stream's results, or listens for its end."""

import time

import psycopg
import pytest

from harness import wait_until

SETTINGS = {"fairsched.max_wait": "10min", "fairsched.sweep_interval": "50ms",
            "fairsched.lease_duration": "10min"}

# A waiter looks for itself after this many seconds.
SAFETY_NET = 1

AWAIT = "SELECT stream_index, state FROM fairsched.await_results(%s, %s, wait => %s)"
SUBMIT = "SELECT fairsched.submit_job('0', stream => %s)"
COMPLETE = "SELECT fairsched.complete_job(lease_id) FROM fairsched.lease_next_job('node')"


def results(db, stream, from_index=0, wait="10min"):
    try:
        return db.execute(AWAIT, (stream, from_index, wait)).fetchall()
    except psycopg.Error as error:
        return error.sqlstate


@pytest.fixture
def begin_wait(db, connect, pool):
    """Returns the future of a call, once that has blocked."""
    reader = connect()

    def begin_wait(*arguments):
        call = pool.submit(results, reader, *arguments)
        wait_until(lambda: call.done() or db.execute(
            "SELECT FROM pg_stat_activity WHERE pid = %s AND wait_event = 'Extension'",
            [reader.info.backend_pid]).rowcount, interval=0.001)
        assert not call.done()
        return call

    begin_wait.pid = reader.info.backend_pid
    return begin_wait


def test_a_result_a_close_or_a_drop_wakes_a_reader(gate, db, begin_wait):
    """A reply before the safety net proves a wake-up.  A slow trial is repeated."""
    def trial(stream, from_index, event, expected):
        db.execute(SUBMIT, [stream])
        start = time.monotonic()
        call = begin_wait(stream, from_index)
        db.execute(event, {"stream": stream})
        assert call.result(timeout=60) == expected
        return time.monotonic() - start

    gate.register("node")
    for name, case in {
        "result": (0, COMPLETE, [(0, "completed")]),
        "cancellation": (0, "SELECT fairsched.cancel_stream(%(stream)s)", [(0, "cancelled")]),
        "close": (1, "SELECT fairsched.close_stream(%(stream)s)", []),
        "drop": (1, "SELECT fairsched.drop_stream(%(stream)s)", "42704"),
    }.items():
        assert any(trial(f"{name} {number}", *case) < SAFETY_NET for number in range(20)), name


def test_a_reader_holds_no_lock_and_can_be_cancelled(db, begin_wait):
    db.execute(SUBMIT, ["s"])
    call = begin_wait("s")
    db.execute("SET lock_timeout = '1min'; BEGIN; LOCK fairsched.streams, fairsched.job_results; COMMIT")
    db.execute("SELECT pg_cancel_backend(%s)", [begin_wait.pid])
    assert call.result(timeout=60) == "57014"

    call = begin_wait("s")
    db.execute("SELECT fairsched.cancel_stream('s')")
    assert call.result(timeout=60) == [(0, "cancelled")]


def test_what_ends_a_wait_without_a_result(db):
    db.execute(SUBMIT, ["s"])
    db.execute("SET statement_timeout = '1min'")
    assert results(db, "s", wait="1ms") == []
    for begin in ("BEGIN; SET LOCAL fairsched.max_wait = '1ms'", "BEGIN ISOLATION LEVEL REPEATABLE READ",
                  "BEGIN; SELECT fairsched.submit_job('1')"):
        db.execute(begin)
        assert results(db, "s") == [], begin
        db.execute("ROLLBACK")


def test_a_listener_hears_each_time_that_a_closed_stream_finishes(gate, db, connect):
    def hear(count):
        wait_until(lambda: listener.execute("SELECT") and len(heard) >= count, "the notification")
        assert heard == [("fairsched_streams", "")] * count

    heard = []
    listener = connect()
    listener.add_notify_handler(lambda notice: heard.append((notice.channel, notice.payload)))
    listener.execute("LISTEN fairsched_streams")
    gate.register("node")
    db.execute(SUBMIT, ["s"])
    db.execute("SELECT fairsched.submit_job('1', stream => 's', run_at => now() + '1 day')")
    db.execute("SELECT fairsched.close_stream('s')")

    db.execute(COMPLETE)
    wait_until(lambda: db.execute("SELECT checked_index FROM fairsched.streams").fetchone() == (1,))
    hear(0)
    db.execute("SELECT fairsched.cancel_stream('s')")
    hear(1)
    db.execute("SELECT fairsched.retry_stream('s')")
    db.execute(COMPLETE)
    hear(2)


def test_the_worker_cancels_an_expired_job_with_no_further_call(db):
    db.execute("SELECT fairsched.submit_job('0', stream => 's', expires_at => now() + '200ms')")
    assert results(db, "s") == [(0, "cancelled")]
