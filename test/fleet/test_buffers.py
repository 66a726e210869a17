"""The buffer manager sees the use of pages that are read by address."""

SETTINGS = {"fairsched.sweep_interval": 0}

USES = """SELECT usagecount FROM pg_buffercache
          WHERE relfilenode = pg_relation_filenode('fairsched.nodes') AND relforknumber = 0"""


def test_the_page_of_a_node_that_is_only_refused_counts_as_busy(server, db, connect):
    db.execute("CREATE EXTENSION pg_buffercache")
    db.execute("SELECT fairsched.register_node('n')")
    server.restart()

    db = connect()
    for _ in range(10):
        assert db.execute("SELECT FROM fairsched.lease_next_job('n')").fetchall() == []
    assert db.execute(USES).fetchall() == [(5,)]
