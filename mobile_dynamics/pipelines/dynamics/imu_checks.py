"""Recognising an IMU in the wrong unit or on the wrong mount. Nothing is corrected here."""

import math

from mobile_dynamics.estimation.rest import Block
from mobile_dynamics.estimation.strapdown import ZERO, add, cross
from mobile_dynamics.pipelines.dynamics.settings import DynamicsSettings
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.samples import Vector

_BLOCKS = 4
_FASTEST_GYRO = 40.0
"""rad/s. Common gyros end at 2000°/s."""


class ImuChecks:
    """Judges about a second of samples at a time, in the base's axes."""

    def __init__(self, settings: DynamicsSettings, health: Health) -> None:
        self._settings, self._health = settings, health
        self._blocks: list[Block] = []
        self._is_first = True

    def add(self, block: Block, has_accelerometer: bool) -> None:
        self._blocks.append(block)
        if len(self._blocks) < _BLOCKS:
            return
        means = [block.mean.tolist() for block in self._blocks]
        if has_accelerometer:
            self._check_accelerometer([mean[3:] for mean in means])
            self._check_gyro_against_gravity(means)
        if (fastest := max(math.hypot(*mean[:3]) for mean in means)) > _FASTEST_GYRO:
            say_degrees(f"the gyro reads {fastest:.0f} rad/s", self._settings, self._health)
        self._blocks, self._is_first = [], False

    def _check_accelerometer(self, forces: list[Vector]) -> None:
        gravity, scale = self._settings.gravity, self._settings.imu_acceleration_scale
        sizes = [math.hypot(*force) for force in forces]
        size = sum(sizes) / len(sizes)
        if max(sizes) < 0.06 * gravity:
            cause = (
                "the driver seems to remove gravity; turn that off, or leave the accelerometer "
                "out with imu_axes: [false, false, false, true, true, true]"
            )
        elif min(sizes) > 0.6 and max(sizes) < 1.6 and gravity > 3:
            cause = f"it seems to be in g; set imu_acceleration_scale: {scale * 9.80665:g}"
        elif min(sizes) > 6 * gravity or (max(sizes) < 0.6 * gravity and self._is_first):
            cause = f"if it is at rest, set imu_acceleration_scale: {scale * gravity / size:.4g}"
        else:
            if self._is_first:
                self._check_upright(forces[-1])
            return
        self._health.say(
            "imu: acceleration unit",
            f"imu: the accelerometer reads {size:.2f} m/s², not {gravity:.2f}; {cause}",
        )

    def _check_upright(self, force: Vector) -> None:
        tilt = math.degrees(math.atan2(math.hypot(force[0], force[1]), force[2]))
        if tilt > 135:
            self._health.say(
                "imu: upside down",
                f"imu: the accelerometer reads {force[2]:.2f} m/s² along the base's z at the "
                "start; if the base is upright, the IMU is upside down (set imu_mount) or has "
                "the opposite sign (set imu_acceleration_scale: -1.0)",
                standing=True,
            )
        elif tilt > 60:
            self._health.say(
                "imu: on its side",
                f"imu: the base starts {tilt:.0f}° from level; if it is upright, check imu_mount",
            )

    def _check_gyro_against_gravity(self, means: list[list[float]]) -> None:
        """A gyro that tips the base while gravity stays put reads too much."""
        rate, up = ZERO, means[0][3:]
        for mean in means:
            rate = add(rate, mean[:3], 1 / len(means))
        size = math.hypot(*up)
        if abs(size / self._settings.gravity - 1) > 0.04:
            return
        tipping = math.hypot(*cross(rate, up)) / size
        seen = max(math.dist(mean[3:], up) for mean in means) / size
        shaking = max(math.sqrt(block.variance[3:].sum()) for block in self._blocks) / size
        if tipping > max(0.08, 0.35 * math.hypot(*rate), 15 * seen, 3 * shaking):
            evidence = f"the gyro tips the base at {tipping:.2f} rad/s while gravity stays put"
            say_degrees(evidence, self._settings, self._health)


def say_degrees(evidence: str, settings: DynamicsSettings, health: Health) -> None:
    scale = math.radians(settings.imu_angular_velocity_scale)
    health.say(
        "imu: angular velocity unit",
        f"imu: {evidence}; it seems to be in deg/s; set imu_angular_velocity_scale: {scale:.7g}",
    )
