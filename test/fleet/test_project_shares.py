"""Projects share the time that nodes spend, whatever they submit."""

import heapq
import time
from collections import Counter

import pytest
from pytest import approx

from harness import wait_until
from harness.buffers import QUIET, assert_level, buffers

ROOM = 120
SETTINGS = {**QUIET, "fairsched.max_projects": ROOM, "fairsched.lease_duration": "1h",
            "fairsched.cooldown": 0}


def create_projects(gate, shares, jobs=0):
    for project, share in shares.items():
        gate.call("create_project", project, share)
        gate.submit(jobs, project=project)


def projects_of(gate, leases):
    projects = dict(gate.rows("SELECT job_id, project FROM fairsched.jobs WHERE job_id = ANY (%s)",
                              [lease.job_id for lease in leases]))
    return [projects[lease.job_id] for lease in leases]


def lend(gate, jobs):
    """Leases that stay open count alike, however slow the host is.  Returns their projects."""
    return projects_of(gate, [lease for _ in range(jobs) for lease in gate.lease("node")])


@pytest.fixture(autouse=True)
def node(gate):
    gate.register("node", max_in_flight=1000)


def test_shares_hold_against_a_flood_of_long_jobs_that_understate_their_cost(gate):
    seconds = {"large": 0.12, "middle": 0.12, "flood": 0.6}
    create_projects(gate, {"large": 60, "middle": 30, "flood": 10})
    project_of = dict.fromkeys(gate.submit(5000, project="flood", cost=1e-6, priority=1_000_000), "flood")
    for project in ("large", "middle"):
        project_of |= dict.fromkeys(gate.submit(2500, project=project), project)
    nodes = [f"node-{i}" for i in range(30)]
    gate.register(*nodes, max_in_flight=1)

    running = [(0, node, []) for node in nodes]
    for _ in range(1500):
        ends, node, leases = heapq.heappop(running)
        time.sleep(max(ends - time.monotonic(), 0))  # the job's work
        gate.complete(leases)
        leases = gate.lease(node)
        heapq.heappush(running, (time.monotonic() + seconds[project_of[leases[0].job_id]], node, leases))

    used = """SELECT {0}, sum(date_part('epoch', COALESCE(ended_at, now()) - assigned_at)) AS seconds
              FROM fairsched.assignments GROUP BY {0}"""
    by_project = dict(gate.rows(used.format("project")))
    total = sum(by_project.values())
    assert {project: 100 * s / total for project, s in by_project.items()} == approx(
        {"large": 60, "middle": 30, "flood": 10}, abs=3)
    assert [row.seconds for row in gate.rows(used.format("node_id"))] == approx([total / 30] * 30, rel=0.1)


def test_a_batch_is_divided_by_share(gate):
    create_projects(gate, {"a": 3, "b": 1}, 100)
    assert Counter(projects_of(gate, gate.lease("node", 80))) == approx({"a": 60, "b": 20}, abs=1)


def test_one_job_does_not_wait_behind_another_projects_backlog(gate):
    create_projects(gate, {"late": 1})
    gate.submit(20_000)
    gate.work("node", 500)
    gate.lease("node", 500)
    gate.submit(project="late")
    assert "late" in lend(gate, 2)


def test_an_idle_projects_share_goes_to_the_rest_and_is_not_banked(gate):
    create_projects(gate, {"idle": 60, "returning": 10, "busy": 10})
    gate.submit(project="returning")
    gate.submit(1000, project="busy")
    assert Counter(projects_of(gate, gate.lease("node", 501))) == {"returning": 1, "busy": 500}
    gate.submit(1000, project="returning")
    assert Counter(lend(gate, 40)) == approx({"returning": 20, "busy": 20}, abs=1)


def test_jobs_that_are_given_back_or_rolled_back_cost_their_project_nothing(gate):
    create_projects(gate, {"victim": 1, "other": 1})
    gate.submit(200, project="victim")
    gate.submit(200, project="other")
    for _ in range(5):
        leases = gate.lease("node", 20)
        for lease, project in zip(leases, projects_of(gate, leases)):
            if project == "victim":
                gate.call("release_job", lease.lease_id)
        with gate.db.transaction(force_rollback=True):
            gate.lease("node", 20)
    held_by_other = gate.node("node").in_flight
    lent = Counter(lend(gate, 100 + held_by_other))
    assert lent == approx({"victim": 50 + held_by_other, "other": 50}, abs=2)


def test_scarce_jobs_are_counted_across_projects(gate):
    create_projects(gate, {"a": 1, "b": 1})
    gate.register("first", "second", max_in_flight=1)
    assert not gate.lease("first") and not gate.lease("second")
    gate.submit(project="a")
    assert not gate.lease("second")
    gate.submit(project="b")
    assert gate.lease("second") and not gate.lease("node") and gate.lease("first")


def test_a_project_that_has_nothing_for_this_node_is_passed_over(gate):
    create_projects(gate, {"checked": 100, "plain": 1})
    gate.submit(3, project="checked", quorum=2)
    gate.submit(5, project="plain")
    assert Counter(lend(gate, 10)) == {"checked": 3, "plain": 5}


def test_projects_are_found_in_rows_that_were_restored(server, gate):
    create_projects(gate, {f"p{i}": 1 for i in range(100)}, 2)
    copy = server.create_database(extensions=())
    with server.connect(copy) as db:
        db.execute("CREATE EXTENSION fairsched")
        for table in ("projects", "nodes", "job_records", "ready_jobs"):
            with gate.db.cursor().copy(f"COPY fairsched.{table} TO STDOUT") as rows:
                with db.cursor().copy(f"COPY fairsched.{table} FROM STDIN") as load:
                    for data in rows:
                        load.write(data)
        db.execute("SELECT count(*) FROM fairsched.lease_jobs('node', 100)")
        assert db.execute("SELECT count(DISTINCT project) FROM fairsched.assignments").fetchone() == (100,)
    server.drop_database(copy)


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_past_the_room_in_shared_memory_every_project_still_gets_work(gate, isolation):
    projects = {f"p{i}": 1 for i in range(ROOM + 20)}
    create_projects(gate, projects, 20)
    gate.db.execute(f"SET default_transaction_isolation = '{isolation}'")
    assert set(lend(gate, 3 * len(projects))) == set(projects)


def test_the_room_of_idle_projects_is_used_again(gate):
    create_projects(gate, {f"p{i}": 1 for i in range(ROOM)}, 1)
    assert len(gate.work("node", 1000)) == ROOM and not gate.lease("node")
    create_projects(gate, {"a": 3, "b": 1}, 2000)

    def shares_hold():
        leases = gate.lease("node", 20)
        gate.complete(leases)
        return Counter(projects_of(gate, leases)) == approx({"a": 15, "b": 5}, abs=2)

    wait_until(shares_hold, "the projects to be seated", interval=0.25)


def test_choosing_costs_the_same_among_ten_times_the_projects(gate):
    def cost_among(first, last):
        create_projects(gate, {f"p{i}": 1 for i in range(first, last)}, 100)
        gate.work("node", 2 * last)
        return min(buffers(gate.db, "SELECT FROM fairsched.lease_next_job('node')") for _ in range(5))

    assert_level(cost_among(0, 10), cost_among(10, 100))
