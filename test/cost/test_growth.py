"""No call or query costs more, in a database ten times the size, than its own work explains."""

import contextlib
import re

import pytest

from cases import CASES
from harness.buffers import QUIET, SCALE, assert_level, assert_linear, buffers, least_of_three, old_snapshot
from world import DIMENSIONS, FIXTURES

SETTINGS = {**QUIET, "jit": "off", "search_path": "fairsched, public", "fairsched.lease_duration": "1h"}
REQUEST = re.compile("lease_next_job|lease_jobs|explain_lease")


def cost_of(db, statement):
    """The first run loads the caches, and clears away what vacuum would."""
    with db.transaction(force_rollback=True):
        row = db.execute(statement).fetchone()
        assert row is not None and row[0] is not False, statement

    def count():
        # The rollback has left shared memory with a wrong address for the node's row.
        db.execute("SELECT FROM lease_next_job('me', 'empty')")
        with db.transaction(force_rollback=True):
            return buffers(db, statement)

    return least_of_three(count) if REQUEST.search(statement) else count()


def costs(db):
    # Finding a node's leases passes the dead ones since its last heartbeat, and a real node sends those.
    db.execute("SELECT FROM heartbeat('me', ARRAY(SELECT lease_id FROM held))")
    db.execute("SELECT sweep()")
    db.execute("VACUUM (ANALYZE, TRUNCATE)")
    return {statement: cost_of(db, statement) for statement in CASES}


@pytest.mark.parametrize("dimension", DIMENSIONS)
def test_cost_follows_the_work(server, database, db, dimension):
    size, grow = DIMENSIONS[dimension]
    for statement in FIXTURES.strip().splitlines():
        db.execute(statement)

    with old_snapshot(server, database) if dimension == "old snapshot" else contextlib.nullcontext():
        grow(db, 0, size)
        small = costs(db)
        grow(db, size, SCALE * size)
        large = costs(db)

    failures = []
    for statement, needed in CASES.items():
        check = assert_linear if dimension in needed else assert_level
        try:
            check(small[statement], large[statement], statement)
        except AssertionError as failure:
            failures.append(str(failure))
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


def test_every_public_function_and_relation_has_a_case(db):
    public = db.execute("""
        SELECT proname FROM pg_proc
        WHERE pronamespace = 'fairsched'::regnamespace
          AND obj_description(oid, 'pg_proc') NOT LIKE 'Internal%'
        UNION
        SELECT relname FROM pg_class
        WHERE relnamespace = 'fairsched'::regnamespace AND relkind IN ('r', 'v')
          AND obj_description(oid, 'pg_class') NOT LIKE 'Internal%'""")
    used = set(re.findall(r"(?:SELECT|FROM) (\w+)", " ".join(CASES)))
    assert {name for (name,) in public} - used == set()
