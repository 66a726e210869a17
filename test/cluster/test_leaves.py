"""Leaves come and go, accounts are placed on them, and each may act only as itself."""

import subprocess
from collections import Counter

import psycopg
import pytest
from psycopg import errors
from psycopg.types.json import Jsonb

from harness import wait_until
from harness.cluster import PEER, join
from harness.gateway import ROLE, Gateway
from members import Member

TRACES = """SELECT (SELECT count(*) FROM pg_foreign_server) + (SELECT count(*) FROM pg_user_mapping)
                 + (SELECT count(*) FROM fairsched.nodes) + (SELECT count(*) FROM fairsched_cluster.leaves)
                 + (SELECT count(*) FROM fairsched_cluster.link)"""


def leaf_of(root, account):
    return root.value("SELECT fairsched_cluster.leaf_of(%s)", account)


def assert_refused(server, function, leaf, conninfo, sqlstate, message):
    before = server.value(TRACES)
    with pytest.raises(psycopg.Error, match=message) as raised:
        server.call(f"fairsched_cluster.{function}", leaf, conninfo)
    assert raised.value.sqlstate == sqlstate
    assert "hunter2" not in str(raised.value)
    assert server.value(TRACES) == before


def test_a_leaf_that_cannot_be_one_is_refused_and_changes_nothing(make, root, east):
    west = make("west")
    to_root, to_east, to_west = (f"{each.site.conninfo()} password=hunter2" for each in (root, east, west))
    nowhere = f"host={root.site.server.data_directory} password=hunter2"
    for function, server in (("add_leaf", root), ("join_root", west)):
        assert_refused(server, function, "west", nowhere, "08001", "cannot be reached")
        assert_refused(server, function, "west", "postgresql://me:hunter2@/db", "22023", "keyword=value")
        assert_refused(server, function, "", to_root, "22023", "1 to 48 bytes")
        assert_refused(server, function, None, to_root, "22004", "must not be null")
        assert_refused(server, function, "west", None, "22004", "must not be null")

    assert_refused(root, "add_leaf", "east", to_west, "42710", 'leaf "east" already exists')
    assert_refused(root, "add_leaf", "west", to_east, "42710", 'already leaf "east"')
    assert_refused(root, "add_leaf", "west", to_root, "55000", "is a root")
    assert_refused(root, "add_leaf", "west", west.site.server.conninfo(), "55000", "does not have this")
    assert_refused(root, "alter_leaf", "west", to_west, "42704", "does not exist")
    assert_refused(root, "join_root", "west", to_west, "55000", "a root cannot be a leaf")
    assert_refused(east, "add_leaf", "west", to_west, "55000", "a leaf cannot have leaves")
    assert_refused(east, "join_root", "west", to_root, "42710", 'already leaf "east"')
    assert_refused(west, "join_root", "east", to_root, "42710", 'another server is leaf "east"')
    assert_refused(west, "join_root", "west", to_east, "55000", "it is a leaf itself")

    west.db.execute("UPDATE pg_extension SET extversion = '0.9.0' WHERE extname = 'fairsched_cluster'")
    assert_refused(root, "add_leaf", "west", to_west, "55000", "another version.*0.9.0")
    assert_refused(west, "join_root", "west", to_root, "55000", "another version.*0.9.0")
    west.submit()
    assert_refused(west, "join_root", "west", to_root, "55000", "has jobs of its own")


def test_a_leaf_may_join_first_and_its_password_stays_in_the_user_mapping(make, root):
    east = make("east")
    password = r"it's a \ secret"
    with east.site.server.connect() as db:
        db.execute(f"CREATE ROLE keyed LOGIN IN ROLE fairsched_peer PASSWORD $${password}$$")
    rules = east.site.server.data_directory / "pg_hba.conf"
    rules.write_text(f"local all keyed scram-sha-256\n{rules.read_text()}")
    east.site.server.reload()
    jobs = root.submit()

    east.call("fairsched_cluster.join_root", "east", root.site.conninfo())
    assert_refused(root, "add_leaf", "east", f"{east.site.conninfo('keyed')} password=hunter2",
                   "08001", "password")
    root.call("fairsched_cluster.add_leaf", "east",
              psycopg.conninfo.make_conninfo(east.site.conninfo("keyed"), password=password))
    east.complete(east.lease("n"))
    root.until_state("completed", *jobs)

    assert root.value("SELECT umoptions FROM pg_user_mappings") == ["user=keyed", f"password={password}"]
    analyst = Member(root.site, root.site.server.create_role("analyst", "fairsched_analyst"))
    with analyst.db:
        assert analyst.credit() == {"n": 1}
        assert analyst.rows("SELECT state, answered FROM fairsched_cluster.leaf_status") == [("active", True)]
        assert analyst.value("SELECT jobs FROM fairsched_cluster.fairness_summary") == 1
        assert analyst.value("SELECT umoptions FROM pg_user_mappings") is None
        assert "secret" not in analyst.value("SELECT srvoptions::text FROM pg_foreign_server")


def test_a_peer_can_act_only_as_the_leaf_whose_badge_and_role_it_has(make, root, east):
    west = make("west")
    join(root.site, west.site, root.site.server.create_role("west_only", "fairsched_peer"))
    root.submit()
    east.lease("n")
    easts, wests = (leaf.value("SELECT fairsched_cluster.badge()") for leaf in (east, west))
    lease_id = east.value("SELECT lease_id FROM fairsched_cluster.borrowed")

    def complete_as(role, badge):
        with root.site.connect(role) as db:
            return db.execute("SELECT busy FROM fairsched_cluster.take_back(%s, NULL, %s, '{1}', '{1}')",
                              [Jsonb(badge), [lease_id]]).fetchall()

    with pytest.raises(errors.InsufficientPrivilege, match="belongs to another role"):
        complete_as("west_only", easts)
    with pytest.raises(errors.DuplicateObject, match="another server is leaf"):
        complete_as(PEER, {**wests, "leaf": "east"})
    assert complete_as("west_only", wests) == [(False,)]
    assert complete_as(PEER, easts) == []

    granted = """SELECT proname FROM pg_proc WHERE pronamespace = 'fairsched_cluster'::regnamespace
                 AND has_function_privilege(%s, oid, 'EXECUTE') ORDER BY 1"""
    assert {role: [row.proname for row in root.rows(granted, role)]
            for role in ("public", "fairsched_peer", "fairsched_admin")} == {
        "public": [], "fairsched_peer": ["answer", "lend", "take_back"],
        "fairsched_admin": ["fairness_between", "leaf_of", "leaf_statuses", "usage_between"]}
    assert not root.value("SELECT has_schema_privilege('fairsched_peer', 'fairsched', 'USAGE')")


def test_accounts_go_to_the_least_loaded_leaf_and_stay_there(make, root):
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="no leaf"):
        leaf_of(root, "early")
    east, west = make("east"), make("west")
    join(root.site, east.site)
    assert [leaf_of(root, account) for account in ("ann", "bob")] == ["east", "east"]
    for number in range(3):
        east.call("register_node", f"ann-{number}", account="ann")
    wait_until(lambda: root.value("SELECT extra_nodes FROM fairsched_cluster.check_ins") == 2, "the census")

    join(root.site, west.site)
    assert [leaf_of(root, f"new-{number}") for number in range(4)] == ["west"] * 4
    assert Counter(leaf_of(root, f"later-{number}") for number in range(10)) == {"east": 5, "west": 5}
    assert leaf_of(root, "ann") == "east"
    with pytest.raises(errors.InvalidParameterValue):
        leaf_of(root, "")


def test_a_removed_leaf_finishes_its_jobs_and_leaves_its_usage_on_the_root(make, root, east):
    assert leaf_of(root, "ann") == "east"
    first, second = root.submit(2)
    leases = east.lease("ann", 2)
    east.complete(leases[:1])
    west = make("west")
    join(root.site, west.site)

    root.call("fairsched_cluster.remove_leaf", "east")
    assert root.value("SELECT state FROM fairsched_cluster.leaf_status WHERE leaf = 'east'") == "draining"
    assert (leaf_of(root, "ann"), leaf_of(root, "bob")) == ("east", "west")
    (third,) = root.submit()
    assert not east.call("lease_next_job", "ann", wait="0.2s")

    east.site.link.lose_reply(b'"usage": []')
    east.complete(leases[1:])
    wait_until(lambda: not east.value("SELECT joined FROM fairsched_cluster.link"), "the leaf to leave")
    assert east.site.link.replies_lost == 1
    assert [root.job(job).state for job in (first, second, third)] == ["completed", "completed", "ready"]
    assert root.rows("SELECT leaf FROM fairsched_cluster.leaf_status") == [("west",)]
    assert leaf_of(root, "ann") == "west"
    assert root.credit() == {"ann": 2}

    join(root.site, east.site)
    assert root.credit() == {"ann": 2}
    assert root.problems() == []


def test_a_restored_leaf_cannot_act_until_it_is_put_in_the_place_of_the_original(make, root, east):
    (job,) = root.submit(lease_duration="1h")
    leases = east.lease("n")
    east.call("fairsched_cluster.join_root", "east", root.site.conninfo())
    dump = subprocess.check_output(["pg_dump", east.site.conninfo("postgres")])
    copy = make("copy", "east")
    copy.db.execute("DROP EXTENSION fairsched, plproxy CASCADE; DROP SCHEMA fairsched, fairsched_cluster")
    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", copy.site.conninfo("postgres")], input=dump,
                   stdout=subprocess.DEVNULL, check=True)
    assert_refused(copy, "join_root", "east", root.site.conninfo(), "42710", 'another server is leaf "east"')

    copy.complete(leases, lambda _: "from the copy")
    root.call("fairsched_cluster.alter_leaf", "east", copy.site.conninfo())
    root.until_state("completed", job)
    assert root.job(job).result == "from the copy"
    assert_refused(east, "join_root", "east", root.site.conninfo(), "42710", 'another server is leaf "east"')


def test_the_gateway_routes_accounts_and_moves_them_when_their_leaf_is_removed(root, east, west):
    options = ["--token-cache", "0.05", "--refresh", "0.01", "--rate", "1000"]
    for leaf in (east, west):
        options += ["--leaf", f"{leaf.site.name}={leaf.site.conninfo(ROLE)}"]

    with Gateway(root.site.server, root.site.database, *options) as gateway:
        def do_a_job(token):
            (job,) = root.submit()
            (lease,) = wait_until(lambda: gateway.call("lease", token, wait=0.2).json["leases"], "a job")
            assert gateway.call("complete", token, lease_id=lease["lease_id"], result=1).status == 200
            root.until_state("completed", job)
            gateway.call("drain", token)

        ada, bob = (gateway.sign_up(account, node="pc") for account in ("ada", "bob"))
        for token in (ada, bob):
            assert gateway.call("register", token).status == 200
            do_a_job(token)
        assert [leaf.rows("SELECT node_id FROM fairsched.nodes") for leaf in (east, west)] == [
            [("ada/pc",)], [("bob/pc",)]]

        root.call("fairsched_cluster.remove_leaf", "east")
        wait_until(lambda: gateway.call("lease", ada).status == 404, "the account to move")
        assert gateway.call("register", ada).status == 200
        do_a_job(ada)
        assert west.value("SELECT count(*) FROM fairsched.nodes") == 2
        assert gateway.call("credit", ada).json["jobs"] == 2
