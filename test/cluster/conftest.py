"""New databases for each test: on three servers if the file sets THREE_SERVERS, and otherwise on one."""

import contextlib

import pytest

from harness import Server
from harness.cluster import Link, join, new_site
from members import Member

SETTINGS = {"fairsched.relay_interval": "20ms", "fairsched.sweep_interval": "200ms",
            "fairsched.retry_backoff": "0", "shared_buffers": "16MB", "fairsched.max_nodes": 1000,
            "max_worker_processes": 16}


@pytest.fixture(scope="module")
def servers(request):
    with contextlib.ExitStack() as stack:
        count = 3 if getattr(request.module, "THREE_SERVERS", False) else 1
        started = [stack.enter_context(Server(SETTINGS)) for _ in range(count)]
        yield dict(zip(("root", "east", "west"), started * 3))


@pytest.fixture
def make(servers):
    """make("east") gives a database on that server, which has yet to join."""
    def remove(site):
        print(f"-- {site.name}\n{site.server.log()[-3000:]}")  # pytest shows it if the test failed
        site.server.drop_database(site.database)

    with contextlib.ExitStack() as stack:
        def make(name, server=None):
            site = new_site(name, servers[server or name])
            stack.callback(remove, site)
            if name != "root":
                site.link = stack.enter_context(contextlib.closing(Link(servers["root"])))
            return stack.enter_context(contextlib.closing(Member(site)))

        yield make


@pytest.fixture
def root(make):
    return make("root")


@pytest.fixture
def east(make, root):
    leaf = make("east")
    join(root.site, leaf.site)
    return leaf


@pytest.fixture
def west(make, root):
    leaf = make("west")
    join(root.site, leaf.site)
    return leaf
