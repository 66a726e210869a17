"""A batch finishes despite a stuck node, and a long job despite nodes that die."""

import threading
import time

from psycopg.types.json import Jsonb

from harness import wait_until
from harness.buffers import QUIET, assert_level, buffers

SETTINGS = {"fairsched.sweep_interval": "50ms"}


def test_a_stream_finishes_with_one_stuck_node_among_five(gate, another, pool):
    gate.call("alter_queue", "default", backup_after=3, lease_duration="10min")
    workers = [f"worker-{i}" for i in range(4)]
    gate.register("stuck", *workers, max_in_flight=1)
    gate.submit(200, stream="batch")
    (stuck,) = gate.lease("stuck")
    over = threading.Event()

    def work(node, gateway):
        while not over.is_set():
            for lease in gateway.lease(node, wait="100ms"):
                # The last jobs are the shortest, so that no pause of the machine makes every node seem slow.
                time.sleep(0.06 if lease.payload < 160 else 0.01)
                gateway.complete([lease])

    running = [pool.submit(work, node, another()) for node in workers]
    try:
        wait_until(lambda: gate.states() == {"completed": 200}, "the stream to finish")
    finally:
        over.set()
    for worker in running:
        worker.result()

    assert [row.result for row in gate.call("results_in_order", "batch")] == list(range(200))
    assert 200 < gate.value("SELECT count(*) FROM fairsched.assignments") <= 210
    assert gate.value("SELECT sum(completed) FROM fairsched.node_usage") == 200
    assert gate.call("heartbeat", "stuck") == []
    assert gate.call("complete_jobs", [stuck.lease_id])[0].reason == "superseded"
    wait_until(lambda: gate.node("stuck").in_flight == 0, "its slot")
    assert (gate.node("stuck").reputation, gate.node("stuck").health) == (50, "healthy")


def test_a_waiting_node_is_woken_for_a_straggler_though_it_is_not_first(gate, another, pool):
    gate.call("alter_queue", "default", backup_after=1, lease_duration="2h", strategy="first_come")
    gate.register("teacher", "stuck", "doubtful", "taker")
    gate.call("alter_node", "doubtful", reputation=10)
    gate.submit(cost=1e12)
    lesson = gate.lease("teacher")
    (job,) = gate.submit(cost=1e-6)
    gate.lease("stuck")

    waits = {}
    for node in "doubtful", "taker":
        waiter = another()
        waiter.db.execute("SET fairsched.max_wait = '1h'")
        waits[node] = pool.submit(waiter.lease, node, wait="1h")
        wait_until(lambda: gate.blocked_on(waiter) == ["Extension"], "the wait")

    gate.complete(lesson)
    assert [lease.job_id for lease in waits["taker"].result(60)] == [job]
    assert not waits["doubtful"].done()


def test_looking_for_a_straggler_costs_no_more_among_many_leases(server, gate):
    server.configure(QUIET)
    gate.call("alter_queue", "default", backup_after=1000, lease_duration="1h", strategy="first_come")
    gate.register("teacher", "idle", "busy", max_in_flight=1000)
    gate.submit(cost=1e-6)
    gate.work("teacher")

    def cost_after_lending(count):
        gate.submit(count, cost=1e6)
        assert len(gate.lease("busy", count)) == count
        costs = []
        for backup_after in range(997, 1001):  # a new value makes the next request look
            gate.call("alter_queue", "default", backup_after=backup_after)
            costs.append(buffers(gate.db, "SELECT * FROM fairsched.lease_next_job('idle')"))
        return min(costs)

    assert_level(cost_after_lending(100), cost_after_lending(900))
    assert gate.node("idle").in_flight == 0


def test_a_job_goes_on_from_its_checkpoint_when_its_node_is_killed_three_times(server, gate, another):
    """The job adds up the squares below 1000, a quarter of them with each node."""
    server.configure({"fairsched.sweep_interval": 0, "fairsched.outage_grace": 0})
    gate.call("alter_queue", "default", strategy="first_come", lease_duration="200ms")
    (job,) = gate.submit()
    began_at = []

    for life in range(4):
        node, gateway = f"node-{life}", another()
        gateway.register(node)
        (lease,) = gateway.lease(node)
        (details,) = gateway.call("lease_details", lease.lease_id)
        start, total = details.checkpoint or (0, 0)
        began_at.append((start, details.progress))
        total += sum(i * i for i in range(start, start + 250))
        if start + 250 == 1000:
            assert gateway.complete([lease], lambda _: total) == [True]
            break
        checkpoint = Jsonb([start + 250, total])
        assert gateway.call("save_progress", lease.lease_id, (start + 250) / 1000, checkpoint) == [(True,)]

        # It dies in the middle of its next save, and its lease runs out.
        gateway.db.execute("BEGIN")
        gateway.call("save_progress", lease.lease_id, 1.0, Jsonb([1000, -1]))
        gate.value("SELECT pg_terminate_backend(%s)", gateway.pid)
        gate.until_gone(gateway)
        wait_until(lambda: gate.value("SELECT fairsched.sweep()") == 1, "the lease to be reclaimed")

    assert began_at == [(0, None), (250, 0.25), (500, 0.5), (750, 0.75)]
    assert gate.rows("SELECT result, attempts FROM fairsched.jobs WHERE job_id = %s", job) == [
        (sum(i * i for i in range(1000)), 4)]
