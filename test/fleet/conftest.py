"""Fixtures for the fleet tests."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway import Gateway


@pytest.fixture
def gate(db):
    """The test's main connection.  Whatever the test does, the invariants must hold afterwards."""
    gate = Gateway(db)
    yield gate
    assert gate.call("check_invariants") == []


@pytest.fixture
def another(connect):
    """another() opens a further connection."""
    return lambda: Gateway(connect())


@pytest.fixture
def pool(gate):
    """Threads for calls that block.  Those still blocked when the test ends are cancelled."""
    with ThreadPoolExecutor(40) as pool:
        yield pool
        gate.rows("""SELECT pg_cancel_backend(pid) FROM pg_stat_activity
                     WHERE datname = current_database() AND backend_type = 'client backend'
                       AND pid <> pg_backend_pid()""")
