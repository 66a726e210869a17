"""node_usage stays exact, whatever becomes of leases, the server and the log."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from pytest import approx

import fleets
from harness import wait_until
from history import DAY, HOUR, MINUTE, START, add_node, add_work, fold, retain, rows, value

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.retry_backoff": 0, "fairsched.strategy": "first_come",
            "fairsched.quarantine_after": 1000}

TOTALS = """SELECT sum(jobs) AS jobs, sum(completed) AS completed, sum(failed) AS failed,
                   sum(expired) AS expired, sum(cost) AS cost, sum(leased_cost) AS leased_cost
            FROM fairsched.node_usage"""


def totals(db):
    return Counter(rows(db, TOTALS)[0]._asdict())


def work_once(db, chance, tally):
    db.execute("SELECT fairsched.submit_job('0', cost => %s)", (chance.choice([0.1, 0.7, 1000.3]),))
    for lease in rows(db, "SELECT * FROM fairsched.lease_next_job(%s)", chance.choice("abc")):
        cost = Decimal(repr(lease.cost))
        tally.update(jobs=1, leased_cost=cost)
        ending = chance.choice(["complete", "complete", "resend", "fail", "release", "roll back"])
        if ending == "roll back":
            with db.transaction(force_rollback=True):
                db.execute("SELECT fairsched.complete_job(%s)", (lease.lease_id,))
        if ending == "resend":
            db.execute("SELECT fairsched.complete_job(%s)", (lease.lease_id,))

        if ending in ("complete", "resend"):
            assert value(db, "SELECT fairsched.complete_job(%s)", lease.lease_id)
            tally.update(completed=1, cost=cost)
        elif ending == "fail":
            assert value(db, "SELECT fairsched.fail_job(%s)", lease.lease_id)
            tally.update(failed=1)
        else:
            assert value(db, "SELECT fairsched.release_job(%s)", lease.lease_id)


def test_usage_equals_the_clients_tally_across_a_crash_and_retention(server, db, connect):
    chance, tally = random.Random(1), Counter()
    db.execute("SELECT fairsched.register_node(name) FROM unnest('{a, b, c}'::text[]) name")
    for step in range(150):
        work_once(db, chance, tally)
        fold(db, chance.choice([0, 0, 0, 2]))
        assert totals(db) == tally
    assert tally["jobs"] > 100

    db.execute("BEGIN")
    fold(db)
    server.restart("immediate")
    db = connect()
    assert totals(db) == tally

    fold(db)
    retain(db, "infinity")
    assert rows(db, "SELECT count(*) FROM fairsched.assignments") == [(0,)]
    assert totals(db) == tally


def test_open_expired_and_rejected_leases_earn_nothing(db):
    db.execute("SELECT fairsched.register_node('n')")
    job = value(db, "SELECT fairsched.submit_job('0', cost => 5)")
    lease = value(db, "SELECT lease_id FROM fairsched.lease_next_job('n')")
    assert totals(db) == Counter(jobs=1, leased_cost=5)

    db.execute("SELECT fairsched.complete_job(%s)", (lease,))
    fold(db)
    assert totals(db) == Counter(jobs=1, leased_cost=5, completed=1, cost=5)
    db.execute("SELECT fairsched.reject_result(%s), fairsched.cancel_job(%s)", (job, job))
    assert totals(db) == Counter(jobs=1, leased_cost=5)

    db.execute("SELECT fairsched.submit_job('0', lease_duration => '100ms')")
    assert rows(db, "SELECT * FROM fairsched.lease_next_job('n')")
    wait_until(lambda: value(db, "SELECT fairsched.sweep()"), "the lease to be reclaimed")
    assert totals(db) == Counter(jobs=2, leased_cost=6, expired=1)


def test_a_reader_sees_the_same_totals_throughout_a_fold(db, connect):
    add_node(db, "n", 200)
    folder = connect()

    def fold_slowly():
        while fold(folder, 1):
            pass

    with ThreadPoolExecutor() as pool:
        folding = pool.submit(fold_slowly)
        while not folding.done():
            assert totals(db)["jobs"] == 200
        folding.result()
    assert rows(db, "SELECT count(*) FROM fairsched.usage_deltas") == [(0,)]


def test_hours_become_days_in_utc_and_then_go(db):
    db.execute("SET TimeZone = 'Asia/Kathmandu'")
    add_node(db, "n", 160, span=16 * HOUR)
    fold(db)
    midnight = START + 14 * HOUR
    usage = "SELECT period_start, period, jobs, present_seconds FROM fairsched.node_usage ORDER BY 1"
    late_hours = [(midnight, HOUR, 10, approx(3600)), (midnight + HOUR, HOUR, 10, approx(3600))]

    retain(db, midnight - MINUTE)
    assert len(rows(db, usage)) == 16
    retain(db, midnight)
    assert rows(db, usage) == [(midnight - DAY, DAY, 140, approx(14 * 3600)), *late_hours]

    add_work(db, "n", 5)
    fold(db)
    retain(db, midnight, usage_cutoff=midnight - MINUTE)
    assert rows(db, usage) == [(midnight - DAY, DAY, 145, approx(14 * 3600)), *late_hours]
    retain(db, midnight, usage_cutoff=midnight + 90 * MINUTE)
    assert rows(db, usage) == late_hours[1:]


def test_totals_that_are_restored_after_a_fold_add_up(server, db):
    add_node(db, "n", 10, missed=None)
    fold(db)
    with db.cursor().copy("COPY fairsched.usage_totals TO STDOUT") as copy:
        dump = b"".join(copy)

    with server.connect(server.create_database()) as restored:
        add_node(restored, "n", 5, missed=None)
        fold(restored)
        with restored.cursor().copy("COPY fairsched.usage_totals FROM STDIN") as copy:
            copy.write(dump)
        assert rows(restored, "SELECT jobs FROM fairsched.node_usage") == [(15,)]


def test_saving_presence_changes_no_figure(db, connect):
    fleets.run(connect, fleets.greedy(1) + fleets.modest(3), seconds=1, jobs_per_second=50)
    figures = ("SELECT ARRAY[present_seconds, wanting_seconds, due] "
               "FROM fairsched.node_distribution ORDER BY node_id")
    before = [approx(row, rel=1e-4) for (row,) in rows(db, figures)]

    db.execute("SELECT fairsched.save_presence(0, current_setting('fairsched.max_nodes')::integer)")
    assert not rows(db, "SELECT * FROM fairsched.unsaved_presence()")
    assert [row for (row,) in rows(db, figures)] == before
    assert value(db, "SELECT sum(present_seconds) FROM fairsched.node_usage") > 2
