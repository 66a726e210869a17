"""Many nodes on one connection, so that a small machine can keep time for hundreds."""

import heapq
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from harness.server import Connection

TICK = 0.01  # the requests that fall due within one go in one statement
WATCH_EVERY = 0.1
GIVE_UP_AFTER = 120  # seconds, from the last batch

ASK = """
    SELECT member, lease_id
    FROM unnest(%s::integer[], %s::text[], %s::integer[]) asks (member, node_id, free),
         fairsched.lease_jobs(node_id, free, ARRAY[%s])"""
SUBMIT = "SELECT FROM fairsched.submit_jobs(array_fill('0'::jsonb, ARRAY[%s::integer]), queue => %s)"


@dataclass(frozen=True)
class Member:
    """A node that asks whenever a job ends, and after each gap while it has a free slot."""

    name: str
    weight: float = 1
    slots: int = 1
    gap: float = 0.2
    account: str | None = None


@dataclass(frozen=True)
class Batches:
    count: int
    jobs: int  # in each
    every: float  # seconds
    job_seconds: float


def servers_among_small_nodes(small: int = 195) -> list[Member]:
    """Five nodes of weight 1 with 64 slots, and others of weights 1, 2 and 4 with one."""
    return ([Member(f"server-{i}", slots=64, gap=0.05) for i in range(5)]
            + [Member(f"small-{i}", 2 ** (i % 3)) for i in range(small)])


class Crowd:
    def __init__(self, db: Connection, members: Sequence[Member], queue: str = "default") -> None:
        self.members = members
        self.jobs: Counter[str] = Counter()  # leased, by node
        self.done = 0
        self._db = db
        self._queue = queue
        self._chance = random.Random(1)
        self._free = [member.slots for member in members]
        self._running: list[tuple[float, int, UUID]] = []  # when it ends, its member and its lease
        for member in members:
            db.execute("SELECT fairsched.register_node(%s, %s, %s, account => %s)",
                       [member.name, member.weight, member.slots, member.account])
        self._asks_at = [time.monotonic() + self._chance.uniform(0, member.gap) for member in members]

    def run(self, batches: Batches, watch: Callable[[], None] = lambda: None) -> None:
        """Once every node has asked twice, submit the batches, and work until they are done."""
        start = time.monotonic() + 2.5 * max(member.gap for member in self.members)
        submit_at = [start + number * batches.every for number in range(batches.count)]
        deadline = submit_at[-1] + GIVE_UP_AFTER
        goal = self.done + batches.count * batches.jobs
        watched_at = 0.0
        while self.done < goal:
            now = time.monotonic()
            if now > deadline:
                raise TimeoutError(f"{goal - self.done} jobs were never done")
            if submit_at and submit_at[0] <= now:
                self._db.execute(SUBMIT, [batches.jobs, self._queue])
                del submit_at[0]
            self._complete(now)
            self._ask(now, batches.job_seconds)
            if now > watched_at + WATCH_EVERY:
                watch()
                watched_at = now
            time.sleep(max(0, now + TICK - time.monotonic()))

    def _complete(self, now: float) -> None:
        leases = []
        while self._running and self._running[0][0] <= now:
            _, member, lease = heapq.heappop(self._running)
            self._free[member] += 1
            self._asks_at[member] = now
            leases.append(lease)
        if leases:
            [(accepted,)] = self._db.execute("SELECT count(*) FILTER (WHERE fairsched.complete_job(lease))"
                                             " FROM unnest(%s) lease", [leases])
            self.done += accepted

    def _ask(self, now: float, job_seconds: float) -> None:
        asking = [i for i, at in enumerate(self._asks_at) if at <= now and self._free[i]]
        if not asking:
            return
        self._chance.shuffle(asking)
        for i in asking:
            self._asks_at[i] = now + self.members[i].gap * self._chance.uniform(0.5, 1.5)
        names, free = [self.members[i].name for i in asking], [self._free[i] for i in asking]
        for member, lease in self._db.execute(ASK, [asking, names, free, self._queue]):
            self._free[member] -= 1
            self.jobs[self.members[member].name] += 1
            heapq.heappush(self._running, (now + job_seconds, member, lease))
