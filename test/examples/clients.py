"""Commands for the example node to run, and ways to see what the example clients have done."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

SQUARE = ["awk", "{ print $1 * $1 }"]

# Notes its process id in the directory $0, and echoes the payload once that directory has a file "go".
GATED = 'echo $$ >>"$0/started"; until [ -e "$0/go" ]; do sleep 0.05; done; cat; echo >>"$0/finished"'


def line_count(path: Path) -> int:
    return path.read_bytes().count(b"\n") if path.exists() else 0


def started(directory: Path) -> list[int]:
    return [int(word) for word in (directory / "started").read_text().split()]


def is_running(pid: int) -> bool:
    """An orphan that has died may never be reaped, in a container."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def printed(submitter: Any) -> list[Any]:
    return [json.loads(line) for line in submitter.out.read_bytes().splitlines()]


def outcomes(sql: Callable[[str], list[tuple[str]]]) -> list[str]:
    return [outcome for (outcome,) in sql("SELECT outcome FROM fairsched.assignments ORDER BY assignment_id")]
