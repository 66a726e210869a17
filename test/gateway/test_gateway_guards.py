"""The gateway refuses what it should, with the documented status, and goes on serving."""

import gzip
import hashlib
import re
import subprocess
import sys

import psycopg
import pytest

from harness import CHECKOUT, wait_until
from harness.gateway import DIRECTORY, Gateway

SETTINGS = {"fairsched.strategy": "first_come", "fairsched.max_payload_size": "1kB"}
OPTIONS = ("--max-body", "20000", "--tokens", "2", "--token-cache", "0.01")
NO_LEASE = "00000000-0000-4000-8000-000000000000"
CALLS = re.findall(r"^\| `(\w+)` \|", (CHECKOUT / "docs" / "gateway.md").read_text().split("## HTTP API")[1],
                   re.MULTILINE)


def send(gateway, name, token, body, **headers):
    return gateway.request("POST", f"/v1/{name}", body, {"Authorization": f"Bearer {token}", **headers})


@pytest.fixture(scope="module")
def strict(server, database):
    """Its buckets refill too slowly for a test to see: an account or an address has one request."""
    with Gateway(server, database, "--rate", "0.001", "--invitations", "--proxy", "127.0.0.1") as gateway:
        yield gateway


def behind_proxy(addresses):
    return {"X-Forwarded-For": addresses}


def test_it_listens_on_loopback_and_shows_no_report_unless_told(gateway):
    assert gateway.url.startswith("http://127.0.0.1:")
    for path in "/report", "/schema.sql", "/gallery/x":
        assert gateway.request("GET", path).status == 404


def test_every_call_but_signup_needs_a_good_token(gateway):
    assert len(CALLS) == 14
    for name in set(CALLS) - {"signup"}:
        for token in None, "short", "0" * 64, "é":
            reply = gateway.call(name, token)
            assert (reply.status, reply.json["error"]) == (401, "bad_token"), name


def test_a_token_is_stored_only_as_a_hash_and_can_be_revoked(gateway, db, connect):
    token = gateway.sign_up("hashed")
    [(row, stored)] = db.execute("SELECT t::text, token_hash FROM gateway.tokens t WHERE account = 'hashed'")
    assert token not in row and stored == hashlib.sha256(token.encode()).digest()
    for statement in "TABLE gateway.tokens", "SELECT gateway.invite()", "TABLE fairsched.node_usage":
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connect("gateway").execute(statement)

    assert gateway.call("register", token).status == 200
    db.execute("DELETE FROM gateway.tokens WHERE account = 'hashed'")
    wait_until(lambda: gateway.call("held", token).status == 401, "the token to be forgotten")


def test_a_caller_cannot_choose_its_node_account_or_labels(gateway, db, volunteer):
    token = volunteer()
    db.execute("""SELECT fairsched.create_queue('secret', requires => '{"trusted": true}'),
                         fairsched.submit_job('1', 'secret')""")
    for field in {"account": "ada"}, {"node_id": "ada/pc"}, {"labels": {"trusted": True}}:
        assert gateway.call("register", token, **field).status == 400
    assert gateway.call("lease", token, queues=["secret"]).json["reason"] == "not_eligible"

    [(invitation,)] = db.execute("""SELECT gateway.invite(labels => '{"trusted": true}')""")
    trusted = gateway.sign_up("trusted", invitation=invitation)
    gateway.call("register", trusted)
    assert len(gateway.call("lease", trusted).json["leases"]) == 1


def test_a_name_is_taken_once(gateway, db):
    db.execute("SELECT fairsched.register_node('direct', account => 'institute')")
    gateway.sign_up("Zoë'); --")
    for name in "zoë'); --", " Zoe\u0308');  -- ", "institute":
        assert gateway.call("signup", account=name).json["error"] == "name_taken"
    for name in "", " ", "a/b", "x" * 31, "a\u202eb", "a\u200bb", 7, None:
        assert gateway.call("signup", account=name).status == 400, name
    longest = gateway.sign_up("\U0001F600" * 30, node="\U0001F600" * 30)
    assert gateway.call("register", longest).status == 200


def test_an_account_has_limits(gateway, db):
    first = gateway.sign_up("many")
    second = gateway.call("token", first).json["token"]
    assert gateway.call("token", first).status == 403
    db.execute("SELECT fairsched.alter_account('many', max_nodes => 1)")
    assert [gateway.call("register", token).status for token in (first, second)] == [200, 403]


def test_malformed_requests_get_400(gateway, volunteer):
    token = volunteer()
    result = ('{"lease_id": "%s", "result": ' % NO_LEASE).encode()
    for body in (b"{", b"[]", b"{}", b"\xff", b'{"lease_id": 1}', b'{"lease_id": "x"}', b'{"\\ud800": 1}',
                 result + b"NaN}", result + b'"\\u0000"}', result + b'"\\ud800"}', result + b"1e999999}",
                 result + b"1e99999999999999999999}", result + b"[" * 9000 + b"]" * 9000 + b"}"):
        reply = send(gateway, "complete", token, body)
        assert (reply.status, reply.json["error"]) == (400, "bad_request"), body[:80]
    for fields in ({"max_jobs": 0}, {"max_jobs": 1.5}, {"max_jobs": True}, {"max_jobs": 2**31}, {"wait": -1},
                   {"wait": "1"}, {"queues": "default"}, {"queues": []}, {"queues": [None]}):
        assert gateway.call("lease", token, **fields).status == 400, fields
    assert send(gateway, "held", token, gzip.compress(b"{}"), **{"Content-Encoding": "gzip"}).status == 400
    assert gateway.call("register", token, capacity=0).json["sqlstate"] == "22023"
    assert gateway.call("lease", token, queues=["nowhere"]).status == 404
    assert gateway.call("nothing", token).json["error"] == "not_found"


def test_an_oversized_body_gets_413_and_the_lease_goes_on(gateway, db, volunteer):
    token = volunteer()
    db.execute("SELECT fairsched.submit_job('1')")
    [lease] = gateway.call("lease", token).json["leases"]
    assert send(gateway, "held", token, b"{}".ljust(20000)).status == 200
    assert send(gateway, "held", token, b"{}".ljust(20001)).status == 413
    assert send(gateway, "held", token, iter([b"{}".ljust(10000), b" " * 10001])).status == 413
    over_the_servers = gateway.call("complete", token, lease_id=lease["lease_id"], result="x" * 2000)
    assert (over_the_servers.status, over_the_servers.json["sqlstate"]) == (413, "54000")
    assert gateway.call("complete", token, lease_id=lease["lease_id"]).json == {"accepted": True}


def test_invitations_can_be_required(strict, db):
    [(twice, old)] = db.execute("SELECT gateway.invite(uses => 2), gateway.invite(valid_for => '-1s')")
    attempts = [("a", None), ("a", "wrong"), ("a", old), ("a", twice), *((name, twice) for name in "abc")]
    replies = [strict.call("signup", None, behind_proxy(f"192.0.2.{n}"), account=name, invitation=code)
               for n, (name, code) in enumerate(attempts)]
    assert [reply.status for reply in replies] == [403, 403, 403, 200, 409, 200, 403]


def test_an_account_is_limited_whatever_its_token_or_address(gateway, strict, volunteer):
    first, other = volunteer(), volunteer()
    second = gateway.call("token", first).json["token"]
    assert strict.call("held", first, behind_proxy("198.51.100.1")).status == 200
    reply = strict.call("held", second, behind_proxy("198.51.100.2"))
    assert (reply.status, reply.json["error"]) == (429, "too_many_requests")
    assert 0 < int(reply.headers["Retry-After"]) <= 1000
    assert strict.call("held", other, behind_proxy("198.51.100.1")).status == 200


def test_strangers_are_limited_by_the_address_that_the_proxy_saw(strict):
    def status(addresses):
        return strict.call("held", "0" * 64, behind_proxy(addresses)).status

    assert [status("203.0.113.1"), status("203.0.113.1"), status("203.0.113.2")] == [401, 429, 401]
    assert status("203.0.113.3, 203.0.113.1") == status("::ffff:203.0.113.1") == 429
    assert [status("2001:db8::1"), status("2001:db8::2"), status("2001:db8:1::1")] == [401, 429, 401]
    assert strict.request("GET", "/", None, behind_proxy("203.0.113.1")).status == 429


def test_sign_ups_are_limited_and_no_proxy_is_believed_unless_named(server, database):
    with Gateway(server, database, "--sign-ups", "2") as gateway:
        statuses = [gateway.call("signup", None, behind_proxy(f"192.0.2.{n}"), account=name).status
                    for n, name in enumerate(["one", "one", "two", "three"])]
    assert statuses == [200, 409, 200, 429]


def test_it_answers_503_while_the_database_is_down_and_then_goes_on(gateway, server, database, db, volunteer):
    token = volunteer()
    db.execute("SELECT fairsched.submit_job('1')")
    [lease] = gateway.call("lease", token).json["leases"]
    server.stop("immediate")
    try:
        for _ in "a connection that broke", "no connection":
            reply = gateway.call("complete", token, lease_id=lease["lease_id"])
            assert (reply.status, reply.headers["Retry-After"]) == (503, "2")
        assert gateway.request("GET", "/about").status == 200
    finally:
        server.start()
    wait_until(lambda: gateway.call("held", token).status == 200, "the gateway to reconnect")
    assert gateway.call("complete", token, lease_id=lease["lease_id"]).json == {"accepted": True}
    assert token not in gateway.log() and lease["lease_id"] not in gateway.log()


def test_a_database_without_the_schema_is_explained(server):
    run = subprocess.run([sys.executable, "-B", DIRECTORY / "gateway.py", "--port=0", "-d",
                          server.conninfo()], capture_output=True, text=True, timeout=120)
    assert run.returncode == 1 and "needs schema.sql" in run.stderr
