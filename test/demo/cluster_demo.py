"""Share real work between two leaves, kill one halfway, and check the results."""

import argparse
import contextlib
import sys
import time
from typing import Any

from psycopg.types.json import Jsonb

import primes
from harness import Connection, processes, wait_until
from harness.cluster import start_cluster
from harness.crew import Crew, Effort

NODES = {"east": 12, "west": 4}
JOBS_PER_SECOND = 60
GIVE_UP_AFTER = 120
SETTINGS = {"fairsched.leaf_timeout": "2s", "fairsched.sweep_interval": "200ms"}


def count_primes(_node: str, payload: Any) -> Effort:
    return Effort(0.1, primes.count_block(payload["start"]))


def show(db: Connection, query: str) -> None:
    cursor = db.execute(query)
    table = [[column.name for column in cursor.description or ()],
             *(["" if cell is None else str(cell) for cell in row] for row in cursor)]
    widths = [max(map(len, column)) for column in zip(*table)]
    print(f"\n  {query}\n")
    for row in table:
        print("   ", "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
    print(flush=True)


def work(db: Connection, crews: list[Crew], blocks: range) -> None:
    """Submit these more slowly than the nodes can work, and return once the last is submitted."""
    started = time.monotonic()
    for number, block in enumerate(blocks):
        db.execute("SELECT fairsched.submit_job(%s, stream => 'primes')",
                   [Jsonb({"start": block * primes.BLOCK})])
        while True:
            for crew in crews:
                crew.step()
            if time.monotonic() > started + number / JOBS_PER_SECOND:
                break
            time.sleep(0.005)


def collect(db: Connection, crews: list[Crew], jobs: int) -> list[int]:
    results: list[int] = []
    deadline = time.monotonic() + GIVE_UP_AFTER
    while len(results) < jobs and time.monotonic() < deadline:
        for crew in crews:
            crew.step()
        results += (result for result, in db.execute(
            "SELECT result FROM fairsched.results_in_order('primes', %s)", [len(results)]))
        time.sleep(0.01)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=600, help="blocks of numbers (default: %(default)s)")
    jobs = parser.parse_args().jobs
    if jobs < 2:
        parser.error("--jobs must be at least 2")
    processes.exit_on_signals()

    print("Starting a root and two leaves.", flush=True)
    with start_cluster(list(NODES), SETTINGS) as (root, *leaves), contextlib.ExitStack() as stack:
        db = stack.enter_context(root.connect())
        crews = [Crew(leaf, {f"{leaf.name}-{i}": 1 for i in range(NODES[leaf.name])}, count_primes)
                 for leaf in leaves]
        for crew in crews:
            stack.callback(crew.close)

        print(f"East has {NODES['east']} nodes and west has {NODES['west']}.  They count primes.", flush=True)
        work(db, crews, range(jobs // 2))
        show(db, "SELECT nodes, jobs, round(jain_by_weight::numeric, 3) AS jain, verdict"
                 " FROM fairsched_cluster.fairness_summary")

        print("Killing west, with whatever it holds.", flush=True)
        leaves[1].server.stop("immediate")
        work(db, crews, range(jobs // 2, jobs))
        results = collect(db, crews, jobs)
        show(db, "SELECT leaf, state, answered, nodes, borrowed FROM fairsched_cluster.leaf_status")
        [(again,)] = db.execute("SELECT count(*) FROM fairsched.assignments WHERE error LIKE '%silent'")
        print(f"The root took {again} jobs back from west, for east.  Starting west again.", flush=True)

        leaves[1].server.start()
        with leaves[1].connect() as west:
            wait_until(lambda: not west.execute("TABLE fairsched_cluster.borrowed").rowcount, "its relay")
        show(db, "SELECT leaf, sum(completed) AS completed FROM fairsched_cluster.node_usage"
                 " GROUP BY 1 ORDER BY 1")
        [(credited,)] = db.execute("SELECT sum(completed) FROM fairsched_cluster.node_usage")

    if results != primes.count_serially(jobs) or credited != jobs:
        print(f"WRONG: {len(results)} results of {jobs}, and {credited} credited.", file=sys.stderr)
        return 1
    print(f"There are {sum(results):,} primes below {jobs * primes.BLOCK:,}.\n"
          f"All {jobs} results came in order, agree with a serial count, and are credited once.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
