"""The README and the manual agree with the product.

A page's ```sql blocks run in psql, in order, as a superuser in a new database with the extension.  A
block is skipped if the line before it is "<!-- not run -->".  An ```output block must be part of what
the ```sql block before it printed.  Where a reader is told to wait, the line before the block is
"<!-- wait until CONDITION -->", in SQL.
"""

import os
import re
import subprocess

import pytest

from harness import CHECKOUT, wait_until

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^(?:( *<!-- not run -->\n)|<!-- wait until ([^\n]*) -->\n)?"
                   r" *```(sql|output)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
WAIT = "DO $$ BEGIN WHILE {} IS NOT TRUE LOOP PERFORM pg_sleep(0.05); COMMIT; END LOOP; END $$;\n"
END_OF_BLOCK = "end-of-block"


def page_name(page):
    return str(page.relative_to(CHECKOUT))


def examples(page):
    """A list of [sql, expected output]."""
    found = []
    for skipped, condition, language, text in BLOCK.findall(page.read_text()):
        if language == "output":
            found[-1][1] = text
        elif not skipped:
            found.append([WAIT.format(condition) + text if condition else text, ""])
    return found


def table_rows(page, first_cells):
    """The cells, without their backquotes, of each table row that begins with a match of first_cells."""
    lines = re.findall(rf"^\| ({first_cells}.*) \|$", (DOCS / page).read_text(), re.MULTILINE)
    return [[cell.strip() for cell in line.replace("`", "").split("|")] for line in lines]


@pytest.fixture
def forget_roles(server):
    """Roles outlive a database, and two pages may create the same one."""
    yield
    with server.connect() as db:
        for (role,) in db.execute("""SELECT oid::regrole::text FROM pg_roles
                                     WHERE rolname !~ '^(pg|fairsched)_' AND rolname <> user""").fetchall():
            db.execute(f"DROP ROLE {role}")


@pytest.mark.parametrize("page", filter(examples, PAGES), ids=page_name)
def test_the_examples_run_and_print_what_the_page_shows(forget_roles, server, database, tmp_path, page):
    (tmp_path / "build").mkdir()
    script = "".join(f"{sql}\n\\echo {END_OF_BLOCK}\n" for sql, _ in examples(page))
    psql = subprocess.run([server.installation.bindir / "psql", "-X", "-v", "ON_ERROR_STOP=1"], input=script,
                          env={**os.environ, **server.environment(database), "LC_ALL": "C.UTF-8"},
                          capture_output=True, encoding="utf-8", cwd=tmp_path, timeout=180)
    assert psql.returncode == 0, psql.stderr
    outputs = re.sub(" +\n", "\n", psql.stdout).split(END_OF_BLOCK)[:-1]
    for (_, expected), output in zip(examples(page), outputs, strict=True):
        assert expected in output


def test_links_lead_to_files_and_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page_name(page), path, anchor))
    assert broken == []


def test_the_reference_names_every_public_function_argument_and_relation(db):
    reference = (DOCS / "reference.md").read_text()
    objects = db.execute("""
        SELECT proname, proargnames[1:pronargs], obj_description(oid, 'pg_proc')
        FROM pg_proc WHERE pronamespace = 'fairsched'::regnamespace
        UNION ALL
        SELECT relname, NULL, obj_description(oid, 'pg_class')
        FROM pg_class WHERE relnamespace = 'fairsched'::regnamespace AND relkind IN ('r', 'v')""").fetchall()
    public = {name: arguments or [] for name, arguments, about in objects if not about.startswith("Internal")}
    assert [name for name in public if not re.search(rf"`{name}[`(]", reference)] == []

    options = re.findall(r"^\| `(\w+)", reference.split("### Options")[1].split("###")[0], re.MULTILINE)
    reference = reference.replace("`[options](#options)`", ", ".join(options))
    signatures = re.findall(r"`(\w+)\((.*?)\)`", reference)
    assert len(signatures) > 30
    for name, arguments in signatures:
        shown = re.findall(r"(?:^|, )(\w+)", arguments)
        if "..." in arguments:
            table = reference.split("### Queue options")[1].split("\n## ")[0]
            elided = [argument for argument in public[name] if argument not in shown]
            assert [option for option in elided if f"`{option} " not in table] == [], name
            assert [argument for argument in public[name] if argument in shown] == shown, name
        else:
            assert shown == public[name], name


def test_the_settings_page_is_what_the_server_has(db):
    units = {"": 1, "ms": 1, "s": 1000, "min": 60000, "h": 3600000, "d": 86400000, "B": 1, "MB": 2 ** 20}

    def bounds(text):
        amounts = re.findall(r"(-?[\d.]+(?:e-?\d+)?)([a-zA-Z]*)", text)
        return [pytest.approx(float(number) * units[unit], rel=1e-5) for number, unit in amounts]

    contexts = {"reload": "sighup", "superuser": "superuser", "restart": "postmaster"}
    documented = sorted((f"fairsched.{name}", default, bounds(values), contexts[changes])
                        for name, default, values, changes, _ in table_rows("settings.md", r"`\w+` \| `"))
    assert documented == sorted(db.execute("""
        SELECT name, current_setting(name), array_remove(ARRAY[min_val, max_val]::float8[], NULL), context
        FROM pg_settings WHERE name LIKE 'fairsched.%'"""))


@pytest.mark.parametrize("heading", ["A private cluster", "A public network"])
def test_a_server_starts_with_the_suggested_settings(forget_roles, server, database, heading):
    page = (DOCS / "starting-settings.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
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


def earn(db, node, outcome):
    """Have the node take a new job, which ends with that outcome."""
    [(job_id,)] = db.execute("SELECT fairsched.submit_job('1', lease_duration => '1 ms', quorum => %s)",
                             [2 if outcome == "outvoted" else 1])
    ending = {"expired": "lease_id", "failed": "fairsched.fail_job(lease_id)"}
    end_lease = "SELECT {} FROM fairsched.lease_next_job(%s)"
    db.execute(end_lease.format(ending.get(outcome, "fairsched.complete_job(lease_id, '1')")), [node])
    if outcome == "expired":
        wait_until(lambda: db.execute("SELECT fairsched.sweep()").fetchone()[0], "the expiry", interval=0.001)
    elif outcome == "rejected":
        db.execute("SELECT fairsched.reject_result(%s)", [job_id])
    elif outcome == "outvoted":
        for other in ("second", "third"):
            db.execute("SELECT fairsched.register_node(%s)", [other])
            db.execute(end_lease.format("fairsched.complete_job(lease_id, '2')"), [other])
    db.execute("SELECT fairsched.cancel_job(%s)", [job_id])


def test_reputation_moves_as_the_trust_page_shows(server, db):
    server.configure({"fairsched.strategy": "first_come", "fairsched.quarantine_after": 0,
                      "fairsched.sweep_interval": 0, "fairsched.outage_grace": 0})
    cases = table_rows("trust.md", r"\d+ \| `")
    assert {case[1] for case in cases} == {"completed", "expired", "failed", "rejected", "outvoted"}

    for number, (start, outcome, times, *expected) in enumerate(cases):
        node = f"node-{number}"
        db.execute("SELECT fairsched.register_node(%s)", [node])
        db.execute("SELECT fairsched.alter_node(%s, reputation => %s)", [node, float(start)])
        for _ in range(int(times)):
            earn(db, node, outcome)
        [figures] = db.execute("SELECT reputation, weight FROM fairsched.node_status WHERE node_id = %s",
                               [node])
        assert "{:.1f} {:.2f}".format(*figures).split() == expected, (start, outcome, times)
