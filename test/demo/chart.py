"""Draws each node's share of the jobs beside its due, and saves the server's own report."""

import os
import shutil
import sys
import time
from pathlib import Path

from harness import Connection
from nodes import Node

BAR_WIDTH = 44
FULL_BAR = 0.36  # three greedy nodes take about a third each
RED, GREEN, YELLOW, BOLD = "31", "32", "33", "1"


def paint(text: str, colour: str) -> str:
    return f"\033[{colour}m{text}\033[0m" if _is_terminal() and "NO_COLOR" not in os.environ else text


def shares_and_dues(fleet: list[Node]) -> list[tuple[float, float]]:
    """A node is due a share in proportion to its weight and to the time that it was there."""
    jobs = [node.jobs for node in fleet]
    claims = [node.weight * node.present for node in fleet]
    return [(count / (sum(jobs) or 1), claim / (sum(claims) or 1)) for count, claim in zip(jobs, claims)]


def jain_index(fleet: list[Node]) -> float:
    ratios = [share / due for share, due in shares_and_dues(fleet) if due]
    return sum(ratios) ** 2 / (len(ratios) * sum(ratio * ratio for ratio in ratios))


def draw(fleet: list[Node], full_bar: float = FULL_BAR) -> list[str]:
    lines = [f"  {'node':10} {'weight':>6} {'jobs':>4} {'share':>5} {'due':>5}  ( | marks the due )"]
    for node, (share, due) in zip(fleet, shares_and_dues(fleet)):
        lines.append(f"  {node.name:10} {node.weight:6} {node.jobs:4} {share:5.1%} {due:5.1%}  "
                     + _bar(share, due, full_bar))
    return lines


def write_report(db: Connection, queue: str, directory: Path) -> Path:
    [(page,)] = db.execute("SELECT fairsched.report(pg_postmaster_start_time(), now(), %s)", [queue])
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"{queue}.html"
    path.write_text(page, encoding="utf-8")
    return path


def _bar(share: float, due: float, full_bar: float) -> str:
    width = max(10, min(BAR_WIDTH, shutil.get_terminal_size().columns - 40))
    length, mark = (min(width, round(value / full_bar * width)) for value in (share, due))
    bar = (("█" if sys.stdout.encoding == "utf-8" else "#") * length).ljust(mark)
    colour = RED if share > 1.5 * due else YELLOW if share < 0.5 * due else GREEN
    return paint(bar[:mark], colour) + "|" + paint(bar[mark:], colour)


def _is_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


class Screen:
    """A chart that is redrawn in place.  In a log, only its progress line appears, every two seconds."""

    def __init__(self) -> None:
        self._height = 0
        self._logged_at = time.monotonic()

    def update(self, chart: list[str], progress: str) -> None:
        if _is_terminal():
            size = shutil.get_terminal_size()
            lines = [*chart, progress[:size.columns - 1]][1 - size.lines:]
            self.say(*lines)
            self._height = len(lines)
        elif time.monotonic() > self._logged_at + 2:
            self.say(progress)
            self._logged_at = time.monotonic()

    def say(self, *lines: str) -> None:
        """Print lines that stay, in place of the chart."""
        erase = f"\033[{self._height}F\033[J" if self._height else ""
        print(erase + "\n".join(lines), flush=True)
        self._height = 0
