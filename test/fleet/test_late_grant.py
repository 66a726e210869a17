"""A job expires while a request for it waits for the node's lock."""

from harness import wait_until

SETTINGS = {"fairsched.sweep_interval": 0}


def test_the_job_is_not_lent(gate, another, connect, db, pool):
    gate.register("node")
    holder, asker = connect(), another()
    holder.execute("BEGIN; SELECT FROM fairsched.nodes FOR UPDATE")
    db.execute("SELECT fairsched.submit_job('0', expires_at => now() + '500 ms')")

    call = pool.submit(asker.lease, "node")
    wait_until(lambda: gate.value("SELECT expires_at < now() FROM fairsched.jobs"), "the expiry")
    holder.execute("COMMIT")
    assert not call.result(timeout=60)
