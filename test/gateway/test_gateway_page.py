"""The volunteer's page and the playground, in Chromium."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from browser import Page, start_chromium
from harness import CHECKOUT, wait_until

SETTINGS = {"fairsched.strategy": "first_come", "fairsched.lease_duration": "10min",
            "fairsched.max_wait": "200ms"}
OPTIONS = ("--compute", str(Path(__file__).with_name("compute.js")))
MARKUP = "<img src=x onerror=alert(1)>WW"


@pytest.fixture(scope="module")
def driver():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(driver, gateway):
    """A newcomer's tab."""
    page = Page(driver)
    page.open(gateway.url)
    yield page
    driver.get("about:blank")
    driver.execute_cdp_cmd("Storage.clearDataForOrigin", {"origin": gateway.url, "storageTypes": "all"})


def submit(db, payload, options=""):
    return db.execute(f"SELECT fairsched.submit_job(%s::jsonb{options})", [payload]).fetchone()[0]


def wait_for_job(db, job_id, condition):
    query = f"SELECT FROM fairsched.jobs WHERE job_id = %s AND {condition}"
    wait_until(lambda: db.execute(query, [job_id]).rowcount, condition, interval=0.1)


def outcomes(db, job_id):
    query = "SELECT outcome::text FROM fairsched.assignments WHERE job_id = %s ORDER BY assigned_at"
    return [outcome for (outcome,) in db.execute(query, [job_id])]


def test_a_volunteer_computes_is_credited_and_stays_signed_up(page, gateway, db):
    page.start("a/b")
    page.wait_for("#problem", "no slash")
    page.start(MARKUP)
    page.wait_for("#why", "There are no jobs")

    wait_for_job(db, submit(db, "9007199254740993"), "result ->> 'payload' = '9007199254740993'")
    wait_for_job(db, submit(db, '"throw"', ", max_attempts => 1"), "error = 'Error: it broke'")
    wait_for_job(db, submit(db, '"huge"', ", max_attempts => 1"), "error LIKE 'bad result%%'")
    page.wait_for("#leaders", MARKUP)
    assert [page.text(figure) for figure in ("#jobs", "#cost", "#rank", "#completed")] == ["1"] * 4
    assert page.evaluate("document.querySelectorAll('main img').length") == 0

    db.execute("SELECT fairsched.disable_node(node_id) FROM fairsched.nodes")
    page.wait_for("#why", "The operator has turned")

    page.open(gateway.url)
    page.wait_for("#leaders", MARKUP)
    assert page.text("#account") == MARKUP and not page.find("#name").is_displayed()

    def brightness(name):
        colour = page.evaluate(f"getComputedStyle(document.body).{name}")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    page.emulate(320, 640, "dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert brightness("color") > 200 > 60 > brightness("backgroundColor")
    page.emulate(1200, 800, "light")
    assert brightness("backgroundColor") > 200 > 60 > brightness("color")


def test_leaving_the_page_gives_the_job_back_and_another_device_goes_on_with_it(page, gateway, db):
    job_id = submit(db, '"stall"')
    page.start("leaver")
    page.wait_for("#slots", f"Job {job_id} · 50%")
    page.find("#add-device summary").click()
    page.find("#make-token").click()
    token = wait_until(lambda: page.find("#new-token").get_property("value"), "a token", interval=0.1)

    # The page hears of this as it does of a closed tab, but has no time limit that a busy machine could miss.
    page.evaluate("localStorage.clear()")
    page.open(gateway.url)
    wait_for_job(db, job_id, "state = 'ready'")

    page.type("#token", token)
    page.start()
    wait_for_job(db, job_id, "result ->> 'checkpoint' = 'halfway'")
    assert (page.text("#account"), outcomes(db, job_id)) == ("leaver", ["released", "completed"])
    assert db.execute("SELECT FROM fairsched.nodes WHERE account = 'leaver'").rowcount == 2


def test_a_second_tab_takes_over_the_first_ones_job(page, driver, gateway, db):
    first_tab, job_id = driver.current_window_handle, submit(db, '"stall"')
    page.start("two tabs")
    wait_for_job(db, job_id, "progress = 0.5")
    driver.switch_to.new_window("tab")
    page.open(gateway.url)
    page.start()
    wait_for_job(db, job_id, "result ->> 'checkpoint' = 'halfway'")
    driver.close()
    driver.switch_to.window(first_tab)
    page.wait_for("#why", "Another tab has taken over")
    assert outcomes(db, job_id) == ["completed"]


def test_it_drops_a_cancelled_job_and_outlasts_the_database(page, server, db, connect):
    job_id = submit(db, '"hang"', ", lease_duration => '3s'")  # only a heartbeat can tell it of the end
    page.start("patient")
    page.wait_for("#slots", f"Job {job_id}")
    db.execute("SELECT fairsched.cancel_job(%s)", [job_id])
    page.wait_for("#why", "There are no jobs")

    server.stop()
    try:
        page.wait_for("#why", "The server cannot be reached")
    finally:
        server.start()
    db = connect()
    wait_for_job(db, submit(db, "1"), "state = 'completed'")


def test_the_playground_draws_both_projects_pictures(driver, tmp_path):
    command = [sys.executable, "-B", CHECKOUT / "test" / "playground" / "playground.py", "--samples", "2",
               "--gallery", tmp_path]
    painted = """Array.from(document.querySelectorAll('#pictures img'), image => {
        const canvas = new OffscreenCanvas(16, 16).getContext('2d');
        canvas.drawImage(image, 0, 0, 16, 16);
        return new Set(canvas.getImageData(0, 0, 16, 16).data).size > 5;
    })"""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as playground:
        try:
            url = next(match[1] for line in playground.stdout if (match := re.search(r"Open (\S+)", line)))
            page = Page(driver)
            page.open(url)
            page.start()
            wait_until(lambda: page.evaluate(painted) == [True, True], "both pictures", interval=0.2)
            page.start()  # the button now says Stop
            driver.get(page.find("#report").get_attribute("href"))
            assert "Seahorse valley" in page.text("body") and "Julia set" in page.text("body")
        finally:
            playground.terminate()
