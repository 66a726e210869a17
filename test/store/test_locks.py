"""The locks that fairsched takes, as monitoring and other applications see them."""

from concurrent.futures import ThreadPoolExecutor

SETTINGS = {"fairsched.sweep_interval": 0}

LOCKS = """SELECT classid::int, objid::int, objsubid, pg_describe_object(classid, objid, objsubid)
           FROM pg_locks WHERE classid IS NOT NULL"""


def test_locks_can_be_described_and_leave_advisory_locks_free(db, connect, lend):
    db.execute("SELECT fairsched.release_job(%s)", (lend("a")[1],))
    connect(autocommit=False).execute("SELECT fairsched.submit_job('0', 'a'), fairsched.sweep()")

    locks = db.execute(LOCKS).fetchall()
    assert len({kind for _, _, kind, _ in locks}) >= 2
    for high, low, _, _ in locks:
        assert db.execute("SELECT pg_try_advisory_xact_lock(%s, %s), pg_try_advisory_xact_lock(%s)",
                          (high, low, high << 32 | low)).fetchone() == (True, True)


def test_a_waiting_node_does_not_keep_ddl_out(db, connect, wait_for):
    db.execute("SELECT fairsched.register_node('a')")
    node = connect()
    node.execute("SET fairsched.max_wait = '1min'")
    with ThreadPoolExecutor() as pool:
        leased = pool.submit(node.execute, "SELECT job_id FROM fairsched.lease_next_job('a', wait => '1min')")
        wait_for(f"wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = {node.info.backend_pid}")
        try:
            db.execute("SET lock_timeout = '5s'")
            db.execute("VACUUM FULL fairsched.nodes, fairsched.queues, fairsched.ready_jobs")
        finally:
            db.execute("SELECT fairsched.submit_job('0')")
    assert leased.result().fetchall() == [(1,)]
