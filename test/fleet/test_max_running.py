"""A project's max_running under load, through crashes, and beside an old snapshot."""

import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import wait_until
from harness.buffers import QUIET, assert_level, assert_linear, buffers, least_of_three, old_snapshot

SETTINGS = {**QUIET, "search_path": "fairsched", "fairsched.strategy": "first_come",
            "max_prepared_transactions": 2}

MOST_AT_ONCE = """
    SELECT max(level) FROM (
        SELECT sum(step) OVER (ORDER BY at, step) AS level
        FROM assignments, LATERAL (VALUES (assigned_at, 1), (ended_at, -1)) steps (at, step)) levels"""


def value(db, statement, *parameters):
    return db.execute(statement, parameters).fetchone()[0]


def set_up(db, max_running, jobs, nodes=("n",)):
    db.execute("SELECT create_project('p', max_running => %s)", [max_running])
    db.execute("SELECT FROM submit_jobs(array_fill('0'::jsonb, ARRAY[%s]), project => 'p')", [jobs])
    for node in nodes:
        db.execute("SELECT register_node(%s), alter_node(%s, max_in_flight => 10000)", [node, node])


def lent(db, node="n", jobs=10000):
    return value(db, "SELECT count(*) FROM lease_jobs(%s, %s)", node, jobs)


def work(db, node, stop):
    chance = random.Random(node)
    while not stop.is_set():
        with db.transaction(force_rollback=chance.random() < 0.2):
            lent(db, node, chance.randint(1, 3))
        with db.transaction(force_rollback=chance.random() < 0.2):
            db.execute("SELECT complete_job(lease_id) FROM held_leases(%s)", [node])


def race(connect, nodes, meanwhile):
    stop = threading.Event()
    with ThreadPoolExecutor(len(nodes)) as pool:
        workers = [pool.submit(work, connect(), node, stop) for node in nodes]
        try:
            meanwhile()
        finally:
            stop.set()
    for worker in workers:
        worker.result()


def test_racing_nodes_reach_the_limit_and_never_pass_it(db, connect):
    nodes = list("abcdef")
    set_up(db, 4, 5000, nodes)
    race(connect, nodes, lambda: wait_until(lambda: value(db, "SELECT count(*) FROM ended_leases") > 400))
    assert value(db, MOST_AT_ONCE) == 4
    assert db.execute("SELECT * FROM check_invariants()").fetchall() == []


def test_the_limit_holds_while_it_changes_under_load(db, connect):
    def change():
        for limit in [1, None, 2, 7, 1, None, 3, 2] * 2:
            db.execute("SELECT alter_project('p', max_running => %s, reset => %s)",
                       [limit, None if limit else ["max_running"]])
            ended = value(db, "SELECT count(*) FROM ended_leases")
            while value(db, "SELECT count(*) FROM ended_leases") < ended + 10:
                assert not value(db, "SELECT count(slot) FILTER (WHERE slot >= first_slot) > 0"
                                     " AND count(*) > min(max_running) FROM open_leases, projects")

    nodes = list("abcd")
    set_up(db, None, 10000, nodes)
    race(connect, nodes, change)
    assert db.execute("SELECT * FROM check_invariants()").fetchall() == []


def test_a_lease_that_is_granted_but_not_yet_written_counts(db, connect):
    set_up(db, None, 10, "ab")
    db.execute("""
        CREATE FUNCTION public.linger(node text) RETURNS boolean LANGUAGE sql
            AS $$SELECT node <> 'a' OR pg_advisory_xact_lock_shared(1) IS NOT NULL$$;
        ALTER TABLE open_leases ADD CHECK (public.linger(node_id));
        SELECT pg_advisory_lock(1)""")
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(lent, connect(), "a", 2)
        try:
            wait_until(lambda: value(db, "SELECT count(*) FROM pg_locks WHERE NOT granted"))
            db.execute("SELECT alter_project('p', max_running => 3)")
            early = lent(db, "b")
        finally:
            db.execute("SELECT pg_advisory_unlock(1)")
    assert (first.result(), early) == (2, 0)
    assert wait_until(lambda: lent(db, "b")) == 1


def test_the_end_of_a_lease_wakes_a_waiting_node(db, connect):
    set_up(db, 1, 2, "ab")
    assert lent(db, "a") == 1
    with ThreadPoolExecutor(1) as pool:
        waiter = pool.submit(value, connect(), "SELECT count(*) FROM lease_next_job('b', wait => '20s')")
        wait_until(lambda: value(db, "SELECT count(*) FROM pg_stat_activity WHERE state = 'active'"
                                     " AND query ~ 'lease_next_job' AND wait_event_type = 'Extension'"))
        db.execute("SELECT complete_job(lease_id) FROM held_leases('a')")
        assert waiter.result() == 1


def test_a_refusal_writes_nothing_while_the_last_slot_is_uncommitted(db, connect):
    set_up(db, 1, 5, "ab")
    other = connect()
    with other.transaction(), db.transaction():
        assert (lent(other, "a", 1), lent(db, "b")) == (1, 0)
        assert value(db, "SELECT pg_current_xact_id_if_assigned()") is None


def test_a_crash_keeps_committed_and_prepared_leases_and_frees_the_rest(server, connect):
    db, prepared, lost = connect(), connect(), connect()
    set_up(db, 6, 20, "abcd")
    lent(db, "a", 1)
    lost.execute("BEGIN; SELECT FROM lease_jobs('b', 2)")
    prepared.execute("BEGIN; SELECT FROM lease_jobs('c', 2); PREPARE TRANSACTION 'c'")
    server.restart("immediate")

    db = connect()
    assert lent(db, "d") == 3
    db.execute("ROLLBACK PREPARED 'c'")
    assert wait_until(lambda: lent(db, "d")) == 2


def test_a_restored_database_counts_the_leases_of_its_dump(server, database, db):
    def run(program, *arguments, **options):
        return subprocess.run([server.installation.bindir / program, *arguments], check=True,
                              stdout=subprocess.PIPE, **options).stdout

    set_up(db, None, 20)
    lent(db, jobs=2)
    db.execute("SELECT alter_project('p', max_running => 5)")
    lent(db, jobs=1)
    dump = run("pg_dump", "--format=custom", server.conninfo(database))
    db.execute("DROP EXTENSION fairsched; DROP SCHEMA IF EXISTS fairsched")
    run("pg_restore", "--exit-on-error", "--dbname", server.conninfo(database), input=dump)
    assert lent(db) == 2


def test_an_old_snapshot_slows_neither_a_grant_nor_a_refusal(server, database, db):
    def costs(rounds):
        for _ in range(rounds):
            db.execute("SELECT complete_job(lease_id) FROM lease_jobs('n', 10)")
        lent(db, jobs=17)
        grant, refusal = (least_of_three(lambda: buffers(db, "SELECT FROM lease_next_job('n')"))
                          for _ in range(2))
        assert value(db, "SELECT count(complete_job(lease_id)) FROM held_leases('n')") == 20
        return grant, refusal

    set_up(db, 20, 6100)
    with old_snapshot(server, database):
        small, large = costs(60), costs(540)
    assert_level(small[0], large[0], "a grant")
    assert_level(small[1], large[1], "a refusal")


def test_a_batch_costs_in_proportion_to_its_size(db):
    set_up(db, 3000, 3000)
    lent(db, jobs=1)
    assert_linear(*(buffers(db, f"SELECT FROM lease_jobs('n', {jobs})") for jobs in (200, 2000)))
