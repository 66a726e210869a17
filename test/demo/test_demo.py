"""The demo notices a wrong result, and leaves nothing behind when it is interrupted."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import demo
import primes
from harness import CHECKOUT, wait_until


def processes_mentioning(text):
    """Those with the text in their environment, command line or working directory."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            clues = [(process / name).read_text(errors="replace") for name in ("environ", "cmdline")]
            clues.append(os.readlink(process / "cwd"))
        except OSError:
            continue
        if any(text in clue for clue in clues):
            found.append(process.name)
    return found


def test_both_ways_of_counting_give_the_known_number_of_primes_below_a_million():
    counts = primes.count_serially(100)
    assert sum(counts) == 78_498
    assert [primes.count_block(block * primes.BLOCK) for block in range(100)] == counts


def test_one_wrong_result_fails_the_demo(monkeypatch, tmp_path):
    count_block = primes.count_block
    monkeypatch.setattr(primes, "count_block", lambda start: count_block(start) + (start == 7 * primes.BLOCK))
    monkeypatch.setattr(sys, "argv", ["demo", "--jobs=50", f"--reports={tmp_path}"])
    with pytest.raises(SystemExit, match="1 of 50 results differ from the serial computation, from job 7"):
        demo.main()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_demo_leaves_no_process_and_no_file(ending):
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        environment = {**os.environ, "TMPDIR": directory}
        environment.pop("FAIRSCHED_INSTALLATION", None)
        with subprocess.Popen(["make", "demo"], cwd=CHECKOUT, env=environment, text=True,
                              stdout=subprocess.PIPE, start_new_session=True) as make:
            assert any("results in order" in line for line in make.stdout)
            assert len(processes_mentioning(directory)) > len(demo.make_fleet())
            os.killpg(make.pid, ending)
            assert make.wait(timeout=60) != 0

        wait_until(lambda: not processes_mentioning(directory), "every process to end")
        assert os.listdir(directory) == []
