"""One stream of measurements: its gate, and the record of how well it agrees with the filter."""

import math
from collections import Counter
from enum import Enum

from mobile_dynamics._core.arrays import Array


class Event(Enum):
    """Something that happened to a channel, which its user should hear of."""

    OUTLIER = "outlier"
    SLIP = "slip"
    """Wheels were rejected for a while."""
    RECOVERED = "recovered"
    """It was rejected for so long that the estimate gave way."""
    OUTVOTED = "outvoted"
    """It was rejected for as long, but another sensor bears the estimate out."""
    STOP_MISSED = "stop missed"
    BIAS_STEP = "bias step"
    WILD_HEIGHT = "wild height"
    TOO_LATE = "too late"
    DISTURBED = "disturbed"


class Channel:
    """Times are the estimator's, in seconds."""

    def __init__(self, name: str, sensor: str = "") -> None:
        self.name = name
        self.sensor = sensor
        self.gate = math.inf
        """In standard deviations."""
        self.recovery_time = math.inf
        self.bridging_time = 0.0
        """For how long after each measurement the IMU carries on, if beyond `aiding_timeout`."""
        self.reset()

    def reset(self) -> None:
        self.count = 0
        self.rejected = 0
        self.rejected_share = 0.0
        """Of about the last twenty."""
        self.events: Counter[Event] = Counter()
        self.accepted_at = -math.inf
        self.rejected_since: float | None = None
        self.tolerance = math.inf
        """About the largest residual that would have passed the gate last time."""
        self._normalised = 0.0
        self._squares = 0.0

    @property
    def is_new(self) -> bool:
        return self.accepted_at == -math.inf

    @property
    def mean_nis(self) -> float:
        """Mean normalised square of those accepted, per axis. Near 1 if the noise is as stated."""
        return self._normalised / max(self.count - self.rejected, 1)

    @property
    def rms(self) -> float:
        """Of the length of the residuals that were accepted."""
        return math.sqrt(self._squares / max(self.count - self.rejected, 1))

    def accept(self, time: float, residual: Array, covariance: Array, distance: float) -> None:
        self.count += 1
        self.rejected_share *= 0.95
        self._normalised += distance**2 / len(residual)
        self._squares += float(residual.dot(residual))
        self.tolerance = min(self.gate, 5.0) * math.sqrt(min(covariance.diagonal().tolist()))
        self.adopt(time)

    def adopt(self, time: float) -> None:
        self.accepted_at = time
        self.rejected_since = None

    def reject(self, time: float) -> None:
        self.count += 1
        self.rejected += 1
        self.rejected_share += 0.05 * (1.0 - self.rejected_share)
        if self.rejected_since is None:
            self.rejected_since = time
