"""A project's fair share follows its share, but only while it wanted time and could be given it."""

import json

import pytest
from pytest import approx

from history import DAY, HOUR, MINUTE, START, add_work, fold, retain, rows, value

SETTINGS = {"fairsched.sweep_interval": 0, "search_path": "fairsched"}

HALF = START + 30 * MINUTE


@pytest.fixture(autouse=True)
def projects(db):
    db.execute("SELECT register_node('n')")
    db.execute("SELECT create_project('a', 6), create_project('b', 3), create_project('c')")
    db.execute("UPDATE events SET at = at - interval '5 days'")


def work(db, project, jobs, since=START, span=HOUR, **options):
    add_work(db, "n", jobs, project=project, since=since, span=span, **{"ready_at": since, **options})


def backlog(db, project, since=START):
    """Jobs that have been waiting ever since."""
    db.execute("SELECT FROM submit_jobs(array_fill('0'::jsonb, '{300}'), project => %s)", (project,))
    db.execute("UPDATE ready_jobs SET ready_at = %s WHERE ready_at > now() - interval '1 day'", (since,))


def event(db, kind, at, queue=None, **detail):
    db.execute("INSERT INTO events (at, kind, queue, detail, event_id) VALUES (%s, %s, %s, %s, 0)",
               (at, kind, queue, json.dumps(detail)))


def figures(db, column="fair_share", since=START, until=START + HOUR):
    return dict(rows(db, f"SELECT project, {column} FROM projects_between(%s, %s)", since, until))


def near(**shares):
    return approx(shares, abs=0.02)


def test_a_starved_project_is_due_its_share_of_the_time(db):
    work(db, "a", 500, cost=1000)
    work(db, "c", 500, duration=MINUTE / 1500)
    for project in "abc":
        backlog(db, project)
    assert figures(db, "jobs") == dict(a=500, b=0, c=500)
    assert figures(db, "share") == approx(dict(a=0.2, b=0, c=0.8))
    assert figures(db) == approx(dict(a=0.6, b=0.3, c=0.1))


def test_jobs_that_were_lent_after_the_period_count_as_waiting_in_it(db):
    work(db, "c", 1000)
    work(db, "b", 1000, since=START + DAY, ready_at=START)
    assert figures(db) == near(b=0.75, c=0.25)


def test_a_project_is_due_nothing_before_it_has_jobs(db):
    work(db, "c", 1000)
    backlog(db, "c")
    backlog(db, "b", since=HALF)
    assert figures(db) == near(b=0.375, c=0.625)
    assert figures(db, until=HALF) == dict(c=1)


def test_a_project_that_got_all_it_asked_for_is_due_no_more(db):
    work(db, "c", 900)
    backlog(db, "c")
    work(db, "a", 100)
    db.execute("UPDATE ended_leases SET waited = '30s' WHERE project = 'a'")
    assert figures(db) == near(a=0.1, c=0.9)


@pytest.mark.parametrize("halt, end, queue", [("pause_project", "resume_project", None),
                                              ("project_failing", "project_recovered", "default")])
def test_a_project_is_due_nothing_while_paused_or_failing(db, halt, end, queue):
    work(db, "c", 1000)
    backlog(db, "b")
    event(db, halt, START - HOUR, queue, project="b")
    event(db, end, HALF, queue, project="b")
    assert figures(db) == near(b=0.375, c=0.625)
    db.execute("DELETE FROM events WHERE at < %s", (START,))
    assert figures(db) == near(b=0.375, c=0.625)


def test_a_project_is_due_no_more_while_at_its_limit(db):
    work(db, "a", 360, duration=MINUTE / 6)
    work(db, "c", 1440, duration=MINUTE / 6)
    for project in "ac":
        backlog(db, project)
    assert figures(db) == near(a=6 / 7, c=1 / 7)
    event(db, "alter_project", START - HOUR, project="a", max_running=1)
    assert figures(db) == near(a=0.2, c=0.8)


def test_later_changes_do_not_rewrite_the_past(db):
    work(db, "c", 1000)
    backlog(db, "b")
    db.execute("SELECT alter_project('b', share => 100, max_running => 1), pause_project('b')")
    assert figures(db) == near(b=0.75, c=0.25)
    db.execute("UPDATE events SET at = %s WHERE kind = 'pause_project'", (HALF,))
    assert figures(db) == near(b=0.375, c=0.625)


def test_parts_of_hours_are_exact_and_dues_go_with_the_log(db):
    work(db, "a", 180, span=3 * HOUR)
    work(db, None, 360, span=3 * HOUR)
    fold(db)
    assert figures(db, "jobs", HALF, HALF + 2 * HOUR) == dict(a=120, default=240)
    retain(db, START + DAY)
    assert figures(db, "share") == approx(dict(a=1 / 3, default=2 / 3))
    assert figures(db) == dict(a=None, default=None)


def test_the_report_has_projects_only_if_there_were_several_and_stays_small(db):
    def report():
        return value(db, "SELECT report(%s, %s)", START, START + HOUR)

    work(db, None, 3000)
    assert 'class="by-project"' not in report()
    db.execute("UPDATE ended_leases SET project = 'p' || job_id % 1000")
    db.execute("UPDATE usage_deltas d SET project = e.project FROM ended_leases e "
               "WHERE e.assignment_id = d.assignment_id")
    page = report()
    assert "<i>988 others</i>" in page and page.count('<figure class="project">') == 6
    assert len(page) < 40_000
