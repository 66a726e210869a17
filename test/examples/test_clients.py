"""The example node and submitter, run as a user would run them, each with the least role that it needs."""

import json
import os
import subprocess
import sys

import pytest

from harness import CHECKOUT, wait_until

EXAMPLES = CHECKOUT / "docs" / "examples"
SQUARE = ["awk", "{ print $1 * $1 }"]

# Notes its process id in the directory $0, and echoes the payload once that directory has a file "go".
GATED = 'echo $$ >>"$0/started"; until [ -e "$0/go" ]; do sleep 0.02; done; cat; echo >>"$0/finished"'


@pytest.fixture(scope="module", autouse=True)
def roles(server):
    server.drop_database(server.create_database())  # the extension's roles stay
    server.create_role("node", "fairsched_node")
    server.create_role("submitter", "fairsched_submitter")


@pytest.fixture
def start(server, database, tmp_path):
    """start("node", ...) runs node.py as the role "node".  Its output is in process.out and process.err."""
    processes = []

    def start(program, *arguments, lines=()):
        given, out, err = (tmp_path / f"{len(processes)}.{suffix}" for suffix in ("in", "out", "err"))
        given.write_text("".join(f"{line}\n" for line in lines))
        with given.open() as stdin, out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                [sys.executable, "-B", EXAMPLES / f"{program}.py", *map(str, arguments)],
                env={**os.environ, **server.environment(database, program)},
                stdin=stdin, stdout=stdout, stderr=stderr)
        process.out, process.err = out, err
        processes.append(process)
        return process

    yield start
    (tmp_path / "go").touch()
    for process in processes:
        process.kill()
        process.wait()
        print(process.args[2:], process.err.read_text()[-2000:])


@pytest.fixture
def sql(server, database):
    """Runs a statement on a new connection, so that it works across restarts."""
    def sql(statement, *parameters):
        with server.connect(database) as db:
            return db.execute(statement, parameters or None).fetchall()

    return sql


@pytest.fixture
def busy_node(start, sql, tmp_path):
    """busy_node(n) returns a node with n slots, all running jobs that wait for tmp_path/go."""
    def busy_node(slots, submit=0, lease_duration="1 minute"):
        sql("SELECT fairsched.submit_job(to_jsonb(i), lease_duration => %s) FROM generate_series(1, %s) i",
            lease_duration, submit)
        before = line_count(tmp_path / "started")
        node = start("node", "a", "--slots", slots, "--wait", 0.2, "--", "sh", "-c", GATED, tmp_path)
        wait_until(lambda: line_count(tmp_path / "started") == before + slots, "the jobs to start")
        return node

    return busy_node


def line_count(path):
    return path.read_text().count("\n") if path.exists() else 0


def printed(submitter):
    return [json.loads(line) for line in submitter.out.read_text().splitlines()]


def outcomes(sql):
    return [outcome for (outcome,) in sql("SELECT outcome FROM fairsched.assignments ORDER BY assignment_id")]


def first_job_is_running(tmp_path):
    try:
        os.kill(int((tmp_path / "started").read_text().split()[0]), 0)
    except ProcessLookupError:
        return False
    return True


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
    for row, words in zip(rows[1:], ("broken", "invalid input syntax", "too large", "not UTF-8")):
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
    assert first_job_is_running(tmp_path)

    sql("SELECT fairsched.cancel_job(1)")
    wait_until(lambda: not first_job_is_running(tmp_path), "the job's process to end")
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


def test_a_node_that_restarts_takes_up_its_leases(busy_node, sql, tmp_path):
    node = busy_node(2, submit=2)
    node.kill()
    node.wait()
    busy_node(2)
    (tmp_path / "go").touch()
    wait_until(lambda: outcomes(sql) == ["completed"] * 2, "the results")
