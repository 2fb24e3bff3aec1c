"""The node that hosts a pipeline. All that it knows of the job comes from the declarations."""

import time
import traceback
from collections import deque
from collections.abc import Callable, Collection, Iterator
from functools import partial
from operator import itemgetter
from threading import Lock
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name
from std_srvs.srv import Trigger

from mobile_dynamics.errors import MobileDynamicsError, ParameterError, one_line
from mobile_dynamics.nodes import qos, ros_parameters
from mobile_dynamics.nodes.batches import Batches
from mobile_dynamics.nodes.inputs import LiveInput, Message, TakenByNode, knows_arrivals
from mobile_dynamics.nodes.reporting import Reporter
from mobile_dynamics.nodes.ros_messages import encoder, message_class, missing_package
from mobile_dynamics.pipelines.base import BATCH_INPUTS, BEST_EFFORT, Pipeline, Results
from mobile_dynamics.pipelines.ports import DIAGNOSTICS, TF, Output, Timing
from mobile_dynamics.pipelines.samples import SECOND, Level, Sample

POLL_PERIOD = 0.1
REPORT_PERIOD = 1.0
SUBSCRIBER_CHECK_PERIOD = 0.05
CLOCK_PATIENCE = 10.0
SLICE = SECOND // 20
"""A backlog is worked off for this long at a time, so that diagnostics and signals get a turn."""
MAX_BACKLOG = 3 * qos.INPUT_DEPTH
NOTABLE_BACKLOG = SECOND


class _Chore:
    """Work that recurs by the steady clock, which runs on while simulated time stands still."""

    def __init__(self, period: float, action: Callable[[], None], start: int) -> None:
        self._period = max(round(period * SECOND), 1)
        self._action = action
        self.due = start + self._period

    def run(self, now: int) -> None:
        """Turns that were missed are left out."""
        self.due = now + self._period - (now - self.due) % self._period
        self._action()


class PipelineNode(Node):
    """`loop.serve` runs it. An executor alone would only answer its services."""

    def __init__(self, pipeline_type: type[Pipeline[Any]], **options: Any) -> None:
        super().__init__(pipeline_type.name, **options)
        self._pipeline_lock = Lock()
        """Services and parameters come in the executor's thread."""
        values = ros_parameters.given_values(self)
        self.pipeline = pipeline_type(values)
        self._overrides = qos.Overrides(values)
        for name, value in self._overrides.given.items():
            self.declare_parameter(name, value, ParameterDescriptor(read_only=True))
        ros_parameters.declare(self, self.pipeline, self._pipeline_lock)

        self._outlets: dict[str, tuple[Any, Callable[[Sample], Any]]] = {}
        for output in (*self.pipeline.outputs, DIAGNOSTICS):
            self._advertise(output)
        self._latched = {output.topic for output in self.pipeline.outputs if output.latched}
        self._can_wait = {output.topic for output in self.pipeline.outputs if output.can_wait}
        self._subscribers_checked = 0.0
        self._started = time.monotonic()
        self._inputs = self._listen()
        for warning in self._overrides.unused():
            self.pipeline.health.say(warning, warning, standing=True)
        for service in self.pipeline.services:
            self.create_service(Trigger, f"~/{service}", partial(self._serve, service))

        name = self.get_fully_qualified_name().lstrip("/")
        self._reporter = Reporter(name, self.pipeline, self.get_logger())
        self._knows_arrivals = knows_arrivals()
        self._batches = self._plan_batches()
        self.pipeline.forward(self._answer)
        self._check_clock()
        self._is_asleep = False
        self._backlog: deque[Message] = deque()
        self._clock_at_take = 0
        self._now = 0
        """The time on the node's clock up to which the pipeline has had all messages."""
        self.wake_at = start = time.monotonic_ns()
        """When `work` is next due, by the steady clock."""
        self._chores = (
            _Chore(self.pipeline.advance_period, self._advance, start),
            _Chore(POLL_PERIOD, self._poll, start),
            _Chore(REPORT_PERIOD, self._report, start),
        )
        self.get_logger().info(
            f"ready; inputs: {', '.join(self.pipeline.topics.values()) or 'none'}"
        )
        self._reporter.log()

    @property
    def subscriptions(self) -> Iterator[Any]:
        """Those that an executor is to serve."""
        return (s for s in super().subscriptions if not isinstance(s.callback_group, TakenByNode))

    def awaited(self) -> list[Any]:
        """The handles of the subscriptions whose next message should wake the node."""
        if self._is_asleep:
            return []
        return [live.handle for live in self._inputs.values() if live.handle is not None]

    def work(self, ready: Collection[int]) -> None:
        """Do what is due. `ready` has the pointers of the `awaited` handles that have a message."""
        steady = time.monotonic_ns()
        inputs: Collection[LiveInput] = self._inputs.values()
        if steady < self.wake_at:
            inputs = [live for live in inputs if live.handle and live.handle.pointer in ready]
            if not inputs:
                return
        with self._pipeline_lock:
            taken = self._take(inputs)
            self._work_off(steady + SLICE)
            for chore in self._chores:
                if chore.due <= steady:
                    chore.run(steady)
        if self._backlog:
            self.wake_at = steady
            return
        # Simulated time may run at any pace, so that nothing tells how long to sleep.
        batches = None if self._is_simulated or self.pipeline.is_urgent else self._batches
        pause = batches.pause(time.time_ns(), taken) if batches else 0
        self._is_asleep = pause > 0
        self.wake_at = time.monotonic_ns() + pause if pause else min(c.due for c in self._chores)

    def finish(self) -> None:
        self._take(self._inputs.values())
        self._work_off(time.monotonic_ns() + SLICE)
        self._step(self.pipeline.flush)
        self._reporter.log()

    def _advertise(self, output: Output) -> None:
        policies = self._overrides.of(self.resolve_topic_name(output.topic), "publisher")
        if kind := message_class(output.type):
            profile = qos.profile(output.latched, **policies)
            publisher = self.create_publisher(kind, output.topic, profile)
            self._outlets[output.topic] = publisher, encoder(output.type)
        elif output is TF and self.pipeline.values.get("enable_odom_tf"):
            raise ParameterError(f"enable_odom_tf is set, but {missing_package(output.type)}")
        else:
            message = f"{output.topic} is not published: {missing_package(output.type)}"
            self.pipeline.health.say(output.topic, message, standing=True)

    def _listen(self) -> dict[str, LiveInput]:
        inputs, best_effort = {}, self.pipeline.values.get(BEST_EFFORT.name, False)
        for port in self.pipeline.inputs:
            if topic := self.pipeline.topics.get(port.name):
                try:
                    validate_topic_name(topic)
                except InvalidTopicNameException as error:
                    cause = str(error).splitlines()[0].rstrip(":")
                    raise ParameterError(f"{port.name}_topic is {topic!r}. {cause}") from error
                live = LiveInput(self, port, topic, self._overrides, best_effort)
                self.pipeline.connect(port.name, live.full_topic, live.explain_silence)
                inputs[port.name] = live
        return inputs

    def _check_clock(self) -> None:
        clock: Any = self.get_clock()
        self._is_simulated = bool(clock.ros_time_is_active)

    def _plan_batches(self) -> Batches | None:
        pipeline = self.pipeline
        is_wanted = pipeline.batch_period > 0 and pipeline.values.get(BATCH_INPUTS.name)
        has_room = all(live.has_room for live in self._inputs.values())
        if not (is_wanted and has_room and self._knows_arrivals):
            return None
        return Batches(round(pipeline.batch_period * SECOND), pipeline.is_paced)

    def _take(self, inputs: Collection[LiveInput]) -> int:
        """Move the messages that have come to the backlog, in order. Returns how many."""
        messages = [message for live in inputs for message in live.take()]
        messages.sort(key=itemgetter(0))
        now = self.get_clock().now().nanoseconds if self._is_simulated else time.time_ns()
        if self._is_simulated or not self._knows_arrivals:
            messages = [(now, *message[1:]) for message in messages]
        self._clock_at_take = now
        self._backlog += messages
        if len(self._backlog) > MAX_BACKLOG:
            self._drop_oldest(len(self._backlog) - MAX_BACKLOG)
        if time.monotonic() - self._subscribers_checked > SUBSCRIBER_CHECK_PERIOD:
            self._check_subscribers()
        return len(messages)

    def _drop_oldest(self, count: int) -> None:
        """Only the samples of sensors are dropped. A URDF or a command may not come again."""
        sensors = {port.name for port in self.pipeline.inputs if port.periodic}
        sensors |= {port.name for port in self.pipeline.inputs if port.timing is Timing.ON_DEMAND}
        kept = []
        for message in [self._backlog.popleft() for _ in range(count)]:
            if (name := message[1]) in sensors:
                self.pipeline.health.inputs[name].received += 1
                self.pipeline.health.drop(name, "the node is overloaded")
            else:
                kept.append(message)
        self._backlog.extendleft(reversed(kept))

    def _work_off(self, deadline: int) -> None:
        """Hand the backlog to the pipeline, until the steady clock passes the deadline."""
        pipeline, backlog, now = self.pipeline, self._backlog, self._clock_at_take
        # Arrivals must not fall, nor lie ahead, although the clock may be set meanwhile.
        # What came before the first simulated time counts as coming with it.
        arrival = min(self._now, now) or now
        while backlog:
            received, name, decode, data = backlog.popleft()
            if received > arrival:
                arrival = received if received < now else now
            try:
                sample = decode(data)
            except Exception as error:  # rclpy has no one class for a malformed message.
                pipeline.reject(name, one_line(error), arrival)
                continue
            try:
                if results := pipeline.push(name, sample, arrival):
                    self._answer(results)
            except Exception as error:
                self._survive(error)
            if time.monotonic_ns() > deadline:
                break
        self._now = arrival if backlog else now
        if now - self._now > NOTABLE_BACKLOG:
            pipeline.health.say(
                "backlog",
                f"the node is {(now - self._now) / SECOND:.1f} s behind its inputs, so its outputs "
                "are late; give it more CPU, or lower publish_rate or the sensors' rates",
            )

    def _step(self, action: Callable[..., Results], *arguments: Any) -> None:
        """Run a method of the pipeline, and publish what comes out."""
        try:
            self._publish(action(*arguments))
        except Exception as error:
            self._survive(error)

    def _answer(self, results: Results) -> None:
        """Publish what a message has caused."""
        self._publish(results)
        if self._batches:
            self._batches.note_output(results[-1][1].stamp, self.pipeline.health.now)

    def _publish(self, results: Results) -> None:
        if self._can_wait:
            results = sorted(results, key=lambda result: result[0] in self._can_wait)
        for topic, sample in results:
            if outlet := self._outlets.get(topic):
                outlet[0].publish(outlet[1](sample))

    def _survive(self, error: Exception) -> None:
        """A robot is better served by a loud node than by a dead one."""
        key = f"internal error: {type(error).__name__}"
        if key not in self.pipeline.health.notices:
            self.get_logger().error(traceback.format_exc())
        self.pipeline.health.say(key, f"{key}: {one_line(error)}", Level.ERROR)

    def _check_subscribers(self) -> None:
        self._subscribers_checked = time.monotonic()
        self.pipeline.want(
            topic
            for topic, (publisher, _) in self._outlets.items()
            if topic in self._latched or publisher.get_subscription_count()
        )

    def _advance(self) -> None:
        if self._now:
            self._step(self.pipeline.advance, self._now)

    def _poll(self) -> None:
        self._check_clock()
        self._poll_inputs()
        self._reporter.log()

    def _poll_inputs(self, thorough: bool = False) -> None:
        for name, live_input in self._inputs.items():
            live_input.poll(thorough, self.pipeline.needs(name))

    def _misses_clock(self) -> bool:
        """A simulator or a bag player may start after us, but must not send data without time."""
        records = self.pipeline.health.inputs
        has_data = any(records[port.name].received for port in self.pipeline.inputs if port.timed)
        return has_data or time.monotonic() > self._started + CLOCK_PATIENCE

    def _report(self) -> None:
        self._poll_inputs(thorough=True)
        if self._now:
            self.pipeline.health.clear("no clock")
        elif self._misses_clock():
            message = "use_sim_time is set, but no time has come on /clock"
            self.pipeline.health.say("no clock", message, standing=True)
        self._step(lambda: [(DIAGNOSTICS.topic, self._reporter.diagnostics(self._now))])

    def _serve(self, service: str, request: Any, response: Any) -> Any:
        try:
            with self._pipeline_lock:
                response.message, response.success = getattr(self.pipeline, service)(), True
        except MobileDynamicsError as error:
            response.message, response.success = one_line(error), False
        return response
