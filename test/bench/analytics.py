#!/usr/bin/python3 -B
"""What the analytics cost in a large fleet.  Run it with test/harness/with-installation.

The nodes are registered and ask for work as real ones do.  Their past is written straight into the
tables: all of the assignments fall in the last hour, and the totals also have one day's row for each
node, spread over the month before.
"""

import argparse
import statistics
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from harness import Connection, Server

# With so little WAL, a table that a transaction has truncated is loaded without any.
SETTINGS = {"fairsched.sweep_interval": 0, "shared_buffers": "1GB", "max_wal_size": "8GB",
            "wal_level": "minimal", "max_wal_senders": 0}
MAX_RATIO = 3
MAX_REPORT_BYTES = 500_000

PREPARE = """
    SET LOCAL work_mem = '1GB';
    SET LOCAL jit = off;
    TRUNCATE fairsched.ended_leases, fairsched.usage_totals;
    SELECT fairsched.create_project('project-' || i, 1 + i) FROM generate_series(0, 3) i"""

REGISTER = """
    SELECT count(fairsched.register_node('node-' || i, 1 << (i %% 3), account => 'account-' || i %% 1000))
    FROM generate_series(0, %(nodes)s - 1) i"""

# Of every seven jobs, one goes to a node of weight 1, two to one of weight 2 and four to one of weight 4.
# A job costs from 1 to 5 and takes as many seconds, has waited for up to 0.2 s, and is of one of 4 projects.
LOG = """
    INSERT INTO fairsched.ended_leases
        (job_id, assignment_id, assigned_at, ended_at, node_key, attempt, lease_id, cost, weight, reputation,
         recent_jobs_count, standing, waited, place_in_line, in_cooldown, answered, outcome, strategy, reason,
         queue, node_id, account, project)
    SELECT i, i, at, at + cost * interval '1s', node + 1, 1, '00000000-0000-0000-0000-000000000001', cost,
           1 << (node %% 3), 50, 10, 5, luck %% 201 * interval '1ms', 1, false, true, 'completed', 'balanced',
           'first_in_line', 'default', 'node-' || node, 'account-' || node %% 1000,
           'project-' || (ARRAY[0, 1, 1, 2, 2, 2, 3, 3, 3, 3])[luck / 5 %% 10 + 1]
    FROM (SELECT i, %(until)s - interval '1 hour' * (1 - i::float8 / %(assignments)s) AS at,
                 (i / 7 * 7919::bigint %% (%(nodes)s / 3))::integer * 3
                     + (ARRAY[0, 1, 1, 2, 2, 2, 2])[i %% 7 + 1] AS node,
                 hashint4(i) & 1048575 AS luck
          FROM (SELECT generate_series(1, %(assignments)s)) s (i) OFFSET 0) grants,
         LATERAL (SELECT 1 + luck %% 5) c (cost)"""

ANALYZE = "ANALYZE fairsched.nodes, fairsched.ended_leases"

# Few nodes have ended a job since the hour began, so their rows still have a tally from the one before.
# With mixed costs, that is of one lease.
TALLIES = """
    UPDATE fairsched.nodes n
    SET tally_jobs = 1, tally_held_seconds = cost, tally_cost = cost, tally_assigned_at = assigned_at,
        tally_assignment_id = assignment_id, tally_queue = queue, tally_account = n.account,
        tally_project = project
    FROM fairsched.ended_leases e
    WHERE e.node_key = n.node_key
      AND job_id IN (SELECT max(job_id) FROM fairsched.ended_leases
                     WHERE assigned_at < fairsched.start_of('1 hour', %(until)s) GROUP BY node_key)"""

FOLDED = """
    SELECT fairsched.start_of('1 hour', assigned_at) AS hour, node_key, project, cost::integer,
           (tally_assignment_id IS DISTINCT FROM assignment_id)::integer AS folded
    FROM fairsched.ended_leases JOIN fairsched.nodes USING (node_key)"""

PROJECT_TOTALS = f"""
    INSERT INTO fairsched.project_totals
        (installation, daily, period_start, queue, project, jobs, completed, failed, expired, cost,
         node_seconds)
    SELECT 0, false, hour, 'default', project, count(*), count(*), 0, 0, sum(cost), sum(cost)
    FROM ({FOLDED}) leases WHERE folded = 1 GROUP BY hour, project"""

TOTALS = f"""
    INSERT INTO fairsched.usage_totals
        (installation, daily, period_start, queue, node_id, account, jobs, completed, cost, leased_cost,
         held_seconds, weight, present_seconds, weight_seconds, wanting_seconds, missed_jobs,
         first_at, last_at, wanting_from, wanting_until, by_project)
    SELECT 0, period = '24 hours', start, 'default', node_id, account, jobs, jobs, cost, cost, cost, capacity,
           seconds, capacity * seconds, seconds, seconds / 10, first_at, last_at, first_at, last_at, true
    FROM (SELECT hour, interval '1 hour', node_key, sum(folded), sum(folded * cost)
          FROM ({FOLDED}) leases GROUP BY 1, 3
          UNION ALL
          SELECT fairsched.start_of('1 day', %(until)s) - (node_key %% 28 + 2) * interval '24 hours',
                 '24 hours', node_key, 100 * capacity::integer, 300 * capacity::integer
          FROM fairsched.nodes) work (start, period, node_key, jobs, cost)
    JOIN fairsched.nodes USING (node_key),
         LATERAL (SELECT CASE period WHEN '1 hour' THEN GREATEST(start, %(until)s - period) ELSE start END,
                         LEAST(start + period, %(until)s)) span (first_at, last_at),
         fairsched.seconds_between(first_at, last_at) seconds"""

# The summary reads the log from its start to the next whole hour, so it has most to read just after one.
LAST_MINUTE_PAST = "SELECT date_bin('1 hour', clock_timestamp(), '2000-01-01 00:01Z')"

ASK = "SELECT count(*) FROM fairsched.nodes, fairsched.lease_next_job(node_id)"

# What fairness_summary asks at that moment, however much later the benchmark runs.
HOUR = "%(until)s - interval '1 hour', fairsched.end_of('1 hour', %(until)s)"
SUMMARY = f"SELECT * FROM fairsched.fairness_between({HOUR})"
GROUP_BY = """
    SELECT max(jobs) FROM (SELECT node_id, count(*) AS jobs FROM fairsched.assignments
                           WHERE assigned_at >= %(until)s - interval '1 hour' GROUP BY node_id) nodes"""
REPORT = f"SELECT fairsched.report({HOUR})"
MONTH = "SELECT * FROM fairsched.fairness_between(%(until)s - interval '30 days')"
LOG_READS = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'ended_leases'"


@dataclass(frozen=True)
class Figures:
    nodes: int
    assignments: int
    edge_minutes: float  # of the hour that the summary had to read from the log
    summary_seconds: float
    group_by_seconds: float
    month_seconds: float
    month_log_rows: int
    report_seconds: float
    report: str

    def lines(self) -> list[str]:
        return [
            f"{self.nodes:,} nodes, {self.assignments:,} assignments in the last hour",
            f"summary, {self.edge_minutes:.0f} minutes from the log: {self.summary_seconds:.2f} s, "
            f"{self.summary_seconds / self.group_by_seconds:.2f} x GROUP BY node_id "
            f"({self.group_by_seconds:.2f} s); target at most {MAX_RATIO}",
            f"30 days: {self.month_seconds:.2f} s, {self.month_log_rows:,} rows of the log read; target 0",
            f"report: {self.report_seconds:.2f} s, {self.report_seconds / self.group_by_seconds:.2f} "
            f"x GROUP BY node_id; target at most {MAX_RATIO}",
            f"its page: {len(self.report.encode()):,} bytes; target under {MAX_REPORT_BYTES:,}"]

    def meets_targets(self) -> bool:
        return (max(self.summary_seconds, self.report_seconds) <= MAX_RATIO * self.group_by_seconds
                and self.month_log_rows == 0 and len(self.report.encode()) < MAX_REPORT_BYTES)


def timed(db: Connection, query: str, parameters: dict[str, Any] | None = None) -> tuple[float, Any]:
    """The seconds that a query takes, and its first value."""
    start = time.perf_counter()
    rows = db.execute(query, parameters, prepare=False).fetchall()
    return time.perf_counter() - start, rows[0][0]


def load(db: Connection, parameters: dict[str, Any]) -> None:
    with db.transaction():
        db.execute(PREPARE)
        for statement in (REGISTER, LOG, ANALYZE, TALLIES, PROJECT_TOTALS, TOTALS):
            db.execute(statement, parameters)
    db.execute("VACUUM FULL fairsched.nodes")
    db.execute(ASK)
    db.execute("VACUUM ANALYZE")


def measure(nodes: int = 400_000, assignments: int = 5_000_000, rounds: int = 3) -> Figures:
    """Measure on a server of its own.  The summary, the report and their yardstick take turns."""
    with Server(SETTINGS) as server, server.connect(server.create_database()) as db:
        until: datetime = timed(db, LAST_MINUTE_PAST)[1]
        parameters = {"nodes": nodes, "assignments": assignments, "until": until}
        load(db, parameters)

        turns = [[timed(db, query, parameters) for query in (SUMMARY, GROUP_BY, REPORT)]
                 for _ in range(rounds)]
        summary_seconds, group_by_seconds, report_seconds = (
            statistics.median(seconds for seconds, _ in runs) for runs in zip(*turns))
        report = turns[-1][-1][1]

        # A parallel worker's reads would not be counted.
        with db.transaction():
            db.execute("SET LOCAL max_parallel_workers_per_gather = 0")
            reads_before = timed(db, LOG_READS)[1]
            month_seconds = timed(db, MONTH, parameters)[0]
            month_log_rows = timed(db, LOG_READS)[1] - reads_before

    edge = timedelta(hours=1) - (until - until.replace(minute=0, second=0))
    return Figures(nodes, assignments, edge / timedelta(minutes=1), summary_seconds, group_by_seconds,
                   month_seconds, month_log_rows, report_seconds, report)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of 400,000 nodes and 5 million assignments")
    parser.add_argument("--report", type=Path, help="keep the report in this file")
    arguments = parser.parse_args()

    figures = measure(round(400_000 * arguments.scale), round(5_000_000 * arguments.scale))
    print(*figures.lines(), sep="\n")
    if arguments.report:
        arguments.report.write_text(figures.report)
    return 0 if figures.meets_targets() else 1


if __name__ == "__main__":
    raise SystemExit(main())
