#!/usr/bin/python3 -B
"""What spot checks cost, and how soon they catch a liar.  Run it with test/harness/with-installation.

Ten new nodes, each its own account, work through a backlog.  In each round every node, in a random
order, leases one job and answers it.  One of them gives a wrong answer one time in ten.  The lies and
the order are seeded; which jobs are checked is the server's secret, so the figures vary a little.
"""

import argparse
import math
import random
import statistics
from dataclasses import dataclass

from harness import Connection, Server

LIAR = "liar"
NODES = [LIAR, *(f"honest-{number}" for number in range(1, 10))]
LIE_CHANCE = 0.1

# The right answer to a job is its payload.
ROUND = """
    SELECT count(fairsched.complete_job(lease_id, CASE WHEN node = %s AND %s THEN '"lie"' ELSE payload END))
    FROM unnest(%s::text[]) node, fairsched.lease_next_job(node)"""

LIARS_JOBS = """
    SELECT a.outcome = 'outvoted', j.result = '"lie"'
    FROM fairsched.assignments a JOIN fairsched.jobs j USING (job_id)
    WHERE node_id = %s ORDER BY assignment_id"""

# Leases beyond the first of each job, as a fraction of the jobs, for each tenth of the run.
EXTRA_LEASES = """
    SELECT count(*)::float8 / count(DISTINCT job_id) - 1
    FROM (SELECT job_id, ntile(10) OVER (ORDER BY assignment_id) AS tenth FROM fairsched.assignments) leases
    GROUP BY tenth ORDER BY tenth"""


@dataclass(frozen=True)
class Run:
    early_cost: float
    late_cost: float
    jobs_until_caught: float  # infinite if it never was
    wrong_until_caught: int
    liars_reputation: float
    lowest_honest_reputation: float


def play(db: Connection, spot_check: float, rounds: int, chance: random.Random) -> None:
    db.execute("SELECT fairsched.alter_queue('default', spot_check => %s)", [spot_check])
    db.execute("SELECT fairsched.register_node(node) FROM unnest(%s::text[]) node", [NODES])
    db.execute("SELECT fairsched.submit_job(to_jsonb(i)) FROM generate_series(1, %s::integer) i",
               [(rounds + 10) * len(NODES)])
    for _ in range(rounds):
        db.execute(ROUND, [LIAR, chance.random() < LIE_CHANCE, chance.sample(NODES, len(NODES))])


def judge(db: Connection) -> Run:
    costs = [cost for (cost,) in db.execute(EXTRA_LEASES)]
    jobs = db.execute(LIARS_JOBS, [LIAR]).fetchall()
    caught = next((number for number, (outvoted, _) in enumerate(jobs, 1) if outvoted), None)
    reputations = {row[0]: row[1] for row in db.execute("SELECT node_id, reputation FROM fairsched.nodes")}
    return Run(early_cost=costs[0], late_cost=costs[-1], jobs_until_caught=caught or math.inf,
               wrong_until_caught=sum(bool(wrong) for _, wrong in jobs[:caught]),
               liars_reputation=reputations.pop(LIAR), lowest_honest_reputation=min(reputations.values()))


def measure(server: Server, spot_check: float, rounds: int, seed: int) -> Run:
    database = server.create_database()
    with server.connect(database) as db:
        play(db, spot_check, rounds, random.Random(seed))
        run = judge(db)
    server.drop_database(database)
    return run


def summarise(spot_check: float, runs: list[Run]) -> str:
    waits = sorted(run.jobs_until_caught for run in runs)
    return (f"spot_check {spot_check:g}: "
            f"extra leases {statistics.mean(run.early_cost for run in runs):.1%} in the first tenth, "
            f"{statistics.mean(run.late_cost for run in runs):.1%} in the last\n"
            f"  caught in {sum(map(math.isfinite, waits))} of {len(runs)} runs, "
            f"at its job {statistics.median(waits):g} (median; {waits[0]:g} to {waits[-1]:g}), "
            f"after {statistics.median(run.wrong_until_caught for run in runs):g} wrong results (median)\n"
            f"  final reputation {statistics.median(run.liars_reputation for run in runs):.0f} (median); "
            f"lowest honest {min(run.lowest_honest_reputation for run in runs):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spot-checks", type=float, nargs="+", default=[0.02, 0.1, 0.3])
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=21)
    arguments = parser.parse_args()
    with Server() as server:
        for spot_check in arguments.spot_checks:
            runs = [measure(server, spot_check, arguments.rounds, seed) for seed in range(arguments.runs)]
            print(summarise(spot_check, runs), flush=True)


if __name__ == "__main__":
    main()
