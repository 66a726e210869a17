"""The jobs that a node has in hand: starts them, keeps their leases, and hands in what they report."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from node_command import Failure, Report, Run
from node_link import BadValue, Details, Lease, Link

HEARTBEATS_PER_LEASE = 3
SAVE_GAP = 1.0  # seconds, since each save is a commit

# A proxy may hang up on every large body, while heartbeats get through.
LARGE_BODY = 65536
MOST_SENDS = 5

log = logging.getLogger("jobs")


@dataclass
class Job:
    lease: Lease
    run: Run | None = None
    saved: Report | None = None
    save_at: float = 0
    sends: int = 0
    unanswered_saves: int = 0

    def unsaved(self) -> Report | None:
        report = self.run.report if self.run else None
        return None if report == self.saved else report


class Jobs:
    """An outage may interrupt any call.  So a step is noted only after its reply, and is safe to repeat."""

    def __init__(self, link: Link, start: Callable[[Lease, Details], Run]) -> None:
        self.link = link
        self.start = start
        self.held: dict[str, Job] = {}
        self.heartbeat_at = math.inf
        self.cannot_start: OSError | None = None

    def __len__(self) -> int:
        return len(self.held)

    def take(self, leases: list[Lease]) -> None:
        for lease in leases:
            self.held.setdefault(lease.lease_id, Job(lease))
            self.heartbeat_at = min(self.heartbeat_at,
                                    time.monotonic() + lease.seconds / HEARTBEATS_PER_LEASE)

    def next_due(self) -> float:
        """When tend() is needed again, unless a command has news before."""
        return min([self.heartbeat_at, *(job.save_at for job in self.held.values() if job.unsaved())])

    def tend(self) -> None:
        for job in list(self.held.values()):
            if time.monotonic() >= self.heartbeat_at:
                self.heartbeat()
            if job.lease.lease_id not in self.held:
                continue
            if job.run is None:
                self.begin(job)
            elif job.run.outcome is not None:
                self.hand_in(job, job.run.outcome)
            elif time.monotonic() >= job.save_at:
                self.save(job)
        if not self.held:
            self.heartbeat_at = math.inf

    def heartbeat(self) -> None:
        sent_at = time.monotonic()
        for lease_id in self.held.keys() - self.link.heartbeat(list(self.held)):
            job = self.held[lease_id]
            if job.sends == 0:  # otherwise its own result may have ended the lease
                log.warning("abandoned job %d, whose lease has ended", job.lease.job_id)
            self.drop(job)
        # Timed by this machine alone: its clock need not agree with the server's deadlines.
        shortest = min((job.lease.seconds for job in self.held.values()), default=math.inf)
        self.heartbeat_at = sent_at + shortest / HEARTBEATS_PER_LEASE

    def begin(self, job: Job) -> None:
        try:
            details = self.link.details(job.lease.lease_id)
        except BadValue as error:
            return self.hand_in(job, Failure(str(error)))
        if details is None:
            return self.drop(job)
        try:
            job.run = self.start(job.lease, details)
        except OSError as error:  # the machine's fault, and not the job's
            self.cannot_start = error
            self.give_back(job)

    def save(self, job: Job) -> None:
        if (report := job.unsaved()) is None:
            return
        is_new = job.saved is None or job.saved.checkpoint != report.checkpoint
        checkpoint = report.checkpoint if is_new and job.unanswered_saves < MOST_SENDS else None
        job.unanswered_saves += 1
        try:
            if not self.link.save(job.lease.lease_id, report.progress, checkpoint):
                self.heartbeat_at = 0
        except BadValue as error:
            log.warning("the checkpoint of job %d was refused: %s", job.lease.job_id, error)
        job.saved = report
        job.unanswered_saves = 0
        job.save_at = time.monotonic() + SAVE_GAP

    def hand_in(self, job: Job, outcome: str | Failure) -> None:
        if isinstance(outcome, Failure):
            accepted = self.fail(job, outcome)
        elif job.sends >= MOST_SENDS and len(outcome) > LARGE_BODY:
            accepted = self.fail(job, Failure("the connection broke whenever the result was sent"))
        else:
            job.sends += 1
            try:
                accepted = self.link.complete(job.lease.lease_id, outcome)
            except BadValue as error:
                accepted = self.fail(job, Failure(f"bad result: {error}"))
        if not accepted:
            log.warning("job %d finished after its lease had ended", job.lease.job_id)
        self.drop(job)

    def fail(self, job: Job, failure: Failure) -> bool:
        self.save(job)
        log.warning("job %d failed: %r", job.lease.job_id, failure.error[-200:])
        try:
            return self.link.fail(job.lease.lease_id, failure.error, failure.permanent)
        except BadValue:  # the database's encoding lacks a character
            return self.link.fail(job.lease.lease_id, ascii(failure.error[:200]), failure.permanent)

    def give_back(self, job: Job) -> None:
        if job.run is not None:
            job.run.abandon()
        self.save(job)
        self.link.release(job.lease.lease_id)
        self.drop(job)

    def drop(self, job: Job) -> None:
        if job.run is not None:
            job.run.abandon()
        del self.held[job.lease.lease_id]
