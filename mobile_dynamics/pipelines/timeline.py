"""The one time policy: which samples are believed, and in which order they are used.

The order of delivery follows from stamps and from the order of arrival. Arrival times only tell a
pause from a jump, and a backlog from a silent input, so a live run and a replay agree.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from mobile_dynamics.pipelines.health import Health, InputHealth
from mobile_dynamics.pipelines.ports import Input, Timing
from mobile_dynamics.pipelines.samples import SECOND, UNSTAMPED, Joints, Sample

JUMP = SECOND
LONGEST_PAUSE = 3600 * SECOND
"""A longer time without a message is taken for a leap of the clock."""
STALL = SECOND // 4
MAX_WAITING = 10_000
CLOCK_MISMATCH = 2 * SECOND
SKEW = SECOND // 10
_NO_STAMP = (0, UNSTAMPED)
_LAG_RECOVERY = 20
"""An input that stays later than it was becomes usual again after this many times the delay."""


@dataclass(slots=True)
class _Stream:
    """What is known of one input's stamps since the last restart."""

    name: str
    rank: int
    offset: int
    periodic: bool
    fused: bool
    record: InputHealth
    newest: int | None = None
    arrival: int = 0
    period: int = 0
    """A lower envelope of the intervals, so that jitter never brings a sample before it is due."""
    due: int = 0
    """Just before the stamp that it is expected to send next."""
    joints: tuple[str, ...] = ()
    joints_stamp: int | None = None
    """The names and stamp of the last JointState, which `newest_by_joint` may not have yet."""
    newest_by_joint: dict[str, int] = field(default_factory=dict)
    held: tuple[int, Sample, int] | None = None
    least_lag: int | None = None
    first_lag: int | None = None
    """The least arrival less stamp: since the last check of the clocks, and before the first."""
    usual_lag: int | None = None
    """A lower envelope of arrival less stamp."""
    is_backlogged: bool = False
    """Whether the newest sample came much later than this input's samples usually do."""


class Timeline:
    """Takes samples as they arrive, and calls `deliver` for those that it believes.

    `restart` is called when time has gone back for good, as in a looping bag.
    """

    def __init__(
        self,
        inputs: list[Input],
        offsets: dict[str, int],
        window: int,
        health: Health,
        deliver: Callable[[str, Sample], None],
        restart: Callable[[], None],
    ) -> None:
        self._inputs, self._offsets, self._window = inputs, offsets, window
        self._health, self._deliver, self._restart = health, deliver, restart
        self._serial = count()
        self.reset()

    def reset(self) -> None:
        records = self._health.inputs
        self._streams = {
            p.name: _Stream(
                p.name,
                rank,
                self._offsets[p.name],
                p.periodic,
                p.timing is Timing.FUSED,
                records[p.name],
            )
            for rank, p in enumerate(self._inputs)
        }
        self._fused: list[_Stream] = []
        """Those that have been heard."""
        self._waiting: list[tuple[int, int, int, _Stream, Sample]] = []
        self._newest_fused = 0
        self._last_fused_arrival = 0
        self._lag = 0
        self._last_advance = 0

    def stamp_at(self, now: int) -> int:
        """The stamp that a sample arriving at `now` would carry, going by the last one."""
        return now - self._lag

    def push(self, name: str, sample: Sample, arrival: int) -> None:
        """Judge one sample. Its stamp is replaced by the corrected one."""
        stream = self._streams[name]
        if stream.newest is not None and stream.held is None and sample.stamp > 0:
            stamp = sample.stamp + stream.offset if stream.offset else sample.stamp
            step = stamp - stream.newest
            has_other_joints = isinstance(sample, Joints) and sample.names != stream.joints
            if 0 < step <= JUMP and not has_other_joints:
                sample.stamp = stream.joints_stamp = stamp
                self._note_newest(stream, stamp, arrival, step)
                self._pass_on(stream, sample, arrival)
                return
        self._judge(name, sample, arrival)

    def advance(self, now: int) -> None:
        """Release what has waited in vain."""
        patience = max(STALL, self._window)
        was_stalled = now - self._last_advance > patience  # Then the inputs are still queued.
        self._last_advance = now
        if self._waiting and not was_stalled and abs(now - self._last_fused_arrival) > patience:
            self._release_all()

    def flush(self) -> None:
        self._release_all()
        for stream in self._streams.values():
            if stream.held is not None:
                self._drop_held(stream)

    def check_clocks(self) -> None:
        """Compare each input's stamps with the clock and with the others, since the last call."""
        lags = {}
        for name, stream in self._streams.items():
            lag, stream.least_lag = stream.least_lag, None
            if lag is None:
                continue
            if stream.first_lag is None:
                stream.first_lag = lag
            if stream.periodic:
                lags[name] = lag
            if abs(lag) > CLOCK_MISMATCH:
                clock = stream.arrival / SECOND
                message = _lateness(stream, lag, lag) or (
                    f"{name}: stamped {clock - lag / SECOND:.1f} s while the clock reads "
                    f"{clock:.1f} s; check use_sim_time, or set {name}_time_offset"
                )
                self._health.say(f"{name}: clock", message)
        if lags:
            undue = {
                p.name: lags[p.name] - p.latency * SECOND for p in self._inputs if p.name in lags
            }
            ahead = min(lags, key=lags.__getitem__)
            behind = max(undue, key=undue.__getitem__)
            skew = lags[behind] - lags[ahead]
            if undue[behind] - lags[ahead] > SKEW:
                message = _lateness(self._streams[behind], lags[behind], skew) or (
                    f"the stamps of {ahead} run {skew / SECOND:.2f} s ahead of those of {behind}; "
                    f"if a clock is off, set {ahead}_time_offset or {behind}_time_offset"
                )
                self._health.say("skew", message)

    def _judge(self, name: str, sample: Sample, arrival: int) -> None:
        """A sample that does not simply follow on from the last."""
        if by_arrival := sample.stamp in _NO_STAMP:
            if sample.stamp == 0:
                message = f"{name}: stamps are 0; using arrival times"
                self._health.say(f"{name}: zero stamp", message)
            sample.stamp = arrival
        stream = self._streams[name]
        if stream.offset:
            sample.stamp += stream.offset

        if stream.held is not None:
            _, held, held_arrival = stream.held
            step = sample.stamp - held.stamp
            if 0 < step <= JUMP or _is_pause(step, arrival - held_arrival):
                self._confirm(stream)
                stream = self._streams[name]
            else:
                self._drop_held(stream)
        if stream.newest is not None:
            step = sample.stamp - stream.newest
            if abs(step) > JUMP and not _is_pause(step, arrival - stream.arrival):
                stream.held = (next(self._serial), sample, arrival)
                if by_arrival:  # The host's own clock jumped, which needs no second witness.
                    self._confirm(stream)
                return
        self._admit(stream, sample, arrival, by_arrival)

    def _drop_held(self, stream: _Stream) -> None:
        stream.held = None
        self._health.drop(stream.name, "stamp jumped", "the next stamp did not confirm it")

    def _confirm(self, stream: _Stream) -> None:
        assert stream.held is not None and stream.newest is not None
        _, sample, arrival = stream.held
        step = sample.stamp - stream.newest
        if step > 0:
            stream.held = None
            self._admit(stream, sample, arrival, False)
            return
        self._health.say(
            "time went back", f"time went back by {-step / SECOND:.1f} s; starting over"
        )
        # What the other inputs hold belongs to the new pass too.
        held = sorted((s.held, name) for name, s in self._streams.items() if s.held is not None)
        self._release_all()
        self._restart()
        self.reset()
        for (_, sample, arrival), name in held:
            self._admit(self._streams[name], sample, arrival, False)

    def _admit(self, stream: _Stream, sample: Sample, arrival: int, by_arrival: bool) -> None:
        name, stamp, newest = stream.name, sample.stamp, stream.newest
        previous, joints = newest, sample.names if isinstance(sample, Joints) else None
        if joints is not None:
            same = joints == stream.joints
            previous = stream.joints_stamp if same else _newest_of_joints(stream, joints)
        if previous is not None and stamp <= previous:
            if stamp < previous:
                detail = f"{(previous - stamp) / 1e6:.3g} ms older than the one before"
                self._health.drop(name, "out of order", detail)
                return
            if stream.periodic and not by_arrival:
                self._health.drop(name, "repeated stamp")
                return
        if joints is not None:
            stream.joints, stream.joints_stamp = joints, stamp

        if newest is None and stream.fused:
            self._fused.append(stream)
        if newest is None or stamp >= newest:
            self._note_newest(stream, stamp, arrival, None if newest is None else stamp - newest)
        self._pass_on(stream, sample, arrival)

    def _note_newest(self, stream: _Stream, stamp: int, arrival: int, interval: int | None) -> None:
        if interval is not None and interval != stream.period and stream.periodic:
            self._note_interval(stream, interval)
        self._lag = lag = arrival - stamp
        if arrival:  # Simulated time reads 0 until the first message on /clock.
            if stream.fused:
                self._note_lag(stream, lag, arrival)
            if stream.least_lag is None or lag < stream.least_lag:
                stream.least_lag = lag
        stream.newest = stamp
        stream.arrival = arrival
        if stream.fused:
            stream.due = stamp + stream.period * 15 // 16

    def _pass_on(self, stream: _Stream, sample: Sample, arrival: int) -> None:
        if stream.fused:
            stamp = sample.stamp
            self._last_fused_arrival = arrival
            if stamp > self._newest_fused:
                self._newest_fused = stamp
            if self._waiting or self._must_wait(stream, stamp):
                entry = stamp, stream.rank, next(self._serial), stream, sample
                heapq.heappush(self._waiting, entry)
                self._release_due()
                return
        self._deliver(stream.name, sample)

    def _note_lag(self, stream: _Stream, lag: int, arrival: int) -> None:
        usual = stream.usual_lag
        if usual is None or lag <= usual:
            stream.usual_lag, stream.is_backlogged = lag, False
            return
        elapsed = min(abs(arrival - stream.arrival), 2 * stream.period)
        stream.usual_lag = min(lag, usual + elapsed // _LAG_RECOVERY)
        stream.is_backlogged = lag - stream.usual_lag > self._window // 2

    def _note_interval(self, stream: _Stream, interval: int) -> None:
        if interval > stream.record.longest_gap:
            stream.record.longest_gap = interval
        if interval > JUMP and interval > 3 * stream.period:
            message = f"{stream.name}: a gap of {interval / SECOND:.3g} s in the stamps"
            self._health.say(f"{stream.name}: gap", message)
        ceiling = stream.period * 9 // 8
        stream.period = ceiling if 0 < ceiling < interval else interval

    def _release_due(self) -> None:
        waiting = self._waiting
        while waiting:
            stamp, _, _, stream, sample = waiting[0]
            if len(waiting) < MAX_WAITING and self._must_wait(stream, stamp):
                return
            heapq.heappop(waiting)
            self._deliver(stream.name, sample)

    def _must_wait(self, own: _Stream, stamp: int) -> bool:
        """Whether another input is due to send an earlier stamp."""
        for other in self._fused:
            if other.due < stamp and other is not own and self._is_worth_waiting(other, stamp, own):
                return True
        return False

    def _is_worth_waiting(self, due: _Stream, stamp: int, own: _Stream) -> bool:
        """Whether a sample of the input `own` should wait for an earlier one of the input `due`.

        After a stall, DDS or a recorder may hand over one message of each topic in turn, so a slow
        input overtakes a fast one by far more than the window. It then waits for the other.
        """
        assert due.newest is not None
        if self._newest_fused < min(due.newest + due.period, stamp) + self._window:
            return True
        if due.is_backlogged and self._last_fused_arrival - due.arrival < self._window:
            return True
        # The first sample after the stall: both were last heard before it.
        is_first = own.is_backlogged and own.newest == stamp
        return is_first and stamp - due.newest <= own.period + 2 * due.period

    def _release_all(self) -> None:
        while self._waiting:
            *_, stream, sample = heapq.heappop(self._waiting)
            self._deliver(stream.name, sample)


def _lateness(stream: _Stream, lag: int, excess: int) -> str:
    """What to say if most of an `excess` in the lag has built up since the start, else nothing."""
    assert stream.first_lag is not None
    if not 0 < excess / 2 < lag - stream.first_lag:
        return ""
    return (
        f"{stream.name}: its messages come {(lag - stream.first_lag) / SECOND:.2f} s later than at "
        "first; its publisher, the network or this node is overloaded, or its clock is drifting"
    )


def _is_pause(step: int, elapsed: int) -> bool:
    """Whether a step in the stamps is one that the clock saw too."""
    return 0 < step < LONGEST_PAUSE and abs(step - elapsed) <= JUMP


def _newest_of_joints(stream: _Stream, names: tuple[str, ...]) -> int | None:
    """The newest stamp of any of these joints, for a message that names others than the last."""
    known = stream.newest_by_joint
    if len(known) > MAX_WAITING:
        known.clear()
    if stream.joints_stamp is not None:
        known.update(dict.fromkeys(stream.joints, stream.joints_stamp))
    return max([known[joint] for joint in names if joint in known], default=None)
