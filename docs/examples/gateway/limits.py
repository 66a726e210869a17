"""How often each account and each address may call."""

import ipaddress
import time
from collections import OrderedDict
from collections.abc import Sequence

from aiohttp import web

from refusals import Refusal

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

MAX_KEYS = 500_000


class RateLimit:
    """A token bucket for each key, kept as the time at which it will be full again."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._gap = 1 / per_second
        self._credit = max(burst - 1, 0) * self._gap
        self._full_at: OrderedDict[str, float] = OrderedDict()  # the longest silent first

    def take(self, key: str) -> None:
        now = time.monotonic()
        full_at = max(self._full_at.get(key, now), now)
        if full_at - now > self._credit:
            raise Refusal(429, "too many requests", retry_after=full_at - now - self._credit)
        self._full_at[key] = full_at + self._gap
        self._full_at.move_to_end(key)
        while self._full_at and (len(self._full_at) > MAX_KEYS or next(iter(self._full_at.values())) < now):
            self._full_at.popitem(last=False)

    def give_back(self, key: str) -> None:
        if key in self._full_at:
            self._full_at[key] -= self._gap


def client_address(request: web.Request, proxies: Sequence[Network]) -> str:
    """The nearest address that is not one of our proxies.  What it says of those beyond may be made up."""
    forwarded = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
    nearest = "unknown"
    for hop in [request.remote or "", *reversed(forwarded)]:
        try:
            address = ipaddress.ip_address(hop.strip())
        except ValueError:
            break
        if isinstance(address, ipaddress.IPv6Address):
            address = address.ipv4_mapped or address
        # One subscriber has a whole /64.
        nearest = str(address if address.version == 4 else ipaddress.IPv6Address(int(address) >> 64 << 64))
        if not any(address in network for network in proxies):
            break
    return nearest
