"""One joint's readings, held against each other and against its limits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mobile_dynamics.estimation.joints.agreement import Agreement, Run, Witness
from mobile_dynamics.estimation.joints.bounds import REVOLUTE, WHEEL, JointBounds
from mobile_dynamics.estimation.joints.continuity import Continuity, Report

LARGEST = 1e9
"""No joint's position or velocity reaches this."""
_LIMIT_MARGIN = 10
"""In resolutions: real joints rest on their stops, a little past the URDF's limits."""
_SAMPLES_IN_OTHER_UNIT = 3
_WILD_SPEED = 10
_SETTLING = 0.01
"""For this long (s) after a jump, a difference of positions could span it."""


class Allowance(NamedTuple):
    """Readings that would be believed as they are, as long as they keep below these bounds."""

    step: float
    """From one position to the next."""
    speed: float
    offset: float
    """To be added to the positions."""
    until: float


_NONE = Allowance(0.0, 0.0, 0.0, math.inf)
_ONLY_ZERO = math.ulp(0.0)


class JointWitness:
    """Gives each reading back with NaN in place of what is not to be believed."""

    def __init__(self, bounds: JointBounds, report: Report) -> None:
        self._bounds, self._report = bounds, report
        self._continuity = Continuity(bounds, report)
        self._agreement = Agreement(bounds.kind, report)
        margin = _LIMIT_MARGIN * bounds.kind.resolution
        self._lower, self._upper = bounds.lower - margin, bounds.upper + margin
        self._wild = _WILD_SPEED * bounds.speed
        self._agreement.counts_steps = True
        self._in_other_unit = 0
        self._suspected_at = -math.inf
        self._zeros = 0 if bounds.kind is WHEEL else -1
        """How many positions have come, while all were zero."""

    def judge(self, time: float, position: float, velocity: float) -> tuple[float, float]:
        """The position and velocity to use at `time` (s). NaN also stands for "not given"."""
        if not abs(position) < LARGEST or abs(velocity) >= LARGEST:
            return position, velocity
        if self._zeros >= 0:
            self._zeros = -1 if position else self._zeros + 1
            if self._zeros > 1 and abs(velocity) > 0:  # The driver measures velocities alone.
                return math.nan, velocity
        suspect = self._in_other_unit or not self._lower <= position <= self._upper
        if suspect:
            self._suspected_at = time
            if self._out_of_range(position):
                return math.nan, math.nan
        continuity, agreement = self._continuity, self._agreement
        if agreement.counts_steps:
            agreement.counts_steps = position % 1 == 0
            # An encoder's steps do not wrap as angles do, and are no use beside a velocity.
            is_wheel = self._bounds.kind is WHEEL
            if agreement.counts_steps and is_wheel and position and abs(velocity) > 0:
                agreement.add(time, position, velocity)
                return math.nan, math.nan if agreement.witness is Witness.NEITHER else velocity
        believed = math.nan if agreement.witness is Witness.POSITION else velocity
        position = continuity.follow(time, position, believed)
        if position != position:
            return math.nan, math.nan
        if continuity.jumped_at == time:
            agreement.interrupt()
        if velocity == velocity:
            agreement.add(time, position, velocity)
            if agreement.witness is Witness.BOTH and abs(velocity) < self._wild:
                return position, velocity
            position, velocity = self._choose(position, velocity)
        if velocity != velocity and time - continuity.jumped_at < _SETTLING and continuity.rate:
            return position, continuity.rate
        return position, velocity

    def allowance(self, time: float, has_velocities: bool) -> Allowance:
        """For the readings after the one of `time`, which was judged last."""
        continuity, agreement = self._continuity, self._agreement
        is_calm = (
            continuity.is_undisturbed(time)
            and time - continuity.jumped_at >= _SETTLING
            and agreement.witness is Witness.BOTH
            and (agreement.last_time == time or not has_velocities)
            and self._suspected_at != time
            and self._zeros != 1
        )
        if not is_calm:
            return _NONE
        step, speed = self._bounds.kind.resolution, self._wild
        if agreement.counts_steps or self._zeros > 0:  # The first motion tells what they are.
            step = _ONLY_ZERO
            speed = _ONLY_ZERO if self._bounds.kind is WHEEL else speed
        until = agreement.due if has_velocities else math.inf
        return Allowance(step, speed, continuity.offset, until)

    def extend(self, run: Run, positions: Sequence[float], velocities: Sequence[float]) -> None:
        """Take readings within the `allowance`, behind the one that was judged last."""
        self._continuity.extend(run.times, positions)
        if velocities:
            self._agreement.extend(run, positions, velocities, self._continuity.offset)

    def _choose(self, position: float, velocity: float) -> tuple[float, float]:
        witness = self._agreement.witness
        if witness is Witness.VELOCITY and self._bounds.kind is WHEEL:
            return math.nan, velocity
        if witness in (Witness.VELOCITY, Witness.NEITHER):
            return math.nan, math.nan
        # A driver that differences its positions across a wrap sends one wild velocity.
        if witness is Witness.POSITION or abs(velocity) > 3 * abs(self._continuity.rate):
            return position, math.nan
        return position, velocity

    def _out_of_range(self, position: float) -> bool:
        """Whether the position is unusable. One that is merely past a limit is named and used."""
        bounds, kind = self._bounds, self._bounds.kind
        name, factor = kind.other_unit
        limits = f"the URDF's limits of {bounds.lower:.3g} to {bounds.upper:.3g} {kind.unit}"
        far = bounds.excess(position) > kind.far
        if far and self._lower <= position / factor <= self._upper:
            self._in_other_unit += 1
        # Such a joint passes through the limits near zero, where it is no more right.
        if self._in_other_unit >= _SAMPLES_IN_OTHER_UNIT:
            self._report(
                "position",
                f"has positions far outside {limits}, probably in {name}; it is left out. "
                f"Publish positions in {kind.unit}",
            )
            return True
        if far:
            self._report("range", f"is at {position:.3g}, far outside {limits}; it is left out")
            return True
        self._in_other_unit = 0
        turned = (position - math.tau, position + math.tau) if kind is REVOLUTE else ()
        if not any(self._lower <= value <= self._upper for value in (position, *turned)):
            self._report(
                "limits",
                f"is at {position:.3g}, outside {limits}; check the driver's sign, zero and unit, "
                "or correct the limits",
            )
        return False
