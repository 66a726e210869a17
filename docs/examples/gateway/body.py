"""Reading a request's JSON, and checking its fields."""

import asyncio
import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NoReturn
from uuid import UUID

from aiohttp import web

from refusals import Refusal

READ_SECONDS = 60
NAME_CHARACTERS = 30  # two such names and a slash fit fairsched's 255 bytes
UNSTORABLE = re.compile("[\0\ud800-\udfff]")

# Takes a field's value, and returns it as a parameter or raises ValueError with what it should have been.
Check = Callable[[object], Any]


@dataclass(frozen=True)
class Body:
    """Results and checkpoints are not taken from the fields.  PostgreSQL cuts them out of the text."""

    text: str
    fields: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.fields.get(name)


async def read(request: web.Request, checks: Mapping[str, Check], max_bytes: int) -> Body:
    """The checks are by field.  A name that ends in "?" is of a field that may be missing or null."""
    text, given = parse(await receive(request, max_bytes))
    fields = {}
    for key, check in checks.items():
        name = key.removesuffix("?")
        value = given.pop(name, None)
        if value is not None or name == key:
            try:
                fields[name] = check(value)
            except ValueError as wanted:
                raise Refusal(400, f'"{name}" must be {wanted}') from None
    if given:
        raise Refusal(400, f'this call has no field "{next(iter(given))[:NAME_CHARACTERS]}"')
    return Body(text, fields)


async def receive(request: web.Request, max_bytes: int) -> bytes:
    too_large = Refusal(413, f"a body may have {max_bytes} bytes")
    if (request.content_length or 0) > max_bytes:
        raise too_large
    data = bytearray()
    try:
        async with asyncio.timeout(READ_SECONDS):
            async for chunk in request.content.iter_any():
                data += chunk
                if len(data) > max_bytes:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, f"a body must arrive within {READ_SECONDS} s") from None
    except (ConnectionError, web.RequestPayloadError):
        raise Refusal(400, "the body is incomplete") from None
    return bytes(data)


def parse(data: bytes) -> tuple[str, dict[str, object]]:
    def refuse_constant(word: str) -> NoReturn:
        raise ValueError(f"{word} is no JSON value")

    try:
        text = data.decode("utf-8-sig") or "{}"
        value = json.loads(text, parse_int=Decimal, parse_float=Decimal, parse_constant=refuse_constant)
    except ValueError as error:
        raise Refusal(400, f"the body is not JSON: {error}") from None
    except (ArithmeticError, RecursionError):
        raise Refusal(400, "the body is nested too deeply, or has a number out of range") from None
    if not isinstance(value, dict):
        raise Refusal(400, "the body must be a JSON object")
    return text, value


def anything(value: object) -> object:
    return value


def boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def number(value: object) -> float:
    if not isinstance(value, Decimal) or not 0 <= value < 10**18:
        raise ValueError("a number from 0 up")
    return float(value)


def count(value: object) -> int:
    if not isinstance(value, Decimal) or not 1 <= value < 2**31 or value != int(value):
        raise ValueError("a whole number from 1 up")
    return int(value)


def string(value: object) -> str:
    """What PostgreSQL cannot store is replaced, so that no error message is refused for it."""
    if not isinstance(value, str):
        raise ValueError("a string")
    return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value)


def name(value: object) -> str:
    """The slash parts an account from its node.  Invisible characters would let one name pose as another."""
    text = " ".join(unicodedata.normalize("NFC", string(value)).split())
    if not 1 <= len(text) <= NAME_CHARACTERS or "/" in text or not text.isprintable():
        raise ValueError(f"1 to {NAME_CHARACTERS} printable characters, with no slash")
    return text


def uuid(value: object) -> UUID:
    try:
        return UUID(string(value))
    except ValueError:
        raise ValueError("a UUID") from None


def list_of(check: Check, fewest: int, most: int) -> Check:
    def check_list(value: object) -> list[object]:
        if not isinstance(value, list) or not fewest <= len(value) <= most:
            raise ValueError(f"a list of {fewest} to {most} items")
        try:
            return [check(item) for item in value]
        except ValueError as wanted:
            raise ValueError(f"a list in which each item is {wanted}") from None

    return check_list
