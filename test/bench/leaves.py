"""What a leaf's nodes cost its root, and from that, how far a cluster could grow."""

import contextlib
import os
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from figures import Line, alternate, ratio, spread
from harness import Connection, Server, wait_until
from harness.cluster import Site, join, new_site
from queues import BATCH, PAYLOAD, RESULT, SINGLE, Fairsched
from rig import CLIENTS, NODES, ROLE, Options, RanDry, Rig, Run, require, value

SUBMIT = "SELECT FROM fairsched.submit_jobs(array_fill(%s::jsonb, ARRAY[%s::integer]))"
HELD = 100_000
MAX_PART = 0.1  # of a direct job's processor time
MIN_RATE_WHEN_FULL = 0.8
MAX_COST_OF_POLLS = 1.25  # times that of a leaf with one idle node; the rest is noise
CHILDRENS_FAULTS, CHILDRENS_TICKS = 8, slice(13, 15)  # fields of stat()
SHARED_BUFFERS = {"shared_buffers": "1GB"}  # two servers run at once


def stat(process: Path) -> list[str]:
    """From the state on."""
    return (process / "stat").read_text().rpartition(")")[2].split()


def processor_seconds(server: Server) -> float:
    """Of the postmaster and its children.  It starts again if one is reaped meanwhile."""
    postmaster = Path("/proc", (server.data_directory / "postmaster.pid").read_text().split()[0])
    while True:
        before, living = stat(postmaster), 0
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if postmaster.name in (process.name, stat(process)[1]):
                    living += int((process / "schedstat").read_text().split()[0])
        if stat(postmaster)[CHILDRENS_FAULTS] == before[CHILDRENS_FAULTS]:
            return living / 1e9 + sum(map(int, before[CHILDRENS_TICKS])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Cost:
    count: int  # jobs, or calls
    seconds: float
    root_seconds: float  # of processor time

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    @property
    def micros_each(self) -> float:
        return 1e6 * self.root_seconds / self.count


class Pair:
    """A root and one leaf, whose nodes are those of the other measures."""

    def __init__(self, rig: Rig, root: Site, leaf: Site, on_root: Connection, on_leaf: Connection) -> None:
        self.rig, self.root, self.leaf, self.on_root, self.on_leaf = rig, root, leaf, on_root, on_leaf

    @staticmethod
    @contextlib.contextmanager
    def create(root_rig: Rig, leaf_rig: Rig, slots: int) -> Iterator["Pair"]:
        root, leaf = new_site("root", root_rig.server), new_site("leaf", leaf_rig.server)
        join(root, leaf)
        with root.connect() as on_root, leaf.connect() as on_leaf, leaf.connect(ROLE) as nodes:
            on_root.execute("SELECT fairsched.alter_queue('default', lease_duration => '1 day')")
            nodes.execute("SELECT fairsched.register_node(i::text, 1, %s) FROM generate_series(0, %s - 1) i",
                          [slots, NODES])
            yield Pair(leaf_rig, root, leaf, on_root, on_leaf)
        for site in (leaf, root):
            site.server.drop_database(site.database)

    def submit(self, jobs: int) -> None:
        for first in range(0, jobs, 10_000):
            self.on_root.execute(SUBMIT, [PAYLOAD, min(10_000, jobs - first)])

    def hold(self, nodes: list[str], each: int) -> None:
        """Have these nodes lease so many jobs each, and keep them."""
        self.submit(len(nodes) * each)
        ask = """SELECT count(*)
                 FROM fairsched.nodes, fairsched.lease_jobs(node_id, GREATEST(%s - in_flight, 1))
                 WHERE node_id = ANY (%s) AND in_flight < %s"""
        held = "SELECT sum(in_flight) FROM fairsched.nodes"

        def is_full() -> bool:
            self.on_leaf.execute(ask, [each, nodes, each])
            return bool(value(self.on_leaf, held) == len(nodes) * each)

        wait_until(is_full, "the leaf to fill", timeout=600)

    def pgbench(self, script: str, batch: int = 1) -> Run:
        variables = {"nodes": NODES, "batch": batch, "result": RESULT}
        with self.rig.pgbench(self.leaf.database, f"leaf/{script}", variables) as pgbench:
            return pgbench.wait()

    def work(self, batch: int, backlog: int) -> Cost:
        """Counts the jobs whose results the root has, and all that the root did until it had them."""
        self.submit(backlog)
        for db in (self.on_root, self.on_leaf):
            db.execute("VACUUM ANALYZE")
            db.execute("CHECKPOINT")
        used, started = processor_seconds(self.root.server), time.monotonic()
        self.pgbench("work", batch)
        unsent = "SELECT count(*) FROM fairsched_cluster.outbox"
        wait_until(lambda: not value(self.on_leaf, unsent), "the results")
        seconds, used = time.monotonic() - started, processor_seconds(self.root.server) - used

        completed = "SELECT count(*) FROM fairsched.job_results WHERE state = 'completed' AND result = %s"
        jobs = value(self.on_root, completed, RESULT)
        require(0 < jobs == value(self.on_leaf, completed, RESULT), "the root and the leaf disagree")
        if not value(self.on_root, "SELECT EXISTS (SELECT FROM fairsched.ready_jobs)"):
            raise RanDry("the root ran out of jobs")
        return Cost(jobs, seconds, used)


def direct(root: Rig) -> Cost:
    with Fairsched.create(root) as queue:
        queue.prepare(root.options.backlog(20_000))
        used = processor_seconds(root.server)
        with queue.backlog_lasting():
            run = queue.run(SINGLE.script)
            used = processor_seconds(root.server) - used
        queue.require_completed(run.transactions)
        return Cost(run.transactions, run.seconds, used)


def through_leaf(root: Rig, leaf: Rig) -> Cost:
    with Pair.create(root, leaf, CLIENTS) as pair:
        return pair.work(1, root.options.backlog(20_000, 10))


def in_batches(root: Rig, leaf: Rig, held: int) -> Cost:
    with Pair.create(root, leaf, BATCH) as pair:
        holders = [f"holder-{number}" for number in range(100)]
        pair.on_leaf.execute("SELECT fairsched.register_node(node, 1, 1000) FROM unnest(%s::text[]) node",
                             [holders])
        if held:
            pair.hold(holders, held // len(holders))
        return pair.work(BATCH, root.options.backlog(40_000, BATCH))


def idle(root: Rig, leaf: Rig, busy: bool) -> Cost:
    """Each node holds a job, and there are no more.  One node waits for work, or else all poll and beat."""
    with Pair.create(root, leaf, CLIENTS) as pair:
        pair.hold([str(number) for number in range(NODES)], 1)
        used, started, calls = processor_seconds(root.server), time.monotonic(), 0
        if busy:
            calls = 2 * pair.pgbench("idle").transactions
        until = started if busy or root.options.quick else started + root.options.seconds
        while not calls or time.monotonic() < until:
            pair.on_leaf.execute("SELECT FROM fairsched.lease_next_job('0', wait => '0.5s')")
            calls += 1
        return Cost(calls, time.monotonic() - started, processor_seconds(root.server) - used)


def leaves(options: Options) -> Iterator[Line]:
    """a root's processor time for the jobs, polls and heartbeats of a leaf's nodes"""
    settings = {} if options.quick else SHARED_BUFFERS
    with Rig.start(options, settings) as root, Rig.start(options, settings) as leaf:
        costs = alternate(options.rounds, {"direct": partial(direct, root),
                                           "leaf": partial(through_leaf, root, leaf)})
        ours, theirs = ([cost.micros_each for cost in costs[name]] for name in ("leaf", "direct"))
        parts = [mine / other for mine, other in zip(ours, theirs)]
        yield Line("single jobs, leased from the root", spread(theirs, "us of the root's time"))
        yield Line("single jobs, leased from a leaf", spread(ours, "us of the root's time", 1))
        yield Line("  at this rate", spread((cost.rate for cost in costs["leaf"]), "jobs/s"))
        yield Line("  as a part of the first", spread(parts, "x", 3), f"at most {MAX_PART}",
                   statistics.median(parts) <= MAX_PART)
        yield Line("  ceiling, worked out and not measured",
                   f"{1e6 / statistics.median(ours):,.0f} jobs/s for each core of the root")

        costs = alternate(options.rounds, {"quiet": partial(idle, root, leaf, False),
                                           "busy": partial(idle, root, leaf, True)})
        quiet, busy = ([1000 * cost.root_seconds / cost.seconds for cost in costs[name]]
                       for name in ("quiet", "busy"))
        yield Line("one node waits at the leaf", spread(quiet, "ms of the root's time a second", 1))
        yield Line("all of them poll and beat", spread(busy, "ms of the root's time a second", 1),
                   f"at most {MAX_COST_OF_POLLS} times the first",
                   statistics.median(busy) <= MAX_COST_OF_POLLS * statistics.median(quiet))
        yield Line("  at this rate", spread((cost.rate for cost in costs["busy"]), "calls/s"))

        held = options.scaled(HELD)
        costs = alternate(options.rounds, {"none": partial(in_batches, root, leaf, 0),
                                           "full": partial(in_batches, root, leaf, held)})
        empty, full = ([cost.rate for cost in costs[name]] for name in ("none", "full"))
        yield Line("batches through a leaf", spread(empty, "jobs/s"))
        yield Line("  each costs the root", spread((cost.micros_each for cost in costs["none"]), "us", 1))
        yield Line(f"through one that holds {held:,} leases", spread(full, "jobs/s"))
        yield ratio("  against none", full, empty, MIN_RATE_WHEN_FULL)
