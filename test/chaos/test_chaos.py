"""A short chaos run, and proof that the checker objects when its journal is doctored."""

import dataclasses

import pytest

import chaos
import checker
import episodes
from clients import PASSING_QUEUE
from journal import Call, Journal

CRASHES = 9  # enough for every kind of episode


@pytest.fixture(scope="module")
def run():
    return chaos.run(CRASHES, seed=1)


@pytest.fixture(scope="module")
def saved_journal(run):
    return run.journal.dumps()


def test_nothing_is_lost_and_nothing_stalls(run):
    print(run.summary())
    run.journal.save(chaos.JOURNAL)
    assert checker.problems(run.journal) == []


def test_the_crashes_struck_a_busy_server(run):
    assert sum(call.in_doubt for call in run.journal.calls) > CRASHES
    assert {"completed", "failed", "released"} <= {row["outcome"] for row in run.journal.assignments}


def test_the_run_had_every_kind_of_trouble(run):
    journal = run.journal
    assert {call.args["after"] for call in journal.of_kind("remember")} == set(episodes.FORGOTTEN)
    assert any(journal.of_kind("repack"))
    assert any(call.rows is not None for call in journal.of_kind("disable_account"))
    assert any(call.args["queue"] == PASSING_QUEUE for call, _ in journal.replies("drop_queue"))
    assert all(any(journal.replies(f"{change}_project")) for change in ("create", "pause", "limit", "drop"))
    assert any(journal.replies("drained"))
    assert {call.client == "keeper" for call, _ in journal.replies("heartbeat")} == {True, False}
    assert any(row["done"] for _, row in journal.replies("save"))
    assert any(journal.replies("inputs"))
    assert any(call.args["permanent"] and row["done"] for call, row in journal.replies("fail"))
    assert "project_failing" in {row["kind"] for _, row in journal.replies("blame")}
    assert any(call.args.get("quorum") for call in journal.of_kind("submit_keyed"))


def plain_completion(journal):
    """The log's row of a single-copy job that is still there, and that no submitter tried to change."""
    jobs = {job["job_id"] for job in journal.jobs}
    jobs -= {row["job_id"] for call, row in journal.replies("submit_keyed") if call.args["quorum"]}
    jobs -= {row["job_id"] for _, row in journal.replies("submit_limited")}
    jobs -= {call.args["job_id"] for call in journal.of_kind("cancel", "retry", "reject")}
    return next(row for row in journal.assignments
                if (row["queue"], row["outcome"]) == ("default", "completed") and row["job_id"] in jobs)


def plain_job(journal):
    job_id = plain_completion(journal)["job_id"]
    return next(job for job in journal.jobs if job["job_id"] == job_id)


def lend_and_accept(journal, lease_id, job_id, node):
    """Both at fixed times, so that any two such leases overlap."""
    lease = {"lease_id": lease_id, "job_id": job_id}
    journal.calls += [Call(node, "lease", {"node": node}, 1, 2, [lease]),
                      Call(node, "complete", {"leases": [lease_id], "results": ["x"]}, 3, 4,
                           [{"lease_id": lease_id, "accepted": True}])]


def lose_a_job(journal):
    journal.jobs.remove(plain_job(journal))


def strand_a_job(journal):
    plain_job(journal)["state"] = "ready"


def keep_a_job_that_was_rolled_back(journal):
    journal.jobs.append({**plain_job(journal), "job_id": -1})


def answer_a_resent_key_with_a_new_job(journal):
    call, row = next(journal.replies("submit_keyed"))
    journal.calls.append(dataclasses.replace(call, rows=[{**row, "job_id": -1}]))


def change_a_result(journal):
    plain_job(journal)["result"] = "nobody's answer"


def fail_a_completed_job(journal):
    plain_job(journal)["state"] = "failed"


def complete_a_cancelled_job(journal):
    job_id = plain_job(journal)["job_id"]
    journal.calls.append(Call("x", "cancel", {"job_id": job_id}, 1, 2, [{"done": True}]))


def accept_a_second_result(journal):
    lend_and_accept(journal, "second", plain_job(journal)["job_id"], "node-3")


def lend_a_job_to_two_nodes(journal):
    for node in ("node-2", "node-3"):
        lend_and_accept(journal, node, plain_job(journal)["job_id"], node)


def lend_two_jobs_for_one_slot(journal):
    for job_id in (-1, -2):
        lend_and_accept(journal, str(job_id), job_id, "node-0")


def forget_a_lease(journal):
    journal.assignments.remove(plain_completion(journal))


def expire_an_accepted_lease(journal):
    plain_completion(journal).update(outcome="expired", answered=False)


def reclaim_before_a_deadline(journal):
    row = plain_completion(journal)
    row["outcome"] = "expired"
    given = {"lease_id": row["lease_id"], "deadline": row["ended_at"] + 0.001}
    journal.calls.append(Call("x", "heartbeat", {}, 1, 2, [given]))


def repeat_a_lease_id(journal):
    journal.calls.append(next(call for call in journal.of_kind("lease") if call.rows))


def swap_two_results(journal):
    first, second, *_ = (row for call, row in journal.replies("read") if call.client == "submitter-0")
    first["job_id"], second["job_id"] = second["job_id"], first["job_id"]


def skip_a_result(journal):
    next(call for call in journal.of_kind("read") if call.rows).rows.pop(0)


def credit_a_job_twice(journal):
    journal.usage[0]["completed"] += 1


def overcharge_a_project(journal):
    journal.project_usage[0]["node_seconds"] += 0.1


def leave_a_plain_job_in_the_queue(journal):
    journal.calls.append(Call("x", "drained", {}, 1, 2, [{"job_id": plain_job(journal)["job_id"]}]))


def keep_a_job_from_one_account(journal):
    job_id = plain_job(journal)["job_id"]
    for node in ("node-0", "node-2", "node-3"):
        lend_and_accept(journal, node, job_id, node)
    journal.calls.append(Call("x", "drained", {}, 5, 6, [{"job_id": job_id}]))


def lend_to_a_disabled_account(journal):
    journal.calls += [Call("admin", "disable_account", {"account": "family"}, 0, 0.5, []),
                      Call("admin", "enable_account", {"account": "family"}, 5, 6, [])]
    lend_and_accept(journal, "x", plain_job(journal)["job_id"], "node-0")


def reclaim_only_after_a_forgotten_transaction(journal):
    remember = next(journal.of_kind("remember"))
    leases = [call for call, row in journal.replies("lease") if row["job_id"] == remember.args["probe_job"]]
    remember.began = leases[0].ended + 1e-6


def lend_a_job_before_it_is_due(journal):
    job_id = plain_job(journal)["job_id"]
    for call, row in journal.replies("submit_batch", "submit_keyed"):
        if row["job_id"] == job_id:
            call.args["delay"] = 10 ** 6


def drop_a_queue_with_a_lease(journal):
    lend_and_accept(journal, "held", plain_job(journal)["job_id"], "node-3")
    journal.calls.append(Call("x", "drop_queue", {"queue": "default"}, 2.1, 2.9, [{}]))


def drop_a_project_with_a_lease(journal):
    call, row = next((call, row) for call, row in journal.replies("submit_keyed") if call.args["project"])
    lend_and_accept(journal, "held", row["job_id"], "node-3")
    journal.calls.append(Call("x", "drop_project", {"project": call.args["project"]}, 2.1, 2.9, [{}]))


def lend_more_than_max_running(journal):
    job_id = next(row["job_id"] for call, row in journal.replies("submit_keyed")
                  if call.args["project"] == "capped")
    for number in range(journal.max_running["capped"] + 1):
        lend_and_accept(journal, str(number), job_id, "node-3")


def last_dependant(journal):
    return [row["job_id"] for _, row in journal.replies("submit_dependant")][-1]


def lend_a_job_before_its_dependencies(journal):
    lend_and_accept(journal, "early", last_dependant(journal), "node-3")


def cancel_a_dependant_without_cause(journal):
    job_id = last_dependant(journal)
    for job in journal.jobs:
        job["state"] = "cancelled" if job["job_id"] == job_id else "completed"


def change_an_input(journal):
    next(row for _, row in journal.replies("inputs"))["inputs"][0] = "nobody's answer"


def back_up_a_plain_job(journal):
    plain_completion(journal)["reason"] = "backup"


def supersede_a_lease_without_a_rival(journal):
    plain_completion(journal)["outcome"] = "superseded"


def save_and_read(journal, job_id, reader, checkpoint):
    for lease_id in ("first", "second"):
        lend_and_accept(journal, lease_id, job_id, "node-3")
    journal.calls += [Call("x", "save", {"lease": "first"}, 2.1, 2.2, [{"done": True}]),
                      Call("x", "details", {"lease": reader}, 2.3, 2.4, [{"checkpoint": checkpoint}])]


def lose_a_checkpoint(journal):
    save_and_read(journal, plain_job(journal)["job_id"], "first", None)


def invent_a_checkpoint(journal):
    save_and_read(journal, plain_job(journal)["job_id"], "second", "second")


def pass_a_checkpoint_on_under_a_quorum(journal):
    job_id = next(row["job_id"] for row in journal.assignments if row["queue"] == "checked")
    save_and_read(journal, job_id, "second", "first")


def lend_a_job_after_it_expired(journal):
    plain_job(journal)["expires_at"] = plain_completion(journal)["assigned_at"] - 1


def miscount_a_batch(journal):
    next(journal.replies("final_batch_status"))[1]["failed"] += 1


def fail_a_repack(journal):
    next(journal.of_kind("repack")).error = "pg_repack: WARNING: skipping a table"


def deadlock_a_client(journal):
    journal.calls.append(Call("x", "sweep", {}, 1, 2, error="40P01 deadlock detected"))


def crash_the_sweeper(journal):
    journal.server_log.append("LOG:  background worker (PID 1) was terminated by signal 11")


def break_an_invariant(journal):
    next(call for call in journal.of_kind("invariants") if call.rows == []).rows.append(
        {"problem": "slot count is wrong", "detail": ""})


@pytest.mark.parametrize("doctor, problem", [
    (lose_a_job, "job lost"),
    (strand_a_job, "job lost"),
    (keep_a_job_that_was_rolled_back, "job invented"),
    (answer_a_resent_key_with_a_new_job, "job duplicated"),
    (change_a_result, "result lost"),
    (fail_a_completed_job, "result lost"),
    (complete_a_cancelled_job, "cancellation lost"),
    (accept_a_second_result, "job accepted twice"),
    (lend_a_job_to_two_nodes, "job lent twice"),
    (lend_two_jobs_for_one_slot, "slot limit passed"),
    (forget_a_lease, "lease lost"),
    (expire_an_accepted_lease, "outcome lost"),
    (reclaim_before_a_deadline, "reclaimed early"),
    (repeat_a_lease_id, "lease id repeated"),
    (swap_two_results, "stream out of order"),
    (skip_a_result, "stream out of order"),
    (credit_a_job_twice, "usage wrong"),
    (overcharge_a_project, "usage wrong"),
    (leave_a_plain_job_in_the_queue, "job starved"),
    (keep_a_job_from_one_account, "job starved"),
    (reclaim_only_after_a_forgotten_transaction, "work stopped"),
    (lend_a_job_before_it_is_due, "job lent early"),
    (lend_a_job_after_it_expired, "job lent late"),
    (miscount_a_batch, "batch miscounted"),
    (drop_a_queue_with_a_lease, "queue dropped in use"),
    (drop_a_project_with_a_lease, "project dropped in use"),
    (lend_more_than_max_running, "max_running passed"),
    (lend_to_a_disabled_account, "lent to a disabled account"),
    (lend_a_job_before_its_dependencies, "job released early"),
    (cancel_a_dependant_without_cause, "job cancelled for nothing"),
    (change_an_input, "inputs wrong"),
    (back_up_a_plain_job, "backup unwanted"),
    (supersede_a_lease_without_a_rival, "superseded for nothing"),
    (lose_a_checkpoint, "checkpoint lost"),
    (invent_a_checkpoint, "checkpoint invented"),
    (pass_a_checkpoint_on_under_a_quorum, "checkpoint passed on"),
    (fail_a_repack, "unexpected error"),
    (deadlock_a_client, "unexpected error"),
    (crash_the_sweeper, "unexpected error"),
    (break_an_invariant, "invariant broken"),
])
def test_the_checker_rejects_a_doctored_journal(saved_journal, doctor, problem):
    journal = Journal.loads(saved_journal)
    doctor(journal)
    assert problem in {found.partition(":")[0] for found in checker.problems(journal)}
