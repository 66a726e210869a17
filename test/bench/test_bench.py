"""The benchmark still runs, and refuses to count work that was not done."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from figures import median_bounds, ratio
from queues import SINGLE, Fairsched
from rig import CLIENTS, QUICK_TRANSACTIONS, Options, RanDry, Rig, Unsound

JOBS = CLIENTS * QUICK_TRANSACTIONS


@pytest.fixture(scope="module")
def rig():
    with Rig.start(Options(rounds=1, seconds=1, soak_seconds=1, quick=True)) as rig:
        yield rig


def test_quick_run_gives_figures_for_both_contenders():
    output = subprocess.check_output(
        [sys.executable, Path(__file__).with_name("bench.py"), "--quick", "single", "batch"], text=True)
    rates = re.findall(r"^  (\S+) +[1-9][\d,]* jobs/s", output, re.MULTILINE)
    assert rates == ["fairsched", "hand-written"] * 2, output


def test_only_jobs_that_the_tables_show_as_completed_are_counted(rig):
    with Fairsched.create(rig) as queue:
        queue.prepare(5 * JOBS)
        assert queue.work(SINGLE).jobs == JOBS

        # A completion now waits for a second opinion, although pgbench sees it succeed.
        queue.db.execute("SELECT fairsched.cancel_job(job_id) FROM fairsched.jobs WHERE state = 'ready'")
        queue.db.execute("SELECT fairsched.alter_queue('default', quorum => 100)")
        queue.submit(JOBS)
        with pytest.raises(Unsound, match=f"completed 0 jobs, where pgbench counted {JOBS}"):
            queue.work(SINGLE)


def test_a_backlog_that_runs_dry_gives_no_figure(rig):
    with Fairsched.create(rig) as queue:
        queue.prepare(JOBS // 2)
        with pytest.raises(RanDry):
            queue.work(SINGLE)


def test_a_backlog_whose_last_jobs_are_kept_for_others_has_run_dry(rig):
    with Fairsched.create(rig) as queue:
        queue.db.execute("SELECT fairsched.register_node('waiting')")
        queue.db.execute("SELECT fairsched.lease_next_job('waiting')")
        queue.prepare(1)
        with pytest.raises(RanDry):
            queue.work(SINGLE)
        assert queue.ready() == 1


@pytest.mark.parametrize("rounds, ranks", [(5, None), (6, (1, 6)), (20, (6, 15)), (100, (40, 61))])
def test_a_median_is_bounded_by_the_ranks_that_the_sign_test_gives(rounds, ranks):
    assert median_bounds(range(rounds, 0, -1)) == ranks


def test_a_ratio_of_many_rounds_has_its_confidence_interval():
    assert ratio("", range(91, 111), [100] * 20).figure == "1.00 x (0.91 to 1.10), 95%: 0.96 to 1.05"
