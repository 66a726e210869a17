"""A million jobs wait for one, and one waits for a million, while a probe leases and abandons jobs."""

import itertools
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figures import Line
from harness import Connection, wait_until
from rig import Options, Rig, require, value

JOBS = 1_000_000
AT_ONCE = 1000
SUBMISSION = 100_000
INTERVAL = 1  # of the sweeper, in seconds
MAX_MEMORY = 32  # MB
PATIENCE = 1800

SETTINGS = {"fairsched.outage_grace": 0, "fairsched.strategy": "first_come", "search_path": "fairsched",
            "fairsched.sweep_interval": f"{INTERVAL}s"}

PAYLOADS = "array_fill('0'::jsonb, ARRAY[%s])"
WORK = f"""
    SELECT count(*) FROM complete_jobs(ARRAY(SELECT lease_id FROM lease_jobs('node', %s)), {PAYLOADS})"""
SWEEPER = """SELECT pid FROM pg_stat_activity
             WHERE datname = current_database() AND backend_type LIKE 'fairsched%'"""

numbers = itertools.count()


@dataclass(frozen=True)
class Release:
    seconds: float
    longest_lease: float
    longest_reclaim: float
    megabytes: float


def private_megabytes(pid: int) -> float:
    """Shared buffers do not count."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return 0
    return sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status))) / 1024


def probe(db: Connection) -> float:
    """Lease a job that expires at once, and return how long that took.  A new node has no strikes.

    All are of one account, since expiries on several would show the project to be failing.
    """
    node = f"probe-{next(numbers)}"
    db.execute("SELECT register_node(%s, account => 'probe')", [node])
    db.execute("SELECT submit_job('0', 'probe', lease_duration => '1ms')")
    began = time.monotonic()
    require(db.execute("SELECT FROM lease_next_job(%s, 'probe')", [node]).rowcount, "the probe got no job")
    return time.monotonic() - began


def watch_release(db: Connection, last_jobs: list[int]) -> Release:
    """Each submission's jobs are released in the order of their ids."""
    began = time.monotonic()
    leases, megabytes = [], [0.0]

    def released() -> bool:
        leases.append(probe(db))
        megabytes.extend(private_megabytes(pid) for (pid,) in db.execute(SWEEPER))
        return not value(db, "SELECT bool_or(state = 'blocked') FROM jobs WHERE job_id = ANY (%s)", last_jobs)

    wait_until(released, "the jobs to be released", PATIENCE, 0.05)
    seconds = time.monotonic() - began
    wait_until(lambda: not value(db, "SELECT count(*) FROM open_leases"), "the probes to be reclaimed")
    reclaim = value(db, "SELECT max(ended_at - assigned_at) FROM assignments WHERE queue = 'probe'")
    return Release(seconds, max(leases), reclaim.total_seconds(), max(megabytes))


def submissions(jobs: int) -> list[int]:
    return [min(SUBMISSION, jobs - first) for first in range(0, jobs, SUBMISSION)]


def many_wait_for_one(db: Connection, jobs: int) -> list[int]:
    root = value(db, "SELECT submit_job('0')")
    submit = f"SELECT max(job_id) FROM submit_jobs({PAYLOADS}, 'later', after_jobs => ARRAY[%s])"
    last_jobs = [value(db, submit, count, root) for count in submissions(jobs)]
    db.execute(WORK, [1, 1])
    return last_jobs


def one_waits_for_many(db: Connection, jobs: int) -> list[int]:
    """The stream is closed last, which leaves the sweeper all of it to go through."""
    for count in submissions(jobs):
        db.execute(f"SELECT count(*) FROM submit_jobs({PAYLOADS}, stream => 'map')", [count])
    last = value(db, "SELECT submit_job('0', 'later', after_stream => 'map', with_inputs => false)")
    for first in range(0, jobs, AT_ONCE):
        db.execute(WORK, [min(AT_ONCE, jobs - first)] * 2)
    db.execute("SELECT close_stream('map')")
    return [last]


def dependencies(options: Options) -> Iterator[Line]:
    """a million jobs wait for one, and one for a stream of a million"""
    many = options.scaled(JOBS)
    cases = [("1 job waits for 1", many_wait_for_one, 1, 1),
             ("1 job waits for a stream of 1", one_waits_for_many, 1, 1),
             (f"{many:,} jobs wait for 1", many_wait_for_one, many, many),
             (f"1 job waits for a stream of {many:,}", one_waits_for_many, many, 1)]
    with Rig.start(options, SETTINGS) as rig:
        for label, prepare, jobs, dependants in cases:
            database = rig.server.create_database()
            with rig.server.connect(database) as db:
                db.execute("SELECT register_node('node', max_in_flight => %s)", [AT_ONCE])
                db.execute("SELECT create_queue('later'), create_queue('probe')")
                release = watch_release(db, prepare(db, jobs))
                ready = value(db, "SELECT ready FROM queue_status WHERE queue = 'later'")
                require(ready == dependants, f"{ready:,} of {dependants:,} jobs are ready")
            rig.server.drop_database(database)

            took, prompt = f"ready in {release.seconds:.2f} s", f"at most {2 * INTERVAL} s"
            if jobs == 1:
                yield Line(label, took, prompt, release.seconds <= 2 * INTERVAL)
                continue
            yield Line(label, took)
            yield Line("  the slowest lease meanwhile", f"{1000 * release.longest_lease:.0f} ms")
            yield Line("  the slowest reclaim meanwhile", f"{release.longest_reclaim:.2f} s", prompt,
                       release.longest_reclaim <= 2 * INTERVAL)
            yield Line("  the sweeper's private memory", f"{release.megabytes:.1f} MB",
                       f"at most {MAX_MEMORY} MB", 0 < release.megabytes <= MAX_MEMORY)
