"""A server starts with each ```ini block of docs/starting-settings.md, and every line takes effect."""

import re

import pytest

from harness import CHECKOUT

PAGE = (CHECKOUT / "docs" / "starting-settings.md").read_text()


@pytest.mark.parametrize("heading", ["A private cluster", "A public network"])
def test_the_settings_load_and_a_job_is_done(server, database, heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    blocks = dict(re.findall(r"^```(ini|sql)\n(.*?)^```$", section, re.MULTILINE | re.DOTALL))
    server.stop()
    (server.data_directory / "postgresql.auto.conf").write_text(blocks["ini"])
    server.start()

    with server.connect(database) as db:
        # A misspelt name under "fairsched." would only be a warning.
        changed = db.execute("""SELECT name FROM pg_settings
                                WHERE sourcefile LIKE '%/postgresql.auto.conf' AND setting <> boot_val""")
        assert {name for (name,) in changed} == set(re.findall(r"^[\w.]+", blocks["ini"], re.MULTILINE))

        db.execute(blocks["sql"])
        db.execute("SELECT fairsched.register_node('a'), fairsched.submit_job('1')")
        done = db.execute("SELECT fairsched.complete_job(lease_id, '1') FROM fairsched.lease_next_job('a')")
        assert done.fetchall() == [(True,)]
