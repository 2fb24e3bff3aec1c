"""Finding where a force leaves its baseline and where it is back, sample by sample."""

from dataclasses import dataclass
from enum import Enum

SECOND = 1_000_000_000

RELEASE_SHARE = 0.1
RELEASE_SIGMAS = 3.0
"""A force is loud above both this share of its pulse's peak and this multiple of the noise."""
SETTLE = 15_000_000
"""Quiet for this long (ns), or a quarter of the pulse, ends it; a shorter lull is between peaks."""
_SETTLE_SAMPLES = 3
_WARM_UP, _WARM_UP_SAMPLES = 20_000_000, 8
_NOISE_TIME = 0.3
_ECHO_SHARE, _ECHO_TIME = 0.15, 0.15
"""What is left of a pulse below the release level dies away, and must not trigger another."""
_LONGEST_GAP = SECOND // 4


class Ending(Enum):
    SETTLED = "settled"
    TOO_LONG = "too long"
    CUT = "cut"


@dataclass(frozen=True)
class Detection:
    """Stamps: the baseline is undisturbed from `since`, and the pulse was judged at `end`."""

    since: int
    trigger: int
    last_loud: int
    end: int
    ending: Ending


class PulseDetector:
    """Tracks level, slope and noise of the force. Plain floats, because `add` runs at kHz.

    The baseline follows whatever is slower than `max_duration`: bias drift, and the weight and
    inertia of a tool in ordinary motion. It is frozen during a pulse.
    """

    def __init__(self, max_duration: float, sigmas: float, min_peak: float, noise: float) -> None:
        self._bandwidth = 2 / max_duration
        self._max_duration = round(max_duration * SECOND)
        self.tune(sigmas, min_peak, noise)
        self.restart()

    def tune(self, sigmas: float, min_peak: float, noise: float) -> None:
        # Forces are compared squared.
        self._factor = sigmas**2
        self._floor = max(min_peak, sigmas * noise) ** 2
        self._least_variance = noise**2

    def restart(self) -> None:
        """Learn the baseline anew. A pulse that is under way is forgotten."""
        self.trigger: int | None = None
        """The stamp at which the pulse that is under way crossed the threshold."""
        self._count = self._stamp = self._since = 0
        self._line = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        self._variance = self._echo = 0.0
        self._older = self._newer = (0, self._line)
        self._peak = 0.0
        self._last_loud = self._quiet_samples = 0

    @property
    def noise(self) -> float | None:
        """The RMS length of the force's deviation from the baseline, in N."""
        return self._variance**0.5 if self._count >= _WARM_UP_SAMPLES else None

    def add(self, stamp: int, x: float, y: float, z: float) -> Detection | None:
        """Take a force with a stamp no older than the last. Returns a pulse when it has ended."""
        elapsed = stamp - self._stamp
        if not self._count or elapsed > _LONGEST_GAP:
            cut = self.cut()
            self._count, self._since = 1, stamp
            self._rebase(stamp, (x, y, z, 0.0, 0.0, 0.0))
            return cut
        if self.trigger is not None:
            return self._follow(self.trigger, stamp, x, y, z)

        dt = elapsed / SECOND
        lx, ly, lz, sx, sy, sz = self._line
        lx, ly, lz = lx + sx * dt, ly + sy * dt, lz + sz * dt
        rx, ry, rz = x - lx, y - ly, z - lz
        square = rx * rx + ry * ry + rz * rz
        count, variance = self._count, self._variance
        if count >= _WARM_UP_SAMPLES and stamp - self._since >= _WARM_UP or self._echo:
            threshold = max(self._factor * variance, self._floor, self._echo)
            if square > threshold:
                self.trigger = self._last_loud = self._stamp = stamp
                self._peak, self._quiet_samples = square, 0
                return None
            # The foot of a pulse must not raise the threshold as fast as it rises itself.
            square = min(square, threshold / 4)
            self._echo /= 1 + 2 * dt / _ECHO_TIME

        # A critically damped alpha-beta filter, which starts as a running mean.
        keep = 1 / (1 + self._bandwidth * dt)
        a, b = max(1 - keep * keep, 1 / (count + 1)), (self._bandwidth * keep) ** 2 * dt
        self._line = lx + a * rx, ly + a * ry, lz + a * rz, sx + b * rx, sy + b * ry, sz + b * rz
        self._variance += (square - variance) * max(dt / (dt + _NOISE_TIME), 1 / count)
        self._count, self._stamp = count + 1, stamp
        if stamp - self._newer[0] > self._max_duration // 8:
            self._older, self._newer = self._newer, (stamp, self._line)
        return None

    def cut(self) -> Detection | None:
        """The samples have stopped: give up the pulse that is under way, and start over."""
        found = None if self.trigger is None else self._detection(self.trigger, Ending.CUT)
        self.restart()
        return found

    def _follow(self, trigger: int, stamp: int, x: float, y: float, z: float) -> Detection | None:
        # The older line has not seen the foot of the pulse.
        since, (lx, ly, lz, sx, sy, sz) = self._older
        dt = (stamp - since) / SECOND
        square = (x - lx - sx * dt) ** 2 + (y - ly - sy * dt) ** 2 + (z - lz - sz * dt) ** 2
        self._peak, self._stamp = max(self._peak, square), stamp
        noise = RELEASE_SIGMAS**2 * max(self._variance, self._least_variance)
        if square > max(RELEASE_SHARE**2 * self._peak, noise):
            self._last_loud, self._quiet_samples = stamp, 0
            if stamp - trigger <= self._max_duration:
                return None
            found = self._detection(trigger, Ending.TOO_LONG)
            self.restart()
            return found

        self._quiet_samples += 1
        quiet = stamp - self._last_loud
        settle = max(SETTLE, (self._last_loud - trigger) // 4)
        if quiet < settle or self._quiet_samples < _SETTLE_SAMPLES:
            return None
        found = self._detection(trigger, Ending.SETTLED)
        self.trigger, self._since = None, stamp - 2 * quiet // 3
        self._echo = _ECHO_SHARE**2 * self._peak
        self._rebase(stamp, (x, y, z, sx, sy, sz))
        return found

    def _rebase(self, stamp: int, line: tuple[float, float, float, float, float, float]) -> None:
        self._stamp, self._line = stamp, line
        self._older = self._newer = (stamp, line)

    def _detection(self, trigger: int, ending: Ending) -> Detection:
        return Detection(self._since, trigger, self._last_loud, self._stamp, ending)
