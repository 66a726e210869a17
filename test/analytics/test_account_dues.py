"""Where an account has one standing, dues and verdicts are worked out among accounts."""

import random

import pytest
from pytest import approx

import reference
from harness.crowd import Batches, Crowd, Member
from history import HOUR, MINUTE, START, add_node, distribution, fold, rows, summary, value

SETTINGS = {"fairsched.sweep_interval": 0}


def set_power(db, power, queue="default"):
    db.execute("SELECT fairsched.alter_queue(%s, account_power => %s)", (queue, power))


def add_farm_and_loners(db, farm_jobs, loner_jobs, **options):
    """An account with a node for each number of jobs, and four accounts of one node."""
    for jobs in set(farm_jobs):
        nodes = [f"farm{i}" for i, its_jobs in enumerate(farm_jobs) if its_jobs == jobs]
        add_node(db, nodes, jobs, account="farm", **options)
    for i in range(4):
        add_node(db, f"loner{i}", loner_jobs, account=f"owner{i}", **options)


def farm_due(db, queue="default", until=START + HOUR):
    return value(db, "SELECT fair_share FROM fairsched.accounts_between(%s, %s, %s) WHERE account = 'farm'",
                 START, until, queue)


@pytest.mark.parametrize("power, weight, verdict", [(1, 16, "fair"), (0.5, 4, "unfair"), (0, 1, "unfair")])
@pytest.mark.parametrize("hours", [1, 3])
def test_an_account_is_due_its_weight_to_the_power(db, power, weight, verdict, hours):
    add_farm_and_loners(db, [90] * 16, 90, span=hours * HOUR)
    set_power(db, power)
    assert farm_due(db, until=START + hours * HOUR) == approx(weight / (weight + 4))
    assert summary(db, START, START + hours * HOUR).verdict == verdict


def test_how_an_account_divides_its_work_is_its_own_affair(db):
    add_farm_and_loners(db, [200] + [0] * 15, 200)
    assert summary(db).verdict == "unfair"

    set_power(db, 0)
    figures = summary(db)
    assert (figures.verdict, figures.nodes) == ("fair", 20)
    assert (figures.starved_nodes, figures.neglected_nodes) == (0, 0)
    assert (figures.jain_index, figures.jain_by_weight, figures.concentration) == approx((1, 1, 0.1))


def test_many_small_nodes_of_one_account_can_be_concentrated(db):
    for i in range(30):
        add_node(db, f"farm{i}", 20, 0, account="farm")
        add_node(db, f"loner{i}", 15, 0, account=f"owner{i}")
    assert summary(db).verdict == "fair"
    set_power(db, 0)
    assert summary(db).verdict == "concentrated"


def test_a_queue_overrides_the_server(server, db):
    db.execute("SELECT fairsched.create_queue('by_node', account_power => 1)")
    for queue in "default", "by_node":
        add_farm_and_loners(db, [50] * 4, 50, queue=queue)
    server.configure({"fairsched.account_power": 0})
    assert (farm_due(db), farm_due(db, "by_node")) == approx((1 / 5, 1 / 2))


def test_max_weight_caps_an_account_whatever_the_power(server, db):
    add_farm_and_loners(db, [50] * 16, 50)
    server.configure({"fairsched.max_account_weight": 6})
    assert farm_due(db) == approx(6 / 10)

    db.execute("SELECT fairsched.alter_account('farm', max_weight => 2)")
    assert farm_due(db) == approx(2 / 6)

    server.reset_configuration()
    fold(db)
    db.execute("SELECT fairsched.remove_node('farm0')")
    assert farm_due(db) == approx(2 / 6)
    assert {row.account for row in distribution(db).values() if row.pooled} == {"farm"}


@pytest.mark.parametrize("starts, weight", [([0, 15, 30, 45], 1), ([0, 0, 0, 0], 2 / 4)])
def test_only_nodes_that_are_there_together_add_up(db, starts, weight):
    add_farm_and_loners(db, [], 100)
    for i, start in enumerate(starts):
        add_node(db, f"farm{i}", 25, account="farm", since=START + start * MINUTE, span=15 * MINUTE)
    set_power(db, 0.5)
    assert farm_due(db) == approx(weight / (weight + 4))


@pytest.mark.parametrize("seed", range(3))
def test_figures_equal_their_definitions_among_accounts(db, seed):
    chance = random.Random(seed)
    accounts = {}
    for i in range(30):
        account, node = f"a{chance.randrange(10)}", (chance.choice([0.5, 1, 8]), chance.randrange(100),
                                                     chance.choice([0, 3, 30, 300]))
        add_node(db, f"n{i}", *node[1:], weight=node[0], account=account)
        accounts[account] = [a + b for a, b in zip(accounts.get(account, (0, 0, 0)), node)]
    set_power(db, 0.5)

    weights, jobs, missed = zip(*accounts.values())
    claims = [weight ** 0.5 for weight in weights]
    dues = reference.dues(sum(jobs), claims, [a + b for a, b in zip(jobs, missed)])
    found = rows(db, "SELECT account, sum(due) FROM fairsched.distribution_between(%s) GROUP BY 1", START)
    assert dict(found) == approx(dict(zip(accounts, dues)))
    assert all(row.due <= row.could_take + 1e-9 for row in distribution(db).values())

    figures = summary(db)
    assert figures.jain_index == approx(reference.jain([work / due for work, due in zip(jobs, dues)]))
    assert figures.jain_by_weight == approx(reference.jain([a / b for a, b in zip(jobs, claims)]))
    assert figures.concentration == approx(reference.concentration(jobs, claims))


def test_a_real_run_among_accounts_is_fair_only_among_accounts(db):
    set_power(db, 0)
    fleet = ([Member(f"farm{i}", slots=4, account="farm") for i in range(20)]
             + [Member(f"loner{i}", slots=64, account=f"owner{i}") for i in range(4)])
    Crowd(db, fleet).run(Batches(count=100, jobs=4, every=0.04, job_seconds=0))
    (among_accounts,) = rows(db, "TABLE fairsched.fairness_summary")
    assert among_accounts.verdict == "fair" and among_accounts.jain_by_weight > 0.9

    set_power(db, 1)
    assert value(db, "SELECT verdict FROM fairsched.fairness_summary") == "unfair"


def test_the_report_names_accounts(db):
    add_farm_and_loners(db, [100] * 16, 100)
    set_power(db, 0)
    page = value(db, "SELECT fairsched.report(%s)", START)
    assert "The busiest, <bdi>farm</bdi>, did 80.0% of it and had 20.0% of the weight." in page
