"""Playing simulated sensors to a node's process in real time, and watching what that costs it."""

import struct
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil
import rclpy
from rclpy.serialization import serialize_message

from mobile_dynamics.messages import Encoder
from mobile_dynamics.nodes import qos
from mobile_dynamics.nodes.process import make_executor, spin_until
from mobile_dynamics.nodes.ros_messages import KIT, decoder, message_class
from mobile_dynamics.pipelines.ports import DIAGNOSTICS
from mobile_dynamics.pipelines.samples import SECOND, Status
from mobile_dynamics.simulation import TOPICS, Simulation

_STAMP = struct.Struct("<iI")
_STAMP_AT = 4
"""Where a serialised message's header has its stamp."""
SETTLING = 1.5
"""Seconds for discovery to finish before a run, and for the last diagnostics to come after it."""

Script = list[tuple[int, str, bytes]]
"""Serialised messages, each with its time from the start and its topic."""


def simulate(seconds: float, wrench_rate: int) -> tuple[Script, list[int]]:
    """The sensor messages of the demo robot, and the times of its hits."""
    simulation = Simulation(wrench_rate=wrench_rate, start=SECOND)
    sensors = {t: Encoder(KIT, TOPICS[t]) for t in ("imu", "odom", "joint_states", "wrench")}
    script = [
        (sample.stamp - SECOND, topic, serialize_message(sensors[topic](sample)))
        for topic, sample in simulation.run(seconds)
        if topic in sensors
    ]
    return script, [hit.stamp - SECOND for hit in simulation.hits]


@dataclass(frozen=True)
class Run:
    sent: int
    cpu: float
    """Seconds, of all the process's threads."""
    sent_at: Mapping[int, int]
    """When the Imu of each stamp left."""
    heard: Mapping[str, list[tuple[int, bytes]]]

    def latencies(self, topic: str) -> list[float]:
        """Seconds from an Imu's leaving to the arrival of the output with its stamp."""
        stamps = ((at, _STAMP.unpack_from(data, _STAMP_AT)) for at, data in self.heard[topic])
        return [
            (at - self.sent_at[sec * SECOND + nanosec]) / SECOND for at, (sec, nanosec) in stamps
        ]

    def statuses(self, topic: str) -> list[tuple[float, Status]]:
        """Each status, with the seconds from its stamp to its arrival."""
        decode: Any = decoder(DIAGNOSTICS.type)
        reports = [(at, decode(data)) for at, data in self.heard[topic]]
        return [((at - one.stamp) / SECOND, item) for at, one in reports for item in one.statuses]


def play(arguments: Sequence[str], script: Script, outputs: Mapping[str, str]) -> Run:
    """Start `python -m *arguments`, subscribe to `outputs`, and send it the script."""
    heard: dict[str, list[tuple[int, bytes]]] = defaultdict(list)
    with _process(arguments) as process, _spinning_node() as node:
        for topic, kind in outputs.items():
            note = _noting(heard[topic])
            node.create_subscription(message_class(kind), topic, note, qos.INPUT_DEPTH, raw=True)
        publishers = {
            topic: node.create_publisher(message_class(TOPICS[topic]), topic, qos.INPUT_DEPTH)
            for topic in {topic for _, topic, _ in script}
        }
        while not all(publisher.get_subscription_count() for publisher in publishers.values()):
            if process.poll() is not None:
                raise RuntimeError(f"{' '.join(arguments)} ended early")
            time.sleep(0.1)
        time.sleep(SETTLING)

        sent_at, start, before = {}, time.time_ns(), sum(process.cpu_times()[:2])
        for offset, topic, data in script:
            stamp = start + offset
            data = data[:_STAMP_AT] + _STAMP.pack(*divmod(stamp, SECOND)) + data[_STAMP_AT + 8 :]
            if (early := stamp - time.time_ns()) > 0:
                time.sleep(early / SECOND)
            if topic == "imu":
                sent_at[stamp] = time.time_ns()
            publishers[topic].publish(data)
        time.sleep(SETTLING)
        return Run(len(script), sum(process.cpu_times()[:2]) - before, sent_at, heard)


def _noting(heard: list[tuple[int, bytes]]) -> Callable[[bytes], None]:
    return lambda data: heard.append((time.time_ns(), data))


@contextmanager
def _process(arguments: Sequence[str]) -> Iterator[Any]:
    process = psutil.Popen([sys.executable, "-m", *arguments], stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def _spinning_node() -> Iterator[Any]:
    rclpy.init(args=[])
    node, executor, done = rclpy.create_node("load"), make_executor(), threading.Event()
    executor.add_node(node)
    thread = threading.Thread(target=spin_until, args=(executor, done.is_set))
    thread.start()
    try:
        yield node
    finally:
        done.set()
        thread.join()
        executor.shutdown()
        node.destroy_node()
        rclpy.try_shutdown()
