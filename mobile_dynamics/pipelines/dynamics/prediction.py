"""Which sensor moves the estimate on: the first IMU that works, or else a velocity sensor."""

from collections.abc import Sequence
from typing import Any

from mobile_dynamics._core.vectors import ZERO, dot
from mobile_dynamics.estimation.drive import Turning
from mobile_dynamics.estimation.estimator import Estimator
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.samples import SECOND
from mobile_dynamics.pipelines.sensors.imu import InertialUnit
from mobile_dynamics.pipelines.sensors.sensor import Sensor

_SHORTEST_SILENCE = 0.045
_MISSED_PERIODS = 2.5
"""An IMU is silent after this many seconds, or this many of its periods if that is longer."""
_HEAD_START = 0.5
"""Seconds that an IMU gets to begin, or to come back before its silence is worth a word."""
_OTHER_CLOCK = 0.2
_STALE = 1.0
"""Seconds: a lead of the stamps that latency cannot explain, and the life of a reported rate."""


class Prediction:
    def __init__(self, estimator: Estimator, imus: Sequence[InertialUnit], health: Health) -> None:
        self._estimator = estimator
        self._imus = imus
        self._health = health
        self.gyro: InertialUnit | None = None
        self.accelerometer: InertialUnit | None = None
        """The IMUs whose halves are in use."""
        self._latest: InertialUnit | None = None
        self._first_arrival: int | None = None
        self._leads: dict[Sensor[Any], int] = {}
        """By how much each velocity sensor's stamps lead the IMU's while that is alive."""
        self._turning: Sensor[Any] | None = None
        self._turning_stamp = 0
        self._turning_time = 0.0

    def on_imu(self, imu: InertialUnit) -> bool:
        """After an IMU has read a sample: whether the estimate has moved on."""
        estimator = self._estimator
        assert imu.stamp is not None
        self._latest = imu
        if estimator.stamp is not None and imu.stamp <= estimator.stamp:
            return False
        stays = self.gyro is imu is self.accelerometer and len(self._imus) == 1
        if not ((stays and imu.is_unchanged) or self._choose_for(imu)):
            return False
        if self._turning and estimator.estimate.time - self._turning_time > _STALE:
            self._turning = None
            estimator.estimate.drive.turning = Turning()
        rate = self.gyro.rate if self.gyro else ZERO
        estimator.predict(imu.stamp, rate, self.accelerometer.force if self.accelerometer else ZERO)
        return True

    def on_velocity(self, sensor: Sensor[Any], stamp: int) -> int | None:
        """After a velocity sensor has read a sample: the stamp to coast to, if no IMU leads."""
        estimator = self._estimator
        if sensor.turning is not None:
            self._take_turning(sensor, sensor.turning, stamp)
        elif self._latest is not None:
            return None
        if (silence := self._silence(sensor, stamp)) is None:
            return None
        lead = self._leads.get(sensor, 0)
        stamp -= lead if abs(lead) > _OTHER_CLOCK * SECOND else 0
        if estimator.stamp is not None and stamp <= estimator.stamp:
            return None
        if self._imus and silence > _HEAD_START:
            name = self._imus[0].name
            message = f"{name}: silent, so the base follows the odometry alone"
            self._health.say(f"{name}: coasting", message)
        self._use(None, None)
        return stamp

    def _choose_for(self, heard: InertialUnit) -> bool:
        """Put the right halves in use, if it is this IMU that moves the estimate on."""
        gyro, accelerometer = self._choose(heard)
        clock = gyro or accelerometer or heard
        if clock is not heard or self._awaits_accelerometer(heard, accelerometer):
            return False
        if self.gyro is not None and self.gyro.liveness.gyro_is_dead:
            missed = self.gyro.liveness.missed_turn
            self._estimator.displace(missed, (0.3 * missed) ** 2)
        self._use(gyro, accelerometer)
        return True

    def _choose(self, heard: InertialUnit) -> tuple[InertialUnit | None, InertialUnit | None]:
        if len(self._imus) == 1:
            return heard if heard.has_gyro else None, heard if heard.has_accelerometer else None
        alive = [imu for imu in self._imus if imu is heard or not self._is_silent(imu, heard.stamp)]
        gyros = [imu for imu in alive if imu.has_gyro]
        # Of an IMU that is split over two topics, the accelerometer's half has a gyro of zeros.
        gyro = next((imu for imu in gyros if imu.liveness.has_read_rates), next(iter(gyros), None))
        if gyro is not None and gyro.has_accelerometer:
            return gyro, gyro
        return gyro, next((imu for imu in alive if imu.has_accelerometer), None)

    def _awaits_accelerometer(self, heard: InertialUnit, found: InertialUnit | None) -> bool:
        """Whether the estimate should not begin yet, as another IMU may bring the missing half."""
        if self._estimator.stamp is not None or len(self._imus) == 1:
            return False
        return (found is None or not heard.liveness.has_read_rates) and self._waited() < _HEAD_START

    def _is_silent(self, imu: InertialUnit, stamp: int | None) -> bool:
        """By the clock and by the stamps alike, since either alone is fooled by a backlog."""
        if imu.stamp is None or stamp is None:
            return True
        patience = max(_SHORTEST_SILENCE, _MISSED_PERIODS * (imu.period or 0.1)) * SECOND
        return min(self._health.now - imu.arrival, stamp - imu.stamp) > patience

    def _silence(self, sensor: Sensor[Any], stamp: int) -> float | None:
        """For how many seconds no IMU has spoken, if that is too long to wait for one."""
        if (imu := self._latest) is None or imu.stamp is None:
            waited = self._waited()
            return waited if waited >= _HEAD_START or not self._imus else None
        silence = (self._health.now - imu.arrival) / SECOND
        if silence <= imu.period:
            # The upper envelope, since a message that was held up leads by less.
            lead = stamp - imu.stamp
            self._leads[sensor] = max(lead, self._leads.get(sensor, lead) - SECOND // 1000)
        lead = self._leads.get(sensor, 0)
        own_time = stamp - lead if abs(lead) > _OTHER_CLOCK * SECOND else stamp
        return silence if self._is_silent(imu, own_time) else None

    def _waited(self) -> float:
        if self._first_arrival is None:
            self._first_arrival = self._health.now
        return abs(self._health.now - self._first_arrival) / SECOND

    def _take_turning(self, sensor: Sensor[Any], turning: Turning, stamp: int) -> None:
        """The first sensor that reports a rate stands in for the gyro, for as long as it does."""
        estimator = self._estimator
        estimate = estimator.estimate
        dt = (stamp - self._turning_stamp) / SECOND
        if self._turning is not sensor:
            if self._turning is not None and self._turning.turning and abs(dt) < 0.25:
                return
            dt = 0.0
        self._turning = sensor
        self._turning_stamp = stamp
        self._turning_time = estimate.time
        estimate.drive.turning = turning
        if (imu := self.gyro or self.accelerometer) is not None:
            axis = turning.axis
            rate = dot(turning.corrected(estimator.state), axis)
            imu.liveness.hear_wheels(
                min(dt, 0.5), rate, turning.speed, dot(estimator.state.rate, axis)
            )
            estimator.turns.suspend(imu.liveness.missed_turn if imu.liveness.is_suspect else None)

    def _use(self, gyro: InertialUnit | None, accelerometer: InertialUnit | None) -> None:
        has_changed = gyro is not self.gyro or accelerometer is not self.accelerometer
        for imu in (gyro, accelerometer):
            if imu is not None and imu.has_changed:
                has_changed = True
                imu.has_changed = False
        if not has_changed:
            return
        if (
            self.gyro is not None
            and gyro not in (None, self.gyro)
            and self.gyro.liveness.has_read_rates
        ):
            assert gyro is not None
            message = f"{gyro.name} has taken over from {self.gyro.name}"
            self._health.say(f"{gyro.name}: took over", message)
        self.gyro = gyro
        self.accelerometer = accelerometer
        self._estimator.use(
            gyro.gyro if gyro else None, accelerometer.accelerometer if accelerometer else None
        )
