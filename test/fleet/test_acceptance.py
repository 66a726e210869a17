"""Three greedy nodes among thirty modest ones, in real time and with every setting at its default."""

import random
import threading
import time

from analytics import fleets
from analytics.reference import jain

JOBS = 2500
JOB_GAP = 0.01
CATCH_UP = 0.05

WAITS = """SELECT percentile_cont('{0.5, 0.99}'::float8[]) WITHIN GROUP (ORDER BY date_part('epoch', waited))
           FROM fairsched.assignments"""


def work_until(over, node, gate):
    chance = random.Random(node.name)
    while not over.wait(chance.uniform(*node.gap)):
        node.jobs += len(gate.work(node.name, node.slots))


def submit_steadily(db):
    """A host that stalls makes the run longer.  Catching up would make a burst, which is another scenario."""
    due = time.monotonic()
    for _ in range(JOBS):
        time.sleep(max(0, due - time.monotonic()))
        fleets.submit(db, 1)
        due = max(due + JOB_GAP, time.monotonic() - CATCH_UP)


def test_greedy_nodes_get_their_due_and_no_more(gate, another, pool):
    greedy = fleets.greedy(3)
    fleet = greedy + fleets.modest(30)
    for node in fleet:
        gate.register(node.name, capacity=node.weight, max_in_flight=node.slots)

    over = threading.Event()
    gates = [another() for _ in fleet]
    running = [pool.submit(work_until, over, node, its_gate) for node, its_gate in zip(fleet, gates)]
    start = time.monotonic()
    try:
        submit_steadily(gate.db)
    finally:
        over.set()
    seconds = time.monotonic() - start
    for node in running:
        node.result()

    done = gate.states()["completed"]
    assert done == sum(node.jobs for node in fleet)
    due_per_weight = done / sum(node.weight for node in fleet)
    index = jain([node.jobs / node.weight for node in fleet])
    greed = max(node.jobs / (node.weight * due_per_weight) for node in greedy)
    print(f"Jain's index {index:.4f}; the greediest got {greed:.2f} times its due; {done} of {JOBS} jobs",
          f"done in {seconds:.1f} s;", "waits of {:.2f} s (p50), {:.2f} s (p99)".format(*gate.value(WAITS)))

    assert index >= 0.98
    assert greed <= 1.2
    assert done >= 0.96 * JOBS
