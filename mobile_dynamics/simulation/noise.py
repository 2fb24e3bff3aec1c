"""The errors of a sensor: a bias drawn once, and white noise."""

from collections.abc import Iterator

import numpy as np

from mobile_dynamics.pipelines.samples import Vector

_BLOCK = 500


class Noise:
    """Adds errors to readings. `bias` and `white` are standard deviations, one per channel."""

    def __init__(self, random: np.random.Generator | None, bias: Vector, white: Vector) -> None:
        self._errors = None if random is None else _errors(random, bias, white)

    def __call__(self, values: Vector) -> list[float]:
        if self._errors is None:
            return list(values)
        return [value + error for value, error in zip(values, next(self._errors), strict=True)]


def _errors(random: np.random.Generator, bias: Vector, white: Vector) -> Iterator[list[float]]:
    offset = random.normal(0.0, bias)
    while True:
        yield from random.normal(offset, white, (_BLOCK, len(white))).tolist()
