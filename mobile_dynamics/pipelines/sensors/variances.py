"""Which axes of a message are in use, and with what variance."""

import math
from collections.abc import Sequence

from mobile_dynamics._core.arrays import Array
from mobile_dynamics.estimation.models.measurement import UNKNOWN
from mobile_dynamics.pipelines.samples import Vector
from mobile_dynamics.pipelines.sensors.sensor import BAD_COVARIANCE, NOT_FINITE

_UNSTATED = [0.0] * 6


def variances_in_use(
    stated: Vector,
    enabled: Sequence[bool],
    configured: Sequence[float],
    ignore: bool,
    floor: float = 1e-8,
) -> tuple[float, ...]:
    """Each axis's variance: `UNKNOWN` if it is masked or disowned, the configured one for a 0."""
    if ignore:
        stated = [0.0] * len(enabled)
    elif stated[0] == -1.0:
        return (UNKNOWN,) * len(enabled)
    return tuple(
        UNKNOWN if not on or said < 0.0 else max(said or default, floor)
        for said, on, default in zip(stated, enabled, configured, strict=True)
    )


def axes_in_use(variances: Sequence[float]) -> list[int]:
    return [axis for axis, variance in enumerate(variances) if variance < UNKNOWN]


def fault_in(values: Vector, variances: Sequence[float], limit: float) -> str | None:
    """Why the values on the axes in use cannot be used."""
    if math.hypot(*values) < limit and not math.isnan(sum(variances)):
        return None
    for value, variance in zip(values, variances, strict=True):
        if math.isnan(variance):
            return BAD_COVARIANCE
        if variance < UNKNOWN and not abs(value) < limit:
            return NOT_FINITE
    return None


def is_rotation(quaternion: Vector) -> bool:
    """False for the zeros of a field that was never filled in."""
    return 1e-3 < math.hypot(*quaternion) < 1e3


class SixVariances:
    """Those of a twist or a pose. The answer is the same object for as long as it is the same."""

    def __init__(
        self, enabled: Sequence[bool], linear: float, angular: float, ignore: bool
    ) -> None:
        self._enabled = enabled
        self._configured = (linear**2,) * 3 + (angular**2,) * 3
        self._ignore = ignore
        self._stated: Sequence[float] = ()
        self._in_use: tuple[float, ...] = ()

    def of(self, covariance: Array | None) -> tuple[float, ...]:
        stated = _UNSTATED if covariance is None else covariance.diagonal().tolist()
        if stated != self._stated:
            self._stated = stated
            self._in_use = variances_in_use(stated, self._enabled, self._configured, self._ignore)
        return self._in_use
