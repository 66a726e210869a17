#!/usr/bin/python3
"""A fairsched node that runs a command for each job.

    node.py laptop --slots 4 -- awk '{ print $1 * $1 }'

The command reads the payload, as JSON, on its standard input and prints the result, as JSON.  If it exits
with another status than 0, the job fails with the end of its standard error.  Status 65 blames the payload.
README.md shows how it reads inputs and checkpoints, and reports its progress.

After SIGTERM or Ctrl-C the node finishes what it holds.  After a second, it gives those jobs back.
The role that it connects as needs only to be a member of fairsched_node.
"""

import argparse
import contextlib
import logging
import math
import random
import signal
import sys
import threading
import time
from queue import Empty, SimpleQueue

from node_command import Run
from node_jobs import Jobs
from node_link import Details, Lease, Link, LinkError, Refusal
from node_options import parse_options
from node_queues import Queues

SHORTEST_GAP = 0.05
JOIN_GAP = 1.0
USUAL_REASONS = ("ready", "no_jobs", "not_your_turn", "at_limit", "over_share")

log = logging.getLogger("node")


class Node:
    """One loop makes all the calls, one at a time.  The commands go on running through an outage."""

    def __init__(self, options: argparse.Namespace, link: Link) -> None:
        self.options = options
        self.link = link
        self.jobs = Jobs(link, self.start)
        self.queues = Queues(options.queue)
        self.wake: SimpleQueue[None] = SimpleQueue()  # safe to use in a signal handler
        self.signals = 0
        self.joined = False
        self.awaiting_leases = False
        self.strays: set[str] = set()
        self.ask_at = 0.0
        self.last_warning = ""

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self.on_signal)
        signal.signal(signal.SIGINT, self.on_signal)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, self.on_signal)
        try:
            self.link.run(self.serve, give_up=self.may_stop)
        finally:
            for job in list(self.jobs.held.values()):
                self.jobs.drop(job)
        if self.jobs.cannot_start:
            raise self.jobs.cannot_start

    def start(self, lease: Lease, details: Details) -> Run:
        return Run(self.options.command, self.options.max_output, lease, details, lambda: self.wake.put(None))

    def on_signal(self, *_arguments: object) -> None:
        self.signals += 1
        self.wake.put(None)

    def is_stopping(self) -> bool:
        return self.signals > 0 or self.jobs.cannot_start is not None

    def may_stop(self) -> bool:
        return self.signals > 1 or (self.is_stopping() and not self.jobs)

    def serve(self) -> None:
        """Begins again after each outage."""
        self.joined = False
        self.ask_at = self.jobs.heartbeat_at = 0
        while not self.is_stopping():
            in_hand = len(self.jobs)
            self.jobs.tend()
            free_slots = self.options.slots - len(self.jobs)
            if len(self.jobs) < in_hand:
                self.ask_at = 0
            if self.is_stopping():
                break
            if time.monotonic() < self.ask_at:
                self.pause(until=self.ask_at)
            elif not self.joined:
                self.join()
            elif free_slots > 0:
                self.ask(free_slots)
            else:
                self.pause()
        self.drain()

    def join(self) -> None:
        if not self.link.join():
            self.warn(f"another program is connected as {self.options.name}; waiting until it stops")
            self.ask_at = time.monotonic() + JOIN_GAP
            return
        self.sort_out(self.link.held())
        self.joined = True
        self.last_warning = ""
        log.info("%s is connected, with %d jobs in hand", self.options.name, len(self.jobs))

    def sort_out(self, held: list[Lease]) -> None:
        """Take up the leases whose reply was lost, and leave any others to expire.

        One of those may have killed the last run of this program, or a clone may be working on it.  An
        expiry is counted, so that a deadly job fails in the end, and is kept apart from others until then.
        """
        unknown = [lease for lease in held
                   if lease.lease_id not in self.jobs.held and lease.lease_id not in self.strays]
        if self.awaiting_leases:
            self.jobs.take(unknown)
        elif unknown:
            self.strays.update(lease.lease_id for lease in unknown)
            log.warning("leaving %d jobs alone: they were lent to an earlier run, or to a node of this name",
                        len(unknown))
        self.awaiting_leases = False

    def ask(self, free_slots: int) -> None:
        queues = self.queues.to_ask()
        if queues == []:
            self.ask_at = self.queues.next_try()
            return
        self.awaiting_leases = True
        try:
            # A node at work polls instead of waiting, or a finished job would be stuck behind the wait.
            answer = self.link.lease(free_slots, queues, 0 if self.jobs else self.options.wait)
        except LinkError as error:
            if not self.queues.excuse(str(error)):
                raise
        else:
            self.queues.answered(queues)
            if isinstance(answer, Refusal):
                self.heed(answer)
            else:
                self.jobs.take(answer)
                self.last_warning = ""
        self.awaiting_leases = False

    def heed(self, refusal: Refusal) -> None:
        self.ask_at = time.monotonic() + max(refusal.retry_after * random.uniform(0.8, 1), SHORTEST_GAP)
        if refusal.reason == "draining":
            self.warn("getting no work: an admin, or a node of the same name, has drained this node; "
                      "restart it to go on")
        elif refusal.reason not in USUAL_REASONS:
            self.warn(": ".join(filter(None, ["getting no work", refusal.reason, refusal.detail])))

    def warn(self, message: str) -> None:
        if message != self.last_warning:
            log.warning("%s", message)
        self.last_warning = message

    def pause(self, until: float = math.inf) -> None:
        """Sleep until then, or until the jobs need tending or a signal comes."""
        seconds = min(until, self.jobs.next_due()) - time.monotonic()
        with contextlib.suppress(Empty):
            self.wake.get(timeout=min(max(seconds, 0), threading.TIMEOUT_MAX))
            while True:
                self.wake.get_nowait()

    def drain(self) -> None:
        if self.joined:  # otherwise the name may be another program's
            self.link.drain()
        log.info("draining, with %d jobs in hand", len(self.jobs))
        self.jobs.tend()
        while not self.may_stop():
            self.pause()
            self.jobs.tend()
        for job in list(self.jobs.held.values()):
            self.jobs.give_back(job)


def open_link(options: argparse.Namespace) -> Link:
    # Imported here, so that a volunteer needs no psycopg.
    if options.gateway:
        from node_gateway import GatewayLink
        return GatewayLink(options)
    from node_database import DatabaseLink
    return DatabaseLink(options)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    options = parse_options(__doc__)
    try:
        Node(options, open_link(options)).run()
    except (LinkError, OSError, UnicodeError) as error:
        sys.exit(f"node.py: {error}")


if __name__ == "__main__":
    main()
