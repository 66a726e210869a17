"""The example node as a volunteer runs it, with a token and no database login."""

import stat

from clients import is_running, line_count, outcomes, started
from harness import wait_until


def test_a_node_signs_up_and_works_through_an_outage(server, gateway, busy_node, start, sql, tmp_path):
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


def test_a_clone_replaces_the_first_and_no_job_runs_on_both(server, gateway, busy_node, start, sql, tmp_path):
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
