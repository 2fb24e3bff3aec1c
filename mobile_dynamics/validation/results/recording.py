"""One pass over a replay's records, which writes the outputs and keeps what scoring needs."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from mobile_dynamics.bags import Bag, BagWriter, Replay
from mobile_dynamics.errors import InputError
from mobile_dynamics.pipelines.catalog import pipeline_type
from mobile_dynamics.pipelines.dynamics import DynamicsPipeline
from mobile_dynamics.pipelines.dynamics.ports import FIXES_REJECTED, FIXES_USED, GLOBAL_ODOM
from mobile_dynamics.pipelines.parameter_file import ParameterFile
from mobile_dynamics.pipelines.ports import TF_MOVING, TF_STATIC, Output, resolve_topic
from mobile_dynamics.pipelines.samples import SECOND, Imu, Sample, Transforms
from mobile_dynamics.pipelines.timeline import CLOCK_MISMATCH
from mobile_dynamics.validation.options import ReplayOptions
from mobile_dynamics.validation.results.csv_files import TABULAR_TYPES, SampleTable
from mobile_dynamics.validation.results.events import EventLog
from mobile_dynamics.validation.results.scene import Scene
from mobile_dynamics.validation.results.thinning import Envelope
from mobile_dynamics.validation.scoring.measures import UNKNOWN_VARIANCE
from mobile_dynamics.validation.scoring.spool import Spool, TrackRecorder
from mobile_dynamics.validation.scoring.tf_chain import tf_topic
from mobile_dynamics.validation.scoring.truth import Reference, Source, find_source

BAG = "bag"
_ODOMETRY = "nav_msgs/msg/Odometry"
_SMOOTHED = Output("~/smoothed_odom", _ODOMETRY, "The estimate from the whole recording.")
_LAG_SAMPLES = 25
_READ_AHEAD = 4000
_REPEATS = ("~/state_derivative", "~/tool_body_twist")
"""Their numbers are columns of other tables, and formatting them again takes time."""

_Takers = dict[str, list[Callable[[Any], None]]]
"""What gets the samples of each output topic."""


@dataclass(frozen=True)
class Estimate:
    """An output that can be scored, and the name of the truth that it is scored against."""

    pipeline: str
    topic: str
    truth: str

    @property
    def stem(self) -> str:
        return _stem(self.pipeline, self.topic)


ESTIMATES = {
    "kinematics": Estimate("kinematics", "~/odom", "truth"),
    "dynamics": Estimate("dynamics", "~/odom", "truth"),
    "global": Estimate("dynamics", GLOBAL_ODOM.topic, "truth"),
    "smoothed": Estimate("dynamics", _SMOOTHED.topic, "truth"),
    "tool": Estimate("dynamics", "~/tool_odom", "tool_truth"),
}
_FIXES = {"fixes": FIXES_USED.topic, "rejected_fixes": FIXES_REJECTED.topic}


def truth_of(name: str) -> str:
    """The truth of one of our estimates, or of one that they are compared with."""
    return ESTIMATES[name].truth if name in ESTIMATES else "truth"


class Plan:
    """A replay with the further topics that scoring reads. Making it refuses what does not fit."""

    def __init__(self, bag: Bag, parameters: ParameterFile, options: ReplayOptions) -> None:
        self.bag, self.options = bag, options
        namespace = parameters.namespace
        given = {"truth": options.truth, "tool_truth": options.tool_truth}
        self.truths = {
            name: find_source(bag, str(text), f"--{name.replace('_', '-')}", namespace)
            for name, text in given.items()
            if text
        }
        compared = [find_source(bag, str(text), "--compare", namespace) for text in options.compare]
        self.compared = {_compared_name(source): source for source in compared}
        """Other estimates of the base's motion, by the name that their scores get."""
        self.odometry = _own_odometry(bag, parameters)
        self.scene = Scene(bag, parameters, options.start)
        sources = (*self.truths.values(), *compared)
        extra = [self.odometry, *self.scene.topics, *(source.topic for source in sources)]
        self.replay = Replay(
            bag,
            _with_recorded_tf(bag, parameters),
            options.urdf,
            options.start,
            options.end,
            filter(None, extra),
        )

        self.smoothed: DynamicsPipeline | None = None
        """The pipeline whose estimate is smoothed."""
        if options.smooth:
            dynamics = self.replay.pipelines.get("dynamics")
            if not isinstance(dynamics, DynamicsPipeline):
                raise InputError(f"--smooth needs the dynamics node, which {options.params} lacks")
            self.smoothed = dynamics

    def outputs(self, pipeline: str) -> dict[str, Output]:
        """What a pipeline writes in this replay, by full topic name."""
        declared = self.replay.pipelines[pipeline].outputs
        if self.replay.pipelines[pipeline] is self.smoothed:
            declared += (_SMOOTHED,)
        return {self.replay.output_topic(pipeline, output.topic): output for output in declared}

    def estimates(self) -> dict[str, str]:
        """The full topic of each of `ESTIMATES` that this replay may give."""
        pipelines = self.replay.pipelines
        return {
            name: topic
            for name, item in ESTIMATES.items()
            if item.pipeline in pipelines
            if (topic := self.replay.output_topic(item.pipeline, item.topic))
            in self.outputs(item.pipeline)
        }

    def tables(self) -> dict[str, str]:
        """The name of the CSV file of each output topic that has one."""
        return {
            topic: f"{_stem(name, output.topic)}.csv"
            for name in self.replay.pipelines
            for topic, output in self.outputs(name).items()
            if output.type in TABULAR_TYPES and output.topic not in _REPEATS
        }


class Recording:
    """What is left of a replay once it has run. Its tracks live in `files`, inside `folder`."""

    def __init__(self, plan: Plan, folder: Path, files: ExitStack) -> None:
        self.plan, self.replay = plan, plan.replay
        self.counts: Counter[str] = Counter()
        self.events = EventLog()
        self.tracks: dict[str, Spool] = {}
        """Those of the estimates and references that have any rows, by name."""
        self.origin = plan.bag.start
        """The stamp that goes with the bag's start."""
        window = [(time - self.origin) / SECOND for time in (self.replay.start, self.replay.end)]
        self.biases = [Envelope(window[0], window[1]) for _ in range(6)]
        self._outputs = {
            topic: output
            for name in self.replay.pipelines
            for topic, output in plan.outputs(name).items()
        }
        fixes = {name: self.replay.output_topic("dynamics", t) for name, t in _FIXES.items()}
        self.topics = plan.estimates() | {n: t for n, t in fixes.items() if t in self._outputs}
        """The output that each of `recorders` takes."""
        self.recorders = {name: TrackRecorder(files, folder) for name in self.topics}
        sources = plan.truths | plan.compared
        if plan.odometry:
            sources["odometry"] = Source(plan.odometry, plan.odometry)
        offsets = dict.fromkeys(plan.truths, plan.options.truth_offset)
        self.references = {
            name: Reference(name, source, offsets.get(name, 0.0), files, folder)
            for name, source in sources.items()
        }
        self._folder, self._now = folder, self.replay.start
        self._bias_rows: list[tuple[float, ...]] = []

    @property
    def window(self) -> tuple[int, int]:
        """The time that was replayed, as stamps."""
        shift = self.origin - self.plan.bag.start
        return self.replay.start + shift, self.replay.end + shift

    def run(self, progress: Callable[[float], None] | None) -> None:
        with ExitStack() as files:
            writer = files.enter_context(BagWriter(self._folder / BAG))
            for topic, output in self._outputs.items():
                writer.add_topic(topic, output.type, output.latched)
            self.plan.scene.begin(writer, self.replay.start, self.replay.outputs)
            takers = self._takers(files)
            if pipeline := self.plan.smoothed:
                pipeline.keep_journal(files.enter_context(TemporaryFile(dir=self._folder)))
            self._consume(writer, takers, progress)
            if pipeline:
                self._write_smoothed(pipeline, writer, takers)
        self._thin_biases()
        finished = {name: item.finish() for name, item in self.recorders.items()}
        finished |= {name: item.finish() for name, item in self.references.items()}
        self.tracks = {name: track for name, track in finished.items() if len(track)}

    def knows_position(self, name: str) -> bool:
        """False for an estimate that never claimed to, such as one from an IMU alone."""
        return name in self.plan.compared or any(
            piece.variances is None or piece.variances[:, 0].min() < UNKNOWN_VARIANCE
            for piece in self.tracks[name].chunks()
        )

    def _takers(self, files: ExitStack) -> _Takers:
        takers: _Takers = defaultdict(list)
        full_name = self.replay.output_topic
        for topic, name in self.plan.tables().items():
            table = SampleTable(files, self._folder / name, self._outputs[topic].type)
            takers[topic].append(table.add)
        for name, recorder in self.recorders.items():
            takers[self.topics[name]].append(recorder.add)
        takers[full_name("impact", "~/pulse")].append(self.events.add_pulse_sample)
        takers[full_name("impact", "~/event")].append(self.events.add_event)
        takers[full_name("dynamics", "~/bias")].append(self._add_bias)
        return takers

    def _consume(
        self,
        writer: BagWriter,
        takers: _Takers,
        progress: Callable[[float], None] | None,
    ) -> None:
        references: dict[str | None, list[Reference]] = {}
        for reference in self.references.values():
            references.setdefault(reference.topic, []).append(reference)
        counts, lags, scene = self.counts, list[int](), self.plan.scene
        for topic, time, sample, is_output in self.replay.run(progress, _READ_AHEAD):
            if is_output:
                self._now = time
                writer.write(topic, time, sample)
                counts[topic] += 1
                for take in takers[topic]:
                    take(sample)
                continue
            if topic in scene.topics:
                scene.copy(writer, topic, time, sample)
            if topic in references:
                for reference in references[topic]:
                    reference.add(sample, time)
            if len(lags) < _LAG_SAMPLES and _has_own_stamp(sample):
                lags.append(time - sample.stamp)
        # A simulator's stamps are on another clock than the recorder's.
        if lags and abs(median_low(lags)) > CLOCK_MISMATCH:
            self.origin -= median_low(lags)

    def _write_smoothed(
        self, pipeline: DynamicsPipeline, writer: BagWriter, takers: _Takers
    ) -> None:
        """Each is filed under the time of its stamp, so that it plays along with the rest."""
        topic, time = self.topics["smoothed"], self.replay.start
        lag = self.plan.bag.start - self.origin
        for sample in pipeline.smoothed():
            time = min(max(sample.stamp + lag, time), self.replay.end)
            writer.write(topic, time, sample)
            self.counts[topic] += 1
            for take in takers[topic]:
                take(sample)

    def _add_bias(self, sample: Imu) -> None:
        time = (self._now - self.plan.bag.start) / SECOND
        self._bias_rows.append((time, *sample.angular_velocity, *sample.acceleration))
        if len(self._bias_rows) >= 1000:
            self._thin_biases()

    def _thin_biases(self) -> None:
        rows = np.array(self._bias_rows).reshape(-1, 7)
        for envelope, values in zip(self.biases, rows.T[1:], strict=True):
            envelope.add(rows[:, 0], values)
        self._bias_rows.clear()


def _stem(pipeline: str, topic: str) -> str:
    return f"{pipeline}_{topic.removeprefix('~/')}"


def _compared_name(source: Source) -> str:
    """It has a slash or a colon, which the names of our own estimates lack."""
    return f"./{source.name}" if source.is_file and "/" not in source.name else source.name


def _with_recorded_tf(bag: Bag, parameters: ParameterFile) -> ParameterFile:
    """The parameters, with TF's topics where the bag has them in a namespace."""
    topics = {}
    for port in (TF_MOVING, TF_STATIC):
        topic = tf_topic(bag, port.name, parameters.namespace)
        if topic not in (None, port.topic):
            topics[port.name] = topic
    sections = {
        name: {
            f"{port.name}_topic": topics[port.name]
            for port in pipeline_type(name).inputs
            if port.name in topics
        }
        | values
        for name, values in parameters.sections.items()
    }
    return replace(parameters, sections=sections)


def _has_own_stamp(sample: Sample) -> bool:
    return sample.stamp > 0 and not isinstance(sample, Transforms)


def _own_odometry(bag: Bag, parameters: ParameterFile) -> str | None:
    """The robot's odometry, if there are commands to hold against it and it can be told."""
    if "kinematics" not in parameters.sections:
        return None
    dynamics = parameters.sections.get("dynamics")
    named = (dynamics or {}).get("odom_topic") or "odom"
    usual = resolve_topic(str(named), "dynamics", parameters.namespace)
    found = [
        topic.name
        for topic in bag.topics.values()
        if topic.type == _ODOMETRY and topic.count and topic.name.startswith(parameters.namespace)
    ]
    if usual in found:
        # The dynamics pipeline then has a better measurement, unless it is told not to listen.
        return None if dynamics is not None and dynamics.get("odom_topic") != "" else usual
    ours = [resolve_topic(e.topic, e.pipeline, parameters.namespace) for e in ESTIMATES.values()]
    others = [name for name in found if name not in ours]
    return others[0] if len(others) == 1 else None
