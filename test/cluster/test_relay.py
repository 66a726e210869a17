"""Jobs that are submitted to a root are done on its leaves as they would be on one server."""

import contextlib
from datetime import datetime, timedelta, timezone

import psycopg
import pytest
from psycopg.types.json import Jsonb

from harness import wait_until
from harness.crew import Crew, Effort


def test_a_node_gets_the_job_as_it_was_submitted_and_the_submitter_its_result(root, east):
    root.call("create_queue", "render", lease_duration="7min", requires=Jsonb({"gpu": True}), patience="1s")
    root.call("create_project", "film", 3)
    options = {"queue": "render", "stream": "frames", "cost": 2.5, "project": "film"}
    ids = root.submit(3, **options)
    keyed = [root.call("submit_job", Jsonb(None), "render", 5, idempotency_key="k")[0][0] for _ in range(2)]

    definition = "SELECT to_jsonb(q) - 'queue_key' AS q FROM fairsched.queues q WHERE queue = 'render'"
    wait_until(lambda: east.rows(definition), "the queue")
    assert east.value(definition) == root.value(definition)
    east.call("register_node", "n", labels=Jsonb({"gpu": True}))
    leases = sorted(east.lease("n", 4, "render"), key=lambda lease: lease.job_id)

    assert [(x.job_id, x.payload, x.cost, x.stream, x.stream_index) for x in leases] == [
        *((ids[i], i, 2.5, "frames", i) for i in range(3)), (keyed[1], None, 1, None, None)]
    assert {(x.attempt, x.lease_duration) for x in leases} == {(1, timedelta(minutes=7))}
    assert east.call("lease_details", leases[0].lease_id)[0].project == "film"
    assert east.value("SELECT share FROM fairsched.projects WHERE project = 'film'") == 3

    east.complete(leases, lambda lease: {"frame": lease.payload, "text": 'a "quoted" \\ é'})
    root.until_state("completed", *ids, keyed[0])
    assert [row.result for row in root.call("results_in_order", "frames")] == [
        {"frame": i, "text": 'a "quoted" \\ é'} for i in range(3)]
    assert root.credit() == {"n": 4}
    assert root.problems() == east.problems() == []

    root.call("alter_queue", "render", reset=["requires"], max_attempts=2)
    root.call("pause_queue", "render")
    wait_until(lambda: east.value(definition) == root.value(definition), "the queue to change")
    root.call("drop_queue", "render")
    wait_until(lambda: not east.rows(definition), "the queue to go")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="cannot be submitted to a leaf"):
        east.submit()


def test_priority_orders_the_jobs_and_a_leaf_takes_no_more_than_its_nodes_want(root, east):
    root.submit(200)
    (urgent,) = root.submit(priority=10)
    (lease,) = east.lease("n")
    assert lease.job_id == urgent
    assert root.value("SELECT count(*) FROM fairsched.jobs WHERE state = 'ready'") > 190


def test_a_quorum_is_met_on_a_leaf_that_has_enough_accounts(root, east, west):
    (job,) = root.submit(quorum=2)
    (single,) = root.submit()
    west.complete(west.lease("alone"))
    root.until_state("completed", single)
    assert root.job(job).state == "ready"

    waiting = {"liar", "first"}
    for node in waiting:
        east.call("register_node", node)

    def both_have_answered():
        for node in list(waiting):
            for lease in east.call("lease_next_job", node):
                east.complete([lease], lambda _: node != "liar")
                waiting.remove(node)
        return not waiting

    wait_until(both_have_answered, "two answers")
    east.complete(east.lease("second"), lambda _: True)
    root.until_state("completed", job)
    assert root.job(job).result is True
    assert root.credit() == {"alone": 1, "first": 1, "second": 1}
    assert root.problems() == east.problems() == []


def test_budgets_are_shared_by_all_leaves(root, east, west):
    (job,) = root.submit(max_attempts=3)
    for attempt in (1, 2):
        (lease,) = east.lease("e")
        assert lease.attempt == attempt
        east.call("fail_job", lease.lease_id, "no disk")
    east.call("drain_node", "e")
    summary = "SELECT state, attempts, error FROM fairsched.jobs"
    wait_until(lambda: root.rows(summary) == [("ready", 2, "no disk")], "the job to come back")

    (lease,) = west.lease("w")
    assert lease.attempt == 3
    west.call("fail_job", lease.lease_id, "no memory")
    root.until_state("failed", job)
    assert (root.job(job).attempts, root.job(job).error) == (3, "no memory")
    assert root.rows("SELECT DISTINCT strikes FROM fairsched.nodes") == [(0,)]

    root.call("retry_job", job)
    west.complete(west.lease("w"))
    root.until_state("completed", job)
    assert root.problems() == east.problems() == west.problems() == []


def test_a_cancellation_reaches_the_node_and_an_open_one_holds_up_nothing_else(root, east):
    first, second, third = root.submit(3)
    leases = {lease.job_id: lease for lease in east.lease("n", 3)}
    with root.site.connect() as other, other.transaction(force_rollback=True):
        other.execute("SELECT fairsched.cancel_job(%s)", [first])
        east.complete([leases[first], leases[second]])
        root.until_state("completed", second)
        assert root.job(first).state == "leased"
    root.until_state("completed", first)

    root.call("cancel_job", third)
    wait_until(lambda: not east.call("heartbeat", "n"), "the node to lose its lease")
    east.until_holding(0)
    assert root.credit() == {"n": 2}


def test_a_rejection_costs_the_node_its_credit_and_the_job_goes_to_another(root, east):
    (job,) = root.submit()
    east.complete(east.lease("liar"))
    root.until_state("completed", job)
    root.call("reject_result", job, "wrong")

    wait_until(lambda: not root.credit(), "the credit to be taken back")
    assert east.value("SELECT reputation FROM fairsched.nodes") < 50

    def honest_node_has_it():
        assert not east.call("lease_next_job", "liar")
        return east.call("lease_next_job", "honest")

    east.call("register_node", "honest")
    (lease,) = wait_until(honest_node_has_it, "the job to come back")
    assert lease.attempt == 2
    east.complete([lease], lambda _: "right")
    root.until_state("completed", job)
    wait_until(lambda: not root.value("SELECT count(*) FROM fairsched_cluster.rejections"), "no rejections")
    assert (root.job(job).result, root.credit()) == ("right", {"honest": 1})
    assert root.problems() == east.problems() == []


def test_limits_and_checkpoints_cross_to_the_next_leaf(root, east, west):
    expires_at = datetime.now(timezone.utc) + timedelta(hours=1)
    (job,) = root.submit(expires_at=expires_at, max_runtime="2h", lease_duration="3h")
    (lease,) = east.lease("e")
    assert lease.lease_duration == timedelta(hours=2)
    assert east.call("lease_details", lease.lease_id)[0].ends_at == expires_at

    east.call("save_progress", lease.lease_id, 0.25, Jsonb({"row": 25}))
    wait_until(lambda: root.job(job).progress == 0.25, "the progress to reach the root")
    east.call("save_progress", lease.lease_id, 0.5, Jsonb({"row": 50}))
    east.call("unregister_node", "e")

    (lease,) = west.lease("w")
    (details,) = west.call("lease_details", lease.lease_id)
    assert (details.progress, details.checkpoint) == (0.5, {"row": 50})
    west.complete([lease])
    root.until_state("completed", job)
    assert root.problems() == east.problems() == west.problems() == []


def test_a_dependant_gets_its_inputs_on_another_leaf(root, east, west):
    parts = root.submit(2)
    (total,) = root.submit(after_jobs=parts)
    leases = east.lease("e", 2)
    east.call("drain_node", "e")
    east.complete(leases, lambda lease: lease.payload + 10)

    (lease,) = west.lease("w")
    assert (lease.job_id, west.call("lease_details", lease.lease_id)[0].inputs) == (total, [10, 11])


def test_a_borrowed_dependant_keeps_its_inputs_until_it_starts_over(root, east, west):
    root.call("alter_queue", "default", max_hold="100ms")
    (part,) = root.submit()
    root.submit(after_jobs=[part], lease_duration="1h")
    east.complete(east.lease("e"), lambda _: "old")
    (lease,) = east.lease("e")
    east.call("save_progress", lease.lease_id, 0.5, Jsonb("from old"))
    east.call("drain_node", "e")
    root.call("reject_result", part)
    west.complete(west.lease("w"), lambda _: "new")
    root.until_state("completed", part)
    assert east.call("lease_details", lease.lease_id)[0].inputs == ["old"]

    east.call("release_job", lease.lease_id)
    (lease,) = west.lease("w")
    (details,) = west.call("lease_details", lease.lease_id)
    assert (details.inputs, details.checkpoint) == (["new"], None)
    assert root.problems() == []


def test_max_running_holds_over_all_leaves_and_a_paused_project_lends_nothing(root, east, west):
    root.call("create_project", "few", max_running=3)
    root.submit(10, project="few")
    held = east.lease("e", 3)
    (other,) = root.submit()
    assert [lease.job_id for lease in west.lease("w")] == [other]
    assert west.value("SELECT count(*) FROM fairsched.jobs") == 1

    root.call("pause_project", "few")
    east.complete(held)
    east.until_holding(0)
    (other,) = root.submit()
    east.call("drain_node", "e")
    assert [lease.job_id for lease in west.lease("w")] == [other]
    assert root.problems() == []


def test_the_roots_own_nodes_go_on_beside_a_leaf_which_takes_over_a_quorum_that_they_left(root, east):
    root.call("alter_queue", "default", max_hold="100ms", strategy="first_come")
    (job,) = root.submit(quorum=2)
    root.complete(root.lease("old"))

    def both_have_answered():
        for node in ("a", "b"):
            east.call("register_node", node)
            east.complete(east.call("lease_next_job", node))
        return root.job(job).state == "completed"

    wait_until(both_have_answered, "the quorum")
    root.call("disable_node", "leaf:east")
    root.submit()
    root.complete(root.lease("old"))
    assert root.credit() == {"old": 1, "a": 1, "b": 1}
    assert root.problems() == east.problems() == []


def test_a_project_that_is_failing_on_a_leaf_does_not_keep_the_others_from_it(root, east):
    root.call("create_project", "broken", 1000)
    root.call("submit_jobs", [Jsonb("bad")] * 3000, project="broken", max_attempts=1)
    bad = Effort(0.05, error="no")
    crew = Crew(east.site, dict.fromkeys("abcd", 8),
                lambda _, payload: bad if payload == "bad" else Effort(0))
    with contextlib.closing(crew):
        wait_until(lambda: crew.step() or east.rows("TABLE fairsched.failing_projects"), "a failing project")
        bad = Effort(1000)  # the few that it is lent now never end, and the rest wait on the leaf
        root.submit(50)
        wait_until(lambda: crew.step() or crew.jobs.total() == 50, "the good jobs to be done")
