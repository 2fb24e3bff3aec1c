"""The mean of an angular velocity over a quarter of a second, to hold against the gyro's."""

from collections.abc import Sequence

from mobile_dynamics._core.units import SECOND

_SPAN = 0.245
_LONGEST_INTERVAL = 0.6
"""Seconds."""


class RateWindow:
    """Each sample counts for the interval before it."""

    def __init__(self) -> None:
        self._stamp: int | None = None
        self._sums: list[float] = []
        self._span = 0.0
        self._count = 0

    def add(self, stamp: int, values: Sequence[float]) -> tuple[list[float], float, int] | None:
        """Returns the means, the span in seconds and the number of samples, once it is full."""
        dt = 0.0 if self._stamp is None else (stamp - self._stamp) / SECOND
        self._stamp = stamp
        if not self._count or not 0.0 < dt < _LONGEST_INTERVAL:
            self._sums = [0.0] * len(values)
            self._span = 0.0
            self._count = 0
        if not 0.0 < dt < _LONGEST_INTERVAL:
            return None
        self._sums = [total + dt * value for total, value in zip(self._sums, values, strict=True)]
        self._span += dt
        self._count += 1
        if self._span < _SPAN:
            return None
        count, self._count = self._count, 0
        return [total / self._span for total in self._sums], self._span, count
