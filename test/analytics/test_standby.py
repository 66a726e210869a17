"""The analytics on a standby, which has the tables but no presence of its own."""

from history import rows, value


def test_a_standby_answers_from_the_tables(server, db, connect):
    db.execute("SELECT fairsched.register_node('n', max_in_flight => 40)")
    db.execute("SELECT fairsched.submit_job('0') FROM generate_series(1, 40)")
    db.execute("SELECT fairsched.complete_job(lease_id) FROM fairsched.lease_jobs('n', 40)")

    server.stop()
    (server.data_directory / "standby.signal").touch()
    server.start()
    db = connect()
    try:
        assert value(db, "SELECT pg_is_in_recovery()")
        assert rows(db, "SELECT jobs, verdict FROM fairsched.fairness_summary") == [(40, "fair")]
        assert value(db, "SELECT sum(completed) FROM fairsched.node_usage") == 40
        assert "40 jobs went out" in value(db, "SELECT fairsched.report()")
    finally:
        db.execute("SELECT pg_promote()")
