"""Samples straight from and to CDR bytes, for the types that come by the thousand a second.

Going through message objects costs several times as much. Every other type, and any message
that is not plain little-endian CDR, takes that general way; the tests hold the two equal.
"""

import struct
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np

from mobile_dynamics._core.arrays import Array
from mobile_dynamics._core.vectors import plain
from mobile_dynamics.pipelines import samples
from mobile_dynamics.pipelines.samples import SECOND, Sample

_LITTLE_ENDIAN = b"\x00\x01"
_HEAD = struct.Struct("<2s2xiII")
_STAMP = struct.Struct("<iI")
_COUNT = struct.Struct("<I")
_SIX, _SEVEN = struct.Struct("<6d"), struct.Struct("<7d")
_DIAGONAL = "d24xd24xd"
_IMU = struct.Struct(f"<4d{_DIAGONAL}3d{_DIAGONAL}3d{_DIAGONAL}")
_START = _LITTLE_ENDIAN + bytes(2)
_DOUBLE = np.dtype("<f8")
_NO_COVARIANCE = bytes(36 * 8)
_UNUSUAL = (struct.error, ValueError, TypeError)
_TRANSFORMS = "tf2_msgs/msg/TFMessage"


def decoder(type_name: str, general: Callable[[bytes], Sample]) -> Callable[[bytes], Sample]:
    """The function from a serialised message to its sample, given the host's general one."""
    if type_name == _TRANSFORMS:
        return partial(_decode_transforms, general)
    if type_name not in _DECODERS:
        return general
    direct = _DECODERS[type_name]

    def decode(data: bytes) -> Sample:
        try:
            kind, seconds, nanoseconds, length = _HEAD.unpack_from(data)
            if kind == _LITTLE_ENDIAN:
                frame = _name(data[16 : 16 + length])
                sample, end = direct(data, 16 + length, seconds * SECOND + nanoseconds, frame)
                if len(data) - end < 4:
                    return sample
        except _UNUSUAL:
            pass
        return general(data)

    return decode


@lru_cache(maxsize=1024)
def _name(text: bytes) -> str:
    if not text.endswith(b"\0"):
        raise ValueError("a string lacks its terminator")
    return text[:-1].decode().lstrip("/")


# Values are aligned to their size, counted from the end of the four bytes that name the encoding.
def _to_word(position: int) -> int:
    return (position + 3) & -4


def _to_double(position: int) -> int:
    return ((position + 3) & -8) + 4


def _read_name(data: bytes, position: int) -> tuple[str, int]:
    start = _to_word(position) + 4
    end = start + _COUNT.unpack_from(data, start - 4)[0]
    return _name(data[start:end]), end


def _read_imu(data: bytes, position: int, stamp: int, frame: str) -> tuple[Sample, int]:
    position = _to_double(position)
    v = _IMU.unpack_from(data, position)
    imu = samples.Imu(stamp, frame, v[7:10], v[13:16], v[:4], v[10:13], v[16:], v[4:7])
    return imu, position + _IMU.size


def _read_wrench(data: bytes, position: int, stamp: int, frame: str) -> tuple[Sample, int]:
    position = _to_double(position)
    values = _SIX.unpack_from(data, position)
    return samples.Wrench(stamp, frame, values[:3], values[3:]), position + _SIX.size


def _read_twist(data: bytes, position: int, stamp: int, frame: str) -> tuple[Sample, int]:
    position = _to_double(position)
    values = _SIX.unpack_from(data, position)
    return samples.Twist(stamp, frame, values[:3], values[3:]), position + _SIX.size


def _read_covariance(data: bytes, position: int) -> Array:
    return np.ndarray((6, 6), _DOUBLE, bytearray(data[position : position + 288]))


def _read_odometry(data: bytes, position: int, stamp: int, frame: str) -> tuple[Sample, int]:
    child, end = _read_name(data, position)
    start = _to_double(end)
    pose, twist = _SEVEN.unpack_from(data, start), _SIX.unpack_from(data, start + 344)
    covariances = _read_covariance(data, start + 56), _read_covariance(data, start + 392)
    motion = pose[:3], pose[3:], twist[:3], twist[3:]
    return samples.Odometry(stamp, frame, child, *motion, *covariances), start + 680


def _decode_transforms(general: Callable[[bytes], Sample], data: bytes) -> Sample:
    """This type has no header of its own. The first transform gives the stamp."""
    with suppress(*_UNUSUAL):
        if data.startswith(_LITTLE_ENDIAN):
            transforms, position = [], 8
            for _ in range(_COUNT.unpack_from(data, 4)[0]):
                parent, position = _read_name(data, position + _STAMP.size)
                child, position = _read_name(data, position)
                position = _to_double(position)
                pose = _SEVEN.unpack_from(data, position)
                position += _SEVEN.size
                transforms.append(samples.Transform(parent, child, pose[:3], pose[3:]))
            if transforms and len(data) - position < 4:
                seconds, nanoseconds = _STAMP.unpack_from(data, 8)
                return samples.Transforms(seconds * SECOND + nanoseconds, "", transforms)
    return general(data)


class _JointsReader:
    """Remembers the bytes of the last message's names, which seldom change."""

    def __init__(self) -> None:
        self._last: tuple[bytes, tuple[str, ...]] = (bytes(4), ())

    def __call__(self, data: bytes, position: int, stamp: int, frame: str) -> tuple[Sample, int]:
        position = _to_word(position)
        written, names = self._last
        if not data.startswith(written, position):
            written, names = self._last = self._read_names(data, position)
        position += len(written)
        columns: list[tuple[float, ...]] = [(), (), ()]
        for index in range(3):
            (count,) = _COUNT.unpack_from(data, position)
            position += 4
            if count:
                position = _to_double(position)
                columns[index] = _doubles(count).unpack_from(data, position)
                position += 8 * count
        return samples.Joints(stamp, frame, names, *columns), position

    @staticmethod
    def _read_names(data: bytes, start: int) -> tuple[bytes, tuple[str, ...]]:
        names, position = [], start + 4
        for _ in range(_COUNT.unpack_from(data, start)[0]):
            end = position + 4 + _COUNT.unpack_from(data, position)[0]
            names.append(data[position + 4 : end - 1].decode())
            position = _to_word(end)
        return data[start:position], tuple(names)


@lru_cache(maxsize=256)
def _doubles(count: int) -> struct.Struct:
    return struct.Struct(f"<{count}d")


_DECODERS: dict[str, Callable[[bytes, int, int, str], tuple[Sample, int]]] = {
    "geometry_msgs/msg/TwistStamped": _read_twist,
    "geometry_msgs/msg/WrenchStamped": _read_wrench,
    "nav_msgs/msg/Odometry": _read_odometry,
    "sensor_msgs/msg/Imu": _read_imu,
    "sensor_msgs/msg/JointState": _JointsReader(),
}


def _stamp(stamp: int) -> bytes:
    seconds, nanoseconds = divmod(int(stamp), SECOND)
    return _STAMP.pack(
        seconds if 0 <= seconds < 2**31 else 0 if seconds < 0 else 2**31 - 1, nanoseconds
    )


@lru_cache(maxsize=1024)
def _strings(*texts: str) -> bytes:
    """Strings in a row, padded to a whole word."""
    written = b""
    for text in texts:
        encoded = text.encode() + b"\0"
        written += _COUNT.pack(len(encoded)) + encoded + bytes(-len(encoded) % 4)
    return written


def _before_doubles(written: bytes) -> bytes:
    return written if len(written) % 8 else written + bytes(4)


@lru_cache(maxsize=16)  # The outputs of one moment have their headers in common.
def _head(stamp: int, *frames: str) -> bytes:
    return _before_doubles(_START + _stamp(stamp) + _strings(*frames))


def _write_covariance(covariance: Array | None) -> bytes:
    return _NO_COVARIANCE if covariance is None else np.asarray(covariance, _DOUBLE).tobytes()


def _write_twist(sample: samples.Twist) -> bytes:
    return _head(sample.stamp, sample.frame) + _SIX.pack(
        *plain(sample.linear), *plain(sample.angular)
    )


def _write_wrench(sample: samples.Wrench) -> bytes:
    return _head(sample.stamp, sample.frame) + _SIX.pack(
        *plain(sample.force), *plain(sample.torque)
    )


def _write_odometry(sample: samples.Odometry) -> bytes:
    return (
        _head(sample.stamp, sample.frame, sample.child_frame)
        + _SEVEN.pack(*plain(sample.position), *plain(sample.orientation))
        + _write_covariance(sample.pose_covariance)
        + _SIX.pack(*plain(sample.linear), *plain(sample.angular))
        + _write_covariance(sample.twist_covariance)
    )


def _write_joints(sample: samples.Joints) -> bytes:
    written = _START + _stamp(sample.stamp) + _strings(sample.frame)
    written += _COUNT.pack(len(sample.names)) + _strings(*sample.names)
    for column in (sample.position, sample.velocity, sample.effort):
        written += _COUNT.pack(len(column))
        if len(column):
            written = _before_doubles(written) + _doubles(len(column)).pack(*plain(column))
    return written


def _write_transforms(sample: samples.Transforms) -> bytes:
    written, stamp = _START + _COUNT.pack(len(sample.transforms)), _stamp(sample.stamp)
    for item in sample.transforms:
        written = _before_doubles(written + stamp + _strings(item.parent, item.child))
        written += _SEVEN.pack(*plain(item.position), *plain(item.orientation))
    return written


def _write_path(sample: samples.Path) -> bytes:
    frame = _strings(sample.frame)
    written = bytearray(_START + _stamp(sample.stamp) + frame + _COUNT.pack(len(sample.times)))
    poses = np.hstack([sample.positions, sample.orientations]).astype("<f8").tobytes()
    for index, time in enumerate(plain(sample.times)):
        written += _stamp(sample.stamp + round(time * SECOND)) + frame
        written += bytes(0 if len(written) % 8 else 4) + poses[56 * index : 56 * index + 56]
    return bytes(written)


ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "geometry_msgs/msg/TwistStamped": _write_twist,
    "geometry_msgs/msg/WrenchStamped": _write_wrench,
    "nav_msgs/msg/Odometry": _write_odometry,
    "nav_msgs/msg/Path": _write_path,
    "sensor_msgs/msg/JointState": _write_joints,
    _TRANSFORMS: _write_transforms,
}
"""The function from a sample to its serialised message, for the types that have one."""
