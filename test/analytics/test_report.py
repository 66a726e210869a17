"""The report, as text and as Chromium lays it out."""

import html
import json
import os
import re
import subprocess

import pytest

from history import DAY, HOUR, START, add_node, fold, retain, value

SETTINGS = {"fairsched.sweep_interval": 0}

ODD_NAMES = ["<script>document.title = 1</script>", "</table><img src=x>", "a&amp;b \"%s\" '%'", "w" * 255]

# The report may run no script, so a page around it does the measuring.
FRAME = """<!DOCTYPE html><meta charset="utf-8"><body><script>
function measure(frame) {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    const style = frame.contentWindow.getComputedStyle(page.body);
    document.body.textContent = JSON.stringify({
        headline: page.querySelector("h1").textContent,
        answers: all(".answer b").map(answer => answer.textContent),
        names: all("bdi").map(name => name.textContent),
        tags: all("body *").map(element => element.localName),
        bars: all(".shares rect").map(bar => bar.getBoundingClientRect().width),
        curves: all("polyline").map(curve => curve.getTotalLength()),
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        requests: frame.contentWindow.performance.getEntriesByType("resource").length,
        paper: style.backgroundColor, ink: style.color});
}
</script><iframe width="%d" height="800" onload="measure(this)" srcdoc="%s"></iframe>"""


def report(db, since=START, until=START + HOUR):
    return value(db, "SELECT fairsched.report(%s, %s)", since, until)


@pytest.fixture
def render(tmp_path):
    def render(page, width, dark=False):
        (tmp_path / "frame.html").write_text(FRAME % (width, html.escape(page)))
        command = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking",
                   "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}",
                   f"--blink-settings=preferredColorScheme={0 if dark else 1}",
                   *(["--no-sandbox"] if os.geteuid() == 0 else []),
                   "--dump-dom", (tmp_path / "frame.html").as_uri()]
        dom = subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout
        return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))

    return render


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour))) / 3


def test_a_fair_trio_on_a_desktop(db, render):
    for weight in (1, 2, 4):
        add_node(db, f"n{weight}", 100 * weight, weight=weight)
    page = render(report(db), 1200)

    assert page["headline"] == "Work was shared fairly fair"
    assert page["answers"] == ["Yes.", "No.", "Yes.", "Each grant records why."]
    assert [bar / page["bars"][0] for bar in page["bars"]] == pytest.approx([1, 0.5, 0.25], abs=0.01)
    assert len(page["curves"]) == 3 and min(page["curves"]) > 200
    assert (page["overflow"], page["requests"]) == (0, 0)
    assert brightness(page["paper"]) > 200 > 60 > brightness(page["ink"])


def test_odd_names_stay_text_on_a_dark_phone(db, render):
    for name, jobs in zip(ODD_NAMES, (10, 10, 10, 900)):
        add_node(db, name, jobs, queue="<i>" + "q" * 200)
    page = render(report(db), 340, dark=True)

    assert page["answers"][:3] == ["No.", "Yes.", "No."]
    assert set(page["names"]) == {*ODD_NAMES, "<i>" + "q" * 200}
    assert not {"script", "img"} & set(page["tags"])
    assert (page["overflow"], page["requests"]) == (0, 0)
    assert page["bars"][0] > 50
    assert brightness(page["ink"]) > 200 > 60 > brightness(page["paper"])


def test_an_empty_period_says_so(db):
    assert "<h1>Nothing happened in this period" in value(db, "SELECT fairsched.report()")


def test_a_queue_without_jobs_has_no_charts(db):
    add_node(db, "n", 0, missed=0)
    assert "<h1>Too few jobs" in report(db) and "<svg" not in report(db)


def test_the_worst_queue_leads_and_the_page_stays_small(db):
    for queue in range(60):
        add_node(db, f"n{queue}", 40, queue=f"q{queue}")
    add_node(db, "m0", 500, queue="worst")
    add_node(db, [f"m{node}" for node in range(1, 201)], 1, queue="worst")
    page = report(db)

    assert "<h1>Work was not shared fairly" in page
    assert re.findall("<h2>Queue <bdi>(.*?)<", page) == ["worst", "q0", "q1", "q10", "q11"]
    assert page.count("<i>next 20</i>") == 10
    assert len(page) < 100_000


def test_a_period_older_than_the_log_is_still_reported(db):
    add_node(db, "n", 300, span=2 * DAY)
    fold(db)
    retain(db, START + 3 * DAY)
    page = report(db, START, START + 2 * DAY)
    assert "300 jobs went out" in page and "in steps of 1 day" in page and "The log has moved on." in page


def test_the_session_does_not_change_the_page(server, db, connect):
    add_node(db, "a", 1500, cost=0.25)
    add_node(db, "b", 500, weight=1.5)
    analyst = connect(server.create_role("analyst", "fairsched_analyst"))
    analyst.execute("""SET search_path = ''; SET TimeZone = 'Pacific/Chatham'; SET DateStyle = 'German';
                       SET IntervalStyle = 'sql_standard'; SET extra_float_digits = -10;
                       SET standard_conforming_strings = off; SET default_transaction_read_only = on""")
    assert report(analyst) == report(db)


def test_projects_with_odd_names_are_charted_on_a_phone(db, render):
    for name in ODD_NAMES:
        add_node(db, "n", 200, project=name, missed=None)
    page = render(report(db), 340)

    assert [page["names"].count(name) for name in ODD_NAMES] == [2] * 4
    assert page["tags"].count("polygon") == 4
    assert min(page["curves"][-8:]) > 340
    assert not {"script", "img"} & set(page["tags"])
    assert (page["overflow"], page["requests"]) == (0, 0)
