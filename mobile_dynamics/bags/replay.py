"""Running the pipelines on a bag, as their nodes would have run on the robot."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

from mobile_dynamics._core.files import located
from mobile_dynamics.bags._stage import Entry, Stage
from mobile_dynamics.bags.reader import Bag, Unreadable
from mobile_dynamics.errors import BagError, InputError
from mobile_dynamics.messages import DECODERS
from mobile_dynamics.pipelines.base import Pipeline
from mobile_dynamics.pipelines.catalog import pipeline_type
from mobile_dynamics.pipelines.parameter_file import ParameterFile
from mobile_dynamics.pipelines.ports import Input, Output, Timing, resolve_topic
from mobile_dynamics.pipelines.samples import SECOND, Sample
from mobile_dynamics.pipelines.timeline import LONGEST_PAUSE

_PROGRESS_EVERY = 2000


class Record(NamedTuple):
    """A message from the bag or a pipeline's output, with the receive time at which it appeared."""

    topic: str
    time: int
    sample: Sample
    is_output: bool


_record = partial(tuple.__new__, Record)  # Skips a Python call for each message.


class Replay:
    """The pipelines that a parameter file names, connected to a bag and to each other.

    `start` and `end` are seconds into the bag. `extra_topics` are read and passed on as records
    although no pipeline listens to them. `urdf` takes the place of every `urdf_file`.
    """

    def __init__(
        self,
        bag: Bag,
        parameters: ParameterFile,
        urdf: str | Path | None = None,
        start: float | None = None,
        end: float | None = None,
        extra_topics: Iterable[str] = (),
    ) -> None:
        self._bag, self._parameters, self._window = bag, parameters, (start, end)
        self.pipelines: dict[str, Pipeline[Any]] = {}
        self.outputs: dict[str, Output] = {}
        """The declaration of each output, by its full topic name."""
        self.sources: dict[str, dict[str, str]] = {}
        """For each pipeline, the full topic name of each input that is fed."""
        self._stages: list[Stage] = []
        self._latched: set[str] = set()
        self._always_read: list[str] = []
        self._on_demand: list[str] = []
        """Topics of the bag. The second kind is decoded only while a pipeline needs it."""
        self._warnings: list[str] = []
        self._has_run = False

        for name, values in parameters.sections.items():
            self._add(
                _build(name, self._without_clock_offsets(name, values), parameters.folder, urdf)
            )
        self._extra = [bag.require(topic, DECODERS, "cannot decode").name for topic in extra_topics]
        self.start, self.end = bag.window(start, end)

    @property
    def warnings(self) -> list[str]:
        """What there is to say about the parameter file, the bag and their fit."""
        return [*self._parameters.warnings, *self._bag.warnings, *self._warnings]

    def output_topic(self, pipeline: str, topic: str) -> str:
        """The full name of a declared topic such as `~/odom`."""
        return resolve_topic(topic, pipeline, self._parameters.namespace)

    def run(
        self, progress: Callable[[float], None] | None = None, read_ahead: int = 0
    ) -> Iterator[Record]:
        """Each input, followed by the outputs that it caused. `progress` gets the fraction done.

        With `read_ahead`, each pipeline works on so many records in a row. Some thousands save a
        tenth of the time, but the pipelines' state is then ahead of the record in hand.
        """
        if self._has_run:
            raise BagError("a replay runs only once; make a new one")
        self._has_run = True
        always = [*self._always_read, *self._extra]
        deferred = set(self._on_demand).difference(always)
        messages = self._bag.stream([*always, *deferred], *self._window, self._latched, deferred)
        entries: Iterator[Entry] = map(add, messages, repeat((False,)))
        for stage in self._stages:
            entries = stage.run(entries, self.start, self.end)
            if read_ahead > 0:
                entries = _in_turns(entries, read_ahead)
        for index, entry in enumerate(entries):
            if progress and not index % _PROGRESS_EVERY:
                progress((entry[1] - self.start) / max(self.end - self.start, 1))
            if isinstance(entry[2], Sample):
                yield _record(entry)
            elif isinstance(entry[2], Unreadable):
                self._warn_of_unreadable(entry[0])
        if progress:
            progress(1.0)

    def _without_clock_offsets(self, name: str, values: dict[str, Any]) -> dict[str, Any]:
        """Drop each offset that bridges a simulator's clock and the recorder's: that is done."""
        lead = abs(self._bag.clock_lead or 0)
        kept = dict(values)
        for key, value in values.items():
            is_offset = key.endswith("_time_offset") and isinstance(value, int | float)
            if is_offset and lead > LONGEST_PAUSE and abs(value) * SECOND > lead / 2:
                port = key.removesuffix("_time_offset")
                if not self._is_on_recorders_clock(name, values, port):
                    del kept[key]
                    self._warnings.append(
                        f"{name}: {key} is ignored, as the bag's /clock is followed"
                    )
        return kept

    def _is_on_recorders_clock(self, name: str, values: dict[str, Any], port: str) -> bool:
        """Whether an input's stamps are far from the simulated time at which they came."""
        defaults = {item.name: item.default for item in pipeline_type(name).parameters(values)}
        topic = self.output_topic(name, str({**defaults, **values}.get(f"{port}_topic") or port))
        messages = self._bag.samples([topic]) if self._bag.can_decode(topic) else ()
        for _, time, sample in messages:
            if isinstance(sample, Sample):
                return sample.stamp > 0 and abs(sample.stamp - time) > LONGEST_PAUSE
        return False

    def _add(self, pipeline: Pipeline[Any]) -> None:
        ports = {port.name: port for port in pipeline.inputs if port.name in pipeline.topics}
        topics = {name: self.output_topic(pipeline.name, pipeline.topics[name]) for name in ports}
        absent = [name for name in ports if not self._offers(topics[name], ports[name])]
        # What is required can depend on what else there is, so the rest is taken away first.
        for name in absent:
            if f"{name}_topic" not in pipeline.given and name not in pipeline.required_inputs():
                self._leave_out(pipeline, ports[name], topics[name])
        fed = any(ports[name].timed for name in pipeline.topics)
        for name in absent:
            if name in pipeline.topics or name in pipeline.required_inputs() or not fed:
                self._refuse(pipeline, ports[name], topics[name])

        self.pipelines[pipeline.name] = pipeline
        self.sources[pipeline.name] = {name: topics[name] for name in pipeline.topics}
        names = {
            item.topic: self.output_topic(pipeline.name, item.topic) for item in pipeline.outputs
        }
        self._stages.append(stage := Stage(pipeline, names))
        for name, topic in self.sources[pipeline.name].items():
            port = ports[name]
            is_ours = self._is_ours(topic, port)
            stage.listen(port, topic, is_ours)
            if port.timing is Timing.LATCHED:
                self._latched.add(topic)
            if port.timing is Timing.ON_DEMAND:
                self._on_demand.append(topic)
            elif not is_ours:
                self._always_read.append(topic)
        self.outputs |= {names[output.topic]: output for output in pipeline.outputs}

    def _is_ours(self, topic: str, port: Input) -> bool:
        """Whether an input is fed by an earlier pipeline. Our `/tf` must not hide the bag's."""
        return topic in self.outputs and port.timing is not Timing.ON_DEMAND

    def _offers(self, topic: str, port: Input) -> bool:
        """Whether an earlier pipeline, or else the bag, has what the input takes."""
        if self._is_ours(topic, port):
            return self.outputs[topic].type in port.types
        found = self._bag.topics.get(topic)
        return found is not None and found.count > 0 and found.type in port.types

    def _leave_out(self, pipeline: Pipeline[Any], port: Input, topic: str) -> None:
        pipeline.leave_out(port.name)
        values = pipeline.values
        has_tool_motion = values.get("urdf_file") or values.get("tool_odom_topic")
        if port.name == "robot_description" and values.get("tool_frame_id") and not has_tool_motion:
            self._warnings.append(
                f"{pipeline.name}: tool_frame_id is set, but the bag has no URDF; pass --urdf"
            )
        found = self._bag.topics.get(topic)
        if found and found.count and port.timing is not Timing.ON_DEMAND:
            self._warnings.append(
                f"{pipeline.name}: {topic} is a {found.type}, which {port.name}_topic does not "
                "take; running without it"
            )

    def _refuse(self, pipeline: Pipeline[Any], port: Input, topic: str) -> None:
        purpose = f"{port.name}_topic of {pipeline.name}"
        if port.name == "robot_description":
            purpose = f"{pipeline.name} needs a URDF from --urdf, urdf_file or the bag"
        if self._is_ours(topic, port):
            wanted = " or ".join(port.types)
            raise BagError(f"{purpose}: {topic} is a {self.outputs[topic].type}, not a {wanted}")
        self._bag.require(topic, port.types, purpose)

    def _warn_of_unreadable(self, topic: str) -> None:
        """The pipelines count those of their own inputs."""
        warning = f"{topic} has messages that cannot be decoded; they are left out"
        if topic in self._extra and warning not in self._warnings:
            self._warnings.append(warning)


def _in_turns(entries: Iterator[Entry], count: int) -> Iterator[Entry]:
    """Work that is done in a row finds its code and data in the processor's caches."""
    return chain.from_iterable(iter(lambda: list(islice(entries, count)), []))


def _build(
    name: str, values: dict[str, Any], folder: Path, urdf: str | Path | None
) -> Pipeline[Any]:
    kind = pipeline_type(name)
    values = {
        key: located(value, folder) if key.endswith("_file") and isinstance(value, str) else value
        for key, value in values.items()
    }
    if urdf is not None and any(item.name == "urdf_file" for item in kind.parameters()):
        values["urdf_file"] = str(urdf)
    try:
        return kind(values)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
