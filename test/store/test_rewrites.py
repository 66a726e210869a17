"""A call that has waited for a table to be rewritten sees its rows, though they are newer than the call."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

SETTINGS = {"fairsched.sweep_interval": 0}

# Like the last step of pg_repack, this leaves rows that no older snapshot can see.
REWRITE = """CREATE TEMP TABLE copy AS TABLE fairsched.{0};
             TRUNCATE fairsched.{0};
             INSERT INTO fairsched.{0} TABLE copy"""


@pytest.mark.parametrize("table, call", [
    ("open_leases", "SELECT count(*) = 1 FROM fairsched.held_leases('a')"),
    ("nodes", "SELECT fairsched.complete_job('{lease}')"),
    ("job_records", "SELECT count(*) = 1 FROM fairsched.lease_next_job('a', 'a')"),
    ("job_records", "SELECT count(*) = 0 FROM fairsched.check_invariants()"),
])
def test_a_call_sees_the_rows_of_a_table_that_it_waited_for(db, connect, lend, wait_for, table, call):
    _, lease = lend("a")
    db.execute("SELECT fairsched.submit_job('0', 'a')")
    rewriter = connect()
    with ThreadPoolExecutor() as pool:
        with rewriter.transaction():
            rewriter.execute(REWRITE.format(table))
            reply = pool.submit(connect().execute, call.format(lease=lease))
            wait_for("EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
        assert reply.result().fetchone() == (True,)


@pytest.fixture
def across_rewrite(connect, wait_for):
    """across_rewrite(table, call, meanwhile) makes a call, which waits while the other commits."""
    def run(table, call, meanwhile):
        rewriter = connect()
        with ThreadPoolExecutor() as pool:
            with rewriter.transaction():
                rewriter.execute(REWRITE.format(table))
                reply = pool.submit(connect().execute, f"SELECT fairsched.{call}")
                wait_for("EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
                rewriter.execute(f"SELECT fairsched.{meanwhile}")
            reply.result()

    return run


def test_an_answer_that_comes_during_the_wait_is_counted_once(db, across_rewrite):
    db.execute("SELECT fairsched.submit_job('0', quorum => 2), fairsched.register_node('a'), "
               "fairsched.register_node('b')")
    first, second = (db.execute("SELECT lease_id FROM fairsched.lease_next_job(%s, wait => '10s')",
                                (node,)).fetchone()[0] for node in "ab")
    across_rewrite("ready_jobs", f"complete_job('{first}')", f"complete_job('{second}')")
    db.execute("SELECT fairsched.sweep()")
    assert db.execute("SELECT state FROM fairsched.jobs").fetchall() == [("completed",)]
    assert db.execute("SELECT count(*) FROM fairsched.ready_jobs").fetchone() == (0,)


@pytest.mark.parametrize("drop", ["drop_queue('q')", "drop_project('p')"])
def test_a_job_that_moves_during_the_wait_keeps_its_queue_and_project(db, across_rewrite, drop):
    db.execute("SELECT fairsched.create_queue('q'), fairsched.create_project('p')")
    db.execute("SELECT fairsched.register_node('a'), fairsched.submit_job('0', 'q', project => 'p')")
    (lease,) = db.execute("SELECT lease_id FROM fairsched.lease_next_job('a', 'q')").fetchone()
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="unfinished jobs"):
        across_rewrite("open_leases", drop, f"release_job('{lease}')")


def test_a_job_that_finishes_during_the_wait_is_trimmed_whole(db, across_rewrite):
    (job_id,) = db.execute("SELECT fairsched.submit_job('0', stream => 's')").fetchone()
    across_rewrite("job_results", "trim_stream('s', 1)", f"cancel_job({job_id})")
    assert db.execute("SELECT count(*) FROM fairsched.job_records").fetchone() == (0,)
