"""Wheel odometry, or any other that gives a twist and counts up a pose."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mobile_dynamics._core.vectors import Vector3, dot
from mobile_dynamics.estimation.drive import Turning
from mobile_dynamics.estimation.estimator import Estimator
from mobile_dynamics.estimation.models.wheel_turn import WheelTurn, turn_block
from mobile_dynamics.estimation.policy.gaps import LONGEST_INTERVAL, Mark, Travel
from mobile_dynamics.estimation.state import Block
from mobile_dynamics.pipelines.samples import SECOND, Odometry, Twist
from mobile_dynamics.pipelines.sensors.odometry_check import OdometryCheck, Stretch
from mobile_dynamics.pipelines.sensors.sensor import (
    NOT_FINITE,
    Evidence,
    Figures,
    Surroundings,
    axes_parameter,
)
from mobile_dynamics.pipelines.sensors.twist import Layout, TwistSettings, VelocitySensor

_SCALE = 0.015
"""Tyres wear and give way under load by about this share of their radius."""
_CREEP = 0.007
"""By this share of the speed, bumps and springs part the body's velocity from the wheels'."""
_LARGEST_VARIANCE = 0.2**2
"""(rad/s)². Drivers state far more to keep a filter off the yaw rate, which may be all there is."""
_LONGEST_BRIDGED = 1.0
"""Seconds. Over a shorter silence of the wheels alone, the IMU knows the travel better."""


@dataclass(frozen=True)
class OdometrySettings(TwistSettings):
    axes: tuple[bool, ...] = axes_parameter(
        (True, True, True, False, False, True),
        "The yaw rate teaches the gyro's bias, and may be off by any factor, as in skid steering.",
    )


class WheelOdometry(VelocitySensor[OdometrySettings]):
    settings_type = OdometrySettings
    types = ("nav_msgs/msg/Odometry",)
    doc = "Wheel odometry. Its twist is used, and its pose checks that and fills gaps."
    recovery_time = 5.0
    latency = 0.0
    is_near_the_base = True  # By REP-105, its child frame is one of the base.
    is_rolling = True

    def __init__(self, name: str, values: Mapping[str, Any], surroundings: Surroundings) -> None:
        super().__init__(name, values, surroundings)
        self.scale: Block = Block(f"{name} scale", (_SCALE,), drift=2e-5, needs_map=True)
        self.calibration = turn_block(name)

    def blocks(self) -> Sequence[Block]:
        return self.scale, self.calibration

    def start(self, estimator: Estimator) -> None:
        super().start(estimator)
        self._check = OdometryCheck(self.name, self.health)
        self._has_yaw_rate = False
        self._period = 0.0
        self._last: tuple[Odometry, Mark] | None = None

    def learnt(self) -> Figures:
        turn = self.estimates(self.calibration, "turn_factor", "radius_mismatch")
        return self.estimates(self.scale, "scale_error") | turn

    def fault(self, sample: Odometry) -> str | None:  # type: ignore[override]
        x, y, z = sample.linear
        twist = Twist(0, "", (x, y, z), sample.angular, sample.twist_covariance)
        if (reason := super().fault(twist)) != NOT_FINITE or self.settings.axes[3:] != _YAW_ONLY:
            return reason
        twist.angular = 0.0, 0.0, 0.0  # Without its yaw rate, the rest is still of use.
        return super().fault(twist)

    def measure(self, sample: Odometry) -> Evidence:  # type: ignore[override]
        check = self._check
        last = self._last
        if check.is_frozen(sample):
            self.say_frozen(check.frozen_for)
            self.turning = None
            return
        gives_heading = not self.estimator.estimate.drive.measures_yaw
        linear, angular, missed = check.twist(sample, self.estimator.mark, gives_heading)
        if missed:
            self.channel.rejected_since = -math.inf  # The estimate followed the wrong twist.
        twist = Twist(sample.stamp, sample.child_frame, linear, angular, sample.twist_covariance)
        yield from super().measure(twist)

        gaps = self.estimator.gaps
        gaps.can_recover |= check.has_pose
        if missed is None and last is not None and check.has_pose:
            missed = self._gap(*last, sample)
        if missed is not None and self._layout is not None:
            shift, turn = missed.in_base(self._layout.mount)
            yield Travel(sample.stamp, missed.start, shift, turn, self.calibration)
        self._last = sample, self.estimator.mark()

    def _gap(self, before: Odometry, mark: Mark, after: Odometry) -> Stretch | None:
        """The motion between two messages, if the filter has not seen it well."""
        estimate = self.estimator.estimate
        silence = (after.stamp - before.stamp) / SECOND
        if silence <= LONGEST_INTERVAL:
            return None
        was_lost = mark.gaps != self.estimator.gaps.count or not estimate.drive.is_inertial
        aiding = estimate.aiding
        was_aided = max(aiding.velocity_at, aiding.position_at) > mark.time + 0.1
        if not was_lost and (silence < _LONGEST_BRIDGED or was_aided):
            return None
        return Stretch.between(before, after, mark)

    def _variances_over(self, layout: Layout, interval: float) -> list[float]:
        """Wheels count ticks, so a velocity over a shorter interval is the less certain.

        Weighing them so also keeps the mean right when the intervals jitter.
        """
        self._period += (0.05 if self._period else 1.0) * (interval - self._period)
        creep = (_CREEP * math.hypot(*self.estimator.state.velocity)) ** 2
        factor = min(max(self._period / interval, 0.5), 2.0) if interval else 1.0
        return [(variance + creep) * factor for variance in layout.linear_variances]

    def _note_turning(self, layout: Layout, linear: Vector3, angular: Vector3, dt: float) -> None:
        """The yaw rate can stand in for a dead gyro even where its axis is off."""
        self._has_yaw_rate |= any(angular)
        if self._has_yaw_rate or not self.estimator.estimate.drive.is_inertial:
            forward, _, axis = layout.columns
            speed = dot(linear, forward)
            variance = layout.variances[5]
            if variance > _LARGEST_VARIANCE:
                variance = self.settings.angular_noise**2
            self.turning = Turning(angular, speed, axis, variance * dt, self.calibration)

    def _measure_rates(
        self, stamp: int, layout: Layout, means: list[float], span: float, count: int
    ) -> Evidence:
        if tipping := [axis for axis in layout.angular_axes if axis != 2]:
            yield self._angular_velocity(stamp, layout, tipping, means[3:], span, count)
        if 2 in layout.angular_axes and self._has_yaw_rate:
            axis = layout.mount[:3, 2]
            yield WheelTurn(
                self.angular_channel,
                stamp,
                float(axis.dot(means[3:])),
                layout.variances[5] / count,
                float(layout.mount[:3, 0].dot(means[:3])),
                axis,
                self.calibration,
                span=span,
            )


_YAW_ONLY = (False, False, True)
