"""The link of a volunteer's node: each call is one HTTP request, as docs/gateway.md describes."""

import argparse
import http.client
import json
import logging
import os
import re
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable
from pathlib import Path

from node_link import BadValue, Details, Lease, LinkError, Refusal
from pauses import Pauses

TIMEOUT = 30  # seconds, besides any wait
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
STRING_OR_PUNCTUATION = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{},:]')

log = logging.getLogger("gateway")


class Outage(Exception):
    """The call may or may not have been made."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class TooManyRequests(Outage):
    """The call was not made."""


class Conflict(LinkError):
    """A name is taken, or another program has this node."""


class Json(str):
    """Text that is JSON already."""


def items(text: str) -> list[str]:
    """The items of a JSON array, or the keys and values of an object, each exactly as it was written."""
    found = []
    depth = start = 0
    for token in STRING_OR_PUNCTUATION.finditer(text):
        if depth == 1 and token[0] in (",", ":", "]", "}"):
            found.append(text[start:token.start()].strip())
            start = token.end()
        elif depth == 0:
            start = token.end()
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
    return [item for item in found if item]


def members(text: str) -> dict[str, str]:
    parts = items(text)
    return {json.loads(key): value for key, value in zip(parts[::2], parts[1::2])}


def leases_of(reply: dict[str, str]) -> list[Lease]:
    return [Lease(json.loads(lease["lease_id"]), int(lease["job_id"]), json.loads(lease["queue"]),
                  int(lease["attempt"]), lease["payload"], float(lease["lease_duration"]))
            for lease in map(members, items(reply["leases"]))]


def failure_of(reply: urllib.error.HTTPError) -> Exception:
    try:
        message = str(json.load(reply)["message"])
    except (ValueError, LookupError, TypeError):  # a proxy answered
        message = f"{reply.url}: {reply}"
    if reply.code in PASSING_STATUSES:
        seconds = reply.headers.get("Retry-After", "")
        kind = TooManyRequests if reply.code == 429 else Outage
        return kind(message, int(seconds) if seconds.isdecimal() else 0)
    if reply.code == 409:
        return Conflict(message)
    return BadValue(message) if reply.code in (400, 413) else LinkError(message)


def post(request: urllib.request.Request, timeout: float) -> dict[str, str]:
    try:
        try:
            with urllib.request.urlopen(request, timeout=timeout) as reply:
                if reply.headers.get_content_type() != "application/json":
                    raise LinkError(f"{request.full_url} does not answer as a gateway does")
                return members(reply.read().decode())
        except urllib.error.HTTPError as reply:
            raise failure_of(reply) from None
    except (OSError, http.client.HTTPException) as error:
        raise Outage(f"{request.host}: {getattr(error, 'reason', error)}") from error


class GatewayLink:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.headers = {"Content-Type": "application/json", "Fairsched-Instance": str(uuid.uuid4())}
        self.registered = False

        path: Path = options.token_file
        if not path.exists():
            self.sign_up(path)
        token = path.read_text(encoding="utf-8-sig", errors="replace").strip()
        if not re.fullmatch("[!-~]+", token):
            raise LinkError(f"{path} should hold a token and nothing else, as UTF-8 text")
        self.headers["Authorization"] = f"Bearer {token}"

    def sign_up(self, path: Path) -> None:
        if self.options.account is None:
            raise LinkError(f"there is no {path}; to sign up for a token, add --account")
        # Made first, because a token that cannot be saved is lost with its account.
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            try:
                reply = self.call("signup", account=self.options.account, node=self.options.name,
                                  invitation=self.options.invitation)
                print(json.loads(reply["token"]), file=file)
            except Outage as error:
                raise LinkError(f"cannot sign up: {error}") from error
            except Conflict as error:
                raise LinkError(f"cannot sign up: {error}\nIf the account is yours, get this machine a token "
                                f'with the gateway\'s "token" call, and put it in {path}.') from error
            finally:
                if file.tell() == 0:
                    path.unlink()

    def run(self, serve: Callable[[], None], give_up: Callable[[], bool]) -> None:
        pauses = Pauses()
        while not give_up():
            try:
                return serve()
            except Outage as error:
                log.warning("will connect again: %s", error)
                pauses.sleep(error.retry_after)

    def call(self, name: str, **fields: object) -> dict[str, str]:
        """The members of the reply, as JSON text."""
        body = ", ".join(f'"{key}": {value if isinstance(value, Json) else json.dumps(value)}'
                         for key, value in fields.items() if value is not None)
        request = urllib.request.Request(f"{self.options.gateway.rstrip('/')}/v1/{name}",
                                         f"{{{body}}}".encode())
        for header, value in self.headers.items():
            request.add_unredirected_header(header, value)
        try:
            return post(request, TIMEOUT + self.options.wait)
        except TooManyRequests as error:
            Pauses().sleep(error.retry_after)
            return post(request, TIMEOUT + self.options.wait)

    def join(self) -> bool:
        # Only once: after an outage, it would take the node back from a program that has replaced this one.
        if not self.registered:
            self.call("register", capacity=self.options.capacity, slots=self.options.slots)
            self.registered = True
        return True

    def lease(self, max_jobs: int, queues: list[str] | None, wait: float) -> list[Lease] | Refusal:
        reply = self.call("lease", max_jobs=max_jobs, queues=queues, wait=wait)
        return leases_of(reply) or Refusal(json.loads(reply["reason"]), json.loads(reply["detail"]),
                                           float(reply["retry_after"]))

    def held(self) -> list[Lease]:
        return leases_of(self.call("held"))

    def details(self, lease_id: str) -> Details | None:
        reply = {key: text for key, text in self.call("details", lease_id=lease_id).items() if text != "null"}
        if "project" not in reply:
            return None
        return Details(json.loads(reply["project"]), reply.get("checkpoint"), reply.get("inputs"))

    def heartbeat(self, lease_ids: list[str]) -> set[str]:
        return set(json.loads(self.call("heartbeat", lease_ids=lease_ids)["lease_ids"]))

    def accepts(self, name: str, **fields: object) -> bool:
        return self.call(name, **fields)["accepted"] == "true"

    def save(self, lease_id: str, progress: float, checkpoint: str | None) -> bool:
        return self.accepts("progress", lease_id=lease_id, progress=progress,
                            checkpoint=None if checkpoint is None else Json(checkpoint))

    def complete(self, lease_id: str, result: str) -> bool:
        return self.accepts("complete", lease_id=lease_id, result=Json(result))

    def fail(self, lease_id: str, error: str, permanent: bool) -> bool:
        return self.accepts("fail", lease_id=lease_id, error=error, permanent=permanent)

    def release(self, lease_id: str) -> bool:
        return self.accepts("release", lease_id=lease_id)

    def drain(self) -> None:
        self.call("drain")
