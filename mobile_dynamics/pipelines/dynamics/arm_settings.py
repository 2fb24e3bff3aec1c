"""The parameters of the tool and of the inverse dynamics."""

from dataclasses import dataclass

from mobile_dynamics.errors import ParameterError
from mobile_dynamics.pipelines.base import UrdfSettings
from mobile_dynamics.pipelines.odom_frame import OdomFrameSettings
from mobile_dynamics.pipelines.parameters import parameter

_PER_JOINT = {
    "inertial_parameters": 10,
    "rotor_inertia": 1,
    "viscous_friction": 1,
    "coulomb_friction": 1,
    "effort_offset": 1,
}


@dataclass(frozen=True)
class ArmSettings(UrdfSettings, OdomFrameSettings):
    tool_frame_id: str = parameter(
        "", "The link of the URDF whose motion is published. Empty turns the tool outputs off."
    )
    joint_timeout: float = parameter(
        0.25,
        "A joint is stale after this long, or after three of its own periods if that is longer. "
        "Too short, and the tool outputs drop out; too long, and a dead joint seems to move on.",
        unit="s",
        above=0.0,
        maximum=60.0,
    )
    joint_acceleration_cutoff: float = parameter(
        10.0,
        "The bandwidth of the joint accelerations. Too high, and efforts are noisy; too low, "
        "and they lag.",
        unit="Hz",
        minimum=0.1,
        maximum=1000.0,
    )
    joint_position_noise: float = parameter(
        0.0,
        "The standard deviation of a joint's position, for the tool's pose covariance. "
        "At 0 only the base's uncertainty is in it.",
        unit="rad or m",
        minimum=0.0,
        maximum=10.0,
        live=True,
    )
    joint_velocity_noise: float = parameter(
        0.0,
        "The standard deviation of a joint's velocity, for the tool's twist covariance. "
        "At 0 only the base's uncertainty is in it.",
        unit="rad/s or m/s",
        minimum=0.0,
        maximum=100.0,
        live=True,
    )
    calibrated_joints: tuple[str, ...] | None = parameter(
        None,
        "The joints that `inertial_parameters`, `rotor_inertia`, the frictions and `effort_offset` "
        "speak of, in their order. `calibrate inertia` writes them all.",
    )
    inertial_parameters: tuple[float, ...] | None = parameter(
        None,
        "For each calibrated joint, what it moves, in its frame and instead of the URDF's values: "
        "m, m cx, m cy, m cz, Ixx, Ixy, Iyy, Ixz, Iyz, Izz. Wrong ones give efforts that are off "
        "even at rest.",
        minimum=-1e9,
        maximum=1e9,
    )
    rotor_inertia: tuple[float, ...] | None = parameter(
        None,
        "For each calibrated joint, the motor's inertia times the gear ratio squared. Without it, "
        "motor-side efforts are too small in quick moves.",
        unit="kg m² or kg",
        minimum=0.0,
        maximum=1e9,
    )
    viscous_friction: tuple[float, ...] | None = parameter(
        None,
        "For each calibrated joint. A wrong one gives an error that grows with speed.",
        unit="N m s or N s/m",
        minimum=0.0,
        maximum=1e9,
    )
    coulomb_friction: tuple[float, ...] | None = parameter(
        None,
        "For each calibrated joint. A wrong one gives an error that flips with the direction.",
        unit="N m or N",
        minimum=0.0,
        maximum=1e9,
    )
    effort_offset: tuple[float, ...] | None = parameter(
        None,
        "For each calibrated joint, what its effort sensor reads without load.",
        unit="N m or N",
        minimum=-1e9,
        maximum=1e9,
    )


def check_calibration(settings: ArmSettings) -> None:
    """Each list that is set must fit `calibrated_joints`."""
    joints = settings.calibrated_joints or ()
    if len(set(joints)) != len(joints):
        raise ParameterError("calibrated_joints names a joint twice")
    for name, each in _PER_JOINT.items():
        values = getattr(settings, name)
        if values is not None and len(values) != each * len(joints):
            raise ParameterError(
                f"{name} has {len(values)} values; expected {each} for each of the "
                f"{len(joints)} calibrated_joints"
            )
