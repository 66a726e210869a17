"""New leases take the room of those that have ended, without waiting for a vacuum."""

SETTINGS = {"fairsched.sweep_interval": 0, "autovacuum": "off"}

BATCHES = 60
PAGES = "SELECT pg_relation_size(%s) / current_setting('block_size')::int"
WORK = """SELECT count(*) FILTER (WHERE accepted)
          FROM fairsched.complete_jobs(ARRAY(SELECT lease_id FROM fairsched.lease_jobs('node', 100)))"""


def work(db, batches):
    db.execute("SELECT fairsched.register_node('node', max_in_flight => 100)")
    db.execute("SELECT count(*) FROM fairsched.submit_jobs(array_fill('0'::jsonb, ARRAY[%s]))",
               [100 * batches])
    for _ in range(batches):
        assert db.execute(WORK).fetchone() == (100,)


def test_the_open_leases_grow_far_less_than_the_log(db):
    work(db, BATCHES)
    (open_pages,), (log_pages,) = (db.execute(PAGES, [f"fairsched.{table}"]).fetchone()
                                   for table in ("open_leases", "ended_leases"))
    assert open_pages < log_pages / 2


def test_pages_that_have_gone_are_not_offered(db):
    work(db, 10)
    db.execute("VACUUM FULL fairsched.open_leases")
    work(db, 10)
    assert db.execute("SELECT * FROM fairsched.check_invariants()").fetchall() == []
