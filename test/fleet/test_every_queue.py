"""A node that names no queue asks all that it qualifies for."""

from collections import Counter
from datetime import timedelta

import psycopg
import pytest
from psycopg.types.json import Jsonb

from harness import wait_until
from harness.buffers import QUIET, assert_level, buffers

SETTINGS = {**QUIET, "fairsched.max_queues": 40, "fairsched.max_wait": "1min", "fairsched.cooldown": 0,
            "fairsched.lease_duration": "1h"}

LONG = timedelta(minutes=1)


def create_queues(gate, count, prefix="queue"):
    return [row.name for row in gate.rows("""SELECT name, fairsched.create_queue(name)
                                             FROM generate_series(1, %s) i, concat(%s::text, i) name""",
                                          count, prefix)]


def create_with_condition(gate, queue, condition):
    gate.rows("SELECT fairsched.create_queue(%s, condition => %s::jsonpath)", queue, condition)


def explain(gate, node):
    (explanation,) = gate.call("explain_lease", node, None)
    return explanation


def test_queues_take_turns_for_each_node(gate):
    queues = ["default", *create_queues(gate, 2)]
    gate.register("a", "b", "c")
    for queue in queues:
        gate.submit(100, queue=queue)
    got = Counter((node, gate.work(node, queues=None)[0].queue) for _ in range(9) for node in "abc")
    assert got == {(node, queue): 3 for node in "abc" for queue in queues}


def test_a_batch_is_divided_among_the_queues_that_have_jobs(gate):
    gate.register("node", max_in_flight=20)
    for queue, jobs in zip(create_queues(gate, 4), (100, 100, 2, 0)):
        gate.submit(jobs, queue=queue)
    lent = Counter(lease.queue for lease in gate.lease("node", 1000, queues=None))
    assert sorted(lent.values()) == [2, 9, 9]
    assert explain(gate, "node").reason == "at_limit"


def test_the_default_is_still_the_default_queue(gate):
    gate.register("node")
    gate.submit(queue=create_queues(gate, 1)[0])
    assert not gate.lease("node") and gate.lease("node", queues=None)


@pytest.mark.parametrize("labels, queues", [
    ({"ram_gb": 16, "gpu": True}, {"large", "gpu"}), ({"ram_gb": 8}, {"large"}),
    ({"ram_gb": 7.9}, set()), ({"ram_gb": "plenty"}, set()), ({}, set())])
def test_a_node_gets_jobs_only_where_its_labels_meet_the_condition(gate, labels, queues):
    create_with_condition(gate, "large", '$.ram_gb >= 8 && !($.os like_regex "dos$")')
    create_with_condition(gate, "gpu", "$.gpu")
    gate.register("node", labels=Jsonb(labels))
    for queue in ("large", "gpu"):
        gate.submit(queue=queue)

    assert explain(gate, "node").would_lease == bool(queues)
    assert {lease.queue for lease in gate.lease("node", 4, queues=None)} == queues
    if not queues:
        assert not gate.lease("node", queues=["large"])
        assert gate.call("explain_lease", "node", "large")[0].reason == "not_eligible"
        gate.call("alter_queue", "large", reset=["condition"])
        assert gate.lease("node", queues=None)


@pytest.mark.parametrize("condition, error", [
    ("$.ram_gb ? (@ >= 8)", psycopg.errors.InvalidParameterValue),
    ("$.gpu == true && $.a > $x", psycopg.errors.InvalidParameterValue),
    (f'$.a == "{"x" * 9000}"', psycopg.errors.ProgramLimitExceeded)],
    ids=["a filter", "a variable", "too long"])
def test_a_condition_that_cannot_work_is_refused(gate, condition, error):
    with pytest.raises(error):
        create_with_condition(gate, "queue", condition)


def test_only_queues_that_lately_had_jobs_get_a_line_or_cost_anything(gate):
    def cost():
        return min(buffers(gate.db, "SELECT FROM fairsched.lease_jobs('node', 1, NULL)") for _ in range(3))

    gate.register("node")
    gate.submit(queue=create_queues(gate, 50)[0])
    assert gate.work("node", queues=None)
    small = cost()
    create_queues(gate, 450, "more")
    assert_level(small, cost())
    assert gate.rows("SELECT queue FROM fairsched.queue_status WHERE nodes_waiting > 0") == [("queue1",)]


def test_every_queue_is_served_when_shared_memory_has_no_room(gate):
    gate.register("node")
    queues = create_queues(gate, 60)
    for queue in queues:
        gate.submit(queue=queue)
    assert sorted(gate.work("node", queues=None)[0].queue for _ in queues) == sorted(queues)


def test_a_transaction_finds_its_own_job_in_a_quiet_queue(gate):
    gate.register("node")
    assert not gate.lease("node", queues=None)
    with gate.db.transaction():
        gate.submit(queue=create_queues(gate, 1)[0])
        assert gate.lease("node", queues=None)


@pytest.mark.parametrize("lively", [0, 3, 30])
def test_a_wait_ends_with_a_job_in_any_queue(gate, another, pool, lively):
    gate.register("node")
    queues = create_queues(gate, 100)
    for queue in queues[:lively]:
        gate.submit(queue=queue)
        assert gate.work("node", queues=[queue])

    waiter = another()
    for queue in (queues[0], queues[29], queues[-1], "new"):
        call = pool.submit(waiter.lease, "node", queues=None, wait=LONG)
        wait_until(lambda: gate.blocked_on(waiter) == ["Extension"])
        gate.call("create_queue", queue, if_not_exists=True)
        gate.submit(queue=queue)
        leases = call.result(timeout=30)
        assert [lease.queue for lease in leases] == [queue] and gate.complete(leases) == [True]


def test_a_wait_outlasts_a_queue_that_is_dropped(gate, another, pool):
    gate.register("node")
    gate.submit(queue=create_queues(gate, 1)[0])
    assert gate.work("node", queues=None)
    waiter = another()
    call = pool.submit(waiter.lease, "node", queues=None, wait=LONG)
    wait_until(lambda: gate.blocked_on(waiter) == ["Extension"])
    gate.call("drop_queue", "queue1")
    gate.db.execute("SELECT fairsched.submit_job('0', run_at => now() + '0.2s')")
    assert call.result(timeout=30)[0].queue == "default"


def test_nodes_that_name_no_queue_share_scarce_jobs(gate):
    (queue,) = create_queues(gate, 1)
    gate.register("loud", "quiet")
    got = Counter()
    for _ in range(40):
        assert not gate.lease("quiet", queues=None)
        gate.submit(queue=queue)
        got.update(node for node in ("loud", "loud", "loud", "quiet") if gate.work(node, queues=None))
    assert got["quiet"] >= 18


def test_explain_names_the_queue_that_says_most(gate):
    gate.register("node")
    assert explain(gate, "node").reason == "no_jobs"
    paused, open_ = create_queues(gate, 2)
    gate.submit(queue=paused)
    gate.call("pause_queue", paused)
    assert explain(gate, "node")[:2] == (False, "paused")
    gate.submit(queue=open_)
    assert explain(gate, "node")[:2] == (True, "ready") and open_ in explain(gate, "node").detail
