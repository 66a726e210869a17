"""Heartbeats write no row, the sweeper does not pay for that, and every deadline that was given holds."""

import random

import psycopg
import pytest

from harness import Server, wait_until
from harness.buffers import QUIET, assert_level, buffers
from probes import held, lend, value

SETTINGS = {**QUIET, "fairsched.outage_grace": 0, "fairsched.quarantine_after": 0,
            "fairsched.strategy": "first_come", "max_prepared_transactions": 2}
SWEEP = "SELECT fairsched.sweep()"

# As if they had been granted before the server started, which gives each an hour from then.
AGE = """UPDATE fairsched.open_leases
         SET deadline = deadline - '2 hours'::interval, renewed_at = renewed_at - '2 hours'::interval
         WHERE lease_duration = '1 hour' AND deadline > now()"""


def beat(db, node, leases=None):
    return dict(db.execute("SELECT * FROM fairsched.heartbeat(%s, %s::uuid[])", [node, leases]).fetchall())


def deadlines(db, node):
    """As the node and the view both have them."""
    rows = db.execute("""SELECT lease_id, h.deadline, a.deadline
                         FROM fairsched.held_leases(%s) h JOIN fairsched.assignments a USING (job_id)
                         WHERE outcome IS NULL ORDER BY job_id""", [node]).fetchall()
    assert all(own == shown for _, own, shown in rows)
    return {lease: deadline for lease, deadline, _ in rows}


def versions(db):
    return set(db.execute("SELECT lease_id, ctid FROM fairsched.open_leases"))


def rows_written(db, action):
    before = versions(db)
    action()
    return len(versions(db) - before)


def later(first, second):
    return [second[lease] > first[lease] for lease in first]


def assert_promises_were_kept(db, promises):
    ends = dict(db.execute("SELECT lease_id, ended_at FROM fairsched.ended_leases WHERE outcome = 'expired'"))
    assert [lease for lease in promises.keys() & ends.keys() if ends[lease] < promises[lease]] == []
    assert db.execute("SELECT * FROM fairsched.check_invariants()").fetchall() == []


def sweep_until_none_is_left(db):
    short = "SELECT count(*) FROM fairsched.open_leases WHERE lease_duration < '1 hour'"
    wait_until(lambda: db.execute(SWEEP) and value(db, short) == 0, "every short lease to expire", timeout=30)


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
@pytest.mark.parametrize("jobs", [1, 5])
def test_a_heartbeat_for_all_of_a_node_s_leases_takes_no_transaction_id(db, isolation, jobs):
    lend(db, "n", "1h", jobs)
    last = deadlines(db, "n")
    for names in (None, list(last), [*last, *last][::-1]):
        db.execute(f"BEGIN ISOLATION LEVEL {isolation}")
        given = beat(db, "n", names)
        assert value(db, "SELECT pg_current_xact_id_if_assigned()") is None
        db.execute("COMMIT")
        assert given == deadlines(db, "n") and all(later(last, given))
        last = given


@pytest.mark.parametrize("named, written", [(1, 1), (4, 4), (9, 1)])
def test_naming_some_writes_those_or_the_others_and_extends_no_other(db, named, written):
    lend(db, "n", "1h", 10)
    before = beat(db, "n")
    assert rows_written(db, lambda: beat(db, "n", list(before)[:named])) == written
    assert later(before, after := deadlines(db, "n")) == [True] * named + [False] * (10 - named)
    assert all(after[lease] >= before[lease] for lease in before)

    assert all(later(after, beat(db, "n")))
    assert rows_written(db, lambda: beat(db, "n")) == 0


@pytest.mark.parametrize("others", [0, 1, 5])
def test_a_lease_at_its_max_runtime_is_written_once_and_holds_back_no_other(db, others):
    lend(db, "n", "1h", 5)
    db.execute("SELECT fairsched.complete_job(lease_id) FROM fairsched.held_leases('n') WHERE job_id > %s",
               [others])
    db.execute("SELECT fairsched.submit_job('0', 'n', lease_duration => '1h', max_runtime => '1h')")
    db.execute("SELECT fairsched.lease_next_job('n', 'n')")
    before = deadlines(db, "n")
    assert [rows_written(db, lambda: beat(db, "n")) for _ in range(3)] == [1, 0, 0]
    assert later(before, deadlines(db, "n")) == [True] * others + [False]


def test_a_lower_max_runtime_takes_no_promise_back_and_a_higher_one_lets_a_lease_go_on(db):
    lend(db, "n", "1h", 3)
    given = beat(db, "n")
    db.execute("SELECT fairsched.alter_queue('n', max_runtime => '1 ms')")
    assert deadlines(db, "n") == beat(db, "n") == given
    db.execute("SELECT fairsched.alter_queue('n', max_runtime => '1 day')")
    assert all(later(given, beat(db, "n")))


@pytest.mark.parametrize("call", ["heartbeat", "held_leases"])
def test_a_lower_outage_grace_takes_no_promise_back(server, db, call):
    server.configure({"fairsched.outage_grace": "1d"})
    lend(db, "n", "1h")
    db.execute(AGE)
    given = dict(db.execute(f"SELECT lease_id, deadline FROM fairsched.{call}('n')"))
    assert min(given.values()) > value(db, "SELECT now() + '2h'")

    server.configure({"fairsched.outage_grace": 0})
    assert deadlines(db, "n") == given


def test_a_rollback_to_a_savepoint_undoes_the_heartbeats_since(db):
    for node in "ab":
        lend(db, node, "1h")
    granted = deadlines(db, "b")
    db.execute("BEGIN")
    kept = beat(db, "a")
    db.execute("SAVEPOINT outer_one")
    for node in "aaba":
        beat(db, node)
    db.execute("SAVEPOINT inner_one; SELECT fairsched.heartbeat('b'); RELEASE inner_one")
    db.execute("ROLLBACK TO outer_one; COMMIT")
    assert (deadlines(db, "a"), deadlines(db, "b")) == (kept, granted)


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_a_prepared_heartbeat_counts_if_it_commits(db, end):
    lend(db, "n", "1h", 2)
    before = beat(db, "n")
    db.execute("BEGIN")
    given = beat(db, "n")
    db.execute("PREPARE TRANSACTION 'beat'")
    db.execute(f"{end} PREPARED 'beat'")
    assert deadlines(db, "n") == (given if end == "COMMIT" else before)


def test_a_removal_that_is_rolled_back_loses_no_promise(db):
    lend(db, "n", "1h")
    given = beat(db, "n")
    db.execute("BEGIN; SELECT fairsched.remove_node('n'); ROLLBACK")
    assert deadlines(db, "n") == given


def test_a_sweep_reads_and_writes_nothing_for_leases_that_only_look_overdue(db):
    def cost_with(nodes):
        for node in nodes:
            lend(db, node, "1h", 100)
        db.execute(AGE)
        for node in nodes:
            beat(db, node)
        assert rows_written(db, lambda: db.execute(SWEEP)) == 0
        assert value(db, "SELECT overdue_leases FROM fairsched.sweeper_status") == 0
        db.execute(SWEEP)
        return buffers(db, SWEEP)

    assert_level(cost_with(["a", "b"]), cost_with([str(number) for number in range(18)]), "a sweep")
    assert value(db, "SELECT count(*) FROM fairsched.open_leases WHERE deadline < now()") == 2000


def fall_silent(db, nodes):
    """Keep these nodes' leases until the sweeper jumps over their rows, and return the last deadlines."""
    lend(db, "first in the index", "1h", 20)
    db.execute(AGE)
    for node, jobs in nodes.items():
        lend(db, node, "400ms", jobs)
    wait_until(lambda: value(db, "SELECT max(deadline) < now() FROM fairsched.open_leases"))

    promises = {}
    for _ in range(2):
        for node in nodes:
            promises |= beat(db, node)
        db.execute(SWEEP)
    return promises


def test_silent_nodes_lose_their_leases_though_a_sweep_is_rolled_back(db):
    promises = fall_silent(db, {"few": 2, "many": 300})
    wait_until(lambda: value(db, "SELECT now()") > max(promises.values()))
    left = held(db, "few") + held(db, "many")
    assert value(db, "SELECT overdue_leases FROM fairsched.sweeper_status") == left

    db.execute("BEGIN")
    assert [value(db, SWEEP), value(db, SWEEP)] == [left, 0]
    db.execute("ROLLBACK")
    assert value(db, SWEEP) == left
    assert_promises_were_kept(db, promises)


def test_a_silent_node_s_lease_that_cannot_end_holds_up_no_other(server, db):
    fall_silent(db, {"stuck": 40, "other": 3})
    db.execute("ALTER TABLE fairsched.ended_leases ADD CHECK (job_id <> 25) NOT VALID")
    server.configure({"fairsched.sweep_interval": "50ms"})
    wait_until(lambda: held(db, "stuck") <= 1 and held(db, "other") == 0, timeout=30)


def test_a_node_without_room_in_shared_memory_writes_its_heartbeats():
    with Server({**SETTINGS, "fairsched.max_nodes": 1}) as server:
        with server.connect(server.create_database()) as db:
            for node in ("seated", "not seated"):
                lend(db, node, "1h")
            assert [rows_written(db, lambda: beat(db, node)) for node in ("seated", "not seated")] == [0, 1]

            # Nor can it have a timer, so the time that an outage gives it is written too.
            db.execute(AGE)
            assert [rows_written(db, lambda: db.execute(SWEEP)) for _ in range(2)] == [1, 0]
            assert held(db, "seated") == held(db, "not seated") == 1


@pytest.mark.parametrize("seed", range(2))
def test_no_mixture_of_transactions_breaks_a_promise_or_strands_a_lease(db, connect, seed):
    chance = random.Random(seed)
    promises, nodes = {}, [str(number) for number in range(4)]
    sessions = {connect(): {} for _ in range(3)}
    lend(db, "first in the index", "1h", 20)
    db.execute(AGE)
    for session in [db, *sessions]:
        session.execute("SET lock_timeout = '1ms'")

    def heartbeat(session, node):
        leases = list(session.execute("SELECT lease_id FROM fairsched.held_leases(%s)", [node]))
        named = [lease for (lease,) in leases if chance.random() < 0.8]
        given = beat(session, node, chance.choice([None, None, named]))
        sessions[session] |= given

    def end(session, node):
        if chance.random() < 0.7:
            session.execute("COMMIT")
            for lease, deadline in sessions[session].items():
                promises[lease] = max(deadline, promises.get(lease, deadline))
        else:
            session.execute("ROLLBACK")
        sessions[session] = {}

    def take(session, node):
        session.execute("SELECT fairsched.submit_job('0', lease_duration => %s::interval, max_attempts => 1)"
                        "FROM generate_series(1, 8)", [chance.choice(["30ms", "100ms", "300ms"])])
        session.execute("SELECT fairsched.lease_jobs(%s, 8)", [node])

    def sweep(session, node):
        session.execute(SWEEP)

    for node in nodes:
        db.execute("SELECT fairsched.register_node(%s, max_in_flight => 24)", [node])
    for _ in range(400):
        session = chance.choice(list(sessions))
        if not session.info.transaction_status:
            session.execute("BEGIN")
        try:
            chance.choices([heartbeat, end, take, sweep], [5, 5, 1, 2])[0](session, chance.choice(nodes))
        except psycopg.errors.LockNotAvailable:
            session.execute("ROLLBACK")
            sessions[session] = {}

    for session in sessions:
        end(session, None)
    db.execute("RESET lock_timeout")
    sweep_until_none_is_left(db)
    assert promises
    assert_promises_were_kept(db, promises)
