"""The example node meets deadly jobs, clones of itself, dropped queues, outages and lost replies."""

import signal
import stat

from clients import GATED, is_running, line_count, outcomes, started
from harness import wait_until


def states(sql):
    return [state for (state,) in sql("SELECT state FROM fairsched.jobs ORDER BY job_id")]


def test_a_job_that_kills_the_node_fails_in_the_end(server, start, sql):
    server.configure({"fairsched.max_expiries": 2, "fairsched.sweep_interval": 0,
                      "fairsched.outage_grace": 0})
    sql("""SELECT fairsched.submit_job('"deadly"', lease_duration => '1 second')""")

    def run():
        return start("node", "a", "--wait", 0.2, "--", "sh", "-c", "grep -q deadly && kill -9 $PPID; echo 1")

    def expire():
        wait_until(lambda: sql("SELECT fairsched.sweep()") == [(1,)], "the expiry", interval=0.1)

    assert run().wait(timeout=60) == -signal.SIGKILL
    second = run()
    second.says("leaving 1 jobs alone")
    expire()
    assert second.wait(timeout=60) == -signal.SIGKILL
    third = run()
    expire()
    sql("""SELECT fairsched.submit_job('"harmless"')""")
    wait_until(lambda: states(sql) == ["failed", "completed"], "the next job")
    assert outcomes(sql) == ["expired", "expired", "completed"]
    assert third.poll() is None


def test_a_clone_waits_until_the_first_has_stopped(busy_node, start, sql, tmp_path):
    first = busy_node(2, submit=2)
    clones = [start("node", "a", "--wait", 0.2, "--", "sh", "-c", GATED, tmp_path) for _ in range(2)]
    for clone in clones:
        clone.says("another program is connected as a")

    clones[0].terminate()
    assert clones[0].wait(timeout=60) == 0
    assert sql("SELECT health FROM fairsched.node_status") == [("healthy",)]

    (tmp_path / "go").touch()
    first.terminate()
    assert first.wait(timeout=60) == 0
    sql("SELECT fairsched.submit_job('3')")
    wait_until(lambda: outcomes(sql) == ["completed"] * 3, "the clone to take over")
    assert line_count(tmp_path / "started") == 3


def test_a_node_says_why_it_gets_no_work(start, sql):
    node = start("node", "a", "--wait", 0.2, "cat")
    node.says("is connected")
    sql("SELECT fairsched.drain_node('a')")
    node.says("has drained this node")


def test_a_dropped_queue_is_left_out_until_it_is_back(start, sql):
    sql("SELECT fairsched.create_queue('brief')")
    node = start("node", "a", "--queue", "brief", "--queue", "default", "--wait", 0.2, "cat")
    sql("SELECT fairsched.submit_job('1', 'brief')")
    wait_until(lambda: states(sql) == ["completed"], "the first job")

    sql("SELECT fairsched.drop_queue('brief')")
    node.says('queue "brief" does not exist; going on without it')
    sql("SELECT fairsched.submit_job('2')")
    wait_until(lambda: states(sql) == ["completed"] * 2, "the job in the other queue")

    sql("SELECT fairsched.create_queue('brief')")
    sql("SELECT fairsched.submit_job('3', 'brief')")
    wait_until(lambda: states(sql) == ["completed"] * 3, "the job in the new queue")


def test_a_node_asks_every_queue_unless_told_otherwise(start, sql):
    sql("SELECT fairsched.create_queue('other')")
    sql("SELECT fairsched.submit_job('1', 'other'), fairsched.submit_job('2')")
    start("node", "choosy", "--queue", "default", "cat")
    wait_until(lambda: states(sql) == ["ready", "completed"], "the named queue")
    start("node", "easy", "cat")
    wait_until(lambda: states(sql) == ["completed"] * 2, "the other queue")


def test_a_lease_whose_reply_was_lost_is_taken_up(server, start, sql, db):
    node = start("node", "a", "cat")
    node.says("is connected")

    # The node's request fails while it waits for the lock, and the test is lent the job in its place.
    with db.transaction():
        db.execute("LOCK fairsched.nodes")
        [(pid,)] = wait_until(lambda: sql("""SELECT pid FROM pg_stat_activity
                                             WHERE usename = 'node' AND wait_event_type = 'Lock'"""))
        db.execute("SELECT fairsched.submit_job('7', lease_duration => '1 hour')")
        assert db.execute("SELECT FROM fairsched.lease_next_job('a')").rowcount == 1
        db.execute("SELECT pg_terminate_backend(%s, 60000)", [pid])
    wait_until(lambda: outcomes(sql) == ["completed"], "the result")


def test_a_volunteer_signs_up_and_outlasts_an_outage(server, gateway, busy_node, start, sql, tmp_path):
    options = ["--gateway", gateway.url, "--token-file", tmp_path / "token"]
    node = busy_node(1, *options, "--account", "ada", "--queue", "gone", "--queue", "default", submit=1)
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
    node.says('queue "gone" does not exist; going on without it')

    server.stop("immediate")
    (tmp_path / "go").touch()
    node.says("will connect again")
    server.start()
    wait_until(lambda: outcomes(sql) == ["completed"], "the result")
    assert sql("SELECT account FROM fairsched.assignments") == [("ada",)]
    assert line_count(tmp_path / "started") == 1

    again = start("node", "a", "--gateway", gateway.url, "--token-file", tmp_path / "other",
                  "--account", "ada", "cat")
    assert again.wait(timeout=60) == 1
    assert "Traceback" not in again.err.read_text() and not (tmp_path / "other").exists()
    assert "If the account is yours" in again.err.read_text()


def test_at_a_gateway_a_clone_replaces_the_first(server, gateway, busy_node, start, sql, tmp_path):
    server.configure({"fairsched.sweep_interval": 0})
    (tmp_path / "token").write_text(f"{gateway.sign_up('ada')}\r\n", encoding="utf-8-sig")
    options = ["--gateway", gateway.url, "--token-file", tmp_path / "token"]
    first = busy_node(1, *options, submit=1, lease_duration="1 second")

    clone = start("node", "a", *options, "--slots", 2, "--wait", 0.2, "cat")
    assert first.wait(timeout=60) == 1
    wait_until(lambda: not is_running(started(tmp_path)[0]), "its job to be stopped")
    clone.says("leaving 1 jobs alone")
    sql("SELECT fairsched.submit_job('2')")
    wait_until(lambda: outcomes(sql) == [None, "completed"], "the clone to work")
