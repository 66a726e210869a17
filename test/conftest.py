"""Fixtures for every Python test: a server for each file, and a fresh database for each test."""

import contextlib

import pytest

from harness import Server


@pytest.fixture(scope="module")
def server(request):
    """A running server, started with the test file's SETTINGS if it has any."""
    with Server(getattr(request.module, "SETTINGS", None)) as server:
        yield server


@pytest.fixture(scope="module")
def template():
    """A database for each test's to be copied from, if a directory's conftest.py provides one."""
    return None


@pytest.fixture
def database(server, template):
    """The name of a new database with the extension.  server.configure() lasts until the test ends."""
    name = server.copy_database(template) if template else server.create_database()
    log_start = len(server.log())
    yield name
    print(server.log()[log_start:][-8000:])  # pytest shows it if the test failed
    server.drop_database(name)
    server.reset_configuration()


@pytest.fixture
def connect(server, database):
    """connect(), or connect(role), opens a connection to that database until the test ends."""
    with contextlib.ExitStack() as connections:
        def connect(*role, **options):
            return connections.enter_context(contextlib.closing(server.connect(database, *role, **options)))

        yield connect


@pytest.fixture
def db(connect):
    """A superuser's connection in autocommit mode."""
    return connect()
