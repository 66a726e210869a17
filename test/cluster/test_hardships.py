"""Odd input or a rare mishap stops no relay, credits no job twice and gives no password away."""

import psycopg
import pytest
from psycopg.types.json import Jsonb

from harness import wait_until
from harness.cluster import join

# Each is stored in under 200 kB.  The first prints as more than the gigabyte that a value may have.
HUGE = "SELECT jsonb_agg('1e131071'::jsonb) FROM generate_series(1, 9000)"
DEEP = "SELECT (repeat('[', 1001) || repeat(']', 1001))::jsonb"
IDLE_RELAY = """SELECT FROM pg_stat_activity
                WHERE backend_type = 'fairsched relay' AND datname = %s AND state = 'idle'"""


def test_a_result_or_a_checkpoint_that_cannot_be_sent_holds_up_no_other(root, east):
    huge, deep, saved, plain = root.submit(4)
    leases = {lease.job_id: lease for lease in east.lease("n", 4)}
    east.rows(f"SELECT fairsched.save_progress(%s, 0.25, ({HUGE})) IS NULL AS ended", leases[saved].lease_id)
    east.call("save_progress", leases[plain].lease_id, 0.5, Jsonb("half"))
    wait_until(lambda: root.job(plain).progress == 0.5, "the root to hear of the other checkpoint")

    for job, result in ((huge, HUGE), (deep, DEEP)):
        assert east.value(f"SELECT fairsched.complete_job(%s, ({result}))", leases[job].lease_id)
    east.complete([leases[saved], leases[plain]])
    east.until_holding(0)
    assert [root.job(job).state for job in (huge, deep, saved, plain)] == ["failed"] * 2 + ["completed"] * 2
    assert root.job(huge).error == "its result is too large to pass between servers"
    assert root.credit() == {"n": 2}
    assert root.problems() == east.problems() == []


def test_a_payload_that_cannot_be_sent_holds_up_no_other(root, east):
    huge = root.value(f"SELECT job_id FROM fairsched.submit_jobs(ARRAY({HUGE}))")
    (plain,) = root.submit()
    assert [lease.job_id for lease in east.lease("n")] == [plain]
    assert root.rows("SELECT state, error FROM fairsched.jobs WHERE job_id = %s", huge) == [
        ("failed", "its payload or inputs are too large to pass between servers")]
    assert root.problems() == []


def test_a_leafs_retention_spares_a_result_that_the_root_has_yet_to_hear_of(root, east):
    (job,) = root.submit()
    leases = east.lease("n")
    east.site.link.cut()
    east.complete(leases)

    # Events are deleted last, so by the second time a whole pass has had this retention.
    east.site.server.configure({"fairsched.retention": "0"})
    for function in ("disable_node", "enable_node"):
        east.call(function, "n")
        wait_until(lambda: not east.rows("TABLE fairsched.events"), "retention to delete the event")
    assert east.rows("SELECT job_id FROM fairsched.jobs") == [(job,)]

    east.site.link.mend()
    root.until_state("completed", job)
    wait_until(lambda: not east.rows("SELECT job_id FROM fairsched.jobs"), "retention to delete the job")
    assert root.credit() == {"n": 1}


def test_a_forgotten_leaf_that_is_added_again_has_no_credit_for_what_it_never_handed_in(root, east):
    (job,) = root.submit()
    leases = east.lease("first")
    east.site.link.cut()
    east.complete(leases)
    root.call("fairsched_cluster.forget_leaf", "east")
    root.complete(root.lease("second"))
    east.site.link.mend()
    wait_until(lambda: not east.value("SELECT joined FROM fairsched_cluster.link"), "the leaf to hear of it")

    join(root.site, east.site)
    assert root.credit() == {"second": 1}


def test_a_part_of_a_leafs_usage_that_is_sent_twice_counts_once(root, east):
    east.db.execute("""
        INSERT INTO fairsched.usage_totals
            (daily, period_start, queue, node_id, account, installation, completed)
        SELECT false, date_trunc('hour', now()), 'default', i, i, 0, 1 FROM generate_series(1, 5001) i""")
    east.site.link.lose_reply(b'"sent": 4999')
    root.call("fairsched_cluster.remove_leaf", "east")
    wait_until(lambda: not east.value("SELECT joined FROM fairsched_cluster.link"), "the leaf to leave")
    assert east.site.link.replies_lost == 1
    assert root.value("SELECT sum(completed) FROM fairsched_cluster.node_usage") == 5001


def test_a_job_that_the_root_has_back_cannot_be_run_again_on_its_leaf(root, east):
    (job,) = root.submit(max_attempts=1)
    east.call("fail_job", east.lease("n")[0].lease_id, "broken")
    root.until_state("failed", job)
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="on a leaf"):
        east.call("retry_job", job)

    root.call("retry_job", job)
    east.complete(east.lease("n"))
    root.until_state("completed", job)
    assert root.credit() == {"n": 1}


def test_a_call_that_fails_leaves_no_password_in_the_log(root, east):
    nowhere = f"host={root.site.server.data_directory} password=hunter2"
    for member, function, leaf in ((root, "add_leaf", "west"), (root, "alter_leaf", "east"),
                                   (east, "join_root", "east")):
        with pytest.raises(psycopg.OperationalError):
            member.db.execute(f"SELECT fairsched_cluster.{function}('{leaf}', '{nowhere}')")
        assert "cannot be reached" in member.site.server.log()
        assert "hunter2" not in member.site.server.log()


def test_a_node_of_the_root_cannot_act_as_a_leaf(root, east):
    root.submit()
    east.lease("n")
    with root.site.connect(root.site.server.create_role("stranger", "fairsched_node")) as db:
        for function in ("held_leases", "lease_next_job", "register_node", "heartbeat"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                db.execute(f"SELECT fairsched.{function}('leaf:east')")


def test_a_relay_with_long_rounds_makes_way_for_drop_database(make, root):
    east = make("east")
    server, database = east.site.server, east.site.database
    server.configure({"fairsched.relay_interval": "10s"})
    join(root.site, east.site)
    east.close()
    with server.connect() as db:
        wait_until(lambda: db.execute(IDLE_RELAY, [database]).rowcount, "the relay to sleep")
        db.execute(f"DROP DATABASE {database}")
        db.execute(f"CREATE DATABASE {database} STRATEGY file_copy")  # for the fixture to drop
