"""Waiting for a condition instead of sleeping for a guessed time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: str = "the condition",
               timeout: float = 60, interval: float = 0.02) -> T:
    """Return the first true value of condition().  The timeout only has to tell a hang from a busy host."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}; it last gave {value!r}")
        time.sleep(interval)
    return value
