"""No setting or flag of a database keeps its sweeper away, and the sweeper does not keep it from going."""

import pytest
from psycopg import errors

from harness import wait_until
from probes import await_pass, await_reclaim, lend, value

SETTINGS = {"fairsched.sweep_interval": "50ms", "fairsched.outage_grace": 0, "autovacuum": "off"}

SWEEPER = "SELECT max(pid) FROM pg_stat_activity WHERE backend_type = 'fairsched sweeper' AND datname = %s"

HOSTILE = {"lock_timeout": "1ms", "statement_timeout": "1ms", "transaction_timeout": "1ms",
           "idle_in_transaction_session_timeout": "1ms", "idle_session_timeout": "1ms",
           "default_transaction_read_only": "on", "default_transaction_isolation": "serializable",
           "exit_on_error": "on", "role": "fairsched_analyst"}


@pytest.mark.parametrize("scope", ["DATABASE", "ROLE ALL IN DATABASE"])
def test_timeouts_and_other_defaults_are_for_users_only(server, database, db, connect, scope):
    other = connect()
    for (name,) in db.execute("SELECT name FROM pg_settings UNION SELECT 'role'").fetchall():
        if name in HOSTILE:
            db.execute(f"ALTER {scope} {database} SET {name} = '{HOSTILE[name]}'")
    log_start = len(server.log())

    lend(db, "keeps the sweeper there", "1h")
    sweeper = wait_until(lambda: value(db, SWEEPER, database))
    await_reclaim(db, lend(db, "many", jobs=1000))

    # It waits here for longer than every timeout.
    with other.transaction():
        other.execute("LOCK pg_extension")
        wait_until(lambda: value(db, """SELECT count(*) FROM pg_locks WHERE pid = %s
                                        AND waitstart < clock_timestamp() - interval '100ms'""", sweeper),
                   "the sweeper to wait for the catalog", timeout=20)
    with other.transaction():
        other.execute("LOCK fairsched.deferred_verdicts")
        await_pass(db)

    await_reclaim(db, lend(db, "last"))
    assert value(db, SWEEPER, database) == sweeper
    assert not any(level in server.log()[log_start:] for level in ("ERROR", "FATAL"))


@pytest.mark.parametrize("flag", ["IS_TEMPLATE true", "ALLOW_CONNECTIONS false", "CONNECTION LIMIT 0"])
def test_a_database_in_use_is_swept_whatever_its_flags(server, database, db, flag):
    with server.connect() as admin:
        admin.execute(f"ALTER DATABASE {database} {flag}")
        try:
            await_reclaim(db, lend(db, "a"))
        finally:
            admin.execute(f"ALTER DATABASE {database} IS_TEMPLATE false")


@pytest.mark.parametrize("interval", ["50ms", "2s"])
def test_an_owner_who_is_no_superuser_drops_a_busy_database_by_force(server, database, interval):
    owner = server.create_role(f"owner_of_{database}")
    stranger = server.create_role(f"stranger_to_{database}")
    server.configure({"fairsched.sweep_interval": interval})
    with server.connect(database) as db:
        db.execute(f"ALTER DATABASE {database} OWNER TO {owner}")
        lend(db, "a", "1h")
        await_pass(db)

    with server.connect() as admin, server.connect(user=stranger) as other, server.connect(user=owner) as db:
        processes = "SELECT array_agg(backend_type) FROM pg_stat_activity WHERE datname = %s"
        wait_until(lambda: value(admin, processes, database) == ["fairsched sweeper"])
        with pytest.raises(errors.InsufficientPrivilege):
            other.execute(f"DROP DATABASE {database} WITH (FORCE)")
        db.execute(f"DROP DATABASE {database} WITH (FORCE)")
