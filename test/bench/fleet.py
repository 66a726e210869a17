"""What a large fleet costs when there is little or nothing for it to do."""

import math
from collections.abc import Iterator

from figures import Line, alternate, ratio, spread
from queues import Fairsched
from rig import FLEET, Options, Rig, Run, require, value, wal_position

NEXT_XID = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint"


def ask_round(fleet: Fairsched) -> Run:
    """A refusal leaves no row, so the evidence is how many different nodes were heard."""
    start = value(fleet.db, "SELECT clock_timestamp()")
    run = fleet.run("ask")
    heard = value(fleet.db, "SELECT count(*) FROM fairsched.node_status WHERE last_seen_at > %s", start)
    expected = fleet.nodes * -math.expm1(-run.transactions / fleet.nodes)
    require(math.isclose(heard, expected, rel_tol=0.1),
            f"{run.transactions:,} requests should come from about {expected:,.0f} nodes, not {heard:,}")
    return run


def bare_round(fleet: Fairsched) -> Run:
    with fleet.rig.pgbench(fleet.database, "bare", {"nodes": fleet.nodes}) as pgbench:
        return pgbench.wait()


def written_by_refusals(fleet: Fairsched) -> tuple[int, int]:
    """The transaction ids and WAL bytes of one backend, in which every node is refused once."""
    with fleet.as_client(), fleet.db.transaction():
        plan = value(fleet.db, f"EXPLAIN (ANALYZE, WAL, FORMAT json) {fleet.ASK_ALL}", fleet.nodes)
        return value(fleet.db, "SELECT count(pg_current_xact_id_if_assigned())"), plan[0]["Plan"]["WAL Bytes"]


def refusal(options: Options) -> Iterator[Line]:
    """400,000 nodes asking an empty queue, against a bare SELECT"""
    with Rig.start(options) as rig, Fairsched.create(rig, nodes=options.scaled(FLEET)) as fleet:
        fleet.ask_all()
        fleet.prepare(0)
        own_xids, own_wal = written_by_refusals(fleet)

        xids, wal = value(fleet.db, NEXT_XID), wal_position(fleet.db)
        runs = alternate(options.rounds,
                         {"ask": lambda: ask_round(fleet), "bare": lambda: bare_round(fleet)})
        xids, wal = value(fleet.db, NEXT_XID) - xids, wal_position(fleet.db) - wal

    refusals, selects = ([run.rate for run in rounds] for rounds in runs.values())
    yield Line("fairsched", spread(refusals, "refusals/s"))
    yield Line("bare SELECT", spread(selects, "statements/s"))
    yield ratio("fairsched / bare SELECT", refusals, selects, 0.6)
    yield Line(f"written by {fleet.nodes:,} refusals", f"{own_xids} transaction ids, {own_wal:,} bytes of WAL",
               "none", own_xids == own_wal == 0)
    yield Line("written by the whole server meanwhile", f"{xids:,} transaction ids, {wal:,} bytes of WAL")
