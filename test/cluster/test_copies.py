"""A promoted standby takes the place of a root or a leaf.  A copied database does not."""

import contextlib
import subprocess

import psycopg
import pytest

from harness.cluster import Site, join
from members import Member

THREE_SERVERS = True
SERVERS = "SELECT (SELECT count(*) FROM pg_foreign_server) + (SELECT count(*) FROM pg_user_mapping)"


@contextlib.contextmanager
def promoted(member, standby):
    """Crashes the member's server.  The standby lacks whatever was committed after its backup."""
    member.site.server.stop("immediate")
    try:
        standby.start()
        with standby.connect() as db:
            assert db.execute("SELECT pg_promote(wait_seconds => 120)").fetchone() == (True,)
        with contextlib.closing(Member(Site(member.site.name, standby, member.site.database))) as successor:
            yield successor
    finally:
        standby.remove()
        member.restart()


def test_a_leafs_standby_takes_over_though_it_lags(root, east):
    done, running = root.submit(2, lease_duration="1h")
    leases = {lease.job_id: lease for lease in east.lease("n", 2)}
    standby = east.site.server.make_standby()
    east.complete([leases[done]], lambda _: "first")
    root.until_state("completed", done)
    (unknown,) = root.submit(lease_duration="1h")
    east.lease("n")

    with promoted(east, standby) as successor:
        root.call("fairsched_cluster.alter_leaf", "east", successor.site.conninfo())
        successor.complete([leases[running]])
        successor.until_state("cancelled", done)
        successor.complete(successor.lease("n"))
        root.until_state("completed", done, running, unknown)
        successor.until_holding(0)
        assert (root.job(done).result, root.job(unknown).attempts) == ("first", 1)
        assert root.credit() == {"n": 2}  # that for the first job was lost with its commit
        assert root.problems() == successor.problems() == []


def test_a_roots_standby_takes_over_though_it_lags(root, east):
    done, running = root.submit(2, lease_duration="1h")
    leases = {lease.job_id: lease for lease in east.lease("n", 2)}
    standby = root.site.server.make_standby()
    east.complete([leases[done]])
    east.until_holding(1)
    root.submit(lease_duration="1h")
    (lost,) = east.lease("n")

    with promoted(root, standby) as successor:
        east.call("fairsched_cluster.join_root", "east", successor.site.conninfo())
        east.call("complete_job", lost.lease_id)  # it earns nothing, whether or not it is cancelled yet
        east.complete([leases[running]], lambda _: "across the failover")
        east.complete(east.lease("n"), lambda _: "again")
        successor.until_state("completed", done, running)
        east.until_holding(0)
        assert [successor.job(job).result for job in (done, running)] == ["again", "across the failover"]
        assert successor.credit() == {"n": 2}
        assert successor.problems() == east.problems() == []


def test_a_database_that_is_copied_from_a_leaf_cannot_act_for_it(root, east):
    server = east.site.server
    east.close()
    site = Site("copy", server, server.copy_database(east.site.database))
    try:
        with contextlib.closing(Member(site)) as copy, pytest.raises(psycopg.Error, match="another server"):
            copy.call("fairsched_cluster.join_root", "east", root.site.conninfo())
    finally:
        server.drop_database(site.database)


def test_dropping_the_extension_leaves_no_password_and_an_ordinary_server(root, east):
    jobs = root.submit(2)
    east.complete(east.lease("n", 2))
    root.until_state("completed", *jobs)
    for member in (east, root):
        member.db.execute("CREATE SERVER mine FOREIGN DATA WRAPPER plproxy OPTIONS (p0 'dbname=mine')")
        member.db.execute("DROP EXTENSION fairsched_cluster")
        assert member.value(SERVERS) == member.value("SELECT count(*) FROM pg_foreign_server") == 1
        assert member.submit()[0] > max(jobs)


def test_it_leaves_none_after_a_restore_either(make, root, east):
    dump = subprocess.check_output(["pg_dump", root.site.conninfo("postgres")])
    copy = make("copy", "root")
    copy.db.execute("DROP EXTENSION fairsched, plproxy CASCADE; DROP SCHEMA fairsched, fairsched_cluster")
    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", copy.site.conninfo("postgres")], input=dump,
                   stdout=subprocess.DEVNULL, check=True)
    assert copy.value(SERVERS) == 2

    copy.call("sweep")
    copy.db.execute("DROP EXTENSION fairsched_cluster")
    assert copy.value(SERVERS) == 0


def test_the_owner_need_not_stay_a_superuser(make):
    root, east = make("root"), make("east")
    for member in (root, east):
        member.db.execute("""DROP EXTENSION fairsched, plproxy CASCADE;
                             DROP SCHEMA fairsched, fairsched_cluster;
                             CREATE ROLE installer SUPERUSER; SET ROLE installer;
                             CREATE EXTENSION fairsched_cluster CASCADE; RESET ROLE""")
    join(root.site, east.site)
    for member in (root, east):
        member.db.execute("ALTER ROLE installer NOSUPERUSER; GRANT fairsched_admin TO installer")
        member.call("sweep")
    (job,) = root.submit()
    east.complete(east.lease("n"))
    root.until_state("completed", job)
