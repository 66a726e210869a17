"""Nodes, submitters and the sweeper race over a few jobs, in transactions that linger and roll back."""

import random
import time

import pytest

from harness import wait_until

SETTINGS = {"fairsched.sweep_interval": "20ms", "fairsched.strategy": "first_come",
            "fairsched.retry_backoff": "2ms", "fairsched.lease_duration": "10min",
            "fairsched.quarantine_after": 0, "fairsched.max_hold": 0}

NODES = list("abcde")
CALLS = 150


def in_transaction(gate, chance, function, *values):
    """One call, so it may neither deadlock nor fail to serialize."""
    if chance.random() < 0.5:
        return gate.call(function, *values)
    with gate.db.transaction(force_rollback=chance.random() < 0.2):
        rows = gate.call(function, *values)
        time.sleep(chance.choice([0, 0, 0.002, 0.03]))
        return rows


def act_as_node(gate, chance, node):
    for _ in range(CALLS):
        held = [lease.lease_id for lease in gate.call("held_leases", node)]
        calls = [("lease_jobs", node, 3)]
        if held:
            calls += [("heartbeat", node), ("complete_jobs", held), ("complete_job", held[0], "1"),
                      ("fail_job", held[-1]), ("release_job", held[-1])]
        in_transaction(gate, chance, *chance.choice(calls))


def act_as_submitter(gate, chance, stream):
    for _ in range(CALLS // 10):
        jobs = gate.submit(3, stream=stream, quorum=chance.choice([1, 2, 3]))
        for _ in range(8):
            in_transaction(gate, chance, chance.choice(["cancel_job", "retry_job", "reject_result"]),
                           chance.choice(jobs))
            assert gate.call("check_invariants") == []
        in_transaction(gate, chance, *chance.choice([("sweep",), ("drop_stream", stream)]))


@pytest.mark.parametrize("seed", [1, 2])
def test_every_job_finishes_and_every_slot_comes_back(gate, another, pool, seed):
    gate.register(*NODES)
    actors = [(act_as_node, node) for node in NODES] + [(act_as_submitter, "s"), (act_as_submitter, "t")]
    acting = [pool.submit(act, another(), random.Random(f"{seed} {name}"), name) for act, name in actors]
    for running in acting:
        running.result()

    def drained():
        for node in NODES:
            gate.complete(gate.call("held_leases", node) + gate.lease(node, 4), lambda lease: 1)
        return (set(gate.states()) <= {"completed", "failed", "cancelled"}
                and not any(gate.node(node).in_flight for node in NODES))

    wait_until(drained)
    assert gate.value("SELECT count(*) FROM fairsched.assignments WHERE outcome = 'cancelled'") > 0
    assert gate.value("SELECT count(*) FROM fairsched.assignments WHERE outcome = 'pending'") == 0
