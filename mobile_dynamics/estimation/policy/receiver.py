"""What is particular to a satellite receiver's fixes: their wander, and a height that strays."""

import math
from dataclasses import replace

import numpy as np

from mobile_dynamics.estimation.channel import Channel, Event
from mobile_dynamics.estimation.filter import Verdict
from mobile_dynamics.estimation.models.position import Position
from mobile_dynamics.estimation.policy.estimate import Estimate
from mobile_dynamics.estimation.state import POSITION

_WHITE_LEARNING = 0.1
_LEAST_WHITE = 0.02
_WANTED_NIS = 0.5
"""Below 1, since the wander takes up a part of each residual."""
_WILD_HEIGHT = 4.0
"""Standard deviations."""
_LASTING_HEIGHT = 2.0
"""Seconds. A height that strays for less is what a gate is for, and no fault."""


class ReceiverPolicy:
    """Positions of other sensors, which have no `wander`, pass as they are."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._white_shares: dict[Channel, float] = {}
        self._height_wild_since: dict[Channel, float] = {}

    def without_wild_height(self, measured: Position, age: float) -> Position:
        """A receiver's height strays far more often than its place, which stays of use then.

        A height that has stayed away for the recovery time is accepted.
        """
        estimate = self._estimate
        channel = measured.channel
        if measured.wander is None or measured.axes != [0, 1, 2]:
            return measured
        miss = measured.linearise(estimate.filter.state_at(age)).residual[2]
        variance = estimate.filter.variance(POSITION)[2, 2] + measured.covariance[2, 2]
        if miss**2 < _WILD_HEIGHT**2 * variance:
            self._height_wild_since.pop(channel, None)
            return measured
        since = self._height_wild_since.setdefault(channel, estimate.time)
        if estimate.time - since > channel.recovery_time:
            estimate.filter.widen(POSITION, np.diag((0.0, 0.0, 100 * miss**2)))
            return measured
        if estimate.time - since > _LASTING_HEIGHT:
            channel.events[Event.WILD_HEIGHT] += 1
        return replace(measured, axes=[0, 1])

    def offer(self, measured: Position, age: float) -> Verdict:
        """A receiver's error mostly wanders, so its fixes scatter far less than it states.

        The share that does scatter is learnt from the residuals. The gate stays as stated.
        """
        if measured.wander is None:
            return self._estimate.offer(measured, age)
        share = self._white_shares.get(measured.channel, 1.0)
        gate = measured.channel.gate / math.sqrt(share)
        verdict = self._estimate.offer(replace(measured, white_share=share), age, gate)
        if verdict.accepted:
            normalised = verdict.distance**2 / len(verdict.residual)
            share *= math.exp(_WHITE_LEARNING * min(normalised / _WANTED_NIS - 1.0, 10.0))
            self._white_shares[measured.channel] = min(max(share, _LEAST_WHITE), 1.0)
        return verdict
