"""The odom frame: a pose that follows the filter's motion, but never jumps."""

import math
from dataclasses import dataclass

from mobile_dynamics._core import quaternion
from mobile_dynamics._core.quaternion import IDENTITY, Quaternion
from mobile_dynamics._core.vectors import ZERO, Vector3, add, scale, subtract
from mobile_dynamics.estimation.tuning import LONGEST_STEP

LARGEST_STEP = 0.04
LARGEST_TURN = math.radians(1.8)
"""The most, in m and rad, by which the corrections between two outputs may add up."""
_BURST = LONGEST_STEP
"""Seconds' worth of corrections that may be made at once: one step of the filter."""
_MARGIN = 1.25
"""One burst stays this far below the limits, which leaves room for the error of the twist."""


@dataclass(slots=True)
class Track:
    """A pose in odom: a position, and the turn about z from the filter's world to odom."""

    position: Vector3 = ZERO
    yaw: float = 0.0

    def to_odom(self, vector: Vector3) -> Vector3:
        x, y, z = vector
        cosine = math.cos(self.yaw)
        sine = math.sin(self.yaw)
        return cosine * x - sine * y, sine * x + cosine * y, z

    def move(self, travel: Vector3, yaw: float = 0.0) -> None:
        """By a vector in the world's axes, and then by a turn."""
        self.position = add(self.position, self.to_odom(travel))
        self.yaw += yaw


class Follower:
    """It integrates the filter's travel three times.

    `best` takes every correction, so it is where the base most likely is in the odom frame.
    `target` takes only those that local sensors justify for the last few seconds of motion. The
    published pose approaches the target at a bounded rate, and its distance from `best` goes into
    its covariance. Its orientation is q_odom_base = offset · q_world_base.
    """

    def __init__(self, output_interval: float) -> None:
        self.best = Track()
        self.target = Track()
        self.position = ZERO
        self.offset: Quaternion = IDENTITY
        self._window = output_interval + _MARGIN * _BURST
        self._allowance = 0.0
        """The seconds' worth of corrections that have been saved up."""

    def pose(self, orientation: Quaternion, travel: Vector3) -> tuple[Vector3, Quaternion]:
        """The pose in odom, given the filter's orientation and its travel since `advance`."""
        position = add(self.position, quaternion.rotate(self.offset, travel))
        return position, quaternion.multiply(self.offset, orientation)

    def advance(self, dt: float, travel: Vector3) -> None:
        """Follow the travel of one step, in the world's axes."""
        self.position = add(self.position, quaternion.rotate(self.offset, travel))
        self.displace(travel)
        self._allowance = min(self._allowance + dt, _BURST)

    def displace(self, travel: Vector3) -> None:
        """Take on travel that the published pose has still to make."""
        self.best.move(travel)
        self.target.move(travel)

    def place(self, position: Vector3, yaw: float) -> None:
        """Say where the base is known to be, which the published pose has still to reach."""
        self.best = Track(position, yaw)
        self.target = Track(position, yaw)

    def hold_against(self, correction: Quaternion) -> None:
        """Stay put although the filter's orientation was turned about the world's axes."""
        self.offset = quaternion.multiply(self.offset, quaternion.conjugate(correction))
        yaw = quaternion.twist_about_z(correction)
        self.best.yaw -= yaw
        self.target.yaw -= yaw

    def approach(self) -> None:
        """Move toward the target by as much as has been saved up."""
        shift, turn = self.distance_to(self.target)
        needed = max(math.hypot(*shift) / LARGEST_STEP, math.hypot(*turn) / LARGEST_TURN)
        share = self._allowance / self._window
        self._allowance -= self._window * min(needed, share)
        if needed <= share:
            self.jump()
            return
        self.position = add(self.position, _at_most(shift, share * LARGEST_STEP))
        step = quaternion.from_rotation_vector(_at_most(turn, share * LARGEST_TURN))
        self.offset = quaternion.normalized(quaternion.multiply(step, self.offset))

    def jump(self) -> None:
        self.position = self.target.position
        self.offset = quaternion.from_yaw(self.target.yaw)

    def distance_to(self, track: Track) -> tuple[Vector3, Vector3]:
        """The shift and the rotation vector, in odom, from the published pose."""
        turn = quaternion.between(self.offset, quaternion.from_yaw(track.yaw))
        return subtract(track.position, self.position), quaternion.to_rotation_vector(turn)


def _at_most(vector: Vector3, length: float) -> Vector3:
    size = math.hypot(*vector)
    return vector if size <= length else scale(vector, length / size)
