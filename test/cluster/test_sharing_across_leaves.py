"""Nodes and projects get their shares, however the nodes are spread over the leaves."""

import contextlib
from collections import Counter

import pytest
from psycopg.types.json import Jsonb

from harness import wait_until
from harness.crew import Crew, Effort

THREE_SERVERS = True


@contextlib.contextmanager
def crews(east, west, work, slots=1):
    """30 nodes on one leaf and 10 on the other, all of whom the root has been told of."""
    with (contextlib.closing(Crew(east.site, {f"east-{i}": slots for i in range(30)}, work)) as larger,
          contextlib.closing(Crew(west.site, {f"west-{i}": slots for i in range(10)}, work)) as smaller):
        def step(ask=True):
            larger.step(ask)
            smaller.step(ask)
            return larger.jobs + smaller.jobs

        counted = "SELECT sum(accounts) FROM fairsched_cluster.appetites"
        wait_until(lambda: not step() and (east.value(counted), west.value(counted)) == (30, 10), "a census")
        yield step


def jain(amounts):
    return sum(amounts) ** 2 / (len(amounts) * sum(amount ** 2 for amount in amounts))


def test_scarce_jobs_are_shared_evenly_among_the_nodes_of_unequal_leaves(root, east, west):
    with crews(east, west, lambda *_: Effort(0), slots=4) as step:
        for submitted in range(16, 401, 16):
            root.submit(16)
            wait_until(lambda: step().total() == submitted, "the jobs to be done")
        jobs = step()

    print(f"Jain's index: {jain(jobs.values()):.4f}")
    assert len(jobs) == 40
    assert jain(jobs.values()) >= 0.98
    (summary,) = root.rows("SELECT * FROM fairsched_cluster.fairness_summary")
    assert (summary.nodes, summary.jobs, summary.verdict, summary.missing_leaves) == (40, 400, "fair", [])
    assert summary.jain_by_weight == pytest.approx(jain(jobs.values()), abs=0.02)


def test_the_summary_shows_a_leaf_that_is_passed_over_though_each_leaf_is_fair(root, east, west):
    root.call("disable_node", "leaf:east")
    with crews(east, west, lambda *_: Effort(0)) as step:
        root.submit(100)
        wait_until(lambda: step().total() == 100, "the jobs to be done")

    assert west.value("SELECT jain_by_weight FROM fairsched.fairness_summary") > 0.8
    (summary,) = root.rows("SELECT * FROM fairsched_cluster.fairness_summary")
    assert (summary.nodes, summary.jobs) == (40, 100)
    assert summary.jain_by_weight < 0.3


def test_projects_share_the_time_of_all_nodes(root, east, west):
    spent = ("SELECT project, sum(extract(epoch FROM ended_at - assigned_at))::float8 AS seconds"
             " FROM fairsched.assignments WHERE outcome = 'completed' GROUP BY project")

    def seconds():
        return Counter(dict(east.rows(spent))) + Counter(dict(west.rows(spent)))

    with crews(east, west, lambda _node, payload: Effort(payload)) as step:
        with root.db.transaction():
            for project, share, job_seconds in (("quick", 3, 0.15), ("slow", 1, 0.45)):
                root.call("create_project", project, share)
                root.call("submit_jobs", [Jsonb(job_seconds)] * 2000, project=project)
        wait_until(lambda: step().total() >= 700, "enough jobs to be done", timeout=200)
        running = "SELECT count(*) FROM fairsched.open_leases"
        wait_until(lambda: step(ask=False) and not east.value(running) + west.value(running), "the last jobs")

    print(seconds())
    assert seconds()["quick"] / seconds().total() == pytest.approx(0.75, abs=0.05)
