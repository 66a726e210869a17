"""Who is calling."""

import hashlib
import re
import time
from collections import OrderedDict
from dataclasses import dataclass

from aiohttp import web

from database import Pool
from refusals import Refusal

BEARER = re.compile(r"bearer +([0-9a-f]{64})", re.IGNORECASE | re.ASCII)
INSTANCE = re.compile(r"[A-Za-z0-9-]{1,64}")


def digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def node_id(account: str, node: str) -> str:
    return f"{account}/{node}"


def token_hash(request: web.Request) -> bytes | None:
    match = BEARER.fullmatch(request.headers.get("Authorization", ""))
    return digest(match[1]) if match else None


def instance_of(request: web.Request) -> str:
    instance = request.headers.get("Fairsched-Instance", "")
    if instance and not INSTANCE.fullmatch(instance):
        raise Refusal(400, "Fairsched-Instance must be 1 to 64 letters, digits and hyphens")
    return instance


@dataclass(frozen=True, slots=True)
class Caller:
    token_hash: bytes
    account: str
    node_id: str
    labels: str
    instance: str | None  # the program that registered last, if any has
    read_at: float

    def is_run_by(self, instance: str) -> bool:
        return self.instance in (None, instance)


class Tokens:
    """Remembers good tokens for a while, so that most calls are one statement."""

    def __init__(self, pool: Pool, seconds: float) -> None:
        self._pool = pool
        self._seconds = seconds
        self._known: OrderedDict[bytes, Caller] = OrderedDict()  # the oldest first

    def recall(self, token_hash: bytes) -> Caller | None:
        too_old = time.monotonic() - self._seconds
        while self._known and next(iter(self._known.values())).read_at < too_old:
            self._known.popitem(last=False)
        return self._known.get(token_hash)

    async def look_up(self, token_hash: bytes) -> Caller:
        rows = await self._pool.rows("SELECT account, node, labels::text, instance FROM gateway.identify(%s)",
                                     [token_hash])
        self._known.pop(token_hash, None)
        if not rows:
            raise Refusal(401, "the token is unknown, or has been revoked")
        [(account, node, labels, instance)] = rows
        caller = Caller(token_hash, account, node_id(account, node), labels, instance, time.monotonic())
        self._known[token_hash] = caller
        return caller

    async def take_over(self, caller: Caller, instance: str) -> None:
        await self._pool.value("SELECT gateway.take_over(%s, %s)", [caller.token_hash, instance])
        await self.look_up(caller.token_hash)

    async def is_replaced(self, caller: Caller, instance: str) -> bool:
        # What is remembered may be behind, if the program registered through another gateway.
        latest = self.recall(caller.token_hash) or caller
        return not (latest.is_run_by(instance) or (await self.look_up(caller.token_hash)).is_run_by(instance))
