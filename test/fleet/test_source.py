"""Finding the next job costs the same, however many others are dead or barred."""

from datetime import timedelta

import psycopg
import pytest

from harness import wait_until
from harness.buffers import QUIET, assert_level, buffers, old_snapshot

SETTINGS = {**QUIET, "fairsched.strategy": "first_come", "fairsched.retry_backoff": "1ms",
            "fairsched.max_queues": 4, "fairsched.quarantine_after": 0,
            "fairsched.lease_duration": "1h", "fairsched.max_hold": 0}


def cost_of_a_lease(gate, node, queue="default", prepare=lambda: None):
    """The least of a few, since one reader a second verifies the hints."""
    costs = []
    for _ in range(5):
        prepare()
        costs.append(buffers(gate.db, "SELECT FROM fairsched.lease_next_job(%s, %s)", (node, queue)))
        held = gate.call("held_leases", node)
        assert len(held) == 1 and gate.complete(held) == [True]
    return min(costs)


def answer_all(gate, accounts, jobs, quorum, queue="default"):
    gate.submit(jobs, quorum=quorum, max_attempts=quorum + 1, queue=queue)
    for account in accounts:
        assert len(gate.work(account, jobs, queues=[queue])) == jobs


@pytest.mark.parametrize("jobs, quorum", [(30, 100), (400, 10)])
def test_plain_jobs_are_lent_from_behind_quorums_that_cannot_be_met(gate, jobs, quorum):
    accounts = [f"account-{i}" for i in range(9)]
    gate.register(*accounts, max_in_flight=1000)

    def cost_behind(more_jobs):
        answer_all(gate, accounts, more_jobs, quorum)
        plain = gate.submit(2 * len(accounts))
        assert [gate.work(account)[0].job_id for account in 2 * accounts] == plain
        return cost_of_a_lease(gate, accounts[0], prepare=gate.submit)

    small = cost_behind(jobs)
    assert_level(small, cost_behind(2 * jobs))


def test_the_same_holds_in_a_queue_that_shared_memory_has_no_room_for(gate):
    gate.register("alone", max_in_flight=1000)
    for i in range(SETTINGS["fairsched.max_queues"] + 1):
        gate.call("create_queue", queue := f"queue-{i}")
        gate.lease("alone", queues=[queue])
    assert gate.queue(queue).nodes_waiting == 0

    def cost_behind(more_jobs):
        answer_all(gate, ["alone"], more_jobs, 10, queue)
        return cost_of_a_lease(gate, "alone", queue, lambda: gate.submit(queue=queue))

    assert_level(cost_behind(100), cost_behind(900))


def test_a_job_that_comes_back_among_the_barred_ones_is_found(gate):
    gate.register("alone", max_in_flight=1000)
    answer_all(gate, ["alone"], 100, 2)
    (job,) = gate.submit()
    (lease,) = gate.lease("alone")
    answer_all(gate, ["alone"], 100, 2)
    gate.call("release_job", lease.lease_id)

    assert [lease.job_id for _ in range(20) for lease in gate.work("alone")] == [job]


def test_a_retry_left_to_others_does_not_hide_the_jobs_behind_it(server, gate):
    server.configure({"fairsched.max_hold": "1h"})
    gate.register("clumsy", "other", max_in_flight=1000)
    gate.lease("other")
    gate.submit(200)
    gate.fail(gate.lease("clumsy", 200))
    fresh = gate.submit(3)
    wait_until(lambda: gate.queue().scheduled == 0, "the backoff")

    assert [lease.job_id for lease in gate.work("clumsy", 10)] == fresh
    assert len(gate.work("other", 1000)) == 200


def schedule(gate):
    gate.db.execute("SELECT fairsched.submit_job('0', run_at => clock_timestamp() + '2ms'), pg_sleep(0.003)")


def hurry(gate):
    gate.submit(priority=1000)


@pytest.mark.parametrize("kind", [schedule, hurry])
def test_under_an_old_snapshot_a_job_costs_the_same_after_many_like_it(server, database, gate, kind):
    gate.register("node", max_in_flight=1000)

    def cost_after(jobs):
        gate.db.execute("SELECT fairsched.submit_jobs(array_fill('0'::jsonb, ARRAY[%s]), "
                        "run_at => now() + '20ms')",
                        (jobs,))
        wait_until(lambda: not gate.work("node", 1000) and gate.states().keys() == {"completed"}, "the jobs")
        return cost_of_a_lease(gate, "node", prepare=lambda: kind(gate))

    with old_snapshot(server, database):
        assert_level(cost_after(1000), cost_after(9000))


def test_under_an_old_snapshot_a_retry_does_not_pass_the_jobs_lent_since(server, database, gate):
    gate.register("holder", "node", max_in_flight=1000)
    gate.submit(11_000)
    held = gate.lease("holder", 10)

    def fail_one():
        gate.fail([held.pop()])
        wait_until(lambda: gate.queue().scheduled == 0, "the backoff")

    def cost_after(batches):
        for _ in range(batches):
            gate.work("node", 1000)
        gate.work("node")
        return cost_of_a_lease(gate, "node", prepare=fail_one) + cost_of_a_lease(gate, "node")

    with old_snapshot(server, database):
        assert_level(cost_after(1), cost_after(9))


def test_one_transaction_leases_what_it_gives_back_at_a_level_cost(gate):
    gate.register("node", max_in_flight=1000)
    gate.submit(11_000)

    def cost_after(batches):
        for _ in range(batches):
            gate.work("node", 1000)
        return cost_of_a_lease(gate, "node", prepare=lambda: hurry(gate)) + cost_of_a_lease(gate, "node")

    gate.work("node")
    with gate.db.transaction():
        assert_level(cost_after(1), cost_after(9))


@pytest.mark.parametrize("options", [{}, {"run_at": "yesterday"}, {"priority": 1000}])
def test_serializable_sees_that_an_empty_queue_was_relied_on(gate, another, options):
    """One shuts down because there is no job, while the other submits because nothing is shut down."""
    gate.register("node")
    gate.db.execute("CREATE TABLE shutdown ()")
    assert not gate.lease("node") and not gate.lease("node")
    node, submitter = another(), another()

    with pytest.raises(psycopg.errors.SerializationFailure):
        for side in (node, submitter):
            side.db.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")
        assert not node.lease("node")
        assert not submitter.rows("SELECT 1 AS one FROM shutdown")
        node.db.execute("INSERT INTO shutdown DEFAULT VALUES")
        submitter.submit(**options)
        node.db.execute("COMMIT")
        submitter.db.execute("COMMIT")


def test_serializable_sees_that_a_pause_was_relied_on(gate, another):
    gate.register("node")
    gate.db.execute("CREATE TABLE shutdown ()")
    gate.call("pause_queue", "default")
    node, admin = another(), another()
    assert not node.lease("node", wait=timedelta(0))

    with pytest.raises(psycopg.errors.SerializationFailure):
        for side in (node, admin):
            side.db.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")
        assert not node.lease("node")
        assert not admin.rows("SELECT 1 AS one FROM shutdown")
        node.db.execute("INSERT INTO shutdown DEFAULT VALUES")
        admin.call("resume_queue", "default")
        node.db.execute("COMMIT")
        admin.db.execute("COMMIT")
