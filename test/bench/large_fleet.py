"""What a large fleet costs apart from its jobs: refusals, decisions and shared memory."""

import contextlib
import math
import time
from collections.abc import Iterator
from functools import partial

from figures import Line, alternate, ratio, spread
from queues import Fairsched
from rig import FLEET, Options, Rig, require, value, wal_position

MAX_BYTES_PER_NODE = 352
SCARCE_JOBS = 100

# Nodes keep their places and leases, however long it takes to set up so many.
PATIENT = {f"fairsched.{name}": "1h" for name in ("max_hold", "offline_after", "lease_duration")}

NEXT_XID = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint"
LINE_LENGTH = "SELECT nodes_waiting FROM fairsched.queue_status"
RESERVED = "SELECT allocated_size FROM pg_shmem_allocations WHERE name = 'fairsched'"
ASK_SOME = """
    SELECT count(*) FROM (SELECT floor(random() * %s)::text FROM generate_series(1, %s)) nodes (node),
                         fairsched.lease_next_job(node)"""


@contextlib.contextmanager
def seated_fleet(rig: Rig, nodes: int) -> Iterator[Fairsched]:
    """Every node has asked the empty queue, and joined its line."""
    with Fairsched.create(rig, nodes) as fleet:
        fleet.ask_all()
        fleet.prepare(0)
        yield fleet


def call_round(fleet: Fairsched, script: str) -> float:
    """Calls a second.  They may leave no row, so the evidence is how many different nodes were heard."""
    start = value(fleet.db, "SELECT clock_timestamp()")
    run = fleet.run(script)
    heard = value(fleet.db, "SELECT count(*) FROM fairsched.node_status WHERE last_seen_at > %s", start)
    expected = fleet.nodes * -math.expm1(-run.transactions / fleet.nodes)
    require(math.isclose(heard, expected, rel_tol=0.1),
            f"{run.transactions:,} calls should come from about {expected:,.0f} nodes, not {heard:,}")
    return run.rate


def bare_round(fleet: Fairsched) -> float:
    with fleet.rig.pgbench(fleet.database, "bare", {"nodes": fleet.nodes}) as pgbench:
        return pgbench.wait().rate


def written_by_refusals(fleet: Fairsched) -> tuple[int, int]:
    """The transaction ids and WAL bytes of one backend, in which every node is refused once."""
    with fleet.as_client(), fleet.db.transaction():
        plan = value(fleet.db, f"EXPLAIN (ANALYZE, WAL, FORMAT json) {fleet.ASK_ALL}", fleet.nodes)
        xids = value(fleet.db, "SELECT count(pg_current_xact_id_if_assigned())")
    return xids, plan[0]["Plan"]["WAL Bytes"]


def refusal(options: Options) -> Iterator[Line]:
    """400,000 nodes asking an empty queue, against a bare SELECT"""
    with Rig.start(options) as rig, seated_fleet(rig, options.scaled(FLEET)) as fleet:
        xids, wal = value(fleet.db, NEXT_XID), wal_position(fleet.db)
        refusals, selects = alternate(options.rounds, {"ask": partial(call_round, fleet, "ask"),
                                                       "bare": partial(bare_round, fleet)}).values()
        xids, wal = value(fleet.db, NEXT_XID) - xids, wal_position(fleet.db) - wal
        line = value(fleet.db, LINE_LENGTH)
        own_xids, own_wal = written_by_refusals(fleet)

    yield Line("fairsched", spread(refusals, "refusals/s"))
    yield Line("bare SELECT", spread(selects, "statements/s"))
    yield ratio("fairsched / bare SELECT", refusals, selects, 0.65)
    yield Line("in the line at the end", f"{line:,} nodes")
    yield Line(f"written by {fleet.nodes:,} refusals", f"{own_xids} transaction ids, {own_wal:,} WAL bytes",
               "none", own_xids == own_wal == 0)
    yield Line("written by the whole server meanwhile", f"{xids:,} transaction ids, {wal:,} WAL bytes")


def scarce_round(fleet: Fairsched) -> tuple[float, float, int]:
    """Decisions a second, the microseconds of one without its round trip, and the length of the line."""
    fleet.prepare(SCARCE_JOBS)
    rate = call_round(fleet, "ask")

    requests = fleet.nodes // 20
    with fleet.as_client():
        start = time.perf_counter()
        value(fleet.db, ASK_SOME, fleet.nodes, requests)
        microseconds = 1e6 * (time.perf_counter() - start) / requests

    line = value(fleet.db, LINE_LENGTH)
    require(fleet.ready() > 0, "no job was held to the end, so not every request needed a decision")
    require(line >= fleet.nodes / 2, f"only {line:,} nodes stayed in the line")
    return rate, microseconds, line


def scarce(options: Options) -> Iterator[Line]:
    """a decision, with 400,000 nodes in the line and 100 jobs held for the first of them"""
    with Rig.start(options, PATIENT) as rig, seated_fleet(rig, options.scaled(FLEET)) as fleet:
        rates, times, lines = zip(*(scarce_round(fleet) for _ in range(options.rounds)))
    yield Line("through pgbench", spread(rates, "decisions/s"))
    yield Line("one call, within a statement", spread(times, "microseconds", 1))
    yield Line("in the line", spread(lines, "nodes"))


def memory(options: Options) -> Iterator[Line]:
    """shared memory, from how the reservation grows with max_nodes"""
    few = options.scaled(10_000)
    with Rig.start(options, {**PATIENT, "fairsched.max_nodes": few}) as rig, seated_fleet(rig, few) as fleet:
        require(value(fleet.db, LINE_LENGTH) == few, "max_nodes nodes did not fit in the line")
        for_few = value(fleet.db, RESERVED)
    with Rig.start(options, {"fairsched.max_nodes": FLEET}) as rig, rig.server.connect() as db:
        for_all = value(db, RESERVED)

    each = (for_all - for_few) / (FLEET - few)
    yield Line(f"in all, for {FLEET:,} nodes", f"{for_all / 1024 / 1024:.1f} MB")
    yield Line("for each node in a queue", f"{each:.0f} bytes", f"at most {MAX_BYTES_PER_NODE}",
               each <= MAX_BYTES_PER_NODE)
