"""A gateway for each test file, since starting one takes longer than most tests."""

import itertools

import pytest

from harness.gateway import Gateway

UNLIMITED = ("--rate", "100000", "--sign-ups", "100000", "--refresh", "0.01", "--pool", "4")


@pytest.fixture(scope="module")
def database(server):
    return server.create_database()


@pytest.fixture(scope="module")
def shared_gateway(request, server, database):
    with Gateway(server, database, *UNLIMITED, *getattr(request.module, "OPTIONS", ())) as gateway:
        yield gateway


@pytest.fixture
def gateway(shared_gateway, db):
    """The file's gateway, with no job and no node in the line from an earlier test."""
    db.execute("""SELECT fairsched.cancel_job(job_id) FROM fairsched.jobs;
                  SELECT fairsched.remove_node(node_id) FROM fairsched.nodes""")
    yield shared_gateway
    assert "Traceback" not in shared_gateway.log()


@pytest.fixture(scope="module")
def names():
    return (f"volunteer-{number}" for number in itertools.count())


@pytest.fixture
def volunteer(gateway, names):
    """volunteer() returns the token of a registered node in a new account."""
    def volunteer(**fields):
        token = gateway.sign_up(next(names), node="pc")
        assert gateway.call("register", token, **fields).status == 200
        return token

    return volunteer
