"""How many requests the reference gateway answers, and what each costs it."""

import asyncio
import itertools
import json
import math
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from figures import Line, spread
from harness import Connection
from harness.gateway import Gateway
from queues import PAYLOAD
from rig import FLEET, NODES, Options, RanDry, Rig, require, value

CONNECTIONS = 16
JOB_CEILING = 5000  # a second
POLLING_GAP = 15  # seconds: half of the default max_hold
QUICK_SECONDS = 0.3
UNLIMITED = ("--rate", "1000000", "--sign-ups", "1000000")


class Client:
    """One kept-alive connection.  It speaks only enough HTTP to leave the processor to the gateway."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer
        self.requests = 0

    async def call(self, name: str, token: str, body: str = "{}") -> Any:
        self.writer.write(f"POST /v1/{name} HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer {token}\r\n"
                          f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(head.partition(b"Content-Length:")[2].split()[0]))
        require(head.split()[1] == b"200", f"{name} got {reply!r}")
        self.requests += 1
        return json.loads(reply)


Step = Callable[[Client, str], Awaitable[None]]


async def poll(client: Client, token: str) -> None:
    reply = await client.call("lease", token, '{"queues": ["default"]}')
    require(reply["reason"] == "no_jobs", f"an idle poll got {reply}")


async def heartbeat(client: Client, token: str) -> None:
    require(len((await client.call("heartbeat", token))["lease_ids"]) == 1, "a heartbeat kept no lease")


async def job(client: Client, token: str) -> None:
    leases = (await client.call("lease", token, '{"queues": ["default"]}'))["leases"]
    if not leases:
        raise RanDry("the gateway's backlog ran out")
    reply = await client.call("complete", token, json.dumps({"lease_id": leases[0]["lease_id"], "result": 1}))
    require(reply["accepted"], "a result was not accepted")


@dataclass(frozen=True)
class Round:
    rate: float  # requests a second
    seconds_each: float  # of the gateway's processor time


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def drive(gateway: Gateway, tokens: list[str], step: Step, seconds: float) -> Round:
    async def keep_calling(own_tokens: list[str]) -> int:
        client = Client(*await asyncio.open_connection(address.hostname, address.port))
        for token in itertools.cycle(own_tokens):
            await step(client, token)
            if time.monotonic() > started + seconds:
                break
        client.writer.close()
        return client.requests

    address = urlsplit(gateway.url)
    started, used = time.monotonic(), processor_seconds(gateway.process.pid)
    requests = sum(await asyncio.gather(*(keep_calling(tokens[first::CONNECTIONS])
                                          for first in range(min(CONNECTIONS, len(tokens))))))
    return Round(requests / (time.monotonic() - started),
                 (processor_seconds(gateway.process.pid) - used) / requests)


def submit(db: Connection, jobs: int) -> None:
    for first in range(0, jobs, 10_000):
        value(db, "SELECT count(*) FROM fairsched.submit_jobs(array_fill(%s::jsonb, ARRAY[%s::int]))",
              PAYLOAD, min(jobs - first, 10_000))


def gateway(options: Options) -> Iterator[Line]:
    """one process of the reference gateway, over 16 connections without TLS"""
    def measure(label: str, through: Gateway, step: Step) -> Iterator[Line]:
        seconds = QUICK_SECONDS if options.quick else options.seconds
        rounds = [asyncio.run(drive(through, tokens, step, seconds)) for _ in range(options.rounds)]
        yield Line(label, spread((each.rate for each in rounds), "requests/s"))
        yield Line("  its processor time for each", spread((1e6 * one.seconds_each for one in rounds), "µs"))
        if step is poll:
            cores = (math.ceil(FLEET / POLLING_GAP * each.seconds_each) for each in rounds)
            yield Line(f"  {FLEET:,} nodes, every {POLLING_GAP} s", spread(cores, "gateway processes"))

    with Rig.start(options, {"fairsched.lease_duration": "1h"}) as rig:
        database = rig.server.create_database()
        with rig.server.connect(database) as db, Gateway(rig.server, database, *UNLIMITED) as usual:
            tokens = [usual.sign_up(f"account {number}") for number in range(options.scaled(NODES))]
            for token in tokens:
                usual.call("register", token, slots=2)

            yield from measure("idle polls", usual, poll)
            with Gateway(rig.server, database, *UNLIMITED, "--token-cache", "1e-9") as forgetful:
                yield from measure("the same, looking up every token", forgetful, poll)

            submit(db, len(tokens) + options.rounds * options.backlog(JOB_CEILING))
            for token in tokens:
                usual.call("lease", token)
            yield from measure("heartbeats", usual, heartbeat)
            yield from measure("jobs, of two requests each", usual, job)
