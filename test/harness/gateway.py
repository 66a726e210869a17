"""The reference gateway, running on loopback in front of a throwaway server."""

import http.client
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import urlsplit

from harness.postgres import CHECKOUT
from harness.server import Server

DIRECTORY = CHECKOUT / "docs" / "examples" / "gateway"
ROLE = "gateway"


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


class Gateway:
    """Use as "with Gateway(server, database, "--invitations") as gateway:".  It runs schema.sql too."""

    def __init__(self, server: Server, database: str, *options: str) -> None:
        with server.connect(database) as db:
            if db.execute("SELECT to_regnamespace('gateway')").fetchone() == (None,):
                db.execute((DIRECTORY / "schema.sql").read_bytes())
        self._errors = tempfile.TemporaryFile("a+")
        # In a session of its own, so that Ctrl-C leaves it to its owner to stop.
        self.process = subprocess.Popen(
            [sys.executable, "-B", DIRECTORY / "gateway.py", "--dbname", server.conninfo(database, ROLE),
             "--port", "0", *options],
            stdout=subprocess.PIPE, stderr=self._errors, text=True, start_new_session=True)
        assert self.process.stdout is not None
        if not (greeting := self.process.stdout.readline()):
            raise RuntimeError(f"the gateway did not start:\n{self.log()}")
        self.url = greeting.split()[-1]

    def __enter__(self) -> "Gateway":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self.process.returncode is None:
            self.process.terminate()
            self.process.communicate(timeout=120)

    def log(self) -> str:
        self._errors.seek(0)
        return self._errors.read()

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=120)

    def request(self, method: str, path: str, body: bytes | Iterable[bytes] | None = None,
                headers: Mapping[str, str] | None = None) -> Reply:
        connection = self.connect()
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def call(self, name: str, token: str | None = None, /, headers: Mapping[str, str] | None = None,
             **fields: object) -> Reply:
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        return self.request("POST", f"/v1/{name}", json.dumps(fields).encode(), headers)

    def sign_up(self, account: str, **fields: object) -> str:
        """Return the token."""
        reply = self.call("signup", None, None, account=account, **fields)
        if reply.status != 200:
            raise RuntimeError(f"{account} could not sign up: {reply.body!r}")
        return str(reply.json["token"])
