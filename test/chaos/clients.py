"""The submitters, nodes and admin of a chaos run.  They judge nothing: they act, and keep the journal."""

import contextlib
import itertools
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.rows import dict_row

from harness import wait_until
from journal import Call, Journal, Row
from statements import STATEMENTS

RACED_QUEUE = "raced"  # its jobs soon get backups
QUEUES = ["default", "checked", "sampled", RACED_QUEUE]
PASSING_QUEUE = "passing"  # the admin drops it, and a submitter that misses it creates it again
PROJECTS = [None, None, "capped", "elastic"]
ELASTIC_PROJECT = "elastic"  # the admin keeps changing its max_running
PASSING_PROJECT = "fleeting"  # as the passing queue
BAD_PROJECT = "doomed"  # its jobs fail on every node, but for the lulls and the end
MAX_RUNNING = {"capped": 3, PASSING_PROJECT: 2}
SLOTS = {"node-0": 1, "node-1": 2, "node-2": 3, "node-3": 8, "node-4": 4}
ACCOUNTS = {node: "family" if slots < 3 else node for node, slots in SLOTS.items()}
SHARED_STREAM = "shared"
DEPENDANT = "reduce"  # begins the payload of a job that has inputs
BACKLOG_LIMIT = 40
HEARTBEAT_GAP = 0.05
SLOW_QUEUE = "slow"
SLOW_LEASE = 1  # in seconds, and so longer than a restart
UNKNOWN_OBJECT = "42704"

# Jobs with these stay in the queue, in the way of the others, until they are cancelled.
NEVER_DUE = 24 * 3600 * 1000
UNREACHABLE_QUORUM = 9


@dataclass
class Stage:
    """What the clients of one run share."""

    conninfo: str
    seed: int
    journal: Journal
    calm: threading.Event = field(default_factory=threading.Event)  # nodes now only finish the work
    lull: threading.Event = field(default_factory=threading.Event)  # the same, for a while
    probing: threading.Event = field(default_factory=threading.Event)  # the worker alone must sweep
    over: threading.Event = field(default_factory=threading.Event)

    @property
    def finishing(self) -> bool:
        return self.calm.is_set() or self.lull.is_set()


class Client:
    def __init__(self, name: str, stage: Stage) -> None:
        self.name = name
        self.stage = stage
        self.chance = random.Random(f"{stage.seed} {name}")
        self._db: psycopg.Connection[Row] | None = None

    def call(self, kind: str, **args: Any) -> Call:
        db = self._db = self._db or wait_until(self._connect, "the server to come back", interval=0.05)
        call = Call(self.name, kind, args, time.monotonic())
        rolls_back = kind.endswith("roll_back")
        try:
            if rolls_back or kind.startswith("forget_"):
                db.execute("BEGIN")
            cursor = db.execute(STATEMENTS[kind], args)
            call.rows = cursor.fetchall() if cursor.description else []
            if rolls_back:
                db.execute("ROLLBACK")
        except psycopg.Error as error:
            # A backend that is told to end says so, though perhaps after its commit.
            if error.sqlstate and not error.sqlstate.startswith("57P"):
                call.error = f"{error.sqlstate} {error}"
            elif not isinstance(error, psycopg.OperationalError):
                raise
        call.ended = time.monotonic()
        self.stage.journal.calls.append(call)
        if db.broken or call.rows is None:
            self.close()
        return call

    def insist(self, kind: str, **args: Any) -> list[Row]:
        """Send a statement that may safely be repeated, until the server answers."""
        while (call := self.call(kind, **args)).in_doubt:
            pass
        return call.rows or []

    def backlog(self) -> int:
        """The number of jobs that some node should yet take, or holds."""
        return int(self.insist("backlog", accounts=len(self.stage.journal.accounts))[0]["jobs"])

    def do_one_of(self, odds: dict[Callable[[], object], float]) -> None:
        self.chance.choices(list(odds), list(odds.values()))[0]()

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = None

    def _connect(self) -> psycopg.Connection[Row] | None:
        if self.stage.over.is_set():
            raise RuntimeError("the run was abandoned")
        with contextlib.suppress(psycopg.OperationalError):
            return psycopg.connect(self.stage.conninfo, autocommit=True, row_factory=dict_row)
        return None


class Submitter(Client):
    """Writes, reads and trims a stream of its own, and sends keyed jobs to a shared stream or to none."""

    def __init__(self, name: str, stage: Stage) -> None:
        super().__init__(name, stage)
        self.payloads = (f"{name}/{number}" for number in itertools.count())
        self.next_index = 0
        self.read_index = 0
        self.open_to_change: list[int] = []  # a job that has been read is left as it is
        self.last_submission: Callable[[], object] = lambda: None

    def run(self) -> None:
        self.submit_batch()

        # Nothing changes this one, so that every drain has a job to leave.
        self.insist("submit_keyed", payload=next(self.payloads), quorum=None,
                    **self.options(None) | {"delay": NEVER_DUE})
        while not self.stage.calm.wait(self.chance.uniform(0, 0.01)):
            if self.stage.lull.is_set():
                continue
            self.do_one_of({self.submit: 6, self.last_submission: 1, self.roll_back: 0.5,
                            self.read: 2, self.trim: 0.5, self.change_a_job: 4})

    def options(self, stream: str | None) -> Row:
        return {"queue": self.chance.choice(["default", *QUEUES]), "priority": self.chance.randint(-2, 2),
                "cost": self.chance.choice([0.5, 1, 4]), "stream": stream,
                "project": self.chance.choice(PROJECTS),
                "delay": self.chance.choice([0, 0, 0, 0, 10, 50, 300])}

    def batch(self, stream: str, first_index: int | None) -> Row:
        payloads = list(itertools.islice(self.payloads, self.chance.randint(1, 8)))
        return {"payloads": payloads, "first_index": first_index, **self.options(stream)}

    def submit(self) -> None:
        if self.backlog() < BACKLOG_LIMIT:
            self.do_one_of({self.submit_batch: 4, self.submit_keyed: 3, self.submit_unusual: 2,
                            self.submit_bad_jobs: 0.5})

    def submit_batch(self) -> None:
        self.next_index += self.send("submit_batch", self.batch(self.name, self.next_index))

    def submit_keyed(self) -> None:
        stream = self.chance.choice([None, SHARED_STREAM])
        self.send("submit_keyed", {"payload": next(self.payloads), "quorum": None, **self.options(stream)})

    def submit_unusual(self) -> None:
        """In no stream, whose reader would wait for a job that cannot finish."""
        kinds: list[Row] = [
            {"queue": PASSING_QUEUE, "project": None},
            {"project": PASSING_PROJECT},
            {"queue": "checked", "quorum": 3},
            {"queue": self.chance.choice(QUEUES), "quorum": UNREACHABLE_QUORUM},
            {"delay": NEVER_DUE}]
        usual = {"payload": next(self.payloads), "quorum": None, **self.options(None)}
        self.send("submit_keyed", usual | self.chance.choices(kinds, [3, 3, 3, 1, 1])[0])

    def submit_bad_jobs(self) -> None:
        for payload in itertools.islice(self.payloads, 4):
            self.send("submit_keyed", {"payload": f"{BAD_PROJECT}/{payload}", "quorum": None,
                                       **self.options(None), "queue": "default", "project": BAD_PROJECT})

    def send(self, kind: str, args: Row) -> int:
        self.last_submission = lambda: self.insist(kind, **args)
        while not (rows := self.insist(kind, **args)):
            if args["queue"] == PASSING_QUEUE:
                self.insist("create_queue", queue=PASSING_QUEUE)
            elif args["project"] == PASSING_PROJECT:
                self.insist("create_project", project=PASSING_PROJECT,
                            max_running=MAX_RUNNING[PASSING_PROJECT])
            else:
                break
        self.open_to_change = self.open_to_change[-30:] + [row["job_id"] for row in rows]
        if self.chance.random() < 0.3:
            self.change_a_job()
        return len(rows)

    def roll_back(self) -> None:
        self.call("submit_and_roll_back", **self.batch(self.chance.choice([self.name, SHARED_STREAM]), None))

    def read(self) -> bool:
        rows = self.insist("read", stream=self.name, from_index=self.read_index, max_rows=20)
        self.read_index += len(rows)
        read = {row["job_id"] for row in rows}
        self.open_to_change = [job_id for job_id in self.open_to_change if job_id not in read]
        return bool(rows)

    def trim(self) -> None:
        self.call("trim", stream=self.name, before_index=self.read_index)

    def change_a_job(self) -> None:
        if self.open_to_change:
            job_id = self.chance.choice(self.open_to_change[-self.chance.choice([3, 30]):])
            for kind in self.chance.choice([["cancel"], ["cancel", "retry"], ["retry"], ["reject"]]):
                self.call(kind, job_id=job_id)


def is_bad(lease: Row) -> bool:
    return bool(lease["payload"].startswith(BAD_PROJECT))


class Worker(Client):
    """One of a node's connections, which race each other for its slots."""

    def __init__(self, node: str, number: int, stage: Stage) -> None:
        super().__init__(f"{node}/{number}", stage)
        self.node = node
        self.held: list[Row] = []
        self.abandoned: list[Row] = []

    def run(self, finished: threading.Event) -> None:
        self.register()
        while not finished.is_set():
            if not self.held:
                self.lease()
            elif self.stage.finishing:
                self.complete()
            elif any(map(is_bad, self.held)):
                self.held.sort(key=is_bad)
                self.fail()
            else:
                self.do_one_of({self.complete: 8, self.complete_and_lease: 8, self.lease: 3, self.fail: 2,
                                self.release: 1, self.heartbeat: 2, self.vanish: 1.5, self.answer_late: 1,
                                self.recall: 0.5, self.roll_back: 0.5, self.save: 3, self.dawdle: 2})

    def register(self) -> None:
        self.insist("register", node=self.node, slots=SLOTS[self.node], account=ACCOUNTS[self.node])

    def request(self) -> Row:
        queues = self.chance.sample(QUEUES, self.chance.randint(1, len(QUEUES)))
        if self.chance.random() < 0.2:
            queues.append(PASSING_QUEUE)
        elif self.chance.random() < 0.2:
            queues = [RACED_QUEUE]  # a backup is only for a request that finds nothing else
        return {"node": self.node, "max_jobs": self.chance.choice([1, 2, 10]), "queues": queues,
                "wait": 0 if self.held else self.chance.choice([0, 100])}

    def answer(self, lease: Row) -> str:
        """Where no two answers must agree, and in a lie, it names the lease that gave it."""
        lies = not self.stage.finishing and self.chance.random() < 0.1
        alone = lease["queue"] in ("default", PASSING_QUEUE, RACED_QUEUE)
        return f"{lease['payload']} = {lease['lease_id'] if lies or alone else 'true'}"

    def answers(self, leases: list[Row]) -> Row:
        self.chance.shuffle(leases)
        return {"leases": [lease["lease_id"] for lease in leases], "results": list(map(self.answer, leases))}

    def keep_leases(self, call: Call) -> None:
        self.held += [row for row in call.rows or () if row["job_id"] is not None]
        for row in call.rows or ():
            if row["job_id"] is not None and row["payload"].startswith(DEPENDANT):
                self.call("inputs", lease=row["lease_id"])
        if call.in_doubt:
            self.recall()
        elif call.error and call.error.startswith(UNKNOWN_OBJECT):
            self.register()

    def lease(self) -> None:
        self.keep_leases(self.call("lease", **self.request()))
        if not self.held:
            time.sleep(self.chance.uniform(0.005, 0.03))

    def roll_back(self) -> None:
        self.call("lease_and_roll_back", **self.request())

    def recall(self) -> None:
        """This finds the other connection's leases too, so both may end them."""
        self.held = list(self.insist("held", node=self.node))

    def complete(self) -> None:
        answers, self.held = self.answers(self.held), []
        for _ in range(self.chance.choice([1, 1, 1, 2])):
            self.insist("complete", **answers)

    def complete_and_lease(self) -> None:
        answers, self.held = self.answers(self.held), []
        call = self.call("complete_and_lease", **answers, **self.request())
        if call.rows is None:
            self.insist("complete", **answers)
        self.keep_leases(call)

    def fail(self) -> None:
        self.call("fail", lease=self.held.pop()["lease_id"], permanent=self.chance.random() < 0.25)

    def release(self) -> None:
        self.call("release", lease=self.held.pop()["lease_id"])

    def heartbeat(self) -> None:
        """Now and then it keeps on for longer than a lease lasts, so that only the heartbeats hold it."""
        named = self.chance.choice([None, [lease["lease_id"] for lease in self.held]])
        for number in range(self.chance.choice([1, 1, 1, 5])):
            time.sleep(number and HEARTBEAT_GAP)
            kind = "heartbeat" if self.chance.random() < 0.9 else "heartbeat_and_roll_back"
            self.call(kind, node=self.node, leases=named)

    def save(self) -> None:
        """A checkpoint names the lease that saved it."""
        lease_id = self.chance.choice(self.held)["lease_id"]
        self.call("details", lease=lease_id)
        self.call("save", lease=lease_id, progress=self.chance.random())
        self.call("details", lease=lease_id)

    def dawdle(self) -> None:
        if any(lease["queue"] == RACED_QUEUE for lease in self.held):
            time.sleep(0.03)

    def vanish(self) -> None:
        self.abandoned, self.held = self.abandoned + self.held, []
        self.close()

    def answer_late(self) -> None:
        if self.abandoned:
            self.insist("complete", **self.answers([self.abandoned.pop(0)]))


class Keeper(Client):
    """Holds a long lease by heartbeats alone, and falls silent when it loses its connection.

    The other leases have run out by the time that the server is back, so only this one
    can show that a crash has taken back a deadline.
    """

    def run(self) -> None:
        self.insist("register", node=self.name, slots=1, account=self.name)
        payloads = (f"{self.name}/{number}" for number in itertools.count())
        while not self.stage.calm.wait(HEARTBEAT_GAP):
            if not self.stage.finishing:
                [job] = self.insist("submit_keyed", payload=next(payloads), queue=SLOW_QUEUE, priority=0,
                                    cost=1, delay=0, stream=None, project=None, quorum=None)
                self.call("lease", node=self.name, max_jobs=1, queues=[SLOW_QUEUE], wait=100)
                self.keep()
                self.insist("cancel", job_id=job["job_id"])

    def keep(self) -> None:
        while not self.stage.finishing and self.call("heartbeat", node=self.name, leases=None).rows:
            time.sleep(HEARTBEAT_GAP)
        self.stage.calm.wait(0 if self.stage.finishing else SLOW_LEASE)


class Admin(Client):
    def run(self) -> None:
        while not self.stage.calm.wait(self.chance.uniform(0, 0.08)):
            if self.stage.lull.is_set():
                continue
            self.do_one_of({self.pause: 1, self.disable: 2, self.alter: 2, self.remove: 0.5, self.enable: 3,
                            self.unregister: 0.5, self.alter_account: 1, self.disable_account: 1,
                            self.sweep: 2, lambda: self.call("vacuum"): 0.5,
                            lambda: self.call("invariants"): 1, lambda: self.call("blame"): 1,
                            self.pause_project: 1, self.limit_project: 2,
                            lambda: self.call("drop_project", project=PASSING_PROJECT): 2,
                            lambda: self.call("drop_queue", queue=PASSING_QUEUE): 3})
        for node in SLOTS:
            self.insist("enable", node=node)

    def some_node(self) -> str:
        return self.chance.choice(list(SLOTS))

    def sweep(self) -> None:
        if not self.stage.probing.is_set():
            self.call("sweep")

    def pause(self) -> None:
        queue = self.chance.choice(QUEUES)
        self.call("pause", queue=queue)
        self.insist("resume", queue=queue)

    def pause_project(self) -> None:
        project = self.chance.choice(PROJECTS) or "default"
        self.call("pause_project", project=project)
        self.insist("resume_project", project=project)

    def limit_project(self) -> None:
        if max_running := self.chance.choice([None, 1, 2, 5]):
            self.call("limit_project", project=ELASTIC_PROJECT, share=self.chance.choice([0.5, 1, 4]),
                      max_running=max_running)
        else:
            self.call("free_project", project=ELASTIC_PROJECT)

    def disable(self) -> None:
        node = self.some_node()
        self.call("disable", node=node, revoke=self.chance.random() < 0.7)
        self.insist("enable", node=node)

    def enable(self) -> None:
        self.call("enable", node=self.some_node())

    def alter(self) -> None:
        self.call("alter", node=self.some_node(), capacity=self.chance.choice([0.5, 1, 4]))
        for node in SLOTS:
            self.call("trust", node=node)

    def remove(self) -> None:
        self.call("remove", node=self.some_node())

    def unregister(self) -> None:
        self.call("unregister", node=self.some_node())

    def alter_account(self) -> None:
        """Its limit leaves room for its own nodes and no more, so a miscount is an error."""
        account = ACCOUNTS[self.some_node()]
        self.call(self.chance.choice(["limit_account", "free_account"]), account=account,
                  max_nodes=list(ACCOUNTS.values()).count(account), max_weight=self.chance.choice([0.5, 3]))

    def disable_account(self) -> None:
        node = self.some_node()
        self.call("disable_account", account=ACCOUNTS[node], revoke=self.chance.random() < 0.7)
        if self.chance.random() < 0.3:
            self.call("unregister", node=node)
        self.stage.calm.wait(0.05)
        self.insist("enable_account", account=ACCOUNTS[node])
