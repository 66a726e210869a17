"""The figures by weight see a small group that does most of the work, and take no luck for one."""

import random
from collections import Counter, defaultdict
from datetime import timedelta

import pytest
from pytest import approx

from history import HOUR, MINUTE, START, add_node, add_presence, add_work, distribution, rows, summary

SETTINGS = {"fairsched.sweep_interval": 0}


def add_fleet(db, jobs, weights=None, missed=0):
    alike = defaultdict(list)
    for i, count in enumerate(jobs):
        alike[count, weights[i] if weights else 1].append(f"n{i}")
    for (count, weight), nodes in alike.items():
        add_node(db, nodes, count, missed, weight=weight)


def test_five_nodes_of_two_hundred_that_do_two_thirds(db):
    add_fleet(db, [400] * 5 + [5] * 195, [1] * 5 + [1, 2, 4] * 65)
    figures = summary(db)
    assert (figures.verdict, figures.jain_index) == ("concentrated", approx(1))
    assert figures.jain_by_weight < 0.06
    assert figures.concentration == approx((2000 + 41 * 5) / 2975)

    (step,) = rows(db, "SELECT * FROM fairsched.fairness_over_time(%s)", START)
    assert step[2:] == figures


@pytest.mark.parametrize("group_jobs, verdict", [(400, "fair"), (600, "concentrated")])
def test_the_line_is_drawn_at_a_half(db, group_jobs, verdict):
    add_fleet(db, [group_jobs] * 2 + [50] * 18)
    assert summary(db).verdict == verdict


@pytest.mark.parametrize("nodes, jobs", [(200, 30), (200, 60), (400, 40), (30, 30), (100, 300)])
def test_jobs_dealt_at_random_are_not_concentrated(db, nodes, jobs):
    chance = random.Random(nodes + jobs)
    weights = chance.choices([0.25, 1, 2, 4], k=nodes)
    dealt = Counter(chance.choices(range(nodes), weights, k=jobs))
    add_fleet(db, [dealt[i] for i in range(nodes)], weights)
    assert summary(db).verdict == "fair"
    assert summary(db).concentration > (0.5 if nodes > 5 * jobs else 0.1)


def test_a_group_is_seen_even_at_one_job_a_minute(db):
    add_fleet(db, [12] * 5 + [0] * 195)
    assert summary(db).verdict == "concentrated"


@pytest.mark.parametrize("weights", [[1], [16] + [0.25] * 10, [16] + [0.25] * 100])
def test_work_that_follows_weight_is_even_however_heavy_a_node(db, weights):
    add_fleet(db, [int(40 * weight) for weight in weights], weights)
    figures = summary(db)
    assert figures.verdict == "fair"
    assert (figures.jain_by_weight, figures.concentration) == approx((1, 0.1))


def test_one_huge_job_is_luck(db):
    add_fleet(db, [10] * 20)
    add_work(db, "n0", 1, cost=5000)
    assert summary(db).concentration > 0.9
    assert summary(db).verdict == "fair"


def test_a_short_period_with_a_job_for_some_is_fair(db):
    add_fleet(db, [0] * 400)
    with db.transaction():
        for i in range(400):
            add_work(db, f"n{i}", 1, since=START + i * timedelta(seconds=1), span=timedelta(seconds=1))
    figures = summary(db, START, START + timedelta(seconds=35))
    assert (figures.jobs, figures.verdict, figures.concentration) == (35, "fair", approx(1))


def test_time_away_earns_nothing(db):
    add_node(db, "stayed", 400, 0)
    add_node(db, "left", 100, 0, span=15 * MINUTE)
    assert summary(db).jain_by_weight == approx(1)


def test_a_quiet_day_earns_nothing_of_a_busy_night(db):
    for i in range(20):
        add_node(db, f"day{i}", 9, 0, span=9 * HOUR)
    add_work(db, "day0", 500, since=START + 9 * HOUR)
    add_presence(db, "day0", 0, since=START + 9 * HOUR)
    add_node(db, "night", 500, 0, since=START + 9 * HOUR)
    assert distribution(db, START, START + 10 * HOUR)["night"].due_by_weight == approx(500)
    assert summary(db, START, START + 10 * HOUR).verdict == "fair"


def test_without_work_there_are_no_figures(db):
    add_fleet(db, [0, 0])
    assert (summary(db).jain_by_weight, summary(db).concentration) == (None, None)
