"""Checks of the arguments that callers give to the impact functions."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mobile_dynamics.errors import InputError

Array = NDArray[np.float64]

LARGEST = 1e12
SMALLEST = 1e-12


def number(name: str, value: Any, minimum: float = 0.0, maximum: float = LARGEST) -> float:
    try:
        result = math.nan if isinstance(value, str | bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not minimum <= result <= maximum:
        raise InputError(
            f"{name} is {value!r:.60}; expected a number from {minimum:g} to {maximum:g}"
        )
    return result


def positive(name: str, value: Any) -> float:
    return number(name, value, SMALLEST)


def finite(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    try:
        result = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        result = np.array(math.nan)
    if not np.all(np.abs(result) <= LARGEST) or shape not in (None, result.shape):
        size = "" if shape is None else " x ".join(map(str, shape)) + " "
        raise InputError(f"{name} is {value!r:.60}; expected {size}finite numbers")
    return result


def direction(name: str, value: ArrayLike) -> Array:
    vector = finite(name, value, (3,))
    length = float(np.linalg.norm(vector))
    if length < SMALLEST:
        raise InputError(f"{name} has no length; expected a direction such as [1, 0, 0]")
    return vector / length
