"""An inertial measurement unit: a gyro and an accelerometer, either of which may be missing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mobile_dynamics._core import quaternion
from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.vectors import ZERO, Vector3, scale
from mobile_dynamics.errors import ParameterError
from mobile_dynamics.estimation.drive import ACCELEROMETER_SCALE, GYRO_SCALE, Triad
from mobile_dynamics.estimation.estimator import Estimator
from mobile_dynamics.estimation.models.angular_velocity import AngularVelocity
from mobile_dynamics.estimation.models.measurement import UNKNOWN
from mobile_dynamics.estimation.models.orientation import Orientation
from mobile_dynamics.estimation.state import Block
from mobile_dynamics.pipelines.parameters import parameter
from mobile_dynamics.pipelines.samples import SECOND, Imu, Vector
from mobile_dynamics.pipelines.sensors.imu_liveness import Liveness
from mobile_dynamics.pipelines.sensors.mount import AT_REST
from mobile_dynamics.pipelines.sensors.rate_window import RateWindow
from mobile_dynamics.pipelines.sensors.sensor import (
    BAD_COVARIANCE,
    NOT_FINITE,
    Evidence,
    Figures,
    Sensor,
    SensorSettings,
    Surroundings,
    axes_parameter,
    noise_parameter,
)
from mobile_dynamics.pipelines.sensors.variances import axes_in_use, is_rotation, variances_in_use

MAX_RATE = 1e4
"""rad/s. Far above any gyro, so that one in deg/s gets through to be recognised."""
MAX_ACCELERATION = 1e5
"""m/s²."""
_ENU_FROM_NED = (math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0)
_LONGEST_PERIOD = 0.5
"""Seconds."""
_MISALIGNMENT = 0.02
"""Two gyros' mounts, scales and clocks differ by about this share of the rate."""


@dataclass(frozen=True)
class ImuSettings(SensorSettings):
    acceleration_scale: float = parameter(
        1.0,
        "Turns the accelerometer's unit into m/s²: 9.80665 for g, -1 if it reads gravity's "
        "pull and not its reaction.",
        minimum=-1e4,
        maximum=1e4,
    )
    angular_velocity_scale: float = parameter(
        1.0, "Turns the gyro's unit into rad/s: 0.01745329 for deg/s.", minimum=-1e4, maximum=1e4
    )
    axes: tuple[bool, ...] = axes_parameter(
        (True,) * 6, "The accelerometer's come first, then the gyro's, in the IMU's frame."
    )
    orientation_axes: tuple[bool, ...] = parameter(
        (False, False, False),
        "Which of roll, pitch and yaw are taken from the IMU's own "
        "orientation. Near motors and steel its yaw leads the estimate astray.",
        length=3,
    )
    orientation_convention: str = parameter(
        "enu",
        "The world axes of the IMU's orientation. If wrong, the base is upside down.",
        choices=("enu", "ned"),
    )
    orientation_noise: float = noise_parameter(0.05, "rad", "the IMU's orientation")


class InertialUnit(Sensor[ImuSettings]):
    """`read` gives what drives the filter; `measure` what corrects it."""

    settings_type = ImuSettings
    types = ("sensor_msgs/msg/Imu",)
    doc = (
        "An IMU, which drives the filter and the outputs. A second one corrects the first, and "
        "takes over if that fails."
    )

    def __init__(self, name: str, values: Mapping[str, Any], surroundings: Surroundings) -> None:
        super().__init__(name, values, surroundings)
        settings = self.settings
        shared = surroundings.settings
        for key in ("angular_velocity_scale", "acceleration_scale"):
            if abs(getattr(settings, key)) < 1e-9:
                raise ParameterError(f"{name}_{key} is 0; to leave axes out, use {name}_axes")
        self.gyro = Triad(f"{name} gyro", shared.gyro_bias, GYRO_SCALE, needs_map=True)
        self.accelerometer = Triad(
            f"{name} accelerometer", shared.accelerometer_bias, ACCELEROMETER_SCALE
        )
        self._scales = settings.angular_velocity_scale, settings.acceleration_scale
        self._limits = MAX_RATE / abs(self._scales[0]), MAX_ACCELERATION / abs(self._scales[1])
        self._uses_orientation = any(settings.orientation_axes)
        self._orientation_channel = self.add_channel(f"{name}_orientation")

    @property
    def is_absolute(self) -> bool:
        return self.settings.orientation_axes[2]

    @property
    def has_gyro(self) -> bool:
        return self._has_axes[0] and not self.liveness.gyro_is_dead

    @property
    def has_accelerometer(self) -> bool:
        return self._has_axes[1] and not self.liveness.accelerometer_is_dead

    @property
    def is_unchanged(self) -> bool:
        """Whether both halves work, just as the estimator last took them."""
        liveness = self.liveness
        return not (self.has_changed or liveness.gyro_is_dead or liveness.accelerometer_is_dead)

    def blocks(self) -> Sequence[Block]:
        return self.gyro.bias, self.gyro.scale, self.accelerometer.bias, self.accelerometer.scale

    def start(self, estimator: Estimator) -> None:
        super().start(estimator)
        self.liveness = Liveness(self.name, self.health)
        self.rate = ZERO
        self.force = ZERO
        """The latest readings, in SI units and the IMU's axes."""
        self.frame = ""
        self.stamp: int | None = None
        self.arrival = 0
        self.period = 0.0
        self.has_changed = True
        """Whether the triads' mount, axes or noise differ from what the estimator last took."""
        self._mount: Array | None = None
        self._stated: object = None
        self._has_axes = False, False
        self._window = RateWindow()

    def update(self, values: Mapping[str, Any]) -> None:
        super().update(values)
        self.gyro.bias.drift = self.surroundings.settings.gyro_bias_drift
        self.accelerometer.bias.drift = self.surroundings.settings.accelerometer_bias_drift
        self._judged: tuple[Vector, Vector] | None = None

    def learnt(self) -> Figures:
        bias = self.estimates(self.gyro.bias, "gyro_bias_x", "gyro_bias_y", "gyro_bias_z")
        names = (f"gyro_scale_error_{axis}" for axis in "xyz")
        return bias | self.estimates(self.gyro.scale, *names)

    def fault(self, sample: Imu) -> str | None:
        if not self._judge_variances(sample):
            return BAD_COVARIANCE
        rate, force = self._in_use(sample)
        if not (math.hypot(*rate) < self._limits[0] and math.hypot(*force) < self._limits[1]):
            return NOT_FINITE
        if self._uses_orientation and sample.orientation_variance[0] != -1.0:
            return None if math.hypot(*sample.orientation) < 1e3 else NOT_FINITE
        return None

    def read(self, sample: Imu) -> bool:
        """Take a sample's readings. False if its mount is unknown."""
        if (mount := self.mount.find(sample.frame, sample.stamp)) is None:
            return False
        if mount is not self._mount:
            self._place(sample.frame, mount)
        self._judge_variances(sample)
        if self._variances is not self._stated:
            self._take_variances()
        rate, force = self._in_use(sample)
        self.rate = scale(rate, self._scales[0])
        self.force = scale(force, self._scales[1])
        self.liveness.add(sample.stamp, self.rate, self.force, self._has_axes)
        if self.stamp is not None:
            interval = min((sample.stamp - self.stamp) / SECOND, _LONGEST_PERIOD)
            self.period += (0.05 if self.period else 1.0) * (interval - self.period)
        self.stamp = sample.stamp
        self.arrival = self.health.now
        return True

    def measure(self, sample: Imu) -> Evidence:
        if self.estimator.estimate.drive.gyro is self.gyro and not self._uses_orientation:
            return ()
        return self._measure(sample)

    def _measure(self, sample: Imu) -> Evidence:
        if self._mount is None or self.stamp != sample.stamp or self.liveness.is_frozen:
            return
        driving = self.estimator.estimate.drive.gyro
        is_second = driving is not None and driving is not self.gyro and self.has_gyro
        if is_second and any(self.rate) and self.mount.twist is AT_REST:
            yield from self._measure_rate(sample.stamp, self._mount)
        if self._uses_orientation and is_rotation(sample.orientation):
            yield from self._measure_orientation(sample, self._mount)

    def _place(self, frame: str, mount: Array) -> None:
        before = self._mount
        if before is not None and frame != self.frame and not np.allclose(before, mount, atol=1e-6):
            self.health.say(
                f"{self.name}: mount changed",
                f"{self.name}: the mount changed with the frame {frame!r}; only one IMU may "
                f"publish on {self.name}_topic, so name a second one in sensors",
            )
        self._mount = mount
        self.frame = frame
        self.has_changed = True
        for triad in (self.gyro, self.accelerometer):
            triad.mount = mount
            triad.mount_twist = self.mount.twist

    def _in_use(self, sample: Imu) -> tuple[Vector, Vector]:
        """The two readings, with zeros on the axes that are masked or disowned."""
        if not self._is_masked:
            return sample.angular_velocity, sample.acceleration
        pairs = zip((*sample.angular_velocity, *sample.acceleration), self._variances, strict=True)
        values = [value if variance < UNKNOWN else 0.0 for value, variance in pairs]
        return values[:3], values[3:]

    def _judge_variances(self, sample: Imu) -> bool:
        stated = tuple(sample.angular_velocity_variance), tuple(sample.acceleration_variance)
        if stated == self._judged:
            return True
        settings = self.settings
        variances: list[float] = []
        masks = settings.axes[3:], settings.axes[:3]
        for part, factor, enabled in zip(stated, self._scales, masks, strict=True):
            used = variances_in_use(part, enabled, ZERO, settings.ignore_covariance, floor=0.0)
            variances += [v if v >= UNKNOWN else min(v * factor**2, 1e3) for v in used]
        if math.isnan(sum(variances)):
            return False
        self._judged = stated
        self._variances = variances
        self._is_masked = max(variances) >= UNKNOWN
        return True

    def _take_variances(self) -> None:
        self._stated = self._variances
        for triad, part in (
            (self.gyro, self._variances[:3]),
            (self.accelerometer, self._variances[3:]),
        ):
            triad.measured = np.less(part, UNKNOWN) * 1.0
            triad.variances = np.minimum(part, UNKNOWN) * triad.measured
        self._has_axes = min(self._variances[:3]) < UNKNOWN, min(self._variances[3:]) < UNKNOWN
        self.has_changed = True

    def _measure_rate(self, stamp: int, mount: Array) -> Evidence:
        rate: Vector3 = self.rate
        if not (window := self._window.add(stamp, (*rate, *(value * value for value in rate)))):
            return
        means, span, count = window
        mean = np.array(means[:3])
        scatter = np.maximum(np.array(means[3:]) - mean**2, self.gyro.variances) / count
        floor = self.surroundings.settings.gyro_noise**2 / span
        variances = scatter + floor + _MISALIGNMENT**2 * mean.dot(mean)
        axes = axes_in_use(self._variances[:3])
        measured = mean[axes], variances[axes], mount[:3, :3], axes, self.gyro.bias
        yield AngularVelocity(self.channel, stamp, *measured, span=span)

    def _measure_orientation(self, sample: Imu, mount: Array) -> Evidence:
        settings = self.settings
        orientation = quaternion.normalized(sample.orientation)
        if settings.orientation_convention == "ned":
            orientation = quaternion.multiply(_ENU_FROM_NED, orientation)
        variances = variances_in_use(
            [0.0 if math.isnan(variance) else variance for variance in sample.orientation_variance],
            settings.orientation_axes,
            (settings.orientation_noise**2,) * 3,
            settings.ignore_covariance,
        )
        if axes := axes_in_use(variances):
            measured = orientation, np.array(variances), axes, mount[:3, :3]
            yield Orientation(self._orientation_channel, sample.stamp, *measured)
