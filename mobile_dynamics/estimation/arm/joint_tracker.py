"""Joint states merged by name, from messages of any order, rate and completeness."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from mobile_dynamics._core.arrays import Array, Values
from mobile_dynamics.estimation.arm.joint_track import SECOND, JointTrack, Step, low_pass
from mobile_dynamics.estimation.joints.witness import LARGEST

_FAST = 0.009
"""Seconds. Messages that come faster are handed to the joints' tracks several at a time."""
_MOST_WAITING = 100


@dataclass(slots=True)
class JointMotion:
    position: Array
    velocity: Array
    acceleration: Array


@dataclass(frozen=True)
class JointHistory:
    """One joint's samples, unwrapped. The velocity is NaN where the message had none."""

    stamps: NDArray[np.int64]
    position: Array
    velocity: Array


class JointTracker:
    """Follows the joints in `names`, and ignores all others.

    A joint is stale after `timeout` seconds or three of its own periods, whichever is longer.
    Accelerations are causal, low-passed at `cutoff` Hz. Samples are kept for `history` seconds.
    """

    def __init__(
        self,
        names: Iterable[str],
        continuous: Collection[str] = (),
        timeout: float = 0.25,
        cutoff: float = 10.0,
        history: float = 0.5,
    ) -> None:
        self._names, self._continuous = tuple(names), continuous
        self._tuning = timeout, cutoff, history
        self.reset()

    def reset(self) -> None:
        self._tracks = {
            name: JointTrack(name in self._continuous, *self._tuning) for name in self._names
        }
        self._stamp = 0
        self._handed_over = 0
        """The stamps of the last message, and of the last that the tracks have had."""
        self._last_names: Sequence[str] = ()
        self._steps: list[Step] = []
        self._rows: list[tuple[float, ...]] = []
        """Of the messages in between: the positions, and then the velocities."""

    def fault(
        self, names: Sequence[str], position: Values, velocity: Values, needed: Collection[str]
    ) -> str | None:
        """Why a message must be dropped. A bad value of a joint that is not `needed` is skipped.

        With no `needed`, each joint is needed from its first good value on.
        """
        if len(position) not in (0, len(names)) or len(velocity) not in (0, len(names)):
            return "names and values differ in number"
        if len(position) and math.hypot(*position, *velocity) < LARGEST:
            return None
        followed = [name for name in names if name in self._tracks]
        bad = [
            name
            for name, q, v in zip(names, _or_nan(position), _or_nan(velocity), strict=False)
            if name in self._tracks and (not abs(q) < LARGEST or abs(v) >= LARGEST)
        ]
        needed = needed or [name for name in bad if self._current()[name].samples]
        if bad and (len(bad) == len(followed) or any(name in needed for name in bad)):
            return "not finite" if len(position) else "no positions"
        return None

    def update(self, stamp: int, names: Sequence[str], position: Values, velocity: Values) -> None:
        """Take one message. Where `velocity` is empty or NaN, positions are differenced."""
        timeout, cutoff, _ = self._tuning
        dt = (stamp - self._stamp) / SECOND
        row = (*position, *velocity)
        if (
            0 < dt < _FAST
            and dt < timeout
            and names == self._last_names
            and len(row) == 2 * len(names) == 2 * len(position)
            and math.hypot(*row) < LARGEST
            and len(self._rows) < _MOST_WAITING
        ):
            self._steps.append((stamp, dt, *low_pass(cutoff, dt)))
            self._rows.append(row)
        else:
            tracks = self._current()
            for name, q, v in zip(names, position, _or_nan(velocity), strict=False):
                if name in tracks and abs(q) < LARGEST and not abs(v) >= LARGEST:
                    tracks[name].add(stamp, q, v)
            self._last_names = names if len(set(names)) == len(names) else ()
            self._handed_over = stamp
        self._stamp = stamp

    def unavailable(self, names: Iterable[str], stamp: int) -> dict[str, str]:
        """Those joints whose motion is not known at `stamp`, each with the reason."""
        tracks = self._current()
        return {name: why for name in names if (why := tracks[name].trouble(stamp))}

    def state(self, names: Iterable[str], stamp: int) -> JointMotion:
        """Interpolated or extrapolated to `stamp`. An unavailable joint is taken to be at rest."""
        tracks = self._current()
        rows = np.array([tracks[name].at(stamp) for name in names]).reshape(-1, 3)
        columns = rows.T.copy()
        return JointMotion(columns[0], columns[1], columns[2])

    def history(self, name: str, start: int, end: int) -> JointHistory:
        """The samples with stamps from `start` to `end`, as far as they are still kept."""
        kept = [sample for sample in self._current()[name].samples if start <= sample[0] <= end]
        return JointHistory(
            np.array([sample[0] for sample in kept], dtype=np.int64),
            np.array([sample[1] for sample in kept]),
            np.array([sample[2] if sample[4] else math.nan for sample in kept]),
        )

    def _current(self) -> dict[str, JointTrack]:
        """The tracks, once they have had the messages that wait."""
        if steps := self._steps:
            columns = list(zip(*self._rows, strict=True))
            names = self._last_names
            joints = zip(names, columns, columns[len(names) :], strict=False)
            for name, positions, velocities in joints:
                if (track := self._tracks.get(name)) is None:
                    continue
                start, stamp = 0, self._handed_over
                while start < len(steps) and not track.is_running_at(stamp):
                    stamp = steps[start][0]
                    track.add(stamp, positions[start], velocities[start])
                    start += 1
                if start < len(steps):
                    track.extend(steps[start:], positions[start:], velocities[start:])
            self._steps, self._rows = [], []
            self._handed_over = self._stamp
        return self._tracks


def _or_nan(values: Values) -> Iterable[float]:
    return values if len(values) else repeat(math.nan)
