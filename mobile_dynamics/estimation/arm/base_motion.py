"""The base's motion at one instant: what the filter hands to the arm."""

from dataclasses import dataclass

import numpy as np

from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.units import GRAVITY


@dataclass(slots=True)
class BaseMotion:
    stamp: int
    pose: Array
    """T_odom_base, 4x4. The z axis of odom points up."""
    twist: Array
    """The body twist, linear first."""
    acceleration: Array
    """The time derivative of `twist`. Gravity is not in it."""
    pose_covariance: Array | None = None
    """Of the position and of small rotations, both in odom axes, as in `nav_msgs`."""
    twist_covariance: Array | None = None
    gravity: float = GRAVITY
    """The magnitude that was taken out of the accelerometer's reading."""

    @classmethod
    def at_rest(cls, stamp: int) -> "BaseMotion":
        return cls(stamp, np.eye(4), np.zeros(6), np.zeros(6))
