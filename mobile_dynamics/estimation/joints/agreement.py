"""Whether a joint's velocities add up to the change in its positions."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from operator import mul, sub

from mobile_dynamics.estimation.joints.bounds import WHEEL, JointKind
from mobile_dynamics.estimation.joints.continuity import Report

_LAG = 0.1
"""Drivers filter their velocities, which then trail the positions by up to this long (s)."""
_TOLERANCE = 0.1
STRIDE = 0.05
"""The time (s) between two comparisons."""
_WINDOW = 2.0
"""A comparison starts afresh after this long (s), so that a small bias never adds up."""
_SMALLEST_RADIUS = 0.01
"""In m. Velocities in m/s could explain no smaller ratio to the positions."""
_SLOWEST_WHEEL = 0.05
"""In rad/s. A smaller velocity may be noise about zero."""
_FROZEN_SPEED = 5
"""In resolutions a second. Below it, a velocity that never changes may be a stuck last digit."""


class Witness(Enum):
    """What is believed."""

    BOTH = auto()
    POSITION = auto()
    VELOCITY = auto()
    NEITHER = auto()


class Run:
    """The times (s) of some samples in a row, behind that of the sample before them."""

    def __init__(self, times: Sequence[float]) -> None:
        self.times = times
        steps = list(map(sub, times[1:], times))
        self.longest_step = max(steps)
        self.weights = [(a + b) / 2 for a, b in zip((0.0, *steps), (*steps, 0.0), strict=True)]
        """Of the trapezoid rule."""


class Agreement:
    """Compares Δq with ∫v dt over a growing window. Times are seconds.

    They disagree once |Δq − ∫v dt| > resolution + 0.1 max(|Δq|, |∫v dt|) + (lag + gap) v_peak,
    where `gap` is the longest time between samples. The worse witness is dropped at once, and
    named if the next window fails too. A whole window of motion in agreement restores it.
    """

    def __init__(self, kind: JointKind, report: Report) -> None:
        self._kind, self._report = kind, report
        self.witness = Witness.BOTH
        self.counts_steps = False
        """Set while the driver has sent nothing but whole numbers as positions."""
        self._failed = False
        self.last_time, self._position, self._velocity = -math.inf, math.nan, math.nan
        self._gap = 0.0
        self._begin(-math.inf, math.nan)

    def add(self, time: float, position: float, velocity: float) -> None:
        dt = time - self.last_time
        if not dt < _WINDOW:
            self._begin(time, position)
        else:
            self._integral += (velocity + self._velocity) / 2 * dt
            if dt > self._gap:
                self._gap = dt
            if position != self._position or velocity != self._velocity:
                self._changing = True
                if self.witness is Witness.NEITHER:
                    self.witness = Witness.BOTH
            if time >= self.due:
                self._compare(time, position, velocity)
        self.last_time, self._position, self._velocity = time, position, velocity

    @property
    def due(self) -> float:
        """The time of the next comparison. Samples before it only add to the integral."""
        return self._compared[0] + STRIDE

    def extend(
        self, run: Run, positions: Sequence[float], velocities: Sequence[float], offset: float
    ) -> None:
        """As `add`, for samples before `due`, with `offset` added to the positions.

        Both sequences open with the sample of `last_time`.
        """
        self._integral += sum(map(mul, run.weights, velocities))
        self._gap = max(self._gap, run.longest_step)
        self._changing = self._changing or len({*positions}) > 1 or len({*velocities}) > 1
        self.last_time = run.times[-1]
        self._position = positions[-1] + offset
        self._velocity = velocities[-1]

    def interrupt(self) -> None:
        """The next position does not follow on from the last."""
        self.last_time = -math.inf

    def _begin(self, time: float, position: float) -> None:
        self._start = self._compared = time, position
        self._integral = self._peak = self._travel = 0.0
        self._changing = False
        # After a stall, the late samples may come on either side of a window's end.
        self._earlier_gap, self._gap = self._gap, 0.0

    def _compare(self, time: float, position: float, velocity: float) -> None:
        step = abs(position - self._compared[1])
        self._peak = max(self._peak, step / (time - self._compared[0]), abs(velocity))
        self._travel += step
        self._compared = time, position
        moved, integral = position - self._start[1], self._integral
        slack = self._kind.resolution + (_LAG + max(self._gap, self._earlier_gap)) * self._peak
        if abs(moved - integral) > slack + _TOLERANCE * max(abs(moved), abs(integral)):
            self.witness, fault, text = self._explain(moved, integral, velocity)
            if self._failed:
                self._report(fault, text)
            self._failed = True
            self._begin(time, position)
        elif time - self._start[0] > _WINDOW:
            close = abs(moved - integral) < _TOLERANCE * self._travel / 2
            if close and self._travel > 3 * slack:
                self.witness, self._failed = Witness.BOTH, False
            self._begin(time, position)

    def _explain(self, moved: float, integral: float, velocity: float) -> tuple[Witness, str, str]:
        kind, unit = self._kind, self._kind.unit
        if not self._changing and abs(velocity) > _FROZEN_SPEED * kind.resolution:
            text = (
                f"repeats one position with a velocity of {velocity:.3g} {unit}/s, so its driver "
                "has probably lost the hardware; it is left out until it changes"
            )
            return Witness.NEITHER, "frozen", text
        facts = f"moved {moved:.3g} {unit} by its positions but {integral:.3g} by its velocities"
        cause = self._fault_of_positions(moved, integral, velocity)
        if cause is None:
            cause = self._fault_of_velocities(integral / moved if moved else math.inf)
            cure = f"Publish velocities in {unit}/s, or none"
            return Witness.POSITION, "velocity", f"{facts}, {cause}; the positions are used. {cure}"
        effect = "the velocities are used" if kind is WHEEL else "it is left out"
        cure = f"Publish positions in {unit}"
        return Witness.VELOCITY, "position", f"{facts}: {cause}; {effect}. {cure}"

    def _fault_of_positions(self, moved: float, integral: float, velocity: float) -> str | None:
        name, factor = self._kind.other_unit
        if integral and _near(moved / integral, factor):
            return f"the positions are probably in {name}"
        too_large = self.counts_steps and abs(moved) > 2 * abs(integral)
        if self._kind is WHEEL and abs(velocity) > _SLOWEST_WHEEL:
            too_large |= abs(integral) < _SMALLEST_RADIUS * abs(moved)
        if integral and too_large:
            return "the positions are probably in encoder steps"
        if self._kind is WHEEL and not self._travel:
            return "the positions stand still"
        return None

    def _fault_of_velocities(self, ratio: float) -> str:
        name, factor = self._kind.other_unit
        known = {-1.0: "of the wrong sign", factor: f"in {name} a second"}
        if self._kind.unit == "rad":
            known |= {60 / math.tau: "in rpm", 1 / math.tau: "in turns a second"}
        for value, cause in known.items():
            if _near(ratio, value):
                return f"which are probably {cause}"
        if abs(ratio) < 1e-3:
            return "which are left at zero"
        if self._kind is WHEEL and 0 < ratio < 0.5:
            return f"which may be in m/s at a radius of {ratio:.2g} m"
        return "which may be setpoints, or in another unit"


def _near(value: float, expected: float) -> bool:
    return abs(value / expected - 1) < 0.15
