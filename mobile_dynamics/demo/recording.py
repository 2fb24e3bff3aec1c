"""The bag of a live run: the robot's topics, the truth, and all that the nodes publish."""

import time
from functools import partial

from mobile_dynamics.bags import BagWriter
from mobile_dynamics.nodes.recorder import Recorder
from mobile_dynamics.nodes.ros_messages import message_class
from mobile_dynamics.pipelines.catalog import REPLAYED, pipeline_type
from mobile_dynamics.pipelines.ports import DIAGNOSTICS, resolve_topic
from mobile_dynamics.simulation.simulation import LATCHED_TOPICS, TOPICS

_SENSORS = ("/joint_states", "/cmd_vel", "/odom", "/imu", "/wrench")


class Recording:
    """It begins with the first sensor message. Of what came earlier, only the latched is kept.

    Receive times are those of the simulated clock.
    """

    def __init__(self, recorder: Recorder, writer: BagWriter) -> None:
        self._recorder, self._writer = recorder, writer
        self._early: dict[str, bytes] | None = {}
        self.last_message = time.monotonic()
        for topic, (type_name, latched) in _topics().items():
            if message_class(type_name):
                writer.add_topic(topic, type_name, latched)
                recorder.record(topic, type_name, latched, partial(self._take, topic, latched))

    @property
    def begun(self) -> bool:
        return self._early is None

    def _take(self, topic: str, latched: bool, data: bytes) -> None:
        now, self.last_message = self._recorder.now, time.monotonic()
        if self._early is not None:
            if topic not in _SENSORS or not now:
                if latched:
                    self._early[topic] = data
                return
            for name, kept in self._early.items():
                self._writer.write_raw(name, now, kept)
            self._early = None
        self._writer.write_raw(topic, now, data)


def _topics() -> dict[str, tuple[str, bool]]:
    """Each topic's type, and whether it is latched."""
    topics = {
        resolve_topic(topic, "simulator"): (type_name, topic in LATCHED_TOPICS)
        for topic, type_name in TOPICS.items()
    }
    for name in REPLAYED:
        for output in (*pipeline_type(name).outputs, DIAGNOSTICS):
            topics[resolve_topic(output.topic, name)] = output.type, output.latched
    return topics
