"""Whatever a command does, the example node hands in a result or a clear error, by either link."""

import json
import os
import subprocess

import pytest

from clients import is_running, outcomes, started
from harness import CHECKOUT, wait_until

SETTINGS = {"fairsched.quarantine_after": 0, "fairsched.retry_backoff": 0, "fairsched.max_attempts": 1}

# Runs the script that has the number of its job, in the directory $0.
SCRIPTED = ["sh", "-c", 'cd "$0" && exec sh "$FAIRSCHED_JOB_ID.sh"']

EXACT = r'[9007199254740993, 0.10000000000000000001, 1.10, {}, [], "é \"]}, :"]'
RESULTS = {
    r"printf '\357\273\277 1\r\n'": "1",
    "echo null": "null",
    f"echo '{EXACT}'": EXACT,
    "head -c 3000000 /dev/zero >&2; echo 2": "2",
    "echo 3; exec >&- 2>&-; sleep 0.1": "3",
    "sleep 600 & echo $! >>started; echo 4": "4",
    "sleep 600 >/dev/null 2>&1 & echo $! >>started; echo 5": "5",
    r"printf 'half\n2\n0.5 {\n0.5 \377\n\n0.5 \"\\u0000\"\n' >$FAIRSCHED_PROGRESS; echo 6": "6",
}
ERRORS = {
    "true": "printed nothing",
    "yes": "too large, over --max-output",
    "printf '\"%01500000d\"' 0": "bad result",
    r"printf '\"\377\"'": "not UTF-8",
    r"printf '1\0'": "not JSON",
    r"""printf %s '"\u0000"'""": "bad result",
    "echo '[NaN]'": "JSON has no NaN",
    "echo 1e999999": "bad result",
    """echo '1, "lease_id": null'""": "not JSON",
    "head -c 200000 /dev/zero | tr '\\0' '['": "nested too deeply",
    r"printf 'a\0b\377c' >&2; exit 1": "ab\ufffdc",
    "seq 100000 >&2; exit 1": "99999\n100000",
    "exit 7": "exit status 7",
    "kill -KILL $$": "killed by signal 9",
    "no-such-program": "not found",
}
STUBBORN = "trap '' TERM; sleep 600 & echo $$ $! >started; touch stubborn; wait"


@pytest.fixture
def scripted(start, link, tmp_path):
    """scripted(a, b) starts a node that runs the script a for job 1, and b for job 2."""
    def scripted(*scripts, slots=1):
        for number, script in enumerate(scripts, start=1):
            (tmp_path / f"{number}.sh").write_text(script, encoding="utf-8")
        return start("node", "a", "--slots", slots, "--wait", 0.2, "--max-output", 2_000_000, *link,
                     "--", *SCRIPTED, tmp_path, environment={"LC_ALL": "C"})

    return scripted


def finished(sql):
    wait_until(lambda: not sql("SELECT FROM fairsched.jobs WHERE finished_at IS NULL"), "the jobs",
               interval=0.1)
    return sql("SELECT result::text, error FROM fairsched.jobs ORDER BY job_id")


def test_awkward_commands_give_a_result_or_a_clear_error(scripted, sql, tmp_path):
    # None of them reads its payload, which is more than a pipe holds.
    sql("SELECT fairsched.submit_job(to_jsonb(repeat('x', 70000))) FROM generate_series(1, %s)",
        len(RESULTS) + len(ERRORS))
    node = scripted(*RESULTS, *ERRORS, STUBBORN, slots=4)

    rows = finished(sql)
    assert rows[:len(RESULTS)] == [(result, None) for result in RESULTS.values()]
    for (script, words), (result, error) in zip(ERRORS.items(), rows[len(RESULTS):], strict=True):
        assert result is None and words in error, script
    wait_until(lambda: not any(map(is_running, started(tmp_path))), "the children to be killed")

    sql("SELECT fairsched.submit_job('0')")
    wait_until((tmp_path / "stubborn").exists, "the job that ignores SIGTERM")
    node.terminate()
    node.says("draining")
    node.terminate()
    assert node.wait(timeout=60) == 0
    assert outcomes(sql)[-1] == "released"
    wait_until(lambda: not any(map(is_running, started(tmp_path))), "its processes to end")
    assert list(tmp_path.glob("fairsched-job-*")) == []


def test_payloads_inputs_checkpoints_and_permanent_failures_are_passed_on(scripted, sql, tmp_path):
    payload = "[" * 2000 + EXACT + "]" * 2000
    sql("SELECT fairsched.submit_job(%s)", payload)
    sql("SELECT fairsched.submit_job('0', max_attempts => 5) FROM generate_series(1, 2)")
    sql("SELECT fairsched.submit_job('0', after_jobs => '{3, 1}')")
    scripted("cat >payload; echo 1", "echo no such chromosome >&2; exit 65", """
        if [ -n "$FAIRSCHED_CHECKPOINT" ]; then
            echo "[$FAIRSCHED_ATTEMPT, $(cat "$FAIRSCHED_CHECKPOINT")]"
            exit
        fi
        echo 0.25 >"$FAIRSCHED_PROGRESS"
        until [ -e go ]; do sleep 0.05; done
        echo '0.5 {"row": 9007199254740993}' >"$FAIRSCHED_PROGRESS"
        echo 0.75 >"$FAIRSCHED_PROGRESS"
        exit 1""", 'cat "$FAIRSCHED_INPUTS"')
    wait_until(lambda: sql("SELECT FROM fairsched.jobs WHERE progress = 0.25"), "the progress", interval=0.1)
    (tmp_path / "go").touch()

    _, (_, blame), (resumed, _), (inputs, _) = finished(sql)
    assert (tmp_path / "payload").read_text("utf-8") == payload + "\n"
    assert "no such chromosome" in blame
    assert resumed == '[2, {"row": 9007199254740993}]'
    assert json.loads(inputs) == [json.loads(resumed), 1]
    assert sql("SELECT count(*) FROM fairsched.assignments WHERE job_id = 2") == [(1,)]


def test_a_program_that_cannot_start_costs_no_job_an_attempt(start, sql, tmp_path):
    program = tmp_path / "program"
    absent = start("node", "a", program)
    assert absent.wait(timeout=60) == 2
    assert f"cannot run {program}" in absent.err.read_text()

    program.write_text("#!/no/such/interpreter\n")
    program.chmod(0o755)
    sql("SELECT fairsched.submit_job('0')")
    node = start("node", "a", program)
    assert node.wait(timeout=60) == 1
    assert f"No such file or directory: '{program}'" in node.err.read_text()
    assert outcomes(sql) == ["released"]


def test_the_readme_s_command_goes_on_from_a_checkpoint(tmp_path):
    readme = (CHECKOUT / "docs" / "examples" / "README.md").read_text()
    [script] = [block[3:] for block in readme.split("```") if block.startswith("sh\nread -r goal")]
    (tmp_path / "checkpoint").write_text("2\n")
    files = {"FAIRSCHED_CHECKPOINT": str(tmp_path / "checkpoint"), "FAIRSCHED_PROGRESS": "/dev/stdout"}
    output = subprocess.check_output(["sh", "-c", script], input=b"4\n", env={**os.environ, **files})
    assert output == b"75e-2 3\n100e-2 4\n4\n"
