"""The example node and submitter, run as a user would run them, each with the least role that it needs."""

import pytest

from clients import SQUARE, is_running, line_count, outcomes, printed, started
from harness import wait_until


def test_results_come_in_order_through_restarts(server, start, sql):
    count, window = 500, 100
    nodes = [start("node", name, "--slots", 3, "--wait", 0.2, "--", *SQUARE) for name in ("a", "b")]
    submitter = start("submitter", "squares", "--batch", 25, "--window", window, lines=range(count))

    for mode, progress in (("immediate", 50), ("fast", 200)):
        wait_until(lambda: line_count(submitter.out) >= progress, "results", interval=0.005)
        assert len(sql("SELECT FROM fairsched.jobs")) <= window
        server.restart(mode)

    assert submitter.wait(timeout=90) == 0
    assert [(row["index"], row["result"]) for row in printed(submitter)] == [(i, i * i) for i in range(count)]
    assert "will connect again" in submitter.err.read_text()
    assert outcomes(sql) == ["completed"] * count
    assert sql("SELECT count(*) FROM fairsched.stream_status") == [(0,)]
    assert sql("SELECT * FROM fairsched.check_invariants()") == []
    for node in nodes:
        node.terminate()
    assert [node.wait(timeout=30) for node in nodes] == [0, 0]


def test_an_interrupted_submitter_goes_on_where_it_stopped(start, sql):
    arguments = ("submitter", "squares", "--batch", 5, "--window", 10)
    first = start(*arguments, lines=range(30))
    wait_until(lambda: sql("SELECT FROM fairsched.stream_status WHERE submitted = 10"), "a full window")
    sql("SELECT fairsched.register_node('manual', max_in_flight => 7)")
    sql("SELECT fairsched.complete_job(lease_id, payload) FROM fairsched.lease_jobs('manual', 7)")
    wait_until(lambda: sql("SELECT FROM fairsched.stream_status WHERE (first_index, submitted) = (7, 15)"))
    first.kill()
    first.wait()

    second = start(*arguments, lines=range(30))
    start("node", "a", "cat")
    assert second.wait(timeout=60) == 0
    assert [row["result"] for row in printed(first) + printed(second)] == list(range(30))
    assert outcomes(sql) == ["completed"] * 30


def test_failures_and_bad_results_are_reported_in_their_place(server, start):
    server.configure({"fairsched.max_attempts": 1, "fairsched.max_payload_size": 200})
    script = r"""read n; case $n in
        1) echo broken >&2; exit 3;;
        2) echo not json;;
        3) printf '"%0300d"' 0;;
        4) printf '\377';;
        *) echo $n;;
    esac"""
    start("node", "a", "--", "sh", "-c", script)
    submitter = start("submitter", "mixed", lines=range(6))

    assert submitter.wait(timeout=60) == 1
    rows = printed(submitter)
    assert [row["result"] for row in rows] == [0, None, None, None, None, 5]
    for row, words in zip(rows[1:], ("broken", "not JSON", "too large", "not UTF-8")):
        assert row["state"] == "failed" and words in row["error"]


@pytest.mark.parametrize("arguments", [("node", "a", "cat"), ("submitter", "s")])
def test_a_mistake_ends_the_program_instead_of_being_retried(server, database, start, arguments):
    process = start(*arguments, "--queue", "misspelt", "-d", server.conninfo(database, arguments[0]))
    assert process.wait(timeout=30) == 1
    assert 'queue "misspelt" does not exist' in process.err.read_text()


def test_sigterm_finishes_the_jobs_in_hand_and_takes_no_more(busy_node, sql, tmp_path):
    node = busy_node(2, submit=5)
    node.terminate()
    wait_until(lambda: sql("SELECT health FROM fairsched.node_status") == [("draining",)], "the drain")
    assert node.poll() is None
    (tmp_path / "go").touch()
    assert node.wait(timeout=30) == 0
    assert outcomes(sql) == ["completed"] * 2


def test_a_second_sigterm_gives_the_jobs_back(busy_node, sql):
    node = busy_node(2, submit=2)
    node.terminate()
    wait_until(lambda: "draining" in node.err.read_text(), "the drain")
    node.terminate()
    assert node.wait(timeout=30) == 0
    assert outcomes(sql) == ["released"] * 2


def test_heartbeats_keep_a_lease_and_a_lost_one_is_abandoned(server, busy_node, sql, tmp_path):
    server.configure({"fairsched.sweep_interval": 0})  # a busy host may make a heartbeat late
    node = busy_node(1, submit=2, lease_duration="1 second")
    wait_until(lambda: sql("SELECT FROM fairsched.assignments WHERE deadline > assigned_at + '2 seconds'"))
    assert is_running(started(tmp_path)[0])

    sql("SELECT fairsched.cancel_job(1)")
    wait_until(lambda: not is_running(started(tmp_path)[0]), "the job's process to end")
    (tmp_path / "go").touch()
    wait_until(lambda: outcomes(sql) == ["cancelled", "completed"], "the next job")
    assert "abandoned job 1" in node.err.read_text()


def test_a_result_from_an_outage_is_sent_afterwards(server, busy_node, sql, tmp_path):
    busy_node(1, submit=1)
    server.stop("immediate")
    (tmp_path / "go").touch()
    wait_until(lambda: line_count(tmp_path / "finished"), "the job to finish")
    server.start()
    wait_until(lambda: outcomes(sql) == ["completed"], "the result")
    assert line_count(tmp_path / "started") == 1
