"""rclpy's message classes by name."""

from array import array
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from mobile_dynamics.messages import MessageKit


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
