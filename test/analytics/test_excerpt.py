"""The report reads a short period's tables once, and works from that excerpt."""

import psycopg
import pytest

from history import HOUR, MINUTE, START, add_node, add_work, fold, rows, value

SETTINGS = {"fairsched.sweep_interval": 0}

SINCE, UNTIL = START + 7 * MINUTE, START + 100 * MINUTE
KEEP = "SELECT fairsched.keep_excerpt(fairsched.period_of(%s, %s), %s, %s)"
READS = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = %s"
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
    fold(db, 500)


def answers(db, since, until, queue):
    """Sums may be added up in another order, so they are compared as approximations."""
    found = [rows(db, f"SELECT * FROM fairsched.{question}", since, until, queue) for question in QUESTIONS]
    assert all(found)
    return [cell if isinstance(cell, float) else str(cell) for row in sum(found, []) for cell in row]


def rows_read(db, table="ended_leases"):
    """By a summary of minutes that only the log can tell of."""
    before = value(db, READS, table)
    rows(db, "SELECT * FROM fairsched.fairness_between(%s, %s)", SINCE, SINCE + 10 * MINUTE)
    return value(db, READS, table) - before


@pytest.mark.parametrize("kept_queue, max_leases", [(None, 10_000), ("default", 10_000), (None, 100)])
def test_an_excerpt_changes_no_answer_within_it_or_beyond(db, log, kept_queue, max_leases):
    db.execute("DELETE FROM fairsched.nodes WHERE node_id = 'b'")
    cases = [(SINCE, UNTIL, None), (SINCE, UNTIL, "other"), (SINCE + MINUTE, UNTIL - 50 * MINUTE, "default"),
             (SINCE - MINUTE, UNTIL + MINUTE, "default")]
    from_log = [answers(db, *case) for case in cases]
    with db.transaction():
        db.execute(KEEP, (SINCE, UNTIL, kept_queue, max_leases))
        for case, expected in zip(cases, from_log):
            assert answers(db, *case) == pytest.approx(expected)


def test_an_excerpt_spares_the_log_unless_it_would_be_too_large(db, log):
    with db.transaction():
        db.execute(KEEP, (SINCE, UNTIL, None, 10_000))
        assert rows_read(db) == 0
        db.execute(KEEP, (SINCE, UNTIL, None, 100))
        assert rows_read(db) > 0


@pytest.mark.parametrize("table", ["nodes", "usage_totals", "usage_deltas"])
def test_an_excerpt_spares_the_other_tables_however_long_the_log(db, log, table):
    with db.transaction():
        assert rows_read(db, table) > 0
        db.execute(KEEP, (SINCE, UNTIL, None, 100))
        assert rows_read(db, table) == 0


def test_a_log_of_another_shape_gives_the_same_answers(db, log):
    """Its rows have a null among their leading columns, or are older than a column."""
    expected = answers(db, SINCE, UNTIL, None)
    db.execute("""ALTER TABLE fairsched.ended_leases ALTER attempt DROP NOT NULL;
                  UPDATE fairsched.ended_leases SET attempt = NULL WHERE job_id % 2 = 0;
                  UPDATE fairsched.ended_leases SET stream = repeat('s', 200) WHERE job_id % 3 = 0""")
    assert answers(db, SINCE, UNTIL, None) == pytest.approx(expected)

    db.execute("""ALTER TABLE fairsched.ended_leases RENAME project TO former;
                  ALTER TABLE fairsched.ended_leases ADD project text DEFAULT 'p';
                  UPDATE fairsched.ended_leases SET project = NULL WHERE former IS NULL""")
    with db.transaction():
        db.execute(KEEP, (SINCE, UNTIL, None, 10_000))
        assert answers(db, SINCE, UNTIL, None) == pytest.approx(expected)


def test_presence_in_memory_counts_for_registered_nodes_alone(db):
    db.execute("""SELECT fairsched.register_node(name) FROM unnest('{stays, goes}'::text[]) name;
                  SELECT FROM fairsched.nodes, fairsched.lease_next_job(node_id);
                  DELETE FROM fairsched.nodes WHERE node_id = 'goes'""")
    present = "SELECT array_agg(node_id) FROM fairsched.distribution_between(now() - interval '1 hour')"
    assert value(db, "SELECT count(*) FROM fairsched.unsaved_presence()") == 2
    assert value(db, present) == ["stays"]
    with db.transaction():
        db.execute(KEEP, (value(db, "SELECT now() - interval '1 hour'"), None, None, 100))
        assert value(db, present) == ["stays"]


def test_no_excerpt_outlasts_a_report_or_an_error(db, log):
    with db.transaction():
        db.execute("SELECT fairsched.report(%s, %s)", (SINCE, UNTIL))
        assert rows_read(db) > 0
        with pytest.raises(psycopg.errors.DivisionByZero), db.transaction():
            db.execute(KEEP, (SINCE, UNTIL, None, 10_000))
            db.execute("SELECT 1 / 0")
        assert rows_read(db) > 0


def test_an_excerpt_does_not_grow_with_the_usage_that_waits_for_the_sweeper(db, log):
    def kept_bytes():
        with db.transaction():
            db.execute(KEEP, (SINCE, UNTIL, None, 0))
            return value(db, """SELECT total_bytes FROM pg_backend_memory_contexts
                                WHERE name = 'fairsched excerpt'""")

    before = kept_bytes()
    add_work(db, ["a", "c"], 2000, span=2 * HOUR, cost=5, duration=MINUTE)
    add_work(db, ["a", "d"], 500, span=2 * HOUR, queue="other")
    assert kept_bytes() < 2 * before

    # Both the whole hour and the odd minutes before it count those rows.
    expected = answers(db, SINCE, START + 2 * HOUR, None)
    with db.transaction():
        db.execute(KEEP, (SINCE, START + 2 * HOUR, None, 0))
        assert answers(db, SINCE, START + 2 * HOUR, None) == pytest.approx(expected)
