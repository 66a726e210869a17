"""How long a client waits before it tries a server again."""

import random
import time

SHORTEST_PAUSE = 0.1
LONGEST_PAUSE = 5.0


class Pauses:
    """Each is twice the last, until the client has worked for a while between two of them."""

    def __init__(self) -> None:
        self.pause = SHORTEST_PAUSE
        self.woke_at = time.monotonic()

    def sleep(self, at_least: float = 0) -> None:
        if time.monotonic() - self.woke_at > LONGEST_PAUSE:
            self.pause = SHORTEST_PAUSE
        time.sleep(at_least + self.pause * random.uniform(0.5, 1))  # so that a fleet does not return at once
        self.pause = min(2 * self.pause, LONGEST_PAUSE)
        self.woke_at = time.monotonic()
