"""Under an old snapshot a pass reads no more as dead rows pile up, and still misses no live one."""

import contextlib
import random

import psycopg
import pytest

from harness import wait_until
from harness.buffers import QUIET, SCALE, assert_level, buffers, old_snapshot
from probes import await_pass, lend, value

SETTINGS = {**QUIET, "fairsched.outage_grace": 0, "fairsched.strategy": "first_come",
            "fairsched.quarantine_time": 0, "fairsched.offline_after": "1ms", "fairsched.max_expiries": 1}
SWEEP = "SELECT fairsched.sweep()"
ROUNDS = 5
JOBS = 100


@pytest.fixture(autouse=True)
def snapshot(server, database, db):
    with contextlib.ExitStack() as holder:
        holder.enter_context(old_snapshot(server, database))
        for _ in range(40):  # makes it old
            db.execute("SELECT pg_current_xact_id()")
        yield holder


def complete(db, node="n"):
    db.execute("SELECT fairsched.complete_job(lease_id, '1') FROM fairsched.held_leases(%s)", [node])


def completions(db):
    with db.transaction():
        lend(db, "n", jobs=JOBS)
        complete(db)


def expiries(db):
    completions(db)  # these end its run of strikes
    lend(db, "n", jobs=JOBS)


def complete_singly(db):
    db.execute("SELECT fairsched.register_node('n', max_in_flight => 1000)")
    db.execute("SELECT fairsched.submit_job('0') FROM generate_series(1, %s)", [JOBS])
    db.execute("SELECT fairsched.complete_job(lease_id) FROM fairsched.lease_jobs('n', 1000)")


def usage_deltas(db):
    """Each change of queue closes the node's tally."""
    db.execute("SELECT fairsched.register_node('n'), fairsched.create_queue('q', if_not_exists => true)")
    db.execute("""SELECT fairsched.complete_job((SELECT lease_id FROM fairsched.lease_next_job('n', queue)))
                  FROM (SELECT ('{default,q}'::text[])[1 + i %% 2] FROM generate_series(1, %s) i) q (queue)
                  WHERE fairsched.submit_job('0', queue) > 0""", [JOBS])


def spot_checks(db):
    db.execute("SELECT fairsched.alter_queue('default', spot_check => 1)")
    complete_singly(db)


def verdicts(db):
    """The voter's row is locked when the quorum is reached."""
    for node in ("n", "voter"):
        db.execute("SELECT fairsched.register_node(%s, max_in_flight => 1000)", [node])
    db.execute("SELECT fairsched.submit_job('0', quorum => 2) FROM generate_series(1, %s)", [JOBS])
    db.execute("SELECT fairsched.complete_job(lease_id) FROM fairsched.lease_jobs('voter', 1000)")
    with psycopg.connect(db.info.dsn) as voter:
        voter.execute("SELECT FROM fairsched.nodes WHERE node_id = 'voter' FOR UPDATE")
        db.execute("""SELECT * FROM fairsched.complete_jobs(
                          ARRAY(SELECT lease_id FROM fairsched.lease_jobs('n', 1000)))""")
    assert value(db, "SELECT count(*) FROM fairsched.deferred_verdicts") == JOBS


def retention(db):
    completions(db)
    db.execute("SELECT fairsched.cancel_job(fairsched.submit_job('0')) FROM generate_series(1, %s)", [JOBS])
    db.execute("""SELECT fairsched.register_node(name), fairsched.remove_node(name)
                  FROM (SELECT gen_random_uuid()::text FROM generate_series(1, %s)) n (name)""", [JOBS])


def repeat(db, rounds, work):
    for _ in range(rounds):
        work(db)
        db.execute(SWEEP)


def assert_sweeps_stay_level(db, work):
    def costs_after(rounds):
        repeat(db, rounds, work)
        work(db)
        return buffers(db, SWEEP), min(buffers(db, SWEEP) for _ in range(2))

    small, large = costs_after(ROUNDS), costs_after((SCALE - 1) * ROUNDS)
    assert_level(small[0], large[0], "a sweep with work to do")
    assert_level(small[1], large[1], "a sweep without")


@pytest.mark.parametrize("work", [completions, expiries, usage_deltas, spot_checks, verdicts, retention])
def test_a_sweep_stays_level(server, db, work):
    if work is retention:
        server.configure({"fairsched.retention": 0})
    assert_sweeps_stay_level(db, work)


def test_a_sweep_stays_level_behind_a_lease_that_is_stuck(db, connect):
    lend(db, "stuck")
    stuck = connect()
    stuck.execute("BEGIN; SELECT FROM fairsched.nodes FOR UPDATE")
    assert_sweeps_stay_level(db, completions)
    stuck.execute("ROLLBACK")
    assert value(db, SWEEP) == 1


def test_the_workers_passes_stay_level(server, database, db):
    totals = "SELECT blks_hit + blks_read, xact_commit FROM pg_stat_database WHERE datname = %s"

    def next_totals(watcher):
        last = watcher.execute(totals, [database]).fetchone()
        return wait_until(lambda: (now := watcher.execute(totals, [database]).fetchone()) != last and now)

    def cost_after(rounds):
        """In buffers for each hundred of its transactions."""
        for _ in range(rounds):
            retention(db)
            usage_deltas(db)
        await_pass(db)
        db.execute("SELECT pg_stat_force_next_flush()")
        with server.connect() as watcher:
            _, first, last = (next_totals(watcher) for _ in range(3))
        return 100 * (last[0] - first[0]) // (last[1] - first[1])

    server.configure({"fairsched.retention": 0, "fairsched.sweep_interval": "50ms"})
    lend(db, "keeps the sweeper there", "1h")
    assert_level(cost_after(ROUNDS), cost_after((SCALE - 1) * ROUNDS), "the worker")


@pytest.mark.parametrize("prepared", [False, True])
def test_a_lease_that_commits_late_is_found(db, connect, prepared):
    completions(db)
    late = connect()
    late.execute("BEGIN")
    lend(late, "late")
    if prepared:
        late.execute("PREPARE TRANSACTION 'late'")
    repeat(db, 3, completions)
    late.execute("COMMIT PREPARED 'late'" if prepared else "COMMIT")
    assert value(db, SWEEP) == 1


@pytest.mark.parametrize("sweeps_itself", [False, True])
def test_a_lease_whose_ending_is_rolled_back_is_found(db, connect, sweeps_itself):
    completions(db)
    lend(db, "undone")
    completions(db)
    other = connect()
    other.execute("BEGIN")
    complete(other, "undone")
    for _ in range(2):
        (other if sweeps_itself else db).execute(SWEEP)
    other.execute("ROLLBACK")
    assert value(db, SWEEP) == 1


def test_a_long_lease_that_ends_among_forgotten_ones_is_forgotten_too(server, db):
    server.configure({"fairsched.retention": 0})
    completions(db)
    lend(db, "long", "1h")
    repeat(db, 3, completions)
    complete(db, "long")
    db.execute(SWEEP)
    assert value(db, "SELECT count(*) FROM fairsched.assignments") == 0


def test_usage_stays_exact_and_is_added_up_when_the_snapshot_ends(db, snapshot):
    repeat(db, 3, usage_deltas)
    assert value(db, "SELECT sum(completed) FROM fairsched.node_usage") == 3 * JOBS
    assert value(db, "SELECT count(*) FROM fairsched.usage_deltas") > 0
    snapshot.close()
    wait_until(lambda: db.execute(SWEEP) and value(db, "SELECT count(*) FROM fairsched.usage_deltas") == 0)


@pytest.mark.parametrize("seed", range(2))
def test_nothing_is_left_after_any_mixture_of_open_transactions(server, db, connect, seed):
    """More of them than there are gaps to remember, ending in any order and either way."""
    # On probation, a node whose last lease was still live would get no other.
    server.configure({"fairsched.retention": 0, "fairsched.quarantine_after": 0})
    chance = random.Random(seed)
    sessions = {f"node {number}": connect() for number in range(12)}
    for node in sessions:
        lend(db, node)

    for _ in range(150):
        node, session = chance.choice(list(sessions.items()))
        if session.info.transaction_status:
            session.execute(chance.choice(["COMMIT", "ROLLBACK"]))
        else:
            session.execute("BEGIN")
            if chance.random() < 0.5:
                complete(session, node)
            lend(session, node, chance.choice(["1ms", "20ms"]))
        with db.transaction():
            lend(db, "n", jobs=20)
            complete(db)
        db.execute(SWEEP)

    for session in sessions.values():
        session.execute("COMMIT")
    rows = "SELECT count(*) FROM fairsched.assignments"
    wait_until(lambda: db.execute(SWEEP) and value(db, rows) == 0, "every lease to be gone", timeout=10)
