#!/usr/bin/python3 -B
"""Measure fairsched beside other queues.  Run it with "make bench".

Each measure has a server of its own, with fsync, autovacuum and the sweeper on, where its contenders take
turns.  Unless stated, pgbench drives 4 clients with prepared statements, 100-byte payloads and 400 nodes.
Where jobs a second are compared, they come from four projects and cost from 0.1 to 10.
A figure is the median of the rounds, with the lowest and highest in brackets.  With six rounds or more,
a ratio also has its 95% confidence interval.  Every round follows a checkpoint, so the shorter it is, the
more full-page images weigh in its WAL and its rate.

The exit status is 1 if a target was missed, and 2 if the work counted was not really done.
"""

import argparse
import dataclasses
import os
import sys
import time
from collections.abc import Callable, Iterator

import against
import batches
import busy_fleet
import companions
import dependencies
import expiry
import gateways
import large_fleet
import latency
import leaves
import long_stream
import node_clients
import projects
import soak
import stragglers
import throughput
from figures import Line
from rig import Options, RanDry, Unsound

Measure = Callable[[Options], Iterator[Line]]

USUAL: list[Measure] = [
    throughput.single, throughput.batch, throughput.combined, throughput.submit, node_clients.graphile,
    throughput.strategies, throughput.patience, large_fleet.refusal, throughput.scale, projects.projects,
    throughput.snapshot, large_fleet.memory,
    latency.latency, latency.wake, busy_fleet.heartbeats, large_fleet.scarce, throughput.clients,
    expiry.expiry, dependencies.dependencies, long_stream.long_stream,
    batches.batches, stragglers.stragglers,
    companions.policy, companions.analytics,
    leaves.leaves, gateways.gateway]
LONG: list[Measure] = [soak.soak, busy_fleet.heartbeat_wal, busy_fleet.whole_fleet]
MEASURES: dict[str, Measure] = {measure.__name__: measure for measure in [*USUAL, *LONG]}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> tuple[list[Measure], Options]:
    listing = "".join(f"\n  {name:<14}{measure.__doc__}" for name, measure in MEASURES.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"measures:{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measures", nargs="*", metavar="MEASURE",
                        help="by default, all but soak, heartbeat_wal and whole_fleet")
    parser.add_argument("--rounds", type=positive, help="for each contender (3, or 6 with --against)")
    parser.add_argument("--seconds", type=positive, help="of each round (10, or 4 with --against)")
    parser.add_argument("--against", metavar="COMMIT", default="",
                        help="compare with this commit instead, in single, combined, batch and refusal")
    parser.add_argument("--soak-seconds", type=positive, help="of the soak (600)")
    parser.add_argument("--fleet-seconds", type=positive, default=300,
                        help="of heartbeat_wal and whole_fleet (300)")
    parser.add_argument("--quick", action="store_true", help="a mere check: tiny sizes, no fsync")
    arguments = parser.parse_intermixed_args()

    if arguments.against and not against.is_commit(arguments.against):
        parser.error(f'no commit is called "{arguments.against}"')
    usual = against.MEASURES if arguments.against else USUAL
    known = {measure.__name__: measure for measure in usual} if arguments.against else MEASURES
    for name in arguments.measures:
        if name not in known:
            parser.error(f'no measure is called "{name}"; choose from {", ".join(known)}')

    rounds, seconds = (6, 4) if arguments.against else (3, 10)
    rounds, soak_seconds = (1, 3) if arguments.quick else (rounds, 600)
    options = Options(arguments.rounds or rounds, arguments.seconds or seconds,
                      arguments.soak_seconds or soak_seconds, arguments.quick, arguments.against,
                      arguments.fleet_seconds)
    return [known[name] for name in arguments.measures] or usual, options


def take(measure: Measure, options: Options) -> bool:
    """Print a measure's figures as they come, and return whether they meet their targets."""
    met = True
    try:
        for line in measure(options):
            print(dataclasses.replace(line, target="") if options.quick else line, flush=True)
            met &= line.met
    except RanDry as reason:
        print(f"  {reason}: starting again with twice the backlog", flush=True)
        return take(measure, dataclasses.replace(options, stock=2 * options.stock))
    return met or options.quick


def main() -> int:
    measures, options = parse_arguments()
    print("A quick check: these figures mean nothing, and no target is judged." if options.quick else
          f"Rounds: {options.rounds} of {options.seconds} s.  Cores: {os.cpu_count()}.  "
          f"Load before the start: {os.getloadavg()[0]:.1f}.")

    start = time.monotonic()
    missed = []
    for measure in measures:
        print(f"\n[{time.monotonic() - start:.0f} s] {measure.__name__}: {measure.__doc__}", flush=True)
        try:
            if not take(measure, options):
                missed.append(measure.__name__)
        except Unsound as complaint:
            print(f"{measure.__name__} is UNSOUND: {complaint}", file=sys.stderr)
            return 2

    print(f"\nTook {time.monotonic() - start:.0f} s.", *([f"Missed: {', '.join(missed)}."] if missed else []))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
