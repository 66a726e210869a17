"""Runs the example node and submitter as a user would, each with the least role that it needs."""

import os
import subprocess
import sys

import psycopg
import pytest

from clients import GATED, line_count
from harness import CHECKOUT, wait_until
from harness.gateway import Gateway

EXAMPLES = CHECKOUT / "docs" / "examples"


@pytest.fixture(scope="module")
def roles(server):
    server.drop_database(server.create_database())  # the extension's roles stay
    server.create_role("node", "fairsched_node")
    server.create_role("submitter", "fairsched_submitter")


@pytest.fixture
def start(roles, server, database, tmp_path):
    """start("node", ...) runs node.py as the role "node".  Its output is in process.out and process.err.

    Its input is a file of those lines or bytes, unless the options for Popen say otherwise.
    """
    processes = []

    def start(program, *arguments, lines=(), data=b"", environment=None, **options):
        given, out, err = (tmp_path / f"{len(processes)}.{suffix}" for suffix in ("in", "out", "err"))
        given.write_bytes("".join(f"{line}\n" for line in lines).encode() + data)
        with given.open() as stdin, out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                [sys.executable, "-B", EXAMPLES / f"{program}.py", *map(str, arguments)],
                env={**os.environ, **server.environment(database, program), "TMPDIR": str(tmp_path),
                     "no_proxy": "*", **(environment or {})},
                **{"stdin": stdin, "stdout": stdout, "stderr": stderr, **options})
        process.out, process.err = out, err
        process.says = lambda words: wait_until(lambda: words in err.read_text(), f"{program}.py: {words}")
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
    """Runs a statement, and connects again after a restart."""
    connections = [server.connect(database, client_encoding="UTF8")]

    def sql(statement, *parameters):
        try:
            connections[-1].execute("")
        except psycopg.OperationalError:
            connections.append(server.connect(database, client_encoding="UTF8"))
        return connections[-1].execute(statement, parameters or None).fetchall()

    yield sql
    for connection in connections:
        connection.close()


@pytest.fixture
def busy_node(start, sql, tmp_path):
    """busy_node(n) returns a node with n slots, all running jobs that wait for tmp_path/go."""
    def busy_node(slots, *options, submit=0, lease_duration="10 minutes"):
        sql("SELECT fairsched.submit_job(to_jsonb(i), lease_duration => %s) FROM generate_series(1, %s) i",
            lease_duration, submit)
        before = line_count(tmp_path / "started")
        node = start("node", "a", "--slots", slots, "--wait", 0.2, *options,
                     "--", "sh", "-c", GATED, tmp_path)
        wait_until(lambda: line_count(tmp_path / "started") == before + slots, "the jobs to start")
        return node

    return busy_node


@pytest.fixture
def gateway(server, database):
    with Gateway(server, database, "--rate", "1000") as gateway:
        yield gateway


@pytest.fixture(params=["directly", "through_gateway"])
def link(request, tmp_path):
    """The options that say how node.py reaches fairsched."""
    if request.param == "directly":
        return []
    url = request.getfixturevalue("gateway").url
    return ["--gateway", url, "--token-file", tmp_path / "token", "--account", "ada"]
