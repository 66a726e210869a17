"""pg_repack rebuilds every table of a busy database, and nothing is lost."""

import itertools
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until

SETTINGS = {"fairsched.sweep_interval": "50ms", "fairsched.retry_backoff": "10ms",
            "fairsched.strategy": "first_come", "fairsched.retention": -1}

# Shows what each table should hold: rows come and go with a count of 1 and -1.
LEDGER = """
CREATE UNLOGGED TABLE ledger (relation name, line text, count int);
CREATE FUNCTION enter() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    INSERT INTO public.ledger SELECT TG_TABLE_NAME, OLD::text, -1 WHERE TG_OP <> 'INSERT';
    INSERT INTO public.ledger SELECT TG_TABLE_NAME, NEW::text, 1 WHERE TG_OP <> 'DELETE';
    RETURN NULL;
END $$"""
DIFFERENCES = """SELECT line, sum(count) FROM (SELECT line, count FROM ledger WHERE relation = '{0}'
                                               UNION ALL SELECT t::text, -1 FROM fairsched.{0} t) lines
                 GROUP BY line HAVING sum(count) <> 0"""
COMPLETED = "SELECT job_id FROM fairsched.jobs WHERE state = 'completed' AND result = payload ORDER BY 1"
FILES = "SELECT relfilenode FROM pg_class WHERE relnamespace = 'fairsched'::regnamespace AND relkind = 'r'"


@pytest.fixture(autouse=True)
def repack_extension(db):
    db.execute("CREATE EXTENSION pg_repack")


def start_repack(server, database, *options):
    return subprocess.Popen([server.installation.bindir / "pg_repack", "--no-analyze", *options], text=True,
                            env={**os.environ, **server.environment(database)}, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)


def finish_repack(repack):
    output = repack.communicate(timeout=300)[0]
    assert repack.returncode == 0 and "WARNING" not in output and "ERROR" not in output, output


def submit(connection, stop):
    jobs = []
    for i in itertools.takewhile(lambda _: not stop.wait(0.01), itertools.count()):
        jobs += connection.execute(
            "SELECT fairsched.submit_job(to_jsonb(%s), stream => %s, idempotency_key => %s, quorum => %s, "
            "max_attempts => 100)",
            (i, f"s{i % 3}" if i % 2 else None, str(i), 2 if i % 5 == 0 else 1)).fetchone()
    return jobs


def work(connection, name, stop):
    connection.execute("SELECT fairsched.register_node(%s)", (name,))
    while not stop.is_set():
        for lease, payload, attempt in connection.execute(
                "SELECT lease_id, payload, attempt FROM fairsched.lease_next_job(%s, wait => '20ms')",
                (name,)).fetchall():
            connection.execute("SELECT FROM fairsched.heartbeat(%s)", (name,))
            if payload % 7 == 0 and attempt == 1:
                connection.execute("SELECT fairsched.fail_job(%s, 'once')", (lease,))
            else:
                connection.execute("SELECT fairsched.complete_job(%s, to_jsonb(%s))", (lease, payload))


def test_nothing_is_lost_under_load(server, database, db, connect, tables):
    db.execute(LEDGER)
    for table in tables:
        db.execute(f"CREATE TRIGGER ledger AFTER INSERT OR UPDATE OR DELETE ON fairsched.{table} "
                   "FOR EACH ROW EXECUTE FUNCTION enter()")
    files = set(db.execute(FILES))
    submitted, done = threading.Event(), threading.Event()
    node_role = server.create_role("volunteer", "fairsched_node")
    app_role = server.create_role("app", "fairsched_submitter")

    with ThreadPoolExecutor(4) as pool:
        try:
            submitter = pool.submit(submit, connect(app_role), submitted)
            nodes = [pool.submit(work, connect(node_role), name, done) for name in "abc"]
            wait_until(lambda: db.execute("TABLE fairsched.job_results LIMIT 1").rowcount, "a result")
            finish_repack(start_repack(server, database))
            submitted.set()
            jobs = submitter.result()
            wait_until(lambda: any(node.done() for node in nodes) or
                       [job for (job,) in db.execute(COMPLETED)] == jobs, "every job to complete")
        finally:
            submitted.set()
            done.set()
    for node in nodes:
        node.result()

    assert not files & set(db.execute(FILES))
    for table in tables:
        assert db.execute(DIFFERENCES.format(table)).fetchall() == [], table
    assert db.execute("SELECT * FROM fairsched.check_invariants()").fetchall() == []
    assert db.execute("SELECT sum(completed) FROM fairsched.node_usage").fetchone() == db.execute(
        "SELECT count(*) FROM fairsched.assignments WHERE outcome = 'completed'").fetchone()


def test_a_trigger_that_calls_fairsched_does_not_overtake_it(server, database, db, connect, lend, wait_for):
    _, lease = lend("a")
    db.execute("""SELECT fairsched.submit_job('0', 'a');
                  CREATE FUNCTION lease_again() RETURNS trigger LANGUAGE plpgsql AS
                      'BEGIN PERFORM fairsched.lease_next_job(''a'', ''a''); RETURN NULL; END';
                  CREATE TRIGGER t AFTER INSERT ON fairsched.job_results EXECUTE FUNCTION lease_again();
                  CREATE FUNCTION gate(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$
                  BEGIN
                      PERFORM pg_advisory_xact_lock(1)
                      WHERE current_setting('application_name') = 'pg_repack';
                      RETURN $1;
                  END $$;
                  CREATE INDEX ON fairsched.nodes (gate(node_id));
                  SELECT pg_advisory_lock(1)""")

    # It stops while it indexes its copy of the table.
    repack = start_repack(server, database, "--table=fairsched.nodes")
    wait_for("EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)")
    db.execute("SELECT fairsched.complete_job(%s)", (lease,))
    node = db.execute("TABLE fairsched.nodes").fetchall()
    db.execute("SELECT pg_advisory_unlock(1)")
    finish_repack(repack)
    assert db.execute("TABLE fairsched.nodes").fetchall() == node
    assert db.execute("SELECT in_flight FROM fairsched.nodes").fetchall() == [(1,)]
