"""The estimator's settings."""

from dataclasses import dataclass

from mobile_dynamics._core.units import GRAVITY

LONGEST_STEP = 0.07
"""Seconds between the filter's steps, when no measurement asks for one."""


@dataclass(frozen=True)
class Tuning:
    """The defaults describe an ordinary MEMS IMU."""

    gyro_noise: float = 1e-4
    """rad/s/√Hz."""
    accelerometer_noise: float = 2e-3
    """m/s²/√Hz."""
    gyro_bias: float = 0.01
    """Standard deviation at the start, rad/s."""
    accelerometer_bias: float = 0.05
    """Standard deviation at the start, m/s²."""
    gyro_bias_drift: float = 1e-4
    """rad/s/√s, in motion."""
    accelerometer_bias_drift: float = 5e-4
    """m/s²/√s, in motion."""
    gyro_scale_noise: float = 1e-3
    """The gyro's alignment errors, as a noise density per unit of rate, √s."""
    aiding_timeout: float = 5.0
    """Seconds without a velocity or a position after which the position is held."""
    detect_rest: bool = True
    no_side_slip: bool = False
    gravity: float = GRAVITY
