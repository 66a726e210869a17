"""A node is blamed only for what was its own doing, and only where it applies."""

from collections import Counter
from datetime import timedelta

import pytest
from psycopg.types.json import Jsonb

from harness import wait_until

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.strategy": "first_come", "fairsched.retry_backoff": 0,
            "fairsched.lease_duration": "10min"}

FLEET = [f"n{i}" for i in range(30)]


def submit(gate, count, payload, **options):
    return [job.job_id for job in gate.call("submit_jobs", [Jsonb(payload)] * count, **options)]


def play(gate, nodes, fails=lambda node, lease: lease.payload == "bad", **options):
    """One round: every node asks for a job, and then all report.  Counts the payloads that were lent."""
    held = [(node, lease) for node in nodes for lease in gate.lease(node, **options)]
    for node, lease in held:
        (gate.fail if fails(node, lease) else gate.complete)([lease])
    return Counter(lease.payload for _, lease in held)


def play_out(gate, nodes, **options):
    """Returns the number of rounds until nothing was lent."""
    return next(rounds for rounds in range(2000) if not play(gate, nodes, **options))


def failing(gate):
    return gate.rows("SELECT queue, project FROM fairsched.failing_projects WHERE ended_at IS NULL")


def events(gate):
    return [event.kind for event in gate.rows("""SELECT kind FROM fairsched.events WHERE actor IS NULL
                                                 ORDER BY event_id""")]


def assert_unharmed(gate, nodes):
    for node in map(gate.node, nodes):
        assert node.health == "healthy" and node.reputation > 48, node


def explain(gate, node, queue="default"):
    return gate.call("explain_lease", node, queue)[0]


def claim(gate, node):
    (lease,) = gate.lease(node)
    assert gate.call("fail_job", lease.lease_id, "bad input", permanent=True) == [(True,)]
    return lease.job_id


def state(gate, job):
    return gate.value("SELECT state FROM fairsched.jobs WHERE job_id = %s", job)


def make_failing(gate, nodes="abc"):
    gate.register(*nodes)
    submit(gate, 50, "bad")
    play(gate, nodes)
    assert failing(gate) == [("default", "default")]


@pytest.mark.parametrize("at_once", [True, False], ids=["together", "in turn"])
def test_a_bad_batch_leaves_another_project_its_throughput(gate, at_once):
    gate.register(*FLEET)
    gate.call("create_project", "broken")
    gate.call("create_project", "sound")
    submit(gate, 2000, "bad", project="broken")
    submit(gate, 1200, "good", project="sound")

    lent = Counter()
    for nodes in 20 * ([FLEET] if at_once else [[node] for node in FLEET]):
        lent += play(gate, nodes)
    assert lent["good"] >= 0.9 * 20 * len(FLEET) and lent["bad"] > 0
    assert failing(gate) == [("default", "broken")]
    assert events(gate) == ["project_failing"]
    assert_unharmed(gate, FLEET)


def test_a_bad_batch_leaves_the_nodes_to_another_queue(gate):
    gate.register(*FLEET)
    gate.call("create_queue", "other")
    submit(gate, 2000, "bad")
    submit(gate, 1200, "good", queue="other")
    lent = sum((play(gate, FLEET, queues=["default", "other"]) for _ in range(40)), Counter())
    assert lent["good"] >= 0.9 * 40 * len(FLEET)
    assert_unharmed(gate, FLEET)


def test_good_jobs_behind_bad_ones_are_reached(gate):
    gate.register(*FLEET)
    submit(gate, 100, "bad")
    submit(gate, 50, "good")
    assert play_out(gate, FLEET) < 300
    assert gate.states() == {"failed": 100, "completed": 50}
    assert_unharmed(gate, FLEET)

    submit(gate, 10, "good")
    play_out(gate, FLEET)
    assert events(gate)[-2:] == ["project_failing", "project_recovered"]
    assert gate.rows("SELECT * FROM fairsched.failing_projects") == []


def test_a_failing_project_is_lent_a_few_jobs_at_a_time(gate):
    make_failing(gate)
    held = gate.lease("a", 4) + gate.lease("b", 4)
    assert len(held) == 2
    assert 'project "default" is failing' in explain(gate, "c").detail
    with gate.db.transaction():
        assert gate.lease("c") == [] and gate.value("SELECT pg_current_xact_id_if_assigned()") is None
    gate.call("release_job", held[0].lease_id)
    assert len(gate.lease("c", 4)) == 1


def test_what_led_up_to_it_is_taken_back_and_nothing_else(gate):
    gate.register("early", "b", "c")
    gate.call("create_queue", "other")
    submit(gate, 2, "bad", queue="other", max_attempts=1)
    submit(gate, 50, "bad", max_attempts=1)
    play_out(gate, ["early"], queues=["other"])
    deserved = gate.node("early").reputation
    play_out(gate, ["early"])
    assert gate.node("early").health == "quarantined"

    play(gate, "bc")
    assert events(gate) == ["quarantine", "project_failing", "pardon"]
    assert gate.rows("SELECT strikes, quarantines FROM fairsched.nodes WHERE node_id = 'early'") == [(2, 0)]
    assert gate.node("early").health == "healthy"
    assert gate.node("early").reputation == pytest.approx(deserved) != 50


def test_expiries_count_for_the_project_too(gate):
    gate.register(*"abc")
    submit(gate, 3, "deadly", lease_duration=timedelta(milliseconds=1))
    for node in "abc":
        gate.lease(node)
    wait_until(lambda: gate.call("sweep") and failing(gate))
    assert [gate.node(node).reputation for node in "abc"] == pytest.approx([50] * 3)


def test_a_tenth_of_a_large_fleet_may_vanish_at_once(gate):
    gate.value("SELECT count(fairsched.register_node(i::text)) FROM generate_series(1, 1000) i")
    submit(gate, 900, "good")
    submit(gate, 100, "good", lease_duration=timedelta(milliseconds=1))
    assert gate.value("SELECT count(*) FROM fairsched.nodes, fairsched.lease_next_job(node_id)") == 1000

    def reclaimed():
        gate.call("sweep")
        return gate.value("SELECT count(*) FROM fairsched.open_leases") == 900

    wait_until(reclaimed)
    assert events(gate) == [] and failing(gate) == []
    assert gate.value("SELECT count(*) FROM fairsched.nodes WHERE strikes = 1") == 100


def test_a_minority_that_fails_first_and_again_does_not_limit_a_large_fleet(gate):
    gate.register(*"abc")
    submit(gate, 1000, "good", max_attempts=1)
    play(gate, "abc", fails=lambda node, lease: True)
    assert failing(gate) != []

    gate.value("SELECT count(fairsched.register_node(i::text)) FROM generate_series(1, 500) i")
    assert gate.value("""SELECT count(*) FROM generate_series(1, 500) i,
                                              fairsched.lease_next_job(i::text)""") == 500
    gate.value("""SELECT count(fairsched.fail_job(lease_id))
                  FROM generate_series(1, 50) i, fairsched.held_leases(i::text)""")
    assert gate.value("SELECT count(*) FROM fairsched.nodes WHERE strikes = 1") == 50
    assert len(gate.lease("1", 4)) == 4


def test_every_account_of_64_has_its_say(gate):
    nodes = [str(i) for i in range(64)]
    gate.register(*nodes)
    submit(gate, 200, "good", max_attempts=1)
    play(gate, nodes, fails=lambda node, lease: node in nodes[31:])
    assert failing(gate) != []
    assert [node for node in nodes if gate.lease(node)][:31] == nodes[:31]


def test_a_pardon_waits_for_no_transaction(gate, another):
    gate.register(*"abc")
    submit(gate, 50, "bad", max_attempts=1)
    play(gate, "ab")
    busy = another()
    gate.db.execute("SET statement_timeout = '20s'")
    with busy.db.transaction():
        busy.lease("a")
        play(gate, "c")
        assert gate.node("a").reputation < 50 == pytest.approx(gate.node("b").reputation)
    gate.call("sweep")
    assert gate.node("a").reputation == pytest.approx(50)


def test_a_finding_that_is_rolled_back_is_recorded_by_the_next_failure(gate, another):
    gate.register(*"abc")
    submit(gate, 50, "bad", max_attempts=1)
    play(gate, "ab")
    first = another()
    gate.db.execute("SET statement_timeout = '20s'")
    with first.db.transaction(force_rollback=True):
        play(first, "c")
        play(gate, "a")
        assert failing(gate) == []
    play(gate, "b")
    assert events(gate) == ["project_failing"]
    assert_unharmed(gate, "abc")


def test_the_table_outlasts_shared_memory(gate):
    gate.register("a")
    gate.db.execute("INSERT INTO fairsched.failing_projects VALUES ('default', 0, 'default', now(), NULL)")
    gate.call("sweep")
    assert failing(gate) != []
    gate.submit()
    gate.work("a")
    assert failing(gate) == [] and events(gate) == ["project_recovered"]


@pytest.mark.parametrize("nodes, jobs", [("ab", 4), ("abcde", 1)], ids=["two accounts", "one job"])
def test_too_little_evidence_convicts_no_project(gate, nodes, jobs):
    gate.register(*nodes)
    submit(gate, jobs, "bad")
    play_out(gate, nodes)
    assert "project_failing" not in events(gate)


def test_many_nodes_of_one_account_have_one_voice(gate):
    gate.register(*FLEET[:5], account="one")
    submit(gate, 100, "bad")
    play_out(gate, FLEET[:5])
    assert events(gate) == ["quarantine"] * 5


@pytest.mark.parametrize("projects", [1, 8])
def test_a_node_that_fails_everything_is_shut_out(gate, projects):
    gate.register("broken", *"abc")
    for i in range(projects):
        gate.call("create_project", f"p{i}")
        submit(gate, 200 // projects, "good", project=f"p{i}")
    play(gate, ["broken", *"abc"])
    for _ in range(30):
        play(gate, ["broken", *"abc"], fails=lambda node, lease: node == "broken")
    assert gate.node("broken").health == "quarantined"
    assert gate.value("SELECT count(*) FROM fairsched.assignments WHERE outcome = 'failed'") <= 20


@pytest.mark.parametrize("first", [True, False], ids=["before the others ask", "while they are busy"])
def test_three_accounts_cannot_stall_a_project(gate, first):
    saboteurs, honest = FLEET[:3], FLEET[3:]
    gate.register(*FLEET)
    submit(gate, 300, "good")
    if first:
        play(gate, saboteurs, fails=lambda node, lease: True)
        assert failing(gate) != []

    held = [lease for node in honest for lease in gate.lease(node)]
    assert len(held) == len(honest)
    assert play_out(gate, saboteurs, fails=lambda node, lease: True) <= 5
    gate.complete(held)
    assert play_out(gate, FLEET, fails=lambda node, lease: node in saboteurs) == 11
    assert gate.states() == {"completed": 300} and failing(gate) == []
    assert {gate.node(node).health for node in saboteurs} == {"quarantined"}


def fail_one_and_complete_the_other(gate, rounds, others=()):
    """Returns how many jobs the node "picky" was lent of each kind."""
    lent = Counter()
    for _ in range(rounds):
        play(gate, others, queues=["hard"])
        for queue in "hard", "default":
            lent += play(gate, ["picky"], fails=lambda node, lease: lease.payload == "hard", queues=[queue])
    return lent


@pytest.fixture
def two_queues(gate):
    gate.register("picky", "able")
    gate.call("create_queue", "hard")
    submit(gate, 300, "hard", queue="hard")
    submit(gate, 200, "easy")


@pytest.mark.parametrize("others, wasted", [(["able"], 5), ([], 15)], ids=["others complete it", "alone"])
def test_a_node_is_kept_from_the_one_queue_that_it_fails(gate, two_queues, others, wasted):
    gate.db.execute("SET fairsched.max_attempts = 1")
    assert fail_one_and_complete_the_other(gate, 100, others) == {"hard": wasted, "easy": 100}
    assert gate.node("picky").health == "healthy" and events(gate) == ["exclusion"]

    until = gate.value("SELECT kept_until::text FROM fairsched.node_troubles")
    explanation = explain(gate, "picky", "hard")
    assert explanation.reason == "not_eligible"
    assert 'project "default"' in explanation.detail and until[:19] in explanation.detail

    gate.call("enable_node", "picky")
    assert explain(gate, "picky", "hard").would_lease


def test_a_node_is_kept_from_one_project_of_a_queue(gate):
    gate.register("picky", "able")
    for project in "hard", "easy":
        gate.call("create_project", project)
        submit(gate, 200, project, project=project)
    lent = Counter()
    for _ in range(50):
        play(gate, ["able"], max_jobs=2)
        lent += play(gate, ["picky"], fails=lambda node, lease: lease.payload == "hard", max_jobs=2)
    assert lent["hard"] <= 20 and lent["easy"] >= 80


def test_a_run_of_failures_in_one_project_is_no_quarantine_for_a_node_that_works_in_another(gate):
    gate.register("picky", "able")
    gate.call("create_project", "hard")
    gate.submit()
    gate.work("picky")
    submit(gate, 50, "hard", project="hard")
    gate.work("able")
    assert play_out(gate, ["picky"], fails=lambda node, lease: True) == 5
    assert gate.node("picky").health == "healthy" and events(gate) == ["exclusion"]


def test_each_exclusion_is_twice_as_long_until_the_node_succeeds_there(gate, two_queues):
    def serve_time():
        gate.db.execute("UPDATE fairsched.node_troubles SET kept_until = clock_timestamp()")

    for _ in range(3):
        fail_one_and_complete_the_other(gate, 6, ["able"])
        length = gate.value("SELECT kept_until - failed_at FROM fairsched.node_troubles")
        serve_time()
    assert length == timedelta(minutes=4)
    assert gate.value("SELECT count(*) FROM fairsched.assignments WHERE outcome = 'failed'") == 7

    assert len(gate.work("picky", 3, queues=["hard"])) == 3
    assert gate.rows("SELECT * FROM fairsched.node_troubles") == []
    assert gate.value("SELECT max(troubled_until) FROM fairsched.nodes") is None


def test_unregistering_sheds_no_exclusion(gate, two_queues):
    fail_one_and_complete_the_other(gate, 6, ["able"])
    gate.call("unregister_node", "picky")
    gate.register("picky")
    assert gate.lease("picky", queues=["hard"]) == []


def test_a_deadly_job_does_not_use_up_its_neighbours(gate):
    gate.db.execute("SET fairsched.max_expiries = 6")
    gate.register(*FLEET)
    short = timedelta(milliseconds=1)
    (deadly,) = submit(gate, 1, "deadly", lease_duration=short)
    submit(gate, 7, "good", lease_duration=short)
    for node in FLEET:
        leases = gate.lease(node, 4)
        if deadly not in [lease.job_id for lease in leases]:
            gate.complete(leases)
        wait_until(lambda: gate.call("sweep") and not gate.node(node).in_flight)
    assert gate.states() == {"failed": 1, "completed": 7} and state(gate, deadly) == "failed"
    assert gate.value("SELECT max(attempts) FROM fairsched.jobs WHERE job_id <> %s", deadly) == 3


def test_two_accounts_make_a_failure_permanent_and_nobody_pays(gate):
    gate.register("a1", "a2", account="a")
    gate.register("b")
    assert gate.lease("b") == []
    gate.submit()
    job = claim(gate, "a1")
    assert state(gate, job) == "ready" and gate.lease("a1") == gate.lease("a2") == []
    claim(gate, "b")
    assert gate.rows("SELECT state, attempts, error FROM fairsched.jobs") == [("failed", 2, "bad input")]
    assert gate.rows("SELECT DISTINCT reputation, strikes FROM fairsched.nodes") == [(50, 0)]

    gate.call("retry_job", job)
    gate.work("a2")
    assert gate.node("a1").reputation == 50


def test_one_account_is_enough_if_no_other_is_about(gate):
    gate.register("a1", "a2", account="a")
    assert gate.lease("a2") == []
    gate.submit(8)
    assert {state(gate, claim(gate, "a1")) for _ in range(8)} == {"failed"}
    assert gate.node("a1").reputation == 50


def test_a_claim_on_a_locked_job_is_not_lost(gate, another):
    gate.register("a")
    (job,) = gate.submit()
    holder = another()
    with holder.db.transaction():
        holder.rows("SELECT job_id FROM fairsched.job_records FOR UPDATE")
        claim(gate, "a")
    gate.call("sweep")
    assert state(gate, job) == "failed"


@pytest.mark.parametrize("quorum", [1, 2])
def test_a_claim_that_is_disproved_is_a_failure(gate, quorum):
    gate.register(*"abc")
    assert gate.lease("b") == []
    gate.submit(quorum=quorum)
    job = claim(gate, "a")
    play(gate, "bc")
    assert state(gate, job) == "completed"
    assert gate.rows("SELECT reputation, strikes FROM fairsched.nodes WHERE node_id = 'a'") == [(48.5, 1)]


def test_claims_are_no_free_way_to_discard_jobs(gate):
    gate.register("a", "b", "honest")
    gate.submit(100)
    gate.work("honest")
    for _ in range(30):
        for lease in gate.lease("a") + gate.lease("b"):
            gate.call("fail_job", lease.lease_id, permanent=True)
    assert gate.quarantines() == ["a", "b"]
    assert gate.states()["failed"] <= 5


def test_an_answer_is_not_charged_with_the_failures_of_others(gate):
    gate.register("a", "b")
    gate.submit(quorum=2, max_attempts=1)
    gate.work("a")
    gate.fail(gate.lease("b"))
    assert gate.states() == {"failed": 1}
    assert gate.rows("SELECT node_id, failed FROM fairsched.node_usage ORDER BY 1") == [("a", 0), ("b", 1)]
