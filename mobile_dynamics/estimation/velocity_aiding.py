"""Corrections from wheel odometry and other velocity sensors."""

import math
from collections import deque

import numpy as np

from mobile_dynamics._quaternion import Vector3
from mobile_dynamics.estimation.aiding import UNKNOWN, Velocity
from mobile_dynamics.estimation.error_state import (
    ACCELEROMETER_BIAS,
    GYRO_BIAS,
    POSITION,
    ROTATION,
    SIZE,
    TILT,
    VELOCITY,
    Array,
    skew,
)
from mobile_dynamics.estimation.estimate import Estimate
from mobile_dynamics.estimation.strapdown import add, cross

_LONGEST_DELAY = 1_000_000_000
_NOTICEABLE_DELAY = 0.04
_FORGOTTEN = 100.0**2
_STANDING_VARIANCE = 0.005**2
_DIRECTION_TIMEOUT = 5.0


class VelocityAiding:
    """Compares a measurement with the velocity at its own stamp, which may be up to 1 s old."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._history: deque[tuple[int, Vector3, Vector3]] = deque(maxlen=150)
        """Stamp, the IMU's velocity in the base's axes less all corrections so far, and rate."""
        self._directions: dict[str, tuple[float, list[int], Array]] = {}
        self.blind: Array = np.zeros((0, 3))
        """Unit vectors of the base along which the sensors that speak measure nothing."""

    def remember(self, stamp: int) -> None:
        state = self._estimate.state
        velocity = add(state.to_base(state.velocity), self._estimate.corrected, -1.0)
        self._history.append((stamp, velocity, state.rate))

    def forget(self) -> None:
        self._history.clear()

    def correct(self, measured: Velocity, standing: bool) -> None:
        velocity, rate = self._at(measured.stamp)
        variances = measured.variances
        if axes := [axis for axis in range(3) if variances[axis] < UNKNOWN]:
            self._note_directions(measured, axes)
            self._correct_linear(measured, axes, velocity, rate, standing)
        if axes := [axis for axis in range(3) if variances[3 + axis] < UNKNOWN]:
            self._correct_angular(measured, axes, rate)

    def _at(self, stamp: int) -> tuple[Vector3, Vector3]:
        later, velocity, rate = self._history[-1]
        if later - stamp < _LONGEST_DELAY:
            for earlier, old_velocity, old_rate in reversed(self._history):
                if earlier < later:
                    share = min((later - stamp) / (later - earlier), 1.0)
                    velocity = add(velocity, add(old_velocity, velocity, -1.0), share)
                    rate = add(rate, add(old_rate, rate, -1.0), share)
                if earlier <= stamp:
                    break
                later = earlier
        return add(velocity, self._estimate.corrected), rate

    def _correct_linear(
        self, measured: Velocity, axes: list[int], velocity: Vector3, rate: Vector3, standing: bool
    ) -> None:
        estimate = self._estimate
        directions = measured.mount[:3, :3].T.take(axes, axis=0)
        arm = add(measured.mount[:3, 3].tolist(), estimate.state.lever, -1.0)
        expected = directions.dot(add(velocity, cross(rate, arm)))
        innovation = np.array([measured.linear[axis] for axis in axes]) - expected
        H = np.zeros((len(axes), SIZE))
        H[:, VELOCITY] = in_odom = directions.dot(estimate.rotation().T)
        age = (self._history[-1][0] - measured.stamp) * 1e-9
        if _NOTICEABLE_DELAY < age < _LONGEST_DELAY * 1e-9:  # Errors have had less time to act.
            H[:, ROTATION] = in_odom.dot(skew((0.0, 0.0, age * estimate.state.gravity)))
            H[:, ACCELEROMETER_BIAS] = age * directions
        H[:, GYRO_BIAS] = swing = directions.dot(skew(arm))
        gate = estimate.gates[measured.sensor]
        stated = np.array([measured.variances[axis] for axis in axes])
        if standing:
            variances = np.minimum(stated, _STANDING_VARIANCE)
        else:
            variances = gate.variances(stated, axes)
        noise = np.diag(variances) + (swing * estimate.imu.variance[:3]).dot(swing.T)

        unseen = estimate.time - estimate.aided_at
        if not estimate.aided:
            estimate.errors.forget(VELOCITY, _FORGOTTEN)
            # The wait for the first measurement is a start; anything longer is a loss.
            lag = estimate.time if estimate.time < 1.0 else 0.0
        else:
            lag = unseen / 2
        gain, information = estimate.errors.gain(H, noise)
        if estimate.aided:
            gate.note(innovation, axes, 9.0 / information.diagonal())
            if estimate.admits(measured.sensor, innovation, information):
                # K S Kᵀ = K H P, of which the velocity's trace is wanted.
                on_velocity = gain[VELOCITY]
                foreseen = np.vdot(on_velocity.T, H.dot(estimate.errors.covariance[:, VELOCITY]))
                estimate.misfit.add(on_velocity.dot(innovation), float(foreseen), unseen)
            elif not estimate.is_at_fault(measured.sensor):
                return
            else:
                estimate.misfit.add_surprise(float(innovation.dot(innovation)), unseen)
                estimate.errors.forget(VELOCITY, _FORGOTTEN)
                estimate.errors.widen(TILT, 0.03**2)
                estimate.errors.widen(POSITION, float(innovation.dot(innovation)) * unseen**2)
                gain, _ = estimate.errors.gain(H, noise)
        if not estimate.anchored:
            # The error grew since the last measurement. Reaching back further would move the
            # position for heading errors that cannot be seen.
            gain[POSITION] = lag * gain[VELOCITY]
        estimate.note_aid(measured.sensor, math.hypot(*innovation))
        estimate.speed_at = estimate.time
        estimate.apply(H, noise, gain, innovation)

    def _correct_angular(self, measured: Velocity, axes: list[int], rate: Vector3) -> None:
        estimate, sensor = self._estimate, f"{measured.sensor}_angular"
        directions = measured.mount[:3, :3].T.take(axes, axis=0)
        innovation = np.array([measured.angular[axis] for axis in axes]) - directions.dot(rate)
        H = np.zeros((len(axes), SIZE))
        H[:, GYRO_BIAS] = -directions
        noise = np.diag([measured.variances[3 + axis] for axis in axes])
        noise += (directions * estimate.imu.variance[:3]).dot(directions.T)
        gain, information = estimate.errors.gain(H, noise)
        if estimate.admits(sensor, innovation, information):
            gain[: GYRO_BIAS.start] = 0.0
            estimate.apply(H, noise, gain, innovation, hold=False)

    def _note_directions(self, measured: Velocity, axes: list[int]) -> None:
        now, known = self._estimate.time, self._directions
        before = known.get(measured.sensor)
        known[measured.sensor] = now, axes, measured.mount
        silent = [name for name, entry in known.items() if now - entry[0] > _DIRECTION_TIMEOUT]
        if before is not None and before[1] == axes and not silent:
            return
        for name in silent:
            del known[name]
        seen = np.vstack([mount[:3, used].T for _, used, mount in known.values()])
        strengths, directions = np.linalg.eigh(seen.T @ seen)
        self.blind = directions.T[strengths < 0.1]
