"""A node can do through the gateway all that it can do in SQL."""

import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from harness import wait_until

SETTINGS = {"fairsched.strategy": "first_come", "fairsched.max_wait": "1min"}
OPTIONS = ("--pool", "4", "--max-wait", "60")
EXACT = ('{"big": 9007199254740993, "fine": 0.1000000000000000000000001, "kept": 1.50, "empty": [], '
         '"text": "\\"é\U0001F600%s\\\\", "long": ' + "7" * 5000 + "}")


@pytest.fixture(scope="module")
def database(server):
    server.create_role("gateway")  # without the statement_timeout that schema.sql would give it
    return server.create_database()


def submit(db, payload="1", options=""):
    return db.execute(f"SELECT fairsched.submit_job(%s::jsonb{options})", [payload]).fetchone()[0]


def job(db, job_id, columns="state"):
    return db.execute(f"SELECT {columns} FROM fairsched.jobs WHERE job_id = %s", [job_id]).fetchone()


def lease(gateway, token, **fields):
    [lease] = gateway.call("lease", token, **fields).json["leases"]
    return lease["lease_id"]


def send(gateway, name, token, text):
    return gateway.request("POST", f"/v1/{name}", text.encode(), {"Authorization": f"Bearer {token}"})


def exactly(text):
    return json.loads(text, parse_int=Decimal, parse_float=str)


def waiting_calls(db):
    return db.execute("""SELECT count(*) FROM pg_stat_activity
                         WHERE usename = 'gateway' AND wait_event_type = 'Extension'""").fetchone()[0]


def test_a_job_from_lease_to_credit(gateway, db):
    token = gateway.sign_up("ada", node="laptop")
    assert gateway.call("lease", token).status == 404
    assert gateway.call("register", token, capacity=2, slots=3).json == {"account": "ada",
                                                                         "node_id": "ada/laptop"}
    assert db.execute("SELECT node_id, account, capacity, max_in_flight FROM fairsched.node_status"
                      ).fetchall() == [("ada/laptop", "ada", 2, 3)]

    job_id = submit(db, '{"n": 12}', ", cost => 2.5, stream => 'squares'")
    [granted] = gateway.call("lease", token, max_jobs=3).json["leases"]
    lease_id = granted["lease_id"]
    assert granted == {"lease_id": lease_id, "job_id": job_id, "queue": "default", "payload": {"n": 12},
                       "cost": 2.5, "stream": "squares", "stream_index": 0, "attempt": 1,
                       "deadline": granted["deadline"], "lease_duration": 30}
    assert gateway.call("held", token).json == {"leases": [granted]}
    assert gateway.call("heartbeat", token, lease_ids=[lease_id]).json == {"lease_ids": [lease_id]}
    assert gateway.call("heartbeat", token, lease_ids=[]).json == {"lease_ids": []}

    assert gateway.call("complete", token, lease_id=lease_id, result=144).json == {"accepted": True}
    assert job(db, job_id, "state, result") == ("completed", 144)
    assert gateway.call("heartbeat", token).json == {"lease_ids": []}

    credit = wait_until(lambda: (reply := gateway.call("credit", token).json)["jobs"] and reply)
    assert (credit["jobs"], credit["cost"], credit["rank"]) == (1, 2.5, 1)
    assert credit["leaders"][0] == {"account": "ada", "jobs": 1, "cost": 2.5, "rank": 1}
    db.execute("SELECT fairsched.disable_account('ada')")
    wait_until(lambda: "ada" not in str(gateway.call("credit", token).json["leaders"]), "ada to be unlisted")


def test_json_passes_through_exactly(gateway, db, volunteer):
    token, job_id = volunteer(), submit(db, EXACT)
    [granted] = exactly(gateway.call("lease", token).body)["leases"]
    assert granted["payload"] == exactly(EXACT)
    send(gateway, "complete", token, f'{{"lease_id": "{granted["lease_id"]}", "result": {EXACT}}}')
    assert job(db, job_id, "result::text = payload::text") == (True,)


def test_a_null_result_differs_from_none(gateway, db, volunteer):
    token = volunteer()
    for fields, stored in (({}, None), ({"result": None}, "null")):
        job_id = submit(db)
        gateway.call("complete", token, lease_id=lease(gateway, token), **fields)
        assert job(db, job_id, "state, result::text") == ("completed", stored)


def test_a_checkpoint_reaches_the_next_holder(gateway, db, volunteer):
    first, second, job_id = volunteer(), volunteer(), submit(db)
    lease_id = lease(gateway, first)
    saved = send(gateway, "progress", first, f'{{"lease_id": "{lease_id}", "checkpoint": {EXACT}}}')
    assert saved.json == {"accepted": True}
    assert gateway.call("release", first, lease_id=lease_id, progress=0.5, checkpoint=None).json["accepted"]
    assert job(db, job_id) == ("ready",)
    assert set(gateway.call("details", first, lease_id=lease_id).json.values()) == {None}
    assert gateway.call("progress", first, lease_id=lease_id, progress=1).json == {"accepted": False}

    details = exactly(gateway.call("details", second, lease_id=lease(gateway, second)).body)
    assert details["checkpoint"] == exactly(EXACT)
    assert (details["project"], details["progress"]) == ("default", "0.5")


@pytest.mark.parametrize("permanent, failed", [(None, False), (True, True)])
def test_a_failure_is_recorded_whatever_its_text(gateway, db, volunteer, permanent, failed):
    db.execute("SELECT fairsched.create_queue(%s)", [f"alone_{failed}"])
    token, job_id = volunteer(), submit(db, "1", f", 'alone_{failed}'")
    lease_id = lease(gateway, token, queues=[f"alone_{failed}"])
    reply = gateway.call("fail", token, lease_id=lease_id, error="a\0b\ud800", permanent=permanent)
    assert reply.json == {"accepted": True}
    assert job(db, job_id, "state = 'failed', error") == (failed, "a\ufffdb\ufffd")


def test_a_refusal_says_why_and_when_to_ask_again(gateway, db, volunteer):
    token = volunteer(slots=1)

    def refusal(**fields):
        reply = gateway.call("lease", token, **fields).json
        assert reply["leases"] == []
        return reply["reason"], reply["retry_after"]

    assert refusal()[0] == refusal(queues=["default"])[0] == "no_jobs"
    assert refusal(wait=1.01) == ("no_jobs", 0)
    gateway.call("heartbeat", token, healthy=False)
    assert refusal()[0] == "unhealthy"
    gateway.call("heartbeat", token, healthy=True)
    gateway.call("drain", token)
    reason, retry_after = refusal()
    assert reason == "draining" and 1 < retry_after <= 15
    gateway.call("unregister", token)
    assert db.execute("SELECT FROM fairsched.nodes").rowcount == 0


def test_long_polls_leave_half_of_the_pool_for_results(gateway, db, volunteer):
    worker, job_id = volunteer(), submit(db)
    lease_id = lease(gateway, worker)
    pollers = [volunteer() for _ in range(12)]
    with ThreadPoolExecutor(len(pollers)) as threads:
        polls = [threads.submit(gateway.call, "lease", token, wait=60) for token in pollers]
        wait_until(lambda: sum(poll.done() for poll in polls) >= 10, "ten to be answered without waiting")
        assert waiting_calls(db) <= 2
        assert gateway.call("complete", worker, lease_id=lease_id).json == {"accepted": True}
        assert job(db, job_id) == ("completed",)
        submit(db), submit(db)
    assert [poll.result().status for poll in polls] == [200] * 12
    assert sum(len(poll.result().json["leases"]) for poll in polls) == 2


def test_a_job_goes_back_if_its_caller_left_during_the_wait(gateway, db, volunteer):
    connection = gateway.connect()
    connection.request("POST", "/v1/lease", b'{"wait": 60}', {"Authorization": f"Bearer {volunteer()}"})
    wait_until(lambda: waiting_calls(db), "the call to wait")
    connection.close()
    gateway.request("GET", "/about")  # by now it has seen the connection close
    job_id = submit(db)
    outcomes = "SELECT outcome::text FROM fairsched.assignments WHERE job_id = %s"
    wait_until(lambda: db.execute(outcomes, [job_id]).fetchall() == [("released",)], "the release")


def test_the_last_program_to_register_has_the_node(gateway, db, volunteer):
    old, new = {"Fairsched-Instance": "old"}, {"Fairsched-Instance": "new"}
    token, _ = volunteer(headers=old), submit(db)
    lease_id = lease(gateway, token, headers=old)
    with ThreadPoolExecutor(1) as threads:
        poll = threads.submit(gateway.call, "lease", token, old, wait=60)
        wait_until(lambda: waiting_calls(db), "the call to wait")
        gateway.call("register", token, new)
        late_job = submit(db)
    assert (poll.result().status, job(db, late_job)) == (409, ("ready",))

    assert gateway.call("release", token, old, lease_id=lease_id).json["error"] == "replaced"
    assert gateway.call("drain", token).status == 409
    assert gateway.call("heartbeat", token, new).json == {"lease_ids": [lease_id]}


def test_two_machines_of_one_account_are_two_nodes(gateway, db):
    first = gateway.sign_up("grace", node="desk")
    second = gateway.call("token", first, node="phone").json["token"]
    assert gateway.call("token", first, node="phone").json["error"] == "name_taken"
    for token in first, second:
        gateway.call("register", token)
    submit(db)
    lease(gateway, first)
    assert gateway.call("held", second).json == {"leases": []}
    assert db.execute("SELECT node_id, account FROM fairsched.nodes ORDER BY 1").fetchall() == [
        ("grace/desk", "grace"), ("grace/phone", "grace")]
