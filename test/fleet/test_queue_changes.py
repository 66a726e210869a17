"""Queues that come, change and go leave nothing behind in shared memory, and wake those who wait."""

import contextlib
import time
from datetime import timedelta

import psycopg
import pytest

from harness import wait_until

ROOM = 4
SETTINGS = {"fairsched.max_queues": ROOM, "fairsched.max_nodes": 2 * ROOM, "fairsched.max_wait": "1min",
            "fairsched.sweep_interval": 0, "fairsched.cooldown": 0}


@pytest.fixture(autouse=True)
def empty_memory(server):
    """The seats of an earlier test's database would be freed only at the launcher's next round."""
    server.restart()


def assert_new_queues_have_lines(gate):
    for i in range(ROOM):
        gate.call("create_queue", queue := f"new-{i}")
        assert not gate.lease("node", queues=[queue])
        assert gate.queue(queue).nodes_waiting == 1


def test_a_queue_that_is_polled_while_it_is_dropped(gate, another):
    gate.register("node")
    admin = another()
    for _ in range(5 * ROOM):
        admin.call("create_queue", "brief")
        with admin.db.transaction():
            admin.call("drop_queue", "brief")
            gate.lease("node", queues=["brief"])
    assert_new_queues_have_lines(gate)


def test_queues_that_come_and_go_under_a_node_that_never_pauses(gate, another, pool):
    gate.register("node")
    poller, done = another(), False

    def poll():
        while not done:
            with contextlib.suppress(psycopg.errors.UndefinedObject):
                poller.lease("node", queues=["brief"])

    polling = pool.submit(poll)
    for _ in range(300):
        gate.call("create_queue", "brief")
        gate.call("drop_queue", "brief")
    done = True
    polling.result()
    assert_new_queues_have_lines(gate)


@pytest.mark.parametrize("savepoint", [False, True])
def test_a_queue_whose_creation_is_rolled_back(gate, savepoint):
    gate.register("node")
    with gate.db.transaction() if savepoint else contextlib.nullcontext():
        for _ in range(2 * ROOM):
            with gate.db.transaction(force_rollback=True):
                gate.call("create_queue", "brief")
                gate.lease("node", queues=["brief"])
    assert_new_queues_have_lines(gate)


def test_a_drop_that_is_rolled_back_keeps_the_line(gate):
    gate.register("node")
    gate.call("create_queue", "kept")
    gate.lease("node", queues=["kept"])
    with gate.db.transaction(), gate.db.transaction(force_rollback=True):
        gate.call("drop_queue", "kept")
    assert gate.queue("kept").nodes_waiting == 1


def test_a_waiter_learns_that_its_queue_was_dropped(gate, another, pool):
    gate.register("node")
    gate.call("create_queue", "brief")
    waiters = [another() for _ in range(3)]
    calls = [pool.submit(waiter.lease, "node", queues=["brief"], wait=timedelta(minutes=1))
             for waiter in waiters]
    wait_until(lambda: gate.blocked_on(*waiters) == ["Extension"] * 3)
    gate.call("drop_queue", "brief")
    assert all(isinstance(call.exception(timeout=30), psycopg.errors.UndefinedObject) for call in calls)


def test_resuming_a_queue_wakes_its_waiter_once_it_can_see_that(gate, another, pool):
    """A waiter that is woken too soon sleeps on until it looks for itself, a second after it last did.

    Thousands of other invalidations come first, so that it would always be too soon.
    """
    gate.register("node")
    waiter = another()

    def seconds_to_lease():
        gate.call("pause_queue", "default")
        gate.submit()
        with gate.db.transaction():
            gate.db.execute("""DO $$ BEGIN
                                   FOR i IN 1..300 LOOP CREATE TEMP TABLE t (); DROP TABLE t; END LOOP;
                               END $$""")
            gate.call("resume_queue", "default")
            start = time.monotonic()
            call = pool.submit(waiter.lease, "node", wait=timedelta(minutes=1))
            wait_until(lambda: gate.blocked_on(waiter) == ["Extension"], interval=0.001)
        assert gate.complete(call.result(timeout=30)) == [True]
        return time.monotonic() - start

    assert sum(seconds_to_lease() < 1 for _ in range(20)) >= 19
