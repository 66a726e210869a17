"""A step of the server's clock costs a node no lease, and keeps no lease open for longer than the grace."""

import struct
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from harness import Server, wait_until
from probes import await_pass, await_reclaim, held, lend, value

SETTINGS = {"fairsched.sweep_interval": "50ms", "fairsched.outage_grace": "500ms", "autovacuum": "off"}
HOUR = 3600
DAY = 24 * HOUR


@pytest.fixture
def server(monkeypatch):
    """A new one for each test, so that it has only just started."""
    server = Server(SETTINGS)
    shim, shift = server.directory / "shifted_clock.so", server.directory / "shift"
    source = Path(__file__).with_name("shifted_clock.c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", shim, source], check=True)
    shift.write_bytes(bytes(8))
    for path in (shim, shift):
        path.chmod(0o755)
    monkeypatch.setenv("LD_PRELOAD", str(shim))
    monkeypatch.setenv("CLOCK_SHIFT_FILE", str(shift))
    with server:
        yield server


def set_clock(server, seconds):
    with open(server.directory / "shift", "r+b") as file:
        file.write(struct.pack("q", seconds))


def step(server, db, seconds):
    set_clock(server, seconds)
    shift = value(db, "SELECT clock_timestamp()") - datetime.now(timezone.utc)
    assert abs(shift - timedelta(seconds=seconds)) < timedelta(minutes=5)


def time_left(db, node):
    return value(db, "SELECT deadline - now() FROM fairsched.assignments WHERE node_id = %s", node)


@pytest.mark.parametrize("shifts", [[DAY, 0], [-2 * HOUR]], ids=["forward and back", "back"])
def test_a_lease_granted_after_a_step_is_reclaimed(server, db, shifts):
    lend(db, "keeps the sweeper there", "3d")
    for shift in shifts:
        step(server, db, shift)
        await_pass(db)
    await_reclaim(db, lend(db, "after"))


def test_a_step_forward_costs_no_lease(server, db):
    server.configure({"fairsched.outage_grace": "1h"})
    lend(db, "a", "10min")
    await_pass(db)
    step(server, db, DAY)
    await_pass(db)
    assert time_left(db, "a") > timedelta(minutes=50)

    step(server, db, 0)
    wait_until(lambda: time_left(db, "a") < timedelta(minutes=61), "the grace to move back too", timeout=20)
    assert time_left(db, "a") > timedelta(minutes=50)


def test_a_pause_adds_its_own_length_to_a_lease_and_not_the_whole_duration(server, db):
    """Or the long lease of a node that has died would last for as long as pauses keep coming."""
    lend(db, "dead", "1h")
    db.execute("UPDATE fairsched.open_leases SET lease_duration = '7d'")  # as if its last hour had come
    await_pass(db)
    step(server, db, 2 * HOUR)
    await_pass(db)
    assert timedelta(minutes=50) < time_left(db, "dead") < timedelta(minutes=90)


@pytest.mark.parametrize("while_down", [False, True])
def test_leases_from_before_a_step_back_keep_their_duration_and_no_more(server, db, connect, while_down):
    lend(db, "long", "10min", jobs=300)
    lend(db, "busy", "10min")
    db.execute("SELECT fairsched.heartbeat('long')")
    if while_down:
        server.stop()
        set_clock(server, -2 * HOUR)
        server.start()
        db = connect()
    else:
        with connect() as busy:
            busy.execute("BEGIN; SELECT FROM fairsched.nodes WHERE node_id = 'busy' FOR UPDATE")
            step(server, db, -2 * HOUR)
            await_pass(db)

    latest = "SELECT max(deadline) <= clock_timestamp() + '10min' FROM fairsched.assignments"
    wait_until(lambda: value(db, latest), "the deadlines to move back", timeout=20)
    assert held(db, "long") == 300
    assert time_left(db, "busy") > timedelta(minutes=9)


def test_retention_goes_on_in_an_idle_database_after_a_step_back(server, database, db):
    server.configure({"fairsched.retention": "200ms", "fairsched.sweep_interval": "2100ms"})
    lend(db, "a", "1h")
    db.execute("SELECT fairsched.complete_job(lease_id) FROM fairsched.held_leases('a')")
    wait_until(lambda: value(db, "SELECT count(*) FROM fairsched.jobs") == 0)
    step(server, db, -2 * HOUR)
    await_pass(db)
