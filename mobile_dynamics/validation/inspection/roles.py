"""Which topic plays which part, going by its type, name and content."""

import re
from dataclasses import dataclass

from mobile_dynamics.validation.inspection.findings import is_motionless
from mobile_dynamics.validation.inspection.survey import TopicSurvey

_OUR_OUTPUT = re.compile(r"/(kinematics|dynamics|impact|multibody)/")
_TRUTH = re.compile(r"truth|mocap|vicon|optitrack|qualisys|vrpn|(^|[/_])gt($|[/_])", re.I)
_TOOL = re.compile(r"tool|tcp|end_effector|(^|[/_])eef?($|[/_])", re.I)
_COMMAND = re.compile(r"cmd|command|teleop|joy|setpoint|desired|target|reference", re.I)
_DERIVED = re.compile(r"filter|ekf|ukf|fused|gps|global|slam|amcl|map|object|ball", re.I)


@dataclass(frozen=True)
class Roles:
    """The candidates for each part, the likeliest first."""

    imu: list[TopicSurvey]
    odom: list[TopicSurvey]
    twist: list[TopicSurvey]
    joint_states: list[TopicSurvey]
    wheel_speeds: list[TopicSurvey]
    command: list[TopicSurvey]
    wrench: list[TopicSurvey]
    tool_odom: list[TopicSurvey]
    truth: list[TopicSurvey]
    robot_description: list[TopicSurvey]
    tf_static: list[TopicSurvey]

    @property
    def velocity(self) -> TopicSurvey | None:
        return next(iter(self.odom or self.twist), None)

    @property
    def sensors(self) -> list[TopicSurvey]:
        """The sensors that the pipelines would use together."""
        parts = self.imu, self.odom or self.twist, self.joint_states, self.wrench
        return [candidates[0] for candidates in parts if candidates]


def assign_roles(surveys: list[TopicSurvey]) -> Roles:
    ranked = sorted(
        (item for item in surveys if item.excerpt.samples and not _OUR_OUTPUT.search(item.name)),
        key=lambda item: (bool(_DERIVED.search(item.name)), -item.read, len(item.name)),
    )

    def of(
        *kinds: str, without: tuple[re.Pattern[str], ...] = (_TRUTH, _COMMAND)
    ) -> list[TopicSurvey]:
        found = [item for item in ranked if item.kind in kinds]
        return [item for item in found if not any(word.search(item.name) for word in without)]

    def of_base(*kinds: str) -> list[TopicSurvey]:
        found = of(*kinds, without=(_TRUTH, _COMMAND, _TOOL))
        return [item for item in found if not _TOOL.search(item.frame) and not _is_unfilled(item)]

    joints = of("JointState")
    poses = of("Odometry", "PoseStamped", "PoseWithCovarianceStamped", without=(_TOOL,))
    commands = of("AckermannDriveStamped", "Twist", "TwistStamped", without=(_TRUTH, _TOOL))
    return Roles(
        imu=of("Imu"),
        odom=of_base("Odometry"),
        twist=of_base("TwistWithCovarianceStamped", "TwistStamped"),
        joint_states=[item for item in joints if len(item.excerpt.samples[0].position)],
        wheel_speeds=[item for item in joints if _has_wheel_speeds(item)],
        command=[c for c in commands if c.kind != "TwistStamped" or _COMMAND.search(c.name)],
        wrench=of("WrenchStamped"),
        tool_odom=[item for item in of("Odometry") if _TOOL.search(f"{item.name}/{item.frame}")],
        truth=sorted((p for p in poses if _TRUTH.search(p.name)), key=lambda p: len(p.name))
        + of("NavSatFix", without=()),
        robot_description=[s for s in surveys if s.name.endswith("/robot_description") and s.text],
        tf_static=[s for s in surveys if s.name.endswith("/tf_static") and s.transforms],
    )


def _is_unfilled(item: TopicSurvey) -> bool:
    kept = item.excerpt.samples
    return item.kind == "Odometry" and is_motionless(item) and kept[0].position != kept[-1].position


def _has_wheel_speeds(item: TopicSurvey) -> bool:
    wheels = [name for name in item.joints if "wheel" in name.lower()]
    return len(wheels) >= 2 and any(len(sample.velocity) for sample in item.excerpt.samples)
