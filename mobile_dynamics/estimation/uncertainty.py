"""The filter's covariance, as that of the base's pose and body twist."""

import math

import numpy as np
from numpy.typing import NDArray

from mobile_dynamics._core import quaternion
from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.vectors import ZERO, scale, skew
from mobile_dynamics.estimation import propagation as index
from mobile_dynamics.estimation.estimator import Estimator
from mobile_dynamics.estimation.models.measurement import UNKNOWN
from mobile_dynamics.estimation.policy.aiding import Mode
from mobile_dynamics.estimation.state import State

WORLD_POSE = [6, 7, 8, 0, 1, 2]
_ODOM_POSE = [9, 10, 11, 0, 1, 12]
_WORLD = np.ix_(WORLD_POSE, WORLD_POSE)
_ODOM = np.ix_(_ODOM_POSE, _ODOM_POSE)
_AXES = np.eye(3)
_LINEAR = np.diag((1.0, 1.0, 1.0, 0.0, 0.0, 0.0))
_DISPUTED = 0.5
"""While two sensors disagree, the truth is as likely with either."""


def twist_jacobians(state: State, rate_jacobian: Array) -> tuple[Array, Array]:
    """The body twist (Rᵀv − ω × lever, ω) by the error state, (6, n), and by δω, (6, 3)."""
    by_rate = np.concatenate((skew(state.lever), _AXES))
    by_state = by_rate.dot(rate_jacobian)
    by_state[:3, index.VELOCITY] += state.rotation().T
    return by_state, by_rate


class Uncertainty:
    """Poses are position and small rotations in their frame's axes, as in `nav_msgs`."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._revision = -1
        self._known: dict[str, Array] = {}

    def odom_pose(self) -> Array:
        if "odom" not in (known := self._current()):
            known["odom"] = self._odom_pose()
        return known["odom"]

    def world_pose(self) -> Array:
        if "world" not in (known := self._current()):
            known["world"] = self._world_pose()
        return known["world"]

    def twist(self) -> Array:
        if "twist" not in (known := self._current()):
            known["twist"] = self._twist()
        return known["twist"]

    def _current(self) -> dict[str, Array]:
        if self._revision != self._estimator.revision:
            self._revision = self._estimator.revision
            self._known = {}
        return self._known

    def _odom_pose(self) -> Array:
        """The best estimate's, in odom's axes, and the published pose's distance from that."""
        estimator = self._estimator
        follower = estimator.estimate.follower
        if estimator.rule.is_world:
            covariance = self.world_pose()
        else:
            turn = np.zeros((6, 6))
            turn[:3, :3] = turn[3:, 3:] = quaternion.to_matrix(
                quaternion.from_yaw(follower.best.yaw)
            )
            covariance = turn.dot(self._pose(_ODOM)).dot(turn.T)
            if estimator.estimate.aiding.mode is not Mode.AIDED:
                covariance += UNKNOWN * _LINEAR
        shift, rotation = follower.distance_to(follower.best)
        return _symmetric(covariance + np.diag([value**2 for value in (*shift, *rotation)]))

    def _world_pose(self) -> Array:
        estimator = self._estimator
        absolute = estimator.absolute
        covariance = self._pose(_WORLD)
        if variance := estimator.compass.heading_variance:  # It turns the path about its start.
            swing = np.array((-absolute.track.imag, absolute.track.real, 0.0, 0.0, 0.0, 1.0))
            covariance += variance * np.outer(swing, swing)
        if absolute.is_searching:
            track, variance = absolute.last_fix
            since = absolute.track - track
            covariance = np.diag(covariance.diagonal())
            covariance[:3, :3] = (variance + 2 * abs(since) ** 2) * _AXES
            covariance[5, 5] = math.pi**2
        elif estimator.estimate.aiding.mode is not Mode.AIDED:
            covariance += UNKNOWN * _LINEAR
        return _symmetric(covariance)

    def _pose(self, entries: tuple[NDArray[np.int_], ...]) -> Array:
        """In the world's axes, with what the filter has not been told yet."""
        estimator = self._estimator
        state = estimator.state
        gaps = estimator.gaps
        covariance: Array = estimator.estimate.filter.covariance[entries]
        # A sample may have been taken anywhere in its interval.
        turned = np.array(scale(state.to_world(state.rate), 0.5 * estimator.samples.period))
        covariance[3:, 3:] += turned[:, None] * turned
        covariance[5, 5] += (_DISPUTED * estimator.turns.disputed()) ** 2 + gaps.unseen_turn**2
        _, travel = estimator.velocities.disputed()
        if travel != ZERO or gaps.unseen_travel:
            covariance[:3, :3] += _DISPUTED**2 * np.outer(travel, travel)
            covariance[:3, :3] += gaps.unseen_travel**2 * _AXES
        return covariance

    def _twist(self) -> Array:
        estimator = self._estimator
        estimate = estimator.estimate
        state = estimator.state
        by_state, by_rate = twist_jacobians(state, estimate.filter.inputs.jacobian[index.GYRO])
        covariance = by_state.dot(estimate.filter.covariance).dot(by_state.T)
        covariance += (by_rate * estimate.vibration.variance[index.GYRO]).dot(by_rate.T)
        gained = np.array(scale(state.body_acceleration(), 0.5 * estimator.samples.period))
        covariance[:3, :3] += gained[:, None] * gained
        if (velocity := estimator.velocities.disputed()[0]) != ZERO:
            disputed = _DISPUTED * np.array(state.to_base(velocity))
            covariance[:3, :3] += np.outer(disputed, disputed)
        if estimate.aiding.mode is not Mode.AIDED:
            covariance += UNKNOWN * _LINEAR
        elif len(unobserved := estimate.aiding.unobserved):
            covariance[:3, :3] += unobserved.T.dot(unobserved)
        return _symmetric(covariance)


def _symmetric(matrix: Array) -> Array:
    return 0.5 * (matrix + matrix.T)
