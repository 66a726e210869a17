"""Checks that text is one JSON value.  The clients pass the text itself on, so that no number is rounded."""

import json
from typing import NoReturn


def refuse(word: str) -> NoReturn:
    raise ValueError(f"JSON has no {word}; write null or a string")


def problem(text: str) -> str | None:
    """What is wrong with text that was decoded with errors="surrogateescape", or None."""
    try:
        text.encode()
        json.loads(text, parse_int=str, parse_float=str, parse_constant=refuse)
    except UnicodeEncodeError:
        return "not UTF-8"
    except json.JSONDecodeError as error:
        nearby = text[max(error.pos - 20, 0):error.pos + 20]
        return f"not JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}, near {nearby!r}"
    except ValueError as error:
        return f"not JSON: {error}"
    except RecursionError:
        return "nested too deeply"
    return None
