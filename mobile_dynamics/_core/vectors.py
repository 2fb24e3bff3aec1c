"""Three-vectors on plain floats, for code that runs on every sample. Nothing is checked."""

from collections.abc import Iterable

import numpy as np

from mobile_dynamics._core.arrays import Array, Values

Vector3 = tuple[float, float, float]

ZERO = (0.0, 0.0, 0.0)


def plain(vector: Values) -> Values:
    """The values as Python's floats. Unpacking an array makes NumPy's of them, which are slow."""
    return vector.tolist() if type(vector) is np.ndarray else vector


def add(first: Iterable[float], second: Iterable[float], factor: float = 1.0) -> Vector3:
    """first + factor · second."""
    ax, ay, az = first
    bx, by, bz = second
    return ax + factor * bx, ay + factor * by, az + factor * bz


def subtract(first: Iterable[float], second: Iterable[float]) -> Vector3:
    ax, ay, az = first
    bx, by, bz = second
    return ax - bx, ay - by, az - bz


def scale(vector: Iterable[float], factor: float) -> Vector3:
    x, y, z = vector
    return factor * x, factor * y, factor * z


def lerp(start: Vector3, end: Iterable[float], share: float) -> Vector3:
    """The point that lies a share of the way from `start` to `end`."""
    ax, ay, az = start
    bx, by, bz = end
    return ax + share * (bx - ax), ay + share * (by - ay), az + share * (bz - az)


def dot(first: Iterable[float], second: Iterable[float]) -> float:
    ax, ay, az = first
    bx, by, bz = second
    return ax * bx + ay * by + az * bz


def cross(first: Iterable[float], second: Iterable[float]) -> Vector3:
    ax, ay, az = first
    bx, by, bz = second
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


def transform(
    rows: Iterable[Iterable[float]], vector: Iterable[float], offset: Vector3 = ZERO
) -> Vector3:
    """A 3x3 matrix, given by its rows, times a vector, plus an offset."""
    (a, b, c), (d, e, f), (g, h, i) = rows
    x, y, z = vector
    u, v, w = offset
    return a * x + b * y + c * z + u, d * x + e * y + f * z + v, g * x + h * y + i * z + w


def skew(vector: Iterable[float]) -> Array:
    """[v]×, the matrix for which [v]× u = v × u."""
    x, y, z = vector
    return np.array(((0.0, -z, y), (z, 0.0, -x), (-y, x, 0.0)))
