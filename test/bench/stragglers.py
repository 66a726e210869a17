"""How much sooner backups finish a batch on a fleet whose speeds have a heavy tail."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from figures import Line
from harness import Connection
from harness.crowd import SUBMIT, TICK
from rig import Options, Rig, require, value

NODES = 200
JOB_SECONDS = 0.2  # on the median node; also the time between a node's heartbeats
STALL_CHANCE, STALL_FACTOR = 0.02, 10
POLL_GAP = 0.05
BACKUP_AFTER = 3
LOADS = [(150, 4), (1000, 2)]  # jobs in a batch, and batches in a round
MIN_SPEEDUP = 3
MAX_MORE_LEASES = 0.15

ASK = "SELECT node, lease_id FROM unnest(%s::integer[]) node, fairsched.lease_next_job('node-' || node)"
BEAT = "SELECT node FROM unnest(%s::integer[]) node, fairsched.heartbeat('node-' || node)"
UNFINISHED = """
    SELECT EXISTS (SELECT FROM fairsched.open_leases) OR EXISTS (SELECT FROM fairsched.ready_jobs)
           OR EXISTS (SELECT FROM fairsched.deferred_endings)"""


@dataclass
class Task:
    lease_id: UUID
    ends_at: float
    beats_at: float


class Fleet:
    """Nodes of one slot on one connection.  A node's slowness is log-normal, and any run may stall."""

    def __init__(self, db: Connection, seed: int, job_seconds: float) -> None:
        self.db = db
        self.chance = random.Random(seed)
        self.job_seconds = [job_seconds * self.chance.lognormvariate(0, 1) for _ in range(NODES)]
        self.asks_at = [0.0] * NODES
        self.tasks: dict[int, Task] = {}
        db.execute("SELECT fairsched.register_node('node-' || node, max_in_flight => 1)"
                   " FROM generate_series(0, %s) node", [NODES - 1])

    def batch(self, jobs: int) -> float:
        """Returns the seconds until its last job had finished.  The nodes are then left to hear of that."""
        began = time.monotonic()
        self.db.execute(SUBMIT, [jobs, "default"])
        while value(self.db, UNFINISHED):
            self._tick()
        seconds = time.monotonic() - began
        while self.tasks:
            self._tick()
        return seconds

    def _tick(self) -> None:
        now = time.monotonic()
        if done := [node for node, task in self.tasks.items() if task.ends_at <= now]:
            self.db.execute("SELECT FROM fairsched.complete_jobs(%s)",
                            [[self.tasks.pop(node).lease_id for node in done]])
        self._beat(now)
        self._ask(now)
        time.sleep(max(0, now + TICK - time.monotonic()))

    def _beat(self, now: float) -> None:
        """A node stops a job that its heartbeat leaves out."""
        due = [node for node, task in self.tasks.items() if task.beats_at <= now]
        kept = {node for (node,) in self.db.execute(BEAT, [due])}
        for node in due:
            self.tasks[node].beats_at = now + JOB_SECONDS
            if node not in kept:
                del self.tasks[node]

    def _ask(self, now: float) -> None:
        asking = [node for node, at in enumerate(self.asks_at) if at <= now and node not in self.tasks]
        self.chance.shuffle(asking)
        for node in asking:
            self.asks_at[node] = now + POLL_GAP * self.chance.uniform(0.5, 1.5)
        for node, lease_id in self.db.execute(ASK, [asking]).fetchall():
            stalls = self.chance.random() < STALL_CHANCE
            luck = self.chance.uniform(0.8, 1.2) * (STALL_FACTOR if stalls else 1)
            self.tasks[node] = Task(lease_id, now + self.job_seconds[node] * luck, now + JOB_SECONDS)


def run(rig: Rig, seed: int, jobs: int, batches: int, backup_after: float) -> tuple[float, int]:
    """Returns the seconds of a mean batch, and the leases of all."""
    with rig.server.connect(rig.server.create_database()) as db:
        db.execute("SELECT fairsched.alter_queue('default', lease_duration => '10min', backup_after => %s)",
                   [backup_after])
        fleet = Fleet(db, seed, JOB_SECONDS / (20 if rig.options.quick else 1))
        seconds = sum(fleet.batch(jobs) for _ in range(batches))

        done = value(db, "SELECT count(*) FROM fairsched.assignments WHERE outcome = 'completed'")
        require(done == jobs * batches, f"{done} leases completed {jobs * batches} jobs")
        require(not db.execute("SELECT fairsched.check_invariants()").fetchall(), "an invariant is broken")
        return seconds / batches, value(db, "SELECT count(*) FROM fairsched.assignments")


def stragglers(options: Options) -> Iterator[Line]:
    """batches for 200 nodes of log-normal speeds, without backups and with backup_after 3"""
    with Rig.start(options) as rig:
        for jobs, batches in LOADS:
            batches = 1 if options.quick else batches
            seconds, leases = {0: 0.0, BACKUP_AFTER: 0.0}, {0: 0, BACKUP_AFTER: 0}
            for seed in range(options.rounds):
                for backup_after in seconds:
                    took, lent = run(rig, seed, jobs, batches, backup_after)
                    seconds[backup_after] += took / options.rounds
                    leases[backup_after] += lent

            speedup, more = seconds[0] / seconds[BACKUP_AFTER], leases[BACKUP_AFTER] / leases[0] - 1
            yield Line(f"batches of {jobs:,}",
                       f"{seconds[BACKUP_AFTER]:.2f} s against {seconds[0]:.2f}: {speedup:.1f} x sooner",
                       f"at least {MIN_SPEEDUP}", speedup >= MIN_SPEEDUP)
            yield Line("  more leases", f"{more:.1%}",
                       f"at most {MAX_MORE_LEASES:.0%}", more <= MAX_MORE_LEASES)
