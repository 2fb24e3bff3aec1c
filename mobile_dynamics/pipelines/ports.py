"""Declarations of what a pipeline listens to and what it publishes."""

from dataclasses import dataclass
from enum import Enum

from mobile_dynamics.pipelines.parameters import Parameter


class Timing(Enum):
    """How the timeline treats an input."""

    FUSED = "fused"
    """A sensor stream, delivered in stamp order with the other fused inputs."""
    STREAM = "stream"
    """A sensor stream, delivered at once."""
    SPORADIC = "sporadic"
    """Commands and the like: silence is normal, and of two with one stamp the later counts."""
    REQUEST = "request"
    """A one-off request, such as a pose from RViz. Its stamp is not judged."""
    LATCHED = "latched"
    """Sent once and kept by its publisher. Its stamp is not judged, and it outlives a reset."""
    ON_DEMAND = "on demand"
    """A busy topic that a host need deliver only while the pipeline `needs` it."""


@dataclass(frozen=True)
class Input:
    """An input. It brings the parameter `<name>_topic`, and those below where they apply."""

    name: str
    topic: str
    types: tuple[str, ...]
    doc: str
    timing: Timing = Timing.STREAM
    required: bool = False
    framed: bool = False
    """Whether the pipeline uses the frame that the measurement is in."""
    latency: float = 0.0
    """Seconds by which such messages commonly come later than those of other sensors."""

    @property
    def timed(self) -> bool:
        return self.timing in (Timing.FUSED, Timing.STREAM, Timing.SPORADIC)

    @property
    def periodic(self) -> bool:
        return self.timing in (Timing.FUSED, Timing.STREAM)

    def parameters(self) -> list[Parameter]:
        doc = f'Topic of the `{self.name}` input; `""` turns it off.'
        found = [Parameter(f"{self.name}_topic", str, self.topic, doc)]
        if self.timed:
            doc = f"Added to the stamps of `{self.name}`; negative for a sensor that stamps late."
            name = f"{self.name}_time_offset"
            found.append(Parameter(name, float, 0.0, doc, "s", minimum=-4e9, maximum=4e9))
        if self.framed:
            doc = f"The frame that `{self.name}` measures in, when its messages name a wrong one."
            found.append(Parameter(f"{self.name}_frame_override", str, "", doc))
        return found


@dataclass(frozen=True)
class Output:
    """An output. A latched one keeps its last message for subscribers that come later.

    One that `can_wait` is only to be looked at, and a live host sends it after the others.
    """

    topic: str
    type: str
    doc: str
    latched: bool = False
    can_wait: bool = False


ROBOT_DESCRIPTION = Input(
    "robot_description",
    "robot_description",
    ("std_msgs/msg/String",),
    "The URDF, when `urdf_file` is not set.",
    Timing.LATCHED,
)
TF_STATIC = Input(
    "tf_static",
    "/tf_static",
    ("tf2_msgs/msg/TFMessage",),
    "Sensor mounts that neither a parameter nor the URDF gives.",
    Timing.LATCHED,
)
TF_MOVING = Input(
    "tf",
    "/tf",
    ("tf2_msgs/msg/TFMessage",),
    "Mounts that move. It is read only while a sensor's frame is not fixed to the robot.",
    Timing.ON_DEMAND,
)
TF = Output("/tf", "tf2_msgs/msg/TFMessage", "The link between the estimate's frame and the base.")
DIAGNOSTICS = Output(
    "/diagnostics",
    "diagnostic_msgs/msg/DiagnosticArray",
    "Once a second: the node's notices, and each input's rate, age and drops.",
)


def resolve_topic(topic: str, node: str, namespace: str = "/") -> str:
    """The full name that ROS gives to a node's relative or private topic."""
    if topic.startswith("/"):
        return topic
    if topic.startswith("~"):
        topic = node + topic[1:]
    return "/" + "/".join(part for part in (namespace.strip("/"), topic) if part)
