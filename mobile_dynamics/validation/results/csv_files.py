"""Outputs as CSV files: a `time` column with the stamp in seconds, then numbers."""

import csv
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from mobile_dynamics._core.files import spreadsheet_text
from mobile_dynamics._core.vectors import plain
from mobile_dynamics.pipelines.samples import SECOND, Joints

_Layout = tuple[list[str], Callable[[Any], tuple[float, ...]]]

_TWIST = "vx vy vz wx wy wz"
_FIXED: dict[str, _Layout] = {
    "nav_msgs/msg/Odometry": (
        f"x y z qx qy qz qw {_TWIST}".split(),
        lambda s: (*s.position, *s.orientation, *s.linear, *s.angular),
    ),
    "geometry_msgs/msg/TwistStamped": (_TWIST.split(), lambda s: (*s.linear, *s.angular)),
    "geometry_msgs/msg/WrenchStamped": (
        ["fx", "fy", "fz", "tx", "ty", "tz"],
        lambda s: (*s.force, *s.torque),
    ),
    "sensor_msgs/msg/Imu": (
        ["wx", "wy", "wz", "ax", "ay", "az"],
        lambda s: (*s.angular_velocity, *s.acceleration),
    ),
}
TABULAR_TYPES = (*_FIXED, "sensor_msgs/msg/JointState")


class SampleTable:
    """The samples of one topic. The file appears with the first of them."""

    def __init__(self, files: ExitStack, path: Path, type_name: str) -> None:
        self._files, self._path, self._type = files, path, type_name
        self._file: TextIO | None = None
        self._values: Callable[[Any], tuple[float, ...]] = tuple
        self._row = ""

    def add(self, sample: Any) -> None:
        file = self._file or self._open(sample)
        stamp = sample.stamp
        row = self._row % (*divmod(abs(stamp), SECOND), *self._values(sample))
        file.write(row if stamp >= 0 else "-" + row)

    def _open(self, first: Any) -> TextIO:
        layout: _Layout = _FIXED.get(self._type) or _joint_layout(first)
        names, self._values = layout
        self._row = "%d.%09d" + ",%.9g" * len(names) + "\n"
        self._file = self._files.enter_context(self._path.open("x", encoding="utf-8", newline=""))
        csv.writer(self._file, lineterminator="\n").writerow(["time", *map(_text, names)])
        return self._file


def write_records(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """One row for each record, with a column for every key that any of them has."""
    rows = [_flat(record) for record in records]
    names = list(dict.fromkeys(["time", *(name for row in rows for name in row)]))
    with path.open("x", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_text, names))
        writer.writerows([row.get(name, "") for name in names] for row in rows)


def _flat(record: Mapping[str, Any]) -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, value in record.items():
        if name == "flags":
            cells[name] = _text(" ".join(value))
        elif isinstance(value, list):
            cells.update(zip((f"{name}_{axis}" for axis in "xyz"), value, strict=True))
        elif isinstance(value, bool):
            cells[name] = str(value).lower()
        else:
            cells[name] = _text(value) if isinstance(value, str) else value
    return cells


def _text(text: str) -> str:
    return spreadsheet_text(" ".join(text.splitlines()))


def _joint_layout(first: Joints) -> _Layout:
    """The first sample settles the columns. A value that a later one lacks is NaN."""
    fields = [name for name in ("position", "velocity", "effort") if len(getattr(first, name))]
    width = len(fields) * len(first.names)

    def values(sample: Joints) -> tuple[float, ...]:
        row = (*plain(sample.position), *plain(sample.velocity), *plain(sample.effort))
        if len(row) == width and sample.names == first.names:
            return row
        by_joint = [dict(zip(sample.names, getattr(sample, f), strict=False)) for f in fields]
        return tuple(known.get(joint, math.nan) for known in by_joint for joint in first.names)

    return [f"{joint}/{name}" for name in fields for joint in first.names], values
