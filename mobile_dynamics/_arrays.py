"""Checks on the arrays that callers pass in. Each error says what came and what was expected."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mobile_dynamics.errors import InputError

Array = NDArray[np.float64]


def shaped(name: str, value: ArrayLike, *endings: tuple[int, ...], holding: str = "") -> Array:
    """`value` as a float array whose last axes are one of `endings`. It may not be a copy."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is {value!r:.60}; expected an array of numbers") from None
    for ending in endings:
        if array.ndim >= len(ending) and array.shape[array.ndim - len(ending) :] == ending:
            return array
    expected = " or ".join(f"(..., {', '.join(map(str, ending))})" for ending in endings)
    content = f" holding {holding}" if holding else ""
    raise InputError(f"{name} has shape {array.shape}; expected {expected}{content}")


def finite(name: str, array: Array) -> Array:
    """`array`, if it holds no NaN and no infinity."""
    good = np.isfinite(array)
    if not good.all():
        index = tuple(np.argwhere(~good)[0].tolist()) if array.ndim else ()
        place = f"[{', '.join(map(str, index))}]" if index else ""
        raise InputError(f"{name}{place} is {array[index]}; expected a finite number")
    return array


def common_batch(**leading: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that the leading axes of the named arguments broadcast to."""
    first, *others = leading.values()
    if all(shape == first for shape in others):
        return first
    try:
        return np.broadcast_shapes(*leading.values())
    except ValueError:
        listed = " and ".join(f"{name} {shape}" for name, shape in leading.items())
        raise InputError(f"the leading axes of {listed} do not broadcast together") from None
