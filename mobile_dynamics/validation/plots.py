"""What the report's pictures show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mobile_dynamics.pipelines.samples import SECOND, Array
from mobile_dynamics.validation.assessment import Assessment
from mobile_dynamics.validation.commands import AXES
from mobile_dynamics.validation.drawing import INK, Line, Panel, from_above, over_time
from mobile_dynamics.validation.recording import ESTIMATES
from mobile_dynamics.validation.thinning import Envelope, outline
from mobile_dynamics.validation.trajectory import Track

_COLORS = {"kinematics": "#e08a00", "dynamics": "#0b6bcb", "tool": "#8e44ad", "truth": "#9aa5b1"}
_AXIS_COLORS = {"x": "#d1495b", "y": "#2e9e6b", "z": "#0b6bcb"}
_DEGREES = 180 / np.pi
_ERRORS = {
    "fitted": ("Position after the best fit in the plane (m)", 1.0),
    "one_second": ("Displacement over one second (m)", 1.0),
    "tilt": ("Tilt (°)", _DEGREES),
    "heading": ("Heading, with the starts aligned (°)", _DEGREES),
    "linear_velocity": ("Linear velocity (m/s)", 1.0),
    "angular_velocity": ("Angular velocity (rad/s)", 1.0),
}
_TWIST_TITLES = [f"Velocity {axis} (m/s)" for axis in "xyz"] + [
    f"Angular velocity {axis} (rad/s)" for axis in "xyz"
]


@dataclass(frozen=True)
class Picture:
    caption: str
    address: str


class Plots:
    """Each method gives the pictures of one section, or none if there is nothing to show."""

    def __init__(self, assessment: Assessment) -> None:
        self._assessment, self._recording = assessment, assessment.recording
        self._tracks, self._scored = assessment.recording.tracks, assessment.scored

    def trajectory(self) -> Iterator[Picture]:
        bodies = {"Base": ("kinematics", "dynamics"), "Tool": ("tool",)}
        panels = [
            Panel(body, lines) for body, names in bodies.items() if (lines := self._paths(names))
        ]
        if panels:
            caption = "Seen from above. " + (
                "An estimate that has a truth is turned and shifted onto it by the best fit."
                if self._scored
                else "Each estimate is in its own frame, which starts where the robot did."
            )
            yield Picture(caption, from_above(panels))

    def errors(self) -> Iterator[Picture]:
        for body, names in (("base", ("kinematics", "dynamics")), ("tool", ("tool",))):
            panels = []
            for kind, (title, scale) in _ERRORS.items():
                lines = [
                    _line(name, _COLORS[name], envelope, scale)
                    for name in names
                    if name in self._scored and (name, kind) != ("kinematics", "tilt")
                    if (envelope := self._scored[name].errors.get(kind))
                ]
                if lines:
                    panels.append(Panel(title, lines, from_zero=True))
            if panels:
                caption = f"The size of the {body}'s errors at the truth's stamps."
                yield Picture(caption, over_time(panels))

    def twists(self) -> Iterator[Picture]:
        for body, name in (("base", "dynamics"), ("tool", "tool")):
            if name not in self._tracks:
                continue
            tracks: dict[str, Track] = {name: self._tracks[name]}
            if name in self._scored and self._scored[name].comparison.truth_has_twists:
                tracks = {"truth": self._scored[name].comparison.truth, **tracks}
            panels = self._twist_panels(tracks, _COLORS, [0, 3, 1, 4, 2, 5], _TWIST_TITLES)
            yield Picture(f"The {body}'s twist in its own axes.", over_time(panels))

    def commands(self) -> Iterator[Picture]:
        if "kinematics" not in self._tracks:
            return
        tracks: dict[str, Track] = {"commanded": self._tracks["kinematics"]}
        if self._assessment.following and self._assessment.measured:
            tracks = {"measured": self._tracks[self._assessment.measured], **tracks}
        colors = {"commanded": _COLORS["kinematics"], "measured": _COLORS["dynamics"]}
        titles = {0: "Forward speed (m/s)", 5: "Yaw rate (rad/s)"}
        caption = "Commanded motion is what the vehicle model makes of the commands."
        yield Picture(caption, over_time(self._twist_panels(tracks, colors, AXES, titles)))

    def biases(self) -> Iterator[Picture]:
        lines = [
            _line(axis, color, envelope)
            for (axis, color), envelope in zip(
                2 * list(_AXIS_COLORS.items()), self._recording.biases, strict=True
            )
        ]
        if len(lines[0].x):
            panels = [Panel("Gyro (rad/s)", lines[:3]), Panel("Accelerometer (m/s²)", lines[3:])]
            yield Picture("The filter's estimates, in the IMU's own axes.", over_time(panels))

    def impacts(self, events: Sequence[dict[str, Any]]) -> Iterator[Picture]:
        def points(label: str, color: str, marker: str, key: str, valid: bool) -> list[Line]:
            rows = [(e["time_in_bag"], e[key]) for e in events if key in e and e["valid"] == valid]
            return [Line(label, color, *np.array(rows).T, marker=marker)] if rows else []

        blue = _COLORS["dynamics"]
        forces = points("valid", blue, "o", "peak_force", True)
        forces += points("invalid", "#d1495b", "X", "peak_force", False)
        speeds = points("measured", _COLORS["truth"], "D", "measured_speed", True)
        speeds += points("valid", blue, "o", "object_speed", True)
        titled = {"Peak force (N)": forces, "Object speed (m/s)": speeds}
        panels = [Panel(title, lines, from_zero=True) for title, lines in titled.items() if lines]
        if panels and len(events) > 1:
            yield Picture("Every event.", over_time(panels))

    def _paths(self, names: Sequence[str]) -> list[Line]:
        lines = []
        for name in names:
            if name not in self._tracks:
                continue
            fit: Callable[[Array], Array] = np.asarray
            if name in self._scored:
                comparison = self._scored[name].comparison
                fit = comparison.alignment.planar
                if not any(line.label == "truth" for line in lines):
                    step = self._tracks[ESTIMATES[name].truth].max_step
                    x, y = outline(comparison.truth, step)[:, :2].T
                    lines.insert(0, Line("truth", _COLORS["truth"], x, y, width=3.5))
            x, y = fit(outline(self._tracks[name], self._tracks[name].max_step))[:, :2].T
            lines.append(Line(name, _COLORS[name], x, y, width=1.4))
        return lines + [Line("start", INK, line.x[:1], line.y[:1], marker="o") for line in lines]

    def _twist_panels(
        self, tracks: dict[str, Track], colors: dict[str, str], axes: list[int], titles: Any
    ) -> list[Panel]:
        origin = self._recording.origin
        lines: dict[int, list[Line]] = {axis: [] for axis in axes}
        for label, track in tracks.items():
            start, end = ((stamp - origin) / SECOND for stamp in track.span)
            envelopes = {axis: Envelope(start, end) for axis in axes}
            for piece in track.chunks():
                if piece.twists is not None:
                    for axis, envelope in envelopes.items():
                        envelope.add((piece.stamps - origin) / SECOND, piece.twists[:, axis])
            for axis, envelope in envelopes.items():
                width = 3.0 if label == "truth" else 1.0
                lines[axis].append(Line(label, colors[label], *envelope.line(), width=width))
        return [Panel(titles[axis], lines[axis]) for axis in axes]


def _line(label: str, color: str, envelope: Envelope, scale: float = 1.0) -> Line:
    times, values = envelope.line()
    return Line(label, color, times, scale * values)
