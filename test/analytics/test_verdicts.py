"""The last-hour views, after real fleets have run."""

from pytest import approx

import fleets
import reference
from fleets import Node
from history import rows

# Weights then stay as they were declared.
SETTINGS = {"fairsched.reputation_influence": 0}


def checked_figures(db, fleet):
    """The summary and each node's row, once they have been compared with the clients' own figures."""
    (summary,) = rows(db, "TABLE fairsched.fairness_summary")
    nodes = {row.node_id: row for row in rows(db, "TABLE fairsched.node_distribution")}
    tally = {node.name: node.jobs for node in fleet}
    assert {name: row.jobs for name, row in nodes.items()} == tally
    assert (summary.nodes, summary.jobs) == (len(fleet), sum(tally.values()))

    ratios = [tally[name] / summary.jobs / row.fair_share for name, row in nodes.items() if row.fair_share]
    assert summary.jain_index == approx(reference.jain(ratios))
    assert summary.gini == approx(reference.gini(ratios), abs=1e-9)
    print(summary, *nodes.values(), sep="\n")
    return summary, nodes


def assert_due_by_weight(nodes, fleet):
    total = sum(node.weight for node in fleet)
    assert {name: row.fair_share for name, row in nodes.items()} == approx(
        {node.name: node.weight / total for node in fleet}, rel=0.15)


def test_greedy_nodes_under_first_come_are_unfair(server, db, connect):
    server.configure({"fairsched.strategy": "first_come"})
    fleet = fleets.greedy(3) + fleets.modest(30)
    fleets.run(connect, fleet, seconds=6, jobs_per_second=100)

    summary, nodes = checked_figures(db, fleet)
    assert summary.verdict == "unfair"
    assert summary.jain_index < 0.4
    assert_due_by_weight(nodes, fleet)


def test_the_same_under_balanced_are_fair(db, connect):
    fleet = fleets.greedy(3) + fleets.modest(30)
    fleets.run(connect, fleet, seconds=12, jobs_per_second=100)

    summary, nodes = checked_figures(db, fleet)
    assert (summary.verdict, summary.starved_nodes) == ("fair", 0)
    assert summary.jain_index > 0.95
    assert_due_by_weight(nodes, fleet)


def test_a_backlog_that_one_fast_node_clears_is_concentrated(db, connect):
    fleet = [Node("fast", slots=16, gap=(0, 0))] + [Node(f"slow-{i}", slots=1) for i in range(8)]
    fleets.submit(db, 5000)
    fleets.run(connect, fleet, seconds=2)
    assert checked_figures(db, fleet)[0].verdict == "concentrated"


def test_a_backlog_and_scarce_jobs_in_one_hour_are_not_unfair(db, connect):
    fleet = [Node("fast", slots=16, gap=(0.001, 0.001))] + fleets.modest(8)
    fleets.submit(db, 2000)
    fleets.run(connect, fleet, seconds=10, jobs_per_second=20)
    assert checked_figures(db, fleet)[0].verdict == "concentrated"

    db.execute("SELECT fairsched.sweep()")
    assert checked_figures(db, fleet)[0].verdict == "concentrated"


def test_nodes_that_are_away_or_slow_make_nothing_unfair(db, connect):
    laggards = [Node("away", stay=0.25), Node("slow", weight=4, slots=1, job_seconds=1),
                Node("dozy", weight=4, slots=1, gap=(1, 1))]
    fleet = [Node(f"steady-{i}", slots=4, gap=(0.02, 0.06)) for i in range(5)] + laggards
    fleets.run(connect, fleet, seconds=6, jobs_per_second=60)

    summary, nodes = checked_figures(db, fleet)
    assert summary.verdict == "fair"
    assert all(nodes[node.name].fair_share < nodes["steady-0"].fair_share / 2 for node in laggards)


def test_ten_jobs_are_too_few(db, connect):
    fleet = fleets.greedy(1) + fleets.modest(3)
    fleets.run(connect, fleet, seconds=1, jobs_per_second=10)
    assert checked_figures(db, fleet)[0].verdict == "too_few_jobs"


def test_a_node_that_asked_in_vain_and_the_latest_lease_show_at_once(server, db):
    server.configure({"fairsched.strategy": "first_come"})
    db.execute("SELECT fairsched.register_node(name) FROM unnest('{lucky, unlucky, absent}'::text[]) name")
    assert not rows(db, "SELECT * FROM fairsched.lease_next_job('unlucky')")
    fleets.submit(db, 4)
    assert len(rows(db, "SELECT * FROM fairsched.lease_jobs('lucky', 4)")) == 4
    assert not rows(db, "SELECT * FROM fairsched.lease_next_job('unlucky')")

    assert rows(db, "SELECT node_id, jobs, fair_share > 0 FROM fairsched.node_distribution ORDER BY 1") == [
        ("lucky", 4, True), ("unlucky", 0, True)]
