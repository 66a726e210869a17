"""Jobs wait for busy nodes that are owed them, and accounts share as one."""

from collections import Counter
from datetime import timedelta

import pytest
from pytest import approx

from harness import wait_until

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.reputation_influence": 0, "fairsched.cooldown": 0,
            "fairsched.lease_duration": "1h", "fairsched.max_hold": "10min", "fairsched.max_wait": "1min"}


def explain(gate, node):
    (explanation,) = gate.call("explain_lease", node)
    return explanation


def batch_with_a_busy_node(gate, patience, jobs=20):
    """Returns the small node's lease, and what the large one could take while that was held."""
    gate.call("alter_queue", "default", patience=patience)
    gate.register("small", max_in_flight=1)
    gate.register("large", max_in_flight=1000)
    assert not gate.lease("small") and not gate.lease("large")
    gate.submit(jobs)
    return gate.lease("small"), gate.lease("large", jobs)


def test_without_patience_a_large_node_takes_what_the_small_one_has_no_slot_for(gate):
    small, large = batch_with_a_busy_node(gate, timedelta(0))
    assert (len(small), len(large)) == (1, 19)
    assert gate.rows("SELECT 1 AS one FROM fairsched.assignments WHERE held_for_busy") == []


def test_with_patience_jobs_wait_for_the_busy_node_and_the_log_says_so(gate):
    small, large = batch_with_a_busy_node(gate, timedelta(hours=1))
    assert len(large) == approx(10, abs=1)
    assert explain(gate, "large").reason == "not_your_turn" and "busy" in explain(gate, "large").detail

    gate.complete(small)
    (next_job,) = gate.lease("small")
    assert gate.value("SELECT held_for_busy FROM fairsched.assignments WHERE job_id = %s", next_job.job_id)
    assert not gate.value("SELECT held_for_busy FROM fairsched.assignments WHERE job_id = %s",
                          small[0].job_id)


def test_a_waiter_gets_the_held_jobs_when_patience_runs_out(gate):
    _, large = batch_with_a_busy_node(gate, timedelta(seconds=2))
    while len(large) < 19:
        more = gate.lease("large", 20, wait=timedelta(minutes=1))
        assert more
        large += more


def test_nothing_is_held_for_a_node_whose_jobs_outlast_the_patience(gate):
    patience = timedelta(seconds=0.5)
    small, large = batch_with_a_busy_node(gate, patience, jobs=1)
    wait_until(lambda: gate.value("SELECT now() - min(assigned_at) > %s FROM fairsched.assignments",
                                  patience))
    gate.complete(small)
    gate.submit(20)
    assert (len(gate.lease("small")), len(gate.lease("large", 20))) == (1, 19)


def test_a_refusal_with_patience_writes_nothing(gate):
    batch_with_a_busy_node(gate, timedelta(hours=1))
    with gate.db.transaction():
        assert not gate.lease("large")
        assert gate.value("SELECT pg_current_xact_id_if_assigned()") is None


def test_more_than_a_thousand_jobs_can_be_held(gate):
    small = [f"small-{i}" for i in range(200)]
    gate.register(*small, max_in_flight=1, capacity=16)
    gate.register("large", max_in_flight=1000)
    gate.call("alter_queue", "default", patience=timedelta(hours=1))
    assert not any(gate.lease(node) for node in small)
    gate.submit(200)
    assert all(gate.lease(node) for node in small)

    # The rolled-back savepoint leaves the queue unsure of its count.
    with gate.db.transaction():
        gate.submit(2500)
        with gate.db.transaction(force_rollback=True):
            gate.submit()
    assert len(gate.lease("large", 1000)) < 10
    assert explain(gate, "large").owed_ahead > 2400


def shares_of_a_trickle(gate, nodes, jobs=600):
    """Each job goes to whichever node's turn it is.  Returns the jobs of each account."""
    got = Counter()
    ask_all = "SELECT n, lease_id FROM unnest(%s::text[]) n, fairsched.lease_next_job(n)"
    for _ in range(jobs):
        assert not gate.rows(ask_all, list(nodes))
        gate.submit()
        ((node, lease_id),) = wait_until(lambda: gate.rows(ask_all, list(nodes)), "a lease", interval=0)
        gate.call("complete_job", lease_id)
        got[nodes[node]] += 1
    return got


@pytest.fixture
def farm(gate):
    nodes = {f"farm-{i}": "farm" for i in range(20)} | {f"solo-{i}": f"solo-{i}" for i in range(3)}
    for node, account in nodes.items():
        gate.register(node, account=account)
    return nodes


@pytest.mark.parametrize("power, times", [(0, 1), (0.5, 20 ** 0.5), (1, 20)])
def test_an_account_of_twenty_nodes_gets_twenty_to_the_power(gate, farm, power, times):
    gate.call("alter_queue", "default", account_power=power)
    got = shares_of_a_trickle(gate, farm)
    assert got.pop("farm") / (got.total() / 3) == approx(times, rel=0.15)


def test_an_accounts_weight_is_capped_below_min_weight_for_each_node(server, gate, farm):
    server.configure({"fairsched.max_account_weight": 2})
    got = shares_of_a_trickle(gate, farm)
    assert got.pop("farm") / (got.total() / 3) == approx(2, rel=0.15)


def test_a_node_that_changes_account_is_counted_with_the_new_one(gate, farm):
    gate.call("alter_queue", "default", account_power=0)
    shares_of_a_trickle(gate, farm, 20)
    gate.register("farm-0", account="breakaway")
    got = shares_of_a_trickle(gate, farm | {"farm-0": "breakaway"}, 300)
    assert list(got.values()) == approx([60] * 5, abs=10)


def test_a_new_name_does_not_shed_its_accounts_last_job(gate):
    gate.register("honest")
    gate.register("first-name", account="sly")
    shares_of_a_trickle(gate, {"honest": "honest", "first-name": "sly"}, 20)
    gate.call("drain_node", "honest")
    gate.submit(cost=20)
    assert gate.work("first-name")
    gate.call("remove_node", "first-name")

    gate.register("honest")
    gate.register("second-name", account="sly")
    assert shares_of_a_trickle(gate, {"honest": "honest", "second-name": "sly"}, 15) == {"honest": 15}


def test_toggling_capacity_gains_nothing(gate):
    gate.register("honest", "sly")
    got = Counter()
    for _ in range(100):
        gate.register("sly", capacity=0.25)
        gate.lease("sly")
        gate.register("sly", capacity=1)
        got += shares_of_a_trickle(gate, {"honest": "honest", "sly": "sly"}, 1)
    assert got["sly"] <= got["honest"] + 2
