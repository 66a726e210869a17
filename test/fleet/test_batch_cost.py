"""Expired jobs, closed streams and tolerances cost what their work needs, in buffers."""

from harness import wait_until
from harness.buffers import QUIET, assert_level, buffers, least_of_three, old_snapshot

SETTINGS = {**QUIET, "fairsched.strategy": "first_come", "fairsched.lease_duration": "10min", "jit": "off"}

SWEEP = "SELECT fairsched.sweep()"


def submit(db, count, options):
    db.execute(f"SELECT FROM fairsched.submit_jobs(array_fill('0'::jsonb, '{{{count}}}'), {options})")


def sweep_cost(db):
    db.execute(SWEEP)
    return least_of_three(lambda: buffers(db, SWEEP))


def test_a_request_passes_only_so_many_expired_jobs_and_the_next_goes_on(gate, db):
    nodes = iter(map(str, range(6)))

    def first_request():
        gate.register(node := next(nodes))
        return buffers(db, "SELECT fairsched.lease_next_job(%s)", [node])

    submit(db, 1100, "expires_at => now()")
    small = least_of_three(first_request)
    submit(db, 9900, "expires_at => now()")
    assert_level(small, least_of_three(first_request), "a request")

    db.execute("""SELECT fairsched.submit_job('"in time"')""")
    [lease] = wait_until(lambda: gate.lease("0"), "the job behind them", interval=0)
    assert lease.payload == "in time"


def test_the_sweeper_reads_the_finished_jobs_of_a_stream_once(gate, db):
    def cost_with(count):
        stream = f"'of {count}'"
        submit(db, count, f"stream => {stream}")
        db.execute(f"SELECT fairsched.cancel_stream({stream}), fairsched.submit_job('0', stream => {stream}),"
                   f"       fairsched.close_stream({stream})")
        return sweep_cost(db)

    assert_level(cost_with(200), cost_with(2000), "a sweep")


def test_an_old_snapshot_does_not_slow_the_sweeper_as_streams_finish_and_jobs_expire(server, database, db):
    def cost_after(first, last):
        db.execute("""SELECT fairsched.submit_job('0', stream => i::text, expires_at => clock_timestamp()),
                             fairsched.close_stream(i::text)
                      FROM generate_series(%s::int, %s::int) i""", [first, last])
        cost = sweep_cost(db)
        assert db.execute("SELECT count(*) FROM fairsched.streams WHERE finished").fetchone() == (last,)
        return cost

    with old_snapshot(server, database):
        assert_level(cost_after(1, 100), cost_after(101, 1000), "a sweep")


def test_an_answer_within_the_tolerance_is_compared_with_one_other(gate, db):
    db.execute("SELECT fairsched.alter_queue('default', tolerance => 0.01)")
    gate.submit(quorum=32)
    answer = """SELECT fairsched.complete_job(lease_id, (SELECT jsonb_agg(sqrt(i) * (1 + %s * 1e-6))
                                                         FROM generate_series(1, 8000) i))
                FROM fairsched.lease_next_job(%s)"""
    costs = []
    for number in range(32):
        gate.register(str(number))
        costs.append(buffers(db, answer, [number, str(number)]))
    assert_level(min(costs[2:5]), min(costs[28:31]), "an answer")
    assert gate.value("SELECT state FROM fairsched.jobs") == "completed"
