"""Wheel speeds and steering angles from joint states, merged by name."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from mobile_dynamics.errors import suggest
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.samples import SECOND, Joints, usable

SHORTEST_DIFFERENCE = SECOND // 500
"""Positions that are closer in time are not differenced: one tick would be a spike."""
LONGEST_DIFFERENCE = 2 * SECOND


@dataclass(slots=True)
class _Reading:
    stamp: int
    value: float


class Wheels:
    """The newest speed of each wheel, then the newest angle of each steering joint."""

    def __init__(
        self, wheels: tuple[str, ...], steering: tuple[str, ...], timeout: float, health: Health
    ) -> None:
        self._names, self._wheels, self._health = (*wheels, *steering), set(wheels), health
        self._timeout = round(timeout * SECOND) or math.inf
        self._values: dict[str, _Reading] = {}
        self._positions: dict[str, _Reading] = {}
        self._turned = dict.fromkeys(wheels, (0.0, 0.0))
        """Since the two were last compared: each wheel's turn by its positions and its speeds."""
        self._first_stamp: int | None = None
        self.since: int | None = None
        """Where the last sample's speeds are differences: the stamp from which they held."""

    def check(self, joints: Joints) -> str | None:
        for name, position, velocity in self._ours(joints):
            measured = name in self._wheels and not math.isnan(velocity)
            if not usable(velocity if measured else position):
                return "a wheel or steering joint has no finite value"
        return None

    def update(self, joints: Joints) -> list[float] | None:
        """All values, if this sample brought news of one and none is missing or stale."""
        stamp, fresh, self.since = joints.stamp, False, None
        for name, position, velocity in self._ours(joints):
            value = (
                self._speed(name, stamp, position, velocity) if name in self._wheels else position
            )
            if not math.isnan(value):
                self._values[name], fresh = _Reading(stamp, value), True
        if self._first_stamp is None:
            self._first_stamp = stamp
        for name in self._names:
            reading = self._values.get(name)
            if reading is None:
                if stamp - self._first_stamp > SECOND:
                    hint = suggest(name, joints.names)
                    self._health.say("joint missing", f"command: no joint {name!r}; {hint}")
                return None
            if stamp - reading.stamp > self._timeout:
                if fresh:
                    age = (stamp - reading.stamp) / SECOND
                    self._health.say("joint stale", f"command: joint {name!r} is {age:.2g} s old")
                return None
        return [self._values[name].value for name in self._names] if fresh else None

    def _ours(self, joints: Joints) -> Iterator[tuple[str, float, float]]:
        for name in self._names:
            if name in joints.names:
                index = joints.names.index(name)
                yield (
                    name,
                    joints.position[index] if index < len(joints.position) else math.nan,
                    joints.velocity[index] if index < len(joints.velocity) else math.nan,
                )

    def _speed(self, name: str, stamp: int, position: float, velocity: float) -> float:
        before = self._positions.get(name)
        if not usable(position) or (before and stamp - before.stamp < SHORTEST_DIFFERENCE):
            return velocity
        self._positions[name] = _Reading(stamp, position)
        if not before or stamp - before.stamp > LONGEST_DIFFERENCE:
            return velocity
        step, elapsed = position - before.value, (stamp - before.stamp) / SECOND
        if max(abs(position), abs(before.value)) <= math.tau:  # The driver may wrap its angles.
            step = math.remainder(step, math.tau)
        if math.isnan(velocity):
            self.since = before.stamp
            return step / elapsed
        self._compare(name, step, velocity * elapsed)
        return velocity

    def _compare(self, name: str, step: float, integral: float) -> None:
        """Some drivers leave the velocities at zero, or give them in m/s."""
        by_position, by_speed = self._turned[name]
        by_position, by_speed = by_position + step, by_speed + integral
        if abs(by_position) > math.tau:
            if abs(by_speed) < abs(by_position) / 2:
                self._health.say(
                    "wheel velocity",
                    f"command: wheel {name!r} turned {by_position:.3g} rad by its positions, but "
                    f"{by_speed:.3g} rad by its velocities, which are used; expected rad and "
                    "rad/s, or no velocities",
                )
            by_position = by_speed = 0.0
        self._turned[name] = by_position, by_speed
