"""When a node takes its messages. Waking for each one costs more than the work that it brings."""

from collections import deque
from statistics import median_low

from mobile_dynamics.pipelines.samples import SECOND

LONGEST_BATCH = SECOND // 40
"""However rare the outputs, no message waits for longer."""
MARGIN = SECOND // 5000
"""About the jitter of a message's way through DDS on one computer."""
HEAD_START = SECOND // 1250
"""About what ten messages take to work off after a sleep."""
_LARGE_BATCH = 5
_REMEMBERED = 15
_LATEST_OUTPUT = 3 * SECOND
"""An output that is older than the last by more than this means that time has started over."""


class Batches:
    """Plans how long a node may sleep. All times are in nanoseconds.

    Where the outputs are `paced`, one comes about every `period`. The node then sleeps until the
    message that causes the next one should be there: the last output's stamp, plus the median time
    from an output's stamp to the arrival of the message that caused the following output.
    For a large batch it wakes a little before that, and works off the earlier messages while the
    last is on its way. Where the outputs are not paced, it sleeps for `period`.
    """

    def __init__(self, period: int, paced: bool) -> None:
        self._period = period
        self._paced = paced
        self._stamp: int | None = None
        self._waits: deque[int] = deque(maxlen=_REMEMBERED)
        self._taken = 0
        self._is_large = False

    def note_output(self, stamp: int, arrival: int) -> None:
        """A message that came at `arrival` has caused an output with this stamp."""
        if self._stamp is not None:
            if 0 <= self._stamp - stamp < _LATEST_OUTPUT:
                return
            self._waits.append(arrival - self._stamp)
        self._stamp = stamp
        self._is_large = self._taken >= _LARGE_BATCH
        self._taken = 0

    def pause(self, now: int, taken: int) -> int:
        """How long to sleep after taking so many messages. 0: until the next one comes."""
        if not taken:
            return 0
        self._taken += taken
        if self._paced and self._stamp is not None and self._waits:
            expected = self._stamp + median_low(self._waits)
            remaining = expected + (-HEAD_START if self._is_large else MARGIN) - now
            if now < expected + self._period:
                return min(max(remaining, 0), LONGEST_BATCH)
        return min(self._period, LONGEST_BATCH)
