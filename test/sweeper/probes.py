"""Leases that are lent only to see whether the sweeper takes them back."""

from typing import Any

from harness import Connection, wait_until


def value(db: Connection, query: str, *parameters: object) -> Any:
    return db.execute(query, parameters or None).fetchall()[0][0]


def lend(db: Connection, name: str, duration: str = "1ms", jobs: int = 1) -> str:
    """Have a node lease new jobs from a queue of its own name, and return that name."""
    db.execute("SELECT fairsched.register_node(%s, max_in_flight => 1000)", [name])
    if not value(db, "SELECT count(*) FROM fairsched.queues WHERE queue = %s", name):
        db.execute("SELECT fairsched.create_queue(%s)", [name])
    db.execute("""SELECT fairsched.submit_job('0', %s, lease_duration => %s::interval)
                  FROM generate_series(1, %s)""", [name, duration, jobs])
    assert value(db, "SELECT count(*) FROM fairsched.lease_jobs(%s, %s, ARRAY[%s])", name, jobs, name) == jobs
    db.execute("SELECT pg_sleep(0.001)")  # the default duration is now over
    return name


def held(db: Connection, node: str) -> int:
    return int(value(db, "SELECT count(*) FROM fairsched.open_leases WHERE node_id = %s", node))


def await_reclaim(db: Connection, node: str) -> None:
    wait_until(lambda: held(db, node) == 0, f"the leases of {node} to be reclaimed", timeout=20)


def await_pass(db: Connection) -> None:
    """Return when the worker has made a whole pass that began after this call."""
    for _ in range(2):
        last = value(db, "SELECT fairsched.last_sweep_at()")
        wait_until(lambda: bool(value(db, "SELECT fairsched.last_sweep_at()") != last), "a pass", timeout=20)
