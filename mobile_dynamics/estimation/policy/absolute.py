"""Sensors that refer to the map: how each first places the base, and when it may do so again."""

import cmath
import math

import numpy as np

from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.vectors import Vector3, add
from mobile_dynamics.estimation import propagation as index
from mobile_dynamics.estimation.channel import Channel, Event
from mobile_dynamics.estimation.filter import Verdict
from mobile_dynamics.estimation.models.orientation import Orientation
from mobile_dynamics.estimation.models.position import Position
from mobile_dynamics.estimation.models.world_velocity import WorldVelocity
from mobile_dynamics.estimation.policy.aiding import Mode
from mobile_dynamics.estimation.policy.estimate import Estimate
from mobile_dynamics.estimation.policy.heading_search import HeadingSearch
from mobile_dynamics.estimation.policy.receiver import ReceiverPolicy
from mobile_dynamics.estimation.state import POSITION, ROTATION, VELOCITY

_AXES = np.eye(3)
_ONLY_THE_HEADING = np.diag((0.0, 0.0, 1.0))
_FORGOTTEN = 1e3**2
_NEAR_MISS = 0.5
_SHORTEST_DRIFT = 0.5
"""m, and the seconds over which such a miss is taken to have built up, at the least."""
_RECENT = 5.0
"""Seconds for which an absolute heading counts as present."""
_SLOWEST_COURSE = 2.0
"""m/s. A car that is faster is taken to drive forward."""
_ROUGH_HEADING = 0.25
_ROUGH_TILT = 0.05
_ROUGH_SPEED = 1.0
"""Standard deviations in rad and m/s, after the heading was found from an IMU's own track."""


class AbsolutePolicy:
    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._receiver = ReceiverPolicy(estimate)
        self._search = HeadingSearch()
        self._velocity_search = HeadingSearch(of_velocities=True)
        self._is_placed = False
        """Whether the filter's covariance is that of a position on the map."""
        self._placed_at: dict[Channel, float] = {}
        self.has_position = False
        self.has_heading = False
        """Whether the filter's world has been laid on the map in each respect."""
        self._has_fixes = False
        self.track = 0j
        """The sum of the base's travel in the plane."""
        self._gained = 0j
        self._inertial_track = 0j
        """The first and the second integral of the IMU's horizontal acceleration."""
        self.last_fix: tuple[complex, float] = 0j, 0.0
        """While the heading is unknown: the track at the last fix, and that fix's variance."""

    @property
    def is_searching(self) -> bool:
        """Whether fixes tell where the base is, but not yet which way it faces."""
        return self._has_fixes and not self.has_heading

    def follow(self, dt: float, travel: Vector3, velocity_change: Vector3) -> None:
        """Take one step's motion, in the world's axes."""
        self.track += _planar(travel)
        self._inertial_track += dt * (self._gained + 0.5 * _planar(velocity_change))
        self._gained += _planar(velocity_change)

    def place(self, position: Vector3, yaw: float, variances: list[float]) -> None:
        """Put the base somewhere and turn it, given the variances of x, y, z and the heading."""
        self._estimate.filter.reframe(yaw, position)
        self._estimate.filter.forget(index.POSES[0], variances)
        self._search.forget()

    def correct_position(self, measured: Position, age: float) -> bool:
        """Returns whether the position was used."""
        estimate = self._estimate
        channel = measured.channel
        if not self.has_heading and measured.axes != [2]:
            self._has_fixes = True
            self._shift(measured, age)
            self._is_placed = False
            if not self._finds_heading(measured, age):
                channel.adopt(estimate.time)
                return True
            self._adopt_position(measured, age)
        elif not self._is_placed or estimate.aiding.mode is not Mode.AIDED:
            self._shift(measured, age)
            self._adopt_position(measured, age)
        elif not (verdict := self._weigh_position(measured, age)).accepted:
            self._hear(measured)
            if not self._gives_way(channel, float(np.linalg.norm(verdict.residual))):
                return False
            if estimate.time - estimate.aiding.heading_at > _RECENT and measured.axes != [2]:
                self.has_heading = False  # The track tells it better than a compass.
                self._search.forget()
            self._adopt_position(measured, age)
        self._hear(measured)
        estimate.aiding.position_at = estimate.time
        return True

    def correct_velocity(self, measured: WorldVelocity, age: float) -> None:
        estimate = self._estimate
        if self.is_searching and not estimate.aiding.has_velocity and {0, 1} <= set(measured.axes):
            velocity = _planar(measured.velocity)
            variance = float(measured.variances[:2].max())
            time = estimate.time - age
            if fit := self._velocity_search.add(time, self._gained, velocity, variance, True):
                self._start_inertial(cmath.phase(fit.factor), velocity)
        is_of_use = self.has_heading and estimate.aiding.mode is Mode.AIDED
        if is_of_use and not estimate.offer(measured, age).accepted:
            measured.channel.events[Event.OUTLIER] += 1

    def correct_orientation(self, measured: Orientation, age: float) -> None:
        estimate = self._estimate
        channel = measured.channel
        tells_heading = 2 in measured.axes
        is_first = channel.is_new and not (tells_heading and self.has_heading)
        if is_first or not estimate.offer(measured, age).accepted:
            if not (is_first or self._gives_way(channel, 0.0)):
                return
            if tells_heading:
                residual = measured.linearise(estimate.filter.state_at(age)).residual
                self.turn(float(residual[-1]), 1.0, is_first)
            estimate.adopt(measured, age, ROTATION, 100.0)
            self.note_placed(channel)
        if tells_heading:
            self.has_heading = True
            estimate.aiding.heading_at = estimate.time

    def note_placed(self, channel: Channel) -> None:
        """The estimate has just been taken from this channel."""
        self._placed_at[channel] = self._estimate.time
        channel.adopt(self._estimate.time)

    def _weigh_position(self, measured: Position, age: float) -> Verdict:
        """Precise positions that miss the gate twice in a row, but only by decimetres, are right.

        Slip or an IMU's error explains so little far more often than multipath does, and the
        estimate would run away while it held out.
        """
        estimate = self._estimate
        was_rejected = measured.channel.rejected_since is not None
        measured = self._receiver.without_wild_height(measured, age)
        verdict = self._receiver.offer(measured, age)
        miss = verdict.residual.dot(_AXES[measured.axes])
        if verdict.accepted or not was_rejected or miss.dot(miss) > _NEAR_MISS**2:
            return verdict
        if not estimate.aiding.has_velocity:
            unseen = max(estimate.time - estimate.aiding.position_at, _SHORTEST_DRIFT)
            estimate.filter.widen(VELOCITY, np.outer(miss, miss) / unseen**2)
        estimate.filter.widen_pose(np.outer(miss, miss), 0.0)
        return self._receiver.offer(measured, age)

    def _hear(self, measured: Position) -> None:
        estimate = self._estimate
        rotation = estimate.state.rotation()
        estimate.aiding.hear(measured.channel, estimate.time, _AXES[measured.axes], True, rotation)

    def _shift(self, measured: Position, age: float) -> None:
        """Move the whole world, so that the base is where the measurement says."""
        estimate = self._estimate
        residual = measured.linearise(estimate.filter.state_at(age)).residual
        shift = residual.dot(_AXES[measured.axes]).tolist()
        estimate.filter.reframe(0.0, add(estimate.state.base_position(), shift))
        self.has_position = True
        self.last_fix = self.track, float(measured.covariance.diagonal()[measured.axes].max())

    def _adopt_position(self, measured: Position, age: float) -> None:
        estimate = self._estimate
        if not estimate.aiding.has_velocity:
            estimate.filter.widen(VELOCITY, 3.0**2 * _AXES)
        if not self._is_placed:
            estimate.filter.forget(index.POSES[0, measured.axes], _FORGOTTEN, with_past=True)
            self._is_placed = True
        estimate.adopt(measured, age, POSITION, _FORGOTTEN)
        self.note_placed(measured.channel)

    def turn(self, yaw: float, deviation: float, is_first: bool) -> None:
        """Turn the base, to within a standard deviation. At first its past goes with it."""
        estimate = self._estimate
        if is_first:
            estimate.filter.reframe(yaw, estimate.state.base_position())
        estimate.filter.forget(index.POSES[0, 3:], deviation**2, with_past=is_first)
        if not is_first:
            error = np.zeros(estimate.state.size)
            error[index.HEADING] = yaw
            estimate.filter.apply(error)
            estimate.filter.history.forget()

    def _finds_heading(self, measured: Position, age: float) -> bool:
        estimate = self._estimate
        state = estimate.state
        if not {0, 1} <= set(measured.axes):
            return False
        is_inertial = not estimate.aiding.has_velocity
        then = estimate.filter.state_at(age)
        if is_inertial:
            offset = then.rotation.dot(then.arm_to(measured.point))
            track = self._inertial_track - age * self._gained + _planar(offset)
        else:
            offset = then.position + then.rotation.dot(measured.point) - state.base_position()
            track = self.track + _planar(offset)
        variance = float(measured.covariance.diagonal()[:2].max())
        fix = _planar(measured.position)
        fit = self._search.add(estimate.time - age, track, fix, variance, is_inertial)

        if is_inertial and estimate.tuning.no_side_slip:
            course = self._search.course()
            if course is not None and abs(course) > _SLOWEST_COURSE:
                forward = _planar(state.to_world((1.0, 0.0, 0.0)))
                return self._start_inertial(cmath.phase(course / forward), course)
        if fit is None:
            return False
        if is_inertial:
            return self._start_inertial(
                cmath.phase(fit.factor), fit.drift + fit.factor * self._gained
            )
        # Twice the deviation, since the errors of fixes are correlated.
        self._take_heading(cmath.phase(fit.factor), 2 * fit.deviation)
        return True

    def _start_inertial(self, yaw: float, velocity: complex) -> bool:
        estimate = self._estimate
        self._take_heading(yaw, _ROUGH_HEADING)
        estimate.state.velocity = velocity.real, velocity.imag, 0.0
        estimate.filter.forget(index.VELOCITY, _ROUGH_SPEED**2)
        estimate.filter.widen(ROTATION, _ROUGH_TILT**2 * (_AXES - _ONLY_THE_HEADING))
        return True

    def _take_heading(self, yaw: float, deviation: float) -> None:
        self.turn(yaw, deviation, is_first=True)
        self._search.forget()
        self._velocity_search.forget()
        self.has_heading = True

    def is_overdue(self, channel: Channel, event: Event) -> bool:
        """Whether a sensor has been rejected for its recovery time, or longer than it was right."""
        assert channel.rejected_since is not None
        channel.events[event] += 1
        was_right = channel.rejected_since - self._placed_at.get(channel, -math.inf)
        patience = min(channel.recovery_time, 1.0 + was_right)
        return self._estimate.time - channel.rejected_since > patience

    def _gives_way(self, channel: Channel, size: float) -> bool:
        if not self.is_overdue(channel, Event.OUTLIER):
            return False
        is_outvoted = self._estimate.aiding.is_borne_out(channel, size, True)
        channel.events[Event.OUTVOTED if is_outvoted else Event.RECOVERED] += 1
        return not is_outvoted


def _planar(vector: Vector3 | Array) -> complex:
    return complex(vector[0], vector[1])
