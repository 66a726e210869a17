"""Taking turns, and putting the figures and their verdicts into words."""

import itertools
import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Line:
    """A figure, and whether it meets its target if it has one."""

    label: str
    figure: str
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        verdict = f"target {self.target}: {'met' if self.met else 'MISSED'}" if self.target else ""
        return f"  {self.label:<38} {self.figure:<44} {verdict}".rstrip()


def alternate(rounds: int, contenders: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
    """Every other round runs in reverse, so that a drift in the machine's speed favours nobody."""
    results: dict[str, list[T]] = {name: [] for name in contenders}
    for number in range(rounds):
        for name in list(contenders)[::-1 if number % 2 else 1]:
            results[name].append(contenders[name]())
    return results


def spread(samples: Iterable[float], unit: str, digits: int = 0) -> str:
    """The median, then the lowest and the highest."""
    ordered = sorted(samples)
    median, low, high = (f"{x:,.{digits}f}" for x in (statistics.median(ordered), ordered[0], ordered[-1]))
    return f"{median} {unit}" + (f" ({low} to {high})" if len(ordered) > 1 else "")


def median_bounds(samples: Iterable[float]) -> tuple[float, float] | None:
    """Where the true median lies, with 95% confidence by the sign test.  None with fewer than six samples."""
    ordered = sorted(samples)
    ways = itertools.accumulate(math.comb(len(ordered), below) for below in range(len(ordered)))
    rank = sum(count * 40 <= 2 ** len(ordered) for count in ways)
    return (ordered[rank - 1], ordered[-rank]) if rank else None


def ratio(label: str, ours: Sequence[float], theirs: Sequence[float], at_least: float | None = None) -> Line:
    """Ratios are taken within each round, where the machine was most nearly the same for both."""
    ratios = [mine / other for mine, other in zip(ours, theirs, strict=True)]
    figure = spread(ratios, "x", 2)
    if bounds := median_bounds(ratios):
        figure += f", 95%: {bounds[0]:.2f} to {bounds[1]:.2f}"
    if at_least is None:
        return Line(label, figure)
    return Line(label, figure, f"at least {at_least}", statistics.median(ratios) >= at_least)


def percentile(samples: Iterable[float], percent: int) -> float:
    ordered = sorted(samples)
    return ordered[len(ordered) * percent // 100]
