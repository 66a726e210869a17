"""Who gets the work.  Nodes ask in a seeded order and not by the clock, so a slow host changes nothing."""

import random
import re
from collections import Counter
from datetime import timedelta

import pytest

from analytics.reference import jain
from harness import wait_until

# Weights then stay as they were declared.
SETTINGS = {"fairsched.reputation_influence": 0}

WEIGHTS = {"greedy": 1, **{f"modest-{i}": 2 ** (i % 3) for i in range(6)}}


def share_mixed_costs(gate, jobs):
    """Jain's index of the job counts and of the costs, each over weight."""
    for node, weight in WEIGHTS.items():
        gate.register(node, capacity=weight)
        gate.lease(node)

    chance = random.Random(1)
    counts, costs = Counter(), Counter()
    for _ in range(jobs):
        # Dear jobs come when the greedy node is first in line, so that even counts and even costs differ.
        its_turn = gate.call("explain_lease", "greedy")[0].place_in_line == 1
        cost = chance.choice([3, 5] if its_turn else [0.5, 1, 2])
        gate.submit(cost=cost)
        askers = (node for _ in range(1000) for node in ["greedy", *chance.sample(list(WEIGHTS), 7)])
        taker = next(node for node in askers if gate.work(node))
        gate.lease(taker)
        counts[taker] += 1
        costs[taker] += cost
    print(counts, costs)
    return [jain([tally[node] / weight for node, weight in WEIGHTS.items()]) for tally in (counts, costs)]


def test_weighted_round_robin_shares_job_counts_by_weight(server, gate):
    server.configure({"fairsched.strategy": "weighted_round_robin"})
    by_count, by_cost = share_mixed_costs(gate, 300)
    assert by_count >= 0.98 > by_cost


def test_balanced_shares_cost_by_weight(gate):
    by_count, by_cost = share_mixed_costs(gate, 500)
    assert by_cost >= 0.98 > by_count


@pytest.mark.parametrize("strategy", ["balanced", "weighted_round_robin"])
def test_nobody_is_refused_when_there_is_enough_for_all(server, gate, strategy):
    server.configure({"fairsched.strategy": strategy})
    slots = {"greedy": 64, **{f"modest-{i}": 2 for i in range(30)}}
    for node, count in slots.items():
        gate.register(node, max_in_flight=count)
        assert not gate.lease(node)

    # Each time there is just one job for every free slot, however much the greedy node has had.
    gate.submit(sum(slots.values()))
    for node in ["greedy"] * 10 + random.Random(1).choices(list(slots), k=100):
        assert len(gate.work(node, slots[node])) == slots[node]
        gate.submit(slots[node])


def test_a_lone_node_is_never_kept_from_a_job(server, gate):
    server.configure({"fairsched.max_share": 0.3})
    gate.register("lone")
    for cost in random.Random(1).choices([0.01, 1, 1000], k=200):
        assert not gate.lease("lone")
        jobs = gate.submit(cost=cost)
        assert [lease.job_id for lease in gate.work("lone")] == jobs


@pytest.mark.parametrize("max_share, least, most", [(0.3, 0.25, 0.35), (1, 0.8, 1)])
def test_max_share_bounds_a_fast_node_under_a_backlog(server, gate, max_share, least, most):
    server.configure({"fairsched.max_share": max_share})
    slow = [f"slow-{i}" for i in range(10)]
    gate.register("fast", max_in_flight=4)
    gate.register(*slow, max_in_flight=1)
    gate.submit(1000)

    tally = Counter()
    while tally.total() < 600:
        for node in slow:
            tally[node] += len(gate.work(node))
            tally["fast"] += len(gate.work("fast", 4)) + len(gate.work("fast", 4))
    assert least <= tally["fast"] / tally.total()
    assert max(tally.values()) / tally.total() <= most


def test_a_node_that_vanishes_delays_a_job_by_max_hold_at_most(server, gate):
    max_hold = timedelta(seconds=1)
    server.configure({"fairsched.max_hold": "1s"})
    gate.register("eager")
    gate.register("ghost", capacity=16)
    gate.submit(4)
    gate.work("eager", 4)

    def hold_a_job():
        """On a stalled host the place may lapse first, which proves nothing."""
        gate.lease("ghost")
        gate.submit()
        return not gate.work("eager")

    wait_until(hold_a_job, "a job to be held for the ghost")
    held_since = gate.value("SELECT clock_timestamp()")

    def granted():
        asked_at = gate.value("SELECT clock_timestamp()")
        leases = gate.lease("eager")
        assert leases or asked_at < held_since + max_hold
        return leases

    wait_until(granted, "the hold to end")


def test_log_assignments_gives_every_grant_with_its_reasons(server, gate):
    gate.register("quiet", "logged", capacity=2)
    gate.submit(4)
    gate.work("quiet")
    server.configure({"fairsched.log_assignments": "on"})
    gate.work("logged", 4)

    logged = re.findall(r'LOG:  fairsched: job (\d+) of queue "default" leased to node "(\w+)"\n'
                        r".*DETAIL: .* reason=(\w+) weight=(\S+) .* place_in_line=(\d+)", server.log())
    assert len(logged) == 3
    assert logged == gate.rows("""
        SELECT job_id::text, node_id, reason, weight::text, place_in_line::text FROM fairsched.assignments
        WHERE node_id = 'logged' ORDER BY assignment_id""")
