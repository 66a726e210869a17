"""Fixtures for the tests of what users may attach to the tables."""

import pytest

from harness import wait_until


@pytest.fixture
def tables(db):
    """The names of all the extension's tables."""
    return [name for (name,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'fairsched'")]


@pytest.fixture
def lend(db):
    """lend(node) submits a job to a queue of the node's own, and returns its job_id and lease_id."""
    def lend(node, duration=None):
        if not db.execute("SELECT FROM fairsched.nodes WHERE node_id = %s", (node,)).rowcount:
            db.execute("SELECT fairsched.register_node(%s, max_in_flight => 10)", (node,))
            db.execute("SELECT fairsched.create_queue(%s)", (node,))
        db.execute("SELECT fairsched.submit_job('0', %s, lease_duration => %s)", (node, duration))
        return db.execute("SELECT job_id, lease_id FROM fairsched.lease_next_job(%s, %s)",
                          (node, node)).fetchone()

    return lend


@pytest.fixture
def wait_for(db):
    """wait_for(condition) polls a condition in SQL."""
    return lambda condition: wait_until(lambda: db.execute(f"SELECT {condition}").fetchone()[0], condition)
