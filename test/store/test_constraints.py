"""A user's constraints on the tables are enforced, and what cannot be honoured is refused."""

import os
import subprocess

import pytest
from psycopg import errors

from harness import CHECKOUT

SETTINGS = {"fairsched.sweep_interval": 0, "lock_timeout": "10s"}

SUBMIT = "SELECT fairsched.submit_job('0')"
PASS_ROW = "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'"
BEFORE_TRIGGER = "CREATE TRIGGER t BEFORE INSERT ON fairsched.job_records FOR ROW EXECUTE FUNCTION pass()"
RULE = "CREATE RULE r AS ON INSERT TO fairsched.job_records DO ALSO NOTIFY jobs"


def test_a_foreign_key_to_a_table_is_enforced(db):
    db.execute("""CREATE TABLE owners (node_id text REFERENCES fairsched.nodes);
                  CREATE TABLE notes (node_id text REFERENCES fairsched.nodes ON DELETE CASCADE);
                  SELECT fairsched.register_node('a'), fairsched.register_node('b');
                  INSERT INTO owners VALUES ('a');
                  INSERT INTO notes VALUES ('a'), ('b')""")
    with pytest.raises(errors.ForeignKeyViolation):
        db.execute("SELECT fairsched.remove_node('a')")
    db.execute("SELECT fairsched.remove_node('b')")
    assert db.execute("TABLE notes").fetchall() == [("a",)]


def test_the_check_of_a_foreign_key_does_not_stop_the_node(db, connect, lend):
    lend("a")
    db.execute("CREATE TABLE notes (node_id text REFERENCES fairsched.nodes)")
    connect(autocommit=False).execute("INSERT INTO notes VALUES ('a')")
    assert db.execute("SELECT fairsched.complete_job(%s)", (lend("a")[1],)).fetchone() == (True,)


def test_a_foreign_key_from_a_table_is_enforced(db):
    db.execute("""CREATE TABLE customers (account text PRIMARY KEY);
                  INSERT INTO customers VALUES ('known');
                  ALTER TABLE fairsched.nodes ADD FOREIGN KEY (account) REFERENCES customers;
                  ALTER TABLE fairsched.job_records ADD FOREIGN KEY (stream) REFERENCES customers;
                  ALTER TABLE fairsched.ready_jobs ADD FOREIGN KEY (job_id) REFERENCES fairsched.job_records;
                  SELECT fairsched.register_node('a', account => 'known');
                  SELECT fairsched.submit_job('0', stream => 'known')""")
    for call in ("register_node('b')", "alter_node('a', account => 'other')",
                 "submit_job('0', stream => 'other')"):
        with pytest.raises(errors.ForeignKeyViolation):
            db.execute(f"SELECT fairsched.{call}")


@pytest.mark.parametrize("constraint, error", [("UNIQUE (account)", errors.UniqueViolation),
                                               ("EXCLUDE (account WITH =)", errors.ExclusionViolation)])
@pytest.mark.parametrize("timing", ["", "DEFERRABLE", "DEFERRABLE INITIALLY DEFERRED"])
def test_unique_and_exclusion_constraints_are_enforced(db, constraint, error, timing):
    db.execute(f"ALTER TABLE fairsched.nodes ADD {constraint} {timing}")
    db.execute(f"ALTER TABLE fairsched.job_records ADD {constraint.replace('account', 'payload')} {timing}")
    db.execute("SELECT fairsched.register_node('a'), fairsched.register_node('b')")
    for call in ("register_node('c', account => 'a')", "alter_node('b', account => 'a')",
                 "submit_jobs('{1,2,1}')"):
        with pytest.raises(error):
            db.execute(f"SELECT fairsched.{call}")


def test_a_deferred_constraint_waits_for_the_commit(db):
    db.execute("ALTER TABLE fairsched.nodes ADD UNIQUE (account) DEFERRABLE INITIALLY DEFERRED")
    db.execute("SELECT fairsched.register_node('a'), fairsched.register_node('b')")
    db.execute("SELECT fairsched.alter_node('a', account => 'b'), fairsched.alter_node('b', account => 'a')")
    assert db.execute("SELECT account FROM fairsched.nodes ORDER BY node_id").fetchall() == [("b",), ("a",)]


@pytest.mark.parametrize("table, column, call", [("job_records", "stream", "submit_job('0')"),
                                                 ("job_records", "stream_index", "submit_job('0')"),
                                                 ("job_records", "max_attempts", "submit_job('0')"),
                                                 ("job_records", "lease_duration", "submit_job('0')"),
                                                 ("accounts", "max_weight", "alter_account('a', 1)"),
                                                 ("nodes", "tally_assignment_id", "register_node('a')"),
                                                 ("nodes", "quarantined_until", "register_node('a')")])
def test_an_added_not_null_is_enforced(db, table, column, call):
    db.execute(f"ALTER TABLE fairsched.{table} ALTER {column} SET NOT NULL")
    with pytest.raises(errors.NotNullViolation, match=column):
        db.execute(f"SELECT fairsched.{call}")


def test_a_check_follows_a_change_of_its_function(db):
    db.execute("CREATE FUNCTION allowed(cost float8) RETURNS boolean IMMUTABLE RETURN cost < 5")
    db.execute("ALTER TABLE fairsched.job_records ADD CHECK (allowed(cost))")
    db.execute(SUBMIT)
    db.execute("CREATE OR REPLACE FUNCTION allowed(cost float8) RETURNS boolean IMMUTABLE RETURN cost > 5")
    with pytest.raises(errors.CheckViolation):
        db.execute(SUBMIT)


def test_a_check_may_not_call_fairsched(db):
    db.execute("ALTER TABLE fairsched.job_records ADD CHECK (cost = 1 OR fairsched.submit_job('0') > 0)")
    with db.transaction():
        with pytest.raises(errors.FeatureNotSupported, match="cannot call fairsched"), db.transaction():
            db.execute("SELECT fairsched.submit_job('0', cost => 2)")
        db.execute(SUBMIT)


@pytest.mark.parametrize("ddl", [BEFORE_TRIGGER, BEFORE_TRIGGER.replace("ROW", "STATEMENT"), RULE])
def test_before_triggers_and_rules_cannot_be_created(db, ddl):
    db.execute(PASS_ROW)
    with pytest.raises(errors.FeatureNotSupported, match="fairsched.job_records"):
        db.execute(ddl)
    db.execute("CREATE TABLE job_records ()")
    db.execute(ddl.replace("fairsched.", "public."))


@pytest.mark.parametrize("ddl, disable", [(BEFORE_TRIGGER, "TRIGGER t"), (RULE, "RULE r")])
def test_those_from_an_earlier_version_refuse_writes_until_disabled(db, ddl, disable):
    db.execute(f"""{PASS_ROW};
                   ALTER EXTENSION fairsched DROP TABLE fairsched.job_records;
                   {ddl};
                   ALTER EXTENSION fairsched ADD TABLE fairsched.job_records""")
    with pytest.raises(errors.FeatureNotSupported, match="fairsched.job_records"):
        db.execute(SUBMIT)
    db.execute(f"ALTER TABLE fairsched.job_records DISABLE {disable}")
    db.execute(SUBMIT)


@pytest.mark.parametrize("change, undo, complaint", [
    ("ALTER TABLE {0} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
     "ALTER TABLE {0} NO FORCE ROW LEVEL SECURITY", "row-level security"),
    ("CREATE TABLE child () INHERITS ({0})", "DROP TABLE child", "child tables"),
    ("CREATE TABLE parent (LIKE {0}) PARTITION BY LIST (copy);"
     "ALTER TABLE parent ATTACH PARTITION {0} FOR VALUES IN (9)",
     "ALTER TABLE parent DETACH PARTITION {0}", "partitioned table"),
    ("ALTER TABLE {0} ADD extra bigint GENERATED ALWAYS AS (job_id + 1) STORED",
     "ALTER TABLE {0} DROP extra", "generated"),
    ("ALTER TABLE {0} ALTER place ADD GENERATED ALWAYS AS IDENTITY",
     "ALTER TABLE {0} ALTER place DROP IDENTITY", "generated"),
])
def test_other_changes_refuse_calls_until_undone(db, change, undo, complaint):
    db.execute(SUBMIT + "; DELETE FROM fairsched.ready_jobs")
    db.execute(change.format("fairsched.ready_jobs"))
    with pytest.raises(errors.FeatureNotSupported, match=complaint):
        db.execute(SUBMIT)
    db.execute(undo.format("fairsched.ready_jobs"))
    db.execute(SUBMIT)


def test_a_publication_needs_a_replica_identity(db, lend):
    _, lease = lend("a")
    db.execute("ALTER TABLE fairsched.open_leases REPLICA IDENTITY NOTHING")
    db.execute("CREATE PUBLICATION p FOR ALL TABLES")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="replica identity"):
        db.execute("SELECT fairsched.complete_job(%s)", (lease,))


@pytest.mark.parametrize("columns, compiles", [("TABLE_MAX_COLUMNS", True), ("TABLE_MAX_COLUMNS + 1", False)])
def test_a_table_with_too_many_columns_does_not_compile(server, columns, compiles):
    source = f"""#include "postgres.h"
                 #include "store/table.h"
                 static const Column columns[{columns}];
                 Table table = TABLE("t", int, columns, "t_pkey");"""
    headers = subprocess.check_output([os.environ["PG_CONFIG"], "--includedir-server"], text=True).strip()
    command = ["gcc", "-fsyntax-only", "-D_GNU_SOURCE", "-xc", f"-I{headers}", f"-I{CHECKOUT}/src", "-"]
    result = subprocess.run(command, input=source, text=True, capture_output=True)
    assert (result.returncode == 0, "raise TABLE_MAX_COLUMNS" in result.stderr) == (compiles, not compiles)
