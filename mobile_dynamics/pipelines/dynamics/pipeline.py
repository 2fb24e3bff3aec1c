"""IMU, velocities and joints in; the motion of the base and of its tool out."""

from collections.abc import Mapping

from mobile_dynamics.errors import ParameterError
from mobile_dynamics.pipelines.base import Pipeline
from mobile_dynamics.pipelines.dynamics.arm import ARM_OUTPUTS, JOINT_STATES, Arm
from mobile_dynamics.pipelines.dynamics.floating_base import FloatingBase
from mobile_dynamics.pipelines.dynamics.outputs import fixed_odometry, link
from mobile_dynamics.pipelines.dynamics.settings import ALIASES, DynamicsSettings
from mobile_dynamics.pipelines.frames import Frames
from mobile_dynamics.pipelines.odom_frame import OdomFrame
from mobile_dynamics.pipelines.ports import ROBOT_DESCRIPTION, TF, TF_STATIC, Input, Output, Timing
from mobile_dynamics.pipelines.rate_limit import RateLimit
from mobile_dynamics.pipelines.samples import (
    Imu,
    Joints,
    Odometry,
    Pose,
    Sample,
    Text,
    Transforms,
    Twist,
)

_ODOMETRY = "nav_msgs/msg/Odometry"
_POSE_WITH_COVARIANCE = "geometry_msgs/msg/PoseWithCovarianceStamped"
_BASE_INPUTS = (
    Input(
        "imu",
        "imu",
        ("sensor_msgs/msg/Imu",),
        "Drives the filter and the outputs. Without it the base is fixed.",
        Timing.FUSED,
        required=True,
        framed=True,
    ),
    Input(
        "odom",
        "odom",
        (_ODOMETRY,),
        "Wheel odometry; its twist is used.",
        Timing.FUSED,
        framed=True,
    ),
    Input(
        "twist",
        "",
        ("geometry_msgs/msg/TwistWithCovarianceStamped", "geometry_msgs/msg/TwistStamped"),
        "A velocity sensor, such as a DVL, in its own axes.",
        Timing.FUSED,
        framed=True,
    ),
    Input(
        "pose",
        "",
        (_POSE_WITH_COVARIANCE, "geometry_msgs/msg/PoseStamped", _ODOMETRY),
        "An absolute pose in a frame whose z is up. The estimate moves into that frame.",
        Timing.FUSED,
    ),
    Input(
        "set_pose",
        "set_pose",
        (_POSE_WITH_COVARIANCE,),
        "Puts the base at a position and heading.",
        Timing.REQUEST,
    ),
)
_BIAS_RATE = 2.0


class DynamicsPipeline(Pipeline[DynamicsSettings]):
    name = "dynamics"
    settings_type = DynamicsSettings
    aliases = ALIASES
    # Joints come first, so that at equal stamps they are known when the IMU prompts an output.
    inputs = (JOINT_STATES, *_BASE_INPUTS, ROBOT_DESCRIPTION, TF_STATIC)
    outputs = (
        Output("~/odom", _ODOMETRY, "The base's pose in odom, its body twist, and covariances."),
        Output(
            "~/bias",
            "sensor_msgs/msg/Imu",
            "Twice a second: the gyro's and the accelerometer's bias, in the IMU's axes.",
        ),
        *ARM_OUTPUTS,
        TF,
    )

    def __init__(self, values: Mapping[str, object]) -> None:
        super().__init__(values)
        self._odom_frame = OdomFrame(self.name, self.settings)
        self._tree = Frames(self.health)
        self._arm = Arm(
            self.settings, self._odom_frame, self._tree, self.health, gravity=self.settings.gravity
        )
        self._base = FloatingBase(self.settings, self._odom_frame, self._tree, self.health)
        self._is_fixed = "imu" not in self.topics
        if self._is_fixed:
            self._drop_base_inputs()
        self._on_reset()

    def required_inputs(self) -> set[str]:
        if not self._is_fixed:
            return {"imu"}
        return {"joint_states", "robot_description"} & self.topics.keys()

    def statistics(self) -> dict[str, float | str]:
        return {"aiding": "fixed base"} if self._is_fixed else self._base.statistics()

    def _awaits(self, name: str) -> bool:
        if name == "joint_states" and self.settings.tool_frame_id:
            return True
        return (
            name in self.required_inputs()
            or f"{name}_topic" in self.given
            or self.health.inputs[name].received > 0
        )

    def _on_check(self, name: str, sample: Sample) -> str | None:
        if isinstance(sample, Imu):
            return self._base.imu.fault(sample)
        if isinstance(sample, Joints):
            return self._arm.check(sample)
        if isinstance(sample, Odometry | Twist | Pose):
            return self._base.fault(name, sample)
        return None

    def _on_sample(self, name: str, sample: Sample) -> None:
        if isinstance(sample, Imu):
            self._publish(self._base.add_imu(sample))
        elif isinstance(sample, Joints):
            self._arm.add_joints(sample)
            if self._is_fixed:
                self._publish_fixed(sample.stamp)
        elif isinstance(sample, Text):
            self._arm.describe(sample)
        elif isinstance(sample, Transforms):
            self._tree.add(sample)
        elif isinstance(sample, Odometry | Twist | Pose):
            self._publish(self._base.add(name, sample))

    def _on_reset(self) -> None:
        self._base.reset()
        self._arm.reset()
        self._rate, self._bias_rate = RateLimit(self.settings.publish_rate), RateLimit(_BIAS_RATE)
        self._published = -(2**63)

    def _on_flush(self) -> None:
        self._base.name_unknown_frames()

    def _on_update(self, settings: DynamicsSettings) -> None:
        self._arm.update(settings)
        self._base.update(settings)

    def _publish(self, stamp: int | None) -> None:
        if stamp is None or not self._rate.due(stamp):
            return
        base, wanted = self._base, self.wanted
        has_arm = self._arm.is_wanted(wanted)
        with_covariance = has_arm or "~/odom" in wanted
        if with_covariance or TF.topic in wanted:
            odometry = base.outputs.odometry(stamp, with_covariance)
            self._emit_pose(odometry)
            if has_arm:
                self._results += self._arm.outputs(stamp, base.outputs.motion(odometry), wanted)
        if self._bias_rate.due(stamp) and "~/bias" in wanted:
            self._emit("~/bias", base.bias(stamp))

    def _publish_fixed(self, stamp: int) -> None:
        # Joints of several publishers may arrive out of order, but the outputs must not.
        if stamp >= self._published and self._rate.due(stamp):
            if stamp > self._published:
                self._emit_pose(fixed_odometry(stamp, self._odom_frame))
            self._published = stamp
            self._results += self._arm.outputs(stamp, None, self.wanted)

    def _emit_pose(self, odometry: Odometry) -> None:
        self._emit("~/odom", odometry)
        if TF.topic in self.wanted:
            self._emit(TF.topic, link(odometry, self._odom_frame, self._tree))

    def _drop_base_inputs(self) -> None:
        if "joint_states" not in self.topics:
            raise ParameterError("imu_topic and joint_states_topic are both empty; one is needed")
        for port in _BASE_INPUTS:
            topic = self.topics.pop(port.name, port.topic)
            if topic != port.topic:
                self.health.say(
                    f"{port.name}: fixed base",
                    f"{port.name}_topic is ignored: with an empty imu_topic the base is fixed",
                    standing=True,
                )
