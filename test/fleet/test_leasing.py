"""Slots, lost backends, the cost of a refusal, and the sweeper."""

import threading
from datetime import timedelta

import psycopg
import pytest

from harness import wait_until

SETTINGS = {"autovacuum": "off"}

SWEEP_INTERVAL = timedelta(seconds=1)
BRIEF = timedelta(milliseconds=100)


def test_ten_connections_get_two_leases_for_two_slots(gate, another, pool):
    gate.register("node", max_in_flight=2)
    gate.submit(100)
    rivals = [another() for _ in range(10)]
    start = threading.Barrier(len(rivals))

    def race(rival):
        start.wait()
        return rival.lease("node", 2)

    for _ in range(25):
        leases = sum(pool.map(race, rivals), [])
        assert gate.complete(leases) == [True, True]


def test_ten_connections_that_all_saw_a_free_slot_get_two_leases(gate, another, pool):
    gate.register("node", max_in_flight=2)
    gate.submit(100)
    rivals, holder = [another() for _ in range(10)], another()
    with holder.db.transaction():
        leases = holder.lease("node")
        racing = [pool.submit(rival.lease, "node") for rival in rivals]
        wait_until(lambda: set(gate.blocked_on(*rivals)) == {"Lock"}, "all ten to reach the node's row")
    assert len(leases + [lease for race in racing for lease in race.result()]) == 2


@pytest.mark.parametrize("table", ["ready_jobs", "open_leases", "nodes"])
def test_a_backend_terminated_in_the_middle_of_a_lease_leaves_nothing_behind(gate, another, pool, table):
    gate.register("node", "other", max_in_flight=2)
    jobs = gate.submit(2)
    victim, obstacle = another(), another()
    with obstacle.db.transaction():
        obstacle.db.execute(f"LOCK fairsched.{table} IN SHARE MODE")
        call = pool.submit(victim.lease, "node", 2)
        wait_until(lambda: gate.blocked_on(victim) == ["Lock"], "the call to get that far")
        gate.value("SELECT pg_terminate_backend(%s)", victim.pid)
        assert isinstance(call.exception(), psycopg.OperationalError)

    assert (gate.states(), gate.node("node").in_flight) == ({"ready": 2}, 0)
    assert [lease.job_id for lease in gate.lease("node", 2)] == jobs
    assert gate.queue().nodes_waiting == 0


def test_a_backend_terminated_before_its_commit_leaves_the_job_to_others(gate, another):
    gate.register("node", "other")
    jobs = gate.submit()
    victim = another()
    victim.db.execute("BEGIN")
    (lost,) = victim.lease("node")
    assert not gate.lease("other")
    gate.value("SELECT pg_terminate_backend(%s)", victim.pid)
    gate.until_gone(victim)

    assert [lease.job_id for lease in gate.lease("other")] == jobs
    assert gate.complete([lost]) == [False]


@pytest.mark.parametrize("reason", ["no_jobs", "not_your_turn", "at_limit", "paused", "draining"])
def test_a_refusal_takes_no_transaction_id_and_writes_no_wal(gate, reason):
    gate.register("node", max_in_flight=1)
    gate.register("owed", capacity=4)
    gate.submit()
    leases = gate.lease("node")
    if reason != "at_limit":
        gate.complete(leases)
    if reason == "not_your_turn":
        gate.lease("owed")
    if reason != "no_jobs":
        gate.submit()
    if reason == "paused":
        gate.call("pause_queue", "default")
    if reason == "draining":
        gate.call("drain_node", "node")
    assert gate.call("explain_lease", "node")[0].reason == reason

    # The first call may prune the catalogs' pages.  EXPLAIN counts this backend's WAL alone.
    gate.lease("node")
    with gate.db.transaction():
        [explained] = gate.value("""EXPLAIN (ANALYZE, WAL, FORMAT JSON)
                                    SELECT fairsched.lease_next_job('node') FROM generate_series(1, 100)""")
        assert (explained["Plan"]["Actual Rows"], explained["Plan"]["WAL Records"]) == (0, 0)
        assert gate.value("SELECT pg_current_xact_id_if_assigned()") is None


def lateness_of_reclaim(gate):
    """By the server's own clock."""
    gate.register("node")
    gate.submit(lease_duration=BRIEF, priority=1)
    (lease,) = gate.lease("node")
    query = "SELECT max(ended_at) FROM fairsched.assignments WHERE job_id = %s AND outcome = 'expired'"
    return wait_until(lambda: gate.value(query, lease.job_id), "the reclaim") - lease.deadline


def test_a_lease_is_reclaimed_within_three_sweep_intervals_of_creating_the_extension(gate):
    for _ in range(2):
        gate.db.execute("DROP EXTENSION fairsched; CREATE EXTENSION fairsched")
        assert timedelta(0) <= lateness_of_reclaim(gate) <= 3 * SWEEP_INTERVAL


def test_a_lease_is_reclaimed_as_soon_after_the_sweeper_has_left_an_idle_database(server, gate):
    def sweepers():
        return gate.value("""SELECT count(*) FROM pg_stat_activity
                             WHERE datname = current_database() AND backend_type LIKE 'fairsched%%'""")

    gate.register("node")
    wait_until(lambda: gate.value("SELECT last_sweep_at FROM fairsched.sweeper_status"), "a first sweep")
    wait_until(lambda: sweepers() == 0, "the sweeper to leave")
    assert lateness_of_reclaim(gate) <= 3 * SWEEP_INTERVAL


def test_a_reclaimed_job_keeps_its_place_and_the_late_result_is_dropped(server, gate):
    server.configure({"fairsched.sweep_interval": "50ms"})
    gate.register("late", "prompt")
    gate.call("alter_queue", "default", lease_duration=BRIEF)
    jobs = gate.submit(3)
    late = gate.lease("late")
    jobs += gate.submit()
    wait_until(lambda: gate.states() == {"ready": 4}, "the reclaim")
    assert gate.complete(late, lambda _: "late") == [False]

    gate.call("alter_queue", "default", reset=["lease_duration"])
    leases = gate.lease("prompt", 4)
    assert [(lease.job_id, lease.attempt) for lease in leases] == list(zip(jobs, [2, 1, 1, 1]))
    assert gate.complete(late, lambda _: "late") == [False]
    assert all(gate.complete(leases, lambda _: "prompt"))
    assert gate.rows("SELECT DISTINCT result FROM fairsched.jobs") == [("prompt",)]
