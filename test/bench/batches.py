"""How evenly batches are shared between a few large nodes and many small ones."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from figures import Line
from harness.crowd import Batches, Crowd, servers_among_small_nodes
from rig import Options, Rig, require, value

SMALL = Batches(count=10, jobs=300, every=3, job_seconds=1)
LARGE = Batches(count=3, jobs=1000, every=10, job_seconds=1)
MIN_JAIN = 0.97
MAX_WAIT = 4.5


@dataclass(frozen=True)
class Outcome:
    verdict: str
    jain_by_weight: float
    concentration: float
    longest_wait: float
    report: str

    def __str__(self) -> str:
        return f"{self.verdict}; Jain {self.jain_by_weight:.3f}, concentration {self.concentration:.2f}"


def run(rig: Rig, load: Batches, patience: str) -> Outcome:
    if rig.options.quick:
        load = replace(load, count=1)
    with rig.server.connect(rig.server.create_database()) as db:
        db.execute("SELECT fairsched.alter_queue('default', patience => %s)", [patience])
        Crowd(db, servers_among_small_nodes()).run(load)

        done = value(db, "SELECT count(*) FROM fairsched.jobs WHERE state = 'completed'")
        require(done == load.count * load.jobs, f"{done} of {load.count * load.jobs} jobs were completed")
        [(verdict, jain, concentration)] = db.execute(
            "SELECT verdict, jain_by_weight, concentration FROM fairsched.fairness_summary")
        waited = value(db, "SELECT max(waited) FROM fairsched.assignments") / timedelta(seconds=1)
        report = html.unescape(value(db, "SELECT fairsched.report()"))
        return Outcome(verdict, jain, concentration, waited, report)


def batches(options: Options) -> Iterator[Line]:
    """one-second jobs in batches, for 5 nodes of 64 slots among 195 of one"""
    with Rig.start(options) as rig:
        yield Line("300 every 3 s, no patience", str(run(rig, SMALL, "0")))
        patient = run(rig, SMALL, "3s")
        yield Line("300 every 3 s, patience 3s", str(patient),
                   f"Jain by weight at least {MIN_JAIN}", patient.jain_by_weight >= MIN_JAIN)
        yield Line("  the longest wait", f"{patient.longest_wait:.2f} s",
                   f"at most {MAX_WAIT}", patient.longest_wait <= MAX_WAIT)

        hasty = run(rig, LARGE, "0")
        yield Line("1,000 every 10 s, no patience", str(hasty), "not fair", hasty.verdict != "fair")
        suggestions = re.findall(r"patience => '(\w+)'", hasty.report)
        if not suggestions:
            yield Line("  its report", "suggests no patience", "a suggestion", False)
            return
        mended = run(rig, LARGE, suggestions[0])
        yield Line(f"  with the suggested patience, {suggestions[0]}", str(mended),
                   "fair", mended.verdict == "fair")
        yield Line("  the longest wait", f"{mended.longest_wait:.2f} s")
