"""What a statement costs in memory."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from harness.server import Connection


def megabytes_used(connect: Callable[[], Connection], statement: str,
                   parameters: Sequence[object] | None = None) -> float:
    """How far the statement raises the peak of a new backend's resident memory."""
    db = connect()
    status = Path(f"/proc/{db.info.backend_pid}/status")

    def peak() -> float:
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status.read_text())[0]) / 1024

    db.execute("SELECT fairsched.cancel_job(fairsched.submit_job('0'))")
    before = peak()
    db.execute(statement, parameters)
    return peak() - before
