"""What every measure stands on: the options, a durable server, and pgbench."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Connection, Installation, Server, wait_until

SCRIPTS = Path(__file__).parent / "scripts"
CLIENTS = 4
NODES = 400
FLEET = 400_000

# The clients are no superusers, so that they pay for every check of their rights.
ROLE = "bench"

SETTINGS = {
    "fsync": "on",
    "synchronous_commit": "on",
    "autovacuum": "on",
    "shared_buffers": "2GB",
    "max_wal_size": "8GB",
}
QUICK_SETTINGS = {"fsync": "off", "shared_buffers": "128MB"}
QUICK_DIVISOR = 100
QUICK_TRANSACTIONS = 20


class Unsound(Exception):
    """The work that a figure would count was not done as described."""


class RanDry(Unsound):
    """The backlog ended before the round did."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Unsound(complaint)


def value(db: Connection, query: str, *parameters: object) -> Any:
    """The first column of the first row."""
    return db.execute(query, parameters or None).fetchall()[0][0]


@dataclass(frozen=True)
class Options:
    rounds: int
    seconds: int
    soak_seconds: int
    quick: bool
    against: str = ""  # the commit to compare with, in place of other queues
    fleet_seconds: int = 300
    stock: int = 1  # multiplies every backlog, after one has run dry

    def scaled(self, size: int) -> int:
        return size // QUICK_DIVISOR if self.quick else size

    def backlog(self, jobs_per_second: int, jobs_per_transaction: int = 1) -> int:
        """Enough for a round at a rate that no contender is expected to reach."""
        if self.quick:
            return 10 * CLIENTS * QUICK_TRANSACTIONS * jobs_per_transaction * self.stock
        return jobs_per_second * self.seconds * self.stock


@dataclass(frozen=True)
class Run:
    """What pgbench reports.  One transaction is one pass through its script."""

    transactions: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.transactions / self.seconds


class Pgbench:
    """A running pgbench, which leaving a "with" block stops."""

    def __init__(self, arguments: list[str], environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(["pgbench", *arguments], env={**os.environ, **environment},
                                         text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def __enter__(self) -> "Pgbench":
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._process.poll() is None:
            self._process.terminate()
            self._process.communicate()

    def require_running(self) -> None:
        if self._process.poll() is not None:
            raise Unsound(f"pgbench ended early:\n{self._process.communicate()[0]}")

    def wait(self) -> Run:
        output = self._process.communicate()[0]
        require(self._process.returncode == 0, f"pgbench failed:\n{output}")
        transactions = int(re.findall(r"actually processed: (\d+)", output)[0])
        require(transactions > 0, "pgbench finished no transaction")
        return Run(transactions, transactions / float(re.findall(r"tps = ([\d.]+)", output)[0]))


class Rig:
    """One server, on which the contenders of a measure take turns."""

    def __init__(self, server: Server, options: Options) -> None:
        self.server = server
        self.options = options

    @staticmethod
    @contextlib.contextmanager
    def start(options: Options, settings: Mapping[str, object] | None = None,
              installation: Installation | None = None) -> Iterator["Rig"]:
        settings = {**SETTINGS, **(QUICK_SETTINGS if options.quick else {}), **(settings or {})}
        with Server(settings, installation) as server:
            server.drop_database(server.create_database())  # which leaves the extension's roles
            server.create_role(ROLE, "fairsched_node", "fairsched_submitter")
            yield Rig(server, options)

    def pgbench(self, database: str, script: str, variables: Mapping[str, object], clients: int = CLIENTS,
                transactions: int | None = None, seconds: int | None = None,
                arguments: tuple[str, ...] = ()) -> Pgbench:
        """Start a round, or else so many transactions for each client, or so many seconds."""
        if self.options.quick and not (transactions or seconds):
            transactions = QUICK_TRANSACTIONS
        seconds = seconds or self.options.seconds
        length = f"--transactions={transactions}" if transactions else f"--time={seconds}"
        return Pgbench(["--no-vacuum", "--protocol=prepared", f"--file={SCRIPTS / script}.sql", length,
                        f"--client={clients}", f"--jobs={min(clients, os.cpu_count() or 1)}", *arguments,
                        *(f"--define={name}={text}" for name, text in variables.items())],
                       self.server.environment(database, ROLE))


def wait_for_clients_to_leave(db: Connection) -> None:
    """A backend reports the last of its statistics as it exits."""
    clients = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'"
    wait_until(lambda: not value(db, clients), "pgbench's backends to exit")


def wal_position(db: Connection) -> int:
    return int(value(db, "SELECT pg_current_wal_insert_lsn() - '0/0'"))
