"""The example gateway sends each account's nodes to its leaf."""

from harness import wait_until
from harness.gateway import ROLE, Gateway


def test_accounts_are_routed_by_leaf_of_and_move_when_their_leaf_is_removed(root, east, west):
    options = ["--token-cache", "0.05", "--refresh", "0.01", "--rate", "1000"]
    for leaf in (east, west):
        leaf.site.server.create_role(ROLE, "fairsched_node")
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
