"""A server, a link or a reply that is lost costs no job, and has none credited twice."""

import os
import signal

import psycopg
import pytest

from harness import wait_until

THREE_SERVERS = True
RELAY = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'fairsched relay'"


def test_a_lost_loan_is_released_and_a_lost_receipt_changes_nothing(root, east):
    link = east.site.link
    link.lose_reply(b"lend", containing=b"needle")
    (job,) = root.submit(stream="needle")
    leases = east.lease("n")
    assert link.replies_lost == 1

    link.lose_reply(b"take_back")
    east.complete(leases)
    east.until_holding(0)
    assert link.replies_lost == 2
    first, *_, last = root.rows("SELECT outcome, error FROM fairsched.assignments ORDER BY assignment_id")
    assert (first, last) == (("released", "its leaf never received it"), ("completed", None))
    assert (root.job(job).attempts, root.credit()) == (1, {"n": 1})


def test_a_silent_leaf_loses_its_jobs_at_no_cost_and_only_results_that_stand_are_credited(root, east, west):
    done, running = root.submit(2, max_attempts=1)
    leases = {lease.job_id: lease for lease in east.lease("cut-off", 2)}
    east.site.link.cut()
    east.complete([leases[done]], lambda _: "too late")
    root.site.server.configure({"fairsched.leaf_timeout": "300ms"})
    root.until_state("ready", done, running)
    assert root.value("SELECT state FROM fairsched_cluster.leaf_status WHERE leaf = 'east'") == "silent"
    root.site.server.reset_configuration()

    again = west.lease("other", 2)
    assert [lease.attempt for lease in again] == [1, 1]
    west.complete(again, lambda _: "in time")
    root.until_state("completed", done, running)
    assert root.credit() == {"cut-off": 1, "other": 2}

    east.site.link.mend()
    east.until_holding(0)
    assert root.credit() == {"other": 2}
    assert root.job(done).result == "in time"
    assert not east.call("heartbeat", "cut-off")
    assert east.value("SELECT reputation FROM fairsched.nodes") >= 50
    assert root.problems() == east.problems() == []


def test_a_leaf_whose_nodes_vanish_gives_its_jobs_back(root, east):
    root.submit(3, lease_duration="100ms")
    east.lease("gone", 3)
    summary = "SELECT state, attempts, error FROM fairsched.jobs"
    wait_until(lambda: root.rows(summary) == [("ready", 1, "the lease expired")] * 3, "the jobs to come back")
    east.until_holding(0)


def test_the_relay_comes_back_by_itself(root, east):
    for blow in (lambda: east.restart("immediate"), lambda: root.restart("immediate"),
                 lambda: east.rows(f"SELECT pg_terminate_backend(pid) AS done FROM ({RELAY}) relay")):
        (job,) = root.submit()
        leases = east.lease("n")
        blow()
        east.complete(leases)
        root.until_state("completed", job)
    assert root.credit() == {"n": 3}

    # It is in nobody's way, and leaves nothing behind.
    east.db.execute("DROP EXTENSION fairsched_cluster")
    wait_until(lambda: not east.rows(RELAY), "the relay to leave")


def test_the_views_name_a_leaf_that_does_not_answer(root, east, west):
    jobs = root.submit(2)
    east.complete(east.lease("e", 2))
    root.until_state("completed", *jobs)
    assert [row.answered for row in root.rows("TABLE fairsched_cluster.leaf_status")] == [True, True]
    warnings = []
    root.db.add_notice_handler(lambda notice: warnings.append(notice.message_primary))

    # A server that has stopped still accepts connections, and never answers them.
    root.db.execute("ALTER SERVER fairsched_leaf_west OPTIONS (SET query_timeout '1')")
    postmaster = int((west.site.server.data_directory / "postmaster.pid").read_text().split()[0])
    os.kill(postmaster, signal.SIGSTOP)
    try:
        (error,) = root.rows("SELECT error FROM fairsched_cluster.leaf_status WHERE NOT answered")
    finally:
        os.kill(postmaster, signal.SIGCONT)
    assert [error.error] == warnings == ['leaf "west" did not answer in time']

    west.site.server.stop()
    try:
        usage = root.rows("SELECT leaf, sum(completed) AS jobs, max(error) AS error"
                          " FROM fairsched_cluster.node_usage GROUP BY leaf ORDER BY leaf")
        assert [(row.leaf, row.jobs) for row in usage] == [("east", 2), ("west", None)]
        assert usage[1].error.startswith('leaf "west" cannot be reached: connection to server')
        (summary,) = root.rows("TABLE fairsched_cluster.fairness_summary")
        assert (summary.jobs, summary.missing_leaves) == (2, ["west"])

        with pytest.raises(psycopg.OperationalError, match="cannot be reached") as raised:
            root.call("fairsched_cluster.remove_leaf", "west")
        assert "forget_leaf" in raised.value.diag.message_hint
        root.call("fairsched_cluster.forget_leaf", "west")
        assert root.rows("SELECT leaf FROM fairsched_cluster.leaf_status") == [("east",)]
    finally:
        west.restart()
    wait_until(lambda: not west.value("SELECT joined FROM fairsched_cluster.link"), "the leaf to hear of it")
