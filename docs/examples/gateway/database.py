"""The pools of connections, and which one serves an account."""

import asyncio
import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import psycopg
from psycopg_pool import AsyncConnectionPool

import refusals

Parameters = Sequence[object] | Mapping[str, object]

QUEUE_SECONDS = 3  # for a free connection, and again for a new one
# The pool's pauses between attempts double until it gives up.  The next request starts it afresh.
RECONNECT_SECONDS = 3
CONNECTION_OPTIONS = {
    "autocommit": True,
    "client_encoding": "UTF8",
    "fallback_application_name": "gateway",
    # So that a server that has vanished from the network is noticed.
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}


class Pool:
    """The connections to one server.  Each statement is a transaction, and has its values as parameters."""

    def __init__(self, conninfo: str, size: int) -> None:
        self._pool = AsyncConnectionPool(conninfo, min_size=size, kwargs=CONNECTION_OPTIONS,
                                         timeout=QUEUE_SECONDS, reconnect_timeout=RECONNECT_SECONDS)
        # Requests queue here, since the pool remembers those that gave up for as long as the server is down.
        self._free = asyncio.Semaphore(size)
        self._waiting_accounts: set[str] = set()
        self._max_waiting = size // 2

    async def close(self) -> None:
        await self._pool.close()

    async def rows(self, query: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
        try:
            async with asyncio.timeout(QUEUE_SECONDS):
                await self._free.acquire()
        except TimeoutError:
            raise refusals.unavailable() from None
        try:
            return await self._execute(query, parameters)
        except psycopg.Error as error:
            raise refusals.from_database(error) from None
        finally:
            self._free.release()

    async def value(self, query: str, parameters: Parameters = ()) -> Any:
        [(value,)] = await self.rows(query, parameters)
        return value

    @contextlib.contextmanager
    def place_to_wait(self, account: str) -> Iterator[bool]:
        """Whether a long poll may block.  Half of the connections stay free for results and heartbeats."""
        if account in self._waiting_accounts or len(self._waiting_accounts) >= self._max_waiting:
            yield False
            return
        self._waiting_accounts.add(account)
        try:
            yield True
        finally:
            self._waiting_accounts.remove(account)

    async def _execute(self, query: str, parameters: Parameters) -> list[tuple[Any, ...]]:
        connection = await self._pool.getconn()
        try:
            return await (await connection.execute(query, parameters)).fetchall()
        finally:
            broken = connection.broken
            await self._pool.putconn(connection)
            if broken:
                # The idle ones are probably dead too, and each would fail a request.
                await self._pool.check()


class Database:
    """One server, or else the root of a cluster and its leaves."""

    def __init__(self, conninfo: str, pool_size: int, leaves: Mapping[str, str], seconds: float) -> None:
        self.home = Pool(conninfo, pool_size)  # has the schema "gateway"
        self._leaves = {name: Pool(conninfo, pool_size) for name, conninfo in leaves.items()}
        self._seconds = seconds
        self._placed: dict[str, tuple[Pool, float]] = {}  # each account's server, and when to ask again

    async def pool_for(self, account: str) -> Pool:
        """The server that has this account's nodes.  Every call to fairsched for a node goes through here."""
        if not self._leaves:
            return self.home
        pool, stale_at = self._placed.get(account, (None, 0.0))
        if pool is not None and time.monotonic() < stale_at:
            return pool

        # While the root is down, nodes go on with the leaf that they have.
        if pool is not None:
            self._placed[account] = (pool, time.monotonic() + self._seconds)
        try:
            pool = await self._ask_root(account)
        except refusals.Refusal:
            if pool is None:
                raise
        self._placed[account] = (pool, time.monotonic() + self._seconds)
        return pool

    async def _ask_root(self, account: str) -> Pool:
        leaf = await self.home.value("SELECT fairsched_cluster.leaf_of(%s)", [account])
        if leaf not in self._leaves:
            refusals.log.warning('an account belongs on leaf "%s", for which there is no --leaf', leaf)
            raise refusals.unavailable()
        return self._leaves[leaf]

    async def close(self) -> None:
        for pool in (self.home, *self._leaves.values()):
            await pool.close()
