"""One pipeline in a replay. Records flow through it, and its own outputs join them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from mobile_dynamics.bags.reader import Deferred, Unreadable
from mobile_dynamics.pipelines.base import Pipeline, Results
from mobile_dynamics.pipelines.ports import Input, Timing
from mobile_dynamics.pipelines.samples import SECOND, Sample
from mobile_dynamics.pipelines.timeline import LONGEST_PAUSE

_CORRECTIONS = ("time_offset", "frame_override")

Entry = tuple[str, int, Sample | Unreadable | Deferred, bool]
"""The fields of a record, of which the sample may be still undecoded, or unreadable."""


class _Listener(NamedTuple):
    name: str
    is_on_demand: bool
    needs_copy: bool
    """Whether the pipeline corrects the stamps or frames of this input."""


class Stage:
    """`outputs` gives the full name of each declared topic."""

    def __init__(self, pipeline: Pipeline[Any], outputs: Mapping[str, str]) -> None:
        self._pipeline = pipeline
        self._outputs = outputs
        self._period = max(round(pipeline.advance_period * SECOND), 1)
        self._listeners: tuple[dict[str, list[_Listener]], ...] = {}, {}
        """By topic: those of the bag, and those of earlier stages' outputs."""
        self._tick = 0

    def listen(self, port: Input, topic: str, is_output: bool) -> None:
        corrects = any(self._pipeline.values.get(f"{port.name}_{key}") for key in _CORRECTIONS)
        listener = _Listener(port.name, port.timing is Timing.ON_DEMAND, corrects or is_output)
        self._listeners[is_output].setdefault(topic, []).append(listener)

    def run(self, entries: Iterable[Entry], start: int, end: int) -> Iterator[Entry]:
        """The entries, each followed by the outputs that it caused."""
        pipeline, listeners = self._pipeline, self._listeners
        self._skip_to(start)
        now = start
        for entry in entries:
            topic, time, sample, is_output = entry
            if time > self._tick:
                yield from self._pass_time(now, time)
            now = time
            if (takers := listeners[is_output].get(topic)) is None:
                yield entry
                continue
            results: Results = []
            for name, is_on_demand, needs_copy in takers:
                if is_on_demand and not pipeline.needs(name):
                    continue
                if isinstance(sample, Deferred):
                    sample = sample.sample()
                    entry = topic, time, sample, is_output
                if isinstance(sample, Sample):
                    own = _copy(sample) if needs_copy or sample.stamp <= 0 else sample
                    results += pipeline.push(name, own, time)
                else:
                    pipeline.reject(name, sample.reason, time)
            yield entry
            if results:
                yield from self._entries(results, time)
        yield from self._pass_time(now, end + 1)
        yield from self._entries(pipeline.flush(), end)

    def _skip_to(self, time: int) -> None:
        """Place the next tick, on a grid that does not depend on the start."""
        self._tick = time + -time % self._period

    def _pass_time(self, since: int, until: int) -> Iterator[Entry]:
        if until - since > LONGEST_PAUSE:
            self._skip_to(until)
        while (now := self._tick) < until:
            self._tick += self._period
            yield from self._entries(self._pipeline.advance(now), now)

    def _entries(self, results: Results, time: int) -> list[Entry]:
        return [(self._outputs[topic], time, sample, True) for topic, sample in results]


@cache
def _values_of(kind: type[Sample]) -> Callable[[Sample], tuple[Any, ...]]:
    return attrgetter(*(item.name for item in fields(kind)))


def _copy(sample: Sample) -> Sample:
    """A pipeline corrects the stamp and frame of what it gets. `copy.copy` is ten times slower."""
    kind: Any = type(sample)
    copy: Sample = kind(*_values_of(kind)(sample))
    return copy
