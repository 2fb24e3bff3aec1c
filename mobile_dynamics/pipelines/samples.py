"""Plain values that go into and come out of a pipeline, one class per kind of message.

Stamps are integer nanoseconds, quaternions xyzw, covariances 6x6 with the linear part first.
Samples are built thousands of times a second, so they are not frozen; treat them as read-only.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.units import SECOND as SECOND

Vector = Sequence[float] | Array

UNSTAMPED = -1
"""The stamp of a message type that has no header. The timeline puts the arrival time there."""

ZERO = (0.0, 0.0, 0.0)
IDENTITY = (0.0, 0.0, 0.0, 1.0)
LARGEST_VALUE = 1e12


def usable(*values: float) -> bool:
    """Whether the values are all finite, and small enough to compute with."""
    return sum(map(abs, values)) < LARGEST_VALUE


@dataclass(slots=True)
class Sample:
    stamp: int
    frame: str


@dataclass(slots=True)
class Imu(Sample):
    """Each variance is the diagonal of the message's covariance: 0 unknown, -1 not measured."""

    angular_velocity: Vector
    acceleration: Vector
    orientation: Vector = (0.0, 0.0, 0.0, 0.0)
    angular_velocity_variance: Vector = ZERO
    acceleration_variance: Vector = ZERO
    orientation_variance: Vector = ZERO


@dataclass(slots=True)
class Odometry(Sample):
    """The pose of `child_frame` in `frame`, and its twist in its own axes."""

    child_frame: str
    position: Vector
    orientation: Vector
    linear: Vector
    angular: Vector
    pose_covariance: Array | None = None
    twist_covariance: Array | None = None


@dataclass(slots=True)
class Pose(Sample):
    position: Vector
    orientation: Vector
    covariance: Array | None = None


@dataclass(slots=True)
class Twist(Sample):
    linear: Vector
    angular: Vector
    covariance: Array | None = None


@dataclass(slots=True)
class Wrench(Sample):
    force: Vector
    torque: Vector


@dataclass(slots=True)
class Joints(Sample):
    """A field that the publisher left out is empty."""

    names: tuple[str, ...]
    position: Vector = ()
    velocity: Vector = ()
    effort: Vector = ()


@dataclass(slots=True)
class Drive(Sample):
    """An Ackermann command. A steering rate of 0 asks for the fastest possible."""

    speed: float
    steering_angle: float
    steering_rate: float = 0.0


@dataclass(slots=True)
class Numbers(Sample):
    values: Vector


@dataclass(slots=True)
class Text(Sample):
    text: str


@dataclass(slots=True)
class Boolean(Sample):
    value: bool


@dataclass(slots=True)
class MagneticField(Sample):
    """In tesla. `variance` is the diagonal of the message's covariance: 0 unknown."""

    field: Vector
    variance: Vector = ZERO


@dataclass(slots=True)
class GeoFix(Sample):
    """A satellite fix in degrees and metres. `valid` is false when the receiver had none.

    The covariance is 3x3, in m² east, north and up, or None where the receiver states none.
    """

    latitude: float
    longitude: float
    altitude: float
    valid: bool = True
    covariance: Array | None = None


@dataclass(slots=True)
class Transform:
    """The pose of `child` in `parent`."""

    parent: str
    child: str
    position: Vector
    orientation: Vector


@dataclass(slots=True)
class Transforms(Sample):
    transforms: Sequence[Transform]


@dataclass(slots=True)
class Path(Sample):
    """Poses (N, 3) and (N, 4), reached `times` seconds after the stamp."""

    times: Vector
    positions: Array
    orientations: Array


class Shape(IntEnum):
    ARROW = 0
    CUBE = 1
    SPHERE = 2
    CYLINDER = 3
    LINE_STRIP = 4
    LINE_LIST = 5
    SPHERE_LIST = 7
    TEXT = 9


@dataclass(slots=True)
class Marker:
    """An RViz marker. It stays until one of its name and id replaces it, and follows its frame
    if it is `frame_locked`."""

    namespace: str
    id: int
    shape: Shape
    scale: Vector
    color: Vector
    position: Vector = ZERO
    orientation: Vector = IDENTITY
    points: Sequence[Vector] | Array = ()
    text: str = ""
    frame_locked: bool = True


@dataclass(slots=True)
class Markers(Sample):
    """With `replace`, the markers sent earlier on the topic are deleted first."""

    markers: Sequence[Marker]
    replace: bool = False


class Level(IntEnum):
    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(slots=True)
class Status:
    level: Level
    name: str
    message: str
    values: dict[str, str]


@dataclass(slots=True)
class Diagnostics(Sample):
    statuses: Sequence[Status]
