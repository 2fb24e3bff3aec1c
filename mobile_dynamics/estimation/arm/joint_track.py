"""One joint's recent samples, with the velocity and acceleration that follow from them."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

SECOND = 1e9
MAX_SAMPLES = 4000
SHORTEST_DIFFERENCE = 0.0035
"""Positions are differenced over at least this long (s), so that close stamps give no spike."""
UNKNOWN_PERIOD = 0.4
"""The interval (s) that a joint is given credit for until its second sample."""
LONGEST_TREND = 0.05
"""An acceleration is carried on for at most this long (s): a slow joint may have just stopped."""
_MISSED_SAMPLES = 3
_PERIOD_SHARE = 0.2
_BUTTERWORTH = math.sqrt(2)

JointSample = tuple[int, float, float, float, bool]
"""Stamp, position, velocity (NaN while unknown), acceleration, and whether velocity was given."""


Step = tuple[int, float, float, float]
"""A sample's stamp, the seconds since the one before, and the `low_pass` over those."""


def low_pass(cutoff: float, dt: float) -> tuple[float, float]:
    """The gain and the damping of one step of a second-order Butterworth filter at `cutoff` Hz.

    a ← (a + gain (v − s)) / damping,  s ← s + a dt, with s the smoothed velocity. The step is
    implicit, and so stable for any dt.
    """
    bandwidth = math.tau * cutoff
    turn = bandwidth * dt
    return bandwidth * turn, 1 + turn * (_BUTTERWORTH + turn)


class JointTrack:
    """Plain floats, because it takes every joint of every message."""

    __slots__ = (
        "samples",
        "_continuous",
        "_timeout",
        "_cutoff",
        "_history",
        "_period",
        "_smooth",
        "_acceleration",
    )

    def __init__(self, continuous: bool, timeout: float, cutoff: float, history: float) -> None:
        self.samples: deque[JointSample] = deque(maxlen=MAX_SAMPLES)
        self._continuous, self._timeout = continuous, timeout
        self._cutoff = cutoff
        self._history = round(history * SECOND)
        self._period = UNKNOWN_PERIOD
        self._smooth, self._acceleration = math.nan, 0.0

    @property
    def patience(self) -> float:
        """The age (s) at which the last sample is stale. A slow joint gets more time."""
        return max(self._timeout, _MISSED_SAMPLES * self._period)

    def add(self, stamp: int, position: float, velocity: float) -> None:
        """Take a sample that is newer than the last. `velocity` is NaN if the message had none."""
        samples, given = self.samples, velocity == velocity
        if samples:
            last = samples[-1]
            dt = (stamp - last[0]) / SECOND
            if dt <= 0:
                return
            if self._continuous:
                # A wheel can turn by more than half a turn between samples; its velocity tells.
                expected = last[1] + velocity * dt if given and dt < 1 else last[1]
                position = _unwrapped(position, expected)
            if dt > self._timeout and dt > self.patience:
                self._period = min(dt, 2 * self._period + self._timeout)
                samples.clear()
        if not samples:
            self._smooth, self._acceleration = velocity, 0.0
            samples.append((stamp, position, velocity, 0.0, given))
            return
        self._period += (dt - self._period) * (1.0 if len(samples) == 1 else _PERIOD_SHARE)

        span = 0.0
        if not given:
            velocity, span = self._difference(stamp, position)
        if self._smooth == self._smooth and velocity == velocity:
            gain, damping = low_pass(self._cutoff, dt)
            self._acceleration = (self._acceleration + gain * (velocity - self._smooth)) / damping
            self._smooth += self._acceleration * dt
        else:
            self._smooth = velocity
        if span:  # A difference is the velocity in the middle of its span.
            velocity += self._acceleration * min(span, LONGEST_TREND) / 2
        samples.append((stamp, position, velocity, self._acceleration, given))
        self._forget()

    def is_running_at(self, stamp: int) -> bool:
        """Whether its last sample has that stamp, and its filter has started."""
        samples = self.samples
        return len(samples) > 1 and samples[-1][0] == stamp and self._smooth == self._smooth

    def extend(
        self, steps: Sequence[Step], positions: Iterable[float], velocities: Iterable[float]
    ) -> None:
        """As `add`, for a running track and samples that have velocities and come in good time."""
        samples, continuous = self.samples, self._continuous
        period, smooth, acceleration = self._period, self._smooth, self._acceleration
        for step, position, velocity in zip(steps, positions, velocities, strict=True):
            stamp, dt, gain, damping = step
            if continuous:
                position = _unwrapped(position, samples[-1][1] + velocity * dt)
            period += (dt - period) * _PERIOD_SHARE
            acceleration = (acceleration + gain * (velocity - smooth)) / damping
            smooth += acceleration * dt
            samples.append((stamp, position, velocity, acceleration, True))
        self._period, self._smooth, self._acceleration = period, smooth, acceleration
        self._forget()

    def trouble(self, stamp: int) -> str | None:
        """Why the joint's motion is not known at `stamp`."""
        if not self.samples:
            return "missing"
        newest, _, velocity, _, _ = self.samples[-1]
        age = (stamp - newest) / SECOND
        if age > self._timeout and age > self.patience:
            return "stale"
        return None if velocity == velocity else "without a velocity yet"

    def at(self, stamp: int) -> tuple[float, float, float]:
        """Position, velocity and acceleration. A joint in trouble rests where it was last seen."""
        if self.trouble(stamp):
            return (self.samples[-1][1] if self.samples else 0.0), 0.0, 0.0
        newest, position, velocity, acceleration, _ = self.samples[-1]
        if stamp < newest:
            return self._interpolate(stamp)
        dt = (stamp - newest) / SECOND
        trend = dt if dt < LONGEST_TREND else LONGEST_TREND
        change = acceleration * trend
        return position + velocity * dt + change * (dt - trend / 2), velocity + change, acceleration

    def _forget(self) -> None:
        samples = self.samples
        oldest = samples[-1][0] - self._history
        while samples[1][0] < oldest:
            samples.popleft()

    def _difference(self, stamp: int, position: float) -> tuple[float, float]:
        """The mean velocity since an earlier sample, and the time since then."""
        for earlier in reversed(self.samples):
            span = (stamp - earlier[0]) / SECOND
            if span >= SHORTEST_DIFFERENCE:
                return (position - earlier[1]) / span, span
        return math.nan, 0.0

    def _interpolate(self, stamp: int) -> tuple[float, float, float]:
        after = self.samples[-1]
        for before in reversed(self.samples):
            if before[0] <= stamp:
                share = (stamp - before[0]) / (after[0] - before[0])
                velocity = before[2] if before[2] == before[2] else after[2]
                return (
                    before[1] + share * (after[1] - before[1]),
                    velocity + share * (after[2] - velocity),
                    before[3] + share * (after[3] - before[3]),
                )
            if before[2] == before[2]:
                after = before
        return after[1], after[2], after[3]


def _unwrapped(position: float, expected: float) -> float:
    return position - math.tau * round((position - expected) / math.tau)
