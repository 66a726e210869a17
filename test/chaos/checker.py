"""Proves from a chaos run's journal that the server kept its promises.  Usage: checker.py JOURNAL

It needs no server.  A call in doubt may or may not have happened, and every
rule allows for both.  Submissions and results were resent until they were
answered, so no doubt remains about those.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from journal import Call, Journal, Row

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Problems = Iterator[str]
Span = tuple[float, float]

SUBMISSIONS = ("submit_batch", "submit_keyed", "submit_limited", "submit_dependant")
COMPLETIONS = ("complete", "complete_and_lease")
FINISHED = ("completed", "failed", "cancelled")

# The admin removes nodes and drops queues and projects, so a call may find one gone.
EXPECTED_ERROR = re.compile(r'''(?x)
    42704\ (ERROR:\ \ )? (node\ "[^"]*"\ is\ not\ registered | queue\ "(passing|probe)"\ does\ not\ exist)
  | 42710\ (ERROR:\ \ )? queue\ "(passing|probe)"\ already\ exists
  | 42704\ (ERROR:\ \ )? project\ "fleeting"\ does\ not\ exist
  | 55000\ (ERROR:\ \ )? (queue\ "passing" | project\ "fleeting")\ still\ has\ unfinished\ jobs''')
ALARMING_LOG_LINE = re.compile(r"ERROR:|PANIC:|TRAP:|XX\d\d\d|deadlock|leak|terminated by signal (?!9)")
# Both give way to others' locks.
GAVE_WAY = re.compile(r"canceling autovacuum task|pg_repack (55P03|57014) ERROR:")
# In milliseconds.  A job that is scheduled for later than this never falls due in a run.
LONGEST_RUN = 3600 * 1000


def grouped(pairs: Iterable[tuple[K, V]]) -> defaultdict[K, list[V]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def most_at_once(spans: Iterable[Span]) -> int:
    steps = sorted(step for start, end in spans if start < end for step in ((start, 1), (end, -1)))
    level = most = 0
    for _, step in steps:
        level += step
        most = max(most, level)
    return most


@dataclass
class Lease:
    """A lease as its node saw it."""

    node: str
    job_id: int
    known_at: float
    first_ending_at: float = float("inf")  # when the first call that might end it was sent
    ended_as: set[str] = field(default_factory=set)  # what the server confirmed
    answers: set[str] = field(default_factory=set)  # those that may be the one it accepted
    accepted_at: float = float("inf")
    refused: bool = False

    @property
    def accepted(self) -> bool:
        return "accepted" in self.ended_as

    @property
    def surely_held(self) -> Span:
        """One that the node itself ended was still open when it first tried to."""
        return self.known_at, self.first_ending_at if self.ended_as else self.known_at


class Checker:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.submitted = {row["job_id"]: (call, row) for call, row in journal.replies(*SUBMISSIONS)
                          if row["job_id"] is not None}
        self.nodes = {call.args["node"]: call.args for call in journal.of_kind("register")}
        self.changes = grouped(((call.kind, call.args["job_id"]), call)
                               for call in journal.of_kind("cancel", "retry", "reject"))
        self.streams = grouped((call.args["stream"], job_id) for job_id, (call, _) in self.submitted.items())

        # retry_stream does not say which jobs it retried.
        for call in journal.of_kind("retry_stream"):
            for job_id in self.streams[call.args["stream"]]:
                self.changes["retry", job_id].append(Call(call.client, "retry", {}, call.began, call.ended))

        # A trimmed job lives on in what its reader was given.
        self.final = {row["job_id"]: row for _, row in journal.replies("read")}
        self.final |= {job["job_id"]: job for job in journal.jobs}

        self.leases: dict[str, Lease] = {}
        for call, row in journal.replies("lease", "complete_and_lease", "held"):
            if row["job_id"] is not None:
                self.leases.setdefault(row["lease_id"], Lease(call.args["node"], row["job_id"], call.ended))
        self._note_completions()
        self._note_other_endings()

        # Both leases of a race may be told that they were accepted.  check_backups() judges the losers.
        lost = {row["lease_id"] for row in journal.assignments
                if row["outcome"] == "superseded" and row["queue"] in journal.raced_queues}
        self.accepted = grouped((lease.job_id, lease) for lease_id, lease in self.leases.items()
                                if lease.accepted and lease_id not in lost)

    def _note_completions(self) -> None:
        for call in self.journal.of_kind(*COMPLETIONS):
            verdicts = {row["lease_id"]: row["accepted"] for row in call.rows or ()}
            for lease_id, answer in zip(call.args["leases"], call.args["results"]):
                lease = self.leases[lease_id]
                lease.first_ending_at = min(lease.first_ending_at, call.began)
                lease.answers.add(answer)
                lease.refused |= verdicts.get(lease_id) is False
                if verdicts.get(lease_id):
                    lease.ended_as.add("accepted")
                    lease.accepted_at = min(lease.accepted_at, call.ended)

    def _note_other_endings(self) -> None:
        for call in self.journal.of_kind("fail", "release"):
            lease = self.leases[call.args["lease"]]
            lease.first_ending_at = min(lease.first_ending_at, call.began)
            if call.rows and call.rows[0]["done"]:
                lease.ended_as.add("failed" if call.kind == "fail" else "released")

    def surely(self, kind: str, job_id: int) -> list[Call]:
        return [call for call in self.changes[kind, job_id] if call.rows and call.rows[0]["done"]]

    def perhaps(self, kind: str, job_id: int) -> list[Call]:
        return self.surely(kind, job_id) + [call for call in self.changes[kind, job_id] if call.in_doubt]

    def quorums(self, job_id: int) -> list[int]:
        args = self.submitted[job_id][0].args
        return [args["quorum"]] * 2 if args.get("quorum") else self.journal.quorums[args["queue"]]

    def check_jobs(self) -> Problems:
        payloads = {job["job_id"]: job["payload"] for job in self.journal.jobs}
        trimmed = grouped((call.args["stream"], call.args["before_index"])
                          for call in self.journal.of_kind("trim"))
        for job_id, (call, row) in self.submitted.items():
            was_trimmed = any(row["stream_index"] < before for before in trimmed[call.args["stream"]])
            if job_id not in self.final or (job_id not in payloads and not was_trimmed):
                yield f"job lost: {job_id}"
            elif payloads.get(job_id, row["payload"]) != row["payload"]:
                yield f"job lost: {job_id} has another's payload"
            elif self.final[job_id]["state"] not in FINISHED:
                yield f"job lost: {job_id} never finished"
        for job_id in self.final.keys() - self.submitted.keys():
            yield f"job invented: nobody was told of {job_id}"

    def check_progress(self) -> Problems:
        """When the nodes had done all that they could get, no job was left that one of them might take."""
        for call, row in self.journal.replies("drained"):
            job_id = row["job_id"]
            answered = {self.nodes[lease.node]["account"] for lease in self.accepted[job_id]
                        if lease.first_ending_at < call.ended}
            not_due = job_id in self.submitted and self.submitted[job_id][0].args["delay"] > LONGEST_RUN
            if not not_due and not answered >= set(self.journal.accounts):
                yield f"job starved: {job_id}, which only {sorted(answered)} had answered"

    def check_forgotten_transactions(self) -> Problems:
        """Meanwhile a probe's job fell due, was lent, expired and was lent again."""
        for call in self.journal.of_kind("remember"):
            lent = [lease for lease in self.leases.values()
                    if lease.job_id == call.args["probe_job"] and lease.known_at < call.began]
            if len(lent) < 2:
                yield f"work stopped: {call.args['after']} held up job {call.args['probe_job']}"

    def check_schedules(self) -> Problems:
        """A job's delay runs from no sooner than its first submission was sent.  A retry ends it."""
        sent_at: dict[str, float] = {}
        for call in self.journal.of_kind(*SUBMISSIONS):
            for payload in call.args.get("payloads") or [call.args["payload"]]:
                sent_at.setdefault(payload, call.began)
        for lease in self.leases.values():
            if lease.job_id in self.submitted and not self.perhaps("retry", lease.job_id):
                call, row = self.submitted[lease.job_id]
                if lease.known_at < sent_at[row["payload"]] + call.args["delay"] / 1000:
                    yield f"job lent early: {lease.job_id}"

    def check_expiries(self) -> Problems:
        expires_at = {job["job_id"]: job["expires_at"] for job in self.journal.jobs if job["expires_at"]}
        for row in self.journal.assignments:
            if row["assigned_at"] > expires_at.get(row["job_id"], float("inf")):
                yield f"job lent late: {row['job_id']}"

    def check_batches(self) -> Problems:
        """A stream's status is read just after it has been cancelled, and at the end."""
        for call, status in self.journal.replies("batch_status", "final_batch_status"):
            job_ids = self.streams[call.args["stream"]]
            expected = {"submitted": len(job_ids), "finished": len(job_ids), "running": 0}
            if call.kind == "final_batch_status":
                states = [self.final[job_id]["state"] for job_id in job_ids if job_id in self.final]
                expected |= {state: states.count(state) for state in FINISHED}
            if not expected.items() <= status.items():
                yield f"batch miscounted: {call.args['stream']} shows {status}"

    def submitted_to(self, kind: str, job_id: int) -> str | None:
        """The job's queue or project."""
        return self.submitted[job_id][0].args[kind] if job_id in self.submitted else None

    def check_drops(self) -> Problems:
        """A queue or a project cannot be dropped while a lease of one of its jobs is held."""
        for kind in ("queue", "project"):
            drops = grouped((call.args[kind], call) for call, _ in self.journal.replies(f"drop_{kind}"))
            for lease in self.leases.values():
                start, end = lease.surely_held
                name = self.submitted_to(kind, lease.job_id)
                if any(start < call.began and call.ended < end for call in drops[name]):
                    yield f"{kind} dropped in use: {name}, with job {lease.job_id}"

    def check_max_running(self) -> Problems:
        """check_invariants() watches the project whose limit changes."""
        seen = grouped((self.submitted_to("project", lease.job_id), lease.surely_held)
                       for lease in self.leases.values())
        logged = grouped((row["project"], (row["assigned_at"], row["ended_at"]))
                         for row in self.journal.assignments)
        for project, limit in self.journal.max_running.items():
            for witness, spans in (("the clients", seen[project]), ("the log", logged[project])):
                if most_at_once(spans) > limit:
                    yield f"max_running passed: by {project}, according to {witness}"

    def check_resending(self) -> Problems:
        pairs = {(row["payload"], row["job_id"]) for _, row in self.journal.replies(*SUBMISSIONS)
                 if row["job_id"] is not None}
        for name, count in Counter(name for pair in pairs for name in pair).items():
            if count > 1:
                yield f"job duplicated: payloads and ids do not pair up at {name}"

    def check_results(self) -> Problems:
        for job_id in self.submitted.keys() & self.final.keys():
            yield from self._check_result(job_id, self.final[job_id], *self.quorums(job_id))

    def _check_result(self, job_id: int, job: Row, least: int, greatest: int) -> Problems:
        accepted = self.accepted[job_id]
        camps = Counter(min(lease.answers) for lease in accepted if len(lease.answers) == 1)
        agreeing = len(accepted) if greatest == 1 else max(camps.values(), default=0)

        # A rejection discards answers, and so does a retry of a quorum that was not reached.
        restarts = len(self.perhaps("reject", job_id)) + (greatest > 1) * len(self.perhaps("retry", job_id))
        if agreeing > greatest * (1 + restarts):
            yield f"job accepted twice: {job_id} took {agreeing} results in {1 + restarts} rounds"
        if job["state"] != "completed":
            if agreeing >= greatest * (1 + restarts):
                yield f"result lost: job {job_id} is {job['state']}"
            return

        # An answer that was accepted before a rejection was sent is not the one that stands.
        rejected_at = max((call.began for call in self.surely("reject", job_id)), default=0)
        accounts = {self.nodes[lease.node]["account"] for lease in accepted
                    if job["result"] in lease.answers and lease.accepted_at > rejected_at}
        if len(accounts) < least:
            yield f"result lost: job {job_id} has {job['result']!r}, which {len(accounts)} accounts gave"

    def check_cancellations(self) -> Problems:
        for job_id, job in self.final.items():
            cancels = self.surely("cancel", job_id)
            undone = any(call.began > cancels[-1].began for call in self.perhaps("retry", job_id) if cancels)
            if cancels and not undone and job["state"] != "cancelled":
                yield f"cancellation lost: job {job_id} is {job['state']}"

    def dependencies(self, job_id: int) -> list[int]:
        """In the order of its inputs."""
        args = self.submitted[job_id][0].args if job_id in self.submitted else {}
        if not args.get("after_stream"):
            return list(args.get("after_jobs", []))
        return [*args["after_jobs"], *(other for other, (call, _) in self.submitted.items()
                                       if call.args["stream"] == args["after_stream"])]

    def check_dependencies(self) -> Problems:
        for lease in self.leases.values():
            for other in self.dependencies(lease.job_id):
                if not any(earlier.first_ending_at < lease.known_at for earlier in self.accepted[other]):
                    yield f"job released early: {lease.job_id}, before {other} had a result"
        for job_id, job in self.final.items():
            others = self.dependencies(job_id)
            excused = self.perhaps("cancel", job_id) or any(
                self.final[other]["state"] != "completed" or self.perhaps("retry", other) for other in others)
            if others and job["state"] == "cancelled" and not excused:
                yield f"job cancelled for nothing: {job_id}"

    def check_inputs(self) -> Problems:
        """A job's first lease is not given a result whose rejection came before the request."""
        asked_at = {row["lease_id"]: call.began for call, row in self.journal.replies("lease")}
        times_lent = Counter(row["job_id"] for row in self.journal.assignments)
        for call, row in self.journal.replies("inputs"):
            job_id = self.leases[call.args["lease"]].job_id
            others = self.dependencies(job_id)
            if len(row["inputs"] or ()) != len(others):
                yield f"inputs wrong: job {job_id} got {row['inputs']}"
            for other, given in zip(others, row["inputs"] or ()):
                rejected_at = max((rejection.began for rejection in self.surely("reject", other)
                                   if times_lent[job_id] == 1
                                   and rejection.ended < asked_at.get(call.args["lease"], 0)), default=0)
                if not any(given in lease.answers and lease.accepted_at > rejected_at
                           for lease in self.accepted[other]):
                    yield f"inputs wrong: job {job_id} got {given!r} for job {other}"

    def check_leases(self) -> Problems:
        log = {row["lease_id"]: row for row in self.journal.assignments}
        for lease_id, lease in self.leases.items():
            row = log.get(lease_id)
            if row is None or (row["job_id"], row["node_id"]) != (lease.job_id, lease.node):
                yield f"lease lost: {lease_id}"
            elif len(lease.ended_as) > 1 or (lease.accepted and lease.refused):
                yield f"lease ended twice: {lease_id}"
            elif lease.accepted != row["answered"] or not lease.ended_as <= {"accepted", row["outcome"]}:
                yield f"outcome lost: {lease_id} was {lease.ended_as} and is logged as {row['outcome']}"
        for lease_id in log.keys() - self.leases.keys():
            if log[lease_id]["answered"]:
                yield f"result invented: no node knew of {lease_id}"
        for _, row in self.journal.replies("lease_and_roll_back"):
            if row["lease_id"] in log:
                yield f"lease id repeated: {row['lease_id']} had been rolled back"

    def check_deadlines(self) -> Problems:
        """Both times are the server's."""
        expired_at = {row["lease_id"]: row["ended_at"] for row in self.journal.assignments
                      if row["outcome"] == "expired"}
        for call, row in self.journal.replies("lease", "complete_and_lease", "heartbeat"):
            early = row.get("deadline") and row["deadline"] - expired_at.get(row["lease_id"], row["deadline"])
            if early and early > 0:
                yield f"reclaimed early: {row['lease_id']}, {early:.6f} s before what {call.kind} gave"

    def check_lease_ids(self) -> Problems:
        granted = self.journal.replies("lease", "complete_and_lease", "lease_and_roll_back")
        for rows in ([row for _, row in granted if row["job_id"] is not None], self.journal.assignments):
            for lease_id, count in Counter(row["lease_id"] for row in rows).items():
                if count > 1:
                    yield f"lease id repeated: {lease_id}"

    def check_limits(self) -> Problems:
        seen = [(lease.node, lease.job_id, lease.surely_held) for lease in self.leases.values()]
        logged = [(row["node_id"], row["job_id"], (row["assigned_at"], row["ended_at"]))
                  for row in self.journal.assignments]
        for witness, spans in (("the clients", seen), ("the log", logged)):
            for node, held in grouped((node, span) for node, _, span in spans).items():
                if most_at_once(held) > self.nodes[node]["slots"]:
                    yield f"slot limit passed: by {node}, according to {witness}"
        for job_id, held in grouped((job_id, span) for _, job_id, span in seen).items():
            backups = self.submitted_to("queue", job_id) in self.journal.raced_queues
            if job_id in self.submitted and most_at_once(held) > self.quorums(job_id)[1] + backups:
                yield f"job lent twice: {job_id}"

    def check_backups(self) -> Problems:
        for job_id, log in grouped((row["job_id"], row) for row in self.journal.assignments).items():
            for row in log:
                if row["reason"] == "backup" and row["queue"] not in self.journal.raced_queues:
                    yield f"backup unwanted: {row['lease_id']}, in queue {row['queue']}"
                rivals = [other for other in log if "backup" in (row["reason"], other["reason"])
                          and other["outcome"] in ("completed", "rejected")]
                if row["outcome"] == "superseded" and not rivals:
                    yield f"superseded for nothing: {row['lease_id']}, of job {job_id}"

    def check_checkpoints(self) -> Problems:
        saved_at: dict[str, float] = {}
        tried = {call.args["lease"] for call in self.journal.of_kind("save")
                 if call.in_doubt or (call.rows and call.rows[0]["done"])}
        for call, row in self.journal.replies("save"):
            if row["done"]:
                saved_at.setdefault(call.args["lease"], call.ended)

        for call, row in self.journal.replies("details"):
            lease_id, author = call.args["lease"], row["checkpoint"]
            job_id = self.leases[lease_id].job_id
            if author != lease_id and saved_at.get(lease_id, call.began) < call.began:
                yield f"checkpoint lost: {lease_id} read back {author}"
            elif author is not None and (author not in tried or self.leases[author].job_id != job_id):
                yield f"checkpoint invented: {lease_id} was given {author}"
            elif author not in (None, lease_id) and job_id in self.submitted and self.quorums(job_id)[0] > 1:
                yield f"checkpoint passed on: to {lease_id}, under a quorum"

    def check_streams(self) -> Problems:
        for call in self.journal.of_kind("submit_batch", "read"):
            first = call.args["from_index" if call.kind == "read" else "first_index"]
            indexes = [row["stream_index"] for row in call.rows or ()]
            if indexes != list(range(first, first + len(indexes))):
                yield f"stream out of order: {call.kind} of {call.args['stream']} from {first} gave {indexes}"

        read = grouped((call.args["stream"], row["job_id"]) for call, row in self.journal.replies("read"))
        for stream, job_ids in self.streams.items():
            if stream is None:
                continue
            if sorted(read[stream]) != sorted(job_ids):
                yield f"stream out of order: {stream} did not give each of its jobs once"
            elif self._by_submitter(read[stream]) != self._by_submitter(job_ids):
                yield f"stream out of order: {stream} changed a submitter's order"

    def _by_submitter(self, job_ids: list[int]) -> dict[str, list[int]]:
        return grouped((self.submitted[job_id][0].client, job_id) for job_id in job_ids)

    def check_usage(self) -> Problems:
        """Against the log, which check_leases ties to what the nodes were told."""
        yield from self._usage_problems("node_id", self.journal.usage)
        yield from self._usage_problems("project", self.journal.project_usage)

    def _usage_problems(self, party: str, usage: list[Row]) -> Problems:
        balance: defaultdict[tuple[str, str, str], float] = defaultdict(float)
        for row in usage:
            for column in row.keys() - {party, "queue"}:
                balance[row[party], row["queue"], column] += row[column]
        for row in self.journal.assignments:
            balance[row[party], row["queue"], "jobs"] -= 1
            if row["outcome"] in ("completed", "failed", "expired"):
                balance[row[party], row["queue"], row["outcome"]] -= 1
            if row["outcome"] == "completed":
                balance[row[party], row["queue"], "cost"] -= row["cost"]
            if party == "project":
                balance[row[party], row["queue"], "node_seconds"] -= row["ended_at"] - row["assigned_at"]
        # The log's times are floats of seconds since 1970, which lose a fraction of a microsecond each.
        return (f"usage wrong: {key} is out by {excess:g}" for key, excess in balance.items()
                if abs(excess) > (0.01 if key[2] == "node_seconds" else 0))

    def check_errors(self) -> Problems:
        for call in self.journal.calls:
            if call.error and not EXPECTED_ERROR.match(call.error):
                yield f"unexpected error: {call.kind} gave {call.error}"
        for line in self.journal.server_log:
            expected = EXPECTED_ERROR.search(line) or GAVE_WAY.search(line)
            if ALARMING_LOG_LINE.search(line) and not expected:
                yield f"unexpected error: {line}"

    def check_disabled_accounts(self) -> Problems:
        """The admin's next call about an account that it has disabled is to enable it."""
        calls = list(self.journal.of_kind("disable_account", "enable_account"))
        closed = grouped((first.args["account"], (first.ended, second.began))
                         for first, second in zip(calls, calls[1:])
                         if first.kind == "disable_account" and first.rows is not None)
        for call, row in self.journal.replies("lease", "complete_and_lease"):
            spans = closed[self.nodes[call.args["node"]]["account"]]
            if row["job_id"] is not None and any(a < call.began and call.ended < b for a, b in spans):
                yield f"lent to a disabled account: job {row['job_id']}, to {call.args['node']}"

    def check_invariants(self) -> Problems:
        for _, row in self.journal.replies("invariants"):
            yield f"invariant broken: {row['problem']}: {row['detail']}"


def problems(journal: Journal) -> list[str]:
    """Each begins with the kind of problem and a colon."""
    checker = Checker(journal)
    checks = [getattr(checker, name) for name in vars(Checker) if name.startswith("check_")]
    return [problem for check in checks for problem in check()]


def report(journal: Journal) -> int:
    found = problems(journal)
    for kind, examples in grouped((problem.partition(":")[0], problem) for problem in found).items():
        print(f"{len(examples)} x {kind}", *examples[:3], sep="\n    ")
    print(f"{len(found)} problems")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(report(Journal.loads(Path(sys.argv[1]).read_text())))
