"""project_usage and project_status: exact, cheap to keep, and shown only to those who may see them."""

import random
from collections import Counter
from decimal import Decimal

from pytest import approx

from harness import wait_until
from history import DAY, HOUR, START, add_node, add_work, fold, retain, rows, value

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.retry_backoff": 0, "fairsched.strategy": "first_come",
            "fairsched.quarantine_after": 0, "search_path": "fairsched"}

# More than a tally has room for, by number and by length.
PROJECTS = ["default", "NULL", 'a,"b"}', "x" * 200, "y" * 200, *"abcdefgh"]

USAGE = """SELECT project, sum(jobs), sum(completed), sum(failed), sum(cost), sum(node_seconds)
           FROM project_usage GROUP BY 1"""
LOG = """SELECT project, count(*), count(*) FILTER (WHERE outcome = 'completed'),
                count(*) FILTER (WHERE outcome = 'failed'),
                COALESCE(sum(cost::numeric) FILTER (WHERE outcome = 'completed'), 0),
                COALESCE(sum(date_part('epoch', ended_at - assigned_at)), 0)
         FROM assignments GROUP BY 1"""


def by_project(db, query, seconds=float):
    return {project: (*counts, seconds(held)) for project, *counts, held in db.execute(query)}


def create(db, projects):
    db.execute("SELECT create_project(p) FROM unnest(%s::text[]) p WHERE p <> 'default'", (list(projects),))


def complete(db, project, node="n"):
    job = value(db, "SELECT submit_job('0', project => %s)", project)
    assert value(db, "SELECT complete_job(lease_id) FROM lease_next_job(%s)", node)
    return job


def work_once(db, chance, credit):
    project, cost = chance.choice(PROJECTS), chance.choice([0.1] * 9 + [7])
    ending = chance.choice(["complete"] * 8 + ["quorum", "reject", "fail", "release", "roll back"])
    quorum = 2 if ending == "quorum" else 1
    job = value(db, "SELECT submit_job('0', cost => %s, project => %s, quorum => %s)", cost, project, quorum)
    for node in chance.sample("ab", quorum):
        lease = value(db, "SELECT lease_id FROM lease_next_job(%s)", node)
        call = ending if ending in ("fail", "release") else "complete"
        with db.transaction(force_rollback=ending == "roll back"):
            assert value(db, f"SELECT {call}_job(%s)", lease)
    if ending == "reject":
        assert value(db, "SELECT reject_result(%s)", job)
    if not value(db, "SELECT cancel_job(%s)", job):
        credit[project] += quorum * Decimal(str(cost))
    db.execute("SELECT enable_node(node_id) FROM nodes")


def test_usage_equals_the_log_and_outlives_a_crash_and_retention(server, db, connect):
    chance, credit = random.Random(2), Counter()
    create(db, PROJECTS)
    db.execute("SELECT register_node('a'), register_node('b')")
    for step in range(150):
        work_once(db, chance, credit)
        fold(db, chance.choice([0, 0, 2]))
        if step % 5 == 0:
            assert by_project(db, USAGE) == by_project(db, LOG, approx)
    expected = by_project(db, LOG, approx)
    assert {project: figures[3] for project, figures in expected.items()} == credit

    db.execute("BEGIN")
    fold(db)
    server.restart("immediate")
    db = connect()
    assert by_project(db, USAGE) == expected

    db.execute("SELECT sweep(), remove_node('a'), drop_project('a')")
    fold(db)
    retain(db, "infinity")
    assert value(db, "SELECT count(*) FROM assignments") == 0
    assert by_project(db, USAGE) == expected
    assert rows(db, "SELECT * FROM check_invariants()") == []


def test_alternating_between_projects_adds_a_row_only_for_every_eight(db):
    wait_until(lambda: value(db, "SELECT to_char(clock_timestamp(), 'MI:SS') < '59:50'"), "the next hour")
    projects = [f"p{i}" for i in range(32)]
    create(db, projects)
    db.execute("SELECT register_node('n')")
    for project in projects[:3] * 10:
        complete(db, project)
    assert value(db, "SELECT count(*) FROM usage_deltas") == 0
    for project in projects:
        complete(db, project)
    assert value(db, "SELECT count(*) FROM usage_deltas") == 3
    assert by_project(db, USAGE) == by_project(db, LOG, approx)


def test_totals_from_before_projects_are_the_defaults_and_merge_into_days(db):
    add_node(db, "n", 20, span=2 * HOUR, missed=None)
    fold(db)
    db.execute("DELETE FROM project_totals; UPDATE usage_totals SET by_project = DEFAULT, installation = 1")
    add_work(db, "n", 3)
    add_work(db, "n", 5, project="p")
    fold(db)
    usage = "SELECT project, period, jobs, node_seconds FROM project_usage ORDER BY project, period_start"
    assert rows(db, usage) == [("default", HOUR, 13, approx(0.13)), ("default", HOUR, 10, approx(0.1)),
                               ("p", HOUR, 5, approx(0.05))]

    retain(db, START + DAY)
    assert rows(db, usage) == [("default", DAY, 23, approx(0.23)), ("p", DAY, 5, approx(0.05))]
    assert rows(db, "SELECT * FROM check_invariants()") == []
    retain(db, START + DAY, usage_cutoff=START + DAY)
    assert rows(db, usage) == []


def test_the_invariants_notice_usage_that_was_tampered_with(db):
    create(db, "p")
    add_node(db, "n", 5, project="p")
    fold(db)
    complete(db, "default")
    complete(db, "p")
    db.execute("UPDATE project_totals SET cost = cost + 1; UPDATE nodes SET tally_jobs = 9")
    assert sorted(rows(db, "SELECT problem FROM check_invariants()")) == [
        ("tally and its projects disagree",), ("usage of nodes and projects disagree",)]


def test_status_counts_each_queue_and_lists_idle_projects(db):
    db.execute("""SELECT create_project('p', 3), create_queue('q'), register_node('n');
                  SELECT submit_jobs('{1,2,3}', 'q', project => 'p');
                  SELECT submit_job('0', run_at => now() + '1 day', project => 'p');
                  SELECT lease_next_job('n', 'q'), pause_project('p');
                  INSERT INTO failing_projects (queue, project_key, project, since)
                  SELECT 'q', project_key, project, now() FROM projects""")
    assert rows(db, "SELECT * FROM project_status ORDER BY 1, 2") == [
        ("default", "default", 1, False, False, 0, 0, 0, None),
        ("p", "default", 3, True, False, 0, 0, 1, None),
        ("p", "q", 3, True, True, 2, 1, 0, None)]


def test_a_submitter_sees_its_own_project_and_no_other(server, db, connect):
    for role in ("Our Lab", "theirs"):
        server.create_role(role, "fairsched_submitter")
    db.execute("""SELECT create_project('ours', owner => '"Our Lab"'), create_project('open'),
                         create_project('theirs', owner => 'theirs'), register_node('n')""")
    everything = ["default", "open", "ours", "theirs"]
    for project in everything:
        complete(db, project)

    member = connect(server.create_role("member", "Our Lab"))
    pooled = connect()
    pooled.execute('SET ROLE "Our Lab"')
    for reader, expected in [(member, ["ours"]), (pooled, ["ours"]),
                             (connect(server.create_role("nobody", "fairsched_submitter")), []),
                             (connect(server.create_role("analyst", "fairsched_analyst")), everything)]:
        for source in ("project_status", "project_usage", "project_distribution"):
            assert sorted({row.project for row in rows(reader, f"TABLE {source}")}) == expected
    assert rows(member, "SELECT * FROM own_project_shares('-infinity', NULL, NULL, 'theirs')") == []
