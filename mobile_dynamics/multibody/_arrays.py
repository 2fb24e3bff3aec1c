"""Checks on the numbers that callers pass to the solvers."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mobile_dynamics.errors import InputError, suggest

Array = NDArray[np.float64]
JointValues = ArrayLike | Mapping[str, float] | None
"""One value for each coordinate, or values by name; what is left out keeps its default."""

BASE_Q = tuple(f"base.{name}" for name in ("x", "y", "z", "qx", "qy", "qz", "qw"))
BASE_V = tuple(f"base.{name}" for name in ("vx", "vy", "vz", "wx", "wy", "wz"))
"""The names of a floating base's pose and body twist."""


def finite(value: ArrayLike, name: str, shape: tuple[int | None, ...]) -> Array:
    """A finite copy of `value`. None in `shape` stands for any length."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, not {value!r:.60}") from None
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        expected = str(shape).replace("None", "n")
        raise InputError(f"{name} has shape {array.shape}; expected {expected}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} is not finite")
    return array


def positive(value: float, name: str, or_zero: bool = False) -> float:
    number = float(finite(value, name, ()))
    if number < 0 or (number == 0 and not or_zero):
        raise InputError(f"{name} is {number:g}; expected {'>=' if or_zero else '>'} 0")
    return number


def output_times(times: ArrayLike, either_way: bool = False) -> Array:
    array = finite(times, "times", (None,))
    steps = np.diff(array)
    if not array.size or not ((steps > 0).all() or (either_way and (steps < 0).all())):
        order = "rise or fall" if either_way else "rise"
        raise InputError(f"times must hold the start time first, and then {order} strictly")
    return array


def by_name(values: JointValues, name: str, names: Sequence[str], default: Array) -> Array:
    """The vector for `values`. `names` belong to the last entries of `default`."""
    if values is not None and not isinstance(values, Mapping):
        return finite(values, name, default.shape)
    vector = default.copy()
    for joint, value in (values or {}).items():
        vector[index_of(joint, name, names) - len(names)] = finite(value, f"{name}[{joint}]", ())
    return vector


def index_of(joint: str, place: str, names: Sequence[str]) -> int:
    if joint not in names:
        raise InputError(
            f"{place}: {joint!r} is not a joint with a coordinate of its own; "
            f"{suggest(str(joint), names)}"
        )
    return names.index(joint)
