"""No open transaction, and no lease that cannot be ended, keeps other leases from being reclaimed."""

import pytest

from harness import wait_until
from probes import await_pass, await_reclaim, held, lend, value

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.outage_grace": 0, "autovacuum": "off"}
SWEEPING = {"fairsched.sweep_interval": "50ms"}

# Reclaiming writes none of these, unless it quarantines a node.
OTHER_TABLES = ["usage_totals", "log_horizons", "events", "job_results", "job_keys", "job_answers",
                "deferred_verdicts", "scheduled_jobs"]


def begin(connect, statement):
    other = connect()
    other.execute("BEGIN; " + statement)
    return other


def test_a_busy_node_whose_leases_share_a_deadline_hides_no_other(server, db, connect):
    lend(db, "busy", jobs=300)
    lend(db, "other", jobs=5)
    db.execute("UPDATE fairsched.open_leases SET deadline = now() WHERE node_id = 'busy'")
    db.execute("""UPDATE fairsched.open_leases
                  SET deadline = (SELECT max(deadline) FROM fairsched.open_leases)
                  WHERE node_id = 'other'""")
    busy = begin(connect, "SELECT FROM fairsched.nodes WHERE node_id = 'busy' FOR UPDATE")

    server.configure(SWEEPING)
    await_reclaim(db, "other")
    assert held(db, "busy") == 300
    busy.execute("COMMIT")
    await_reclaim(db, "busy")


def test_more_stuck_leases_than_a_pass_has_time_for_hide_no_other(server, db, connect):
    for number in range(20):
        lend(db, f"busy {number}", jobs=1000)
    lend(db, "other")
    begin(connect, "SELECT FROM fairsched.nodes WHERE node_id <> 'other' FOR UPDATE")
    server.configure({"fairsched.sweep_interval": "10ms"})
    await_reclaim(db, "other")


@pytest.mark.parametrize("table, reclaimed", [("open_leases", 25), ("job_records", 50)])
def test_a_row_that_a_user_has_locked_is_passed_over(server, db, connect, table, reclaimed):
    lend(db, "a", jobs=50)
    other = begin(connect, f"SELECT FROM fairsched.{table} WHERE job_id % 2 = 0 FOR SHARE")
    db.execute("SET statement_timeout = '20s'")
    assert value(db, "SELECT fairsched.sweep()") == reclaimed
    assert value(db, "SELECT count(*) FROM fairsched.ready_jobs") == 25
    other.execute("COMMIT")
    assert value(db, "SELECT fairsched.sweep()") == 50 - reclaimed
    assert value(db, "SELECT count(*) FROM fairsched.ready_jobs") == 50


@pytest.mark.parametrize("table", OTHER_TABLES)
def test_ddl_on_another_table_stops_neither_the_worker_nor_sweep(server, db, connect, table):
    server.configure({"fairsched.retention": 0})
    lend(db, "first")
    lend(db, "second", "1h")
    log_start = len(server.log())
    begin(connect, f"LOCK fairsched.{table}")

    db.execute("SET statement_timeout = '20s'")
    assert value(db, "SELECT fairsched.sweep()") == 1
    server.configure(SWEEPING)
    await_pass(db)
    db.execute("UPDATE fairsched.open_leases SET deadline = now()")
    await_reclaim(db, "second")
    assert "ERROR" not in server.log()[log_start:]


def test_a_chore_that_met_a_lock_is_done_afterwards(server, db, connect):
    ddl = begin(connect, "CREATE INDEX ON fairsched.usage_totals (node_id)")
    server.configure(SWEEPING)
    await_reclaim(db, lend(db, "first"))
    await_reclaim(db, lend(db, "second"))
    assert value(db, "SELECT count(*) FROM fairsched.usage_deltas") == 2
    ddl.execute("COMMIT")
    wait_until(lambda: value(db, "SELECT sum(expired) FROM fairsched.usage_totals") == 2)


def test_a_lease_whose_ending_has_to_wait_holds_up_no_other(db, connect):
    lend(db, "a", jobs=100)
    db.execute("UPDATE fairsched.job_records SET expiries = 1000 WHERE job_id = 50")  # its next is its last
    ddl = begin(connect, "CREATE INDEX ON fairsched.job_results (state)")

    db.execute("SET statement_timeout = '20s'")
    assert value(db, "SELECT fairsched.sweep()") == 99
    ddl.execute("ROLLBACK")
    assert value(db, "SELECT fairsched.sweep()") == 1
    assert db.execute("SELECT * FROM fairsched.check_invariants()").fetchall() == []


def test_a_lease_whose_ending_fails_holds_up_no_other_and_is_logged_seldom(server, db):
    lend(db, "a", jobs=300)
    db.execute("ALTER TABLE fairsched.ended_leases ADD CONSTRAINT obstacle CHECK (job_id % 30 <> 7)")
    server.configure(SWEEPING)
    wait_until(lambda: held(db, "a") == 10, "all but ten leases to be reclaimed", timeout=20)
    await_reclaim(db, lend(db, "later"))
    assert 1 <= server.log().count('violates check constraint "obstacle"') <= 6

    db.execute("ALTER TABLE fairsched.ended_leases DROP CONSTRAINT obstacle")
    await_reclaim(db, "a")


def test_verdicts_on_a_busy_node_hide_no_other(db, connect):
    for node in ("busy", "other"):
        db.execute("SELECT fairsched.register_node(%s)", [node])
    db.execute("""INSERT INTO fairsched.deferred_verdicts
                  SELECT i, 'outvoted', node_id, node_key FROM generate_series(1, 301) i
                  JOIN fairsched.nodes ON node_id = CASE WHEN i <= 300 THEN 'busy' ELSE 'other' END""")
    begin(connect, "SELECT FROM fairsched.nodes WHERE node_id = 'busy' FOR UPDATE")
    db.execute("SELECT fairsched.sweep()")
    assert db.execute("SELECT DISTINCT node_id FROM fairsched.deferred_verdicts").fetchall() == [("busy",)]


def test_a_trigger_that_has_to_wait_holds_up_no_other_lease(db, connect):
    lend(db, "a", jobs=40)
    db.execute("""CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
                  AS 'BEGIN PERFORM pg_advisory_xact_lock(NEW.job_id); RETURN NULL; END'""")
    db.execute("""CREATE TRIGGER wait AFTER INSERT ON fairsched.ended_leases
                  FOR EACH ROW EXECUTE FUNCTION wait()""")
    begin(connect, "SELECT pg_advisory_xact_lock(20)")
    db.execute("SET statement_timeout = '20s'")
    assert value(db, "SELECT fairsched.sweep()") == 39
