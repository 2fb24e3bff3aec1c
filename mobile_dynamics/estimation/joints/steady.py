"""Fast joint states that are in good order, checked a message and not a joint at a time."""

import math
from collections.abc import Sequence
from operator import add

from mobile_dynamics._core.arrays import Values
from mobile_dynamics.estimation.joints.agreement import STRIDE, Run
from mobile_dynamics.estimation.joints.witness import Allowance, JointWitness

_MOST_MESSAGES = 500
_UNCHECKED = Allowance(math.inf, math.inf, 0.0, math.inf)


class SteadyJoints:
    """The messages that follow one which the `witnesses` have judged, with the same joints.

    While each joint moves by less than its resolution and at no wild velocity, its witness would
    believe it, and has nothing to decide before `until`. Such messages are only kept, and `close`
    shows them to the witnesses in one go. Limits are not checked meanwhile: a joint that passes one
    is named if it is still beyond it at the next message that is judged. Times are seconds.
    """

    def __init__(
        self,
        witnesses: Sequence[JointWitness | None],
        time: float,
        positions: Values,
        velocities: Values,
    ) -> None:
        self._witnesses = witnesses
        has_velocities = len(velocities) > 0
        allowances = [w.allowance(time, has_velocities) if w else _UNCHECKED for w in witnesses]
        steps, speeds, offsets, deadlines = zip(*allowances, strict=True)
        self._bounds = list(zip(steps, speeds, strict=True))
        self._least_step = min(steps)
        self._least_speed = min(speeds)
        self._offsets = offsets if any(offsets) else ()
        self.until: float = min(time + STRIDE, *deadlines)
        self._times = [time]
        self._positions = [positions]
        self._velocities = [velocities]

    def take(self, time: float, positions: Values, velocities: Values) -> Values | None:
        """The positions on their continuous paths, or None if the witnesses must judge them."""
        times = self._times
        if not (
            times[-1] < time < self.until
            and len(times) < _MOST_MESSAGES
            and len(velocities) == len(self._velocities[0])
            and self._is_within_bounds(positions, velocities)
        ):
            return None
        times.append(time)
        self._positions.append(positions)
        self._velocities.append(velocities)
        return list(map(add, positions, self._offsets)) if self._offsets else positions

    def close(self) -> None:
        """Bring the witnesses up to the last message that was taken."""
        if len(self._times) == 1:
            return
        run = Run(self._times)
        velocities = list(zip(*self._velocities, strict=True)) or [()] * len(self._witnesses)
        joints = zip(self._witnesses, zip(*self._positions, strict=True), velocities, strict=True)
        for witness, own_positions, own_velocities in joints:
            if witness:
                witness.extend(run, own_positions, own_velocities)

    def _is_within_bounds(self, positions: Values, velocities: Values) -> bool:
        before = self._positions[-1]
        step, speed = math.dist(positions, before), math.hypot(*velocities)
        if step < self._least_step and speed < self._least_speed:  # Then so is each joint.
            return True
        for index, (step, speed) in enumerate(self._bounds):
            if not abs(positions[index] - before[index]) < step:
                return False
            if len(velocities) and not abs(velocities[index]) < speed:
                return False
        return True
