"""The base's estimator: samples and measurements in, in any order and at any rate.

The state advances on every IMU sample. The covariance advances in *steps*: 14 times a second, and
before each correction. `policy` decides what the filter is told, and `follower` makes the odom
frame from the result.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mobile_dynamics._core import quaternion
from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.quaternion import Quaternion
from mobile_dynamics._core.vectors import ZERO, Vector3, add, cross, dot, subtract
from mobile_dynamics.estimation import propagation as index
from mobile_dynamics.estimation.drive import Triad
from mobile_dynamics.estimation.filter import Journal
from mobile_dynamics.estimation.follower import Follower
from mobile_dynamics.estimation.models.body_velocity import BodyVelocity
from mobile_dynamics.estimation.models.measurement import Measurement
from mobile_dynamics.estimation.models.side_slip import alignment_block
from mobile_dynamics.estimation.policy.aiding import Mode
from mobile_dynamics.estimation.policy.assumptions import Assumptions
from mobile_dynamics.estimation.policy.estimate import Estimate
from mobile_dynamics.estimation.policy.gaps import GapPolicy, Mark, Travel
from mobile_dynamics.estimation.policy.gyro_grade import GyroGrade
from mobile_dynamics.estimation.policy.router import Router
from mobile_dynamics.estimation.policy.standstill import Standstill
from mobile_dynamics.estimation.propagation import Constraints, InputErrors
from mobile_dynamics.estimation.rest import Window, WindowCollector
from mobile_dynamics.estimation.samples import ImuSamples
from mobile_dynamics.estimation.state import ODOM_DRIFT, RECENT_DRIFT, Block
from mobile_dynamics.estimation.thinning import Thinner
from mobile_dynamics.estimation.tuning import LONGEST_STEP, Tuning

_STEP = LONGEST_STEP - 0.0005
"""A step is due after so many seconds, so that no rounding puts it off by a sample."""
_IMU_DELAY = 0.005
"""Seconds by which the low-pass filter of a MEMS IMU commonly delays its samples."""
_COASTING_INTERVAL = 9_000_000
"""Nanoseconds. Without an IMU, velocities that come faster are averaged."""
_MOST_PENDING = 256
_MOST_FRESH = 2000
_DRIFT_MEMORY = 5.0
"""Seconds of motion for which the odom frame's errors are still put right."""
_MOVING = 0.05
_ROTATING = 0.2
"""m/s and rad/s."""
_SILENT_AT_REST = 2.0
"""Seconds. Some drivers fall silent when the wheels stop."""
_MAP_MEMORY = 3.0
_ABSURD = 1e4
_AXES = np.eye(3)


@dataclass(frozen=True)
class OdomRule:
    """How the odom frame relates to the filter's world."""

    output_interval: float = 0.0
    """Seconds between the outputs that must not jump."""
    is_world: bool = False
    """Whether it takes the corrections of absolute sensors too, as it must without a map frame."""
    may_jump: bool = False


class Estimator:
    def __init__(
        self,
        tuning: Tuning,
        blocks: Iterable[Block],
        rule: OdomRule,
        journal: Journal | None = None,
    ) -> None:
        self.alignment = alignment_block() if tuning.no_side_slip else None
        blocks = [*blocks, *filter(None, [self.alignment])]
        self.rule = rule
        self.estimate = estimate = Estimate(tuning, blocks, Follower(rule.output_interval), journal)
        self.state = estimate.state
        self.standstill = Standstill(estimate)
        self.assumptions = Assumptions(estimate, self.alignment)
        self.router = router = Router(estimate, self.standstill)
        self.velocities = router.velocities
        self.turns = router.turns
        self.absolute = router.absolute
        self.compass = router.compass
        self.gaps = GapPolicy(estimate)
        self._grade = GyroGrade(estimate)
        self.samples = ImuSamples()
        self.stamp: int | None = None
        """Of the latest sample that moved the state on."""
        self.revision = 0
        """Grows whenever the covariance changes."""
        self.breakdowns = 0
        """How often absurd input made the filter start anew."""
        self.windows: list[Window] = []
        """For a caller to take away: the latest window of IMU samples."""
        self._collector = WindowCollector()
        self._thinner = Thinner()
        self._pending: list[Measurement | Travel] = []
        self._begin_step()

    def use(self, gyro: Triad | None, accelerometer: Triad | None) -> None:
        """Say which sensors drive the prediction from here on, or that their mounts changed."""
        drive = self.estimate.drive
        state = self.state
        if gyro is not drive.gyro or accelerometer is not drive.accelerometer:
            self._update()
            self.samples.forget()
            self.standstill.interrupt()
            self._collector = WindowCollector()
            position = state.base_position()
            velocity = state.base_velocity()
            drive.gyro = gyro
            drive.accelerometer = accelerometer
            self._follow_mount()
            state.place_base(position)
            state.move_base(velocity)
            self._begin_step()
        else:
            self._follow_mount()
        drive.refresh()

    def predict(self, stamp: int, gyro: Vector3 = ZERO, accelerometer: Vector3 = ZERO) -> None:
        """Advance to a stamp, by the readings of the sensors in use: SI units, their own axes."""
        before = self.stamp
        self.stamp = stamp
        if before is None:
            self._start(gyro, accelerometer)
            return
        dt = (stamp - before) * 1e-9
        samples = self.samples
        is_late = dt > samples.longest_usual
        if is_late:
            self._update()
        rate, force = self.estimate.drive.read(gyro, accelerometer)
        if is_late and not self.gaps.bridge(dt, rate):
            self.standstill.interrupt()
            self.state.integrate(0.0, rate, force)
            samples.forget()
            return
        is_inertial = self.estimate.drive.is_inertial
        self.state.integrate(dt, rate, force, _IMU_DELAY if is_inertial else math.inf)
        samples.add(dt, rate, force)
        if self._pending or samples.elapsed > _STEP or samples.fresh > _MOST_FRESH:
            self._update()

    def add(self, evidence: Measurement | Travel) -> None:
        """Use a measurement, once the prediction has reached its stamp."""
        passed = evidence if isinstance(evidence, Travel) else self._thinner.add(evidence)
        if self.stamp is None or passed is None:
            return
        is_due = passed.stamp <= self.stamp and not self._pending
        self._pending = [*self._pending[1 - _MOST_PENDING :], passed]
        if is_due:
            self._update()

    def coast(self, stamp: int, evidence: Iterable[Measurement | Travel]) -> None:
        """Advance without an IMU. A velocity counts for the interval before it, as of wheels."""
        if self.stamp is None:
            self.predict(stamp)
        others = []
        for item in evidence:
            if not isinstance(item, BodyVelocity):
                others.append(item)
            elif passed := self._thinner.add(item, _COASTING_INTERVAL):
                self._pending.append(replace(passed, stamp=self.stamp or stamp))
                self._update()
        if stamp != self.stamp:
            self.predict(stamp)
        for item in others:
            self.add(item)

    def set_pose(
        self, position: Vector3, heading: float, variances: Sequence[float], odom: bool, world: bool
    ) -> None:
        """Put the base at a pose in the odom frame, in the world, or in both. The tilt stays.

        The variances are those of x, y, z and the heading.
        """
        self._update()
        estimate = self.estimate
        follower = estimate.follower
        if world:
            before = self.state.orientation
            self.absolute.place(position, heading - quaternion.to_yaw(before), list(variances))
            follower.hold_against(quaternion.between(before, self.state.orientation))
        if odom:
            follower.place(position, heading - quaternion.to_yaw(self.state.orientation))
            follower.jump()
            estimate.filter.forget(index.POSES[1:].ravel(), [*variances, *[1e-12] * 4])
        self._begin_step()

    def displace(self, yaw: float, variance: float) -> None:
        """Make up for a turn that a faulty gyro has missed."""
        self._update()
        before = self.state.orientation
        self.estimate.displace(ZERO, yaw)
        self.estimate.filter.widen_pose(0.0, variance)
        self._finish(before, may_jump=False)

    def mark(self) -> Mark:
        """Where the estimate stands now, for a `Travel` to start from."""
        return self.gaps.mark(self._travel())

    def odom_pose(self) -> tuple[Vector3, Quaternion]:
        return self.estimate.follower.pose(self.state.orientation, self._travel())

    def world_position(self) -> Vector3:
        return add(self._position, self._travel())

    def velocity(self) -> Vector3:
        """Of the base's origin, in its own axes. It is zero where the base is held in place."""
        velocity = self.state.base_velocity()
        if self.estimate.aiding.mode is not Mode.AIDED:
            return ZERO if self.standstill.at_rest else velocity
        for direction in self._unobserved:
            velocity = add(velocity, direction, -dot(direction, velocity))
        return velocity

    def acceleration(self) -> tuple[Vector3, Vector3]:
        """The derivative of the base's body twist, smoothed over the last 40 ms."""
        state = self.state
        force, angular = self.samples.smoothed() or (state.force, ZERO)
        linear = add(force, state.to_base((0.0, 0.0, -state.gravity)))
        linear = add(linear, cross(state.lever, angular))
        return add(linear, cross(state.to_base(state.velocity), state.rate)), angular

    def _start(self, gyro: Vector3, accelerometer: Vector3) -> None:
        state = self.state
        rate, force = self.estimate.drive.read(gyro, accelerometer)
        x, y, z = subtract(force, cross(rate, cross(rate, state.lever)))
        if math.hypot(x, y, z) > 0.05 * state.gravity:
            roll = quaternion.from_rotation_vector((math.atan2(y, z), 0.0, 0.0))
            pitch = quaternion.from_rotation_vector((0.0, math.atan2(-x, math.hypot(y, z)), 0.0))
            state.orientation = quaternion.multiply(pitch, roll)
        state.integrate(0.0, rate, force)
        state.place_base(ZERO)
        state.move_base(ZERO)
        self._begin_step()

    def _follow_mount(self) -> None:
        if (accelerometer := self.estimate.drive.accelerometer) is not None:
            x, y, z = accelerometer.mount[:3, 3].tolist()
            self.state.lever = x, y, z
        self.state.lever_velocity = accelerometer.mount_twist[0] if accelerometer else ZERO

    def _travel(self) -> Vector3:
        """Since the step began, in the world's axes, along the directions that are tracked."""
        if self._is_held:
            return ZERO
        travel = subtract(self.state.base_position(), self._position)
        for direction in self._unobserved:
            along = self.state.to_world(direction)
            travel = add(travel, along, -dot(along, travel))
        return travel

    def _begin_step(self) -> None:
        state = self.state
        aiding = self.estimate.aiding
        self._orientation = state.orientation
        self._velocity = state.velocity
        self._position = state.base_position()
        self._unobserved = aiding.unobserved.tolist()
        self._is_held = aiding.mode is not Mode.AIDED or self.standstill.standing
        self.estimate.filter.has_map = self.estimate.time - aiding.position_at < _MAP_MEMORY
        self.revision += 1

    def _update(self) -> None:
        """Take a step, and make the corrections that are due."""
        if not (self.samples.fresh or self._pending):
            return
        estimate = self.estimate
        may_jump = estimate.aiding.mode is Mode.ALIGNING or self.gaps.is_open
        dt = self.samples.elapsed
        rows = self._propagate(dt) if self.samples.fresh else None
        predicted = self.state.orientation
        if rows is not None:
            self._assume(dt, rows)
        pending, self._pending = self._pending, []
        for evidence in pending:
            if isinstance(evidence, Travel):
                self._absorb(predicted)
                predicted = self.state.orientation
                self.gaps.recover(evidence)
            else:
                assert self.stamp is not None
                self.router.correct(evidence, self.stamp)
        self._finish(predicted, may_jump)
        self.gaps.update()

    def _propagate(self, dt: float) -> Array:
        """Bring the covariance and the follower up to the state. Returns the step's samples."""
        estimate = self.estimate
        state = self.state
        drive = estimate.drive
        rows = self.samples.take()
        period = self.samples.period
        estimate.time += dt

        variances = drive.variances(estimate.tuning, period)
        if drive.is_inertial:
            density = period * estimate.vibration.measure(rows, dt, variances)
            density[index.GYRO] += (estimate.tuning.gyro_scale_noise * math.hypot(*state.rate)) ** 2
            density[index.ACCELEROMETER] += estimate.misfit.density
        else:
            density = period * variances
            estimate.vibration.variance = variances
        rows = rows[2:]
        mean = rows.sum(axis=0) / len(rows)
        inputs = InputErrors(drive.jacobian(mean), density, period, drive.is_inertial)

        travel = self._travel()
        turn = quaternion.multiply(quaternion.conjugate(self._orientation), state.orientation)
        gained = subtract(state.velocity, self._velocity)
        estimate.filter.history.add(dt, turn, gained)
        self._hold_heading(dt, float(density[index.GYRO].max()))
        state.place_base(add(self._position, travel))

        before = np.array(quaternion.to_matrix(self._orientation))
        rotation = 0.5 * (before + state.rotation())
        estimate.filter.propagate(dt, rotation, inputs, self._constraints(dt, rotation))
        estimate.follower.advance(dt, travel)
        self.absolute.follow(dt, travel, gained)
        return rows

    def _hold_heading(self, dt: float, density: float) -> None:
        """At rest, take back what the gyro's noise has turned."""
        state = self.state
        if self.standstill.at_rest:
            yaw = quaternion.twist_about_z(quaternion.between(self._orientation, state.orientation))
            self.standstill.watch_heading(yaw, density * dt + (0.001 * dt) ** 2)
            if self.standstill.at_rest:
                state.orientation = quaternion.multiply(
                    quaternion.from_yaw(-yaw), state.orientation
                )

    def _constraints(self, dt: float, rotation: Array) -> Constraints:
        estimate = self.estimate
        aiding = estimate.aiding
        speed = math.hypot(*self.state.base_velocity())
        is_aided = aiding.mode is Mode.AIDED
        # What the IMU does while it bridges a silence is all put right afterwards.
        is_bridging = is_aided and estimate.time - aiding.velocity_at > 0.5
        is_moving = (is_aided and speed > _MOVING) or math.hypot(*self.state.rate) > _ROTATING
        kept = math.exp(-dt / _DRIFT_MEMORY) if is_moving and not is_bridging else 1.0
        at_rest = self.standstill.at_rest
        if self._is_held:
            return Constraints(0.0 * _AXES, at_rest, (0.0, kept))
        if not len(aiding.unobserved):
            return Constraints(_AXES, at_rest, (kept, kept))
        unobserved = aiding.unobserved.dot(rotation.T)
        untracked = unobserved.T.dot(unobserved)
        # Wheels allow little motion across their own; of another base nothing is known.
        density = (0.1 * speed) ** 2 if self.velocities.is_rolling else 1.0
        return Constraints(_AXES - untracked, at_rest, (kept, kept), density * untracked)

    def _assume(self, dt: float, rows: Array) -> None:
        """Make the corrections that need no measurement."""
        estimate = self.estimate
        aiding = estimate.aiding
        at_rest = self.standstill.at_rest
        if window := self._collector.add(rows + estimate.drive.bias, dt):
            self.windows = [window]
            if estimate.drive.is_inertial:
                self.standstill.add(window)
                self.assumptions.watch_gravity(window)
                estimate.vibration.add(window)
                if aiding.mode is Mode.AIDED and self.turns.is_speaking:
                    self._grade.review()
            timeout = estimate.tuning.aiding_timeout
            if at_rest and not aiding.has_position:
                timeout = min(timeout, _SILENT_AT_REST)
            mode = aiding.mode
            aiding.expire(estimate.time, timeout, self.state.rotation())
            if aiding.mode is not mode:
                self.assumptions.lose_aiding()
        is_in_place = self.velocities.is_stuck or (at_rest and not aiding.has_velocity)
        self.assumptions.apply(dt, is_in_place)

    def _absorb(self, predicted: Quaternion) -> None:
        """Hand the follower its share of the corrections since the orientation was `predicted`."""
        state = self.state
        follower = self.estimate.follower
        follower.hold_against(quaternion.between(predicted, state.orientation))
        for track, block in ((follower.best, ODOM_DRIFT), (follower.target, RECENT_DRIFT)):
            x, y, z, yaw = state[block].tolist()
            state[block][:] = 0.0
            track.move((x, y, z), yaw)

    def _finish(self, predicted: Quaternion, may_jump: bool) -> None:
        estimate = self.estimate
        follower = estimate.follower
        self._keep_sound()
        self._absorb(predicted)
        if self.rule.is_world:
            follower.place(self.state.base_position(), 0.0)
        if may_jump or self.rule.may_jump:
            follower.jump()
        else:
            follower.approach()
        estimate.drive.refresh()
        self._begin_step()

    def _keep_sound(self) -> None:
        """If the estimate no longer means anything, all but its pose starts anew."""
        estimate = self.estimate
        state = self.state
        variances = estimate.filter.covariance.diagonal().tolist()
        for entry in index.POSES[:, 3].tolist():
            if math.pi**2 * 1.1 < variances[entry] < math.inf:  # No heading is less known.
                estimate.filter.limit(entry, math.pi**2)
        calibration = state.values[index.MOTION_SIZE :]
        size = math.hypot(*state.velocity, *calibration.tolist())
        if size < _ABSURD and min(variances) >= 0.0 and sum(variances[:6]) < _ABSURD**2:
            return
        state.restart()
        estimate.filter.restart()
        estimate.filter.widen_pose(1e6 * _AXES, math.pi**2)
        estimate.aiding.enter(Mode.UNAIDED, estimate.time)
        self.breakdowns += 1
