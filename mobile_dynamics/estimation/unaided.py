"""Keeping the estimate from wandering where no sensor bounds the velocity."""

import math

import numpy as np

from mobile_dynamics import _quaternion
from mobile_dynamics.estimation.error_state import POSITION, TILT, VELOCITY, Array
from mobile_dynamics.estimation.estimate import INITIAL_TILT, Estimate
from mobile_dynamics.estimation.rest import Block
from mobile_dynamics.estimation.strapdown import ZERO, add, cross, turn
from mobile_dynamics.estimation.velocity_aiding import assume_slow

_AXES = np.eye(3)
_SLOWEST = 0.1
"""m/s. The least that an unseen velocity is assumed to vary."""
_CORRELATION = 0.3
"""Seconds for which an unseen velocity is assumed to last."""
_MEMORY = 3.0
_BLIND_DENSITY = 0.03
"""m²/s, of the velocity along an axis that the sensors leave out."""
_ASTRAY = math.radians(25)
_ASTRAY_FOR = 2.0


class Unaided:
    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._mean_square = 0.0
        self._up = np.array((0.0, 0.0, estimate.tuning.gravity))
        self._astray = 0.0

    def step(self, dt: float, blind: Array, at_rest: bool) -> None:
        """`blind` holds the directions of the base that the velocity sensors leave out."""
        estimate, state = self._estimate, self._estimate.state
        if estimate.aided and self._has_lost_aiding(at_rest):
            # From here on the velocity is the change since now, which is all that an IMU tells.
            estimate.aided = False
            state.move_base(ZERO)
            estimate.errors.forget(VELOCITY, _SLOWEST**2)
        if not estimate.aided:
            square = math.hypot(*state.base_velocity()) ** 2
            self._mean_square += min(dt / _MEMORY, 1.0) * (square - self._mean_square)
            assume_slow(estimate, _AXES, (_SLOWEST**2 + self._mean_square) * _CORRELATION / dt)
        elif estimate.anchored:
            if free := [axis for axis in range(3) if axis not in estimate.anchored_axes]:
                if estimate.aided_at == estimate.anchored_at or len(blind):
                    self._restrain(dt, estimate.rotation()[free])
        elif len(blind):
            self._restrain(dt, blind)

    def watch_gravity(self, block: Block) -> None:
        """Level the estimate anew if gravity has long pointed elsewhere: the gyro saturated."""
        estimate, state = self._estimate, self._estimate.state
        force = block.mean[3:]
        if estimate.aided:
            force = force - cross(block.mean[:3].tolist(), state.to_base(state.velocity))
        self._up += 0.4 * (estimate.rotation().dot(force) - self._up)
        x, y, z = self._up.tolist()
        level = math.hypot(x, y)
        angle, is_gravity = (
            math.atan2(level, z),
            abs(math.hypot(level, z) / state.gravity - 1) < 0.08,
        )
        self._astray = self._astray + block.duration if angle > _ASTRAY and is_gravity else 0.0
        if self._astray < _ASTRAY_FOR:
            return
        axis = (y / level, -x / level, 0.0) if level > 1e-9 else (1.0, 0.0, 0.0)
        rotation = turn(add(ZERO, axis, angle))
        estimate.turn(rotation)
        estimate.errors.forget(TILT, INITIAL_TILT**2)
        estimate.errors.forget(VELOCITY, 3.0**2)
        if not estimate.aided:
            state.move_base(ZERO)
        self._up = np.array(_quaternion.rotate(rotation, (x, y, z)))
        self._astray = self._mean_square = 0.0
        estimate.levellings += 1

    def _has_lost_aiding(self, at_rest: bool) -> bool:
        estimate = self._estimate
        silence = estimate.time - estimate.aided_at
        if at_rest and not estimate.anchored and silence > 2 * estimate.tuning.recovery_time:
            return True  # Some drivers fall silent when the wheels stop.
        return silence > estimate.tuning.aiding_timeout

    def _restrain(self, dt: float, directions: Array) -> None:
        """Take back the last step's travel along some directions of the base."""
        estimate, state = self._estimate, self._estimate.state
        in_odom = directions.dot(estimate.rotation().T)
        travel = dt * directions.dot(state.base_velocity()).dot(in_odom)
        state.position = add(state.position, travel.tolist(), -1.0)
        estimate.errors.covariance[POSITION, POSITION] += dt * in_odom.T.dot(in_odom)
        assume_slow(estimate, directions, _BLIND_DENSITY / dt)
