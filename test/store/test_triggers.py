"""AFTER triggers on the tables fire as they would for SQL statements."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

SETTINGS = {"fairsched.sweep_interval": 0}

RECORDER = """
CREATE TABLE seen (n serial, trigger name, relation name, op text, old jsonb, new jsonb);
CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    INSERT INTO public.seen (trigger, relation, op, old, new)
    VALUES (TG_NAME, TG_TABLE_NAME, TG_OP, to_jsonb(OLD), to_jsonb(NEW));
    RETURN NULL;
END $$"""

WORKLOAD = """
SET search_path = fairsched;
SELECT register_node(n, max_in_flight => 300) FROM unnest('{a,b,c}'::text[]) n;
SELECT create_queue('q'), alter_queue('default', max_attempts => 9), create_queue('gone'), drop_queue('gone');
SELECT count(*) FROM submit_jobs(array_fill('1'::jsonb, '{200}'), stream => 's');
SELECT submit_job('2', idempotency_key => 'k'), submit_job('3', run_at => now() + '1h');
SELECT submit_job('4', 'q', quorum => 2);
CREATE TEMP TABLE held AS SELECT * FROM lease_jobs('a', 201);
SELECT count(*) FROM heartbeat('a');
SELECT fail_job(lease_id, 'no') FROM held WHERE job_id = 200;
SELECT release_job(lease_id) FROM held WHERE job_id = 199;
SELECT count(*) FROM complete_jobs(ARRAY(SELECT lease_id FROM held WHERE job_id < 190));
SELECT complete_job(lease_id, '5') FROM lease_next_job('b', 'q');
SELECT complete_job(lease_id, '5') FROM lease_next_job('c', 'q');
SELECT reject_result(100), cancel_job(201), retry_job(201), trim_stream('s', 50), sweep();
SELECT drop_stream('s'), remove_node('c'), sweep();
RESET search_path"""


@pytest.fixture(autouse=True)
def recorder(db):
    db.execute(RECORDER)


def watch(db, table, when="INSERT OR UPDATE OR DELETE", how="FOR EACH ROW", name="t", function="record"):
    db.execute(f"CREATE TRIGGER {name} AFTER {when} ON fairsched.{table} {how} EXECUTE FUNCTION {function}()")


def seen(db, columns):
    return db.execute(f"SELECT {columns} FROM seen ORDER BY n").fetchall()


def assert_replay_gives_the_table(db, table):
    rows = []
    changes = db.execute("SELECT old::text, new::text FROM seen WHERE relation = %s ORDER BY n", (table,))
    for old, new in changes:
        if old is not None:
            rows.remove(old)
        if new is not None:
            rows.append(new)
    stored = db.execute(f"SELECT to_jsonb(t)::text FROM fairsched.{table} t")
    assert sorted(rows) == sorted(row for (row,) in stored)


def test_row_triggers_see_every_change_in_order(db, tables):
    for table in tables:
        watch(db, table)
    for statement in WORKLOAD.split(";"):
        db.execute(statement)

    assert {table for (table,) in seen(db, "relation")} >= {
        "nodes", "queues", "events", "job_records", "job_keys", "ready_jobs", "scheduled_jobs", "job_answers",
        "job_results", "streams", "open_leases", "ended_leases", "usage_deltas"}
    for table in tables:
        assert_replay_gives_the_table(db, table)


def test_a_sweep_reports_a_row_before_its_own_sql_deletes_it(db, lend, wait_for):
    watch(db, "usage_deltas")
    lend("a", "1s")
    wait_for("fairsched.sweep() = 1")
    assert seen(db, "op") == [("INSERT",), ("DELETE",)]


def test_a_cancellation_that_starts_again_reports_each_change_once(db, connect, tables, wait_for):
    for table in tables:
        watch(db, table)
    db.execute("SELECT fairsched.register_node('a'), fairsched.register_node('b')")
    db.execute("SELECT fairsched.submit_job('0', quorum => 2)")
    db.execute("SELECT FROM fairsched.lease_next_job('a')")
    (lease,) = db.execute("SELECT lease_id FROM fairsched.lease_next_job('b')").fetchone()

    node, canceller = connect(autocommit=False), connect()
    node.execute("SELECT fairsched.release_job(%s)", (lease,))
    with ThreadPoolExecutor() as pool:
        cancelled = pool.submit(canceller.execute, "SELECT fairsched.cancel_job(1)")
        wait_for(f"pg_blocking_pids({canceller.info.backend_pid}) <> '{{}}'")
        node.commit()
    assert cancelled.result().fetchone() == (True,)
    for table in tables:
        assert_replay_gives_the_table(db, table)


def test_a_statement_trigger_fires_once_for_a_call_with_its_transition_tables(db):
    db.execute("""CREATE FUNCTION count_rows() RETURNS trigger LANGUAGE plpgsql AS $$
                  BEGIN
                      INSERT INTO seen (relation, op, new)
                      SELECT TG_TABLE_NAME, TG_OP, to_jsonb(count(*)) FROM rows;
                      RETURN NULL;
                  END $$""")
    watch(db, "ready_jobs", "INSERT", "REFERENCING NEW TABLE rows", "i", "count_rows")
    watch(db, "ready_jobs", "DELETE", "REFERENCING OLD TABLE rows", "d", "count_rows")
    watch(db, "nodes", "UPDATE", "REFERENCING OLD TABLE rows NEW TABLE others", "u", "count_rows")

    db.execute("SELECT fairsched.register_node('a', max_in_flight => 10)")
    db.execute("SELECT FROM fairsched.submit_jobs(array_fill('1'::jsonb, '{300}'))")
    db.execute("SELECT FROM fairsched.lease_jobs('a', 7)")
    assert seen(db, "relation, op, new") == [
        ("ready_jobs", "INSERT", 300), ("ready_jobs", "DELETE", 7), ("nodes", "UPDATE", 1)]


def test_when_and_update_of_choose_among_updates(db, lend):
    lend("a")
    watch(db, "nodes", "UPDATE OF disabled", name="by_column")
    watch(db, "nodes", "UPDATE OF disabled", "FOR EACH STATEMENT", "by_statement")
    watch(db, "nodes", "UPDATE", "FOR EACH ROW WHEN (OLD.in_flight = 2 AND NEW.in_flight = 3)",
          "by_condition")
    watch(db, "nodes", "UPDATE OF disabled_reason", name="by_long_text")

    for _ in range(3):
        lend("a")
    assert seen(db, "trigger") == [("by_condition",)]
    db.execute("SELECT fairsched.disable_node('a', string_agg(md5(i::text), '')) "
               "FROM generate_series(1, 200) i")
    db.execute("SELECT fairsched.alter_node('a', capacity => 2)")
    assert seen(db, "trigger")[1:] == [("by_column",), ("by_long_text",), ("by_statement",)]


@pytest.mark.parametrize("role", ["origin", "replica"])
def test_session_replication_role_chooses_the_triggers(db, role):
    states = {"origin": "ENABLE", "replica": "ENABLE REPLICA", "always": "ENABLE ALWAYS", "never": "DISABLE"}
    for name, state in states.items():
        watch(db, "job_records", name=name)
        db.execute(f"ALTER TABLE fairsched.job_records {state} TRIGGER {name}")
    db.execute(f"SET session_replication_role = {role}")
    db.execute("SELECT fairsched.submit_job('0')")
    assert [name for (name,) in seen(db, "trigger")] == ["always", role]


def test_a_trigger_may_call_fairsched(db):
    db.execute("""CREATE FUNCTION follow_up() RETURNS trigger LANGUAGE plpgsql AS $$
                  BEGIN
                      BEGIN
                          PERFORM fairsched.submit_job('"undone"', stream => 's');
                          PERFORM fairsched.submit_job('0', 'no such queue');
                      EXCEPTION WHEN undefined_object THEN
                      END;
                      PERFORM fairsched.submit_job(to_jsonb(NEW.job_id + 100), stream => 's');
                      PERFORM fairsched.complete_job(lease_id) FROM fairsched.lease_next_job('a')
                      WHERE payload = '3';
                      RETURN NULL;
                  END $$""")
    watch(db, "job_results", "INSERT", function="follow_up")
    db.execute("SELECT fairsched.register_node('a', max_in_flight => 10)")
    db.execute("SELECT FROM fairsched.submit_jobs('{1,2,3}', stream => 's')")
    db.execute("SELECT FROM fairsched.complete_jobs("
               "ARRAY(SELECT lease_id FROM fairsched.lease_jobs('a', 2)))")

    assert db.execute("SELECT payload, state FROM fairsched.jobs ORDER BY stream_index").fetchall() == [
        (1, "completed"), (2, "completed"), (3, "completed"),
        (101, "leased"), (103, "leased"), (102, "ready")]
    assert db.execute("SELECT in_flight FROM fairsched.nodes").fetchall() == [(2,)]


def test_an_error_in_a_trigger_undoes_the_call_and_leaves_nothing_to_fire(db):
    watch(db, "job_records", "INSERT", "FOR EACH ROW WHEN (1 / NEW.payload::int > 0)")
    watch(db, "ready_jobs")
    with db.transaction():
        with pytest.raises(psycopg.errors.DivisionByZero), db.transaction():
            db.execute("SELECT fairsched.submit_job('0')")
        db.execute("SELECT fairsched.submit_job('1')")
    assert seen(db, "relation, new->'job_id'") == [("job_records", 2), ("ready_jobs", 2)]


def test_a_node_that_waited_fires_the_triggers_of_its_lease(db, connect, wait_for):
    watch(db, "open_leases")
    db.execute("SELECT fairsched.register_node('a')")
    node = connect()
    with ThreadPoolExecutor() as pool:
        pool.submit(node.execute, "SELECT FROM fairsched.lease_next_job('a', wait => '30s')")
        wait_for(f"wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = {node.info.backend_pid}")
        db.execute("SELECT fairsched.submit_job('0')")
    assert seen(db, "op") == [("INSERT",)]
