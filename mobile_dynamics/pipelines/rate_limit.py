"""Thinning an output by its stamps."""

from mobile_dynamics.pipelines.samples import SECOND


class RateLimit:
    """Passes one sample per period, on a grid of whole periods.

    An input at just that rate may jitter across the grid. So a sample that comes after most of a
    period may take the next slot early.
    """

    def __init__(self, rate: float) -> None:
        self._period = round(SECOND / rate) if rate > 0 else 0
        self._taken: int | None = None
        self._last = 0

    def due(self, stamp: int) -> bool:
        if not self._period:
            return True
        slot, interval, self._last = stamp // self._period, stamp - self._last, stamp
        if self._taken is None or not 0 <= self._taken - slot <= 1:
            self._taken = slot
        elif slot == self._taken and interval > 0.7 * self._period:
            self._taken += 1
        else:
            return False
        return True
