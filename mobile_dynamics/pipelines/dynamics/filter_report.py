"""What the inertial filter has to tell its user: notices and running figures."""

import math

from mobile_dynamics.estimation.inertial_filter import LONGEST_INTERVAL, InertialFilter
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.samples import Level

_START = 2.0
"""Seconds that the other sensors get to begin."""
_UNKNOWN_POSITION = "position unknown"
_BLIND = "velocity not measured"


class FilterReport:
    def __init__(self, source: InertialFilter, health: Health) -> None:
        self._source, self._health = source, health
        self._counts: dict[str, int] = {}
        self._standing: dict[str, str] = {}
        health.clear(_UNKNOWN_POSITION)
        health.clear(_BLIND)

    def say(self) -> None:
        """Put into notices what has happened since the last call."""
        estimate = self._source.estimate
        for sensor, record in estimate.innovations.items():
            name = sensor.split("_")[0]
            self._say_count(
                f"{sensor}: outlier",
                record.rejected,
                f"{sensor}: rejected {record.rejected} of {record.count} measurements as outliers",
                f"; if that is many, check {name}_mount, {name}_time_offset and the noise",
            )
            self._say_count(
                f"{sensor}: recovered",
                record.recoveries,
                f"{sensor}: disagreed for longer than recovery_time, and is believed again",
            )
        self._say_count(
            "tilt lost",
            estimate.levellings,
            "the tilt was lost, and is taken from the accelerometer anew; did the gyro saturate?",
        )
        self._say_count(
            "breakdown",
            estimate.breakdowns,
            "the readings drove the estimate beyond reason, so velocity and biases start anew",
        )
        self._say_count(
            "imu: not integrated",
            self._source.gaps,
            f"imu: two samples were over {LONGEST_INTERVAL:g} s apart; the motion between is lost",
        )
        self._say_aiding()

    def statistics(self) -> dict[str, float | str]:
        source, estimate = self._source, self._source.estimate
        aiding = "pose" if estimate.anchored else "velocity" if estimate.aided else "none"
        deviations = [math.sqrt(variance) for variance in estimate.imu.variance.tolist()]
        figures: dict[str, float | str] = {
            "aiding": aiding,
            "at_rest": str(source.standstill.at_rest).lower(),
            "gyro_bias": math.hypot(*source.state.gyro_bias),
            "accelerometer_bias": math.hypot(*source.state.accelerometer_bias),
            "gyro_scatter": max(deviations[:3]),
            "accelerometer_scatter": max(deviations[3:]),
        }
        for sensor, record in sorted(estimate.innovations.items()):
            figures[f"{sensor}_innovations"] = record.count
            figures[f"{sensor}_rejected"] = record.rejected
            figures[f"{sensor}_mean_nis"] = record.mean_nis
            figures[f"{sensor}_innovation_rms"] = record.rms
        return figures

    def _say_count(self, key: str, count: int, *message: str) -> None:
        if count > self._counts.get(key, 0):
            self._counts[key] = count
            self._health.say(key, "".join(message))

    def _say_aiding(self) -> None:
        estimate, blind = self._source.estimate, self._source.velocity_aiding.blind
        lost = partial = ""
        if not estimate.aided and estimate.time > _START:
            lost = (
                "position and linear velocity are unknown: an IMU alone gives only the tilt and "
                "the turning; for more, feed odom_topic, twist_topic or pose_topic"
            )
        elif len(blind) and estimate.aided and not estimate.anchored:
            seen = 1.0 - (blind**2).sum(axis=0)
            axes = " and ".join(sorted("xyz"[axis] for axis in seen.argsort()[: len(blind)]))
            partial = f"no sensor measures the velocity along {axes}, so the base is held there"
        self._keep(_UNKNOWN_POSITION, lost, Level.WARN)
        self._keep(_BLIND, partial, Level.OK)

    def _keep(self, key: str, message: str, level: Level) -> None:
        """Keep a notice standing for as long as it has a message."""
        if not message:
            self._health.clear(key)
        elif message != self._standing.get(key):
            self._health.say(key, message, level, standing=True)
        self._standing[key] = message
