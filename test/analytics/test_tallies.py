"""Completions are counted in their node's row, and lose nothing on their way from there to the totals."""

import pytest

from harness import wait_until
from history import DAY, HOUR, MINUTE, START, add_node, add_presence, distribution, rows, value

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.strategy": "first_come"}

USAGE = """SELECT queue, account, sum(completed) AS completed, sum(cost) AS cost
           FROM fairsched.node_usage GROUP BY 1, 2 HAVING sum(jobs) > 0 ORDER BY 1, 2"""
TALLIED = "SELECT node_id FROM fairsched.nodes WHERE tally_jobs > 0"


@pytest.fixture(autouse=True)
def within_one_hour(db):
    wait_until(lambda: value(db, "SELECT to_char(clock_timestamp(), 'MI:SS') < '59:50'"), "the next hour")


def complete(db, node="n", jobs=1, queue="default", cost=1):
    db.execute("SELECT fairsched.register_node(%s)", (node,))
    for _ in range(jobs):
        db.execute("SELECT fairsched.submit_job('0', %s, cost => %s)", (queue, cost))
        assert value(db, "SELECT fairsched.complete_job(lease_id) FROM fairsched.lease_next_job(%s, %s)",
                     node, queue)


def backdate(db, age):
    db.execute("UPDATE fairsched.nodes SET tally_assigned_at = tally_assigned_at - %s", (age,))


def deltas(db):
    return rows(db, "SELECT jobs, round_robin FROM fairsched.usage_deltas ORDER BY assignment_id")


def test_like_completions_add_no_row(db):
    complete(db, jobs=5, cost=2)
    assert deltas(db) == []
    assert rows(db, USAGE) == [("default", "n", 5, 10)]


def test_mixed_costs_add_no_row_and_add_up_exactly(db):
    db.execute("""SET search_path = fairsched;
                  SELECT setseed(0.5), register_node('n'), create_project('p'), create_project('q');
                  SELECT submit_job('0', cost => 10 ^ (18 * random() - 6), project => project)
                  FROM unnest('{default,p,q}'::text[]) project, generate_series(1, 20)""")
    for jobs in 10 * [1, 5]:
        db.execute("SELECT alter_node('n', max_in_flight => 5)")
        db.execute("SELECT complete_jobs(array_agg(lease_id)) FROM lease_jobs('n', %s)", (jobs,))
    assert deltas(db) == []

    logged = rows(db, "SELECT project, sum(cost::numeric) FROM assignments GROUP BY ROLLUP (1) ORDER BY 1")
    used = """SELECT project, sum(cost) FROM project_usage GROUP BY 1
              UNION ALL SELECT NULL, sum(cost) FROM node_usage ORDER BY 1"""
    assert len(logged) == 4 and rows(db, used) == logged
    db.execute("SELECT remove_node('n'), sweep()")
    assert deltas(db) == [] and rows(db, used) == logged


def test_queues_accounts_and_strategies_are_kept_apart(server, db):
    db.execute("SELECT fairsched.create_queue('other')")
    complete(db, jobs=1)
    complete(db, jobs=2, cost=10)
    complete(db, jobs=3, cost=10, queue="other")
    db.execute("SELECT fairsched.register_node('n', account => 'new')")
    complete(db, jobs=4, cost=10, queue="other")
    server.configure({"fairsched.strategy": "weighted_round_robin"})
    complete(db, jobs=5, cost=10, queue="other")
    complete(db)

    assert deltas(db) == [(3, False), (3, False), (4, False), (5, True)]
    assert rows(db, USAGE) == [("default", "n", 3, 21), ("default", "new", 1, 1),
                               ("other", "n", 3, 30), ("other", "new", 9, 90)]


def test_each_hour_keeps_its_own(db):
    complete(db, jobs=2)
    backdate(db, HOUR)
    complete(db, jobs=3)
    assert rows(db, "SELECT completed FROM fairsched.node_usage ORDER BY period_start") == [(2,), (3,)]


def test_a_removed_node_keeps_its_credit(db):
    complete(db, jobs=3)
    db.execute("SELECT fairsched.remove_node('n')")
    assert rows(db, USAGE) == [("default", "n", 3, 3)]


def test_a_dropped_queue_is_known_by_a_tally_alone(db):
    db.execute("SELECT fairsched.create_queue('gone')")
    complete(db, queue="gone")
    db.execute("SELECT fairsched.drop_queue('gone')")
    assert value(db, "SELECT jobs FROM fairsched.fairness_between('-infinity', queue => 'gone')") == 1


def test_a_sweep_hands_old_tallies_to_retention_and_waits_for_no_node(db, connect):
    db.execute("SELECT fairsched.register_node(i::text) FROM generate_series(1, 600) i")
    db.execute("SELECT fairsched.submit_jobs(array_fill('0'::jsonb, '{600}'))")
    db.execute("SELECT fairsched.complete_job(lease_id) "
               "FROM generate_series(1, 600) i, fairsched.lease_next_job(i::text)")
    backdate(db, 10 * DAY)
    complete(db, "recent")
    backdate(db, 2 * HOUR)

    other = connect()
    with other.transaction():
        other.execute("SELECT FROM fairsched.nodes WHERE node_id = '300' FOR UPDATE")
        db.execute("SELECT fairsched.sweep()")
        assert sorted(rows(db, TALLIED)) == [("300",), ("recent",)]

    db.execute("SELECT fairsched.sweep(), fairsched.sweep()")
    assert rows(db, "SELECT period, sum(completed) FROM fairsched.node_usage GROUP BY 1 ORDER BY 1") == [
        (HOUR, 1), (DAY, 600)]


def test_usage_retention_reaches_a_tally_though_the_log_is_kept(server, db):
    server.configure({"fairsched.retention": -1, "fairsched.usage_retention": "1d"})
    complete(db)
    backdate(db, 2 * DAY)
    db.execute("SELECT fairsched.sweep(), fairsched.sweep()")
    assert rows(db, USAGE) == []


def test_a_tally_that_began_before_a_period_still_shows_the_pace(db):
    add_node(db, "quick", 1000)
    db.execute("SELECT fairsched.register_node('slow', max_in_flight => 1)")
    complete(db, "slow")
    db.execute("UPDATE fairsched.nodes SET tally_assigned_at = %s, tally_held_seconds = 600 "
               "WHERE node_id = 'slow'", (START,))
    add_presence(db, "slow", 10_000)
    assert distribution(db, START + 30 * MINUTE)["slow"].could_take == pytest.approx(1 + 3)
