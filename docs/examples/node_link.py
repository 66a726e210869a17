"""What node.py needs from fairsched, whether it reaches it directly or through a gateway.

JSON values are passed as text.  A call that returns a bool says whether the lease was still good.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol


class LinkError(Exception):
    """A call was refused, and trying it again would not help."""


class BadValue(LinkError):
    """An argument is malformed or too large."""


@dataclass(frozen=True)
class Lease:
    lease_id: str
    job_id: int
    queue: str
    attempt: int
    payload: str
    seconds: float


@dataclass(frozen=True)
class Details:
    project: str
    checkpoint: str | None
    inputs: str | None


@dataclass(frozen=True)
class Refusal:
    reason: str
    detail: str | None
    retry_after: float  # seconds from now


class Link(Protocol):
    def run(self, serve: Callable[[], None], give_up: Callable[[], bool]) -> None:
        """Call serve() again whenever an outage interrupts it, until it returns or give_up() is true."""

    def join(self) -> bool:
        """Register the node, unless another program is using its name."""

    def lease(self, max_jobs: int, queues: list[str] | None, wait: float) -> list[Lease] | Refusal: ...

    def held(self) -> list[Lease]: ...

    def details(self, lease_id: str) -> Details | None: ...

    def heartbeat(self, lease_ids: list[str]) -> set[str]: ...

    def save(self, lease_id: str, progress: float, checkpoint: str | None) -> bool: ...

    def complete(self, lease_id: str, result: str) -> bool: ...

    def fail(self, lease_id: str, error: str, permanent: bool) -> bool: ...

    def release(self, lease_id: str) -> bool: ...

    def drain(self) -> None: ...
