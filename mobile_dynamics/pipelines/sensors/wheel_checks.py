"""Recognising a wrong unit, scale or mount, by comparing the IMU with the wheels."""

import cmath
import math
from typing import Any

from mobile_dynamics._core.vectors import Vector3, dot
from mobile_dynamics.estimation.rest import Window
from mobile_dynamics.estimation.state import State
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.samples import SECOND
from mobile_dynamics.pipelines.sensors.imu import InertialUnit
from mobile_dynamics.pipelines.sensors.imu_checks import say_degrees
from mobile_dynamics.pipelines.sensors.sensor import Sensor

_TURNING = 0.05
"""rad/s."""
_TURNS = 30
_LEAST_TURN = 1.0
"""rad by either sensor, before their ratio says anything of a skid-steered base."""
_FORGETTING = 0.99
"""For each batch of turning samples."""
_LIVELY = 0.3
"""m/s². Less change in the acceleration is lost among slopes and bumps."""
_LIVELY_WINDOWS = 20


class WheelChecks:
    """Planar vectors are complex numbers here, so that a rotation is a ratio."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._stamp = 0
        self._count = 0
        self._sums = [0.0] * 4
        """Over turning samples: gyro times wheels, the squares of each, and the larger's angle."""
        self._last_velocity: complex | None = None
        self._last_pair: tuple[complex, complex] | None = None
        self._changes: list[tuple[complex, complex]] = []

    def add_turn(self, imu: InertialUnit, wheels: Sensor[Any], state: State, stamp: int) -> None:
        """Take the wheels' latest yaw rate, with the gyro's at that instant."""
        assert wheels.turning is not None
        dt = min(abs(stamp - self._stamp) / SECOND, 0.2)
        self._stamp = stamp
        axis = wheels.turning.axis
        reported = dot(wheels.turning.rate, axis)
        gyro = dot(state.rate, axis)
        if abs(reported) < _TURNING or imu.liveness.is_suspect:
            return
        sums = self._sums
        sums[0] += gyro * reported
        sums[1] += gyro**2
        sums[2] += reported**2
        sums[3] += dt * max(abs(gyro), abs(reported))
        self._count += 1
        if not self._count % _TURNS:
            self._compare_turns(imu, wheels.name)
            self._sums = [_FORGETTING * total for total in self._sums]

    def add_window(self, imu: InertialUnit, window: Window, wheels: Vector3 | None) -> None:
        """Changes in the acceleration are compared, which a steady slope or bias does not enter."""
        before = self._last_velocity
        now = self._last_velocity = None if wheels is None else complex(wheels[0], wheels[1])
        last_pair, self._last_pair = self._last_pair, None
        if before is None or now is None:
            return
        _, _, yaw_rate, x, y, _ = window.mean.tolist()
        acceleration = (now - before) / window.duration + 0.5j * yaw_rate * (now + before)
        self._last_pair = complex(x, y), acceleration
        if last_pair is not None and abs(acceleration - last_pair[1]) > _LIVELY:
            self._changes.append((complex(x, y) - last_pair[0], acceleration - last_pair[1]))
            if len(self._changes) == _LIVELY_WINDOWS:
                self._compare_accelerations(imu.name)

    def _compare_turns(self, imu: InertialUnit, wheels: str) -> None:
        """The gyro's rate over the wheels' is taken by regression, and as a ratio of RMS rates.

        A lag or noise of the wheels shrinks the first, and shaking of the gyro swells the second.
        So too much turning is judged by the first, and too little by the second.
        """
        product, gyro_square, wheel_square, angle = self._sums
        ratio = product / wheel_square
        rms_ratio = math.sqrt(gyro_square / wheel_square)
        name = imu.name
        if abs(ratio) > 20:
            evidence = f"the gyro turns {abs(ratio):.0f} times as fast as the odometry"
            say_degrees(evidence, imu, self._health)
        elif angle < _LEAST_TURN:
            return
        elif product < -0.8 * math.sqrt(gyro_square * wheel_square):
            self._health.say(
                f"{name}: turns the other way",
                f"{name}: the gyro and the odometry turn in opposite directions; check "
                f"{name}_mount, and the signs of the wheels",
            )
        elif ratio > 1.5:
            self._health.say(
                f"{name}: turn ratio",
                f"{name}: the gyro turns {ratio:.2g} times as fast as {wheels}, which no slip "
                f"explains; check {name}_angular_velocity_scale, and the wheels' separation",
            )
        elif rms_ratio < 1 / 3 and angle > 3 * _LEAST_TURN:
            self._health.say(
                f"{wheels}: turn ratio",
                f"{wheels}: the gyro sees only {rms_ratio:.0%} of the turns that this sensor "
                "reports, and the heading follows the gyro; either the wheels slip that much, or "
                f"{name}_mount or {name}_angular_velocity_scale is wrong",
            )

    def _compare_accelerations(self, name: str) -> None:
        changes, self._changes = self._changes, []
        agreement = sum(wheels * imu.conjugate() for imu, wheels in changes)
        felt, reported = (math.hypot(*map(abs, column)) for column in zip(*changes, strict=True))
        if abs(agreement) <= 0.8 * felt * reported:
            return
        if abs(yaw := cmath.phase(agreement)) > math.radians(30):
            self._health.say(
                f"{name}: yaw of the mount",
                f"{name}: against the odometry, the IMU seems turned by {math.degrees(yaw):.0f}° "
                f"about the base's z; add {yaw:.2f} to the yaw of {name}_mount",
            )
        elif not 0.6 < reported / felt < 1.6:
            self._health.say(
                "odometry: speed ratio",
                f"the odometry's speed changes {reported / felt:.2g} times as much as {name} "
                "feels; check the wheels' radius and the odometry's unit",
            )
