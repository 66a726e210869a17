"""Running a command so that nothing it starts outlives it, however it ends."""

import contextlib
import ctypes
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from types import FrameType

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
PR_SET_CHILD_SUBREAPER = 36


def exit_on_signals() -> None:
    """Unwind the stack at the first ending signal, and let no later one cut the clean-up short."""
    def unwind(number: int, _frame: FrameType | None) -> None:
        for ending in ENDING_SIGNALS:
            signal.signal(ending, lambda *_: None)
        sys.exit(128 + number)

    for ending in ENDING_SIGNALS:
        signal.signal(ending, unwind)


def supervise(command: Sequence[str]) -> int:
    """Run a command, pass signals on to it, end what it leaves running, and return its exit status."""
    spared = _children()
    if sys.platform == "linux":
        # Daemons then become our children, where we can find them, rather than init's.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        return _wait_for(os.posix_spawnp(command[0], list(command), os.environ, setsigdef=[signal.SIGPIPE]))
    except (FileNotFoundError, PermissionError) as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    finally:
        _end_children(spared)


def _wait_for(pid: int) -> int:
    # A signal need not end the command: to psql, Ctrl-C cancels a query.
    for ending in ENDING_SIGNALS:
        signal.signal(ending, lambda number, _frame: _signal(pid, number))
    while True:
        ended, status = os.wait()
        if ended == pid:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code


def _end_children(spared: set[int]) -> None:
    # SIGQUIT comes first so that a postmaster frees its shared memory.
    deadline = time.monotonic() + 5
    while strays := _children() - spared:
        for pid in strays:
            is_postgres = _status(pid).get("Name", "").startswith("postgres")
            _signal(pid, signal.SIGQUIT if is_postgres and time.monotonic() < deadline else signal.SIGKILL)
            os.waitpid(pid, os.WNOHANG)
        time.sleep(0.02)


def _signal(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def _children() -> set[int]:
    pids = (int(entry.name) for entry in Path("/proc").glob("[0-9]*"))
    return {pid for pid in pids if _status(pid).get("PPid") == str(os.getpid())}


def _status(pid: int) -> dict[str, str]:
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
