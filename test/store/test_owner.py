"""Whose rights the code that a table's owner attaches to it runs with."""

import pytest
from psycopg import errors

SETTINGS = {"fairsched.sweep_interval": 0}

# A security-restricted operation may not LISTEN.
TELLTALE = """
CREATE FUNCTION tell(place text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    restricted boolean := false;
BEGIN
    BEGIN
        LISTEN nothing;
        RAISE SQLSTATE 'UNDO0';
    EXCEPTION
        WHEN insufficient_privilege THEN restricted := true;
        WHEN SQLSTATE 'UNDO0' THEN
    END;
    RAISE LOG 'told: % as %, restricted %', place, current_user, restricted;
    RETURN true;
END $$;
CREATE FUNCTION pure(place text, anyelement) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS
    'BEGIN RETURN public.tell(place); END';
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN PERFORM public.tell(TG_NAME); RETURN NULL; END';

ALTER TABLE fairsched.ended_leases ADD CHECK (tell('check'));
CREATE INDEX ON fairsched.ended_leases (pure('expression', job_id))
    WHERE pure('predicate', job_id) AND pure('constant', 0);
CREATE TRIGGER after_row AFTER INSERT ON fairsched.ended_leases
    FOR EACH ROW WHEN (tell('when')) EXECUTE FUNCTION tell();
CREATE CONSTRAINT TRIGGER deferred AFTER INSERT ON fairsched.ended_leases INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION tell();
CREATE CONSTRAINT TRIGGER from_sql AFTER DELETE ON fairsched.usage_deltas INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION tell()"""

EXPRESSIONS = ("check", "expression", "predicate", "constant")
TRIGGERS = ("when", "after_row")


@pytest.fixture
def keeper(server, db):
    """The extension's owner, who is no longer a superuser."""
    name = server.create_role(f"keeper_of_{db.info.dbname}")
    db.execute(f"""DROP EXTENSION fairsched; DROP SCHEMA IF EXISTS fairsched; ALTER ROLE {name} SUPERUSER;
                   SET ROLE {name}; CREATE EXTENSION fairsched; {TELLTALE};
                   RESET ROLE; ALTER ROLE {name} NOSUPERUSER""")
    return name


def told(role, restricted, *places):
    return {f"{place} as {role}, restricted {restricted}" for place in places}


def told_since(server, start):
    return {line.split("told: ")[1] for line in server.log()[start:].splitlines() if "LOG:  told: " in line}


def test_the_sweeper_runs_it_as_the_owner_security_restricted(server, keeper, lend, wait_for):
    lend("a", "1s")
    start = len(server.log())
    server.configure({"fairsched.sweep_interval": "50ms"})
    wait_for("EXISTS (TABLE fairsched.usage_totals)")
    assert told_since(server, start) == told(keeper, "t", *EXPRESSIONS, *TRIGGERS, "deferred", "from_sql")


def test_a_sweep_by_hand_runs_it_as_the_owner_for_a_while(server, db, keeper, lend, wait_for):
    lend("a", "1s")
    start = len(server.log())
    with db.transaction(force_rollback=True):
        wait_for("fairsched.sweep() = 1")
        assert db.execute("SELECT current_user, current_schema").fetchone() == ("postgres", "public")
        assert told_since(server, start) == told(keeper, "t", *EXPRESSIONS) | told(keeper, "f", *TRIGGERS)


def test_a_call_runs_it_as_the_caller(server, db, connect, keeper):
    node = connect(server.create_role("volunteer", "fairsched_node"))
    node.execute("SELECT fairsched.register_node('a')")
    db.execute("SELECT fairsched.submit_job('0')")
    start = len(server.log())
    node.execute("SELECT fairsched.complete_job(lease_id) FROM fairsched.lease_next_job('a')")
    assert told_since(server, start) == told("volunteer", "f", *EXPRESSIONS, *TRIGGERS, "deferred")


def test_the_owner_of_one_table_does_not_get_the_rights_of_the_others(server, db):
    lesser = server.create_role("lesser")
    db.execute(f"GRANT USAGE ON SCHEMA fairsched TO {lesser}")
    db.execute(f"ALTER TABLE fairsched.streams OWNER TO {lesser}")
    db.execute("ALTER TABLE fairsched.streams ADD CHECK (next_index > 0 OR current_user = 'lesser')")
    db.execute("SELECT fairsched.submit_job('0', stream => 's')")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="different owners"):
        db.execute("SELECT fairsched.sweep()")


def test_a_sweep_does_not_lend_the_owner_s_rights_to_the_caller_s_deferred_triggers(server, db, connect):
    db.execute("CREATE TABLE notes (job_id bigint REFERENCES fairsched.job_records)")
    db.execute("SELECT fairsched.cancel_job(fairsched.submit_job('0'))")
    server.configure({"fairsched.retention": 0})
    admin = connect(server.create_role("operator", "fairsched_admin"))
    admin.execute("""
        CREATE TEMP TABLE mine (fired_as name);
        CREATE FUNCTION pg_temp.note() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN UPDATE mine SET fired_as = current_user; RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER note AFTER INSERT ON mine INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION pg_temp.note()""")
    with admin.transaction():
        admin.execute("INSERT INTO mine DEFAULT VALUES")
        admin.execute("SELECT fairsched.sweep()")
    assert db.execute("SELECT count(*) FROM fairsched.jobs").fetchone() == (0,)
    assert admin.execute("TABLE mine").fetchall() == [("operator",)]
