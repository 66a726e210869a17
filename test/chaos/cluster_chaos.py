"""Kills a root and its leaves, and cuts the links between them, under load.  Then checks every job.

The seed fixes the choices of the submitter, the nodes and the blows, but not how they interleave.
"""

import argparse
import contextlib
import itertools
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from harness import Connection, wait_until
from harness.cluster import Link, Site, start_cluster
from harness.crew import Crew, Effort
from harness.processes import exit_on_signals

LEAVES = ("east", "west")
SETTINGS = {
    "shared_buffers": "16MB",
    "fairsched.max_nodes": 1000,
    "fairsched.relay_interval": "20ms",
    "fairsched.sweep_interval": "200ms",
    "fairsched.lease_duration": "1s",
    "fairsched.outage_grace": "100ms",
    "fairsched.max_hold": "200ms",
    "fairsched.retry_backoff": "10ms",
    "fairsched.quarantine_after": 0,
    "fairsched.max_attempts": 1000,
    "fairsched.max_expiries": 1000,
}
STREAM_BATCH = 5
STREAM_BATCHES = 8
MAX_UNFINISHED = 100
JOBS_BETWEEN_BLOWS = 30


def rows(db: Connection, query: str, *values: object) -> list[tuple[Any, ...]]:
    return db.execute(query, values or None).fetchall()


def ask(site: Site, query: str) -> list[tuple[Any, ...]]:
    with site.connect() as db:
        return rows(db, query)


def link_of(leaf: Site) -> Link:
    assert leaf.link is not None
    return leaf.link


class Submitter:
    """Sends each thing until it is acknowledged, and reads its streams in order meanwhile."""

    def __init__(self, root: Site, seed: int) -> None:
        self.acknowledged: dict[int, int] = {}  # payloads, by job
        self.may_be_cancelled: set[int] = set()
        self.streams: dict[str, list[int]] = {}  # payloads
        self.results: dict[str, list[tuple[Any, ...]]] = {}  # as they were read
        self._root = root
        self._db: Connection | None = None
        self._chance = random.Random(seed)
        self._numbers = itertools.count()
        self._singles: list[int] = []

    def run(self, over: threading.Event) -> None:
        for number in itertools.count():
            for _ in range(STREAM_BATCHES):
                self._add_to_stream(f"stream-{number}")
                self._add_single()
                self._meddle()
                while not over.wait(0.02) and self.read() > MAX_UNFINISHED:
                    pass
            self._call("SELECT fairsched.close_stream(%s)", f"stream-{number}")
            if over.is_set():
                return

    def read(self) -> int:
        """Returns how many results are still to come."""
        for stream, results in self.results.items():
            if len(results) < len(self.streams[stream]):
                results += self._call("SELECT stream_index, state, result"
                                      " FROM fairsched.results_in_order(%s, %s)", stream, len(results))
        return sum(len(self.streams[stream]) - len(results) for stream, results in self.results.items())

    def _call(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        while True:
            try:
                self._db = self._db or self._root.connect()
                return rows(self._db, query, *values)
            except psycopg.OperationalError:
                self._db = None
                time.sleep(0.02)

    def _add_to_stream(self, stream: str) -> None:
        sent = self.streams.setdefault(stream, [])
        self.results.setdefault(stream, [])
        payloads = list(itertools.islice(self._numbers, STREAM_BATCH))
        jobs = self._call("SELECT job_id FROM fairsched.submit_jobs(%s, stream => %s, first_index => %s)",
                          list(map(Jsonb, payloads)), stream, len(sent))
        self.acknowledged.update(zip((job for job, in jobs), payloads, strict=True))
        sent += payloads

    def _add_single(self) -> None:
        payload = next(self._numbers)
        [(job,)] = self._call("SELECT fairsched.submit_job(%s, quorum => %s, idempotency_key => %s)",
                              Jsonb(payload), self._chance.choice([1, 2]), str(payload))
        self.acknowledged[job] = payload
        self._singles.append(job)

    def _meddle(self) -> None:
        job = self._chance.choice(self._singles[-10:])
        if self._chance.random() < 0.2:
            self.may_be_cancelled.add(job)
            self._call("SELECT fairsched.cancel_job(%s)", job)
        elif self._chance.random() < 0.3:
            self._call("SELECT fairsched.reject_result(%s)", job)


class Run:
    def __init__(self, sites: Sequence[Site], seed: int) -> None:
        self.root, *self.leaves = sites
        self.chance = random.Random(seed)
        self.submitter = Submitter(self.root, seed)
        self.crews = [Crew(leaf, {f"{leaf.name}-{i}": 2 for i in range(4)}, self._work)
                      for leaf in self.leaves]
        self.blows: Counter[str] = Counter()
        self._luck = random.Random(seed)
        self._vanished: Crew | None = None

    def _work(self, _node: str, payload: int) -> Effort:
        error = "bad luck" if self._luck.random() < 0.05 else None
        return Effort(self._luck.expovariate(20), payload ** 2, error)

    def _keep_working(self, over: threading.Event) -> None:
        while not over.wait(0.01):
            for crew in self.crews:
                if crew is not self._vanished:
                    crew.step()

    def _until_held_by(self, leaf: Site, holds: bool) -> None:
        held = "SELECT in_flight > 0 FROM fairsched.nodes WHERE node_id = %s"
        with self.root.connect() as db:
            wait_until(lambda: rows(db, held, f"leaf:{leaf.name}") == [(holds,)], f"{leaf.name}'s leases")

    def _until_given_up(self, leaf: Site) -> None:
        """The others may be given up too, which must do no harm."""
        self.root.server.configure({"fairsched.leaf_timeout": "500ms"})
        self._until_held_by(leaf, False)
        self.root.server.reset_configuration()

    def kill_root(self, _leaf: Site) -> None:
        self.root.server.restart("immediate")

    def kill_leaf(self, leaf: Site) -> None:
        leaf.server.restart("immediate")

    def kill_leaf_for_long(self, leaf: Site) -> None:
        leaf.server.stop("immediate")
        self._until_given_up(leaf)
        leaf.server.start()

    def cut_link_for_long(self, leaf: Site) -> None:
        link_of(leaf).cut()
        self._until_given_up(leaf)
        link_of(leaf).mend()

    def lose_replies(self, leaf: Site) -> None:
        for query, reply in ((b"take_back", b""), (b"lend", b"default")):
            link = link_of(leaf)
            lost = link.replies_lost
            link.lose_reply(query, reply)
            wait_until(lambda: link.replies_lost > lost, "a reply to be lost")

    def lose_nodes(self, leaf: Site) -> None:
        self._vanished = self.crews[self.leaves.index(leaf)]
        self._until_held_by(leaf, False)
        self._vanished = None

    def _schedule(self) -> Iterator[Callable[[Site], None]]:
        """Every kind comes once in each round."""
        kinds = [self.kill_root, self.kill_leaf, self.kill_leaf_for_long, self.cut_link_for_long,
                 self.lose_replies, self.lose_nodes]
        while True:
            yield from self.chance.sample(kinds, len(kinds))

    def play(self, blows: int) -> None:
        submitted, finished = threading.Event(), threading.Event()
        with ThreadPoolExecutor(2) as pool, contextlib.ExitStack() as stack:
            stack.callback(finished.set)
            stack.callback(submitted.set)
            working = pool.submit(self._keep_working, finished)
            submitting = pool.submit(self.submitter.run, submitted)
            for blow in itertools.islice(self._schedule(), blows):
                leaf = self.chance.choice(self.leaves)
                jobs = self.crews[self.leaves.index(leaf)].jobs
                goal = jobs.total() + JOBS_BETWEEN_BLOWS
                wait_until(lambda: working.done() or submitting.done() or jobs.copy().total() >= goal, "work")
                self._until_held_by(leaf, True)
                blow(leaf)
                self.blows[blow.__name__] += 1
            submitted.set()
            submitting.result()
            wait_until(lambda: working.done() or self._is_settled(), "every job to finish", interval=0.2)
            finished.set()
            working.result()
        self.submitter.read()

    def _is_settled(self) -> bool:
        return (not ask(self.root, "SELECT 1 FROM fairsched.jobs WHERE finished_at IS NULL"
                                   " UNION ALL SELECT 1 FROM fairsched_cluster.rejections")
                and not any(ask(leaf, "SELECT 1 FROM fairsched_cluster.borrowed") for leaf in self.leaves))

    def problems(self) -> Iterator[str]:
        submitter = self.submitter
        jobs = {job: rest for job, *rest in ask(
            self.root, "SELECT job_id, state, result, quorum FROM fairsched.jobs")}
        credits = Counter(job for leaf in self.leaves for job, in ask(
            leaf, "SELECT job_id FROM fairsched.assignments WHERE outcome = 'completed'"))

        if jobs.keys() != submitter.acknowledged.keys():
            yield f"lost or doubled: jobs {sorted(jobs.keys() ^ submitter.acknowledged.keys())}"
        for job, (state, result, quorum) in jobs.items():
            is_right = (state, result) == ("completed", submitter.acknowledged.get(job, 0) ** 2)
            if not is_right and not (state == "cancelled" and job in submitter.may_be_cancelled):
                yield f"job {job} is {state}, with the result {result}"
            if credits[job] != (quorum if state == "completed" else 0):
                yield f"job {job} is {state}, and is credited {credits[job]} times"
        for stream, payloads in submitter.streams.items():
            if submitter.results[stream] != [(i, "completed", x ** 2) for i, x in enumerate(payloads)]:
                yield f"{stream} was not read whole and in order"

        [(usage,)] = ask(self.root, "SELECT sum(completed) FROM fairsched_cluster.node_usage")
        if usage != credits.total():
            yield f"node_usage has {usage} completions, and the logs have {credits.total()}"
        for site in (self.root, *self.leaves):
            for row in ask(site, "SELECT * FROM fairsched.check_invariants()"):
                yield f"{site.name}: {row}"
            if "terminated by signal" in site.server.log():
                yield f"a process of {site.name} crashed"

    def summary(self) -> str:
        disowned = "SELECT count(*) FROM fairsched.assignments WHERE error LIKE 'the root had taken%'"
        return (f"{len(self.submitter.acknowledged)} jobs and {len(self.submitter.streams)} streams; "
                f"{sum(ask(leaf, disowned)[0][0] for leaf in self.leaves)} results came too late.  Blows: "
                + ", ".join(f"{name} {count}" for name, count in sorted(self.blows.items())))


@contextlib.contextmanager
def played(blows: int, seed: int) -> Iterator[Run]:
    with start_cluster(LEAVES, SETTINGS, linked=True) as sites:
        run = Run(sites, seed)
        try:
            run.play(blows)
        except Exception:
            for site in sites:
                print(f"-- {site.name}\n{site.server.log()[-4000:]}", file=sys.stderr)
            raise
        yield run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blows", type=int, default=120, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=random.randrange(2 ** 32))
    options = parser.parse_args()
    exit_on_signals()

    print(f"Seed {options.seed}.", flush=True)
    with played(options.blows, options.seed) as run:
        problems = list(run.problems())
        print(run.summary(), *problems or ["No problems."], sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
