"""Crashes a server under seeded random clients, then checks their journal.

The seed fixes each client's choices, but not how the clients interleave.  So the
journal is kept, and checker.py can be run on it again.
"""

import argparse
import contextlib
import os
import random
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import psycopg
from psycopg.rows import dict_row

import checker
import statements
from batcher import Batcher
from clients import (ACCOUNTS, BAD_PROJECT, ELASTIC_PROJECT, MAX_RUNNING, PASSING_QUEUE, RACED_QUEUE,
                     SHARED_STREAM, SLOTS, SLOW_LEASE, SLOW_QUEUE, Admin, Client, Keeper, Stage, Submitter,
                     Worker)
from episodes import PROBE_QUEUE, Episodes
from harness import CHECKOUT, Server, wait_until
from harness.processes import exit_on_signals
from journal import Journal
from planner import Planner

# Short enough that leases expire, jobs run out of attempts and quarantines end within a run.
SETTINGS = {
    "log_line_prefix": "%m [%p] %a %e ",
    "fairsched.max_nodes": 1000,
    "fairsched.lease_duration": "150ms",
    "fairsched.outage_grace": "100ms",
    "fairsched.sweep_interval": "50ms",
    "fairsched.max_hold": "100ms",
    "fairsched.max_attempts": 3,
    "fairsched.retry_backoff": "10ms",
    "fairsched.priority_step": "100ms",
    "fairsched.quarantine_time": "10ms",
}
QUORUMS = {"default": [1, 1], "checked": [2, 2], "sampled": [1, 2],
           PASSING_QUEUE: [1, 1], PROBE_QUEUE: [1, 1], RACED_QUEUE: [1, 1], SLOW_QUEUE: [1, 1]}
STRATEGIES = ["balanced", "balanced", "weighted_round_robin", "first_come"]
JOURNAL = CHECKOUT / "build" / "chaos" / "journal.json"

# The clients' backends and the sweeper.
VICTIMS = """
    SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
    ORDER BY state = 'active' DESC, backend_start"""


class Run:
    def __init__(self, server: Server, seed: int) -> None:
        self.server = server
        self.database = server.create_database()
        self.chance = random.Random(seed)
        self.journal = Journal(quorums=QUORUMS, max_running=MAX_RUNNING, raced_queues=[RACED_QUEUE],
                               accounts=sorted(set(ACCOUNTS.values())))
        self.stage = Stage(server.conninfo(self.database), seed, self.journal)
        self.submitters = [Submitter(f"submitter-{number}", self.stage) for number in range(3)]
        self.submitters.append(Planner("planner", self.stage))
        self.workers = [Worker(node, number, self.stage) for node in SLOTS for number in range(2)]
        self.batcher = Batcher("batcher", self.stage)
        self.keeper = Keeper("keeper", self.stage)
        self.admin = Admin("admin", self.stage)
        self.episodes = Episodes(self.stage, server, self.database, self.let_clients_work)
        self.running: list[Future[None]] = []
        self.blows: Counter[str] = Counter()

    def play(self, crashes: int, progress: Callable[[int], None]) -> None:
        with self.server.connect(self.database) as db:
            db.execute("SELECT fairsched.create_queue('checked', quorum => 2, tolerance => 0.01)")
            db.execute("SELECT fairsched.create_queue('sampled', spot_check => 0.3)")
            db.execute("SELECT fairsched.create_queue(%s, backup_after => 0.1)", [RACED_QUEUE])
            db.execute("SELECT fairsched.create_queue(%s, %s::interval)", [SLOW_QUEUE, f"{SLOW_LEASE} s"])
            db.execute("SELECT fairsched.create_project('capped', max_running => %s)",
                       [MAX_RUNNING["capped"]])
            db.execute("SELECT fairsched.create_project(%s)", [ELASTIC_PROJECT])
            db.execute("SELECT fairsched.create_project(%s)", [BAD_PROJECT])
            db.execute("CREATE EXTENSION pg_repack")

        clients: list[Client] = [*self.submitters, *self.workers, self.batcher, self.keeper, self.admin]
        finished = threading.Event()
        with ThreadPoolExecutor(len(clients)) as pool:
            try:
                meddlers = [pool.submit(self.admin.run), *(pool.submit(s.run) for s in self.submitters)]
                meddlers += [pool.submit(self.batcher.run), pool.submit(self.keeper.run)]
                self.running = meddlers + [pool.submit(worker.run, finished) for worker in self.workers]
                for crash in range(crashes):
                    self.crash()
                    progress(crash + 1)
                self.stage.calm.set()
                self.finish_jobs(meddlers)
                finished.set()
                self.collect()
            finally:
                for event in (self.stage.calm, finished, self.stage.over):
                    event.set()
        for client in clients:
            client.close()
        self.episodes.close()

    def let_clients_work(self) -> None:
        """Counted in calls and not in seconds, so that a slow host is tested as hard."""
        def enough() -> bool:
            for client in self.running:
                if client.done():
                    client.result()
            return len(self.journal.calls) >= calls

        calls = len(self.journal.calls) + self.chance.randint(20, 120)
        wait_until(enough, "the clients to make calls", interval=0.005)

    def crash(self) -> None:
        self.let_clients_work()
        self.blows[self.episodes.play_next()] += 1
        self.end_a_backend(signal.SIGTERM)
        self.let_clients_work()
        if self.chance.random() < 0.2:
            self.end_a_backend(signal.SIGKILL)
            self.let_clients_work()

        self.server.stop("immediate")
        self.blows["immediate shutdowns"] += 1
        with open(self.server.data_directory / "postgresql.conf", "a") as file:
            print("fairsched.strategy =", self.chance.choice(STRATEGIES), file=file)
        self.server.start()

    def end_a_backend(self, how: signal.Signals) -> None:
        """After SIGKILL, the postmaster ends the others and recovers."""
        with contextlib.suppress(psycopg.OperationalError, ProcessLookupError):
            with self.server.connect(self.database) as db:
                victims = db.execute(VICTIMS).fetchmany(6)
            if victims:
                os.kill(victims[int(self.chance.random() * len(victims))][0], how)
                self.blows[f"backends sent {how.name}"] += 1

    def finish_jobs(self, meddlers: list[Future[None]]) -> None:
        for client in meddlers:
            client.result()
        for job in self.episodes.drain():
            self.admin.insist("cancel", job_id=job["job_id"])

    def collect(self) -> None:
        for client in self.running:
            client.result()
        for submitter in self.submitters:
            while submitter.read():
                pass
        if any(call.args["stream"] == SHARED_STREAM for call, _ in self.journal.replies("submit_keyed")):
            self.admin.insist("read", stream=SHARED_STREAM, from_index=0, max_rows=10 ** 9)
        self.batcher.collect()
        self.admin.insist("invariants")

        with self.server.connect(self.database) as db:
            cursor = db.cursor(row_factory=dict_row)
            self.journal.jobs = cursor.execute(statements.JOBS).fetchall()
            self.journal.assignments = cursor.execute(statements.ASSIGNMENTS).fetchall()
            self.journal.usage = cursor.execute(statements.USAGE).fetchall()
            self.journal.project_usage = cursor.execute(statements.PROJECT_USAGE).fetchall()
        self.journal.server_log = self.server.log().splitlines()

    def summary(self) -> str:
        calls = self.journal.calls
        outcomes = Counter(row["outcome"] for row in self.journal.assignments)
        return "\n".join([
            ", ".join(f"{count} {blow}" for blow, count in self.blows.items()),
            f"{len(calls)} calls, of which {sum(call.in_doubt for call in calls)} lost their connection",
            f"{len(checker.Checker(self.journal).submitted)} jobs, {outcomes.total()} leases: "
            + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())])


def run(crashes: int, seed: int, progress: Callable[[int], None] = lambda _: None) -> Run:
    with Server(SETTINGS) as server:
        this_run = Run(server, seed)
        this_run.play(crashes, progress)
    return this_run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crashes", type=int, default=20, help="immediate shutdowns (default: 20)")
    parser.add_argument("--seed", type=int, default=random.randrange(10 ** 6), help="default: a new one")
    options = parser.parse_args()

    def progress(crashes: int) -> None:
        if crashes % 10 == 0:
            print(f"{crashes} of {options.crashes} crashes", flush=True)

    exit_on_signals()
    print(f"seed {options.seed}", flush=True)
    this_run = run(options.crashes, options.seed, progress)
    this_run.journal.save(JOURNAL)
    print(this_run.summary(), f"The journal is in {JOURNAL.relative_to(CHECKOUT)}.", sep="\n")
    return checker.report(this_run.journal)


if __name__ == "__main__":
    sys.exit(main())
