"""Sensors and joints in; the motion of the base and of its tool out."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import IO, Any

from mobile_dynamics.errors import ParameterError
from mobile_dynamics.estimation.smoother import Smoother
from mobile_dynamics.pipelines.base import Pipeline
from mobile_dynamics.pipelines.dynamics.arm import ARM_OUTPUTS, JOINT_STATES, Arm
from mobile_dynamics.pipelines.dynamics.floating_base import FloatingBase
from mobile_dynamics.pipelines.dynamics.links import Links
from mobile_dynamics.pipelines.dynamics.outputs import fixed_odometry
from mobile_dynamics.pipelines.dynamics.ports import (
    BASE_OUTPUTS,
    BIAS,
    FIX,
    FIXES_REJECTED,
    FIXES_USED,
    GLOBAL_ODOM,
    ODOM,
    SET_POSE,
)
from mobile_dynamics.pipelines.dynamics.settings import ALIASES, DynamicsSettings
from mobile_dynamics.pipelines.frames import Frames
from mobile_dynamics.pipelines.odom_frame import OdomFrame
from mobile_dynamics.pipelines.parameters import Parameter
from mobile_dynamics.pipelines.ports import ROBOT_DESCRIPTION, TF, TF_MOVING, TF_STATIC, Input
from mobile_dynamics.pipelines.rate_limit import RateLimit
from mobile_dynamics.pipelines.samples import Joints, Odometry, Sample, Transforms
from mobile_dynamics.pipelines.sensors.catalog import (
    BUILT_IN,
    SENSORS,
    Declaration,
    named_sensors,
    type_parameter,
)
from mobile_dynamics.pipelines.sensors.imu import InertialUnit
from mobile_dynamics.pipelines.sensors.sensor import Surroundings

_BIAS_RATE = 2.0
_FIX_RATE = 10.0
"""Hz."""


def _inputs(sensors: tuple[Declaration, ...]) -> tuple[Input, ...]:
    """Joints come first, so that at equal stamps they are known when the IMU prompts an output."""
    of_sensors = (port for sensor in sensors for port in sensor.inputs())
    return JOINT_STATES, *of_sensors, SET_POSE, ROBOT_DESCRIPTION, TF_STATIC, TF_MOVING


class DynamicsPipeline(Pipeline[DynamicsSettings]):
    """The dynamics node without ROS. `values` are its parameters, by name."""

    name = "dynamics"
    settings_type = DynamicsSettings
    aliases = ALIASES
    inputs = _inputs(BUILT_IN)
    outputs = (*BASE_OUTPUTS, *ARM_OUTPUTS, TF)
    is_paced = True

    def __init__(self, values: Mapping[str, object]) -> None:
        super().__init__(values)
        settings = self.settings
        self.batch_period = 1 / settings.publish_rate if settings.publish_rate else 0.0
        self._odom_frame = OdomFrame(self.name, settings)
        self._tree = Frames(self.health)
        self._links = Links(self._odom_frame, self._tree, self.health)
        self._arm = Arm(
            settings, self._odom_frame, self._tree, self.health, gravity=settings.gravity
        )
        self._surroundings = Surroundings(
            settings, self._odom_frame.base, self._tree, self.health, self._arm.frame_pose
        )
        self._base = self._make_base((*BUILT_IN, *named_sensors(values)))
        self._is_fixed = not self._base.sensors
        if settings.enable_map_tf and not self._base.map_frame:
            raise ParameterError("enable_map_tf needs map_frame_id, gnss_topic or mag_topic")

        self._checks: dict[str, Callable[[Any], str | None]] = {
            JOINT_STATES.name: self._arm.check,
            SET_POSE.name: self._base.fault_of_request,
            **{name: sensor.fault for name, sensor in self._base.by_input.items()},
        }
        self._handlers: dict[str, Callable[[Any], None]] = {
            JOINT_STATES.name: self._add_joints,
            SET_POSE.name: self._base.request_pose,
            ROBOT_DESCRIPTION.name: self._arm.describe,
            TF_STATIC.name: self._tree.add,
            TF_MOVING.name: self._add_transforms,
            **{name: partial(self._add_reading, name) for name in self._base.by_input},
        }
        self._on_reset()

    @classmethod
    def inputs_for(cls, values: Mapping[str, object]) -> tuple[Input, ...]:
        return _inputs((*BUILT_IN, *named_sensors(values)))

    @classmethod
    def parameters(cls, values: Mapping[str, object] | None = None) -> list[Parameter]:
        named = named_sensors(values or {})
        found = [SENSORS, *super().parameters(values)]
        found += [type_parameter(sensor.name) for sensor in named]
        for sensor in named:
            found += sensor.kind.parameters(sensor.name)
        for name, count in Counter(item.name for item in found).items():
            if count > 1:
                raise ParameterError(f"sensors: {name} would mean two things; use another name")
        return found

    def required_inputs(self) -> set[str]:
        if self._is_fixed:
            return {"joint_states", "robot_description"} & self.topics.keys()
        return {sensor.name for sensor in self._base.sensors if isinstance(sensor, InertialUnit)}

    def needs(self, name: str) -> bool:
        follows_odom = self.settings.enable_map_tf and not self._odom_frame.owns_odom
        return follows_odom or any(sensor.mount.is_loose for sensor in self._base.sensors)

    def leave_out(self, name: str) -> None:
        super().leave_out(name)
        self._base.leave_out(name)

    def statistics(self) -> dict[str, float | str]:
        return {"aiding": "fixed base"} if self._is_fixed else self._base.statistics()

    def update(self, values: Mapping[str, object]) -> None:
        super().update(values)
        self._base.update(self.settings, self.values)

    def keep_journal(self, file: IO[bytes]) -> None:
        """Before the first sample: record the filter's steps in an empty scratch file."""
        self._base.smoother = Smoother(file)
        self._base.reset()

    def smoothed(self) -> Iterator[Odometry]:
        """After `flush`: the best estimate at each output's stamp, given the whole journal.

        It is in the map frame if there is one, and otherwise in the odom frame.
        """
        if (smoother := self._base.smoother) is None:
            return iter(())
        smoother.finish(self._base.estimator.estimate.filter.covariance)
        return map(self._base.outputs.smoothed, smoother.moments())

    def _awaits(self, name: str) -> bool:
        if name == "joint_states" and self.settings.tool_frame_id:
            return True
        return (
            name in self.required_inputs()
            or name not in ("joint_states", "odom")
            or f"{name}_topic" in self.given
            or self.health.inputs[name].received > 0
        )

    def _on_check(self, name: str, sample: Sample) -> str | None:
        if name not in self._handlers:
            return f"{name}_topic is off"
        return check(sample) if (check := self._checks.get(name)) else None

    def _on_sample(self, name: str, sample: Sample) -> None:
        self._handlers[name](sample)

    def _on_reset(self) -> None:
        if self._base.smoother is not None:
            self._base.smoother.finish(self._base.estimator.estimate.filter.covariance)
        self._base.reset()
        self._arm.reset()
        self._tree.forget_moving()
        self._rate = RateLimit(self.settings.publish_rate)
        self._bias_rate = RateLimit(_BIAS_RATE)
        self._fix_rate = RateLimit(_FIX_RATE)
        self._published = -(2**63)

    def _on_flush(self) -> None:
        self._base.finish()

    def _on_update(self, settings: DynamicsSettings) -> None:
        self._arm.update(settings)

    def _make_base(self, declared: tuple[Declaration, ...]) -> FloatingBase:
        """Without an IMU, the base moves only if the parameters name a velocity sensor."""

        def make(sensors: list[Declaration]) -> FloatingBase:
            shared = self.settings, self.values, self._surroundings, self._odom_frame
            return FloatingBase(sensors, *shared)

        base = make([sensor for sensor in declared if sensor.name in self.topics])
        named = (s for s in base.sensors if s.name != "odom" or "odom_topic" in self.given)
        if not any(s.bounds_velocity or isinstance(s, InertialUnit) for s in named):
            if "joint_states" not in self.topics:
                raise ParameterError(
                    "imu_topic and joint_states_topic are both empty, and no velocity sensor is "
                    "named; one is needed"
                )
            base = make([])
            self.topics.pop(SET_POSE.name, None)
        for sensor in declared:
            for port in sensor.inputs():
                if port.name not in base.by_input and port.name in self.topics:
                    self._ignore(port, sensor, is_fixed=not base.sensors)
        return base

    def _ignore(self, port: Input, sensor: Declaration, is_fixed: bool) -> None:
        reason = f"it needs {sensor.name}_topic"
        if is_fixed:
            reason = "with an empty imu_topic and no velocity sensor the base is fixed"
        if self.topics.pop(port.name) != port.topic or sensor not in BUILT_IN:
            message = f"{port.name}_topic is ignored: {reason}"
            self.health.say(f"{port.name}: ignored", message, standing=True)

    def _add_joints(self, sample: Joints) -> None:
        self._arm.add_joints(sample)
        if self._is_fixed:
            self._publish_fixed(sample.stamp)

    def _add_transforms(self, sample: Transforms) -> None:
        self._links.watch(sample)
        if self.needs(TF_MOVING.name):
            self._tree.add_timed(sample)

    def _add_reading(self, name: str, sample: Sample) -> None:
        base = self._base
        stamp = base.add(name, sample)
        if base.estimator.router.positions:
            self._publish_fixes()
        if stamp is not None and self._rate.due(stamp):
            self._publish(stamp)

    def _publish_fixes(self) -> None:
        router = self._base.estimator.router
        positions, router.positions = router.positions, []
        for measured, was_used in positions:
            topic = (FIXES_USED if was_used else FIXES_REJECTED).topic
            if measured.wander is not None and topic in self.wanted:
                self._emit(topic, self._base.outputs.measured_position(measured))

    def _publish(self, stamp: int) -> None:
        base = self._base
        outputs = base.outputs
        wanted = self.wanted
        has_arm = self._arm.is_wanted(wanted)
        has_link = TF.topic in wanted
        on_map = None
        if outputs.is_on_map and (GLOBAL_ODOM.topic in wanted or has_link):
            on_map = outputs.global_odometry(stamp, GLOBAL_ODOM.topic in wanted)
        with_covariance = has_arm or ODOM.topic in wanted
        if with_covariance or has_link:
            odometry = outputs.odometry(stamp, with_covariance)
            self._emit_pose(odometry, on_map if self.settings.enable_map_tf else None)
            if has_arm:
                self._results += self._arm.outputs(stamp, outputs.motion(odometry), wanted)
        if on_map is not None:
            self._emit(GLOBAL_ODOM.topic, on_map)
        plane = self._surroundings.plane
        if plane and outputs.is_on_map and self._fix_rate.due(stamp) and FIX.topic in wanted:
            self._emit(FIX.topic, outputs.fix(stamp, plane))
        if self._bias_rate.due(stamp) and BIAS.topic in wanted and (bias := base.bias(stamp)):
            self._emit(BIAS.topic, bias)
        if base.smoother is not None:
            base.smoother.add(outputs.moment(stamp))

    def _publish_fixed(self, stamp: int) -> None:
        # Joints of several publishers may arrive out of order, but the outputs must not.
        if stamp >= self._published and self._rate.due(stamp):
            if stamp > self._published:
                self._emit_pose(fixed_odometry(stamp, self._odom_frame), None)
            self._published = stamp
            self._results += self._arm.outputs(stamp, None, self.wanted)

    def _emit_pose(self, odometry: Odometry, on_map: Odometry | None) -> None:
        self._emit(ODOM.topic, odometry)
        if TF.topic in self.wanted:
            self._emit(TF.topic, self._links.of(odometry, on_map))
