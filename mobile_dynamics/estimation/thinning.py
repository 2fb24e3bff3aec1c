"""Bounding the rate of corrections, which cost far more than IMU samples do."""

from dataclasses import replace

from mobile_dynamics.estimation.aiding import UNKNOWN, AbsolutePose, Velocity

_SHORTEST_INTERVAL = 27_000_000
_MOST_HELD = 1000


class Thinner:
    """Passes at most 37 measurements a second of each sensor.

    The velocities in between are averaged in; the poses in between are skipped.
    """

    def __init__(self) -> None:
        self._passed: dict[str, int] = {}
        self._held: dict[str, list[Velocity]] = {}

    def add(self, measurement: Velocity | AbsolutePose) -> Velocity | AbsolutePose | None:
        sensor, held = measurement.sensor, self._held.setdefault(measurement.sensor, [])
        if (
            sensor in self._passed
            and 0 <= measurement.stamp - self._passed[sensor] < _SHORTEST_INTERVAL
        ):
            if isinstance(measurement, Velocity) and len(held) < _MOST_HELD:
                held.append(measurement)
            return None
        self._passed[sensor], self._held[sensor] = measurement.stamp, []
        if held and isinstance(measurement, Velocity):
            return _mean([*(old for old in held if _are_alike(old, measurement)), measurement])
        return measurement


def _are_alike(old: Velocity, new: Velocity) -> bool:
    """Whether two measure the same axes at much the same time."""
    if old.mount is not new.mount or not 0 <= new.stamp - old.stamp < 2 * _SHORTEST_INTERVAL:
        return False
    pairs = zip(old.variances, new.variances, strict=True)
    return old.variances == new.variances or all((a < UNKNOWN) == (b < UNKNOWN) for a, b in pairs)


def _mean(group: list[Velocity]) -> Velocity:
    count, rows = len(group), ((*one.linear, *one.angular, *one.variances) for one in group)
    x, y, z, roll, pitch, yaw, *variances = [sum(c) / count for c in zip(*rows, strict=True)]
    return replace(
        group[-1],
        stamp=sum(one.stamp for one in group) // count,
        linear=(x, y, z),
        angular=(roll, pitch, yaw),
        variances=tuple(v / count if v < UNKNOWN else UNKNOWN for v in variances),
    )
