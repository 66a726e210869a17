"""Runs the command for one job, and turns whatever it does into a result or an error."""

import contextlib
import logging
import math
import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import strict_json
from node_link import Details, Lease

BAD_INPUT_STATUS = os.EX_DATAERR
ERROR_BYTES = 2000
CHUNK_BYTES = 65536
LINGER = 2.0  # seconds that the command's children may go on writing after it has exited

log = logging.getLogger("command")


@dataclass(frozen=True)
class Failure:
    error: str
    permanent: bool = False


@dataclass(frozen=True)
class Report:
    progress: float
    checkpoint: str | None


def decode(data: bytes | bytearray) -> str:
    return data.decode("utf-8-sig", errors="surrogateescape")


def parse_report(line: str) -> Report:
    """A number from 0 to 1, which a checkpoint may follow."""
    number, *checkpoint = line.split(maxsplit=1)
    if not 0 <= float(number) <= 1:
        raise ValueError(f"{number} is not from 0 to 1")
    if checkpoint and (problem := strict_json.problem(checkpoint[0])):
        raise ValueError(f"its checkpoint is {problem}")
    return Report(float(number), checkpoint[0] if checkpoint else None)


def write_files(directory: Path, lease: Lease, details: Details) -> dict[str, str]:
    """Returns the environment that tells the command about them."""
    environment = {**os.environ, "FAIRSCHED_JOB_ID": str(lease.job_id), "FAIRSCHED_QUEUE": lease.queue,
                   "FAIRSCHED_PROJECT": details.project, "FAIRSCHED_ATTEMPT": str(lease.attempt)}
    for name, text in (("payload", lease.payload), ("inputs", details.inputs),
                       ("checkpoint", details.checkpoint)):
        environment.pop(f"FAIRSCHED_{name.upper()}", None)
        if text is not None:
            (directory / name).write_text(text + "\n", encoding="utf-8")
            environment[f"FAIRSCHED_{name.upper()}"] = str(directory / name)
    os.mkfifo(directory / "progress")
    return {**environment, "FAIRSCHED_PROGRESS": str(directory / "progress")}


class Run:
    """A thread keeps report and outcome up to date, and calls changed() when the node should look at them.

    The outcome is None until the command has ended.  Then it is the result, as JSON text, or a Failure.
    """

    def __init__(self, command: list[str], max_output: int, lease: Lease, details: Details,
                 changed: Callable[[], None]) -> None:
        self.report: Report | None = None
        self.outcome: str | Failure | None = None
        self._job_id = lease.job_id
        self._max_output = max_output
        self._changed = changed
        self._output, self._errors, self._reports = bytearray(), bytearray(), bytearray()
        self._warned = False
        self._abandoned = False

        with contextlib.ExitStack() as resources:
            directory = Path(resources.enter_context(
                tempfile.TemporaryDirectory(prefix="fairsched-job-", ignore_cleanup_errors=True)))
            environment = write_files(directory, lease, details)
            # Open for writing too, so that it does not reach its end whenever the command closes it.
            self._fifo = os.open(directory / "progress", os.O_RDWR)
            resources.callback(os.close, self._fifo)
            with open(directory / "payload", "rb") as payload:
                # In a session of its own, so that Ctrl-C spares it and _kill() reaches its children.
                self._process = resources.enter_context(subprocess.Popen(
                    command, env=environment, stdin=payload, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                    start_new_session=True))
            self._thread = threading.Thread(target=self._watch, args=(resources.pop_all(),), daemon=True)
        self._thread.start()

    def abandon(self) -> None:
        """Kill the command and its children, and remove its files."""
        if self.outcome is None:
            self._abandoned = True
            self._kill()
            self._thread.join(LINGER)

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def _watch(self, resources: contextlib.ExitStack) -> None:
        try:
            with resources:
                resources.callback(self._kill)
                self._read_until_done()
            self.outcome = self._judge()
        except (OSError, MemoryError) as error:
            self.outcome = Failure(f"cannot read the command's output: {error!r}")
        self._changed()

    def _read_until_done(self) -> None:
        """The pipes cannot tell when that is: a command may close them early, or a child keep them open."""
        assert self._process.stdout and self._process.stderr
        stop_at = math.inf
        pause = 0.001
        with selectors.PollSelector() as pipes:
            pipes.register(self._process.stdout, selectors.EVENT_READ, self._output.extend)
            pipes.register(self._process.stderr, selectors.EVENT_READ, self._take_errors)
            pipes.register(self._fifo, selectors.EVENT_READ, self._take_reports)
            while not self._abandoned and not self._overflowed():
                if stop_at == math.inf and self._process.poll() is not None:
                    stop_at = time.monotonic() + LINGER
                last_round = time.monotonic() > stop_at
                only_fifo = len(pipes.get_map()) == 1
                finished = only_fifo and stop_at < math.inf
                ready = pipes.select(0 if finished else pause if only_fifo else 0.2)
                for pipe, _events in ready:
                    if chunk := os.read(pipe.fd, CHUNK_BYTES):
                        pipe.data(chunk)
                    else:
                        pipes.unregister(pipe.fileobj)
                if last_round or (finished and not ready):
                    break
                if only_fifo:
                    pause = min(2 * pause, 0.2)

    def _overflowed(self) -> bool:
        return max(len(self._output), len(self._reports)) > self._max_output

    def _take_errors(self, chunk: bytes) -> None:
        self._errors = (self._errors + chunk)[-ERROR_BYTES:]

    def _take_reports(self, chunk: bytes) -> None:
        self._reports += chunk
        if b"\n" not in chunk:
            return
        *lines, self._reports = self._reports.split(b"\n")
        for line in filter(str.strip, map(decode, lines)):
            try:
                report = parse_report(line)
                earlier = self.report.checkpoint if self.report else None
                self.report = Report(report.progress, report.checkpoint or earlier)
            except ValueError as error:
                if not self._warned:
                    log.warning("job %d wrote a bad line of progress: %.200s", self._job_id, error)
                self._warned = True
        self._changed()

    def _judge(self) -> str | Failure:
        status = self._process.returncode
        if self._overflowed():
            return Failure(f"bad result: the output is too large, over --max-output {self._max_output}")
        message = self._errors.decode(errors="replace").replace("\0", "").strip()
        if status < 0:
            return Failure(f"{message}\nkilled by signal {-status} ({signal.strsignal(-status)})".lstrip())
        if status > 0:
            return Failure(message or f"exit status {status}", permanent=status == BAD_INPUT_STATUS)
        result = decode(self._output)
        if not result.strip():
            return Failure(f"bad result: the command printed nothing, not even null\n{message}".rstrip())
        problem = strict_json.problem(result)
        return Failure(f"bad result: the output is {problem}") if problem else result
