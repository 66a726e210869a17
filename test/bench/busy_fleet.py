"""A large fleet in which every node holds a lease, and keeps it with heartbeats."""

import contextlib
import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from against import installation_of
from figures import Line, alternate, percentile, ratio, spread
from harness import wait_until
from large_fleet import NEXT_XID, PATIENT, bare_round, call_round
from queues import Fairsched
from rig import FLEET, Options, Rig, Run, require, value, wal_position

FIRST_RELEASE = "0f1dd40"
CLIENTS = 8
HEARTBEATS_PER_LEASE = 3
VANISH_ONE_IN = 100

BEAT_ALL = "SELECT count(*) FROM generate_series(0, %s - 1) node, fairsched.heartbeat(node::text)"
COUNTABLE_IDS = """
    UPDATE fairsched.open_leases
    SET lease_id = ('00000000-0000-8000-8000-' || 100000000000 + node_id::bigint)::uuid"""
EXTENDED = "SELECT count(*) FROM fairsched.assignments WHERE deadline > %s + interval '1 hour'"
OPEN = "SELECT count(*) FROM fairsched.open_leases"
RECLAIMED = """
    SELECT node_id::int, date_part('epoch', ended_at - last_seen_at)
    FROM fairsched.assignments JOIN fairsched.node_status USING (node_id) WHERE outcome = 'expired'"""


def lend_to_all(fleet: Fairsched, backlog: int = 0) -> None:
    fleet.submit(fleet.nodes + backlog)
    require(fleet.ask_all() == fleet.nodes, "not every node got a lease")


def beat_all(fleet: Fairsched) -> None:
    with fleet.as_client():
        require(value(fleet.db, BEAT_ALL, fleet.nodes) == fleet.nodes, "not every lease was extended")


def extension_round(fleet: Fairsched, script: str) -> tuple[float, int]:
    """Heartbeats a second, and the transaction ids that the whole server used meanwhile."""
    start, xids = value(fleet.db, "SELECT clock_timestamp()"), value(fleet.db, NEXT_XID)
    run = fleet.run(script)
    xids = value(fleet.db, NEXT_XID) - xids
    extended = value(fleet.db, EXTENDED, start)
    expected = fleet.nodes * -math.expm1(-run.transactions / fleet.nodes)
    require(math.isclose(extended, expected, rel_tol=0.1),
            f"{run.transactions:,} heartbeats should extend about {expected:,.0f} leases, not {extended:,}")
    return run.rate, xids


def heartbeats(options: Options) -> Iterator[Line]:
    """400,000 nodes that hold nothing, and then one lease each, against a bare SELECT"""
    with Rig.start(options, PATIENT) as rig, Fairsched.create(rig, options.scaled(FLEET), slots=1) as fleet:
        fleet.db.execute(BEAT_ALL, [fleet.nodes])
        fleet.prepare(0)
        idle = [call_round(fleet, "heartbeat") for _ in range(options.rounds)]
        yield Line("holding nothing", spread(idle, "heartbeats/s"))

        lend_to_all(fleet)
        fleet.db.execute(COUNTABLE_IDS)
        fleet.prepare(0)
        beat_all(fleet)
        contenders: dict[str, Callable[[], tuple[float, int]]] = {
            "not named": partial(extension_round, fleet, "heartbeat"),
            "bare": lambda: (bare_round(fleet), 0),
            "named": partial(extension_round, fleet, "heartbeat_named")}
        results = alternate(options.rounds, contenders)
        with fleet.db.transaction():
            beat_all(fleet)
            own_xids = value(fleet.db, "SELECT count(pg_current_xact_id_if_assigned())")

    rates = {name: [rate for rate, _ in rounds] for name, rounds in results.items()}
    yield Line("bare SELECT", spread(rates["bare"], "statements/s"))
    for name in ("not named", "named"):
        yield Line(f"holding a lease, {name}", spread(rates[name], "heartbeats/s"))
        yield ratio(f"{name} / bare SELECT", rates[name], rates["bare"], 0.5)
    yield Line(f"taken by {fleet.nodes:,} heartbeats", f"{own_xids} transaction ids", "none", own_xids == 0)
    xids = sum(xids for rounds in results.values() for _, xids in rounds)
    yield Line("taken by the server in the rounds", f"{xids:,} transaction ids")


@dataclass(frozen=True)
class Schedule:
    """In each lap every node calls once.  The rules are those of busy_fleet.sql."""

    nodes: int
    lap_seconds: int
    laps: int
    job_laps: int = 0  # how long a job takes, if any ends
    vanish_laps: int = 0  # nodes vanish during the first so many

    @property
    def each(self) -> int:
        return self.nodes // CLIENTS

    @property
    def lease_seconds(self) -> int:
        return HEARTBEATS_PER_LEASE * self.lap_seconds

    def vanishes(self, node: int) -> bool:
        return self.vanish_laps > 0 and node % VANISH_ONE_IN == VANISH_ONE_IN - 1

    def call(self, client: int, step: int) -> str:
        lap, turn = divmod(step, self.each)
        node = turn * CLIENTS + client
        if self.vanishes(node) and lap > node // VANISH_ONE_IN % self.vanish_laps:
            return "none"
        return "next job" if self.job_laps and (turn + lap) % self.job_laps == 0 else "heartbeat"

    def run(self, fleet: Fairsched, *arguments: str) -> Run:
        variables = dict(step=-1, each=self.each, clients=CLIENTS, job_laps=self.job_laps,
                         vanish_laps=self.vanish_laps)
        return fleet.run("busy_fleet", clients=CLIENTS, transactions=self.each * self.laps, arguments=(
            f"--jobs={CLIENTS}", *(f"--define={name}={number}" for name, number in variables.items()),
            *arguments))

    def run_on_time(self, fleet: Fairsched, *arguments: str) -> Run:
        """The leases have aged while they were set up, so all are extended before the sweeper starts."""
        beat_all(fleet)
        fleet.rig.server.configure({"fairsched.sweep_interval": None})
        return self.run(fleet, f"--rate={self.nodes / self.lap_seconds}", *arguments)


@contextlib.contextmanager
def leased_fleet(rig: Rig, schedule: Schedule) -> Iterator[Fairsched]:
    """Every node holds a lease, and the sweeper is off."""
    rig.server.configure({"fairsched.sweep_interval": 0})
    backlog = 2 * schedule.nodes * schedule.laps // schedule.job_laps if schedule.job_laps else 0
    with Fairsched.create(rig, schedule.nodes, slots=1) as fleet:
        fleet.db.execute("SELECT fairsched.alter_queue('default', lease_duration => %s * interval '1 s')",
                         [schedule.lease_seconds])
        lend_to_all(fleet, backlog)
        fleet.prepare(backlog)
        yield fleet


def heartbeat_wal(options: Options) -> Iterator[Line]:
    """the WAL of 400,000 nodes that keep the default lease, the sweeper's included, against 0.1.0"""
    nodes = options.scaled(FLEET)
    schedule = Schedule(nodes, 2, 5) if options.quick else Schedule(nodes, 10, options.fleet_seconds // 10)
    with Rig.start(options) as rig, leased_fleet(rig, schedule) as fleet:
        wal = wal_position(fleet.db)
        run = schedule.run_on_time(fleet)
        ours = (wal_position(fleet.db) - wal) / run.transactions
        require(value(fleet.db, OPEN) == nodes, "the heartbeats fell so far behind that leases were lost")
    yield Line("this checkout", f"{ours:,.1f} bytes/heartbeat, at {run.rate:,.0f} a second")

    # It cannot keep up, so it goes flat out for one lap, without the sweeper that would take its leases.
    with (Rig.start(options, None, installation_of(FIRST_RELEASE)) as rig,
          leased_fleet(rig, schedule) as fleet):
        wal = wal_position(fleet.db)
        run = Schedule(nodes, schedule.lap_seconds, 1).run(fleet)
        theirs = (wal_position(fleet.db) - wal) / run.transactions
    yield Line("0.1.0", f"{theirs:,.1f} bytes/heartbeat, at {run.rate:,.0f} a second")
    yield Line("this checkout / 0.1.0", f"{ours / theirs:.4f} x", "at most 0.1", ours <= theirs / 10)


def logged_latencies(directory: Path, schedule: Schedule) -> dict[str, list[float]]:
    """In milliseconds from when each call was due, so that waiting for a connection counts."""
    times = defaultdict(list)
    for log in directory.iterdir():
        for line in log.read_text().splitlines():
            client, number, microseconds, *_ = line.split()
            times[schedule.call(int(client), int(number) - 1)].append(int(microseconds) / 1000)
    return times


def whole_fleet(options: Options) -> Iterator[Line]:
    """400,000 nodes with ten-minute jobs, one-minute leases and a heartbeat every 20 s, while 1% vanish"""
    lap_seconds, laps = (2, 6) if options.quick else (20, max(options.fleet_seconds // 20, 6))
    schedule = Schedule(options.scaled(FLEET), lap_seconds, laps, job_laps=30,
                        vanish_laps=laps - HEARTBEATS_PER_LEASE - 1)
    vanished = schedule.nodes // VANISH_ONE_IN
    with (Rig.start(options) as rig, leased_fleet(rig, schedule) as fleet,
          tempfile.TemporaryDirectory() as directory):
        wal = wal_position(fleet.db)
        run = schedule.run_on_time(fleet, "--log", f"--log-prefix={directory}/log", "--sampling-rate=0.2")
        wal = wal_position(fleet.db) - wal
        wait_until(lambda: int(value(fleet.db, OPEN)) <= schedule.nodes - vanished, "the last reclaims")
        at_work, completed = value(fleet.db, OPEN), fleet.completed()
        silences = {node: seconds for node, seconds in fleet.db.execute(RECLAIMED)}
        latencies = logged_latencies(Path(directory), schedule)

    due = laps * lap_seconds
    delays = [silence - schedule.lease_seconds for node, silence in silences.items()
              if schedule.vanishes(node)]
    live = len(silences) - sum(delay >= 0 for delay in delays)
    yield Line(f"{due} s of calls took", f"{run.seconds:.1f} s, at {run.rate:,.0f} a second",
               "within 2%", run.seconds <= 1.02 * due)
    yield Line("jobs completed", f"{completed:,}")
    yield Line("nodes at work in the end", f"{at_work:,}", f"{schedule.nodes - vanished:,}",
               at_work == schedule.nodes - vanished)
    yield Line("live leases reclaimed", f"{live:,}", "none", live == 0)
    yield Line("vanished nodes' leases reclaimed", f"{len(delays):,}", f"{vanished:,}",
               len(delays) == vanished)
    yield Line("reclaimed after the deadline by", spread(delays or [math.nan], "s", 2))
    for call in ("heartbeat", "next job"):
        yield Line(f"latency, {call}", ", ".join(f"p{percent} {percentile(latencies[call], percent):,.2f} ms"
                                                 for percent in (50, 99)))
    yield Line("WAL, the jobs' included", f"{wal / run.seconds / 1000:,.0f} kB/s")
