"""Faults in how a pulse was sampled: stale values, lost samples and a clipped peak."""

import numpy as np
from numpy.typing import NDArray

from mobile_dynamics.impact._checks import Array

_LONGEST_HOLD = 12
_FLAT_SAMPLES = 3
_CLIPPED_SHARE = 0.005
_RANGE_MARGIN = 0.995


def fresh_samples(wrenches: Array) -> NDArray[np.bool_]:
    """False where a driver that runs faster than its sensor has sent the last reading again.

    Such a driver repeats all the time. A lone run of equal readings is a feature of the force.
    """
    starts, lengths = _runs((np.diff(wrenches, axis=0) != 0).any(axis=1))
    held = (lengths > 1) & (lengths <= _LONGEST_HOLD)
    held[[0, -1]] = False  # These runs are cut short by the ends of the samples.
    fresh = np.repeat(~held | (held.sum() < 2), lengths)
    fresh[starts] = fresh[-1] = True
    return fresh


def largest_gap(times: Array, window: tuple[float, float]) -> float:
    inside = times[(times >= window[0]) & (times <= window[1])]
    return float(np.diff(inside).max(initial=0.0))


def integration_error(times: Array, window: tuple[float, float], duration: float) -> float:
    """The standard deviation, as a share, of a half sine's integral from samples at these times."""
    steps = np.diff(times[(times >= window[0]) & (times <= window[1])]) / max(duration, 1e-9)
    return min(float(np.pi**2 / 24 * (steps**3).sum()), 1.0)


def is_clipped(readings: Array, residual: Array, force_range: float | None) -> bool:
    """Whether an axis reached the sensor's range, or has a flat top that hides part of the pulse.

    `readings` are the raw forces in the window, and `residual` the same less their baseline.
    """
    if force_range is not None and np.abs(readings).max() >= _RANGE_MARGIN * force_range:
        return True
    area = float(np.linalg.norm(residual, axis=1).sum())
    for raw, excess in zip(readings.T, np.abs(residual.T), strict=True):
        starts, lengths = _runs(np.diff(raw) != 0)
        flat = (raw[starts] == raw[excess.argmax()]) & (lengths >= _FLAT_SAMPLES)
        for start, length in zip(starts[flat], lengths[flat], strict=True):
            # The flanks show how fast the force was rising; a parabola gives what lay above.
            # A coarse sensor's top is flat too, but is reached by one small step.
            flanks = raw[max(start - 2, 0) : start], raw[start + length : start + length + 2]
            rise = max(float(np.ptp(flank)) if len(flank) else 0.0 for flank in flanks)
            if rise * length**2 / 6 > _CLIPPED_SHARE * area and excess[start] > 3 * excess[0]:
                return True
    return False


def _runs(changes: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first index and the length of each run, given where one value differs from the next."""
    starts = np.flatnonzero(np.concatenate(([True], changes)))
    return starts, np.diff(starts, append=len(changes) + 1)
