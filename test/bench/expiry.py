"""A large part of the fleet vanishes, and the rest go on working while its leases are reclaimed."""

from collections.abc import Iterator
from dataclasses import dataclass

from figures import Line, ratio, spread
from harness import wait_until
from queues import SINGLE, Fairsched
from rig import Options, Rig, require, value
from throughput import SINGLE_CEILING

SLOTS = 4
PATIENCE = 600

# Without a grace, stopping the sweeper is no outage.
SETTINGS = {"fairsched.outage_grace": 0}

VANISH = """
    SELECT count(*)
    FROM generate_series(1, %s) number, concat('vanished-', number) node,
         fairsched.register_node(node) registered
         LEFT JOIN LATERAL fairsched.lease_jobs(node, %s) ON true
    WHERE lease_id IS NOT NULL"""

OVERDUE = "SELECT EXISTS (SELECT FROM fairsched.open_leases WHERE deadline < now())"

RECLAIMING = """
    SELECT count(*), min(ended_at), max(ended_at) FROM fairsched.assignments WHERE outcome = 'expired'"""

# The ends of the period count as moments too, or a stall that lasted all of it would not show.
MEANWHILE = """
    SELECT count(*) - 2, max(pause)
    FROM (SELECT at - lag(at) OVER (ORDER BY at) AS pause
          FROM (SELECT finished_at FROM fairsched.job_results WHERE finished_at BETWEEN %(start)s AND %(end)s
                UNION ALL VALUES (%(start)s), (%(end)s)) moments (at)) pauses"""


@dataclass(frozen=True)
class Reclaim:
    seconds: float
    rate_before: float
    rate_meanwhile: float
    longest_pause: float


def abandon(queue: Fairsched, leases: int) -> None:
    """Leave so many leases overdue, which the sweeper will find all at once when it is turned on."""
    queue.rig.server.configure({"fairsched.sweep_interval": 0})
    queue.submit(leases)
    queue.db.execute("SET fairsched.lease_duration = '1ms'")
    granted = value(queue.db, VANISH, leases // SLOTS, SLOTS)
    require(granted == leases, f"the vanishing nodes got {granted:,} of {leases:,} leases")


def reclaim_while_working(queue: Fairsched) -> None:
    completed = queue.completed()
    with queue.backlog_lasting(), queue.pgbench(SINGLE.script, seconds=PATIENCE) as pgbench:
        wait_until(lambda: queue.completed() > completed, "the clients to start")
        queue.rig.server.configure({"fairsched.sweep_interval": None})
        wait_until(lambda: not value(queue.db, OVERDUE), "the leases to be reclaimed", PATIENCE, 0.2)
        pgbench.require_running()


def expiry_round(rig: Rig, leases: int) -> Reclaim:
    # The clients run until the sweeper has finished, so even a quick round needs seconds of work.
    backlog = rig.options.backlog(SINGLE_CEILING) + SINGLE_CEILING * rig.options.stock
    with Fairsched.create(rig) as queue:
        queue.prepare(backlog)
        before = queue.work(SINGLE)
        abandon(queue, leases)
        queue.prepare(backlog)
        reclaim_while_working(queue)

        (reclaimed, start, end), = queue.db.execute(RECLAIMING)
        require(reclaimed == leases, f"{reclaimed:,} of {leases:,} leases were reclaimed")
        (completed, pause), = queue.db.execute(MEANWHILE, {"start": start, "end": end})
    seconds = (end - start).total_seconds()
    return Reclaim(seconds, before.rate, completed / seconds, pause.total_seconds())


def expiry(options: Options) -> Iterator[Line]:
    """100,000 leases expire at once, while leasing goes on"""
    leases = options.scaled(100_000)
    with Rig.start(options, SETTINGS) as rig:
        rounds = [expiry_round(rig, leases) for _ in range(options.rounds)]

    before, meanwhile = [r.rate_before for r in rounds], [r.rate_meanwhile for r in rounds]
    yield Line(f"reclaiming {leases:,} leases", spread((r.seconds for r in rounds), "s", 2))
    yield Line("before", spread(before, "jobs/s"))
    yield Line("meanwhile", spread(meanwhile, "jobs/s"))
    yield ratio("meanwhile / before", meanwhile, before)
    yield Line("longest pause between completions", spread((1000 * r.longest_pause for r in rounds), "ms"))
