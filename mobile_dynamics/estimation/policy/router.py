"""Which policy gets a measurement, and how old that is taken to be."""

from collections.abc import Callable
from typing import Any

from mobile_dynamics._core.vectors import ZERO
from mobile_dynamics.estimation.channel import Channel, Event
from mobile_dynamics.estimation.history import LONGEST_DELAY
from mobile_dynamics.estimation.models.body_velocity import BodyVelocity
from mobile_dynamics.estimation.models.magnetic_field import MagneticField
from mobile_dynamics.estimation.models.measurement import Measurement, Observes
from mobile_dynamics.estimation.models.position import Position
from mobile_dynamics.estimation.models.wheel_turn import WheelTurn
from mobile_dynamics.estimation.policy.absolute import AbsolutePolicy
from mobile_dynamics.estimation.policy.compass import CompassPolicy
from mobile_dynamics.estimation.policy.estimate import Estimate
from mobile_dynamics.estimation.policy.standstill import Standstill
from mobile_dynamics.estimation.policy.turn import TurnPolicy
from mobile_dynamics.estimation.policy.velocity import VelocityPolicy

_MOST_POSITIONS = 256


class Router:
    def __init__(self, estimate: Estimate, standstill: Standstill) -> None:
        self._estimate = estimate
        self._standstill = standstill
        self.velocities = VelocityPolicy(estimate)
        self.turns = TurnPolicy(estimate)
        self.absolute = AbsolutePolicy(estimate)
        self.compass = CompassPolicy(estimate, self.absolute)
        self.positions: list[tuple[Position, bool]] = []
        """For a caller to take away: the latest positions, and whether each was used."""
        self._handlers: dict[Observes, Callable[[Any, float], object]] = {
            Observes.BODY_VELOCITY: self._correct_velocity,
            Observes.WHEEL_TURN: self._correct_turn,
            Observes.POSITION: self._correct_position,
            Observes.WORLD_VELOCITY: self.absolute.correct_velocity,
            Observes.ORIENTATION: self.absolute.correct_orientation,
            Observes.MAGNETIC_FIELD: self._correct_field,
            Observes.OTHER: self._correct_other,
        }
        self._least_ages: dict[Channel, float] = {}

    def correct(self, measurement: Measurement, stamp: int) -> None:
        """Offer a measurement to the estimate, which stands at `stamp`."""
        if (age := self._age(measurement, stamp)) is not None:
            self._handlers[measurement.observes](measurement, age)

    def _age(self, measurement: Measurement, stamp: int) -> float | None:
        """How old a measurement is, or None if it is too old to use.

        A channel that is always too old is on another clock, and its newest count as present.
        """
        channel = measurement.channel
        age = (stamp - measurement.stamp) * 1e-9
        least = self._least_ages[channel] = min(age, self._least_ages.get(channel, age) + 0.001)
        if least > LONGEST_DELAY:
            age -= least
        if age > LONGEST_DELAY:
            channel.events[Event.TOO_LATE] += 1
            return None
        return min(max(age, 0.0), self._estimate.filter.history.span)

    def _correct_velocity(self, measurement: BodyVelocity, age: float) -> None:
        self.velocities.correct(measurement, age, self._standstill.standing)

    def _correct_turn(self, measurement: WheelTurn, age: float) -> None:
        if not self._standstill.at_rest and self.velocities.disputed()[0] == ZERO:
            self.turns.correct(measurement, age)

    def _correct_position(self, measurement: Position, age: float) -> None:
        was_used = self.absolute.correct_position(measurement, age)
        self.positions = [*self.positions[-_MOST_POSITIONS:], (measurement, was_used)]

    def _correct_field(self, measurement: MagneticField, age: float) -> None:
        self.compass.correct(measurement, age, self._standstill.at_rest)

    def _correct_other(self, measurement: Measurement, age: float) -> None:
        if not self._estimate.offer(measurement, age).accepted:
            measurement.channel.events[Event.OUTLIER] += 1
        elif measurement.is_absolute:  # It passed the gate, so the world lies on the map.
            self.absolute.has_position = True
