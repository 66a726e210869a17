"""What it costs to expire, count, retry and cancel a very long stream."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from figures import Line
from harness import Connection
from rig import Options, Rig, require, value

JOBS = 1_000_000
AT_ONCE = 100_000
MAX_GROWTH_KB = 8192

SUBMIT = """SELECT count(*) FROM fairsched.submit_jobs(array_fill('0'::jsonb, ARRAY[%s]), stream => 'long',
                                                       expires_at => now())"""

# The first returns the number of leases that it reclaimed, and the others that of the jobs.
STEPS = {
    "sweep(), once all have expired": "SELECT fairsched.sweep()",
    "is it finished?": "SELECT finished FROM fairsched.stream_status",
    "its counts": "SELECT cancelled FROM fairsched.stream_status",
    "retry_stream": "SELECT fairsched.retry_stream('long')",
    "cancel_stream": "SELECT fairsched.cancel_stream('long')",
}


def private_memory(db: Connection) -> int:
    """In kB.  Shared buffers do not count."""
    status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
    [kilobytes] = re.findall(r"RssAnon:\s*(\d+)", status)
    return int(kilobytes)


def measure(rig: Rig, database: str, query: str) -> tuple[int, float, int]:
    """The query's value, its seconds, and by how many kB its backend grew at most."""
    with rig.server.connect(database) as db, ThreadPoolExecutor(1) as pool:
        db.execute("SET jit = off; SELECT fairsched.results_in_order('long', max_rows => 1)")
        before = peak = private_memory(db)
        start = time.monotonic()
        call = pool.submit(value, db, query)
        while wait([call], timeout=0.01).not_done:
            peak = max(peak, private_memory(db))
        return call.result(), time.monotonic() - start, peak - before


def long_stream(options: Options) -> Iterator[Line]:
    """a stream of a million jobs expires, and is counted, retried and cancelled"""
    jobs = 2000 if options.quick else JOBS
    with Rig.start(options) as rig:
        rig.server.configure({"fairsched.sweep_interval": 0})
        database = rig.server.create_database()
        with rig.server.connect(database) as db:
            for first in range(0, jobs, AT_ONCE):
                db.execute(SUBMIT, [min(AT_ONCE, jobs - first)])
            db.execute("SELECT fairsched.close_stream('long')")

        for name, query in STEPS.items():
            result, seconds, growth = measure(rig, database, query)
            require(result == (0 if "sweep" in query else jobs), f"{name} gave {result}")
            yield Line(name, f"{seconds:.1f} s, {growth / 1024:.1f} MB",
                       f"at most {MAX_GROWTH_KB // 1024} MB", growth <= MAX_GROWTH_KB)
