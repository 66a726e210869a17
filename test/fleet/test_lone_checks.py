"""Spot checks that nobody is there to make, and what a node can learn of a check."""

import pytest

from harness import wait_until

SETTINGS = {"fairsched.sweep_interval": "50ms"}


@pytest.fixture
def checked(db):
    db.execute("SELECT fairsched.alter_queue('default', spot_check => 1, max_attempts => 1)")
    db.execute("SELECT fairsched.submit_job('1')")


def answer(db, node, result):
    db.execute("SELECT fairsched.register_node(%s)", [node])
    assert db.execute("SELECT fairsched.complete_job(lease_id, %s) FROM fairsched.lease_next_job(%s)",
                      [result, node]).fetchall() == [(True,)]


def job(db):
    return db.execute("SELECT state, result, error FROM fairsched.jobs").fetchone()


def test_a_lone_answer_stands_when_no_checker_comes(server, db, checked):
    answer(db, "a", "7")
    db.execute("SELECT fairsched.sweep()")
    assert job(db)[0] == "ready"

    server.configure({"fairsched.offline_after": "100ms"})
    wait_until(lambda: job(db) == ("completed", 7, None))
    assert db.execute("SELECT * FROM fairsched.check_invariants()").fetchall() == []

    server.configure({"fairsched.retention": "0"})
    wait_until(lambda: job(db) is None)


def test_disagreement_fails_the_job_when_no_third_account_comes(server, db, checked):
    answer(db, "a", "7")
    answer(db, "b", "8")
    server.configure({"fairsched.offline_after": "100ms"})
    wait_until(lambda: job(db)[0] == "failed")
    assert "no other account came" in job(db)[2]


def test_a_check_gets_its_tie_breaker_whatever_max_attempts_is(db, checked):
    for node, result in [("a", "7"), ("b", "8"), ("c", "7")]:
        answer(db, node, result)
    assert job(db) == ("completed", 7, None)


def test_explain_does_not_tell_a_node_that_its_job_is_checked(db, checked):
    explain = "SELECT reason, detail FROM fairsched.explain_lease('a')"
    db.execute("SET ROLE fairsched_node")
    db.execute("SELECT fairsched.register_node('a')")
    assert db.execute("SELECT job_id FROM fairsched.lease_next_job('a')").fetchall() == [(1,)]
    assert db.execute(explain).fetchone() == ("no_jobs", None)

    db.execute("RESET ROLE")
    assert "too few accounts" in db.execute(explain).fetchone()[1]


def test_a_sweep_saves_presence(db):
    db.execute("SELECT fairsched.register_node('a')")
    for _ in range(2):
        db.execute("SELECT fairsched.lease_next_job('a')")
    wait_until(lambda: db.execute("SELECT fairsched.sweep()") and
               db.execute("SELECT sum(present_seconds) > 0 FROM fairsched.node_usage").fetchone()[0])
