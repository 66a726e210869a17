"""What happens between the crashes of a chaos run, while the other clients go on.

A crash would end a forgotten transaction, and cure any stall that lies in shared
memory.  So each of these is played to its end first.
"""

import contextlib
import itertools
import os
import subprocess
import time
from collections.abc import Callable, Iterator

from clients import QUEUES, SHARED_STREAM, Client, Stage
from harness import Server, wait_until
from journal import Call, Row

FORGOTTEN = ["forget_a_snapshot", "forget_a_lease", "forget_an_answer", "forget_a_submission",
             "forget_a_sweep", "forget_an_index"]
PROBE_QUEUE = "probe"
BUSY_TABLES = ["nodes", "job_records", "job_keys", "ready_jobs", "scheduled_jobs", "open_leases",
               "ended_leases", "job_answers", "job_results", "streams", "usage_deltas", "usage_totals",
               "queues", "projects", "free_slots", "node_troubles", "failing_projects", "checkpoints",
               "watched_leases",
               "barriers", "dependencies", "blocked_jobs", "awaited_streams", "dependency_steps"]

# In seconds.  It only has to tell a stall from a busy host; the checker then says what was left.
PATIENCE = 30


class Episodes:
    def __init__(self, stage: Stage, server: Server, database: str,
                 let_clients_work: Callable[[], None]) -> None:
        self.stage = stage
        self.server = server
        self.database = database
        self.let_clients_work = let_clients_work
        self.sleeper = Client("sleeper", stage)
        self.probe = Client("probe", stage)
        self.payloads = (f"episode/{number}" for number in itertools.count())
        self.programme = self._programme()

    def play_next(self) -> str:
        """Returns its kind, in the plural."""
        episode = next(self.programme)
        self.close()  # the last crash has broken these connections
        if episode == "lull":
            self.lull()
            return "lulls"
        if episode == "repack":
            self.repack()
            return "runs of pg_repack"
        self.forget(episode)
        return "forgotten transactions"

    def close(self) -> None:
        self.sleeper.close()
        self.probe.close()

    def _programme(self) -> Iterator[str]:
        episodes = [*FORGOTTEN, "lull", "lull", "repack"]
        while True:
            yield from self.probe.chance.sample(episodes, len(episodes))

    def lull(self) -> None:
        self.stage.lull.set()
        self.drain()
        self.stage.lull.clear()

    def drain(self) -> list[Row]:
        """Wait until the nodes have done all that can be done, and put what is left in the journal."""
        left: list[Row] = []

        def drained() -> bool:
            left[:] = self.probe.insist("unfinished", accounts=len(self.stage.journal.accounts))
            return not any(job["may_go_on"] for job in left)

        began = time.monotonic()
        with contextlib.suppress(TimeoutError):
            wait_until(drained, timeout=PATIENCE, interval=0.05)
        self.stage.journal.calls.append(Call("probe", "drained", {}, began, time.monotonic(), left))
        return left

    def repack(self) -> None:
        tables = self.probe.chance.sample(BUSY_TABLES, 3)
        call = Call("pg_repack", "repack", {"tables": tables}, time.monotonic())
        repack = subprocess.run(
            [self.server.installation.bindir / "pg_repack", "--no-kill-backend", "--no-analyze",
             *(f"--table=fairsched.{table}" for table in tables)],
            env={**os.environ, **self.server.environment(self.database)}, text=True, timeout=600,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

        # On a busy host, the short timeout that pg_repack sets for a lock can strike its next statement.
        timed_itself_out = "query was: RESET statement_timeout" in repack.stdout
        if (repack.returncode != 0 and not timed_itself_out) or "WARNING" in repack.stdout:
            call.error = repack.stdout
        else:
            call.rows = []
        call.ended = time.monotonic()
        self.stage.journal.calls.append(call)

    def forget(self, kind: str) -> None:
        """Leave a transaction open until a probe has got its work done."""
        self.sleeper.insist("register", node="sleeper", slots=100, account="sleeper")
        self.probe.insist("register", node="probe", slots=1, account="probe")
        self.probe.insist("create_queue", queue=PROBE_QUEUE)

        self.stage.probing.set()
        self.sleeper.call(kind, **self._arguments(kind))
        job_id = self._run_probe()
        self.stage.probing.clear()
        self.let_clients_work()
        self.sleeper.call("remember", after=kind, probe_job=job_id)

        self.probe.insist("cancel", job_id=job_id)
        self.probe.insist("drop_queue", queue=PROBE_QUEUE)

    def _arguments(self, kind: str) -> Row:
        request: Row = {"node": "sleeper", "max_jobs": 10, "queues": QUEUES, "wait": 500}
        if kind == "forget_an_answer":
            leases = self.sleeper.insist("lease", **{**request, "queues": ["checked"]})
            return {"leases": [lease["lease_id"] for lease in leases],
                    "results": [f"{lease['payload']} = true" for lease in leases]}
        if kind == "forget_a_submission":
            return {"payloads": [next(self.payloads)], "queue": "default", "priority": 2, "cost": 1,
                    "delay": 0, "stream": SHARED_STREAM, "project": "capped", "first_index": None}
        return request

    def _run_probe(self) -> int:
        """Schedule a job, lease it, let it expire and lease it again."""
        [job] = self.probe.insist("submit_keyed", payload=next(self.payloads), queue=PROBE_QUEUE, priority=0,
                                  cost=1, delay=20, stream=None, project=None, quorum=None)
        with contextlib.suppress(TimeoutError):
            for _ in range(2):
                wait_until(lambda: self.probe.insist("lease", node="probe", max_jobs=1, queues=[PROBE_QUEUE],
                                                     wait=100), timeout=PATIENCE)
        return int(job["job_id"])
