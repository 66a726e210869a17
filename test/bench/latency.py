"""How long one call takes, and how soon a waiting node has a new job."""

import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from figures import Line, alternate, percentile, spread
from harness import Connection, wait_until
from queues import PAYLOAD, RESULT, Fairsched, HandWritten, Queue
from rig import ROLE, Options, Rig, require, value
from throughput import SINGLE_CEILING

MAX_WAKE_MS = 2


def logged_times(directory: Path) -> list[list[float]]:
    """For each of pgbench's clients, the milliseconds of its transactions, in order."""
    times = defaultdict(list)
    for log in directory.iterdir():
        for line in log.read_text().splitlines():
            client, _, microseconds, *_ = line.split()
            times[client].append(int(microseconds) / 1000)
    return list(times.values())


def time_steps(rig: Rig, contender: type[Queue]) -> dict[str, list[float]]:
    with contender.create(rig) as queue, tempfile.TemporaryDirectory() as directory:
        queue.prepare(rig.options.backlog(SINGLE_CEILING))
        with queue.backlog_lasting():
            queue.run("steps", arguments=("--define=holding=0", "--log", f"--log-prefix={directory}/log"))
        clients = logged_times(Path(directory))
        steps = {"lease": [time for times in clients for time in times[0::2]],
                 "complete": [time for times in clients for time in times[1::2]]}
        queue.require_completed(len(steps["complete"]))
        return steps


def latency(options: Options) -> Iterator[Line]:
    """the time of a lease and of a completion, with the clients going flat out"""
    with Rig.start(options) as rig:
        results = alternate(options.rounds, {contender.name: partial(time_steps, rig, contender)
                                             for contender in (Fairsched, HandWritten)})
    for step in ("lease", "complete"):
        for percent in (50, 99):
            for name, rounds in results.items():
                yield Line(f"{step}, p{percent}, {name}",
                           spread((percentile(steps[step], percent) for steps in rounds), "ms", 2))


def wait_for_job(node: Connection) -> tuple[int, datetime]:
    """Returns the job, and when it arrived."""
    while not (lease := node.execute("SELECT lease_id, job_id, payload "
                                     "FROM fairsched.lease_next_job('0', wait => '1 minute')").fetchone()):
        pass
    arrived_at = datetime.now(timezone.utc)
    node.execute("SELECT fairsched.complete_job(%s, %s)", (lease[0], RESULT))
    return lease[1], arrived_at


def time_wake(queue: Fairsched, node: Connection, thread: ThreadPoolExecutor) -> tuple[float, float]:
    """The milliseconds from a job's commit to its grant, and to its arrival at the node."""
    is_waiting = "SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = %s"
    backend = node.info.backend_pid
    waiter = thread.submit(wait_for_job, node)
    wait_until(lambda: bool(value(queue.db, is_waiting, backend)), "the node to wait", interval=0.002)

    job_id = value(queue.db, "SELECT fairsched.submit_job(%s)", PAYLOAD)
    leased, arrived_at = waiter.result()
    require(leased == job_id, f"job {job_id} was submitted, but the node got job {leased}")

    (committed_at, granted_at), = queue.db.execute(
        "SELECT pg_xact_commit_timestamp(j.xmin), a.assigned_at "
        "FROM fairsched.job_records j JOIN fairsched.assignments a USING (job_id) WHERE job_id = %s",
        (job_id,))
    return (1000 * (granted_at - committed_at).total_seconds(),
            1000 * (arrived_at - committed_at).total_seconds())


def wake(options: Options) -> Iterator[Line]:
    """from a job's commit to its lease by a waiting node"""
    jobs = 10 if options.quick else 500

    # A commit is stamped before it is flushed, so the grant waits for one flush and the arrival for two.
    with (ThreadPoolExecutor(1) as thread,
          Rig.start(options, {"track_commit_timestamp": "on"}) as rig,
          Fairsched.create(rig, nodes=1) as queue,
          rig.server.connect(queue.database, ROLE) as node):
        granted, arrived = zip(*(time_wake(queue, node, thread) for _ in range(jobs)))
        queue.require_completed(jobs)

    def describe(times: tuple[float, ...]) -> str:
        return f"{statistics.median(times):.2f} ms, p99 {percentile(times, 99):.2f} ms"

    yield Line("until it is granted", describe(granted))
    yield Line("until the node has it", describe(arrived), f"under {MAX_WAKE_MS} ms",
               statistics.median(arrived) < MAX_WAKE_MS)
