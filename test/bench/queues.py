"""The contenders, each in a database of its own, and the checks that they did the work."""

import contextlib
import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from harness import Connection, wait_until
from rig import (CLIENTS, NODES, ROLE, SCRIPTS, Pgbench, RanDry, Rig, Run, Unsound, require, value,
                 wait_for_clients_to_leave, wal_position)

PAYLOAD = json.dumps({"data": "x" * 88})  # 100 bytes
RESULT = json.dumps({"answer": 42})
NO_LEASE = "00000000-0000-0000-0000-000000000000"
BATCH = 100
SUBMISSION = 1000
SHARES = {"climate": 4, "proteins": 3, "pulsars": 2, "primes": 1}

Q = TypeVar("Q", bound="Queue")


def array_of(element: str, length: int) -> str:
    return "{" + ",".join([json.dumps(element)] * length) + "}"


@dataclass(frozen=True)
class Workload:
    script: str
    jobs: int = 1  # in each of pgbench's transactions
    left_open: int = 0  # by each client, at the end


SINGLE = Workload("single")
BATCHED = Workload("batch", BATCH)
COMBINED = Workload("combined", left_open=1)


@dataclass(frozen=True)
class Work:
    """What the tables show of a round."""

    jobs: int
    seconds: float
    wal_bytes: int

    @property
    def rate(self) -> float:
        return self.jobs / self.seconds


class Queue(ABC):
    name: str
    scripts: str

    def __init__(self, rig: Rig, db: Connection, nodes: int) -> None:
        self.rig = rig
        self.db = db
        self.database = db.info.dbname
        self.nodes = nodes

    @classmethod
    @contextlib.contextmanager
    def create(cls: type[Q], rig: Rig, nodes: int = NODES, slots: int = CLIENTS) -> Iterator[Q]:
        """An empty queue.  It is dropped afterwards, so that its vacuum is not in another's round."""
        database = rig.server.create_database(extensions=())
        with rig.server.connect(database) as db:
            queue = cls(rig, db, nodes)
            queue.install(slots)
            yield queue
        rig.server.drop_database(database)

    @abstractmethod
    def install(self, slots: int) -> None: ...

    @abstractmethod
    def submit(self, jobs: int) -> None: ...

    @abstractmethod
    def ready(self) -> int: ...

    @abstractmethod
    def completed(self) -> int:
        """The jobs that have finished, and hold their result."""

    def prepare(self, backlog: int) -> None:
        """Bring the queue to the state from which every round starts."""
        self.submit(backlog - self.ready())
        self.db.execute("VACUUM ANALYZE")
        self.db.execute("CHECKPOINT")

    def pgbench(self, script: str, **options: Any) -> Pgbench:
        variables = {"nodes": self.nodes, "lease_id": NO_LEASE, "payload": PAYLOAD, "result": RESULT,
                     "results": array_of(RESULT, BATCH), "payloads": array_of(PAYLOAD, SUBMISSION)}
        return self.rig.pgbench(self.database, f"{self.scripts}/{script}", variables, **options)

    def run(self, script: str, **options: Any) -> Run:
        with self.pgbench(script, **options) as pgbench:
            return pgbench.wait()

    def work(self, workload: Workload, clients: int = CLIENTS, **options: Any) -> Work:
        """Lease and complete for a round."""
        completed, wal = self.completed(), wal_position(self.db)
        with self.backlog_lasting():
            run = self.run(workload.script, clients=clients, **options)
            wal = wal_position(self.db) - wal

        jobs = run.transactions * workload.jobs - clients * workload.left_open
        self.require_completed(jobs, since=completed)
        return Work(jobs, run.seconds, wal)

    def take_submissions(self) -> Work:
        """Submit for a round."""
        ready, wal = self.ready(), wal_position(self.db)
        run = self.run("submit")
        wal = wal_position(self.db) - wal

        jobs, expected = self.ready() - ready, run.transactions * SUBMISSION
        require(jobs == expected, f"{self.name} took {jobs:,} jobs, where pgbench counted {expected:,}")
        return Work(jobs, run.seconds, wal)

    def require_completed(self, expected: int, since: int = 0) -> None:
        jobs = self.completed() - since
        require(jobs == expected, f"{self.name} completed {jobs:,} jobs, where pgbench counted {expected:,}")

    @contextlib.contextmanager
    def backlog_lasting(self) -> Iterator[None]:
        """A client that gets no job fails.  If too few were left, that is not the contender's fault."""
        try:
            yield
        except Unsound:
            self._require_backlog(NODES)  # the last jobs may be kept for nodes that are owed them
            raise
        self._require_backlog(1)

    def _require_backlog(self, jobs: int) -> None:
        if self.ready() < jobs:
            raise RanDry(f"{self.name} ran out of jobs")


class HandWritten(Queue):
    name = "hand-written"
    scripts = "hand_written"

    def install(self, slots: int) -> None:
        self.db.execute((SCRIPTS / self.scripts / "schema.sql").read_text())
        self.db.execute(f"GRANT ALL ON jobs TO {ROLE}")

    def submit(self, jobs: int) -> None:
        self.db.execute("INSERT INTO jobs (payload) SELECT %s FROM generate_series(1, %s)", (PAYLOAD, jobs))

    def ready(self) -> int:
        return int(value(self.db, "SELECT count(*) FROM jobs WHERE state = 'ready'"))

    def completed(self) -> int:
        return int(value(self.db, "SELECT count(*) FROM jobs WHERE state = 'completed' AND result = %s",
                         RESULT))

    def run(self, script: str, **options: Any) -> Run:
        """A rival that lost to a bad plan would prove nothing."""
        before = self._scans()
        run = super().run(script, **options)
        wait_for_clients_to_leave(self.db)
        table, ready, leased = (after - start for after, start in zip(self._scans(), before))
        leases = {"submit": 0, "steps": run.transactions // 2}.get(script, run.transactions)
        require(table == 0 and leased == 0 and ready >= leases,
                f"the hand-written queue was badly planned: in {run.transactions:,} transactions it scanned "
                f"the table {table:,} times, jobs_leased {leased:,} and jobs_ready {ready:,}")
        return run

    def _scans(self) -> list[int]:
        self.db.execute("SELECT pg_stat_force_next_flush()")
        return [value(self.db, "SELECT pg_stat_get_numscans(%s::regclass)", relation)
                for relation in ("jobs", "jobs_ready", "jobs_leased")]


class Fairsched(Queue):
    """Its nodes are named 0, 1, 2 and so on."""

    name = "fairsched"
    scripts = "fairsched"

    ASK_ALL = "SELECT count(*) FROM generate_series(0, %s - 1) node, fairsched.lease_next_job(node::text)"
    SUBMIT = "SELECT count(*) FROM fairsched.submit_jobs(array_fill(%s::jsonb, ARRAY[%s]))"

    def install(self, slots: int) -> None:
        self.db.execute("CREATE EXTENSION fairsched")
        with self.as_client():
            self.db.execute("SELECT count(fairsched.register_node(node::text, max_in_flight => %s)) "
                            "FROM generate_series(0, %s - 1) node", (slots, self.nodes))

    @contextlib.contextmanager
    def as_client(self) -> Iterator[None]:
        self.db.execute(f"SET ROLE {ROLE}")
        yield
        self.db.execute("RESET ROLE")

    def ask_all(self) -> int:
        """Have every node ask once, which seats it in shared memory.  Returns how many got a job."""
        with self.as_client():
            return int(value(self.db, self.ASK_ALL, self.nodes))

    def submit(self, jobs: int) -> None:
        with self.as_client():
            for left in range(jobs, 0, -10_000):
                self.db.execute(self.SUBMIT, (PAYLOAD, min(left, 10_000)))

    def ready(self) -> int:
        return int(value(self.db, "SELECT count(*) FROM fairsched.ready_jobs"))

    def completed(self) -> int:
        return int(value(self.db, "SELECT count(*) FROM fairsched.job_results "
                                  "WHERE state = 'completed' AND result = %s", RESULT))

    def wait_for_sweeper(self) -> None:
        """What it has yet to do of one round must not fall into the next."""
        wait_until(lambda: not value(self.db, "SELECT EXISTS (SELECT FROM fairsched.usage_deltas)"),
                   "the sweeper to add up the usage", interval=0.1)


class Mixed(Fairsched):
    """Four projects submit in turn, each as much as its share.  No two jobs cost the same."""

    SUBMIT = """
        SELECT count(*) FROM fairsched.submit_jobs(
            array_fill(%(payload)s::jsonb, ARRAY[%(jobs)s]), project => %(project)s,
            costs => ARRAY(SELECT 10 ^ (2 * random() - 1) FROM generate_series(1, %(jobs)s::int)))"""

    def install(self, slots: int) -> None:
        super().install(slots)
        for project, share in SHARES.items():
            self.db.execute("SELECT fairsched.create_project(%s, %s)", (project, share))

    def submit(self, jobs: int) -> None:
        turns = itertools.cycle(project for project, share in SHARES.items() for _ in range(share))
        each = max(min(jobs // sum(SHARES.values()), SUBMISSION), 1)
        with self.as_client():
            for left, project in zip(range(jobs, 0, -each), turns):
                self.db.execute(self.SUBMIT, dict(payload=PAYLOAD, jobs=min(left, each), project=project))
