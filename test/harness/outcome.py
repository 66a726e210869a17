"""What a run of a test program came to, read from its exit status and its output."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree


@dataclass
class Outcome:
    output: str = ""
    passed: int = 0
    failed: int = 0
    skipped: list[str] = field(default_factory=list)

    def fail(self, why: str) -> None:
        """Make sure that a fault outside the tests themselves counts as a failure."""
        self.failed = max(self.failed, 1)
        self.output += f"\n{why}\n"

    def add(self, other: "Outcome") -> None:
        self.output += other.output
        self.passed += other.passed
        self.failed += other.failed
        self.skipped += other.skipped

    def judged(self, status: int) -> "Outcome":
        if status != 0:
            self.fail(f"exit status {status}")
        elif not (self.passed or self.failed or self.skipped):
            self.fail("no test ran")
        return self


def from_tap(status: int, output: str) -> Outcome:
    """Read the Test Anything Protocol, as printed by one program or by several in turn."""
    outcome = Outcome(output)
    tests = re.findall(r"^(not )?ok\b(.*)$", output, re.MULTILINE)
    for negated, description in tests:
        if re.search(r"(?<!\\)# *(skip|todo)\b", description, re.IGNORECASE):
            outcome.skipped.append(description.strip())
        elif negated:
            outcome.failed += 1
        else:
            outcome.passed += 1

    outcome.skipped += re.findall(r"^1\.\.0 *# *skip\S* *(.*)$", output, re.MULTILINE | re.IGNORECASE)
    planned = sum(map(int, re.findall(r"^1\.\.(\d+)", output, re.MULTILINE)))
    if planned != len(tests):
        outcome.fail(f"{planned} tests were planned and {len(tests)} ran")
    if re.search(r"^Bail out!", output, re.MULTILINE):
        outcome.fail("the test gave up")
    return outcome.judged(status)


def from_pg_regress(status: int, output: str) -> Outcome:
    """pg_regress speaks TAP from PostgreSQL 16 on."""
    verdicts = re.findall(r"^test \S+ +\.\.\. (ok|FAILED)", output, re.MULTILINE)
    if not verdicts:
        return from_tap(status, output)
    return Outcome(output, verdicts.count("ok"), verdicts.count("FAILED")).judged(status)


def from_junit(status: int, output: str, report: Path) -> Outcome:
    outcome = Outcome(output)
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        if case.find("failure") is not None or case.find("error") is not None:
            outcome.failed += 1
        elif (skip := case.find("skipped")) is not None:
            outcome.skipped.append(f"{case.get('name')}: {skip.get('message')}")
        else:
            outcome.passed += 1
    return outcome.judged(status)
