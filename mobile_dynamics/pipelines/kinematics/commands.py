"""Each type of command, turned into a target within the vehicle's limits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from mobile_dynamics.errors import ParameterError
from mobile_dynamics.kinematics import VehicleModel
from mobile_dynamics.kinematics._limits import UNLIMITED
from mobile_dynamics.kinematics._steered import SteeredModel
from mobile_dynamics.kinematics._wheeled import WheeledModel
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.kinematics.motion import Target
from mobile_dynamics.pipelines.kinematics.settings import KinematicsSettings
from mobile_dynamics.pipelines.kinematics.wheels import Wheels
from mobile_dynamics.pipelines.parameters import require
from mobile_dynamics.pipelines.samples import Drive, Joints, Numbers, Sample, Twist, usable

_NOT_FINITE = "a value is not finite"
_TOLERANCE = 1e-6
"""Ackermann messages hold 32-bit floats, so a command of the limit itself may exceed it."""
_NOTABLE_SLIDE = 1e-3
"""m/s. Less than this is rounding in whatever made the command."""
_IMPLAUSIBLE_STEERING = 1.2


class Commands(ABC):
    def __init__(self, model: VehicleModel, settings: KinematicsSettings, health: Health) -> None:
        self._settings, self._health = settings, health
        self._names, self._speed_range = model.command_names, model.speed_range
        self._sideways = settings.model == "mecanum"
        joints = settings.wheel_names + settings.steering_names
        if len(set(joints)) < len(joints):
            raise ParameterError(f"wheel_names and steering_names name a joint twice: {joints}")
        self._wheels = Wheels(
            settings.wheel_names, settings.steering_names, settings.cmd_vel_timeout, health
        )

    def check(self, sample: Sample) -> str | None:
        if isinstance(sample, Twist):
            lateral = sample.linear[1] if self._sideways else 0.0
            return None if usable(sample.linear[0], lateral, sample.angular[2]) else _NOT_FINITE
        if isinstance(sample, Numbers):
            if len(sample.values) != len(self._names):
                return f"expected {len(self._names)} numbers: {', '.join(self._names)}"
            return self._lacks(sample) or (None if usable(*sample.values) else _NOT_FINITE)
        if isinstance(sample, Joints):
            return self._lacks(sample) or self._wheels.check(sample)
        assert isinstance(sample, Drive)
        values = sample.speed, sample.steering_angle, self._steering_rate(sample)
        return self._lacks(sample) or (None if usable(*values) else _NOT_FINITE)

    def target(self, sample: Sample) -> Target | None:
        """What a checked sample asks for. Joint states may bring nothing to act on."""
        if isinstance(sample, Twist):
            speed, lateral = sample.linear[0], sample.linear[1]
            if not self._sideways and abs(lateral) > _NOTABLE_SLIDE:
                message = f"command: linear.y is ignored, as {self._settings.model} cannot slide"
                self._health.say("sideways", message)
            return self._from_twist(speed, lateral if self._sideways else 0.0, sample.angular[2])
        if isinstance(sample, Numbers):
            return self._from_inputs([float(value) for value in sample.values])
        if isinstance(sample, Joints):
            values = self._wheels.update(sample)
            return None if values is None else self._from_joints(values)
        assert isinstance(sample, Drive)
        return self._from_drive(sample)

    def since(self, sample: Sample) -> int | None:
        """The earlier stamp from which the target just made of `sample` held, if it tells one."""
        return self._wheels.since if isinstance(sample, Joints) else None

    def _steering_rate(self, drive: Drive) -> float:
        return 0.0

    def _limit_speed(self, speed: float) -> float:
        lowest, highest = self._speed_range
        limited = min(max(speed, lowest), highest)
        if abs(limited - speed) > _TOLERANCE:
            reverse = speed < 0 and self._settings.max_reverse_speed is not None
            self._health.say(
                "speed limit",
                f"the speed limit cuts a command from {speed:.3g} to {limited:.3g} m/s "
                f"({'max_reverse_speed' if reverse else 'max_speed'})",
            )
        return limited

    @abstractmethod
    def _lacks(self, sample: Sample) -> str | None:
        """The parameter that this type of command needs, if it is not set."""

    @abstractmethod
    def _from_twist(self, speed: float, lateral: float, yaw_rate: float) -> Target: ...

    @abstractmethod
    def _from_inputs(self, values: Sequence[float]) -> Target: ...

    @abstractmethod
    def _from_joints(self, values: Sequence[float]) -> Target: ...

    @abstractmethod
    def _from_drive(self, drive: Drive) -> Target: ...


class WheeledCommands(Commands):
    """The model's matrices are applied to plain floats, as wheel speeds may come at 1 kHz."""

    def __init__(self, model: WheeledModel, settings: KinematicsSettings, health: Health) -> None:
        super().__init__(model, settings, health)
        self._by_wheel = model.vehicle_inputs == model.wheel_mode
        self._unicycle = settings.model == "unicycle"
        self._to_wheels = model._wheel_matrix().tolist()
        self._to_body = model._body_from_wheels.tolist()
        self._highest = model._wheel_bounds[1].tolist()
        self._limited = model.wheel_speed_range != UNLIMITED
        count = len(self._to_wheels)
        if settings.wheel_names and not self._unicycle and len(settings.wheel_names) % count:
            raise ParameterError(
                f"wheel_names has {len(settings.wheel_names)} names; expected for model "
                f"{settings.model}: {', '.join(model.input_modes[model.wheel_mode])}"
            )

    def _lacks(self, sample: Sample) -> str | None:
        settings = self._settings
        if isinstance(sample, Drive) and not settings.wheelbase:
            return "a steering angle needs wheelbase"
        if isinstance(sample, Joints) and self._unicycle:
            return "joint states do not give a unicycle's heading rate"
        if isinstance(sample, Joints) and not settings.wheel_names:
            return "joint states need wheel_names"
        unknown = self._unicycle and not (settings.wheel_radius or settings.vehicle_inputs)
        if isinstance(sample, Numbers) and unknown:
            return "a unicycle's own inputs need wheel_radius or vehicle_inputs"
        return None

    def _from_twist(self, speed: float, lateral: float, yaw_rate: float) -> Target:
        if self._limited:
            return self._from_wheels(_times(self._to_wheels, (speed, lateral, yaw_rate)))
        return Target(self._limit_speed(speed), lateral, yaw_rate)

    def _from_inputs(self, values: Sequence[float]) -> Target:
        if self._by_wheel:
            return self._from_wheels(values)
        return self._from_twist(values[0], values[1] if self._sideways else 0.0, values[-1])

    def _from_joints(self, values: Sequence[float]) -> Target:
        """A skid-steered base names several wheels a side: left, right, left, right."""
        count, speeds = len(self._to_wheels), values[: len(self._settings.wheel_names)]
        share = count / len(speeds)
        return self._from_wheels([sum(speeds[wheel::count]) * share for wheel in range(count)])

    def _from_drive(self, drive: Drive) -> Target:
        wheelbase = require(self._settings, "wheelbase", "a steering angle")
        yaw_rate = drive.speed * math.tan(drive.steering_angle) / wheelbase
        return self._from_twist(drive.speed, 0.0, yaw_rate)

    def _from_wheels(self, speeds: Sequence[float]) -> Target:
        if self._limited:
            pairs = list(zip(speeds, self._highest, strict=True))
            speed, limit = max(pairs, key=lambda pair: abs(pair[0]) - pair[1])
            if abs(speed) > limit + _TOLERANCE:
                self._health.say(
                    "wheel speed limit",
                    f"the wheel speed limit cuts a command from {abs(speed):.3g} to {limit:.3g} "
                    "rad/s (max_wheel_speed)",
                )
            speeds = [min(max(speed, -limit), limit) for speed, limit in pairs]
        speed, lateral, yaw_rate = _times(self._to_body, speeds)
        return Target(self._limit_speed(speed), lateral, yaw_rate)


class SteeredCommands(Commands):
    def __init__(self, model: SteeredModel, settings: KinematicsSettings, health: Health) -> None:
        super().__init__(model, settings, health)
        self._model = model
        if settings.wheel_names:
            require(settings, "wheel_radius", "wheel_names")
        if len(settings.steering_names) > 2:
            raise ParameterError(
                f"steering_names has {len(settings.steering_names)} names; expected one or two"
            )

    def _lacks(self, sample: Sample) -> str | None:
        named = self._settings.wheel_names and self._settings.steering_names
        if isinstance(sample, Joints) and not named:
            return "joint states need wheel_names and steering_names"
        return None

    def _steering_rate(self, drive: Drive) -> float:
        return abs(drive.steering_rate)

    def _from_twist(self, speed: float, lateral: float, yaw_rate: float) -> Target:
        speed = self._limit_speed(speed)
        if speed:
            angle = self._model._steering_angle(abs(speed), yaw_rate if speed > 0 else -yaw_rate)
            return Target(speed, 0.0, self._limit_steering(float(angle)))
        if abs(yaw_rate) > _TOLERANCE:
            self._health.say(
                "steering limit",
                f"the steering limit cuts a yaw rate of {yaw_rate:.3g} rad/s to 0, "
                "as a steered vehicle cannot turn at rest",
            )
        return Target(turning=None)

    def _from_inputs(self, values: Sequence[float]) -> Target:
        speed, second = values
        if self._names[1] == "heading_rate":
            return self._from_twist(speed, 0.0, second)
        if self._names[1] == "steering_angle":
            return self._steer(speed, second)
        stop = math.copysign(self._model.max_steering_angle, second)
        if not second:
            return Target(self._limit_speed(speed), 0.0, None)
        return Target(self._limit_speed(speed), 0.0, stop, abs(second), to_the_stop=True)

    def _from_joints(self, values: Sequence[float]) -> Target:
        count = len(self._settings.wheel_names)
        speed = sum(values[:count]) / count * require(self._settings, "wheel_radius", "wheel_names")
        first, last = math.tan(values[count]), math.tan(values[-1])
        # The cotangents of two front wheels average to that of the one in the middle.
        slope = 2 * first * last / (first + last) if first * last > 0 else (first + last) / 2
        return self._steer(speed, math.atan(slope))

    def _from_drive(self, drive: Drive) -> Target:
        target, rate = self._steer(drive.speed, drive.steering_angle), self._steering_rate(drive)
        return replace(target, turning_rate=rate) if rate else target

    def _steer(self, speed: float, angle: float) -> Target:
        return Target(self._limit_speed(speed), 0.0, self._limit_steering(angle))

    def _limit_steering(self, angle: float) -> float:
        limit = self._model.max_steering_angle
        if abs(angle) > limit + _TOLERANCE:
            self._health.say(
                "steering limit",
                f"the steering limit cuts a command from {abs(angle):.3g} to {limit:.3g} rad "
                "(max_steering_angle)",
            )
        if abs(angle) > _IMPLAUSIBLE_STEERING and self._settings.max_steering_angle is None:
            self._health.say(
                "steering limit unset",
                f"a command steers by {abs(angle):.3g} rad, and max_steering_angle is not set",
            )
        return min(max(angle, -limit), limit)


def commands_for(model: VehicleModel, settings: KinematicsSettings, health: Health) -> Commands:
    if isinstance(model, SteeredModel):
        return SteeredCommands(model, settings, health)
    assert isinstance(model, WheeledModel)
    return WheeledCommands(model, settings, health)


def _times(rows: list[list[float]], vector: Sequence[float]) -> list[float]:
    return [sum([a * b for a, b in zip(row, vector, strict=True)]) for row in rows]
