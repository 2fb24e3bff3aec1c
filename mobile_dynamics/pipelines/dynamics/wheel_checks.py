"""Recognising an IMU in the wrong unit or on the wrong mount, by comparing it with the wheels."""

import cmath
import math

from mobile_dynamics.estimation.aiding import Velocity
from mobile_dynamics.estimation.rest import Block
from mobile_dynamics.pipelines.dynamics.imu_checks import say_degrees
from mobile_dynamics.pipelines.dynamics.settings import DynamicsSettings
from mobile_dynamics.pipelines.health import Health

_TURNING = 0.05
"""rad/s."""
_TURNS = 30
_LIVELY = 0.3
"""m/s². Less change in the acceleration is lost among slopes and bumps."""
_LIVELY_BLOCKS = 20


class WheelChecks:
    """Planar vectors are complex numbers here, so that a rotation is a ratio."""

    def __init__(self, settings: DynamicsSettings, health: Health) -> None:
        self._settings, self._health = settings, health
        self._turns: list[tuple[float, float]] = []
        self._velocity: complex | None = None
        self._last_velocity: complex | None = None
        self._last_pair: tuple[complex, complex] | None = None
        self._changes: list[tuple[complex, complex]] = []

    def add(self, measured: Velocity, gyro: float) -> None:
        """Take the odometry, with the gyro's yaw rate at that instant."""
        x, y, _ = measured.mount[:3, :3].dot(measured.linear).tolist()
        self._velocity = complex(x, y)
        wheels = float(measured.mount[2, 2]) * measured.angular[2]
        if abs(wheels) > _TURNING:
            self._turns.append((gyro, wheels))
            if len(self._turns) == _TURNS:
                self._compare_turns()

    def add_block(self, block: Block) -> None:
        """Changes in the acceleration are compared, which a steady slope or bias does not enter."""
        before, now, self._velocity = self._last_velocity, self._velocity, None
        self._last_velocity, last_pair, self._last_pair = now, self._last_pair, None
        if before is None or now is None:
            return
        _, _, yaw_rate, x, y, _ = block.mean.tolist()
        wheels = (now - before) / block.duration + 0.5j * yaw_rate * (now + before)
        self._last_pair = complex(x, y), wheels
        if last_pair is not None and abs(wheels - last_pair[1]) > _LIVELY:
            self._changes.append((complex(x, y) - last_pair[0], wheels - last_pair[1]))
            if len(self._changes) == _LIVELY_BLOCKS:
                self._compare_accelerations()

    def _compare_turns(self) -> None:
        turns, self._turns = self._turns, []
        ratio = sum(gyro * wheels for gyro, wheels in turns) / sum(w * w for _, w in turns)
        if abs(ratio) > 20:
            evidence = f"the gyro turns {abs(ratio):.0f} times as fast as the odometry"
            say_degrees(evidence, self._settings, self._health)
        elif -2.0 < ratio < -0.5:
            self._health.say(
                "imu: turns the other way",
                "imu: the gyro and the odometry turn in opposite directions; check imu_mount, "
                "and the signs of the wheels",
            )

    def _compare_accelerations(self) -> None:
        changes, self._changes = self._changes, []
        agreement = sum(wheels * imu.conjugate() for imu, wheels in changes)
        sizes = [math.hypot(*map(abs, column)) for column in zip(*changes, strict=True)]
        yaw = cmath.phase(agreement)
        if abs(agreement) > 0.8 * sizes[0] * sizes[1] and abs(yaw) > math.radians(30):
            self._health.say(
                "imu: yaw of the mount",
                f"imu: against the odometry, the IMU seems turned by {math.degrees(yaw):.0f}° "
                f"about the base's z; add {yaw:.2f} to the yaw of imu_mount",
            )
