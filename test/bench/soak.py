"""A long run with a short retention, in which nothing may go on growing or slowing."""

import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from figures import Line
from harness import wait_until
from queues import Fairsched
from rig import CLIENTS, Options, Rig, require, value

SAMPLES = 15
RETENTIONS = 20  # in the whole run
BACKLOG = 10_000
MEGABYTE = 1024 * 1024

# Between the middle third of the run and the last.  Steady growth from nothing would be 60%.
TOLERANCE = 0.1

COMPLETED = "SELECT COALESCE(sum(completed), 0)::bigint FROM fairsched.node_usage"
TABLE_BYTES = """
    SELECT relname, pg_total_relation_size(oid) FROM pg_class
    WHERE relnamespace = 'fairsched'::regnamespace AND relkind = 'r' ORDER BY 2 DESC"""
BACKENDS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND "
CLIENT_BACKENDS = BACKENDS + "application_name = 'pgbench'"
SWEEPERS = BACKENDS + "backend_type LIKE 'fairsched%'"


def private_megabytes(queue: Fairsched, backends: str) -> float:
    """Of the largest of those backends.  Shared buffers are left out."""
    pids = wait_until(lambda: queue.db.execute(backends).fetchall(), "a backend to measure")
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid, in pids)
    return max(int(re.findall(r"RssAnon:\s+(\d+) kB", status)[0]) for status in statuses) / 1024


def watch(queue: Fairsched, seconds: int) -> Iterator[dict[str, float]]:
    start = sampled_at = time.monotonic()
    completed = 0
    for number in range(1, SAMPLES + 1):
        time.sleep(max(start + seconds * number / SAMPLES - time.monotonic(), 0))
        total, now = value(queue.db, COMPLETED), time.monotonic()
        yield {"jobs/s": (total - completed) / (now - sampled_at),
               "MB of tables": sum(size for _, size in queue.db.execute(TABLE_BYTES)) / MEGABYTE,
               "MB in a backend": private_megabytes(queue, CLIENT_BACKENDS),
               "MB in the sweeper": private_megabytes(queue, SWEEPERS)}
        completed, sampled_at = total, now


def judge(unit: str, series: list[float]) -> Line:
    third = len(series) // 3
    middle, last = statistics.median(series[third:-third]), statistics.median(series[-third:])
    levels_off = last >= middle * (1 - TOLERANCE) if unit == "jobs/s" else last <= middle * (1 + TOLERANCE)
    return Line(unit, f"{middle:,.1f} in the middle third, {last:,.1f} in the last",
                f"no more than {TOLERANCE:.0%} worse", levels_off)


def require_sound(queue: Fairsched, transactions: int) -> None:
    queue.wait_for_sweeper()
    completed = value(queue.db, COMPLETED)
    require(completed == transactions, f"{completed:,} jobs were credited, of {transactions:,} counted")
    require(queue.completed() < completed, "retention removed nothing")
    problems = queue.db.execute("SELECT * FROM fairsched.check_invariants() LIMIT 10").fetchall()
    require(not problems, f"the tables are inconsistent: {problems}")


def soak(options: Options) -> Iterator[Line]:
    """submit, lease and complete for ten minutes, with a short retention"""
    retention = options.soak_seconds / RETENTIONS
    samples = []
    with Rig.start(options, {"fairsched.retention": f"{retention}s"}) as rig, Fairsched.create(rig) as queue:
        queue.prepare(BACKLOG)
        yield Line(f"{CLIENTS} clients, {options.soak_seconds} s", f"retention {retention:g} s")

        # The clients outlast the last sample, which reads their memory.
        with queue.pgbench("soak", seconds=options.soak_seconds + 3) as pgbench:
            for sample in watch(queue, options.soak_seconds):
                pgbench.require_running()
                samples.append(sample)
                yield Line(f"at {options.soak_seconds * len(samples) / SAMPLES:g} s",
                           ", ".join(f"{amount:,.1f} {unit}" for unit, amount in sample.items()))
            require_sound(queue, pgbench.wait().transactions)

        for table, size in queue.db.execute(TABLE_BYTES).fetchmany(6):
            yield Line(f"{table}, at the end", f"{size / MEGABYTE:,.1f} MB")

    for unit in samples[0]:
        yield judge(unit, [sample[unit] for sample in samples])
