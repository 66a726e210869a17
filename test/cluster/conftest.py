"""Three servers for each file, and on them new databases for each test."""

import contextlib

import pytest

from harness import Server
from harness.cluster import Link, join, new_site
from members import Member

SETTINGS = {"fairsched.relay_interval": "20ms", "fairsched.sweep_interval": "200ms",
            "fairsched.retry_backoff": "0", "shared_buffers": "16MB", "fairsched.max_nodes": 1000}


@pytest.fixture(scope="module")
def servers():
    with contextlib.ExitStack() as stack:
        yield {name: stack.enter_context(Server(SETTINGS)) for name in ("root", "east", "west")}


@pytest.fixture
def make(servers):
    """make("east") gives a database on that server, which has yet to join."""
    def remove(site):
        print(f"-- {site.name}\n{site.server.log()[-3000:]}")  # pytest shows it if the test failed
        site.server.drop_database(site.database)
        site.server.reset_configuration()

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
