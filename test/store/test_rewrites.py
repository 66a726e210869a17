"""A call that has waited for a table to be rewritten sees its rows, though they are newer than the call."""

from concurrent.futures import ThreadPoolExecutor

import pytest

SETTINGS = {"fairsched.sweep_interval": 0}

# Like the last step of pg_repack, this leaves rows that no older snapshot can see.
REWRITE = """CREATE TEMP TABLE copy AS TABLE fairsched.{0};
             TRUNCATE fairsched.{0};
             INSERT INTO fairsched.{0} TABLE copy"""


@pytest.mark.parametrize("table, call", [
    ("open_leases", "SELECT count(*) = 1 FROM fairsched.held_leases('a')"),
    ("nodes", "SELECT fairsched.complete_job('{lease}')"),
    ("job_records", "SELECT count(*) = 1 FROM fairsched.lease_next_job('a', 'a')"),
    ("job_records", "SELECT count(*) = 0 FROM fairsched.check_invariants()"),
])
def test_a_call_sees_the_rows_of_a_table_that_it_waited_for(db, connect, lend, wait_for, table, call):
    _, lease = lend("a")
    db.execute("SELECT fairsched.submit_job('0', 'a')")
    rewriter = connect()
    with ThreadPoolExecutor() as pool:
        with rewriter.transaction():
            rewriter.execute(REWRITE.format(table))
            reply = pool.submit(connect().execute, call.format(lease=lease))
            wait_for("EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
        assert reply.result().fetchone() == (True,)
