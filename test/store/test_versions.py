"""Finding a row costs the same however many of its versions cannot be pruned."""

import pytest

from harness.buffers import QUIET, assert_level, assert_linear, buffers, old_snapshot

SETTINGS = QUIET

SUBMIT = "SELECT fairsched.submit_job('0', stream => 's')"
SUBMIT_MANY = "SELECT count(fairsched.submit_job('0', stream => %s)) FROM generate_series(1, %s)"


@pytest.fixture
def kept(server, database):
    with old_snapshot(server, database):
        yield


@pytest.mark.parametrize("isolation", ["read committed", "serializable"])
def test_submissions_to_a_stream_in_one_transaction_are_linear(db, isolation):
    db.execute(f"SET default_transaction_isolation = '{isolation}'")
    db.execute(SUBMIT)
    assert_linear(buffers(db, SUBMIT_MANY, ("few", 2000)), buffers(db, SUBMIT_MANY, ("many", 20000)))


def after_a_commit(db, other):
    return buffers(other, SUBMIT)


def after_a_rollback(db, other):
    with db.transaction(force_rollback=True):
        db.execute(SUBMIT_MANY, ("s", 3))
    return buffers(other, SUBMIT)


def after_a_rollback_to_a_savepoint(db, other):
    with db.transaction():
        db.execute(SUBMIT)
        with db.transaction(force_rollback=True):
            db.execute(SUBMIT)
        return buffers(db, SUBMIT)


def beside_an_open_transaction(db, other):
    with db.transaction():
        db.execute(SUBMIT_MANY, ("s", 3))
        return buffers(other, "SELECT FROM fairsched.results_in_order('s')")


@pytest.mark.parametrize("cost", [after_a_commit, after_a_rollback, after_a_rollback_to_a_savepoint,
                                  beside_an_open_transaction])
def test_a_stream_is_found_as_cheaply_under_an_old_snapshot(db, connect, kept, cost):
    other = connect()

    def cost_after(submissions):
        db.execute(SUBMIT_MANY, ("s", submissions))
        return min(cost(db, other) for _ in range(3))

    assert_level(cost_after(2000), cost_after(18000))


def test_a_node_is_found_as_cheaply_while_another_of_its_calls_is_open(db, connect, kept):
    flip = "SELECT count(*) FROM generate_series(1, %s) i, fairsched.heartbeat('a', healthy => i %% 2 = 0)"
    db.execute("SELECT fairsched.register_node('a')")
    other = connect()

    def cost_after(updates):
        db.execute(flip, (updates,))
        costs = []
        for _ in range(2):
            with db.transaction():
                db.execute(flip, (2,))
                costs.append(buffers(other, "SELECT FROM fairsched.heartbeat('a')"))
        return min(costs)

    assert_level(cost_after(300), cost_after(2700))


def test_a_job_is_found_as_cheaply_after_many_setbacks(db, kept):
    db.execute("SELECT fairsched.submit_job('0')")

    def cost_after(retries):
        db.execute("SELECT fairsched.cancel_job(1), fairsched.retry_job(1) FROM generate_series(1, %s)",
                   (retries,))
        before = fetched()
        db.execute("SELECT fairsched.retry_job(1)")
        return fetched() - before

    def fetched():
        db.execute("SELECT pg_stat_force_next_flush()")
        ((blocks,),) = db.execute("SELECT pg_stat_get_blocks_fetched('fairsched.job_records'::regclass)")
        return blocks

    assert_level(cost_after(100), cost_after(900))


@pytest.mark.parametrize("rewrite", ["VACUUM FULL fairsched.streams",
                                     "CLUSTER fairsched.streams USING backwards"])
def test_a_remembered_address_survives_a_rewrite(db, connect, rewrite):
    each = "SELECT fairsched.submit_job(to_jsonb(i), stream => i::text) FROM generate_series(1, 300) i"
    db.execute("CREATE INDEX backwards ON fairsched.streams (stream DESC)")
    db.execute(SUBMIT_MANY, ("s", 2000))
    db.execute(each)
    connect().execute(rewrite)
    db.execute(each)
    assert db.execute("SELECT count(*) FROM fairsched.jobs WHERE stream = payload::text AND stream_index = 1"
                      ).fetchone() == (300,)
