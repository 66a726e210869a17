"""Which queues a node asks, when an admin may drop any of them and create it again."""

import logging
import time

FIRST_GAP = 1.0
LONGEST_GAP = 300.0

log = logging.getLogger("queues")


class Queues:
    """One unknown name fails a whole request, so a missing queue is left out, and tried ever less often."""

    def __init__(self, names: list[str] | None) -> None:
        self.names = names
        self.ever_answered = False
        self.gaps: dict[str, float] = {}
        self.try_at: dict[str, float] = {}

    def to_ask(self) -> list[str] | None:
        """None means every queue."""
        if self.names is None:
            return None
        return [name for name in self.names if self.try_at.get(name, 0) <= time.monotonic()]

    def next_try(self) -> float:
        return min(self.try_at.values())

    def answered(self, asked: list[str] | None) -> None:
        self.ever_answered = True
        for name in self.gaps.keys() & set(asked or []):
            log.info('queue "%s" exists again', name)
            del self.gaps[name], self.try_at[name]

    def excuse(self, error: str) -> bool:
        """Leave out the queue that the error misses.  False if it names none, or no queue ever existed."""
        names = self.names or []
        name = next((name for name in names if f'queue "{name}" does not exist' in error), None)
        if name is None or (not self.ever_answered and {name, *self.gaps} == set(names)):
            return False
        if name not in self.gaps:
            log.warning('queue "%s" does not exist; going on without it', name)
        self.gaps[name] = min(2 * self.gaps.get(name, FIRST_GAP / 2), LONGEST_GAP)
        self.try_at[name] = time.monotonic() + self.gaps[name]
        return True
