"""Counting the buffers that a statement uses.  Unlike its time, that does not depend on how busy the host is.

    small = buffers(db, "SELECT fairsched.heartbeat('n')")
    ...  # make ten times as much of what should not matter
    assert_level(small, buffers(db, "SELECT fairsched.heartbeat('n')"))

Run a statement once before counting it, since a backend's first call also reads the catalogs.  Autovacuum and
the sweeper change what there is to read, so start the server with QUIET.  Count a request for work with
least_of_three(), since the clock decides which one surveys the queue.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from harness.server import Connection, Server, Settings

QUIET: Settings = {"autovacuum": "off", "fairsched.sweep_interval": 0}

SCALE = 10
COUNTERS = ("Shared Hit", "Shared Read", "Local Hit", "Local Read", "Temp Read")


def buffers(db: Connection, statement: str, parameters: Sequence[object] | None = None) -> int:
    """Run the statement, and count the buffers used by it and by the functions that it calls."""
    [([run],)] = db.execute("EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) " + statement, parameters)
    return sum(int(run["Plan"][f"{counter} Blocks"]) for counter in COUNTERS)


def least_of_three(count: Callable[[], int]) -> int:
    """One request a second, at most, also reads the queue's index without the hints."""
    return min(count() for _ in range(3))


def assert_level(small: int, large: int, what: str = "the statement") -> None:
    """Fail if ten times the size cost more than deeper indexes explain."""
    _assert_within(small, large, 1, what)


def assert_linear(small: int, large: int, what: str = "the statement") -> None:
    """Fail if ten times the work cost more than ten times as much, allowing for deeper indexes."""
    _assert_within(small, large, SCALE, what)


@contextlib.contextmanager
def old_snapshot(server: Server, database: str) -> Iterator[None]:
    """Keep every row version that is made meanwhile from being pruned or vacuumed."""
    with server.connect(database) as holder:
        holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        holder.execute("SELECT")
        yield


def _assert_within(small: int, large: int, factor: int, what: str) -> None:
    if large > factor * small * 3 // 2 + 10:
        raise AssertionError(f"{what} used {small} buffers, and {large} at ten times the size")
