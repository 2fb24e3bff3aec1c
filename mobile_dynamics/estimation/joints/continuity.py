"""A joint's positions as one continuous path: wraps, jumps and a second publisher's values."""

import math
from collections import deque
from collections.abc import Callable, Sequence

from mobile_dynamics.estimation.joints.bounds import PRISMATIC, WHEEL, JointBounds

Report = Callable[[str, str], None]
"""Takes the kind of a fault, and its description from after the joint's name."""

_JITTER = 0.02
"""Stamps may be this much (s) closer together than the readings were."""
_MEMORY = 5.0
"""How long (s) a stray value is remembered."""
_STRAYS = 3
_LONGEST_STEP = 2.0
"""After a longer silence (s) a joint may be anywhere."""
_WRAPPED = math.tau + 0.01
_WRAP_TOLERANCE = 0.1
_FAULTY_SPEED = 10
"""So many times the expected top speed is a wrong unit, not a careless limit."""


class Continuity:
    """Follows the positions of one joint. Times are seconds.

    A step that the joint cannot have made is held back until later samples confirm it. A wheel's
    path is then joined across it; any other joint is taken to be where it now says.
    """

    def __init__(self, bounds: JointBounds, report: Report) -> None:
        self._bounds, self._kind, self._report = bounds, bounds.kind, report
        self._time, self._position = -math.inf, math.nan
        self.offset = 0.0
        """What is added to the driver's positions for its wraps and jumps."""
        self._unbounded = False
        """Whether the driver has counted past a whole turn, and so does not wrap there."""
        self._held: tuple[float, float] | None = None
        self._heard = math.nan, math.nan
        self._strays: deque[tuple[float, float]] = deque(maxlen=8 * _STRAYS)
        self._intruder, self._intruder_until = math.nan, -math.inf
        self.rate = 0.0
        """The speed over the last step."""
        self.jumped_at = -math.inf
        """When the path last broke. No difference may span that time."""

    def follow(self, time: float, position: float, velocity: float) -> float:
        """The position on the path, or NaN if it is off it. `velocity` is NaN unless believed."""
        older, old = self._heard
        self._heard = old, position
        if abs(position - old) > self._kind.resolution:
            self._look_for_stray(time, older, old, position)
        step, dt = position - self._position, time - self._time
        if (
            position == self._intruder
            and time < self._intruder_until
            and abs(step) > self._kind.resolution
        ):
            return math.nan
        if not abs(step) < self._kind.jump:
            step = self._long_step(time, position, velocity)
            if math.isnan(step):
                return math.nan
        if dt > 0:
            self.rate = step / max(dt, _JITTER / 10) if time != self.jumped_at else self.rate
        if abs(position) > _WRAPPED:
            self._unbounded = True
        self._time, self._position, self._held = time, position, None
        return position + self.offset

    def is_undisturbed(self, time: float) -> bool:
        """Whether the last sample was of that time, and lay on the path."""
        return time == self._time and self._heard[1] == self._position

    def extend(self, times: Sequence[float], positions: Sequence[float]) -> None:
        """As `follow`, for steps below the resolution. Both open with the last sample followed."""
        before, position = self._heard = positions[-2], positions[-1]
        self.rate = (position - before) / max(times[-1] - times[-2], _JITTER / 10)
        self._unbounded = self._unbounded or max(map(abs, positions)) > _WRAPPED
        self._time, self._position = times[-1], position

    def _long_step(self, time: float, position: float, velocity: float) -> float:
        """The motion since the last sample, or NaN while that is in doubt."""
        step, dt = position - self._position, time - self._time
        if dt > _LONGEST_STEP:
            self.rate, self.jumped_at = 0.0, time
            return 0.0
        if self._kind is not PRISMATIC and abs(step) > 1.0:
            turns = self._wraps(position, step, dt, velocity)
            if abs(step - turns) <= self._reach(dt):
                self.offset -= turns
                return step - turns
        if abs(step) <= self._reach(dt):
            return step
        if self._held is None:
            self._held = time, position
            return math.nan
        since, first = self._held
        if (position - first) * step > 0 and abs(position - first) > self._reach(time - since):
            return self._too_fast(step, dt)
        if time - since < _JITTER:
            return math.nan
        self.rate = (position - first) / (time - since)
        return self._jump(time, step, dt)

    def _reach(self, dt: float) -> float:
        return self._kind.jump + 2 * max(self._bounds.speed, abs(self.rate)) * (dt + _JITTER)

    def _wraps(self, position: float, step: float, dt: float, velocity: float) -> float:
        """The part of a step that is whole turns of a driver which wraps its angles."""
        if self._unbounded or abs(position) > _WRAPPED:
            miss = math.remainder(step - self.rate * dt, math.tau)
            whole_turns = abs(step) > self._reach(dt) and abs(miss) < _WRAP_TOLERANCE
            return step - self.rate * dt - miss if whole_turns else 0.0
        # A wheel can make more than half a turn between samples, which its velocity tells.
        if self._kind is WHEEL and velocity == velocity:
            miss = math.remainder(step - velocity * dt, math.tau)
            if abs(miss) < 1.0 or abs(step - velocity * dt) < math.pi:
                return step - velocity * dt - miss
        return step - math.remainder(step, math.tau)

    def _too_fast(self, step: float, dt: float) -> float:
        if abs(step) > _FAULTY_SPEED * self._bounds.speed * (dt + _JITTER):
            unit = self._kind.unit
            self._report(
                "speed",
                f"moves at {abs(step) / dt:.3g} {unit}/s, so its positions are probably in "
                f"{self._kind.other_unit[0]} or encoder steps; publish them in {unit}",
            )
        return step

    def _jump(self, time: float, step: float, dt: float) -> float:
        self.jumped_at = time
        what = f"jumped by {step:.3g} {self._kind.unit} in {dt:.2g} s"
        if self._kind is WHEEL:
            self.offset += self.rate * dt - step
            self._report(
                "jump",
                f"{what}, as when an encoder's counter overflows or is reset; the jump is left "
                "out. Accumulate the steps in the driver",
            )
        else:
            self._report(
                "jump",
                f"{what}, which no joint can; the new position is used. Look for a driver that "
                "restarted, an encoder that overflowed or a second publisher",
            )
        return step

    def _look_for_stray(self, time: float, before: float, middle: float, after: float) -> None:
        """A value that leaves the path for one sample, again and again, has another source."""
        away = min(abs(middle - before), abs(middle - after))
        if not (away > 1.5 * self._kind.resolution and abs(after - before) < away / 4):
            return
        # joint_state_publisher sends exact zeros, and may well be the faster of the two.
        stray, other = (0.0, middle) if before == after == 0 else (middle, after)
        self._strays.append((time, stray))
        if sum(value == stray and time - when < _MEMORY for when, value in self._strays) < _STRAYS:
            return
        self._intruder, self._intruder_until = stray, time + _MEMORY
        if self._position == stray:
            self._position, self.rate = other, 0.0
        self._report(
            "two publishers",
            f"keeps jumping between {other:.3g} and {stray:.3g} {self._kind.unit}, so two nodes "
            f"probably publish it; the {stray:.3g} is left out. Stop the second one, which is "
            "often joint_state_publisher, or give it another topic",
        )
