"""Requests that block until it is their node's turn."""

import re
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from pytest import approx

from harness import wait_until
from harness.buffers import buffers

# Without the sweeper, nothing but the event under test can wake a waiter.
SETTINGS = {"fairsched.max_wait": "1min", "fairsched.sweep_interval": 0, "fairsched.reputation_influence": 0,
            "fairsched.lease_duration": "10min", "autovacuum": "off"}

LONG = timedelta(minutes=1)

# The first waiter of a queue looks for itself after this many seconds, in case a hint was lost.
SAFETY_NET = 1

# In buffers.  A waiter that never slept would use hundreds of thousands in a second.
FEW_LOOKS = 1000


@pytest.fixture
def begin_wait(gate, pool):
    """Returns the future of a request, once that has blocked."""
    def begin_wait(waiter, node, **options):
        call = pool.submit(waiter.lease, node, wait=LONG, **options)
        wait_until(lambda: call.done() or gate.blocked_on(waiter) == ["Extension"], interval=0.001)
        return call

    return begin_wait


@pytest.fixture
def assert_woken(server, gate, another, begin_wait):
    """A lease that comes before the safety net proves a wake-up.  A slow trial is repeated.

    Whatever prepare() returns is passed to event().
    """
    server.configure({"fairsched.cooldown": 0})  # its end would wake the waiter too
    waiter = another()

    def assert_woken(event, prepare=lambda: None, **options):
        def trial():
            prepared = prepare()
            start = time.monotonic()
            call = begin_wait(waiter, "waiter", **options)
            assert not call.done()
            event(*filter(None, [prepared]))
            leases = call.result(timeout=30)
            seconds = time.monotonic() - start
            assert gate.complete(leases) == [True]
            return seconds

        assert any(trial() < SAFETY_NET for _ in range(10))

    gate.register("waiter", max_in_flight=1)
    return assert_woken


def seconds_to_refusal(gate, node="node", wait=LONG):
    start = time.monotonic()
    assert not gate.lease(node, wait=wait)
    return time.monotonic() - start


def test_a_commit_wakes_a_waiter(another, assert_woken):
    submitter = another()

    def submit():
        submitter.db.execute("BEGIN")
        submitter.submit()

    assert_woken(submitter.db.commit, submit)


def test_a_scheduled_job_wakes_a_waiter_when_it_is_due(gate, assert_woken):
    due = []

    def schedule():
        due.append(gate.value("SELECT clock_timestamp() + '200 ms'"))
        gate.submit(run_at=due[-1])

    assert_woken(schedule)
    assert gate.value("SELECT max(assigned_at) FROM fairsched.assignments") >= due[-1]


def test_a_freed_slot_wakes_its_node(gate, assert_woken):
    def fill_the_slot():
        gate.submit(2)
        return gate.lease("waiter")

    assert_woken(gate.complete, fill_the_slot)


def test_resuming_a_queue_wakes_a_waiter(gate, assert_woken):
    def pause():
        gate.call("pause_queue", "default")
        gate.submit()

    assert_woken(lambda: gate.call("resume_queue", "default"), pause)


def test_a_lease_that_is_rolled_back_wakes_a_waiter(gate, another, assert_woken):
    gate.register("rival")
    rival = another()

    def lease():
        gate.submit()
        rival.db.execute("BEGIN")
        assert rival.lease("rival")

    assert_woken(rival.db.rollback, lease)


def test_a_released_job_wakes_a_waiter(gate, assert_woken):
    gate.register("rival")

    def lease():
        gate.submit()
        return gate.lease("rival")[0].lease_id

    assert_woken(lambda lease_id: gate.call("release_job", lease_id), lease)


def test_any_of_its_queues_wakes_a_waiter(gate, assert_woken):
    queues = ["first", "second", "third"]
    for queue in queues:
        gate.call("create_queue", queue)
    for queue in queues:
        assert_woken(lambda: gate.submit(queue=queue), queues=queues)


def test_waiters_of_weights_1_2_and_4_get_scarce_jobs_in_that_ratio(gate, another, begin_wait):
    weights = {"small": 1, "medium": 2, "large": 4}
    waiters = {node: another() for node in weights}
    for node, weight in weights.items():
        gate.register(node, capacity=weight)
    calls = {node: begin_wait(waiter, node) for node, waiter in waiters.items()}

    # The next job comes only once all three wait again, however slow the host.
    tally = Counter()
    for _ in range(280):
        gate.submit()
        (taker,) = wait_until(lambda: [node for node in calls if calls[node].done()], interval=0.001)
        tally[taker] += len(gate.complete(calls[taker].result()))
        calls[taker] = begin_wait(waiters[taker], taker)
    assert tally == approx({"small": 40, "medium": 80, "large": 160}, abs=3)


def times_asleep(waiter):
    """None while its backend is running."""
    status = Path(f"/proc/{waiter.pid}/status").read_text()
    return re.search(r"^State:\sS", status, re.M) and re.search(r"^voluntary_ctxt.*", status, re.M)[0]


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="counts context switches in /proc")
def test_one_job_does_not_wake_the_whole_line(gate, another, begin_wait):
    waiters = {f"node-{i}": another() for i in range(20)}
    gate.register(*waiters)
    calls = [begin_wait(waiter, node) for node, waiter in waiters.items()]

    def settled():
        counts = list(map(times_asleep, waiters.values()))
        return all(counts) and counts

    before = wait_until(settled, "all to sleep")
    gate.submit()
    wait_until(lambda: any(call.done() for call in calls), "a grant")
    after = wait_until(settled, "all to sleep again")

    # The one that got the job, and the next, which takes over the queue's timers.
    assert 1 <= sum(old != new for old, new in zip(before, after)) <= 2
    assert sum(call.done() for call in calls) == 1


def assert_sleeps(gate, node):
    assert not gate.lease(node)
    assert buffers(gate.db, "SELECT fairsched.lease_next_job(%s, wait => '0.5 s')", [node]) < FEW_LOOKS


def test_a_waiter_that_may_not_have_the_ready_job_sleeps(gate):
    gate.register("node")
    gate.submit(quorum=2)
    assert gate.work("node")
    assert_sleeps(gate, "node")


def test_a_waiter_over_its_share_sleeps_while_another_takes_the_last_job(server, gate, another):
    server.configure({"fairsched.max_share": 0.3})
    others = [f"other-{i}" for i in range(5)]
    gate.register("greedy", *others)
    gate.submit(100)
    for node in others:
        gate.work(node)
    wait_until(lambda: not gate.work("greedy"), "its share to be used up", interval=0)
    gate.rows("SELECT fairsched.cancel_job(job_id) FROM fairsched.jobs WHERE state = 'ready'")
    gate.submit()
    assert gate.call("explain_lease", "greedy")[0].reason == "over_share"

    rival = another()
    with rival.db.transaction():
        assert rival.lease(others[0])
        assert_sleeps(gate, "greedy")


def test_a_waiter_at_every_queue_forgets_the_timers_of_one_that_is_dropped(gate, another, pool):
    gate.register("node")
    gate.call("create_queue", "other")
    (job,) = gate.submit(queue="other", run_at=gate.value("SELECT clock_timestamp() + '0.5 s'"))
    waiter = another()
    call = pool.submit(buffers, waiter.db, "SELECT fairsched.lease_jobs('node', 1, NULL, '1 s')")
    wait_until(lambda: call.done() or gate.blocked_on(waiter) == ["Extension"], interval=0.001)
    with gate.db.transaction():
        gate.call("cancel_job", job)
        gate.call("drop_queue", "other")
    assert call.result(timeout=30) < 3 * FEW_LOOKS  # its backend is new, and reads the catalogs too


def test_a_scheduled_job_wakes_waiters_that_may_not_have_the_ready_one(server, gate, another, begin_wait):
    server.configure({"fairsched.cooldown": 0})  # its end would wake a waiter too
    nodes = ["one", "two"]
    gate.register(*nodes, account="ann")
    gate.submit(quorum=2)
    assert gate.work("one")
    calls = [begin_wait(another(), node) for node in nodes]
    jobs = gate.submit(run_at=gate.value("SELECT clock_timestamp() + '200 ms'"))
    assert wait_until(lambda: [lease.job_id for call in calls if call.done() for lease in call.result()],
                      "a grant", timeout=30) == jobs


def test_a_burst_of_jobs_reaches_every_waiter(gate, another, begin_wait):
    nodes = [f"node-{i}" for i in range(10)]
    gate.register(*nodes, max_in_flight=1)
    calls = [begin_wait(another(), node) for node in nodes]
    jobs = gate.submit(len(nodes))
    assert sorted(lease.job_id for call in calls for lease in call.result(timeout=30)) == jobs


def test_a_wait_ends_halfway_to_the_nodes_next_deadline(gate):
    gate.register("node")

    def part_waited():
        gate.submit(lease_duration=timedelta(seconds=1))
        (lease,) = gate.lease("node")
        began, leases, ended = gate.rows("""
            SELECT clock_timestamp() AS began,
                   (SELECT count(*) FROM fairsched.lease_next_job('node', wait => '5s')) AS leases,
                   clock_timestamp() AS ended""")[0]
        gate.complete([lease])
        assert leases == 0 and ended >= began + (lease.deadline - began) / 2
        return (ended - began) / (lease.deadline - began)

    assert any(0.5 <= part_waited() < 0.7 for _ in range(10))


def test_a_wait_lasts_as_long_as_asked_up_to_max_wait(server, gate):
    gate.register("node")
    assert 0.2 <= seconds_to_refusal(gate, wait=timedelta(seconds=0.2)) < 30
    server.configure({"fairsched.max_wait": "300ms"})
    assert 0.3 <= seconds_to_refusal(gate) < 30


@pytest.mark.parametrize("first", ["SELECT fairsched.register_node('other')",
                                   "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"])
def test_there_is_no_wait_after_a_write_or_under_an_old_snapshot(gate, first):
    gate.register("node")
    with gate.db.transaction():
        gate.db.execute(first)
        assert seconds_to_refusal(gate) < 30


@pytest.mark.parametrize("ending", ["timeout", "pg_cancel_backend", "pg_terminate_backend"])
def test_an_interrupted_wait_leaves_no_waiter_and_no_place(gate, another, begin_wait, assert_woken, ending):
    gate.register("owed", capacity=4)
    for _ in range(4):
        gate.submit()
        gate.work("waiter")

    victim = another()
    if ending == "timeout":
        victim.db.execute("SET statement_timeout = '500ms'")
    call = begin_wait(victim, "owed")
    if ending != "timeout":
        assert gate.queue().nodes_waiting == 1
        gate.value(f"SELECT {ending}(%s)", victim.pid)
    if ending == "pg_terminate_backend":
        assert isinstance(call.exception(timeout=30), psycopg.OperationalError)
        gate.until_gone(victim)
    else:
        assert isinstance(call.exception(timeout=30), psycopg.errors.QueryCanceled)

    # A place left behind would have the job held, and a waiter left behind would take the wake-up.
    assert gate.queue().nodes_waiting == 0
    gate.submit()
    assert gate.work("waiter")
    assert_woken(gate.submit)
