"""This checkout beside an earlier commit, each on a server of its own."""

import contextlib
import functools
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial

from figures import Line, alternate, ratio, spread
from harness import CHECKOUT, Installation
from harness.postgres import FRESH_MAKE, Postgres
from large_fleet import call_round, seated_fleet
from queues import BATCH, BATCHED, COMBINED, SINGLE, Fairsched, Workload
from rig import FLEET, Options, Rig
from throughput import BATCH_CEILING, SINGLE_CEILING, compare, fresh_round

OURS = "checkout"


def is_commit(name: str) -> bool:
    return subprocess.call(["git", "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}"],
                           cwd=CHECKOUT, stdout=subprocess.DEVNULL) == 0


@functools.cache
def installation_of(commit: str) -> Installation:
    """Built by its own Makefile, for the same PostgreSQL and with the same COPT."""
    installation = Installation.create(Postgres(), with_extension=False)
    source = installation.root / "source"
    source.mkdir()
    subprocess.run(["tar", "--extract", "--directory", source], check=True,
                   input=subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT))
    subprocess.run([*FRESH_MAKE, f"--jobs={os.cpu_count()}", f"--directory={source}", "install",
                    f"PG_CONFIG={installation.postgres.pg_config}", f"DESTDIR={installation.root}"],
                   check=True)
    return installation


@contextlib.contextmanager
def rigs(options: Options) -> Iterator[dict[str, Rig]]:
    with (Rig.start(options) as ours,
          Rig.start(options, installation=installation_of(options.against)) as theirs):
        yield {OURS: ours, f"at {options.against}": theirs}


def jobs(options: Options, workload: Workload, backlog: int) -> Iterator[Line]:
    with rigs(options) as both:
        yield from compare(options, {name: partial(fresh_round, rig, Fairsched, workload, backlog)
                                     for name, rig in both.items()}, None)


def single(options: Options) -> Iterator[Line]:
    """lease, then complete, as two transactions"""
    return jobs(options, SINGLE, options.backlog(SINGLE_CEILING))


def combined(options: Options) -> Iterator[Line]:
    """complete and lease the next in one statement"""
    return jobs(options, COMBINED, options.backlog(2 * SINGLE_CEILING))


def batch(options: Options) -> Iterator[Line]:
    """lease, then complete, 100 jobs at a time"""
    return jobs(options, BATCHED, options.backlog(BATCH_CEILING, BATCH))


def refusal(options: Options) -> Iterator[Line]:
    """400,000 nodes asking an empty queue"""
    with rigs(options) as both, contextlib.ExitStack() as stack:
        fleets = {name: stack.enter_context(seated_fleet(rig, options.scaled(FLEET)))
                  for name, rig in both.items()}
        results = alternate(options.rounds, {name: partial(call_round, fleet, "ask")
                                             for name, fleet in fleets.items()})
    for name, rates in results.items():
        yield Line(name, spread(rates, "refusals/s"))
    ours, theirs = results.values()
    yield ratio(" / ".join(results), ours, theirs)


MEASURES: list[Callable[[Options], Iterator[Line]]] = [single, combined, batch, refusal]
