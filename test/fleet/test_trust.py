"""Nodes that fail, vanish and lie.  They ask in a fixed order, so a slow host changes nothing."""

from datetime import timedelta

import pytest

from harness import wait_until
from spot_checks import HONEST, Trial

SETTINGS = {"fairsched.retry_backoff": "1ms", "fairsched.sweep_interval": "50ms"}


def wrong(lease):
    return "wrong"


def run_until_finished(gate, play_a_round):
    def finished():
        play_a_round()
        return gate.states().keys() <= {"completed", "failed"}

    wait_until(finished, "every job to finish", interval=0)


def wrong_results(gate):
    return gate.value("SELECT count(*) FROM fairsched.jobs WHERE result IS DISTINCT FROM payload")


def leases_wasted_by_a_node_that_fails_everything(gate, batch):
    gate.register("broken", max_in_flight=64)
    gate.register("good")
    gate.lease("good")
    gate.submit(200)

    def play_a_round():
        for _ in range(10):
            gate.fail(gate.lease("broken", batch))
        gate.work("good", 4)

    run_until_finished(gate, play_a_round)
    assert gate.states() == {"completed": 200}
    assert set(gate.quarantines()) == {"broken"}
    return gate.value("SELECT count(*) FROM fairsched.assignments WHERE node_id = 'broken'")


def test_a_node_that_fails_every_job_at_once_wastes_few_leases_and_kills_no_job(gate):
    assert leases_wasted_by_a_node_that_fails_everything(gate, batch=1) <= 20


def test_a_node_that_fills_its_slots_before_failing_wastes_that_one_batch(gate):
    assert leases_wasted_by_a_node_that_fails_everything(gate, batch=64) <= 64


def test_a_quorum_outvotes_a_node_that_always_lies(gate):
    gate.register("liar", *HONEST)
    gate.submit(60, quorum=2)

    def play_a_round():
        gate.complete(gate.lease("liar"), wrong)
        for node in HONEST:
            gate.work(node)

    run_until_finished(gate, play_a_round)
    assert (gate.states(), wrong_results(gate)) == ({"completed": 60}, 0)
    assert gate.node("liar").reputation < 50 < min(gate.node(node).reputation for node in HONEST)
    assert gate.rows("SELECT DISTINCT outcome FROM fairsched.assignments WHERE node_id = 'liar'") == [
        ("outvoted",)]


def test_one_account_cannot_form_a_quorum(gate, another, pool):
    puppets = {f"puppet-{i}": another() for i in range(6)}
    gate.register(*puppets, account="puppeteer", max_in_flight=20)
    gate.submit(20, quorum=2)

    def lie(node):
        for _ in range(20):
            puppets[node].complete(puppets[node].lease(node, 2), wrong)

    list(pool.map(lie, puppets))
    assert gate.states() == {"ready": 20}
    assert gate.value("SELECT count(DISTINCT job_id) = count(*) AND count(*) > 0 FROM fairsched.assignments")

    gate.register(*HONEST)
    run_until_finished(gate, lambda: [gate.work(node, 4) for node in HONEST])
    assert (gate.states(), wrong_results(gate)) == ({"completed": 20}, 0)


def test_a_retry_is_not_left_to_nodes_that_have_already_answered(server, gate):
    server.configure({"fairsched.max_hold": "1s"})
    gate.register("sure", "shaky")
    gate.submit(quorum=2)
    assert gate.work("sure")
    gate.fail(gate.lease("shaky"))

    wait_until(lambda: gate.work("sure") or gate.work("shaky"), "the second copy to be lent", timeout=15)
    assert gate.states() == {"completed": 1}


def test_a_node_far_ahead_of_its_checkers_still_gets_work(gate):
    jobs, batch = 10_000, 1000
    gate.register("fast", max_in_flight=batch)
    gate.register("checker")
    gate.submit(jobs, quorum=2)

    # A request passes a bounded number of copies that it may not take, so a few may come back empty.
    answered = requests = 0
    while answered < jobs:
        answered += len(gate.work("fast", batch))
        requests += 1
        assert requests <= 4 * jobs / batch
    assert gate.queue().ready == jobs

    newest = gate.submit()
    assert [lease.job_id for _ in range(5) for lease in gate.work("fast")] == newest
    assert len(gate.work("checker", 4)) == 4


@pytest.mark.parametrize("nodes", [1, 3, 10])
def test_a_poisonous_job_quarantines_nobody(gate, nodes):
    fleet = [f"node-{i}" for i in range(nodes)]
    gate.register(*fleet)
    gate.submit(max_attempts=12)
    run_until_finished(gate, lambda: [gate.fail(gate.lease(node)) for node in fleet])

    assert gate.rows("SELECT state, attempts FROM fairsched.jobs") == [("failed", 12)]
    assert gate.quarantines() == []
    assert all(gate.node(node).reputation > 48 for node in fleet)


def test_fifty_leases_lost_at_once_count_as_one_mishap(gate):
    gate.register("unplugged", "unlucky", max_in_flight=50)
    gate.submit(51, lease_duration=timedelta(milliseconds=200))
    with gate.db.transaction():
        leases = gate.lease("unlucky") + [lease for _ in range(10) for lease in gate.lease("unplugged", 5)]
    assert len(leases) == 51
    wait_until(lambda: gate.states() == {"ready": 51}, "the leases to expire")

    assert gate.quarantines() == []
    assert gate.node("unplugged").reputation == gate.node("unlucky").reputation < 50
    assert len(gate.lease("unplugged", 50)) == 50


def test_spot_checks_catch_a_node_that_lies_one_time_in_ten(gate):
    """The server's choice of jobs cannot be seeded, so this goes on until the liar has been caught."""
    trial = Trial(gate, spot_check=0.1, seed=1)

    def caught():
        trial.step()
        return gate.rows("SELECT DISTINCT node_id FROM fairsched.assignments WHERE outcome = 'outvoted'")

    assert wait_until(caught, "a lie to be outvoted", interval=0) == [("liar",)]
    assert gate.value("SELECT count(*) FROM fairsched.jobs WHERE quorum = 2 AND result <> payload") == 0
    assert gate.value("SELECT avg(quorum - 1) FROM fairsched.jobs") < 0.3

    # Without the verdict, the same completions would have raised its reputation this far.
    completed = gate.value("SELECT sum(completed)::integer FROM fairsched.node_usage WHERE node_id = 'liar'")
    gate.call("alter_queue", "default", spot_check=0)
    gate.register("twin", max_in_flight=1000)
    gate.submit(completed + 100)
    assert len(gate.work("twin", completed)) == completed
    wait_until(lambda: gate.node("liar").reputation < gate.node("twin").reputation - 10, "the verdict")
