"""Measures what spot checks cost, and how soon they catch a node that lies one time in ten.

Usage: test/harness/with-installation /usr/bin/python3 test/fleet/spot_checks.py [--help]
"""

import argparse
import random
from statistics import mean, median

from gateway import Gateway
from harness import Server

HONEST = ["honest-0", "honest-1", "honest-2"]
LIES = 0.1
BATCH = 5
STEP = 200  # jobs submitted at a time

FIRST_CAUGHT = """
    SELECT nullif(count(*), 0) FROM fairsched.assignments
    WHERE node_id = 'liar' AND assignment_id <= (
        SELECT min(assignment_id) FROM fairsched.assignments WHERE outcome = 'outvoted')"""
LEASES_PER_JOB = "SELECT count(*)::float8 / count(DISTINCT job_id) FROM fairsched.assignments"
WRONG = "SELECT avg((result <> payload)::integer)::float8 FROM fairsched.jobs"


class Trial:
    """Three honest nodes and the liar, which ask in turn."""

    def __init__(self, gate, spot_check, seed):
        self.gate = gate
        self.chance = random.Random(seed)
        gate.call("alter_queue", "default", spot_check=spot_check)
        gate.register("liar", *HONEST, max_in_flight=BATCH)

    def answer(self, lease):
        return "wrong" if self.chance.random() < LIES else lease.payload

    def step(self):
        self.gate.submit(STEP)
        busy = True
        while busy or self.gate.queue().ready:
            busy = bool(self.gate.complete(self.gate.lease("liar", BATCH), self.answer))
            for node in HONEST:
                busy |= bool(self.gate.work(node, BATCH))

    def reputations(self):
        return self.gate.node("liar").reputation, mean(self.gate.node(node).reputation for node in HONEST)


def measure(server, spot_check, jobs, seed):
    with server.connect(server.create_database()) as db:
        trial = Trial(Gateway(db), spot_check, seed)
        reputations = []
        for _ in range(jobs // STEP):
            trial.step()
            reputations.append(trial.reputations())
        figures = [trial.gate.value(query) for query in (LEASES_PER_JOB, WRONG, FIRST_CAUGHT)]
        return *figures, reputations


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--spot-check", type=float, default=0.1)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()

    with Server() as server:
        leases, wrong, caught, reputations = zip(*(measure(server, options.spot_check, options.jobs, seed)
                                                   for seed in range(options.runs)))
    print(f"extra leases: {mean(leases) - 1:.1%} ({min(leases) - 1:.1%} to {max(leases) - 1:.1%})")
    print(f"wrong results accepted: {mean(wrong):.2%} of all jobs")
    print("the liar's jobs up to the first lie that was caught:", sorted(filter(None, caught)),
          f"and {caught.count(None)} runs in which none was")
    for step, runs in enumerate(zip(*reputations), 1):
        liar, honest = zip(*runs)
        print(f"after {step * STEP:5} jobs: liar {median(liar):3.0f} ({min(liar):.0f} to {max(liar):.0f}),",
              f"honest {median(honest):3.0f}")


if __name__ == "__main__":
    main()
