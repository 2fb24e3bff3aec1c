"""The parameters of the dynamics pipeline."""

from dataclasses import dataclass, fields
from typing import Any

from mobile_dynamics.estimation.imu_noise import Tuning
from mobile_dynamics.pipelines.dynamics.arm import ArmSettings
from mobile_dynamics.pipelines.parameters import parameter

_LINEAR_ONLY = (True, True, True, False, False, False)
_DEFAULT = Tuning()

ALIASES = {
    "publish_tf": "enable_odom_tf",
    "frequency": "publish_rate",
    "base_link_frame": "base_frame_id",
    "base_frame": "base_frame_id",
    "odom_frame": "odom_frame_id",
    "world_frame": "odom_frame_id",
    "sensor_timeout": "aiding_timeout",
    "gravitational_acceleration": "gravity",
    "process_noise_covariance": "accelerometer_noise",
    "initial_estimate_covariance": "gyro_bias",
    **{f"{name}0": f"{name}_topic" for name in ("imu", "odom", "twist", "pose")},
    **{f"{name}0_config": f"{name}_axes" for name in ("imu", "odom", "twist", "pose")},
    "odom0_twist_rejection_threshold": "outlier_gate",
    "twist0_rejection_threshold": "outlier_gate",
    "pose0_rejection_threshold": "outlier_gate",
}


def _mount(sensor: str) -> Any:
    doc = (
        f"The pose of {sensor} in the base: x, y, z, roll, pitch, yaw. When it is not set, the "
        "messages' frame is looked up in the URDF and on `/tf_static`."
    )
    return parameter(None, doc, unit="m, rad", length=6, minimum=-1e3, maximum=1e3)


def _axes(name: str, default: tuple[bool, ...], note: str = "") -> Any:
    doc = f"Which axes of `{name}` are used: x, y, z, roll, pitch, yaw. {note}".strip()
    return parameter(default, doc, length=6)


def _override(name: str) -> Any:
    doc = f"Use the configured noise even where the messages of `{name}` state a covariance."
    return parameter(False, doc, live=True)


def _noise(default: float, unit: str, doc: str) -> Any:
    return parameter(default, doc, unit=unit, minimum=1e-9, maximum=100.0, live=True)


def _deviation(default: float, unit: str, what: str) -> Any:
    doc = (
        f"Standard deviation of {what}, where its messages state none. Too small, and good "
        "messages are rejected; too large, and they correct little."
    )
    return _noise(default, unit, doc)


@dataclass(frozen=True)
class DynamicsSettings(ArmSettings):
    publish_rate: float = parameter(
        100.0,
        "The most outputs a second; 0 publishes on every sample.",
        unit="Hz",
        minimum=0.0,
        maximum=1e6,
    )
    two_d_mode: bool = parameter(
        False, "Publish the motion in the plane: z, roll, pitch and their rates are 0."
    )
    gravity: float = parameter(
        _DEFAULT.gravity, "Local gravity.", unit="m/s²", minimum=1.0, maximum=30.0
    )

    imu_mount: tuple[float, ...] | None = _mount("the IMU")
    imu_acceleration_scale: float = parameter(
        1.0,
        "Turns the accelerometer's unit into m/s²: 9.80665 for g, -1 if it reads gravity's "
        "pull and not its reaction.",
        minimum=-1e4,
        maximum=1e4,
    )
    imu_angular_velocity_scale: float = parameter(
        1.0, "Turns the gyro's unit into rad/s: 0.01745329 for deg/s.", minimum=-1e4, maximum=1e4
    )
    imu_axes: tuple[bool, ...] = _axes(
        "imu", (True,) * 6, "The accelerometer's come first, then the gyro's, in the IMU's frame."
    )
    imu_ignore_covariance: bool = _override("imu")
    imu_orientation_axes: tuple[bool, ...] = parameter(
        (False, False, False),
        "Which of roll, pitch and yaw are taken from the IMU's own "
        "orientation. Near motors and steel its yaw leads the estimate astray.",
        length=3,
    )
    imu_orientation_convention: str = parameter(
        "enu",
        "The world axes of the IMU's orientation. If wrong, the base is upside down.",
        choices=("enu", "ned"),
    )
    imu_orientation_noise: float = _deviation(0.05, "rad", "the IMU's orientation")
    gyro_noise: float = _noise(
        _DEFAULT.gyro_noise,
        "rad/s/√Hz",
        "The gyro's noise density, where its messages state "
        "none. Measured vibration raises it. Too large, and the tilt follows accelerations.",
    )
    accelerometer_noise: float = _noise(
        _DEFAULT.accelerometer_noise,
        "m/s²/√Hz",
        "The accelerometer's noise density, where its "
        "messages state none. Measured vibration raises it. Too large, and the velocity is noisy.",
    )
    gyro_scale_noise: float = _noise(
        _DEFAULT.gyro_scale_noise,
        "√s",
        "The gyro's scale and alignment errors, as noise density "
        "per rad/s. Too small, and the tilt is off after fast turns.",
    )
    gyro_bias: float = parameter(
        _DEFAULT.gyro_bias,
        "Standard deviation of the gyro's bias at the start. Too large, and a "
        "slow, steady turn is taken for bias.",
        unit="rad/s",
        minimum=1e-9,
        maximum=1.0,
    )
    accelerometer_bias: float = parameter(
        _DEFAULT.accelerometer_bias,
        "Standard deviation of the accelerometer's bias at the start. "
        "It bounds how well the tilt is known until the base has turned.",
        unit="m/s²",
        minimum=1e-9,
        maximum=5.0,
    )
    gyro_bias_drift: float = _noise(
        _DEFAULT.gyro_bias_drift,
        "rad/s/√s",
        "How fast the gyro's bias wanders. Too small, and the heading drifts as the IMU warms up.",
    )
    accelerometer_bias_drift: float = _noise(
        _DEFAULT.accelerometer_bias_drift,
        "m/s²/√s",
        "How fast the accelerometer's bias wanders. Too large, and the tilt is uncertain.",
    )

    odom_mount: tuple[float, ...] | None = _mount("the odometry's child frame")
    odom_axes: tuple[bool, ...] = _axes(
        "odom", _LINEAR_ONLY, "Only its twist is read. Skid steering spoils the yaw rate."
    )
    odom_ignore_covariance: bool = _override("odom")
    odom_linear_noise: float = _deviation(0.03, "m/s", "the odometry's velocity")
    odom_angular_noise: float = _deviation(0.05, "rad/s", "the odometry's angular velocity")

    twist_mount: tuple[float, ...] | None = _mount("the velocity sensor")
    twist_axes: tuple[bool, ...] = _axes("twist", _LINEAR_ONLY)
    twist_ignore_covariance: bool = _override("twist")
    twist_linear_noise: float = _deviation(0.03, "m/s", "the velocity sensor's velocity")
    twist_angular_noise: float = _deviation(0.05, "rad/s", "the velocity sensor's angular velocity")

    pose_mount: tuple[float, ...] = parameter(
        (0.0,) * 6,
        "Where the frame whose pose is measured sits in the base: x, y, z, roll, pitch, yaw.",
        unit="m, rad",
        length=6,
        minimum=-1e3,
        maximum=1e3,
    )
    pose_axes: tuple[bool, ...] = _axes("pose", (True,) * 6)
    pose_ignore_covariance: bool = _override("pose")
    pose_linear_noise: float = _deviation(0.05, "m", "the absolute position")
    pose_angular_noise: float = _deviation(0.03, "rad", "the absolute orientation")

    outlier_gate: float = parameter(
        _DEFAULT.outlier_gate,
        "A measurement further than this many standard deviations from "
        "the estimate is rejected. Too large, and wheel slip is believed.",
        minimum=1.0,
        maximum=1e9,
        live=True,
    )
    recovery_time: float = parameter(
        _DEFAULT.recovery_time,
        "A sensor that has been rejected for this long is believed again. "
        "Make it longer than the wheels ever slip.",
        unit="s",
        above=0.0,
        maximum=3600.0,
        live=True,
    )
    aiding_timeout: float = parameter(
        _DEFAULT.aiding_timeout,
        "How long the IMU alone carries the position when no velocity or "
        "pose comes. After that the position is held and marked unknown.",
        unit="s",
        above=0.0,
        maximum=3600.0,
        live=True,
    )
    detect_rest: bool = parameter(
        _DEFAULT.detect_rest,
        "Learn the gyro's bias while the base stands still. Turn it off "
        "for a base that turns steadily at under 2°/s.",
        live=True,
    )

    def tuning(self) -> Tuning:
        return Tuning(**{item.name: getattr(self, item.name) for item in fields(Tuning)})
