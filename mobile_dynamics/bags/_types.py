"""The built-in message definitions, and conversion by way of rosbags' message classes."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from mobile_dynamics.messages import DECODERS, Encoder, MessageKit, cdr
from mobile_dynamics.pipelines.samples import Sample

_ACKERMANN = {
    "ackermann_msgs/msg/AckermannDrive": (
        "float32 steering_angle\nfloat32 steering_angle_velocity\n"
        "float32 speed\nfloat32 acceleration\nfloat32 jerk"
    ),
    "ackermann_msgs/msg/AckermannDriveStamped": (
        "std_msgs/Header header\nackermann_msgs/AckermannDrive drive"
    ),
}
_BLANKS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}


@cache
def typestore() -> Typestore:
    """The types in use have one layout in every distribution, so a bag's own are not needed."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in _ACKERMANN.items():
        store.register(get_types_from_msg(text, name))
    return store


def _blank_message(type_name: str) -> Any:
    store = typestore()
    return store.types[type_name](*(_blank(*field) for _, field in store.fielddefs[type_name][1]))


def _blank(kind: Nodetype, details: Any) -> Any:
    if kind == Nodetype.BASE:
        return _BLANKS.get(details[0], 0)
    if kind == Nodetype.NAME:
        return _blank_message(details)
    (item_kind, item), length = details
    length = length if kind == Nodetype.ARRAY else 0
    if item_kind == Nodetype.BASE and item[0] != "string":
        return np.zeros(length, "uint8" if item[0] in ("byte", "char") else item[0])
    return [_blank(item_kind, item) for _ in range(length)]


_KIT = MessageKit(_blank_message, lambda values: np.array(values, dtype=float), int)


def general_encoder(type_name: str) -> Callable[[Sample], bytes]:
    encode, serialize = Encoder(_KIT, type_name), typestore().serialize_cdr
    return lambda sample: bytes(serialize(encode(sample), type_name))


def general_decoder(type_name: str) -> Callable[[bytes], Sample]:
    decode, deserialize = DECODERS[type_name], typestore().deserialize_cdr
    return lambda data: decode(deserialize(data, type_name))


def encoder(type_name: str) -> Callable[[Sample], bytes]:
    return cdr.ENCODERS.get(type_name) or general_encoder(type_name)


def decoder(type_name: str) -> Callable[[bytes], Sample]:
    return cdr.decoder(type_name, general_decoder(type_name))
