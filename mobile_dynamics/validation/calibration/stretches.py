"""A true trajectory cut into stretches, each compared with a model after a rigid fit of its own.

Errors made in one stretch then do not carry into the next, and the truth's frame does not matter.
"""

import numpy as np

from mobile_dynamics import lie
from mobile_dynamics.pipelines.samples import Array
from mobile_dynamics.validation.trajectory import Trajectory

_LEAST_POINTS = 3
_MOST_POINTS_A_SECOND = 20


class Stretches:
    """`times` are the truth's, in seconds. `groups` tells the stretch of each residual."""

    def __init__(self, truth: Trajectory, times: Array, keep: Array, length: float) -> None:
        slots = np.floor(times * _MOST_POINTS_A_SECOND + 0.5)
        rows = np.flatnonzero(keep)
        rows = rows[np.unique(slots[rows], return_index=True)[1]]
        _, index, sizes = np.unique(times[rows] // length, return_inverse=True, return_counts=True)
        rows = rows[sizes[index] >= _LEAST_POINTS]
        self.times = times[rows]
        _, self._index, self._sizes = np.unique(
            self.times // length, return_inverse=True, return_counts=True
        )
        self.count = len(self._sizes)
        self._points = self._centred(truth.positions[rows, 0] + 1j * truth.positions[rows, 1])
        self._headings = None
        if truth.orientations is not None:
            rotations = lie.rotation_from_quaternion(truth.orientations[rows])
            self._headings = rotations[:, 0, 0] + 1j * rotations[:, 1, 0]
        self.groups = np.tile(self._index, 2 if self._headings is None else 3)

    @property
    def extent(self) -> float:
        """The RMS distance of the true positions from the middles of their stretches."""
        return float(np.sqrt(np.mean(np.abs(self._points) ** 2)))

    def errors(self, poses: Array) -> tuple[Array, Array]:
        """Of model poses at `times`: in position (x, then y), and in heading if the truth has one."""
        points = self._centred(poses[:, 0] + 1j * poses[:, 1])
        agreement = self._mean(self._points * points.conj())
        turn, headings = np.angle(agreement), np.empty(0)
        if self._headings is not None:
            differences = self._headings * np.exp(-1j * poses[:, 2])
            headings = np.angle(differences * self._mean(differences).conj())
        offsets = self._points - points * np.exp(1j * turn)
        return np.concatenate([offsets.real, offsets.imag]), headings

    def _mean(self, values: np.ndarray) -> np.ndarray:
        sums = [np.bincount(self._index, part, self.count) for part in (values.real, values.imag)]
        return ((sums[0] + 1j * sums[1]) / self._sizes)[self._index]

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values - self._mean(values)
