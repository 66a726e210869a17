"""What one submitter or node does to its own jobs holds up nobody else's."""

import pytest

from harness import wait_until
from harness.memory import megabytes_used

# Few shared buffers, so that the peak of a backend's resident memory is mostly its own.
SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.strategy": "first_come", "search_path": "fairsched",
            "shared_buffers": "8MB"}

# Several batches of the sweeper, of which a hurried pass does only the first.
MANY = 3000
HURRIED = {"fairsched.sweep_interval": "1ms"}
PAYLOADS = f"array_fill('0'::jsonb, ARRAY[{MANY}])"
MAX_DEPTH = 500


@pytest.fixture
def db(connect):
    db = connect()
    db.execute("SELECT register_node('node'), create_queue('later')")
    yield db
    assert db.execute("SELECT * FROM check_invariants()").fetchall() == []


def value(db, query, *parameters):
    return db.execute(query, parameters or None).fetchall()[0][0]


def state(db, job):
    return value(db, "SELECT state FROM jobs WHERE job_id = %s", job)


def complete_next(db, result="0"):
    assert value(db, "SELECT complete_job(lease_id, %s::jsonb) FROM lease_next_job('node')", result)


def dependant_of_result(db, result="0"):
    root = value(db, "SELECT submit_job('0')")
    complete_next(db, result)
    return value(db, "SELECT submit_job('0', 'later', after_jobs => ARRAY[%s::bigint])", root)


def test_a_release_is_reached_behind_many_that_are_locked(server, db, connect):
    root = value(db, "SELECT submit_job('0')")
    db.execute(f"SELECT submit_jobs({PAYLOADS}, 'later', stream => 'held', after_jobs => ARRAY[{root}])")
    complete_next(db)
    with connect() as forgetful, forgetful.transaction():
        forgetful.execute("SELECT cancel_stream('held')")
        db.execute("SELECT sweep()")
        job = dependant_of_result(db)
        server.configure(HURRIED)
        assert wait_until(lambda: state(db, job) == "ready")


def test_an_expiry_is_reached_behind_many_that_are_locked(server, db, connect):
    db.execute(f"SELECT submit_jobs({PAYLOADS}, stream => 'held', expires_at => now())")
    with connect() as forgetful, forgetful.transaction():
        forgetful.execute("SELECT cancel_stream('held')")
        job = value(db, "SELECT submit_job('0', expires_at => now())")
        server.configure(HURRIED)
        assert wait_until(lambda: state(db, job) == "cancelled")


def test_a_stream_is_reached_behind_many_that_are_awaited(server, db):
    db.execute(f"""SELECT submit_job('0', 'later', stream => n::text),
                          submit_job('0', 'later', after_stream => n::text)
                   FROM generate_series(1, {MANY}) n""")
    db.execute("SELECT submit_job('0', stream => 'last')")
    job = value(db, "SELECT submit_job('0', 'later', after_stream => 'last')")
    db.execute("SELECT sweep()")
    complete_next(db)
    db.execute("SELECT close_stream('last')")
    server.configure(HURRIED)
    assert wait_until(lambda: state(db, job) == "ready")


def test_a_result_that_is_nested_too_deeply_fails_only_its_own_dependant(db):
    jobs = [dependant_of_result(db, "[" * depth + "]" * depth) for depth in (5000, MAX_DEPTH + 1, MAX_DEPTH)]

    # Otherwise it would take a result that only just fitted its node's stack.
    db.execute("SET max_stack_depth = '300kB'")
    db.execute("SELECT sweep()")
    assert [state(db, job) for job in jobs] == ["failed", "failed", "ready"]
    assert f"{MAX_DEPTH} levels" in value(db, "SELECT error FROM jobs WHERE job_id = %s", jobs[0])


def test_large_inputs_for_many_submissions_take_bounded_memory(db, connect):
    submissions = 100
    root = value(db, "SELECT submit_job('0')")
    db.execute(f"""SELECT submit_job('0', 'later', after_jobs => ARRAY[{root}])
                   FROM generate_series(1, {submissions})""")
    db.execute("SELECT sweep()")
    complete_next(db, '"' + "x" * 1000000 + '"')

    assert megabytes_used(connect, "SELECT sweep()") < submissions / 2
    assert value(db, "SELECT count(*) FROM jobs WHERE state = 'ready'") == submissions
