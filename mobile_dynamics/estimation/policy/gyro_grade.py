"""Recognising a gyro whose IMU takes out the bias itself."""

import math
from statistics import median

import numpy as np

from mobile_dynamics.estimation.channel import Channel
from mobile_dynamics.estimation.models.gyro_at_rest import GyroAtRest
from mobile_dynamics.estimation.policy.estimate import Estimate

_COMPENSATED = 3e-4
"""rad/s, what such an IMU leaves of a bias."""
_PRECISE = 1e-3
"""rad/s. Known so well, the bias of a raw gyro is seldom mistaken for zero."""
_WELL_KNOWN = 0.4
"""A share of the bias's standard deviation at the start."""
_INTERVAL = 5.0
"""Seconds for which a compensated gyro is taken to stay so."""


class GyroGrade:
    """Gravity tells the bias on two axes, and the wheels on the third.

    If two are known precisely and none can be told from zero, that is no chance: they are zero,
    and a small offset between wheels and gyro is the wheels' fault.
    """

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._channel = Channel("compensated gyro")
        self._trusted_at = -math.inf

    def review(self) -> None:
        estimate = self._estimate
        gyro = estimate.drive.gyro
        if gyro is None or estimate.time < self._trusted_at + _INTERVAL:
            return
        deviations = np.sqrt(estimate.filter.variance(gyro.bias).diagonal())
        is_known = (deviations < _WELL_KNOWN * estimate.tuning.gyro_bias).all()
        is_small = np.abs(estimate.state[gyro.bias]) < np.maximum(2 * deviations, _COMPENSATED)
        is_telling = median(deviations.tolist()) < _PRECISE
        if is_known and is_telling and is_small.all():
            self._trusted_at = estimate.time
            variances = np.full(3, _COMPENSATED**2)
            zero = GyroAtRest(self._channel, 0, np.zeros(3), variances, np.eye(3), gyro.bias)
            estimate.filter.correct(zero)
