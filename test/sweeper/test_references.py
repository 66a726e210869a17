"""Retention passes over what a user's foreign key references, and goes on with the rest."""

import pytest

from harness import wait_until
from harness.buffers import QUIET, assert_level, buffers
from probes import lend, value

SETTINGS = QUIET

KEYS = {"job_records": "job_id", "job_results": "job_id", "ended_leases": "job_id, assignment_id",
        "events": "at, event_id"}


def finish_jobs(db, jobs):
    for first in range(0, jobs, 1000):
        lend(db, "n", "1h", min(jobs - first, 1000))
        db.execute("SELECT fairsched.complete_job(lease_id) FROM fairsched.held_leases('n')")


def reference(db, table, condition, options=""):
    key = KEYS[table]
    db.execute(f"CREATE TABLE mine AS SELECT {key} FROM fairsched.{table} WHERE {condition}")
    db.execute(f"ALTER TABLE mine ADD PRIMARY KEY ({key}), "
               f"ADD FOREIGN KEY ({key}) REFERENCES fairsched.{table} {options}")


def left(db):
    return {table: value(db, f"SELECT count(*) FROM fairsched.{table}") for table in KEYS}


def expected(**counts):
    return dict.fromkeys(KEYS, 0) | counts


@pytest.mark.parametrize("options", ["", "ON DELETE RESTRICT",
                                     "DEFERRABLE INITIALLY DEFERRED", "ON DELETE SET NULL"])
@pytest.mark.parametrize("table, condition, kept", [
    ("job_records", "job_id = 7", expected(job_records=1, job_results=1, ended_leases=1)),
    ("job_results", "job_id = 101", expected(job_records=1, job_results=1)),
    ("ended_leases", "job_id = 7", expected(ended_leases=1)),
    ("events", "queue = 'n'", expected(events=1)),
], ids=["completed job", "cancelled job", "lease", "event"])
def test_a_referenced_row_stays_until_the_reference_goes(server, db, table, condition, kept, options):
    finish_jobs(db, 100)
    db.execute("SELECT fairsched.cancel_job(fairsched.submit_job('0')) FROM generate_series(1, 5)")
    db.execute("SELECT fairsched.create_queue('q' || i) FROM generate_series(1, 5) i")
    reference(db, table, condition, options)

    server.configure({"fairsched.retention": 0})
    db.execute("SELECT fairsched.sweep()")
    assert left(db) == kept
    assert db.execute("SELECT * FROM fairsched.check_invariants()").fetchall() == []

    db.execute("DELETE FROM mine")
    db.execute("SELECT fairsched.sweep()")
    assert left(db) == expected()


def test_a_cascade_is_followed_unless_something_behind_it_objects(server, db):
    finish_jobs(db, 10)
    reference(db, "job_records", "true", "ON DELETE CASCADE")
    db.execute("CREATE TABLE behind (job_id bigint REFERENCES mine); INSERT INTO behind VALUES (3)")
    server.configure({"fairsched.retention": 0})
    db.execute("SELECT fairsched.sweep()")
    for table in ("mine", "fairsched.jobs"):
        assert db.execute(f"SELECT job_id FROM {table}").fetchall() == [(3,)]


def test_the_worker_gets_past_many_referenced_jobs_and_comes_back_to_them(server, db):
    finish_jobs(db, 1300)
    reference(db, "job_records", "job_id <= 1200", "DEFERRABLE INITIALLY DEFERRED")
    log_start = len(server.log())
    server.configure({"fairsched.retention": 0, "fairsched.sweep_interval": "50ms"})
    wait_until(lambda: left(db)["job_records"] == 1200)

    db.execute("DELETE FROM mine WHERE job_id = 900")
    wait_until(lambda: left(db)["job_records"] == 1199)
    assert "ERROR" not in server.log()[log_start:]


def test_a_pass_costs_no_more_for_more_referenced_jobs(server, db):
    def cost_with(jobs):
        finish_jobs(db, jobs)
        db.execute("INSERT INTO mine SELECT job_id FROM fairsched.jobs ON CONFLICT DO NOTHING")
        db.execute("SELECT fairsched.sweep()")
        return max(buffers(db, "SELECT fairsched.sweep()") for _ in range(2))

    server.configure({"fairsched.retention": 0})
    reference(db, "job_records", "true")
    assert_level(cost_with(300), cost_with(2700), "a sweep")


def test_only_the_latest_horizon_of_the_log_is_kept(db):
    db.execute("INSERT INTO fairsched.log_horizons VALUES (1, '2020-01-02'), (2, '2020-01-01')")
    db.execute("SELECT fairsched.sweep()")
    assert db.execute("SELECT installation FROM fairsched.log_horizons").fetchall() == [(1,)]
