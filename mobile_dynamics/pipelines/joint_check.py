"""The one check of joint states, for arms, legs, wheels and steering alike."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from mobile_dynamics.estimation.joints.agreement import STRIDE
from mobile_dynamics.estimation.joints.bounds import PRISMATIC, REVOLUTE, WHEEL, JointBounds
from mobile_dynamics.estimation.joints.steady import SteadyJoints
from mobile_dynamics.estimation.joints.witness import JointWitness
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.samples import SECOND, Joints

if TYPE_CHECKING:
    from mobile_dynamics.multibody import Robot

_OTHERS_NAMED = 5
_FAST = STRIDE / 4
"""Seconds. Slower messages are as cheaply judged one by one."""


class JointCheck:
    """Holds positions, velocities and limits against each other, and says what is wrong.

    Notices go to `health`, one for each kind of fault, and open with the name of the `source`.
    """

    def __init__(self, bounds: Mapping[str, JointBounds], health: Health, source: str) -> None:
        self._bounds, self._health, self._source = bounds, health, source
        self.reset()

    @classmethod
    def for_wheels(
        cls, wheels: Iterable[str], steering: Iterable[str], health: Health, source: str
    ) -> "JointCheck":
        bounds = dict.fromkeys(wheels, JointBounds.of(WHEEL))
        return cls(bounds | dict.fromkeys(steering, JointBounds.of(REVOLUTE)), health, source)

    @classmethod
    def for_robot(cls, robot: "Robot", tool: str, health: Health, source: str) -> "JointCheck":
        """A continuous joint is a wheel, unless it carries another joint or the `tool` link."""
        model, bounds = robot.model, {}
        carriers = set(robot.chain(tool)) if tool in robot.link_names else set()
        carriers.update(model.names[parent] for parent in model.parents)
        for name in robot.joint_names:
            joint = model.joints[robot.body_index(name) + 1]
            kind = PRISMATIC if joint.shortname().startswith("JointModelP") else REVOLUTE
            if name in robot.continuous_joints and name not in carriers:
                kind = WHEEL
            bounds[name] = JointBounds.of(
                kind,
                float(model.lowerPositionLimit[joint.idx_q]),
                float(model.upperPositionLimit[joint.idx_q]),
                float(model.velocityLimit[joint.idx_v]),
            )
        return cls(bounds, health, source)

    def reset(self) -> None:
        self._witnesses = {
            name: JointWitness(bounds, partial(self._say, name))
            for name, bounds in self._bounds.items()
        }
        self._faulty: dict[str, dict[str, None]] = {}
        self._origin: int | None = None
        self._last: tuple[float, tuple[str, ...]] = 0.0, ()
        """The time and the joints of the last message that was judged."""
        self._steady: SteadyJoints | None = None
        self._steady_names: tuple[str, ...] = ()
        self._steady_until = -math.inf

    def clean(self, sample: Joints) -> Joints:
        """The sample with NaN for what is not to be believed, and wheel angles made continuous.

        Samples must come in stamp order. Efforts and unknown joints pass as they are.
        """
        count = len(sample.names)
        if len(sample.position) != count or len(sample.velocity) not in (0, count):
            return sample
        if self._origin is None:
            self._origin = sample.stamp
        time = (sample.stamp - self._origin) / SECOND
        if (steady := self._steady) is not None and sample.names == self._steady_names:
            kept = steady.take(time, sample.position, sample.velocity)
            if kept is sample.position:
                return sample
            if kept is not None:
                return Joints(
                    sample.stamp, sample.frame, sample.names, kept, sample.velocity, sample.effort
                )
        was_steady = steady is not None and not set(sample.names).isdisjoint(self._steady_names)
        if steady is not None and was_steady:
            steady.close()
            self._steady = None
        cleaned = self._judge(time, sample)
        before, self._last = self._last, (time, sample.names)
        if was_steady or (before[1] == sample.names and time - before[0] < _FAST):
            self._expect_steady(time, sample)
        return cleaned

    def _expect_steady(self, time: float, sample: Joints) -> None:
        """After joints that were not steady, the rest of their stride is judged in full."""
        names = sample.names
        if self._steady or time < self._steady_until or not 0 < len(set(names)) == len(names):
            return
        witnesses = [self._witnesses.get(name) for name in names]
        self._steady = SteadyJoints(witnesses, time, sample.position, sample.velocity)
        self._steady_names = names
        self._steady_until = self._steady.until

    def _judge(self, time: float, sample: Joints) -> Joints:
        positions = list(sample.position)
        velocities = list(sample.velocity) or [math.nan] * len(positions)
        for index, name in enumerate(sample.names):
            if witness := self._witnesses.get(name):
                judged = witness.judge(time, positions[index], velocities[index])
                positions[index], velocities[index] = judged
        given = len(sample.velocity) or any(value == value for value in velocities)
        kept = velocities if given else ()
        return Joints(sample.stamp, sample.frame, sample.names, positions, kept, sample.effort)

    def _say(self, joint: str, fault: str, text: str) -> None:
        faulty = self._faulty.setdefault(fault, {})
        faulty[joint] = None
        others = [name for name in faulty if name != joint]
        more = ", ..." if len(others) > _OTHERS_NAMED else ""
        also = f" (also {', '.join(others[:_OTHERS_NAMED])}{more})" if others else ""
        self._health.say(
            f"{self._source}: joint {fault}", f"{self._source}: joint {joint!r} {text}{also}"
        )
