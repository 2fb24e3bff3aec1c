"""The node that plays the simulated robot and its clock, in real time if the computer can."""

import signal
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from mobile_dynamics.errors import ParameterError
from mobile_dynamics.nodes import qos
from mobile_dynamics.nodes.process import steady_timer
from mobile_dynamics.nodes.ros_messages import encoder, message_class, missing_package
from mobile_dynamics.nodes.ros_parameters import given_values
from mobile_dynamics.pipelines.parameters import declared, describe_unknown, parameter
from mobile_dynamics.pipelines.samples import SECOND, Sample
from mobile_dynamics.simulation import TOPICS, Simulation
from mobile_dynamics.simulation.pace import Pace
from mobile_dynamics.simulation.routine import clear_of_strike
from mobile_dynamics.simulation.simulation import LATCHED_TOPICS, WRENCH_RATES

PERIOD = 0.005
BATCH = 0.02
"""What is simulated at once, ahead of its time: cheaper than in pieces, and still so short that a
process which has fallen behind answers signals."""
CLOCK_STEP = SECOND // 100
POLL_PERIOD = 0.1
SETTLING = 0.5
"""How long no new subscription must have come, because a node makes its own one by one."""
PATIENCE = 5.0


@dataclass(frozen=True)
class SimulatorSettings:
    duration: float = parameter(0.0, "When to exit; 0 is never.", unit="s", minimum=0.0)
    seed: int = parameter(0, "Chooses the sensors' biases and noise.", minimum=0)
    wrench_rate: int = parameter(1000, "The wrist sensor's rate in Hz.", choices=WRENCH_RATES)
    wait_for: tuple[str, ...] = parameter(
        (), "The nodes that must listen before the robot starts. Without any, one listener will do."
    )
    pace_topic: str = parameter(
        "", "A listener's Odometry output. Time waits when it falls behind."
    )


class SimulatorNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("simulator", **options)
        self._settings = settings = self._read_settings()
        self._simulation = Simulation(settings.seed, settings.wrench_rate, start=0)
        self._end = clear_of_strike(settings.duration) or float("inf")
        self._outlets: dict[str, tuple[Any, Callable[[Sample], Any]]] = {}
        for topic, type_name in TOPICS.items():
            self._advertise(topic, type_name)

        self._clock_outlet = self.create_publisher(Clock, "/clock", qos.profile(depth=1))
        self._origin, self._elapsed = time.time_ns(), 0
        self._pending: deque[tuple[str, Sample]] = deque()
        for topic, sample in self._simulation.run(BATCH):
            if topic in LATCHED_TOPICS:
                self._publish(topic, sample)
            else:
                self._pending.append((topic, sample))

        self._matched, self._changed = 0, time.monotonic()
        self._pace: Pace | None = None
        if settings.pace_topic:
            self._follow(settings.pace_topic)
        self._timer = steady_timer(self, POLL_PERIOD, self._await_listeners)

    def finish(self) -> None:
        """Stay until the listeners have the last messages."""
        deadline = time.monotonic() + (PATIENCE if self._done else 0.0)
        for publisher, _ in self._outlets.values():
            publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0.0)))

    def _read_settings(self) -> SimulatorSettings:
        known = {item.name: item for item in declared(SimulatorSettings)}
        values = {name: item.default for name, item in known.items()}
        for name, value in given_values(self).items():
            if name in known:
                values[name] = known[name].parse(value)
            elif not self.has_parameter(name):
                self.get_logger().warning(describe_unknown(name, list(known), {}))
        for name, item in known.items():
            descriptor = ParameterDescriptor(
                description=item.doc,
                additional_constraints=item.expected,
                read_only=True,
                dynamic_typing=item.is_list,
            )
            value = (list(values[name]) or None) if item.is_list else values[name]
            self.declare_parameter(name, value, descriptor, ignore_override=True)
        return SimulatorSettings(**values)

    def _advertise(self, topic: str, type_name: str) -> None:
        if kind := message_class(type_name):
            latched = topic in LATCHED_TOPICS
            profile = qos.profile(latched, None if latched else qos.INPUT_DEPTH)
            publisher = self.create_publisher(kind, topic, profile)
            self._outlets[topic] = publisher, encoder(type_name)
        else:
            self.get_logger().warning(f"{topic} is not published: {missing_package(type_name)}")

    def _await_listeners(self) -> None:
        self._set_clock(self._elapsed)
        now = time.monotonic()
        streams = {
            topic: publisher
            for topic, (publisher, _) in self._outlets.items()
            if topic not in LATCHED_TOPICS
        }
        matched = sum(publisher.get_subscription_count() for publisher in streams.values())
        if matched != self._matched:
            self._matched, self._changed = matched, now
        listeners = {
            info.node_name
            for topic in streams
            for info in self.get_subscriptions_info_by_topic(topic)
        }
        missing = [name for name in self._settings.wait_for if name not in listeners]
        if matched and not missing and now - self._changed >= SETTLING:
            self._start()
        elif now - self._changed >= PATIENCE:
            awaited = ", ".join(missing) or "a listener"
            self.get_logger().info(f"waiting for {awaited}", throttle_duration_sec=PATIENCE)

    def _start(self) -> None:
        if self._pace is None:  # A tick of the cancelled timer may already be queued.
            self._timer.cancel()
            self._pace = pace = Pace()
            steady_timer(self, PERIOD, lambda: self._tick(pace.allowed()))
            self.get_logger().info("started")

    def _follow(self, topic: str) -> None:
        def hear(message: Odometry) -> None:
            if self._pace:
                self._pace.hear(Time.from_msg(message.header.stamp).nanoseconds - self._origin)

        try:
            self.create_subscription(Odometry, topic, hear, qos.profile(depth=1))
        except InvalidTopicNameException as error:
            raise ParameterError(f"pace_topic is {topic!r}, which is no topic name") from error

    def _tick(self, allowed: int) -> None:
        simulation, pending = self._simulation, self._pending
        if simulation.time < min(allowed / SECOND + PERIOD, self._end):
            pending.extend(simulation.run(BATCH))
        if (elapsed := min(allowed, round(simulation.time * SECOND))) >= self._elapsed + CLOCK_STEP:
            self._set_clock(elapsed)
        while pending and pending[0][1].stamp <= allowed:
            self._publish(*pending.popleft())
        if self._done:
            signal.raise_signal(signal.SIGTERM)  # Leave as on any other request to stop.

    def _set_clock(self, elapsed: int) -> None:
        self._elapsed = elapsed
        self._clock_outlet.publish(Clock(clock=Time(nanoseconds=self._origin + elapsed).to_msg()))

    @property
    def _done(self) -> bool:
        return self._simulation.time >= self._end and not self._pending

    def _publish(self, topic: str, sample: Sample) -> None:
        if outlet := self._outlets.get(topic):
            sample.stamp += self._origin
            outlet[0].publish(outlet[1](sample))
