"""rclpy's message classes by name, and the cheapest way between samples and the wire."""

from array import array
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.serialization import deserialize_message

from mobile_dynamics.messages import DECODERS, Encoder, MessageKit, cdr
from mobile_dynamics.pipelines.samples import Sample


@cache
def message_class(type_name: str) -> Any:
    """The class of a type such as `sensor_msgs/msg/Imu`, or None if its package is missing."""
    package, _, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name) if find_spec(package) else None


def missing_package(type_name: str) -> str:
    """What to say about a type for which `message_class` has nothing."""
    package = type_name.split("/")[0]
    return f"{package} is not installed (apt: ros-$ROS_DISTRO-{package.replace('_', '-')})"


KIT = MessageKit(
    new=lambda type_name: message_class(type_name)(),
    floats=lambda values: array("d", values),
    byte=lambda value: bytes([value]),
)


def encoder(type_name: str) -> Callable[[Sample], Any]:
    """The function from a sample to what a publisher takes: bytes, or a message."""
    return cdr.ENCODERS.get(type_name) or Encoder(KIT, type_name)


def decoder(type_name: str) -> Callable[[bytes], Sample]:
    """The function from what a raw subscription gets to its sample."""
    decode, kind = DECODERS[type_name], message_class(type_name)
    return cdr.decoder(type_name, lambda data: decode(deserialize_message(data, kind)))
