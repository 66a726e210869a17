"""The line at the foot of a terminal that shows how far submitter.py has come."""

import logging
import os
import sys
import time

REDRAW_GAP = 0.5
ERASE_LINE = "\r\033[K"


class ProgressLine:
    """It is drawn only if standard error is a terminal."""

    def __init__(self) -> None:
        self.enabled = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.text = ""
        self.drawn = False
        self.update_at = 0.0
        for handler in logging.getLogger().handlers:
            handler.addFilter(self.make_way)

    def is_due(self) -> bool:
        return self.enabled and time.monotonic() >= self.update_at

    def update(self, finished: int, total: int | None, unsuccessful: int) -> None:
        self.text = f"{finished:,} finished"
        if total:
            self.text = f"{finished:,} of {total:,} finished ({100 * finished // total}%)"
        if unsuccessful:
            self.text += f", {unsuccessful:,} without a result"
        self.update_at = time.monotonic() + REDRAW_GAP
        self.draw()

    def draw(self) -> None:
        if self.enabled:
            print(ERASE_LINE + self.text, end="", file=sys.stderr, flush=True)
            self.drawn = True

    def erase(self) -> None:
        if self.drawn:
            print(ERASE_LINE, end="", file=sys.stderr, flush=True)
        self.drawn = False

    def make_way(self, _record: logging.LogRecord) -> bool:
        self.erase()
        return True

    def end(self) -> None:
        """Leave the line where it is."""
        if self.drawn:
            print(file=sys.stderr)
        self.drawn = False
