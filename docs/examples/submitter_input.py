"""Reads the input of submitter.py: one JSON value on each line that is not blank."""

import os
import stat
import sys
from collections.abc import Iterator
from typing import NamedTuple

import strict_json


class Line(NamedTuple):
    number: int
    text: str


class BadLine(Exception):
    def __init__(self, number: int, problem: str) -> None:
        super().__init__(f"line {number} is {problem}")


def read_lines(encoding: str) -> Iterator[Line]:
    with open(sys.stdin.fileno(), encoding=encoding, errors="surrogateescape", closefd=False) as file:
        for number, text in enumerate(map(str.strip, file), start=1):
            if not text:
                continue
            if problem := strict_json.problem(text):
                if problem == "not UTF-8":
                    raise BadLine(number, f"{problem}; name its encoding with --encoding")
                raise BadLine(number, f"{problem}\nEach line must be one whole JSON value, or blank.")
            yield Line(number, text)


def check_ahead(encoding: str) -> int | None:
    """Find a bad line before any job is sent, and count the jobs.  None if the input is not a file."""
    descriptor = sys.stdin.fileno()
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        return None
    start = os.lseek(descriptor, 0, os.SEEK_CUR)
    total = sum(1 for _line in read_lines(encoding))
    os.lseek(descriptor, start, os.SEEK_SET)
    return total
