"""The example metrics, from the real exporter, and the alert rules over them."""

import re
import socket
import subprocess
import urllib.request
from datetime import datetime, timezone
from pathlib import Path

import yaml
from pytest import approx

from harness import CHECKOUT, wait_until
from history import MINUTE, add_node

SETTINGS = {"fairsched.sweep_interval": 0}
EXAMPLES = CHECKOUT / "docs" / "examples" / "metrics"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def scrape(address):
    """Maps (metric, column, project or else queue or health) to its value."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://{address}/metrics") as reply:
            text = reply.read().decode()
    except OSError:
        return {}
    samples = {}
    for metric, labels, number in re.findall(r"^(sql_fairsched_\w+)\{(.*)\} (\S+)$", text, re.MULTILINE):
        label = dict(re.findall(r'(\w+)="(.*?)"', labels))
        subject = label.get("project") or label.get("queue") or label.get("health")
        samples[metric, label["col"], subject] = float(number)
    return samples


def export(server, database, directory):
    """Run the exporter, changing only where it connects, until it has every column of its queries."""
    config = yaml.safe_load((EXAMPLES / "prometheus-sql-exporter.yml").read_text())
    for job in config["jobs"]:
        url = job["connections"][0].replace("/postgres?", f"/{database}?")
        job["connections"] = [url.replace("/var/run/postgresql", server.host)]
    (directory / "config.yml").write_text(yaml.safe_dump(config))
    columns = {(f"sql_{query['name']}", column)
               for job in config["jobs"] for query in job["queries"] for column in query["values"]}

    address = f"127.0.0.1:{free_port()}"
    with subprocess.Popen(["prometheus-sql-exporter", f"-config.file={directory / 'config.yml'}",
                           f"-web.listen-address={address}"], env={"PATH": "/usr/bin"}) as exporter:
        try:
            wait_until(lambda: {key[:2] for key in scrape(address)} == columns, "every metric")
            return scrape(address)
        finally:
            exporter.terminate()


def test_the_exporter_serves_what_the_alerts_need(server, database, db, tmp_path):
    server.create_role("fairsched_metrics", "fairsched_analyst")
    since = datetime.now(timezone.utc) - 10 * MINUTE
    add_node(db, "greedy", 99, since=since, span=MINUTE)
    add_node(db, "modest", 0, since=since, span=MINUTE)
    db.execute("SELECT fairsched.create_queue('idle')")
    db.execute("SELECT fairsched.submit_job('0', lease_duration => '100ms') FROM generate_series(1, 3)")
    db.execute("SELECT fairsched.lease_next_job('greedy')")
    wait_until(lambda: db.execute("SELECT overdue_leases FROM fairsched.sweeper_status").fetchone()[0])
    db.execute("""SELECT fairsched.create_project('broken', 3);
                  INSERT INTO fairsched.failing_projects (queue, project_key, project, since)
                  SELECT 'default', project_key, project, now() FROM fairsched.projects""")

    samples = export(server, database, tmp_path)
    assert samples["sql_fairsched_queue", "ready", "default"] == 2
    assert samples["sql_fairsched_queue", "oldest_ready_seconds", "default"] > 0
    assert samples["sql_fairsched_sweeper", "oldest_overdue_seconds", None] > 0
    assert samples["sql_fairsched_health", "nodes", "healthy"] == 2
    assert samples["sql_fairsched_fairness", "jobs", "default"] == 100
    assert samples["sql_fairsched_fairness", "unfair", "default"] == 1
    assert samples["sql_fairsched_fairness", "jain_by_weight", "default"] == 0.5
    assert samples["sql_fairsched_fairness", "concentration", "default"] == approx(0.2, abs=0.01)
    assert samples["sql_fairsched_fairness", "unfair", "idle"] == 0
    assert samples["sql_fairsched_project", "running", "default"] == 1
    assert samples["sql_fairsched_project", "failing", "default"] == 0
    assert samples["sql_fairsched_project", "failing", "broken"] == 1
    assert samples["sql_fairsched_project", "share", "broken"] == 3
    assert samples["sql_fairsched_project_time", "jobs", "default"] == 100
    assert samples["sql_fairsched_project_time", "fair_share", "default"] == 1

    (group,) = yaml.safe_load((EXAMPLES / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]:
        selectors = set(re.findall(r'(\w+)\{col="(\w+)"', rule["expr"]))
        assert selectors and selectors <= {key[:2] for key in samples}


def test_each_alert_fires_when_it_should():
    subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("alerts.yml")], check=True)
