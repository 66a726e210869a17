"""The calls under /v1: each is limited, authenticated, checked and then answered."""

import argparse
import contextlib
import itertools
import json
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

import body
import calls
import tokens
from body import Body, Check
from database import Database
from limits import RateLimit, client_address
from refusals import Refusal
from slow import SharedAnswer
from tokens import Caller, Tokens

BURST_SECONDS = 4
SIGN_UP_BYTES = 1024
LEADERS = 10


@dataclass(frozen=True)
class Asked:
    """A request whose token and fields are good."""

    request: web.Request
    caller: Caller
    instance: str
    body: Body

    def parameters(self, call: calls.Call) -> dict[str, object]:
        names = (key.removesuffix("?") for key in call.fields)
        return {**{name: self.body[name] for name in names}, "body": self.body.text,
                "node_id": self.caller.node_id, "account": self.caller.account, "labels": self.caller.labels}


Answer = Callable[[Asked], Awaitable[str]]


class Api:
    def __init__(self, database: Database, options: argparse.Namespace) -> None:
        self.database = database
        self.options = options
        self.tokens = Tokens(database.home, options.token_cache)
        self.by_account = RateLimit(options.rate, options.rate * BURST_SECONDS)
        self.by_address = RateLimit(options.rate, options.rate * BURST_SECONDS)
        self.sign_ups = RateLimit(options.sign_ups / 3600, options.sign_ups)
        self.credits = SharedAnswer(self.read_credits, options.refresh)

    def routes(self) -> list[web.RouteDef]:
        handlers: dict[str, Handler] = {
            "signup": self.sign_up,
            "token": self.guard(self.add_token, {"node?": body.name}, any_program=True),
            "credit": self.guard(self.credit, {}, any_program=True),
            "register": self.guard(self.register, calls.REGISTER.fields, any_program=True),
            "lease": self.guard(self.lease, calls.LEASE.fields),
            "release": self.guard(self.release, calls.RELEASE.fields),
            **{name: self.guard(partial(self.run, call), call.fields) for name, call in calls.PLAIN.items()},
        }
        return [web.post(f"/v1/{name}", handler) for name, handler in handlers.items()]

    def guard(self, answer: Answer, fields: Mapping[str, Check], any_program: bool = False) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            caller = await self.authenticate(request)
            self.by_account.take(caller.account)
            instance = tokens.instance_of(request)
            asked = Asked(request, caller, instance, await body.read(request, fields, self.options.max_body))
            if not any_program and await self.is_replaced(asked):
                raise replaced()
            return web.json_response(text=await answer(asked))

        return handle

    async def authenticate(self, request: web.Request) -> Caller:
        token_hash = tokens.token_hash(request)
        if token_hash is not None and (caller := self.tokens.recall(token_hash)):
            return caller

        # Until the token proves good the address pays, so that guessing cannot use up the pool.
        address = client_address(request, self.options.proxy)
        self.by_address.take(address)
        if token_hash is None:
            raise Refusal(401, 'send a token, as the header "Authorization: Bearer TOKEN"')
        caller = await self.tokens.look_up(token_hash)
        self.by_address.give_back(address)
        return caller

    async def is_replaced(self, asked: Asked) -> bool:
        return await self.tokens.is_replaced(asked.caller, asked.instance)

    async def sign_up(self, request: web.Request) -> web.Response:
        address = client_address(request, self.options.proxy)
        self.by_address.take(address)
        given = await body.read(request, {"account": body.name, "node?": body.name,
                                          "invitation?": body.string}, SIGN_UP_BYTES)
        invitation = (given["invitation"] or "").strip()
        if self.options.invitations and not invitation:
            raise Refusal(403, "an invitation is needed to sign up here")

        account, node = given["account"], given["node"] or made_up_name()
        self.sign_ups.take(address)
        try:
            token = await self.database.home.value(
                "SELECT gateway.sign_up(%s, %s, %s)",
                [account, node, tokens.digest(invitation) if invitation else None])
        except Refusal:
            self.sign_ups.give_back(address)
            raise
        return web.json_response(text=introduce(token, account, node))

    async def add_token(self, asked: Asked) -> str:
        # Read afresh, so that a token that was just revoked cannot leave an heir.
        account = (await self.tokens.look_up(asked.caller.token_hash)).account
        node = asked.body["node"] or made_up_name()
        token = await self.database.home.value("SELECT gateway.add_token(%s, %s, %s::int)",
                                               [account, node, self.options.tokens])
        return introduce(token, account, node)

    async def run(self, call: calls.Call, asked: Asked) -> str:
        pool = await self.database.pool_for(asked.caller.account)
        return str(await pool.value(call.statement, asked.parameters(call)))

    async def register(self, asked: Asked) -> str:
        caller = await self.tokens.look_up(asked.caller.token_hash)  # for the labels as they are now
        try:
            reply = await self.run(calls.REGISTER, Asked(asked.request, caller, asked.instance, asked.body))
        except Refusal as refusal:
            if refusal.sqlstate == "54000":  # here it is the account that is too large
                raise Refusal(403, str(refusal), sqlstate=refusal.sqlstate) from None
            raise
        if caller.instance != asked.instance:
            await self.tokens.take_over(caller, asked.instance)
        return reply

    async def lease(self, asked: Asked) -> str:
        pool = await self.database.pool_for(asked.caller.account)
        wait = min(asked.body["wait"] or 0.0, self.options.max_wait)
        with pool.place_to_wait(asked.caller.account) if wait else contextlib.nullcontext(False) as may_wait:
            [(reply, lease_ids)] = await pool.rows(calls.LEASE.statement, {
                **asked.parameters(calls.LEASE), "wait": wait if may_wait else 0.0,
                "max_jobs": min(asked.body["max_jobs"] or 1, calls.MAX_JOBS)})

        # A caller that left or was replaced during the call would let these jobs expire.
        if lease_ids and (has_left(asked.request) or await self.is_replaced(asked)):
            for lease_id in lease_ids:
                await pool.value(calls.RELEASE.statement, {"lease_id": lease_id})
            raise replaced()
        return str(reply)

    async def release(self, asked: Asked) -> str:
        # One request does both, since a tab that is closing cannot wait for a reply.
        if asked.body["progress"] is not None or asked.body["checkpoint"] is not None:
            await self.run(calls.PROGRESS, asked)
        return await self.run(calls.RELEASE, asked)

    async def credit(self, asked: Asked) -> str:
        account, credits = asked.caller.account, await self.credits.get()
        own = credits.get(account, {"account": account, "jobs": 0, "cost": 0, "rank": None})
        leaders = list(itertools.islice(credits.values(), LEADERS))
        return json.dumps({**own, "node_id": asked.caller.node_id, "leaders": leaders})

    async def read_credits(self) -> dict[str, dict[str, object]]:
        rows = await self.database.home.rows("SELECT account, jobs, cost, rank FROM gateway.credit()")
        return {row[0]: dict(zip(("account", "jobs", "cost", "rank"), row)) for row in rows}


def made_up_name() -> str:
    return secrets.token_hex(4)


def introduce(token: str, account: str, node: str) -> str:
    return json.dumps({"token": token, "account": account, "node_id": tokens.node_id(account, node)})


def replaced() -> Refusal:
    return Refusal(409, "another program has registered with this token", code="replaced")


def has_left(request: web.Request) -> bool:
    return request.transport is None or request.transport.is_closing()
