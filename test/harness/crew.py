"""The nodes of one leaf, on one connection, which go on through the leaf's outages."""

import random
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import psycopg
from psycopg.types.json import Jsonb

from harness.cluster import Site
from harness.server import Connection

HEARTBEAT_EVERY = 0.2
ASK = """
    SELECT node_id, lease_id, payload
    FROM unnest(%s::text[], %s::integer[]) asks (node_id, free), fairsched.lease_jobs(node_id, free)"""


@dataclass(frozen=True)
class Effort:
    """How a node deals with a job."""

    seconds: float
    result: object = None
    error: str | None = None


Work = Callable[[str, Any], Effort]  # takes the node and the payload


class Crew:
    def __init__(self, site: Site, slots: Mapping[str, int], work: Work) -> None:
        self.site = site
        self.jobs: Counter[str] = Counter()  # accepted by the leaf, by node
        self._slots = slots
        self._work = work
        self._chance = random.Random(1)
        self._db: Connection | None = None
        self._running: dict[UUID, tuple[str, float, Effort]] = {}  # the node, and when it ends
        self._beat_at = 0.0

    @property
    def is_idle(self) -> bool:
        return not self._running

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = None

    def step(self, ask: bool = True) -> None:
        """Return what is done, and have each node that has a free slot ask once, in a random order."""
        try:
            db = self._db or self._connect()
            self._finish(db)
            self._beat(db)
            if ask:
                self._ask(db)
        except psycopg.OperationalError:
            self.close()

    def _connect(self) -> Connection:
        db = self._db = self.site.connect()
        db.execute("SELECT fairsched.register_node(node, 1, slots) FROM unnest(%s::text[], %s::integer[])"
                   " n (node, slots)", [list(self._slots), list(self._slots.values())])
        return db

    def _finish(self, db: Connection) -> None:
        now = time.monotonic()
        for lease_id, (node, ends_at, effort) in list(self._running.items()):
            if ends_at > now:
                continue
            if effort.error:
                db.execute("SELECT fairsched.fail_job(%s, %s)", [lease_id, effort.error])
            else:
                [(accepted,)] = db.execute("SELECT fairsched.complete_job(%s, %s)",
                                           [lease_id, Jsonb(effort.result)])
                self.jobs[node] += accepted
            del self._running[lease_id]

    def _beat(self, db: Connection) -> None:
        """Only the leases that it knows of, so that one whose grant it never heard expires."""
        if self._running and time.monotonic() > self._beat_at + HEARTBEAT_EVERY:
            self._beat_at = time.monotonic()
            nodes = list({node for node, _, _ in self._running.values()})
            db.execute("SELECT count(*) FROM unnest(%s::text[]) node, fairsched.heartbeat(node, %s)",
                       [nodes, list(self._running)])

    def _ask(self, db: Connection) -> None:
        busy = Counter(node for node, _, _ in self._running.values())
        nodes = [node for node, slots in self._slots.items() if busy[node] < slots]
        self._chance.shuffle(nodes)
        for node, lease_id, payload in db.execute(ASK, [nodes, [self._slots[n] - busy[n] for n in nodes]]):
            effort = self._work(node, payload)
            self._running[lease_id] = (node, time.monotonic() + effort.seconds, effort)
