"""The benchmarks that can also be run by themselves, as measures of this one."""

import subprocess
from collections.abc import Iterator

import analytics as analytics_bench
from figures import Line
from harness import CHECKOUT
from harness.postgres import FRESH_MAKE
from rig import FLEET, Options, require


def policy(options: Options) -> Iterator[Line]:
    """the turn rule alone, without a server"""
    target = "../../build/policy/decision_bench" if options.quick else "bench"
    make = subprocess.run([*FRESH_MAKE, f"--directory={CHECKOUT / 'test' / 'policy'}", target],
                          capture_output=True, text=True)
    require(make.returncode == 0, f"make failed:\n{make.stderr}")
    for line in ["built only: it has no quick size"] if options.quick else make.stdout.splitlines():
        yield Line(line, "")


def analytics(options: Options) -> Iterator[Line]:
    """the summary and the report, over 400,000 nodes and 5 million assignments"""
    figures = analytics_bench.measure(options.scaled(FLEET), options.scaled(5_000_000), options.rounds)
    for line in figures.lines():
        yield Line(line, "")
    yield Line("together", "", "all four", figures.meets_targets())
