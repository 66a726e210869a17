"""What shared memory believes about a queue keeps no job from a node that may have it."""

from datetime import timedelta

from harness import wait_until
from harness.buffers import QUIET

SETTINGS = {**QUIET, "fairsched.strategy": "first_come", "fairsched.lease_duration": "1h",
            "fairsched.max_wait": "1min", "max_prepared_transactions": 1}

LONG = timedelta(seconds=50)


def test_losing_one_projects_last_job_to_a_rival_does_not_hide_the_others(gate, another, pool):
    gate.register("slow", "rival", max_in_flight=10)
    for project in ("scarce", "plenty"):
        gate.call("create_project", project)
    gate.submit(10, project="plenty")
    assert gate.lease("rival")
    gate.call("alter_project", "scarce", share=0.1)
    (scarce,) = gate.submit(project="scarce")

    # The slow node is offered that job, and waits for its own row while a grant moves the project back.
    slow, holder = another(), another()
    with holder.db.transaction():
        holder.rows("SELECT 1 AS one FROM fairsched.nodes WHERE node_id = 'slow' FOR UPDATE")
        leases = pool.submit(slow.lease, "slow")
        wait_until(lambda: gate.blocked_on(slow) == ["Lock"], "the lock")
        assert [lease.job_id for lease in gate.lease("rival")] == [scarce]
    assert len(leases.result()) == 1


def test_a_prepared_job_is_found_behind_one_that_stays_in_front(gate):
    gate.register("alone", max_in_flight=10)
    assert not gate.lease("alone")
    gate.db.execute("BEGIN")
    prepared = gate.submit()
    gate.db.execute("PREPARE TRANSACTION 'job'")
    assert not gate.lease("alone")
    gate.submit(quorum=2, priority=1000)
    assert gate.work("alone")
    gate.db.execute("COMMIT PREPARED 'job'")

    assert [lease.job_id for lease in wait_until(lambda: gate.lease("alone"), "the job")] == prepared


def test_a_wait_outlasts_an_error_that_a_constraint_catches(gate, another, pool):
    gate.register("first", "second")
    gate.db.execute("""
        CREATE FUNCTION shrug() RETURNS boolean LANGUAGE plpgsql
            AS 'BEGIN RAISE division_by_zero; EXCEPTION WHEN OTHERS THEN RETURN true; END';
        ALTER TABLE fairsched.open_leases ADD CHECK (public.shrug())""")
    gate.submit()
    assert gate.lease("first", wait=LONG)

    # A node at its limit is woken only if the count of waiting backends is right.
    gate.call("alter_node", "second", max_in_flight=1)
    gate.submit(2)
    held, waiter = gate.lease("second"), another()
    leases = pool.submit(waiter.lease, "second", wait=LONG)
    wait_until(lambda: gate.blocked_on(waiter) == ["Extension"], "the wait")
    gate.complete(held)
    assert leases.result(timeout=15)


def test_the_end_of_a_lease_wakes_the_first_node_to_find_its_project_full(gate, another, pool):
    """A waiter looks for itself after a second, so a wake-up shows as a lease that is younger than that."""
    gate.register("holder", "waiter")
    waiter = another()

    def is_woken():
        gate.call("create_queue", queue := f"queue-{gate.value('SELECT txid_current()')}")
        gate.submit(2, queue=queue)
        held = gate.lease("holder", queues=[queue])
        assert not waiter.lease("waiter", wait=timedelta(milliseconds=50))  # which leaves its latch unset
        began_at = gate.value("SELECT clock_timestamp()")
        leases = pool.submit(waiter.lease, "waiter", queues=[queue], wait=LONG)
        wait_until(lambda: gate.blocked_on(waiter) == ["Extension"], "the wait")
        gate.complete(held)
        assert gate.complete(leases.result()) == [True]
        lent_at = gate.value("SELECT max(assigned_at) FROM fairsched.assignments")
        return lent_at - began_at < timedelta(seconds=1)

    gate.call("alter_project", "default", max_running=1)
    assert any(is_woken() for _ in range(3))
