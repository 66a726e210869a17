"""A transaction that is left open holds up only what it acted on."""

import contextlib

import psycopg
import pytest

from harness import wait_until

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.strategy": "first_come", "fairsched.retry_backoff": 0,
            "fairsched.lease_duration": "10min"}


@pytest.fixture(autouse=True)
def nodes(gate):
    """From here on, a call of the main connection fails if it waits for a lock."""
    gate.register("a", "b", "c")
    gate.call("create_queue", "other")
    gate.db.execute("SET lock_timeout = '2s'")


@pytest.fixture
def forgetful(another):
    """Another connection, in a transaction block from its first call until the test ends it."""
    other = another()
    other.db.execute("BEGIN")
    return other


def assert_can_work(gate, *nodes):
    assert gate.call("check_invariants") == []
    for node in nodes:
        gate.submit(queue="other")
        (lease,) = gate.lease(node, queues=["other"])
        assert lease.lease_id in [beat.lease_id for beat in gate.call("heartbeat", node)]
        assert gate.complete([lease]) == [True]


def job(gate, job_id):
    return gate.rows("SELECT * FROM fairsched.jobs WHERE job_id = %s", job_id)[0]


def outcomes(gate, job_id):
    return dict(gate.rows("SELECT node_id, outcome FROM fairsched.assignments WHERE job_id = %s", job_id))


ENDINGS = {"pending": lambda gate, lease: gate.complete([lease]) == [True],
           "failed": lambda gate, lease: gate.call("fail_job", lease.lease_id, "broken") == [(True,)],
           "released": lambda gate, lease: gate.call("release_job", lease.lease_id) == [(True,)],
           "revoked": lambda gate, lease: gate.call("disable_node", "b", revoke_leases=True)}


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_lease_ends_while_another_node_has_not_committed_its_own(gate, forgetful, ending, end):
    (job_id,) = gate.submit(quorum=2)
    (lease,) = gate.lease("b")
    assert forgetful.lease("a")

    assert ENDINGS[ending](gate, lease)
    assert outcomes(gate, job_id) == {"b": ending.replace("revoked", "released")}
    assert gate.node("b").in_flight == 0
    gate.call("sweep")
    assert_can_work(gate, "c" if ending == "revoked" else "b")

    forgetful.db.execute(end)
    gate.call("sweep")
    assert job(gate, job_id).error == ("broken" if ending == "failed" else None)
    assert gate.queue().ready == (ending != "pending") + (end == "ROLLBACK")


def test_a_lease_expires_while_another_node_has_not_committed_its_own(gate, forgetful):
    (job_id,) = gate.submit(quorum=2)
    gate.lease("b")
    assert forgetful.lease("a")
    gate.db.execute("UPDATE fairsched.open_leases SET deadline = now(), renewed_at = now()")

    assert gate.call("sweep") == [(1,)]
    assert gate.node("b").in_flight == 0
    forgetful.db.execute("COMMIT")
    gate.call("sweep")
    assert (job(gate, job_id).error, gate.queue().ready) == ("the lease expired", 1)


def test_an_old_snapshot_does_not_let_a_name_shed_its_record(gate, forgetful, another, pool):
    late = another()
    late.db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    gate.register("d")
    gate.call("disable_node", "d")
    forgetful.call("unregister_node", "d")
    registered = pool.submit(late.register, "d")
    wait_until(lambda: gate.blocked_on(late) == ["Lock"])
    forgetful.db.execute("COMMIT")
    with pytest.raises(psycopg.errors.SerializationFailure):
        registered.result()
    late.db.execute("ROLLBACK")
    late.register("d")
    assert gate.node("d").health == "disabled"


@pytest.mark.parametrize("by", ["the sweeper", "the next answer", "cancel_job"])
def test_an_answer_that_finds_its_job_locked_is_counted_later(server, gate, forgetful, by):
    (job_id,) = gate.submit(quorum=3 if by == "the next answer" else 2)
    first, second, third = (gate.lease(node) for node in "abc")
    forgetful.complete(first)
    assert gate.complete(second) == gate.complete(second) == [True]
    forgetful.db.execute("COMMIT")
    assert outcomes(gate, job_id)["b"] == "pending"

    if by == "the sweeper":
        server.configure({"fairsched.sweep_interval": "50ms"})
        wait_until(lambda: gate.call("heartbeat", "c") == [] and job(gate, job_id).state == "completed")
    elif by == "the next answer":
        gate.complete(third)
    else:
        assert gate.call("cancel_job", job_id) == [(False,)]
    assert (job(gate, job_id).state, job(gate, job_id).result) == ("completed", 0)
    assert set(outcomes(gate, job_id).values()) == {"completed"}
    assert gate.node("a").reputation == gate.node("b").reputation > 50


def test_a_deferred_failure_counts_against_the_job_and_keeps_its_queue(gate, forgetful):
    (job_id,) = gate.submit(queue="other", max_attempts=1)
    leases = gate.lease("a", queues=["other"])
    forgetful.db.execute("SELECT FROM fairsched.job_records FOR SHARE")
    gate.fail(leases)
    assert gate.node("a").reputation < 50
    forgetful.db.execute("COMMIT")

    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="still has unfinished jobs"):
        gate.call("drop_queue", "other")
    gate.call("sweep")
    assert (job(gate, job_id).state, job(gate, job_id).attempts) == ("failed", 1)
    gate.call("drop_queue", "other")


def test_the_sweeper_gets_past_many_jobs_that_stay_locked(gate, forgetful):
    gate.call("alter_node", "a", max_in_flight=300)
    gate.submit(300, quorum=2)
    wait_until(lambda: gate.lease("a", 300) == [])
    with locked(forgetful, "job_records"):
        assert gate.complete(gate.call("held_leases", "a")) == [True] * 300
    with locked(forgetful, "job_records WHERE job_id < 300"):
        gate.call("sweep")
        assert gate.value("SELECT count(*) FROM fairsched.deferred_endings") == 299


@contextlib.contextmanager
def locked(forgetful, rows):
    forgetful.db.execute(f"SELECT FROM fairsched.{rows} FOR UPDATE")
    yield
    forgetful.db.execute("COMMIT AND CHAIN")


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
def test_a_deciding_answer_leaves_the_other_voters_free(gate, forgetful, isolation):
    gate.submit(quorum=2)
    gate.work("b")
    leases = gate.lease("a")
    forgetful.db.execute(f"SET TRANSACTION ISOLATION LEVEL {isolation}")
    forgetful.complete(leases)
    assert_can_work(gate, "b")

    before = gate.node("b").reputation
    forgetful.db.execute("COMMIT")
    if isolation == "REPEATABLE READ":
        gate.call("sweep")
    assert gate.node("b").reputation > before


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK", "ROLLBACK TO start; COMMIT"])
@pytest.mark.parametrize("call", ["cancel_job(1)", "drop_stream('s')"])
def test_a_cancellation_leaves_the_job_s_nodes_free(gate, forgetful, call, end):
    gate.submit(stream="s", quorum=2)
    (lease,), _ = gate.lease("a"), gate.lease("b")
    forgetful.db.execute(f"SAVEPOINT start; SELECT fairsched.{call}")
    assert_can_work(gate, "a", "b")
    assert gate.call("heartbeat", "a") == [(lease.lease_id, lease.deadline)]

    forgetful.db.execute(end)
    held = end != "COMMIT"
    assert (gate.node("a").in_flight, len(gate.call("heartbeat", "a"))) == (held, held)


def test_a_node_that_waits_to_learn_of_a_cancellation_can_do_other_work(gate, forgetful, another, pool):
    (job_id,) = gate.submit()
    leases = gate.lease("a")
    forgetful.call("cancel_job", job_id)
    node = another()
    reply = pool.submit(node.complete, leases)
    wait_until(lambda: gate.blocked_on(node) == ["Lock"])
    assert_can_work(gate, "a")
    forgetful.db.execute("ROLLBACK")
    assert reply.result() == [True]


@pytest.mark.parametrize("busy_with", ["its progress", "its result", "a lock"])
def test_a_cancellation_that_waits_for_one_node_holds_up_no_other(gate, forgetful, another, pool, busy_with):
    gate.submit(3, stream="s")
    first, _, last = gate.lease("a"), gate.lease("c"), gate.lease("b")
    if busy_with == "a lock":
        assert forgetful.rows("SELECT job_id FROM fairsched.open_leases WHERE node_id = 'b' FOR SHARE")
    elif busy_with == "its progress":
        assert forgetful.call("save_progress", last[0].lease_id) == [(True,)]
    else:
        assert forgetful.complete(last)
    submitter = another()
    dropped = pool.submit(submitter.call, "drop_stream", "s")
    wait_until(lambda: gate.blocked_on(submitter) == ["Lock"])

    assert_can_work(gate, "a", "c")
    assert gate.complete(first) == [True]
    forgetful.db.execute("COMMIT")
    dropped.result()
    assert [gate.node(node).in_flight for node in "abc"] == [0, 0, 0]


def test_a_cancellation_does_not_wait_for_a_node_s_other_work(gate, forgetful):
    (job_id,) = gate.submit()
    gate.lease("a")
    forgetful.register("a")
    assert gate.call("cancel_job", job_id) == [(True,)]
    assert gate.call("check_invariants") == []
    forgetful.db.execute("COMMIT")
    assert gate.call("held_leases", "a") == []
    gate.call("sweep")
    assert gate.node("a").in_flight == 0


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
def test_a_transaction_cancels_a_lease_that_it_has_extended(gate, forgetful, isolation):
    (job_id,) = gate.submit()
    (lease,) = gate.lease("a")
    forgetful.db.execute(f"SET TRANSACTION ISOLATION LEVEL {isolation}; SET statement_timeout = '20s'")
    assert forgetful.call("save_progress", lease.lease_id) == [(True,)]
    assert forgetful.call("cancel_job", job_id) == [(True,)]
    assert forgetful.node("a").in_flight == 0


def test_a_rejection_or_a_retry_leaves_the_nodes_free(gate, forgetful):
    rejected, retried = gate.submit(2, stream="s", max_attempts=1)
    gate.work("a")
    gate.fail(gate.lease("b"))
    assert forgetful.call("reject_result", rejected) == forgetful.call("retry_job", retried) == [(True,)]
    assert_can_work(gate, "a", "b")

    before = gate.node("a").reputation
    forgetful.db.execute("COMMIT")
    assert gate.node("a").reputation < before


def test_a_sweep_leaves_free_the_nodes_that_lost_no_lease(gate, forgetful):
    (job_id,) = gate.submit()
    gate.work("a")
    gate.submit()
    gate.work("b")
    with locked(forgetful, "nodes"):
        gate.call("reject_result", job_id)
    gate.db.execute("UPDATE fairsched.nodes SET tally_assigned_at = '2001-01-01' WHERE node_id = 'b'")
    forgetful.call("sweep")
    assert_can_work(gate, "a", "b")

    before = gate.node("a").reputation
    forgetful.db.execute("COMMIT")
    assert gate.node("a").reputation < before


def test_a_block_that_cancels_a_job_may_drop_the_extension(gate, forgetful):
    (job_id,) = gate.submit()
    gate.lease("a")
    forgetful.call("cancel_job", job_id)
    forgetful.db.execute("DROP EXTENSION fairsched CASCADE; COMMIT; CREATE EXTENSION fairsched")
    assert gate.states() == {}
