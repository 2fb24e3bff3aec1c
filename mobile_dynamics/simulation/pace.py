"""How far simulated time may go: with the wall clock, but never far ahead of a listener."""

import time
from collections.abc import Callable

from mobile_dynamics.pipelines.samples import SECOND

LEAD = SECOND // 10
PATIENCE = 5 * SECOND
"""A listener that is silent for this long is taken for dead, and is no longer waited for."""


class Pace:
    """All times are nanoseconds since the start."""

    def __init__(self, clock: Callable[[], int] = time.monotonic_ns) -> None:
        self._clock, self._start = clock, clock()
        self._reached, self._heard = 0, -PATIENCE

    def hear(self, reached: int) -> None:
        """The listener has worked its way to this time."""
        self._reached, self._heard = reached, self._clock() - self._start

    def allowed(self) -> int:
        now = self._clock() - self._start
        return min(now, self._reached + LEAD) if now - self._heard < PATIENCE else now
