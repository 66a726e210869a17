"""Private PostgreSQL installations and throwaway servers, for the tests, the demo and the benchmark."""

from harness.installation import Installation
from harness.polling import wait_until
from harness.postgres import CHECKOUT
from harness.server import Connection, Server

__all__ = ["CHECKOUT", "Connection", "Installation", "Server", "wait_until"]
