"""Answers, heartbeats and streams cost what their work needs, in buffers and in memory."""

import pytest

from harness.buffers import QUIET, assert_level, assert_linear, buffers, old_snapshot
from harness.memory import megabytes_used

# Few shared buffers, so that the peak of a backend's resident memory is mostly its own.
SETTINGS = {**QUIET, "fairsched.strategy": "first_come", "fairsched.lease_duration": "10min", "jit": "off",
            "fairsched.max_declared_slots": 100_000, "shared_buffers": "2MB", "work_mem": "64kB"}

COMPLETE_HELD = """SELECT count(*) FROM fairsched.complete_jobs(
                       ARRAY(SELECT lease_id FROM fairsched.held_leases(%s)))"""
LARGE_RESULT = "(SELECT jsonb_agg(md5(i::text)) FROM generate_series(1, 8000) i)"


def submit(db, count, options=""):
    db.execute(f"SELECT count(*) FROM fairsched.submit_jobs(array_fill('0'::jsonb, '{{{count}}}') {options})")


def work(db, node, count):
    db.execute("""SELECT count(*) FROM fairsched.complete_jobs(
                      ARRAY(SELECT lease_id FROM fairsched.lease_jobs(%s, %s)))""", [node, count])


def warm_buffers(db, statement, parameters=None):
    buffers(db, statement, parameters)
    return buffers(db, statement, parameters)


@pytest.mark.parametrize("stored_by", ["this version", "0.1.0"])
def test_a_vote_does_not_read_the_earlier_results(gate, db, stored_by):
    gate.submit(quorum=32)
    answer = f"SELECT fairsched.complete_job(lease_id, {LARGE_RESULT}) FROM fairsched.held_leases(%s)"
    leasing, answering = [], []
    for node in map(str, range(32)):
        gate.register(node)
        leasing.append(buffers(db, "SELECT fairsched.lease_next_job(%s)", [node]))
        answering.append(buffers(db, answer, [node]))
        if stored_by == "0.1.0" and node == "20":
            db.execute("UPDATE fairsched.job_answers SET digest = NULL")
    assert_level(leasing[3], min(leasing[28:31]), "a lease")
    assert_level(answering[3], answering[30], "an answer")
    assert gate.value(f"SELECT result = {LARGE_RESULT} FROM fairsched.jobs")


@pytest.mark.parametrize("call", ["heartbeat('n')", "heartbeat('n', %(all)s)", "heartbeat('n', %(one)s)",
                                  "held_leases('n')", "lease_next_job('n', wait => '1ms')"])
def test_an_old_snapshot_does_not_slow_a_node_that_holds_leases(server, database, gate, db, call):
    gate.register("n", max_in_flight=1000)
    gate.submit(10)
    ids = [lease.lease_id for lease in gate.lease("n", 10)]

    def cost_after(rounds):
        for _ in range(rounds):
            submit(db, 10)
            work(db, "n", 10)
            gate.call("heartbeat", "n")
        return warm_buffers(db, f"SELECT fairsched.{call}", {"all": ids, "one": ids[:1]})

    with old_snapshot(server, database):
        assert_level(cost_after(30), cost_after(270))


def test_a_heartbeat_reads_the_leases_that_it_names(gate, db):
    gate.register("n", max_in_flight=10_000)
    gate.register("other")
    gate.submit(2)
    (mine,), (theirs,) = gate.lease("n"), gate.lease("other")
    named = [mine.lease_id, theirs.lease_id, mine.lease_id]

    def cost_with(more):
        submit(db, more)
        db.execute("SELECT count(*) FROM fairsched.lease_jobs('n', %s)", [more])
        assert [beat.lease_id for beat in gate.call("heartbeat", "n", named)] == [mine.lease_id]
        return warm_buffers(db, "SELECT fairsched.heartbeat('n', %s)", [named])

    assert_level(cost_with(999), cost_with(9000))


def test_dropping_a_queue_reads_other_queues_leases_once_at_most(gate, db):
    def cost():
        gate.call("create_queue", "q")
        return buffers(db, "SELECT fairsched.drop_queue('q')")

    cost()
    empty = cost()
    gate.register("a", "b", max_in_flight=5000)
    submit(db, 4000)
    for _ in range(40):
        gate.lease("a", 1), gate.lease("b", 99)
    db.execute("UPDATE fairsched.open_leases SET attempt = 1 WHERE job_id % 2 = 0")
    pages = gate.value("SELECT pg_relation_size('fairsched.open_leases') / 8192")
    assert cost() < empty + pages + 20


def test_reading_and_trimming_a_stream_cost_the_same_wherever_they_are(server, database, gate, db):
    gate.register("n", max_in_flight=20_000)
    done = 0

    def costs_after(count):
        """Of the last jobs of a stream whose others were trimmed a few at a time."""
        nonlocal done
        submit(db, count, ", stream => 's'")
        work(db, "n", count)
        for index in range(done + 20, done + count - 199, 20):
            gate.call("trim_stream", "s", index)
        done += count
        return (warm_buffers(db, "SELECT fairsched.results_in_order('s', %s, 100)", [done - 200]),
                warm_buffers(db, "SELECT fairsched.results_in_order('s', %s)", [done]),
                buffers(db, "SELECT fairsched.trim_stream('s', %s)", [done - 199]),
                buffers(db, "SELECT fairsched.trim_stream('s', %s)", [done]))

    with old_snapshot(server, database):
        for small, large in zip(costs_after(2000), costs_after(18_000)):
            assert_level(small, large)


def test_reading_a_stream_stops_at_its_first_unfinished_job(gate, db):
    def cost_with(more):
        submit(db, more, ", stream => 's'")
        return warm_buffers(db, "SELECT fairsched.results_in_order('s')")

    assert_level(cost_with(1000), cost_with(9000))


def test_dropping_a_stream_is_linear(gate, db):
    gate.register("n", max_in_flight=5000)

    def cost(jobs):
        submit(db, jobs, ", stream => 's'")
        gate.lease("n", jobs // 2)
        return buffers(db, "SELECT fairsched.drop_stream('s')")

    assert_linear(cost(500), cost(5000))


def test_submitting_half_a_million_copies_takes_little_memory(connect):
    assert megabytes_used(connect, """SELECT count(*) FROM fairsched.submit_jobs(
                                          array_fill('0'::jsonb, '{5000}'), quorum => 100)""") < 10


def test_answering_many_jobs_with_many_votes_takes_little_memory(gate, db, connect):
    submit(db, 800, ", quorum => 20")
    gate.register(*map(str, range(20)), max_in_flight=800)
    for node in map(str, range(19, -1, -1)):
        while gate.node(node).in_flight < 800:
            db.execute("SELECT count(*) FROM fairsched.lease_jobs(%s, 800)", [node])
        if node != "0":
            db.execute(COMPLETE_HELD, [node])
    assert megabytes_used(connect, COMPLETE_HELD, ["0"]) < 8
    assert gate.states()["completed"] == 800

    gate.call("sweep")
    assert gate.value("SELECT count(*) FROM fairsched.deferred_verdicts") == 0


def test_dropping_a_long_stream_takes_little_memory(gate, db, connect):
    gate.register("n", max_in_flight=30_000)
    submit(db, 100_000, ", stream => 's'")
    db.execute("SELECT count(*) FROM fairsched.lease_jobs('n', 30000)")
    assert megabytes_used(connect, "SELECT fairsched.drop_stream('s')") < 10
    gate.call("sweep")
    assert gate.node("n").in_flight == 0
