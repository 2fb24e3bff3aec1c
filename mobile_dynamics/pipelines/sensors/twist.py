"""A velocity sensor: a Doppler velocity log, an optical flow sensor, a radar."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np

from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.vectors import Vector3, dot, subtract, transform
from mobile_dynamics.estimation.drive import Turning
from mobile_dynamics.estimation.estimator import Estimator
from mobile_dynamics.estimation.models.angular_velocity import AngularVelocity
from mobile_dynamics.estimation.models.body_velocity import BodyVelocity
from mobile_dynamics.estimation.models.measurement import UNKNOWN
from mobile_dynamics.estimation.state import Block
from mobile_dynamics.pipelines.samples import SECOND, Twist
from mobile_dynamics.pipelines.sensors.mount import AT_REST, origin
from mobile_dynamics.pipelines.sensors.rate_window import RateWindow
from mobile_dynamics.pipelines.sensors.sensor import (
    Evidence,
    Sensor,
    SensorSettings,
    Surroundings,
    axes_parameter,
    noise_parameter,
)
from mobile_dynamics.pipelines.sensors.variances import SixVariances, axes_in_use, fault_in

MAX_SPEED = 1e4
"""m/s and rad/s."""
_FASTEST_UNUSED = 50.0
"""rad/s. A rate that is not in use still serves as a hint, if it is below this."""


@dataclass(frozen=True)
class TwistSettings(SensorSettings):
    axes: tuple[bool, ...] = axes_parameter((True, True, True, False, False, False))
    linear_noise: float = noise_parameter(0.03, "m/s", "the velocity")
    angular_noise: float = noise_parameter(0.05, "rad/s", "the angular velocity")


class Layout:
    """What follows from a mount and the variances, and seldom changes between messages."""

    def __init__(self, mount: Array, variances: tuple[float, ...], before: "Layout | None") -> None:
        self.mount = mount
        self.variances = variances
        self.rows = mount[:3, :3].tolist()
        self.columns: list[Vector3] = [(x, y, z) for x, y, z in zip(*self.rows, strict=True)]
        self.point = origin(mount)
        self.linear_axes = axes_in_use(variances[:3])
        self.angular_axes = axes_in_use(variances[3:])
        self.linear_variances = [variances[axis] for axis in self.linear_axes]
        self.directions: Array = mount[:3, :3].T[self.linear_axes]
        if before and before.mount is mount and before.linear_axes == self.linear_axes:
            self.directions = before.directions  # Only those of one array are averaged.


SettingsT = TypeVar("SettingsT", bound=TwistSettings)


class VelocitySensor(Sensor[SettingsT]):
    settings_type: Any = TwistSettings
    types: ClassVar[tuple[str, ...]] = (
        "geometry_msgs/msg/TwistWithCovarianceStamped",
        "geometry_msgs/msg/TwistStamped",
    )
    doc = "A velocity sensor, such as a DVL, in its own axes."
    latency = 0.5
    is_rolling = False

    def __init__(self, name: str, values: Mapping[str, Any], surroundings: Surroundings) -> None:
        super().__init__(name, values, surroundings)
        self.angular_channel = self.add_channel(f"{name}_angular")
        self.scale: Block | None = None
        self._layout: Layout | None = None

    @property
    def bounds_velocity(self) -> bool:
        return True

    def start(self, estimator: Estimator) -> None:
        super().start(estimator)
        self._window = RateWindow()
        self._stamp: int | None = None

    def update(self, values: Mapping[str, Any]) -> None:
        super().update(values)
        settings = self.settings
        self._variances = SixVariances(
            settings.axes, settings.linear_noise, settings.angular_noise, settings.ignore_covariance
        )

    def fault(self, sample: Twist) -> str | None:
        variances = self._variances.of(sample.covariance)
        return fault_in((*sample.linear, *sample.angular), variances, MAX_SPEED)

    def measure(self, sample: Twist) -> Evidence:
        if (mount := self.mount.find(sample.frame, sample.stamp)) is None:
            return
        variances = self._variances.of(sample.covariance)
        layout = self._layout
        if layout is None or layout.mount is not mount or layout.variances is not variances:
            layout = self._layout = Layout(mount, variances, layout)
        x, y, z = [sample.linear[axis] if variances[axis] < UNKNOWN else 0.0 for axis in range(3)]
        roll, pitch, yaw = [w if abs(w) < _FASTEST_UNUSED else 0.0 for w in sample.angular]
        if self.is_frozen(sample.stamp, (x, y, z, roll, pitch, yaw)):
            self.turning = None
            return
        linear = transform(layout.rows, (x, y, z))
        angular = transform(layout.rows, (roll, pitch, yaw))
        if self.mount.twist is not AT_REST:
            linear = subtract(linear, self.mount.twist[0])
            angular = subtract(angular, self.mount.twist[1])
        interval = 0.0 if self._stamp is None else min((sample.stamp - self._stamp) / SECOND, 0.5)
        self._stamp = sample.stamp
        self._note_turning(layout, linear, angular, interval)

        if layout.linear_axes:
            self.estimator.standstill.hear(self.channel, linear, angular, self.is_rolling)
            yield BodyVelocity(
                self.channel,
                sample.stamp,
                np.array([dot(layout.columns[axis], linear) for axis in layout.linear_axes]),
                np.array(self._variances_over(layout, interval)),
                layout.directions,
                layout.point,
                self.scale,
                self.is_rolling,
            )
        if layout.angular_axes and (window := self._window.add(sample.stamp, (*linear, *angular))):
            yield from self._measure_rates(sample.stamp, layout, *window)

    def _variances_over(self, layout: Layout, interval: float) -> list[float]:
        return layout.linear_variances

    def _note_turning(self, layout: Layout, linear: Vector3, angular: Vector3, dt: float) -> None:
        if 2 in layout.angular_axes:
            self.turning = Turning(angular, density=layout.variances[5] * dt)

    def _measure_rates(
        self, stamp: int, layout: Layout, means: list[float], span: float, count: int
    ) -> Evidence:
        yield self._angular_velocity(stamp, layout, layout.angular_axes, means[3:], span, count)

    def _angular_velocity(
        self,
        stamp: int,
        layout: Layout,
        axes: list[int],
        rate: list[float],
        span: float,
        count: int,
    ) -> AngularVelocity:
        rotation = layout.mount[:3, :3]
        rates = rotation.T.dot(rate)[axes]
        variances = np.array(layout.variances[3:])[axes] / count
        channel = self.angular_channel
        return AngularVelocity(channel, stamp, rates, variances, rotation, axes, span=span)
