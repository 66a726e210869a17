"""The example submitter reads files as people save them, and names the line that it cannot use."""

import os
import pty
import subprocess

import pytest

from clients import line_count, printed
from harness import wait_until

CLEAN = '"café"\n{"n": 9007199254740993}\n[]\n'
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def with_line_37(line):
    return b"\n" + b"1\n" * 35 + line + b"\n2\n"


def test_files_as_people_save_them_give_the_same_results(start):
    files = [(("\n" + CLEAN.replace("\n", " \r\n\t\n")).rstrip().encode("utf-8-sig"), []),
             (CLEAN.encode("utf-16"), ["--encoding", "utf-16"])]
    start("node", "a", "cat", environment=ASCII_LOCALE)
    submitters = [start("submitter", f"s{number}", *options, data=data, environment=ASCII_LOCALE)
                  for number, (data, options) in enumerate(files)]
    for submitter in submitters:
        assert submitter.wait(timeout=60) == 0
        assert [row["result"] for row in printed(submitter)] == ["café", {"n": 9007199254740993}, []]


@pytest.mark.parametrize("piped, line, words", [
    (False, b'{"a": 1,}', "line 37 is not JSON"),
    (True, b'{"a": 1,}', "line 37 is not JSON"),
    (False, b'"caf\xe9"', "line 37 is not UTF-8; name its encoding with --encoding"),
    (False, rb'"\u0000"', "line 37 is refused: unsupported Unicode escape"),
])
def test_a_bad_line_is_named_and_leaves_nothing_behind(start, sql, piped, line, words):
    if piped:
        submitter = start("submitter", "s", "--batch", 10, stdin=subprocess.PIPE)
        submitter.communicate(with_line_37(line), timeout=60)
    else:
        submitter = start("submitter", "s", "--batch", 10, data=with_line_37(line))
    assert submitter.wait(timeout=60) == 1
    assert words in submitter.err.read_text()
    assert sql("SELECT FROM fairsched.stream_status") == sql("SELECT FROM fairsched.jobs") == []


def test_a_run_that_has_printed_results_goes_on_once_the_line_is_mended(start, sql):
    start("node", "a", "--slots", 5, "cat")
    options = ("submitter", "s", "--batch", 10, "--window", 10)
    first = start(*options, stdin=subprocess.PIPE)
    first.communicate(with_line_37(b"tree"), timeout=60)
    assert 'stream "s" is kept' in first.err.read_text()
    assert line_count(first.out) == 30

    second = start(*options, data=with_line_37(b"3"))
    assert second.wait(timeout=60) == 0
    assert [row["result"] for row in printed(first) + printed(second)] == [1] * 35 + [3, 2]


@pytest.mark.parametrize("data, words", [(b"1\n\n2\n7\n4\n", "line 4 differs"), (b"1\n2\n", "it has 3 jobs")])
def test_a_stream_of_other_input_is_neither_printed_nor_changed(start, sql, data, words):
    sql("SELECT set_config('role', 'submitter', false)")
    sql("SELECT fairsched.submit_jobs('{1,2,3}', stream => 's')")
    sql("SELECT set_config('role', 'none', false)")
    sql("SELECT fairsched.register_node('manual')")
    sql("SELECT fairsched.complete_job(lease_id, payload) FROM fairsched.lease_jobs('manual', 3)")
    start("node", "a", "cat")

    submitter = start("submitter", "s", "--batch", 2, data=data)
    assert submitter.wait(timeout=60) == 1
    assert words in submitter.err.read_text()
    assert printed(submitter) == []
    assert sql("SELECT first_index, submitted, closed FROM fairsched.stream_status") == [(0, 3, False)]


def test_jobs_join_the_project_and_a_terminal_shows_their_progress(start, sql):
    sql("SELECT fairsched.create_project('climate'), fairsched.register_node('manual')")
    screen, terminal = pty.openpty()
    submitter = start("submitter", "s", "--project", "climate", lines=range(4), stderr=terminal,
                      environment={"TERM": "xterm"})
    os.set_blocking(screen, False)

    with open(screen, "rb", buffering=0) as reader, open(terminal):
        shown = bytearray()

        def shows(words):
            wait_until(lambda: shown.extend(reader.read() or b"") or words in shown, words)

        shows(b"0 of 4 finished (0%)")
        assert sql("SELECT DISTINCT project FROM fairsched.jobs") == [("climate",)]
        sql("SELECT fairsched.cancel_job(4)")  # out of order, so it cannot be printed yet
        shows(b"1 of 4 finished (25%)")
        sql("SELECT fairsched.complete_job(lease_id, payload) FROM fairsched.lease_jobs('manual', 3)")
        shows(b"4 of 4 finished (100%), 1 without a result\r\n")
    assert submitter.wait(timeout=60) == 1
    assert [row["result"] for row in printed(submitter)] == [0, 1, 2, None]
