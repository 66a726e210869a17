"""The report reads a short period's log once, and works from that excerpt."""

import psycopg
import pytest

from history import HOUR, MINUTE, START, add_node, add_work, rows, value

SETTINGS = {"fairsched.sweep_interval": 0}

SINCE, UNTIL = START + 7 * MINUTE, START + 100 * MINUTE
KEEP = "SELECT fairsched.keep_excerpt(fairsched.period_of(%s, %s), %s, %s)"
LOG_READS = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'ended_leases'"
QUESTIONS = ["distribution_between(%s, %s, %s) ORDER BY queue, node_id",
             "fairness_over_time(%s, %s, %s, '20 min')",
             "projects_between(%s, %s, %s)"]


@pytest.fixture
def log(db):
    db.execute("SELECT fairsched.create_queue('other'), fairsched.create_project('p', 3)")
    add_node(db, ["a", "b"], 200, span=2 * HOUR, cost=2, project="p", ready_at=START)
    add_node(db, "c", 300, span=2 * HOUR, duration=MINUTE)
    add_node(db, "d", 100, span=2 * HOUR, queue="other", cost=3, strategy="weighted_round_robin")
    add_work(db, "a", 50, span=2 * HOUR, queue="other", project="p")


def answers(db, since, until, queue):
    """Sums may be added up in another order, so they are compared as approximations."""
    found = [rows(db, f"SELECT * FROM fairsched.{question}", since, until, queue) for question in QUESTIONS]
    assert all(found)
    return [cell if isinstance(cell, float) else str(cell) for row in sum(found, []) for cell in row]


def rows_read(db):
    """By a summary of minutes that only the log can tell of."""
    before = value(db, LOG_READS)
    rows(db, "SELECT * FROM fairsched.fairness_between(%s, %s)", SINCE, SINCE + 10 * MINUTE)
    return value(db, LOG_READS) - before


@pytest.mark.parametrize("kept_queue", [None, "default"])
def test_an_excerpt_changes_no_answer_within_it_or_beyond(db, log, kept_queue):
    cases = [(SINCE, UNTIL, None), (SINCE, UNTIL, "other"), (SINCE + MINUTE, UNTIL - 50 * MINUTE, "default"),
             (SINCE - MINUTE, UNTIL + MINUTE, "default")]
    from_log = [answers(db, *case) for case in cases]
    with db.transaction():
        db.execute(KEEP, (SINCE, UNTIL, kept_queue, 10_000))
        for case, expected in zip(cases, from_log):
            assert answers(db, *case) == pytest.approx(expected)


def test_an_excerpt_spares_the_log_unless_it_would_be_too_large(db, log):
    with db.transaction():
        db.execute(KEEP, (SINCE, UNTIL, None, 10_000))
        assert rows_read(db) == 0
        db.execute(KEEP, (SINCE, UNTIL, None, 100))
        assert rows_read(db) > 0


def test_no_excerpt_outlasts_a_report_or_an_error(db, log):
    with db.transaction():
        db.execute("SELECT fairsched.report(%s, %s)", (SINCE, UNTIL))
        assert rows_read(db) > 0
        with pytest.raises(psycopg.errors.DivisionByZero), db.transaction():
            db.execute(KEEP, (SINCE, UNTIL, None, 10_000))
            db.execute("SELECT 1 / 0")
        assert rows_read(db) > 0
