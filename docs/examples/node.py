#!/usr/bin/python3
"""A fairsched node that runs a command for each job.

    node.py laptop --slots 4 -- awk '{ print $1 * $1 }'

The command reads the payload, as JSON, on its standard input and prints the result, as JSON.  If it exits
with another status than 0, the job fails with the end of its standard error.

After SIGTERM or Ctrl-C the node finishes what it holds.  After a second, it gives those jobs back.
The role that it connects as needs only to be a member of fairsched_node.
"""

import argparse
import contextlib
import logging
import math
import os
import queue
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

import psycopg

import reconnect
from reconnect import Connection

LEASE_COLUMNS = "lease_id, job_id, payload::text, lease_duration"
HEARTBEATS_PER_LEASE = 3
SHORTEST_GAP = 0.05
ERROR_CHARACTERS = 2000

log = logging.getLogger("node")


@dataclass(frozen=True)
class Outcome:
    result: str | None = None
    error: str | None = None


class Job:
    """One lease, and the process that works on it."""

    def __init__(self, job_id: int, payload: str, lease_duration: timedelta) -> None:
        self.job_id = job_id
        self.payload = payload
        self.heartbeat_gap = lease_duration.total_seconds() / HEARTBEATS_PER_LEASE
        self.outcome: Outcome | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, command: list[str], wake: queue.SimpleQueue[None]) -> None:
        # In a session of its own, so that Ctrl-C spares it and abandon() reaches its children.
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                         stderr=subprocess.PIPE, start_new_session=True)
        threading.Thread(target=self._watch, args=(self._process, wake), daemon=True).start()

    def abandon(self) -> None:
        if self._process is not None and self.outcome is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def _watch(self, process: subprocess.Popen[bytes], wake: queue.SimpleQueue[None]) -> None:
        output, errors = process.communicate(self.payload.encode() + b"\n")
        if process.returncode != 0:
            message = errors.decode(errors="replace").replace("\0", "").strip()[-ERROR_CHARACTERS:]
            self.outcome = Outcome(error=message or f"exit status {process.returncode}")
        else:
            try:
                self.outcome = Outcome(result=output.decode())
            except UnicodeDecodeError:
                self.outcome = Outcome(error="the result is not UTF-8")
        wake.put(None)


class Node:
    """All calls to the database are made by one loop, on one connection.  Jobs outlive that connection."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.name: str = options.name
        self.jobs: dict[UUID, Job] = {}
        self.wake: queue.SimpleQueue[None] = queue.SimpleQueue()  # safe to use in a signal handler
        self.signals = 0
        self.ask_at = 0.0
        self.heartbeat_at = 0.0

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self.on_signal)
        try:
            reconnect.run(self.options.dbname, self.serve, give_up=self.may_stop)
        finally:
            for job in self.jobs.values():
                job.abandon()

    def on_signal(self, *_arguments: object) -> None:
        self.signals += 1
        self.wake.put(None)

    def may_stop(self) -> bool:
        return self.signals > 1 or (self.signals == 1 and not self.jobs)

    def serve(self, db: Connection) -> None:
        self.join(db)
        while not self.signals:
            self.tend(db)
            if len(self.jobs) < self.options.slots and time.monotonic() >= self.ask_at:
                self.ask(db)
            self.pause(until=self.ask_at if len(self.jobs) < self.options.slots else math.inf)
        self.drain(db)

    def join(self, db: Connection) -> None:
        """Register, and take up any lease whose reply was lost or that an earlier run left behind."""
        options = self.options
        db.execute("SELECT fairsched.register_node(%s, %s, %s, %s::jsonb, %s)",
                   [self.name, options.capacity, options.slots, options.labels, options.account])
        self.ask_at = self.heartbeat_at = 0
        self.take(db.execute(f"SELECT {LEASE_COLUMNS} FROM fairsched.held_leases(%s)", [self.name]))
        log.info("%s is connected, with %d jobs in hand", self.name, len(self.jobs))

    def ask(self, db: Connection) -> None:
        # A node at work polls instead of waiting, or a finished job would be stuck behind the wait.
        wait = timedelta(seconds=0 if self.jobs else self.options.wait)
        asked_at = time.monotonic()
        leases = db.execute(f"SELECT {LEASE_COLUMNS} FROM fairsched.lease_jobs(%s, %s, %s, %s)",
                            [self.name, self.options.slots - len(self.jobs), self.options.queue, wait])
        if leases.rowcount > 0:
            self.take(leases)
        else:
            self.ask_at = asked_at + self.retry_after(db)

    def retry_after(self, db: Connection) -> float:
        [(advice,)] = db.execute("""SELECT min(retry_after)
                                    FROM unnest(%s::text[]) name, fairsched.explain_lease(%s, name)""",
                                 [self.options.queue, self.name])
        return max(float(advice.total_seconds()) * random.uniform(0.8, 1), SHORTEST_GAP)

    def take(self, leases: Iterable[tuple[Any, ...]]) -> None:
        for lease_id, job_id, payload, lease_duration in leases:
            if lease_id not in self.jobs:
                job = self.jobs[lease_id] = Job(job_id, payload, lease_duration)
                job.start(self.options.command, self.wake)
                self.heartbeat_at = min(self.heartbeat_at, time.monotonic() + job.heartbeat_gap)

    def tend(self, db: Connection) -> None:
        """Hand in the jobs that have finished, and keep the leases of the rest."""
        for lease_id, job in list(self.jobs.items()):
            if job.outcome is not None:
                if not self.hand_in(db, lease_id, job.outcome):
                    log.warning("job %d finished after its lease had ended", job.job_id)
                # Only now, so that it is sent again if the reply is lost.  That is harmless.
                del self.jobs[lease_id]
                self.ask_at = 0
        if not self.jobs:
            self.heartbeat_at = math.inf
        elif time.monotonic() >= self.heartbeat_at:
            self.heartbeat(db)

    def hand_in(self, db: Connection, lease_id: UUID, outcome: Outcome) -> bool:
        if outcome.error is not None:
            [(accepted,)] = db.execute("SELECT fairsched.fail_job(%s, %s)", [lease_id, outcome.error])
            return bool(accepted)
        try:
            [(accepted,)] = db.execute("SELECT fairsched.complete_job(%s, %s::jsonb)",
                                       [lease_id, outcome.result])
            return bool(accepted)
        except (psycopg.DataError, psycopg.errors.ProgramLimitExceeded,
                psycopg.errors.StatementTooComplex) as error:
            return self.hand_in(db, lease_id, Outcome(error=f"bad result: {error}"[:ERROR_CHARACTERS]))

    def heartbeat(self, db: Connection) -> None:
        sent_at = time.monotonic()
        rows = db.execute("SELECT lease_id FROM fairsched.heartbeat(%s, %s)", [self.name, list(self.jobs)])
        for lease_id in self.jobs.keys() - {lease_id for (lease_id,) in rows}:
            job = self.jobs.pop(lease_id)
            job.abandon()
            log.warning("abandoned job %d, whose lease has ended", job.job_id)
        # Timed by this machine alone: its clock need not agree with the server's deadlines.
        self.heartbeat_at = sent_at + min((job.heartbeat_gap for job in self.jobs.values()), default=math.inf)

    def pause(self, until: float = math.inf) -> None:
        """Sleep until then, or until a heartbeat is due, a job finishes or a signal comes."""
        seconds = min(until, self.heartbeat_at) - time.monotonic()
        with contextlib.suppress(queue.Empty):
            self.wake.get(timeout=min(max(seconds, 0), threading.TIMEOUT_MAX))

    def drain(self, db: Connection) -> None:
        db.execute("SELECT fairsched.drain_node(%s)", [self.name])
        log.info("draining, with %d jobs in hand", len(self.jobs))
        self.tend(db)
        while not self.may_stop():
            self.pause()
            self.tend(db)
        for lease_id, job in self.jobs.items():
            job.abandon()
            db.execute("SELECT fairsched.release_job(%s)", [lease_id])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", help="the node's id, which no other running node may have")
    parser.add_argument("command", nargs="+", help="what to run for each job")
    parser.add_argument("-d", "--dbname", default="", help="a connection string (default: PGHOST and so on)")
    parser.add_argument("--queue", action="append", help="may be repeated, in order of preference")
    parser.add_argument("--slots", type=int, default=os.cpu_count() or 1, help="jobs to run at once")
    parser.add_argument("--capacity", type=float, help="the node's relative size")
    parser.add_argument("--labels", help="a JSON object")
    parser.add_argument("--account", help="who is credited with the work")
    parser.add_argument("--wait", type=float, default=2, help="seconds that a request may block; 0 polls")
    options = parser.parse_args()
    options.queue = options.queue or ["default"]
    if shutil.which(options.command[0]) is None:
        parser.error(f"cannot run {options.command[0]}")
    return options


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    try:
        Node(parse_options()).run()
    except (psycopg.Error, OSError) as failure:
        sys.exit(f"node.py: {failure}")
