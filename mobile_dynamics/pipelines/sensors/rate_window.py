"""The mean of an angular velocity over a quarter of a second, to hold against the gyro's."""

from collections.abc import Sequence
from operator import mul

from mobile_dynamics._core.units import SECOND

_SPAN = 0.245
_LONGEST_INTERVAL = 0.6
"""Seconds."""
_MOST_SAMPLES = 10_000


class RateWindow:
    """Each sample counts for the interval before it."""

    def __init__(self) -> None:
        self._stamp: int | None = None
        self._begin()

    def add(self, stamp: int, values: Sequence[float]) -> tuple[list[float], float, int] | None:
        """Returns the means, the span in seconds and the number of samples, once it is full."""
        dt = 0.0 if self._stamp is None else (stamp - self._stamp) / SECOND
        self._stamp = stamp
        if not 0.0 < dt < _LONGEST_INTERVAL:
            self._begin()
            return None
        self._rows.append(values)
        self._intervals.append(dt)
        self._span += dt
        if self._span < _SPAN and len(self._rows) < _MOST_SAMPLES:
            return None
        intervals, span = self._intervals, self._span
        means = [sum(map(mul, intervals, axis)) / span for axis in zip(*self._rows, strict=True)]
        self._begin()
        return means, span, len(intervals)

    def _begin(self) -> None:
        self._rows: list[Sequence[float]] = []
        self._intervals: list[float] = []
        self._span = 0.0
