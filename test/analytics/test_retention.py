"""Retention deletes what is old and finished, in bounded batches, and nothing else."""

import pytest

from harness import wait_until
from history import retain, rows, value

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.strategy": "first_come"}


@pytest.fixture(autouse=True)
def node(db):
    db.execute("SELECT fairsched.register_node('n', max_in_flight => 1000)")


def complete_all(db):
    db.execute("SELECT fairsched.complete_job(lease_id, '1') FROM fairsched.lease_jobs('n', 1000)")


def complete_many(db, jobs):
    db.execute("SELECT fairsched.submit_job('0', idempotency_key => i::text) FROM generate_series(1, %s) i",
               (jobs,))
    complete_all(db)


def count(db, relation):
    return value(db, f"SELECT count(*) FROM fairsched.{relation}")


def test_only_old_finished_jobs_outside_streams_go(db):
    db.execute("""SELECT fairsched.submit_job('"old"', idempotency_key => 'k'),
                         fairsched.submit_job('"streamed"', stream => 's'),
                         fairsched.cancel_job(fairsched.submit_job('"old, cancelled"')),
                         fairsched.cancel_job(fairsched.submit_job('"streamed too"', stream => 's'))""")
    complete_all(db)
    db.execute("""SELECT fairsched.submit_job('"undecided"', quorum => 2)""")
    complete_all(db)
    db.execute("""SELECT fairsched.submit_job('"ended late"')""")
    lease = value(db, "SELECT lease_id FROM fairsched.lease_next_job('n')")
    db.execute("SELECT fairsched.create_queue('old')")

    cutoff = value(db, "SELECT clock_timestamp()")
    db.execute("SELECT fairsched.complete_job(%s), fairsched.create_queue('new')", (lease,))
    retain(db, cutoff)

    assert {payload for (payload,) in rows(db, "SELECT payload FROM fairsched.jobs")} == {
        "streamed", "streamed too", "undecided", "ended late"}
    assert rows(db, "SELECT outcome FROM fairsched.assignments ORDER BY 1") == [("completed",), ("pending",)]
    assert rows(db, "SELECT queue FROM fairsched.events") == [("new",)]
    assert rows(db, "SELECT state FROM fairsched.results_in_order('s')") == [("completed",), ("cancelled",)]
    assert not rows(db, "SELECT * FROM fairsched.check_invariants()")


def test_a_locked_job_is_skipped_and_found_again(db, connect):
    complete_many(db, 3)
    other = connect()
    other.execute("BEGIN; SELECT FROM fairsched.job_records LIMIT 1 FOR UPDATE")
    db.execute("SET lock_timeout = '10s'")
    retain(db, "infinity")
    assert (count(db, "jobs"), count(db, "assignments")) == (1, 1)

    other.execute("COMMIT")
    retain(db, "infinity")
    assert (count(db, "jobs"), count(db, "assignments"), count(db, "job_keys")) == (0, 0, 0)


def test_a_job_that_is_being_retried_stays(db, connect):
    job = value(db, "SELECT fairsched.submit_job('0')")
    db.execute("SELECT fairsched.cancel_job(%s)", (job,))
    other = connect()
    with other.transaction():
        assert value(other, "SELECT fairsched.retry_job(%s)", job)
        retain(db, "infinity")

    # As if it had been picked just before the retry committed.
    assert value(db, "SELECT fairsched.forget_jobs(%s, 'infinity')", [job]) == 0
    assert rows(db, "SELECT state FROM fairsched.jobs") == [("ready",)]


def test_a_batch_reads_little_even_with_plans_made_for_empty_tables(db):
    batch = """SELECT fairsched.fold_usage('{"(0,1)"}'), fairsched.retire_usage(10, 'infinity', '-infinity'),
                      fairsched.forget_leases(ARRAY(SELECT ctid FROM fairsched.ended_leases LIMIT 10),
                                              'infinity')"""
    reads = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
    complete_many(db, 1)
    db.execute(batch)
    db.execute("VACUUM ANALYZE")
    complete_many(db, 1)
    db.execute(batch)

    complete_many(db, 1000)
    with db.transaction():
        before = value(db, reads)
        db.execute(batch)
        assert value(db, reads) - before < 200
    assert (count(db, "jobs"), count(db, "assignments")) == (990, 990)


def test_with_nothing_to_do_nothing_is_written(db):
    db.execute("SELECT fairsched.sweep()")
    with db.transaction():
        db.execute("SELECT fairsched.sweep()")
        assert value(db, "SELECT pg_current_xact_id_if_assigned()") is None


def test_the_worker_applies_retention_and_keeps_the_credit(server, db):
    server.configure({"fairsched.sweep_interval": "50ms", "fairsched.retention": "1s"})
    complete_many(db, 50)
    wait_until(lambda: count(db, "jobs") + count(db, "assignments") + count(db, "usage_deltas") == 0,
               "the worker to forget the jobs")
    assert value(db, "SELECT sum(completed) FROM fairsched.node_usage") == 50
