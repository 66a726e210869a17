"""The demo's fleet.  Each node is a thread with a connection of its own."""

import random
import threading
import time
from dataclasses import dataclass, field
from queue import SimpleQueue
from uuid import UUID

from psycopg.types.json import Jsonb

import primes
from harness import Connection

EAGER_GAP = (0.004, 0.006)
MODEST_GAP = (0.1, 0.3)


@dataclass
class Stage:
    """What the nodes of one run share."""

    queue: str
    mishaps_at: float  # on the monotonic clock
    over: threading.Event = field(default_factory=threading.Event)
    news: SimpleQueue[str] = field(default_factory=SimpleQueue)


@dataclass
class Lease:
    lease_id: UUID
    index: int
    start: int


@dataclass
class Node:
    """Asks for work, does it, and asks again after a gap."""

    name: str
    weight: int = 1
    slots: int = 2
    gap: tuple[float, float] = MODEST_GAP
    jobs: int = 0  # leased so far
    present: float = 0  # seconds spent asking and working

    def register(self, db: Connection) -> None:
        db.execute("SELECT fairsched.register_node(%s, %s, %s)", [self.name, self.weight, self.slots])

    def run(self, db: Connection, stage: Stage) -> None:
        self.work(db, stage)

    def work(self, db: Connection, stage: Stage, until: float = float("inf")) -> None:
        while (started := time.monotonic()) < until and not stage.over.wait(random.uniform(*self.gap)):
            for lease in self.lease(db, stage):
                self.complete(db, lease)
            self.present += time.monotonic() - started

    def lease(self, db: Connection, stage: Stage) -> list[Lease]:
        rows = db.execute("SELECT lease_id, stream_index, payload FROM fairsched.lease_jobs(%s, %s, %s)",
                          [self.name, self.slots, [stage.queue]]).fetchall()
        self.jobs += len(rows)
        return [Lease(lease_id, index, payload["start"]) for lease_id, index, payload in rows]

    def complete(self, db: Connection, lease: Lease) -> bool:
        result = Jsonb(primes.count_block(lease.start))
        [(accepted,)] = db.execute("SELECT fairsched.complete_job(%s, %s)", [lease.lease_id, result])
        return bool(accepted)

    def work_until_mishap(self, db: Connection, stage: Stage) -> list[Lease]:
        """Work for a while, then ask hard enough to hold a job even under first_come."""
        self.work(db, stage, until=stage.mishaps_at)
        while not stage.over.wait(random.uniform(*EAGER_GAP)):
            if leases := self.lease(db, stage):
                return leases
        return []


class DyingNode(Node):
    def run(self, db: Connection, stage: Stage) -> None:
        for lease in self.work_until_mishap(db, stage):
            stage.news.put(f'Node "{self.name}" died holding job {lease.index}.')


class LateNode(Node):
    def run(self, db: Connection, stage: Stage) -> None:
        leases = self.work_until_mishap(db, stage)
        while db.execute("SELECT FROM fairsched.held_leases(%s)", [self.name]).rowcount:
            if stage.over.wait(0.05):
                return
        for lease in leases:
            if self.complete(db, lease):
                raise RuntimeError(f"job {lease.index} took a result from a lease that had been reclaimed")
            stage.news.put(f'Node "{self.name}" answered job {lease.index} too late; its answer was dropped.')
        self.work(db, stage)


def make_fleet() -> list[Node]:
    greedy = [Node(f"greedy-{number}", slots=64, gap=EAGER_GAP) for number in range(1, 4)]
    modest = [Node(f"{kind}-{number}", weight)
              for kind, weight in (("phone", 1), ("laptop", 2), ("desktop", 4)) for number in range(1, 6)]
    return [*greedy, *modest, DyingNode("dying"), LateNode("late")]
