"""Writes a made-up past into the tables, for figures that a test can work out by hand."""

from datetime import datetime, timedelta, timezone

from psycopg.rows import namedtuple_row

MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)

# Ten in the morning, three days ago: well inside the log, and far from the end of a day.
START = datetime.now(timezone.utc).replace(hour=10, minute=0, second=0, microsecond=0) - 3 * DAY


def rows(db, query, *parameters):
    return db.cursor(row_factory=namedtuple_row).execute(query, parameters or None).fetchall()


def value(db, query, *parameters):
    return rows(db, query, *parameters)[0][0]


def distribution(db, since=START, until=START + HOUR, queue=None):
    found = rows(db, "SELECT * FROM fairsched.distribution_between(%s, %s, %s)", since, until, queue)
    return {row.node_id: row for row in found}


def summary(db, since=START, until=START + HOUR, queue=None):
    (row,) = rows(db, "SELECT * FROM fairsched.fairness_between(%s, %s, %s)", since, until, queue)
    return row


def fold(db, limit=None):
    """Returns the number of deltas."""
    return value(db, """SELECT cardinality(batch), fairsched.fold_usage(batch)
                        FROM (SELECT ARRAY(SELECT ctid FROM fairsched.usage_deltas LIMIT %s)) b (batch)""",
                 limit)


def retain(db, log_cutoff, usage_cutoff="-infinity"):
    """What the sweeper would do with these cutoffs."""
    db.execute("""
        SELECT fairsched.forget_leases(ARRAY(SELECT ctid FROM fairsched.ended_leases), %(cutoff)s),
               fairsched.forget_unless_needed('unsuccessful jobs', ARRAY(
                   SELECT ctid FROM fairsched.job_results WHERE state <> 'completed'), %(cutoff)s),
               fairsched.forget_unless_needed('events', ARRAY(
                   SELECT ctid FROM fairsched.events WHERE at < %(cutoff)s), %(cutoff)s)""",
               {"cutoff": log_cutoff})
    while value(db, "SELECT fairsched.retire_usage(100, %s, %s)", log_cutoff, usage_cutoff):
        pass


def names(node):
    """Below, a list of names stands for nodes that are alike, and is far quicker than a call for each."""
    return [node] if isinstance(node, str) else node


def add_work(db, node, jobs, *, since=START, span=HOUR, cost=1, duration=timedelta(milliseconds=10),
             strategy="balanced", queue="default", reason="first_in_line", project=None, ready_at=None):
    """Leases at even intervals, all completed.  Their jobs waited only if ready_at is given."""
    db.execute("""
        WITH leases AS (
            INSERT INTO fairsched.ended_leases
                (job_id, assignment_id, assigned_at, ended_at, node_key, attempt, lease_id, cost, weight,
                 reputation, recent_jobs_count, standing, waited, place_in_line, in_cooldown, answered,
                 outcome, strategy, reason, queue, node_id, account, project)
            SELECT nextval('fairsched.job_ids'), nextval('fairsched.assignment_ids'), at, at + %(duration)s,
                   node_key, 1, gen_random_uuid(), %(cost)s, capacity, 50, 0, 0,
                   COALESCE(at - %(ready_at)s::timestamptz, '0'), 1, false, true,
                   'completed', %(strategy)s, %(reason)s, %(queue)s, node_id, account, %(project)s
            FROM fairsched.nodes, generate_series(1, %(jobs)s::integer) i,
                 LATERAL (SELECT %(since)s + %(span)s * (i - 0.5) / %(jobs)s) t (at)
            WHERE node_id = ANY (%(nodes)s)
            RETURNING *)
        INSERT INTO fairsched.usage_deltas
            (assignment_id, assigned_at, cost, jobs, completed, failed, expired, outcome,
             queue, node_id, account, weight, round_robin, held_seconds, project)
        SELECT assignment_id, assigned_at, cost, 1, 1, 0, 0, outcome, queue, node_id, account,
               weight, strategy = 'weighted_round_robin', fairsched.seconds_between(assigned_at, ended_at),
               project
        FROM leases""",
               dict(nodes=names(node), jobs=jobs, since=since, span=span, cost=cost, duration=duration,
                    strategy=strategy, queue=queue, reason=reason, project=project, ready_at=ready_at))


def add_presence(db, node, missed, *, since=START, span=HOUR, queue="default"):
    """The node was there throughout, and left wanting throughout if it missed any job."""
    db.execute("""
        INSERT INTO fairsched.usage_totals
            (installation, daily, period_start, queue, node_id, account, weight, present_seconds,
             weight_seconds, first_at, last_at, wanting_from, wanting_until, wanting_seconds, missed_jobs,
             contested_jobs)
        SELECT 0, false, period_start, %(queue)s, node_id, account, capacity, present_seconds,
               capacity * present_seconds, first_at, last_at, wanting_from, wanting_until, wanting_seconds,
               missed_jobs, 1e9  -- every job was wanted by others too
        FROM fairsched.nodes,
             fairsched.presence_by_hour(%(since)s, %(until)s, %(seconds)s,
                                        %(since)s, %(until)s, %(wanting)s, %(missed)s)
        WHERE node_id = ANY (%(nodes)s) AND present_seconds > 0""",
               dict(nodes=names(node), queue=queue, since=since, until=since + span, missed=missed,
                    seconds=span.total_seconds(), wanting=span.total_seconds() if missed else 0))


def add_node(db, node, jobs, missed=10_000, *, weight=1, slots=4, account=None, since=START, span=HOUR,
             queue="default", **work):
    """A node, its work and its presence.  With missed=None, its presence was lost."""
    db.execute("SELECT fairsched.register_node(name, %s, %s, account => %s) FROM unnest(%s::text[]) name",
               (weight, slots, account, names(node)))
    add_work(db, node, jobs, since=since, span=span, queue=queue, **work)
    if missed is not None:
        add_presence(db, node, missed, since=since, span=span, queue=queue)
