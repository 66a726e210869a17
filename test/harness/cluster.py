"""A root and its leaves as throwaway servers, with a link between each pair that can be cut."""

import contextlib
import itertools
import select
import socket
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import psycopg
from psycopg import sql

from harness.installation import SUPERUSER, Installation
from harness.polling import wait_until
from harness.server import Connection, Server, Settings

PEER = "relay"  # the role as which the servers call each other
TEMPLATE = "cluster_template"
READY_FOR_QUERY = b"Z\0\0\0\5I"

_numbers = itertools.count(1)


class Link:
    """Passes the connections to a socket of its own on to a server's, until it is told otherwise."""

    def __init__(self, server: Server) -> None:
        name = f".s.PGSQL.{server.port}"
        directory = Installation.current().scratch("link")
        self.host = str(directory)
        self.replies_lost = 0
        self._target = str(server.directory / name)
        self._is_cut = False
        self._doomed: tuple[bytes, bytes] | None = None
        self._ends: set[socket.socket] = set()
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(directory / name))
        (directory / name).chmod(0o777)
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        self._is_cut = True
        self._hang_up(*self._ends)

    def mend(self) -> None:
        self._is_cut = False

    def lose_reply(self, to_query: bytes, containing: bytes = b"") -> None:
        """The next such query commits, and its connection ends before the caller has heard so."""
        self._doomed = (to_query, containing)

    def close(self) -> None:
        self.cut()
        self._hang_up(self._listener)
        self._listener.close()

    @staticmethod
    def _hang_up(*ends: socket.socket) -> None:
        for end in ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, caller: socket.socket) -> None:
        with caller, socket.socket(socket.AF_UNIX) as callee, contextlib.suppress(OSError):
            self._ends.add(caller)
            try:
                if not self._is_cut:
                    callee.connect(self._target)
                    self._pass_on(caller, callee)
            finally:
                self._ends.discard(caller)

    def _pass_on(self, caller: socket.socket, callee: socket.socket) -> None:
        holding, held = False, b""  # a reply is held back while it may be the one to lose
        while True:
            for source in select.select([caller, callee], [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                doomed = self._doomed
                if source is caller:
                    holding |= doomed is not None and doomed[0] in data
                    callee.sendall(data)
                    continue
                held += data
                if holding and not held.endswith(READY_FOR_QUERY):
                    continue
                if holding and doomed is not None and doomed[1] in held:
                    self._doomed = None
                    self.replies_lost += 1
                    return
                caller.sendall(held)
                holding, held = False, b""


@dataclass
class Site:
    """One database of a cluster."""

    name: str
    server: Server
    database: str
    link: Link | None = None  # from a leaf to the root

    def connect(self, user: str = SUPERUSER) -> Connection:
        return self.server.connect(self.database, user)

    def conninfo(self, user: str = PEER) -> str:
        return self.server.conninfo(self.database, user)


def new_site(name: str, server: Server) -> Site:
    """A new database with both extensions.  It is copied, which is quicker."""
    site = Site(name, server, f"{name}_{next(_numbers)}")
    with server.connect() as db:
        if not db.execute("SELECT FROM pg_database WHERE datname = %s", [TEMPLATE]).rowcount:
            server.create_database(TEMPLATE, extensions=("fairsched", "plproxy", "fairsched_cluster"))
            server.create_role(PEER, "fairsched_peer")
        db.execute(sql.SQL("CREATE DATABASE {} TEMPLATE {} STRATEGY file_copy").format(
            sql.Identifier(site.database), sql.Identifier(TEMPLATE)))
    return site


def join(root: Site, leaf: Site, user: str = PEER) -> None:
    """Through the leaf's link, if it has one.  Returns once the root has heard from the relay."""
    conninfo = psycopg.conninfo.make_conninfo(root.conninfo(user), host=leaf.link and leaf.link.host)
    with root.connect() as on_root, leaf.connect() as on_leaf:
        on_root.execute("SELECT fairsched_cluster.add_leaf(%s, %s)", [leaf.name, leaf.conninfo()])
        on_leaf.execute("SELECT fairsched_cluster.join_root(%s, %s)", [leaf.name, conninfo])
        heard = "SELECT FROM fairsched_cluster.check_ins WHERE leaf = %s"
        wait_until(lambda: on_root.execute(heard, [leaf.name]).rowcount, f"the relay of {leaf.name}")


@contextlib.contextmanager
def start_cluster(names: Sequence[str], settings: Settings, linked: bool = False) -> Iterator[list[Site]]:
    """The root, and then the leaves, each on a server of its own."""
    with contextlib.ExitStack() as stack:
        root, *leaves = (new_site(name, stack.enter_context(Server(settings))) for name in ["root", *names])
        for leaf in leaves:
            if linked:
                leaf.link = stack.enter_context(contextlib.closing(Link(root.server)))
            join(root, leaf)
        yield [root, *leaves]
