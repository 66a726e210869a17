"""The test suites: where each keeps its files, and how they are run."""

import functools
import itertools
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import outcome
from harness.installation import Installation, as_server_account, give_to_server_account
from harness.outcome import Outcome
from harness.postgres import CHECKOUT, FRESH_MAKE, Postgres
from harness.server import Server

TEST = CHECKOUT / "test"
TIME_LIMIT = 600
UPGRADE_MAJOR = 18
UPGRADE_VARIABLE = "FAIRSCHED_UPGRADE_BINDIR"


@dataclass(frozen=True)
class Suite:
    name: str
    pattern: str
    run: Callable[[Sequence[Path], Path], Outcome]  # takes the files, and a directory for what it keeps
    file_by_file: bool

    def files(self) -> list[Path]:
        return sorted(CHECKOUT.glob(self.pattern))


def _run(command: Sequence[str | Path], variables: dict[str, str], **options: Any) -> tuple[int, str]:
    # Output goes to a file: a server that the command left running would hold a pipe open.
    with open(Installation.current().scratch("output") / "text", "w+", errors="replace") as output:
        try:
            status = subprocess.call(command, env={**os.environ, **variables}, stdin=subprocess.DEVNULL,
                                     stdout=output, stderr=output, timeout=TIME_LIMIT, **options)
        except subprocess.TimeoutExpired:
            status = 124
            output.write(f"\nstopped after {TIME_LIMIT} s\n")
        output.seek(0)
        return status, output.read()


def _pgxs_tests() -> Path:
    return Installation.current().postgres.directory("pgxs").parents[1] / "test"


def _perl_modules() -> Path:
    """PostgreSQL's modules for TAP tests.  Debian's serve a build that has none."""
    own = _pgxs_tests() / "perl"
    return own if own.exists() else max(Path("/usr/lib/postgresql").glob("*/lib/pgxs/src/test/perl"))


def _run_on_server(command: Sequence[str | Path], keep: Path, *extensions: str) -> tuple[int, str]:
    with Server() as server:
        database = server.create_database(extensions=extensions) if extensions else "postgres"
        result = _run(command, server.environment(database), cwd=CHECKOUT)
        shutil.copy(server.log_file, keep)
    return result


def _run_pg_regress(program: str, inputs: Path, files: Sequence[Path], keep: Path) -> Outcome:
    command = [str(_pgxs_tests() / program), f"--bindir={Installation.current().bindir}",
               f"--inputdir={inputs}", f"--outputdir={keep}", "--load-extension=fairsched",
               "--dbname=contrib_regression", *(file.stem for file in files)]
    result = outcome.from_pg_regress(*_run_on_server(command, keep))
    if (differences := keep / "regression.diffs").exists():
        result.output += differences.read_text(errors="replace")
    return result


def _run_released(files: Sequence[Path], keep: Path) -> Outcome:
    """Run each release's own regress suite on a fresh install, and on one updated from that release."""
    total = Outcome()
    for inputs, group in itertools.groupby(files, lambda file: file.parents[1]):
        version, tests = inputs.parent.name, list(group)
        updating = Installation.current().scratch("released")
        shutil.copytree(inputs, updating, dirs_exist_ok=True)
        setup = updating / "sql" / "setup.psql"
        before, _create, after = re.split(r"(CREATE EXTENSION fairsched;)", setup.read_text())
        setup.write_text(f"{before}BEGIN; CREATE EXTENSION fairsched VERSION '{version}'; "
                         f"ALTER EXTENSION fairsched UPDATE; COMMIT;{after}")

        for name, directory in (("fresh", inputs), ("updated", updating)):
            (results := keep / version / name).mkdir(parents=True)
            total.add(_run_pg_regress("regress/pg_regress", directory, tests, results))
    return total


def _run_pgtap(files: Sequence[Path], keep: Path) -> Outcome:
    command = ["psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1",
               *(f"--file={file.relative_to(CHECKOUT)}" for file in files)]
    return outcome.from_tap(*_run_on_server(command, keep, "fairsched", "pgtap"))


def _run_policy(_files: Sequence[Path], _keep: Path) -> Outcome:
    command = [*FRESH_MAKE, "check", f"BUILD={CHECKOUT / 'build' / 'policy'}"]
    return outcome.from_tap(*_run(command, {}, cwd=TEST / "policy"))


def _run_tap(files: Sequence[Path], keep: Path) -> Outcome:
    (file,) = files
    directory = Installation.current().scratch("tap")
    shutil.copytree(TEST / "tap", directory, dirs_exist_ok=True)
    give_to_server_account(directory)
    variables = {"HOME": str(directory), "TMPDIR": str(directory), "TESTDIR": str(directory),
                 "PERL5LIB": f"{directory / 'lib'}{os.pathsep}{_perl_modules()}",
                 "PG_REGRESS": str(_pgxs_tests() / "regress" / "pg_regress")}
    if UPGRADE_VARIABLE in file.read_text():
        with _upgrade_lock:
            variables |= _upgrade_target()

    result = outcome.from_tap(*_run(["perl", f"t/{file.name}"], variables, cwd=directory,
                                    **as_server_account()))
    for log in [*directory.glob("log/*"), *directory.glob("tmp_check/log/*")]:
        shutil.copy(log, keep)
    shutil.rmtree(directory, ignore_errors=True)
    return result


_upgrade_lock = threading.Lock()


@functools.cache
def _upgrade_target() -> dict[str, str]:
    """Install the extension into a later major version, if "make test-all" has fetched one."""
    pg_config = os.environ.get("UPGRADE_PG_CONFIG") or subprocess.check_output(
        [TEST / "harness" / "conda-postgres", "--if-cached", str(UPGRADE_MAJOR)], text=True).strip()
    if not pg_config or (target := Postgres(pg_config)).major <= Installation.current().postgres.major:
        return {}
    return {UPGRADE_VARIABLE: str(Installation.create(target).bindir)}


def _run_pytest(files: Sequence[Path], keep: Path) -> Outcome:
    report = keep / "junit.xml"
    command = [sys.executable, "-B", "-m", "pytest", "--quiet", f"--junitxml={report}", *map(str, files)]
    return outcome.from_junit(*_run(command, {}, cwd=CHECKOUT), report)


# The slowest come first, so that the others fill the time.
SUITES = (
    Suite("tap", "test/tap/t/*.pl", _run_tap, file_by_file=True),
    Suite("pytest", "test/**/test_*.py", _run_pytest, file_by_file=True),
    Suite("policy", "test/policy/Makefile", _run_policy, file_by_file=False),
    Suite("isolation", "test/isolation/specs/*.spec",
          functools.partial(_run_pg_regress, "isolation/pg_isolation_regress", TEST / "isolation"),
          file_by_file=False),
    Suite("released", "test/tap/released/*/regress/sql/*.sql", _run_released, file_by_file=False),
    Suite("regress", "sql/*.sql", functools.partial(_run_pg_regress, "regress/pg_regress", CHECKOUT),
          file_by_file=False),
    Suite("pgtap", "test/pgtap/*.sql", _run_pgtap, file_by_file=True),
)
