"""The report says why work was uneven, and which setting would mend it."""

import html
import re
from datetime import timedelta

import pytest

from harness.crowd import Batches, Crowd, servers_among_small_nodes
from history import DAY, HOUR, MINUTE, START, add_node, add_work, fold, retain, value

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.reputation_influence": 0}
SECOND = timedelta(seconds=1)


def remedies(db, since=START, until=START + HOUR):
    """Each remedy's title, and its command if it has one."""
    page = value(db, "SELECT fairsched.report(%s, %s)", since, until)
    found = re.findall('<div class="remedy"><h4>(.*?)</h4><p>.*?</p>(?:<pre>(.*?)</pre>)?</div>', page)
    return {title: html.unescape(command) for title, command in found}


def follow(db, advice):
    for command in filter(None, advice.values()):
        db.execute(command)


def option(db, name):
    return value(db, f"SELECT {name} FROM fairsched.queues")


def add_batches(db, count, every, server_jobs, job_time=SECOND, queue="default"):
    """In each batch, 38 nodes do one job each, and two more do very many at once."""
    nodes = [f"n{i}" for i in range(40)]
    add_node(db, nodes, 0, 0, slots=1000, span=count * every, queue=queue)
    for batch in range(count):
        for group, jobs in (nodes[:2], server_jobs), (nodes[2:], 1):
            add_work(db, group, jobs, since=START + batch * every, span=timedelta(0), duration=job_time,
                     queue=queue)


@pytest.mark.parametrize("server_jobs, job_time", [(81, SECOND), (381, SECOND), (81, 30 * SECOND)])
def test_patience_follows_the_size_of_batches_and_the_length_of_jobs(db, server_jobs, job_time):
    add_batches(db, 3, 20 * MINUTE, server_jobs, job_time)
    follow(db, remedies(db))
    rounds = (38 + 2 * server_jobs) / 40
    assert rounds * job_time <= option(db, "patience") <= 1.6 * rounds * job_time
    assert list(remedies(db)) == ["Patience is long enough already"]


def test_the_command_names_an_odd_queue(db):
    db.execute("SELECT fairsched.create_queue(%s)", (queue := "</pre> it's 50% \\ &amp;",))
    add_batches(db, 1, MINUTE, 81, queue=queue)
    follow(db, remedies(db))
    assert option(db, "patience") > timedelta(0)


def test_no_patience_mends_more_work_than_the_others_can_do(db):
    add_batches(db, 20, 2 * SECOND, 81)
    advice = remedies(db, START, START + 40 * SECOND)
    assert list(advice) == ["No setting would mend this without slowing the queue",
                            "If evenness matters more, set max_share to about 0.15"]
    follow(db, advice)
    assert option(db, "max_share") == 0.15
    assert len(remedies(db, START, START + 40 * SECOND)) == 1


def test_first_come_is_blamed_for_greedy_nodes(db):
    db.execute("SELECT fairsched.alter_queue('default', strategy => 'first_come')")
    for i in range(10):
        add_node(db, f"n{i}", 500 if i == 0 else 5, strategy="first_come", reason="first_come")
    advice = remedies(db)
    assert list(advice) == ["Set strategy to balanced"]
    follow(db, advice)
    assert list(remedies(db)) == ["The strategy has been changed already"]


def test_a_full_line_is_blamed(db):
    for i in range(10):
        add_node(db, f"n{i}", 500 if i == 0 else 5, reason="untracked")
    (title,) = remedies(db)
    assert title.startswith("Raise max_nodes")


@pytest.mark.parametrize("gap, title", [(60, "Set max_hold to about 3 minutes"),
                                        (300, "No setting of the queue would mend this"),
                                        (1, "No setting is known to mend this")])
def test_max_hold_follows_the_nodes_that_ask_seldom(db, gap, title):
    add_node(db, [f"n{i}" for i in range(10)], 30)
    add_node(db, "dozy", 0, missed=3600 / gap, slots=1, weight=4)
    add_node(db, "sleepy", 0, missed=3600 / gap, slots=1, weight=4)
    assert list(remedies(db)) == [title]


def test_declared_slots_do_not_make_a_node_look_gone(db):
    add_node(db, [f"n{i}" for i in range(10)], 30)
    add_node(db, "dozy", 0, missed=60, slots=1000, weight=4)
    assert list(remedies(db)) == ["Set max_hold to about 15 minutes"]


def test_half_life_must_outlast_a_round(server, db):
    server.configure({"fairsched.half_life": "10s"})
    for i in range(20):
        add_node(db, f"n{i}", 60 if i < 10 else 0)
    assert remedies(db) == {
        "Set half_life to about 10 minutes": "ALTER SYSTEM SET fairsched.half_life = '10min';"}


def test_nodes_that_came_only_for_the_work_need_no_remedy(db):
    for i in range(20):
        add_node(db, f"n{i}", 50, 0, span=HOUR if i < 4 else MINUTE)
    assert list(remedies(db)) == ["No setting would change this"]


def test_account_power_is_offered_against_an_owner_of_most_nodes(db):
    for i in range(26):
        add_node(db, f"n{i}", 20, account="farm" if i < 16 else f"owner{i}")
    follow(db, remedies(db))
    assert option(db, "account_power") == 0.5
    assert not any("account_power" in title for title in remedies(db))


def test_an_even_period_gets_no_advice(db):
    for i in range(10):
        add_node(db, f"n{i}", 50 + i, account=f"owner{i}")
    assert 'class="advice' not in value(db, "SELECT fairsched.report(%s)", START)


def test_without_the_log_no_cause_is_made_up(db):
    add_batches(db, 1, HOUR, 81)
    fold(db)
    retain(db, START + DAY)
    assert list(remedies(db)) == ["The cause can no longer be worked out"]


def test_the_suggested_patience_makes_a_real_batch_fair(server, db):
    def verdict_on_a_batch(db):
        Crowd(db, servers_among_small_nodes(60)).run(Batches(count=1, jobs=380, every=0, job_seconds=0.5))
        return value(db, "SELECT verdict FROM fairsched.fairness_summary")

    assert verdict_on_a_batch(db) in ("concentrated", "unfair")
    with server.connect(server.create_database()) as afresh:
        follow(afresh, remedies(db, None, None))
        assert option(afresh, "patience") >= 2 * SECOND
        assert verdict_on_a_batch(afresh) == "fair"
