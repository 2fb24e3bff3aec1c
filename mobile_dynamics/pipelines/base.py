"""What all pipelines share, and all that a host needs to know of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Generic, TypeVar

from mobile_dynamics.errors import MobileDynamicsError, ParameterError, one_line
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.parameters import Parameter, declared, describe_unknown, parameter
from mobile_dynamics.pipelines.ports import Input, Output, Timing
from mobile_dynamics.pipelines.samples import SECOND, Odometry, Sample
from mobile_dynamics.pipelines.timeline import Timeline

Results = list[tuple[str, Sample]]
"""Outputs in the order that they were made, each with its declared topic."""

SILENCE = 2 * SECOND
_HOST_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_FORMAT_VERSION = Parameter(
    "format_version", int, 1, "The version of the parameter format.", choices=(1,)
)
BEST_EFFORT = Parameter(
    "best_effort_inputs",
    bool,
    False,
    "Do not wait for lost messages to be sent again. Set it when the inputs cross a lossy "
    "network, where waiting stalls a topic for seconds.",
)
BATCH_INPUTS = Parameter(
    "batch_inputs",
    bool,
    True,
    "Take messages in batches, which saves CPU. Turn it off to have each output as early as "
    "possible. The results are the same.",
)
_REORDER_WINDOW = Parameter(
    "reorder_window",
    float,
    0.05,
    "The longest that a sample waits for an earlier one that is due from another sensor.",
    "s",
    minimum=0.0,
    maximum=1.0,
)


@dataclass(frozen=True)
class Settings:
    """Base of each pipeline's parameters, whose fields are declared with `parameter`."""


@dataclass(frozen=True)
class UrdfSettings(Settings):
    urdf_file: str = parameter(
        "", "A URDF or xacro file; when empty, the `robot_description` topic is used."
    )


SettingsT = TypeVar("SettingsT", bound=Settings)


class Pipeline(ABC, Generic[SettingsT]):
    """Samples in, results out. Once built, it reads no clock and does no I/O.

    A host calls `push` for each message, `advance` every `advance_period` and `flush` at the end.
    A subclass declares the class attributes, and fills in the methods that start with `_on`.
    """

    name: ClassVar[str]
    settings_type: type[SettingsT]
    inputs: tuple[Input, ...]
    """On the class, those that it always has; on an instance, those that `inputs_for` gives."""
    outputs: ClassVar[tuple[Output, ...]]
    services: ClassVar[Mapping[str, str]] = {"reset": "Forget the state and start over."}
    """Each is a method without arguments, which returns a message or raises the root error."""
    aliases: ClassVar[Mapping[str, str]] = {}
    """Keys that users bring from other packages, with the parameter that they mean here."""

    advance_period: float = 0.05
    batch_period: float = 0.0
    """Seconds for which a live host may leave messages waiting, to take them in one batch."""
    is_paced: ClassVar[bool] = False
    """Whether outputs come once a `batch_period`, so that a batch should end just as one is due."""

    def __init__(self, values: Mapping[str, object]) -> None:
        self.inputs = self.inputs_for(values)
        self.declared = {item.name: item for item in self.parameters(values)}
        """Every parameter that this pipeline takes."""
        self.health = Health([port.name for port in self.inputs])
        self.values = self._parse(values)
        """Every parameter's value, defaults included."""
        self.given = frozenset(values)
        self.settings: SettingsT = self.settings_type(
            **{item.name: self.values[item.name] for item in fields(self.settings_type)}
        )
        self.topics: dict[str, str] = {
            port.name: topic for port in self.inputs if (topic := self.values[f"{port.name}_topic"])
        }
        """The topic of each input that is on."""
        if self.values.get("urdf_file"):
            self.topics.pop("robot_description", None)
        self.wanted = {output.topic for output in self.outputs}
        """The outputs that somebody takes. The others need not be computed."""
        self._explanations: dict[str, Callable[[], str]] = {}

        timed = [port for port in self.inputs if port.timed]
        self._timeline = Timeline(
            timed,
            {p.name: round(self.values[f"{p.name}_time_offset"] * SECOND) for p in timed},
            round(self.values.get(_REORDER_WINDOW.name, 0.0) * SECOND),
            self.health,
            self._deliver,
            self._start_over,
        )
        self._timed = {port.name for port in timed}
        self._frames = {p.name: self.values.get(f"{p.name}_frame_override") for p in self.inputs}
        self._results: Results = []
        self._sink: Callable[[Results], None] | None = None
        self._listening_since: int | None = None
        self._last_check = 0

    @classmethod
    def inputs_for(cls, values: Mapping[str, object]) -> tuple[Input, ...]:
        """The inputs, with any that the given parameter values add."""
        return cls.inputs

    @classmethod
    def parameters(cls, values: Mapping[str, object] | None = None) -> list[Parameter]:
        """The parameters, with any that the given values add."""
        found = declared(cls.settings_type)
        for port in cls.inputs_for(values or {}):
            found += port.parameters()
        if any(port.timing is Timing.FUSED for port in cls.inputs):
            found.append(_REORDER_WINDOW)
        if cls.batch_period or cls.is_paced:
            found.append(BATCH_INPUTS)
        if cls.inputs:
            found.append(BEST_EFFORT)
        return [*found, _FORMAT_VERSION]

    def required_inputs(self) -> set[str]:
        """The inputs without which there is no output."""
        return {port.name for port in self.inputs if port.required and port.name in self.topics}

    def needs(self, name: str) -> bool:
        """Whether an input that is `ON_DEMAND` is of use at present."""
        return False

    @property
    def is_urgent(self) -> bool:
        """Whether a result waits for the next messages, so that they should not be batched."""
        return False

    def want(self, topics: Iterable[str]) -> None:
        """Say which outputs somebody takes."""
        self.wanted = set(topics)

    def forward(self, sink: Callable[[Results], None]) -> None:
        """Have the outputs of each sample handed to `sink` at once, and not returned.

        One `push` can release several samples, and an output then need not wait for the later ones.
        """
        self._sink = sink

    def connect(self, name: str, topic: str, explain_silence: Callable[[], str]) -> None:
        """Say under which full name an input is heard, and how to tell why it is silent."""
        self.topics[name] = topic
        self._explanations[name] = explain_silence

    def leave_out(self, name: str) -> None:
        """Say that an input will never come."""
        del self.topics[name]

    def statistics(self) -> dict[str, float | str]:
        """Running figures of the pipeline's own, for diagnostics and the replay's summary."""
        return {}

    def push(self, name: str, sample: Sample, arrival: int) -> Results:
        """Take one sample of the input `name`. The pipeline owns the sample from here on."""
        self._count(name, arrival)
        if frame := self._frames[name]:
            setattr(
                sample,
                "child_frame" if isinstance(sample, Odometry) else "frame",
                frame.lstrip("/"),
            )
        if reason := self._on_check(name, sample):
            self.health.drop(name, reason)
        elif name in self._timed:
            self._timeline.push(name, sample, arrival)
        else:
            self._deliver(name, sample)
        return self._take_results() if self._results else []

    def reject(self, name: str, detail: str, arrival: int) -> None:
        """Count a message that the host could not turn into a sample."""
        self._count(name, arrival)
        self.health.drop(name, "unreadable", detail)

    def advance(self, now: int) -> Results:
        """Let time pass: timeouts, outputs that need no input, and notices of silence."""
        self.health.now = now
        self._timeline.advance(now)
        self._on_advance(self._timeline.stamp_at(now))
        if abs(now - self._last_check) >= SECOND:
            self._check_inputs(now)
        return self._take_results()

    def flush(self) -> Results:
        """Finish what is pending, because no more input will come."""
        self._timeline.flush()
        self._timeline.check_clocks()
        self._on_flush()
        return self._take_results()

    def reset(self) -> str:
        self._timeline.reset()
        self._on_reset()
        return f"{self.name} was reset"

    def update(self, values: Mapping[str, object]) -> None:
        """Change live parameters: all of them, or none if one is refused."""
        known = self.declared
        changes = {}
        for name, value in values.items():
            if name not in known or not known[name].live:
                raise ParameterError(f"{name} cannot be changed while {self.name} is running")
            changes[name] = known[name].parse(value)
        own = {item.name for item in fields(self.settings)} & changes.keys()
        settings = replace(self.settings, **{name: changes[name] for name in own})
        self._on_update(settings)
        self.settings = settings
        self.values.update(changes)

    @abstractmethod
    def _on_check(self, name: str, sample: Sample) -> str | None:
        """Why a sample is unusable, as a fixed phrase. Only the fields in use are judged."""

    @abstractmethod
    def _on_sample(self, name: str, sample: Sample) -> None:
        """Use a sample. Stamps never fall within an input, but may across inputs, and may leap."""

    @abstractmethod
    def _on_reset(self) -> None:
        """Return to the state after construction, keeping what the latched inputs gave."""

    def _on_advance(self, stamp: int) -> None:
        """Time has passed; `stamp` is the present on the inputs' time scale."""

    def _on_flush(self) -> None:
        """Emit what is still pending."""

    def _on_update(self, settings: SettingsT) -> None:
        """Adopt new settings, or raise `ParameterError` before changing anything."""

    def _awaits(self, name: str) -> bool:
        """Whether silence on a sensor stream is worth a notice."""
        return True

    def _emit(self, topic: str, sample: Sample) -> None:
        if topic in self.wanted:
            self._results.append((topic, sample))

    def _take_results(self) -> Results:
        results, self._results = self._results, []
        return results

    def _parse(self, values: Mapping[str, object]) -> dict[str, Any]:
        known = self.declared
        parsed = {name: item.default for name, item in known.items()}
        for name, value in values.items():
            if name in known:
                parsed[name] = known[name].parse(value)
            elif name.split(".")[0] not in _HOST_PARAMETERS:
                message = describe_unknown(name, list(known), self.aliases)
                self.health.say(f"parameter {name}", message, standing=True)
        return parsed

    def _count(self, name: str, arrival: int) -> None:
        record = self.health.inputs[name]
        if not record.received:
            record.first_arrival = arrival
        record.received += 1
        self.health.now = record.last_arrival = arrival

    def _deliver(self, name: str, sample: Sample) -> None:
        try:
            self._on_sample(name, sample)
        except MobileDynamicsError as error:
            self.health.drop(name, "refused", one_line(error))
        if self._results and self._sink:
            self._sink(self._take_results())

    def _start_over(self) -> None:
        self._on_flush()
        self._on_reset()

    def _check_inputs(self, now: int) -> None:
        if self._listening_since is None or abs(now - self._last_check) > SILENCE:
            self._listening_since = now  # A clock that leaps is not a silent sensor.
        self._last_check = now
        self._timeline.check_clocks()
        required = self.required_inputs()
        for port in self.inputs:
            record = self.health.inputs[port.name]
            awaited = (
                self._awaits(port.name)
                if port.periodic
                else port.name in required and not record.received
            )
            quiet = now - max(record.last_arrival, self._listening_since)
            if port.name in self.topics and awaited and quiet >= SILENCE:
                explain = self._explanations.get(port.name)
                reason = f": {explain()}" if explain else ""
                self.health.say(
                    f"{port.name}: silent",
                    f"{port.name}: nothing on {self.topics[port.name]} "
                    f"for {quiet / SECOND:.0f} s{reason}",
                )
