"""What drives the filter's prediction: a gyro, an accelerometer, and stand-ins for missing axes."""

from dataclasses import dataclass

import numpy as np

from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.vectors import ZERO, Vector3, add, cross, dot, scale, subtract, transform
from mobile_dynamics.estimation.propagation import ACCELEROMETER, GYRO
from mobile_dynamics.estimation.state import Block, State
from mobile_dynamics.estimation.tuning import Tuning

GYRO_SCALE = 0.005
"""Data sheets of MEMS gyros give 0.3 % to 3 % at most; this is a standard deviation."""
ACCELEROMETER_SCALE = 0.005
_UNMEASURED_RATE = 0.03
_UNMEASURED_FORCE = 0.3
"""Noise densities, rad/s/√Hz and m/s²/√Hz, of an axis that is filled in for a level base."""
_UNMEASURED_ACCELERATION = 1.0
"""m/s²/√Hz, of a base without an IMU."""
_WHEEL_SLIP = 0.02
"""√s. The wheels' turn is off by this share over one second, and less over longer."""


class Triad:
    """Three gyros or three accelerometers. They read (1 + s) Mᵀ x + b of a vector x of the base."""

    def __init__(self, name: str, bias: float, scale: float, needs_map: bool = False) -> None:
        self.bias = Block(f"{name} bias", (bias,) * 3)
        self.scale = Block(f"{name} scale", (scale,) * 3, needs_map=needs_map)
        self.mount = np.eye(4)
        """T_base_imu, whose rotation is M."""
        self.mount_twist = ZERO, ZERO
        """The velocity and the angular velocity of a mount that moves, in the base's axes."""
        self.measured = np.ones(3)
        """1 for each axis that is in use, and 0 for the others."""
        self.variances = np.zeros(3)
        """Of one sample, as the sensor states them; 0 where it does not."""

    def to_base(self, state: State) -> Array:
        """The matrix that takes a reading, less its bias, to the base's axes."""
        matrix: Array = self.mount[:3, :3] * (self.measured / (1.0 + state[self.scale]))
        return matrix


@dataclass(slots=True)
class Turning:
    """The angular velocity that a velocity sensor last reported, in the base's axes."""

    rate: Vector3 = ZERO
    speed: float = 0.0
    axis: Vector3 = (0.0, 0.0, 1.0)
    density: float = _UNMEASURED_RATE**2
    """The squared noise density of the rate about `axis`."""
    calibration: Block | None = None
    """The turn factor and radius mismatch, as in `WheelTurn`."""

    def corrected(self, state: State) -> Vector3:
        if self.calibration is None:
            return self.rate
        factor, mismatch = state[self.calibration].tolist()
        reported = dot(self.axis, self.rate)
        return add(self.rate, self.axis, (reported - mismatch * self.speed) / factor - reported)


class _Reader:
    """A triad with the state's calibration, in plain floats for the path of each sample."""

    def __init__(self, triad: Triad | None, state: State) -> None:
        self.triad = triad
        if triad is None:
            self.to_base = np.zeros((3, 3))
            self.bias = np.zeros(3)
            self.missing: Array | None = np.eye(3)
        else:
            self.to_base = triad.to_base(state)
            self.bias = self.to_base.dot(state[triad.bias])
            self.missing = None
            if 0.0 in triad.measured.tolist():
                rotation = triad.mount[:3, :3]
                self.missing = (rotation * (1.0 - triad.measured)).dot(rotation.T)
        self._rows = self.to_base.tolist()
        self._offset = scale(self.bias.tolist(), -1.0)

    def read(self, reading: Vector3) -> Vector3:
        return transform(self._rows, reading, self._offset)

    def add_jacobians(self, rows: Array, state: State, value: Array) -> None:
        """δx = −M δb − M diag(Mᵀx) δs, about the value x."""
        if (triad := self.triad) is not None:
            rows[:, state.slices[triad.bias]] = -self.to_base
            rows[:, state.slices[triad.scale]] = -self.to_base * value.dot(triad.mount[:3, :3])

    def variances(self, floor: float, unmeasured: Array | float) -> Array:
        """Of one sample along the base's axes."""
        variances = np.zeros(3)
        if (triad := self.triad) is not None:
            stated = np.where(triad.variances > 0.0, triad.variances, floor)
            variances = np.square(self.to_base).dot(stated)
        if self.missing is not None:
            variances += self.missing.diagonal() * unmeasured
        return variances


class Drive:
    """A missing gyro axis is taken from `turning`, and a missing accelerometer axis from a level
    base at a steady speed. With neither sensor, the body velocity is taken to persist."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.gyro: Triad | None = None
        self.accelerometer: Triad | None = None
        self.turning = Turning()
        self.refresh()

    @property
    def is_inertial(self) -> bool:
        return self.gyro is not None or self.accelerometer is not None

    @property
    def measures_yaw(self) -> bool:
        missing = self._gyro.missing
        return missing is None or missing[2, 2] < 0.5

    @property
    def measures_acceleration(self) -> bool:
        return self._accelerometer.missing is None

    @property
    def bias(self) -> Array:
        """(6,) what is taken off the readings, in the base's axes."""
        return np.concatenate((self._gyro.bias, self._accelerometer.bias))

    def refresh(self) -> None:
        """Adopt changes in the triads, or in the state's blocks."""
        self._gyro = _Reader(self.gyro, self._state)
        self._accelerometer = _Reader(self.accelerometer, self._state)

    def read(self, gyro: Vector3, accelerometer: Vector3) -> tuple[Vector3, Vector3]:
        """The base's angular velocity and the specific force in its axes, from two readings."""
        state = self._state
        rate = self._gyro.read(gyro)
        if self.gyro is not None:
            rate = subtract(rate, self.gyro.mount_twist[1])
        if (missing := self._gyro.missing) is not None:
            rate = add(rate, missing.dot(self.turning.corrected(state)).tolist())
        force = self._accelerometer.read(accelerometer)
        if (missing := self._accelerometer.missing) is not None:
            support = 0.0, 0.0, state.gravity
            if not self.is_inertial:
                support = state.to_base(support)
            steady = add(support, cross(rate, state.to_base(state.velocity)))
            force = add(force, missing.dot(steady).tolist())
        return rate, force

    def jacobian(self, mean: Array) -> Array:
        """(6, n): the errors of the rate and the force by the state's, about their mean."""
        state = self._state
        jacobian = np.zeros((6, state.size))
        self._gyro.add_jacobians(jacobian[GYRO], state, mean[GYRO])
        self._accelerometer.add_jacobians(jacobian[ACCELEROMETER], state, mean[ACCELEROMETER])
        turning = self.turning
        if self._gyro.missing is not None and turning.calibration is not None:
            by_calibration = dot(turning.axis, mean[GYRO]), turning.speed
            axis = self._gyro.missing.dot(turning.axis) / state[turning.calibration][0]
            jacobian[GYRO, state.slices[turning.calibration]] = -np.outer(axis, by_calibration)
        return jacobian

    def variances(self, tuning: Tuning, period: float) -> Array:
        """(6,) of one sample, before any vibration is allowed for."""
        rate: Array | float = 0.0
        if self._gyro.missing is not None:
            turning = self.turning
            about_axis = turning.density + (_WHEEL_SLIP * dot(turning.axis, self._state.rate)) ** 2
            tipping = _UNMEASURED_RATE**2 if self.is_inertial else 0.0
            rate = tipping + np.square(turning.axis) * (about_axis - tipping)
        force = _UNMEASURED_FORCE if self.is_inertial else _UNMEASURED_ACCELERATION
        gyro = self._gyro.variances(tuning.gyro_noise**2 / period, rate / period)
        floor = tuning.accelerometer_noise**2 / period
        return np.concatenate((gyro, self._accelerometer.variances(floor, force**2 / period)))
