"""The answer to a slow query that all visitors share."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from refusals import Refusal

T = TypeVar("T")

REST_PER_SECOND_OF_WORK = 10


class SharedAnswer(Generic[T]):
    """One query runs at a time, and for a tenth of the time at most, however many visitors ask."""

    def __init__(self, fetch: Callable[[], Awaitable[T]], seconds: float) -> None:
        self._fetch = fetch
        self._seconds = seconds
        self._latest: asyncio.Task[T | Refusal] | None = None
        self._stale_at = 0.0

    async def get(self) -> T:
        if self._latest is None or (self._latest.done() and time.monotonic() >= self._stale_at):
            self._latest = asyncio.create_task(self._refresh())
        answer = await asyncio.shield(self._latest)
        if isinstance(answer, Refusal):
            raise answer.with_traceback(None)
        return answer

    async def _refresh(self) -> T | Refusal:
        started = time.monotonic()
        try:
            return await self._fetch()
        except Refusal as refusal:
            return refusal
        finally:
            now = time.monotonic()
            self._stale_at = now + max(self._seconds, REST_PER_SECOND_OF_WORK * (now - started))
