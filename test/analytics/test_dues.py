"""Dues, indices and verdicts, on histories whose right answers are known."""

import math
import random
from datetime import timedelta

import pytest
from pytest import approx

import reference
from history import (DAY, HOUR, MINUTE, START, add_node, add_presence, add_work, distribution, fold, retain,
                     rows, summary)

SETTINGS = {"fairsched.sweep_interval": 0}


def dues(db, *period):
    return {node: row.due for node, row in distribution(db, *period).items()}


def test_nodes_left_wanting_are_due_their_weight(db):
    add_node(db, "greedy", 690, missed=10)
    add_node(db, "middle", 10, weight=2)
    add_node(db, "large", 0, weight=4)

    nodes = distribution(db)
    assert {node: row.fair_share for node, row in nodes.items()} == approx(
        {"greedy": 1 / 7, "middle": 2 / 7, "large": 4 / 7})
    assert [(row.overserved, row.neglected, row.starved) for _, row in sorted(nodes.items())] == [
        (True, False, False), (False, True, True), (False, True, False)]
    assert (summary(db).verdict, summary(db).starved_nodes) == ("unfair", 1)
    assert summary(db).excess_share == approx(590 / 700)


@pytest.mark.parametrize("seed", range(3))
def test_figures_equal_their_definitions(db, seed):
    chance = random.Random(seed)
    fleet = {f"n{i}": (chance.choice([0.5, 1, 2, 8]), chance.randrange(100), chance.choice([0, 3, 30, 300]))
             for i in range(25)}
    for node, (weight, jobs, missed) in fleet.items():
        add_node(db, node, jobs, missed, weight=weight)
    fold(db)

    weights, jobs, missed = zip(*fleet.values())
    expected = reference.dues(sum(jobs), weights, [a + b for a, b in zip(jobs, missed)])
    ratios = [work / due for work, due in zip(jobs, expected) if due > 0]
    assert dues(db) == approx(dict(zip(fleet, expected)))

    figures = summary(db)
    assert (figures.nodes, figures.jobs) == (25, sum(jobs))
    assert (figures.jain_index, figures.gini) == approx((reference.jain(ratios), reference.gini(ratios)))
    assert figures.top_node_share == approx(max(jobs) / sum(jobs))
    assert figures.top_decile_share == approx(sum(sorted(jobs)[-math.ceil(25 / 10):]) / sum(jobs))
    assert figures.jain_by_weight == approx(reference.jain([a / b for a, b in zip(jobs, weights)]))
    assert figures.concentration == approx(reference.concentration(jobs, weights))


def test_a_node_is_due_nothing_for_its_time_away(db):
    add_node(db, "stayed", 400)
    add_node(db, "left", 100, span=15 * MINUTE)
    assert dues(db) == approx({"stayed": 400, "left": 100})


def test_a_node_is_due_no_more_than_its_slots_could_hold(db):
    add_node(db, "quick", 1000)
    add_node(db, "slow", 3, slots=1, duration=10 * MINUTE)
    assert dues(db)["slow"] == approx(3 + 1 + 6)


def test_one_job_for_a_visitor_does_not_wreck_the_index(db):
    for i in range(10):
        add_node(db, f"n{i}", 100)
    add_node(db, "visitor", 1, missed=0, span=timedelta(milliseconds=10))
    assert summary(db).jain_index > 0.99


def test_a_quiet_day_earns_no_part_of_a_busy_night(db):
    add_node(db, "always", 10, span=9 * HOUR)
    add_work(db, "always", 500, since=START + 9 * HOUR)
    add_presence(db, "always", 500, since=START + 9 * HOUR)
    add_node(db, "nights", 500, since=START + 9 * HOUR)
    assert dues(db, START, START + 10 * HOUR) == approx({"always": 510, "nights": 500})


@pytest.mark.parametrize("later_jobs, expected", [(80, {"a": 230, "b": 150}), (200, {"a": 250, "b": 50})])
def test_a_long_period_is_counted_in_one_measure(db, later_jobs, expected):
    add_node(db, "a", 90, cost=3)
    add_node(db, "b", 10, cost=3)
    add_work(db, "a", later_jobs, since=START + 5 * HOUR, strategy="weighted_round_robin")
    add_presence(db, "a", 0, since=START + 5 * HOUR)
    assert dues(db, START, START + 6 * HOUR) == approx(expected)


def test_each_queue_is_shared_out_by_itself(db):
    add_node(db, "both", 90)
    add_node(db, "here", 10)
    add_node(db, "both", 100, queue="other")
    add_node(db, "there", 300, queue="other")
    assert rows(db, "SELECT queue, node_id, jobs, due FROM fairsched.distribution_between(%s) ORDER BY 1, 2",
                START) == [("default", "both", 90, approx(50)), ("default", "here", 10, approx(50)),
                           ("other", "both", 100, approx(200)), ("other", "there", 300, approx(200))]


def test_lost_presence_accuses_nobody(db):
    add_node(db, "lost", 300, missed=None, weight=2)
    add_node(db, "a", 200)
    add_node(db, "b", 200)
    assert dues(db) == approx({"lost": 300, "a": 200, "b": 200})
    assert distribution(db)["lost"].weight == 2

    db.execute("DELETE FROM fairsched.usage_totals")
    assert (summary(db).verdict, summary(db).jain_index) == ("fair", approx(1))


@pytest.mark.parametrize("until", [START + HOUR, START + HOUR - timedelta(seconds=1)])
@pytest.mark.parametrize("strategy, share", [("balanced", 0.9), ("weighted_round_robin", 0.5)])
def test_work_is_what_the_strategy_shares(db, strategy, share, until):
    add_node(db, "dear", 100, cost=9, strategy=strategy)
    add_node(db, "cheap", 100, strategy=strategy)
    assert distribution(db, START, until)["dear"].share == approx(share)
    fold(db)
    assert distribution(db, START, until)["dear"].share == approx(share)


@pytest.mark.parametrize("fleet, verdict", [
    ([(29, 99), (0, 99)], "too_few_jobs"),
    ([(20, 99), (12, 99), (8, 99)], "fair"),                # the same, a hundred times over, is no luck
    ([(2000, 9999), (1200, 9999), (800, 9999)], "unfair"),
    ([(100, 999)] * 20 + [(20, 999)], "unfair"),            # little in all, but one node is neglected
    ([(1, 9)] * 30 + [(0, 9)] * 60, "fair"),                # fewer jobs than nodes
    ([(900, 0), (50, 1), (50, 1)], "concentrated"),
    ([(900, 0), (100, 0)], "fair"),                         # one of two is not one of many
])
def test_verdict(db, fleet, verdict):
    for i, (jobs, missed) in enumerate(fleet):
        add_node(db, f"n{i}", jobs, missed)
    assert summary(db).verdict == verdict


def test_a_majority_that_weight_earned_is_fair(db):
    for weight in (1, 2, 4):
        add_node(db, f"n{weight}", 100 * weight, weight=weight)
    assert summary(db).verdict == "fair"


@pytest.mark.parametrize("folded", [False, True])
def test_any_period_counts_each_lease_once(db, folded):
    add_node(db, "n", 300, span=5 * HOUR)
    if folded:
        fold(db)
    for since, until in [(0, 300), (10, 20), (50, 70), (60, 120), (60, 75), (45, 120), (7, 293)]:
        (row,) = distribution(db, START + since * MINUTE, START + until * MINUTE).values()
        assert (row.jobs, row.present_seconds) == (until - since, approx(60 * (until - since)))


def test_whole_hours_do_not_read_the_log(db):
    add_node(db, "n", 300, span=5 * HOUR)
    fold(db)
    db.execute("DELETE FROM fairsched.ended_leases")
    assert summary(db, START + 30 * MINUTE, START + 270 * MINUTE).jobs == 180


def test_a_period_widens_where_the_log_has_ended(db):
    add_node(db, "n", 300, span=5 * HOUR)
    fold(db)
    period = START + 70 * MINUTE, START + 200 * MINUTE
    retain(db, START + 2 * HOUR)
    assert summary(db, *period).jobs == 200 - 60
    retain(db, START + 6 * HOUR)
    assert summary(db, *period).jobs == 240 - 60
    retain(db, START + DAY)
    assert summary(db, *period).jobs == 300

    (step,) = rows(db, "SELECT * FROM fairsched.fairness_over_time(%s, %s, step => '1 minute')", *period)
    assert (step.period_start, step.period_end, step.jobs) == (START - 10 * HOUR, START + 14 * HOUR, 300)


def test_the_series_shows_when_sharing_went_wrong(db):
    for node, late_jobs in ("greedy", 190), ("modest", 10):
        add_node(db, node, 100)
        add_work(db, node, late_jobs, since=START + 2 * HOUR)
        add_presence(db, node, 1000, since=START + 2 * HOUR)

    db.execute("SET TimeZone = 'Asia/Kathmandu'")
    series = rows(db, "SELECT * FROM fairsched.fairness_over_time(%s)", START + 30 * MINUTE)
    assert [(s.period_start - START, s.period_end - START, s.jobs, s.verdict) for s in series] == [
        (30 * MINUTE, HOUR, 100, "fair"), (2 * HOUR, 3 * HOUR, 200, "unfair")]


@pytest.mark.parametrize("step", [7 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR])
def test_each_step_of_a_series_is_as_if_asked_for_alone(db, step):
    chance = random.Random(1)
    db.execute("SELECT fairsched.create_queue('pooled', account_power => 0.5)")
    for i in range(16):
        add_node(db, f"n{i}", chance.randrange(400), chance.choice([0, 30, 300]), cost=chance.randint(1, 5),
                 weight=chance.choice([1, 4]), account=f"a{i % 3}", queue=("default", "pooled")[i % 2],
                 since=START + chance.randrange(90) * MINUTE, span=chance.randint(5, 200) * MINUTE)
    fold(db, 1500)

    series = rows(db, "SELECT * FROM fairsched.fairness_over_time(%s, %s, step => %s)",
                  START + 3 * MINUTE, START + 4 * HOUR, step)
    assert len(series) >= 4
    for row in series:
        assert row[2:] == approx(tuple(summary(db, row.period_start, row.period_end, row.queue)))


def test_tiers_and_accounts_add_up_their_nodes(db):
    add_node(db, "a", 0, weight=0.5, account="x")
    add_node(db, "b", 100, weight=2, account="x")
    add_node(db, "c", 500, weight=3.5, account="y")

    assert rows(db, "SELECT tier, nodes, jobs, share, fair_share, starved_nodes "
                    "FROM fairsched.tiers_between(%s)", START) == [
        ("under 1", 1, 0, 0, approx(0.5 / 6), 1), ("2 to 4", 2, 600, approx(1), approx(5.5 / 6), 0)]
    assert rows(db, "SELECT account, nodes, jobs, fair_share "
                    "FROM fairsched.accounts_between(%s) ORDER BY 1", START) == [
        ("x", 2, 100, approx(2.5 / 6)), ("y", 1, 500, approx(3.5 / 6))]


def test_history_outlasts_its_nodes_and_queues(db):
    add_node(db, "gone", 50, weight=2, account="x", queue="dropped")
    add_node(db, "here", 70)
    fold(db)
    db.execute("SELECT fairsched.remove_node('gone')")
    (row,) = distribution(db, queue="dropped").values()
    assert (row.node_id, row.jobs, row.share, row.capacity, row.account) == ("gone", 50, 1, 2, "x")
