"""The blocks of docs/drivers.md in one language are one program, which prints the ```text after each."""

import os
import re
import secrets
import socket
import subprocess
import sys

import pytest

from harness import CHECKOUT, Server

PAGE = (CHECKOUT / "docs" / "drivers.md").read_text()
PASSWORD = secrets.token_hex()


@pytest.fixture(scope="module")
def server():
    """JDBC cannot use a Unix socket, so one role may connect on loopback, with a password."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Server({"listen_addresses": "127.0.0.1", "port": port})
    server.port = port
    (server.data_directory / "pg_hba.conf").write_text("local all all trust\n"
                                                       "host all app 127.0.0.1/32 scram-sha-256\n")
    with server:
        server.drop_database(server.create_database())  # the extension's roles stay
        with server.connect() as db:
            db.execute(f"CREATE ROLE app LOGIN PASSWORD '{PASSWORD}' "
                       "IN ROLE fairsched_node, fairsched_submitter")
        yield server


@pytest.fixture
def check(server, database, tmp_path):
    def check(language, file, command, frame="%s"):
        blocks = re.findall(rf"^```{language}\n(.*?)^```\n\n```text\n(.*?)^```$", PAGE, re.M | re.S)
        assert len(blocks) == PAGE.count(f"```{language}\n") > 0
        (tmp_path / file).write_text(frame % "".join(code for code, _ in blocks))
        url = f"jdbc:postgresql://127.0.0.1:{server.port}/{database}?user=app&password={PASSWORD}"
        environment = {**os.environ, **server.environment(database, "app"), "DATABASE_URL": url}
        environment.pop("FORCE_COLOR", None)
        run = subprocess.run([*command, file], cwd=tmp_path, env=environment, capture_output=True, text=True,
                             timeout=300)
        assert run.returncode == 0, run.stderr
        assert run.stdout == "".join(output for _, output in blocks)

    return check


def test_psycopg(check):
    check("python", "example.py", [sys.executable])


def test_node_postgres(check, tmp_path):
    modules = subprocess.check_output([CHECKOUT / "test" / "harness" / "node-postgres"], text=True)
    (tmp_path / "node_modules").symlink_to(modules.strip())
    check("js", "example.mjs", ["node"])


def test_jdbc(check):
    frame = """import java.sql.*; import java.util.UUID;
               class Example { public static void main(String[] arguments) throws SQLException { %s } }"""
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp", "/usr/share/java/postgresql.jar"]
    check("java", "Example.java", java, frame)
