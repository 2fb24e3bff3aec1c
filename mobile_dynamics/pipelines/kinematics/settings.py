"""The parameters of the kinematics pipeline, and the vehicle model that they describe."""

import math
from dataclasses import dataclass
from typing import Any

from mobile_dynamics import kinematics
from mobile_dynamics.errors import ParameterError
from mobile_dynamics.pipelines.odom_frame import OdomFrameSettings
from mobile_dynamics.pipelines.parameters import parameter, require

MODELS: dict[str, type[kinematics.VehicleModel]] = {
    "unicycle": kinematics.Unicycle,
    "bicycle": kinematics.Bicycle,
    "differential_drive": kinematics.DifferentialDrive,
    "ackermann": kinematics.Ackermann,
    "mecanum": kinematics.Mecanum,
    "articulated": kinematics.Articulated,
}
WIDEST_STEERING = 1.55
"""Stands in for no limit: at a right angle a car's yaw rate has no bound."""

_MODES = tuple(dict.fromkeys(mode for model in MODELS.values() for mode in model.input_modes))


def _length(doc: str) -> Any:
    return parameter(None, doc, unit="m", minimum=1e-4, maximum=1000.0)


def _limit(doc: str, unit: str) -> Any:
    return parameter(None, f"{doc} Unset: no limit.", unit=unit, minimum=1e-6)


def _drift(default: float, doc: str, unit: str) -> Any:
    return parameter(default, doc, unit=unit, minimum=0.0, maximum=100.0)


@dataclass(frozen=True)
class KinematicsSettings(OdomFrameSettings):
    model: str = parameter("differential_drive", "The kind of vehicle.", choices=tuple(MODELS))
    vehicle_inputs: str = parameter(
        "",
        "What a Float64MultiArray command holds; empty means the model's first mode. "
        "Other message types say it themselves.",
        choices=("", *_MODES),
    )
    wheel_radius: float | None = _length(
        "Radius of the driven wheels. Too large, and wheel speeds carry the vehicle too far."
    )
    left_wheel_radius: float | None = _length(
        "Replaces `wheel_radius` on a differential drive's left. Too large, and it veers right."
    )
    right_wheel_radius: float | None = _length(
        "Replaces `wheel_radius` on a differential drive's right. Too large, and it veers left."
    )
    wheel_separation: float | None = _length(
        "From the left wheels to the right ones. Too large, and wheel speeds turn it too little."
    )
    wheelbase: float | None = _length(
        "From the front axle to the rear one. Too large, and a steering angle turns it too little."
    )
    front_length: float | None = _length(
        "From an articulated vehicle's front axle to its hinge. Too large, and it turns too little."
    )
    rear_length: float | None = _length(
        "From an articulated vehicle's rear axle to its hinge. Too large, and it turns too little."
    )
    steering_offset: float = parameter(
        0.0,
        "The true steering angle when 0 is commanded. Too large, and the vehicle veers left.",
        unit="rad",
        minimum=-0.5,
        maximum=0.5,
    )
    wheel_names: tuple[str, ...] = parameter(
        (),
        "The driven wheels in a JointState command: left, right; for mecanum front left, front "
        "right, rear left, rear right. Swapped, the vehicle turns the wrong way.",
    )
    steering_names: tuple[str, ...] = parameter(
        (), "The steering joint in a JointState command, or a car's two front ones."
    )
    max_speed: float | None = _limit("The fastest forward speed.", "m/s")
    max_reverse_speed: float | None = parameter(
        None, "The fastest speed backward. Unset: `max_speed`.", unit="m/s", minimum=0.0
    )
    max_wheel_speed: float | None = _limit(
        "Held by each wheel on its own, so a command beyond it also changes the curve.", "rad/s"
    )
    max_steering_angle: float | None = parameter(
        None,
        f"The steering limit to either side. Too small, and turns run wide. Unset: "
        f"{WIDEST_STEERING} rad, so that a slow car all but turns on the spot.",
        unit="rad",
        above=0.0,
        maximum=1.57,
    )
    max_steering_rate: float | None = _limit(
        "How fast the steering moves. Too small, and turns begin late.", "rad/s"
    )
    max_acceleration: float | None = _limit(
        "For speeding up and for braking. Too small, and the vehicle starts and stops late.", "m/s²"
    )
    max_angular_acceleration: float | None = _limit(
        "For a vehicle without steering. Too small, and turns begin and end late.", "rad/s²"
    )
    cmd_vel_timeout: float = parameter(
        0.5,
        "How long a command holds; 0 means until the next. Shorter than the commands' period, "
        "the vehicle stutters.",
        unit="s",
        minimum=0.0,
        maximum=1e6,
    )
    command_delay: float = parameter(
        0.0,
        "How long the base takes to act on a command. Too small, and the model runs ahead of it.",
        unit="s",
        minimum=0.0,
        maximum=5.0,
    )
    command_wait: float = parameter(
        0.05,
        "How long an output waits for a stamped command that is still on its way. Too small, and "
        "the pose hops when one comes late.",
        unit="s",
        minimum=0.0,
        maximum=1.0,
    )
    publish_rate: float = parameter(
        50.0, "Outputs a second; 0 means on every command.", unit="Hz", minimum=0.0, maximum=1000.0
    )
    path_rate: float = parameter(
        5.0, "Paths a second; 0 means with every output.", unit="Hz", minimum=0.0, maximum=1000.0
    )
    path_horizon: float = parameter(
        2.0, "How far ahead the path is predicted.", unit="s", minimum=0.01, maximum=60.0, live=True
    )
    path_steps: int = parameter(
        20, "Segments of the path. Each costs CPU time.", minimum=1, maximum=1000, live=True
    )
    position_drift: float = _drift(
        0.02, "Standard deviation that the position gains in the first metre.", "m/√m"
    )
    heading_drift: float = _drift(
        0.02, "Standard deviation that the heading gains in the first metre.", "rad/√m"
    )
    turn_drift: float = _drift(
        0.03, "Standard deviation that the heading gains in the first radian turned.", "rad/√rad"
    )


def build_model(settings: KinematicsSettings) -> kinematics.VehicleModel:
    """The vehicle, with the limits that the library models. Missing geometry is an error."""
    kind, mode = MODELS[settings.model], settings.vehicle_inputs
    if mode and mode not in kind.input_modes:
        raise ParameterError(
            f"vehicle_inputs is {mode!r}; expected for model {settings.model}: "
            f"one of {', '.join(kind.input_modes)}"
        )
    forward = settings.max_speed or math.inf
    backward = forward if settings.max_reverse_speed is None else settings.max_reverse_speed
    arguments = {"vehicle_inputs": mode, "speed_range": (-backward, forward)}
    return kind(**{**arguments, **_particulars(settings)})


def _particulars(settings: KinematicsSettings) -> dict[str, Any]:
    def needed(*names: str) -> dict[str, Any]:
        return {name: require(settings, name, f"model {settings.model}") for name in names}

    fastest = settings.max_wheel_speed or math.inf
    wheels = {"wheel_speed_range": (-fastest, fastest)}
    if settings.model == "unicycle":
        in_use = settings.max_wheel_speed or settings.vehicle_inputs.startswith("wheel")
        if settings.wheel_radius or in_use or settings.wheel_names:
            return wheels | needed("wheel_radius")
        return {"vehicle_inputs": "speed_heading_rate"}
    if settings.model == "differential_drive":
        sides = settings.left_wheel_radius, settings.right_wheel_radius
        radii = tuple(radius or needed("wheel_radius")["wheel_radius"] for radius in sides)
        return wheels | {"wheel_radius": radii} | needed("wheel_separation")
    if settings.model == "mecanum":
        return wheels | needed("wheel_radius", "wheel_separation", "wheelbase")

    offset = abs(settings.steering_offset)
    limit = settings.max_steering_angle or WIDEST_STEERING - offset
    if limit + offset >= math.pi / 2:
        raise ParameterError(
            f"max_steering_angle and steering_offset add up to {limit + offset:.4g} rad; "
            "expected less than π/2"
        )
    if settings.model == "articulated":
        # Bending turns the front body, so the hinge cannot move in no time.
        lengths = needed("front_length", "rear_length", "max_steering_rate")
        return {"max_steering_angle": limit} | lengths
    return {"max_steering_angle": limit} | needed("wheelbase")
