"""Share real work under first_come and then balanced, and batches without and then with patience."""

import argparse
import contextlib
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from psycopg.types.json import Jsonb

import chart
import patience
import primes
from harness import CHECKOUT, Connection, Server, processes
from nodes import Node, Stage, make_fleet

STRATEGIES = {
    "first_come": "whoever asks first gets the job",
    "balanced": "a scarce job is held, briefly, for the node whose turn it is",
}
JOBS_PER_SECOND = 50
GIVE_UP_AFTER = 60  # seconds to wait for the results after the last job was due to be submitted
SETTINGS = {
    "fairsched.lease_duration": "2s",
    "fairsched.sweep_interval": "200ms",
    "fairsched.reputation_influence": 0,  # so that the weights on the chart stay put
}


def submit(db: Connection, stage: Stage, jobs: int) -> None:
    """Submit more slowly than the fleet can work, so that jobs are scarce."""
    started = time.monotonic()
    for index in range(jobs):
        if stage.over.wait(started + index / JOBS_PER_SECOND - time.monotonic()):
            return
        db.execute("SELECT fairsched.submit_job(%s, queue => %s, stream => %s)",
                   [Jsonb({"start": index * primes.BLOCK}), stage.queue, stage.queue])
    db.execute("SELECT fairsched.close_stream(%s)", [stage.queue])


@contextlib.contextmanager
def running(server: Server, database: str, stage: Stage, fleet: list[Node],
            jobs: int) -> Iterator[list[Future[None]]]:
    """Keep the submitter and the nodes at work for the length of the block."""
    def run_node(node: Node) -> None:
        with server.connect(database) as db:
            node.register(db)
            node.run(db, stage)

    with server.connect(database) as submitter, ThreadPoolExecutor(len(fleet) + 1) as pool:
        try:
            threads = [pool.submit(run_node, node) for node in fleet]
            yield [*threads, pool.submit(submit, submitter, stage, jobs)]
        finally:
            stage.over.set()


def read_results(db: Connection, stream: str, from_index: int) -> list[int]:
    # The stream exists only once its first job has been submitted.
    if not db.execute("SELECT FROM fairsched.stream_status WHERE stream = %s", [stream]).rowcount:
        return []
    rows = db.execute("SELECT stream_index, state, result, error FROM fairsched.results_in_order(%s, %s)",
                      [stream, from_index]).fetchall()
    for index, state, _, error in rows:
        if state != "completed":
            sys.exit(f"Job {index} ended as {state}: {error}")
    return [result for _, _, result, _ in rows]


def watch(db: Connection, stage: Stage, fleet: list[Node], threads: list[Future[None]],
          jobs: int) -> list[int]:
    """Draw the fleet, and collect the results in order, until all are in."""
    screen = chart.Screen()
    results: list[int] = []
    deadline = time.monotonic() + jobs / JOBS_PER_SECOND + GIVE_UP_AFTER
    while len(results) < jobs:
        time.sleep(0.1)
        for thread in threads:
            if thread.done():
                thread.result()  # raises what the thread raised
        if time.monotonic() > deadline:
            sys.exit(f"Job {len(results)} never finished.")
        results += read_results(db, stage.queue, len(results))
        while not stage.news.empty():
            screen.say("  " + stage.news.get())
        screen.update(chart.draw(fleet), f"  {len(results)} of {jobs} results in order: "
                      f"{sum(results):,} primes below {len(results) * primes.BLOCK:,}")
    screen.say("", *chart.draw(fleet), "")
    return results


def demonstrate(server: Server, strategy: str, expected: list[int], reports: Path) -> str:
    """Run the fleet under one strategy, and return a line that sums it up."""
    print(f"\n{chart.paint(strategy, chart.BOLD)}: {STRATEGIES[strategy]}", flush=True)
    server.configure({"fairsched.strategy": strategy})

    # A database of its own, so that no node carries its recent work over from the other run.
    database = server.create_database(strategy)
    jobs, fleet = len(expected), make_fleet()
    with server.connect(database) as db:
        db.execute("SELECT fairsched.create_queue(%s)", [strategy])
        stage = Stage(queue=strategy, mishaps_at=time.monotonic() + jobs / JOBS_PER_SECOND / 3)
        with running(server, database, stage, fleet, jobs) as threads:
            results = watch(db, stage, fleet, threads, jobs)
        report = chart.write_report(db, strategy, reports)

    if wrong := [index for index in range(jobs) if results[index] != expected[index]]:
        sys.exit(f"{len(wrong)} of {jobs} results differ from the serial computation, from job {wrong[0]}.")
    print(f"  All {jobs} results, in order, equal the serial computation: {sum(results):,} primes.")
    print(f"  Report: {report}")
    return summarise(strategy, fleet)


def summarise(strategy: str, fleet: list[Node]) -> str:
    greedy = [pair for node, pair in zip(fleet, chart.shares_and_dues(fleet)) if "greedy" in node.name]
    share, due = (sum(column) for column in zip(*greedy))
    return (f"{strategy:11}  the greedy nodes took {share:3.0%} and were due {due:.0%}; "
            f"Jain's index {chart.jain_index(fleet):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=500, help="for each strategy (default: %(default)s)")
    parser.add_argument("--reports", type=Path, default=CHECKOUT / "build" / "demo", metavar="DIRECTORY")
    arguments = parser.parse_args()
    if arguments.jobs < JOBS_PER_SECOND:
        parser.error(f"--jobs must be at least {JOBS_PER_SECOND}")

    print(f"{len(make_fleet())} nodes count the primes below {arguments.jobs * primes.BLOCK:,}, "
          f"as a stream of {arguments.jobs} jobs.\n"
          "The greedy ones ask for work every 5 ms, and the others every 0.1 to 0.3 s.", flush=True)
    expected = primes.count_serially(arguments.jobs)
    with Server(SETTINGS) as server:
        summaries = [demonstrate(server, strategy, expected, arguments.reports) for strategy in STRATEGIES]
        print("", patience.INTRODUCTION, sep="\n", flush=True)
        summaries += [patience.demonstrate(server, case, arguments.reports) for case in patience.CASES]
    print("", *summaries, "Jain's index is 1 when every node gets exactly its due.", sep="\n")


if __name__ == "__main__":
    processes.exit_on_signals()
    main()
