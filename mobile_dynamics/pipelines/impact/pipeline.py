"""The impact pipeline: detect a pulse, wait for the robot's motion around it, and report."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mobile_dynamics.errors import InputError
from mobile_dynamics.impact.detector import Detection, PulseDetector
from mobile_dynamics.pipelines.base import Pipeline
from mobile_dynamics.pipelines.impact import drawing
from mobile_dynamics.pipelines.impact.contact import Contact
from mobile_dynamics.pipelines.impact.event import Event, measure_event
from mobile_dynamics.pipelines.impact.figures import Figures, hit_figures, pulse_figures
from mobile_dynamics.pipelines.impact.flags import MIN_SAMPLES, Flags
from mobile_dynamics.pipelines.impact.history import STALE, History
from mobile_dynamics.pipelines.impact.motion import Motion
from mobile_dynamics.pipelines.impact.ports import INPUTS, OUTPUTS
from mobile_dynamics.pipelines.impact.rig import Rig
from mobile_dynamics.pipelines.impact.settings import ImpactSettings
from mobile_dynamics.pipelines.impact.steady_load import SteadyLoad
from mobile_dynamics.pipelines.samples import (
    SECOND,
    ZERO,
    Array,
    Diagnostics,
    Level,
    Sample,
    Status,
    Twist,
    Wrench,
    usable,
)

LONGEST_WAIT = SECOND // 4
"""How long, by arrival, an event waits for an input that has fallen behind."""
_SLOWEST_SENSOR = SECOND // 200


@dataclass(frozen=True)
class _Pending:
    contact: Contact
    arrival: int


class ImpactPipeline(Pipeline[ImpactSettings]):
    name = "impact"
    settings_type = ImpactSettings
    inputs = INPUTS
    outputs = OUTPUTS
    services = {
        **Pipeline.services,
        "tare": "Take the present reading, less the payload's weight, as the sensor's bias.",
    }
    aliases = {
        "mass": "object_mass",
        "tool_mass": "payload_mass",
        "tool_frame": "tool_frame_id",
        "sensor_frame": "wrench_frame_override",
        "frame_id": "wrench_frame_override",
        "force_threshold": "min_peak_force",
        "threshold": "min_peak_force",
        "material": "restitution_material",
    }

    def __init__(self, values: Mapping[str, object]) -> None:
        super().__init__(values)
        settings = self.settings
        self._table = settings.load_restitution_table()
        self._model = settings.choose_restitution(self._table)
        self._memory = round((1.5 + 3.5 * settings.max_impact_duration) * SECOND)
        self._rig = Rig(settings, self.health, self._memory)
        self._detector = PulseDetector(settings.max_impact_duration, *_thresholds(settings))
        self._on_reset()

    def statistics(self) -> dict[str, float | str]:
        found: dict[str, float | str] = {
            "events": self._count_all,
            "valid_events": self._count_valid,
        }
        if (noise := self._detector.noise) is not None:
            found["force_noise"] = noise
            if (force := self._load.contact_force(self._wrenches)) is not None:
                found["contact_force"] = force
        return found

    def tare(self) -> str:
        if self._detector.noise is None or self._detector.trigger is not None:
            raise InputError("cannot tare without a steady wrench; try again when nothing touches")
        message = self._load.tare(self._wrenches)
        self._detector.restart()
        return message

    def _on_reset(self) -> None:
        self._rig.reset()
        self._detector.restart()
        self._load = SteadyLoad(self._rig, self.settings)
        self._wrenches: History[Wrench] = History(self._memory)
        self._object: History[Twist] = History(self._memory)
        self._pending: deque[_Pending] = deque()
        self._frame: str | None = None
        self._previous_end: int | None = None
        self._drawn = self._rate_checked = 0
        self._count_all = self._count_valid = 0

    def _on_update(self, settings: ImpactSettings) -> None:
        self._model = settings.choose_restitution(self._table)
        self._detector.tune(*_thresholds(settings))

    def _on_check(self, name: str, sample: Any) -> str | None:
        if name == "wrench":
            good = usable(*sample.force, *sample.torque)
        elif name == "joint_states":
            return self._rig.check_joints(sample)
        elif name in ("odom", "tool_odom"):
            good = usable(*sample.position, *sample.orientation, *sample.linear, *sample.angular)
        else:
            good = name != "object_twist" or usable(*sample.linear)
        return None if good else "not finite"

    def _on_sample(self, name: str, sample: Any) -> None:
        if name == "wrench":
            if sample.frame != self._frame:
                self._change_sensor(sample.frame)
            if detection := self._detector.add(sample.stamp, *sample.force):
                self._wrenches.samples.append(sample)  # Nothing is forgotten yet, after a gap.
                self._queue(detection)
            else:
                self._wrenches.add(sample)
        elif name == "joint_states":
            self._rig.add_joints(sample)
        elif name == "odom":
            self._rig.odom.add(sample)
        elif name == "tool_odom":
            self._rig.add_tool_odom(sample)
        elif name == "object_twist":
            self._object.add(sample)
        elif name == "robot_description":
            self._rig.describe(sample)
        else:
            self._rig.frames.add(sample)
            self._rig.follow(self._frame or "")
        if self._pending:
            self._report_due()

    def _on_advance(self, stamp: int) -> None:
        silence = self.health.now - self.health.inputs["wrench"].last_arrival
        if self._detector.trigger is not None and silence > STALE:
            self._queue(self._detector.cut())
        self._report_due()
        if self._wrenches.samples and abs(stamp - self._rate_checked) > 2 * SECOND:
            self._rate_checked = stamp
            self._check_rate()

    def _on_flush(self) -> None:
        if self._detector.trigger is not None:
            self._queue(self._detector.cut())
        while self._pending:
            self._report(self._pending.popleft().contact)

    def _change_sensor(self, frame: str) -> None:
        if self._frame is not None:
            self.health.say(
                "wrench: frame changed",
                f"wrench: the frame changed from {self._frame!r} to {frame!r}; "
                "a topic must carry one sensor",
            )
            self._on_flush()
            self._detector.restart()
        self._frame = frame
        self._rig.follow(frame)

    def _check_rate(self) -> None:
        period = self._wrenches.period(self._wrenches.samples[-1].stamp)
        if period > _SLOWEST_SENSOR and len(self._wrenches.samples) > 10:
            self.health.say(
                "wrench: slow",
                f"wrench: at {SECOND / period:.0f} Hz, a pulse shorter than "
                f"{MIN_SAMPLES * period / 1e6:.0f} ms cannot be measured, and may go unseen",
            )

    def _queue(self, detection: Detection | None) -> None:
        contact = detection and Contact.collect(detection, self._wrenches, self.settings)
        if contact:
            self._pending.append(_Pending(contact, self.health.now))

    def _report_due(self) -> None:
        while self._pending:
            first = self._pending[0]
            late = abs(self.health.now - first.arrival) > LONGEST_WAIT
            if not (late or self._is_complete(first.contact)):
                return
            self._report(self._pending.popleft().contact)

    def _is_complete(self, contact: Contact) -> bool:
        """Whether all the samples that the event uses have come, in whatever order they did."""
        start, end = contact.start, contact.end
        histories = [*self._rig.histories, self._object]
        # The wrench must pass them too, as it tells whether another hit has disturbed them.
        return all(h.has_reached(h.awaited(start, end)) for h in histories) and all(
            self._wrenches.has_reached(h.horizon(start, end)) for h in histories
        )

    def _report(self, contact: Contact) -> None:
        following = self._pending[0].contact.detection.trigger if self._pending else None
        moment = contact.moment(self._previous_end, following or self._detector.trigger)
        self._previous_end = contact.stamp(contact.pulse.end)
        flags = Flags()
        motion = self._rig.motion(moment, flags, wants_odom="odom" in self.topics)
        payload = self._rig.payload(contact.frame, motion.arm)
        point = self._rig.tool_point(contact.frame, motion.arm)
        before = self._object_velocity(contact, motion, flags)
        event = measure_event(contact, motion, payload, point, before, self.settings, flags)

        figures = pulse_figures(event)
        if (preload := self._load.preload(event)) is not None:
            figures["preload"] = preload
        if samples := drawing.pulse_samples(event, self._drawn):
            self._drawn = samples[-1].stamp
            figures["pulse_start"] = (samples[0].stamp - event.stamp) / SECOND
            figures["pulse_end"] = (samples[-1].stamp - event.stamp) / SECOND
        for sample in samples:
            self._emit("~/pulse", sample)
        self._count_all += 1
        if flags.valid:
            self._count_valid += 1
            figures |= hit_figures(event, self._model)
            figures |= self._emit_hit(event, figures)
        self._emit("~/event", self._diagnostics(event, figures))
        for flag, reason in flags.all.items():
            level = Level.OK if flag in _ROUTINE else Level.WARN
            self.health.say(f"event: {flag}", f"event flagged {flag}: {reason}", level)

    def _object_velocity(self, contact: Contact, motion: Motion, flags: Flags) -> Array:
        """The last that the tracker saw before the contact, or else the parameter."""
        stated = np.array(self.settings.object_velocity)
        if "object_twist" not in self.topics:
            return stated
        seen = self._object.between(contact.start - STALE, contact.start)
        why = "no recent object_twist"
        if seen:
            frame, velocity = seen[-1].frame, np.array(seen[-1].linear, dtype=float)
            turn = np.eye(4) if not frame else self._rig.frames.pose(motion.frame, frame)
            if turn is None and (mount := self._rig.frames.pose(contact.frame, frame)) is not None:
                turn = motion.pose @ mount
            if turn is None and motion.arm is not None:
                mount = self._rig.frames.pose(motion.arm.robot.root_link, frame)
                root = motion.pose @ np.linalg.inv(motion.arm.pose)
                turn = None if mount is None else root @ mount
            if turn is not None:
                return turn[:3, :3] @ velocity
            why = (
                f"nothing joins object_twist's frame {frame!r} to {motion.frame!r} "
                "(if their axes agree, set object_twist_frame_override)"
            )
        flags.note("object_twist_missing", f"{why}, so object_velocity is used")
        return stated

    def _emit_hit(self, event: Event, figures: Figures) -> Figures:
        """Publish a valid hit. Returns the figures of where the object stops."""
        stamp, frame, course = event.stamp, event.motion.frame, None
        impulse, moment = tuple(event.impulse.tolist()), tuple(event.moment.tolist())
        self._emit("~/impulse", Wrench(stamp, frame, impulse, moment))
        if self.settings.object_type != "wall":
            velocity = tuple(event.object_velocity.tolist())
            self._emit("~/object_twist", Twist(stamp, frame, velocity, ZERO))
            course = drawing.object_course(event, self.settings)
            self._emit("~/object_path", course.path)
        if "~/markers" in self.wanted:
            self._emit("~/markers", drawing.markers(event, course, figures, self.settings))
        return course.stop if course else {}

    def _diagnostics(self, event: Event, figures: Figures) -> Sample:
        flags = event.flags
        values = {
            "number": str(self._count_all),
            "valid": "true" if flags.valid else "false",
            "flags": ",".join(flags.all),
            "velocity_jump_source": event.source,
            **{key: f"{value:.7g}" for key, value in figures.items() if math.isfinite(value)},
        }
        headline = f"{event.size:.4g} N s" if flags.valid else "not valid"
        reasons = flags.all if flags.valid else flags.faults
        message = "; ".join((headline, *reasons.values()))
        level = Level.OK if set(flags.all) <= _ROUTINE else Level.WARN
        return Diagnostics(
            event.stamp, event.motion.frame, [Status(level, "impact", message, values)]
        )


_ROUTINE = {"model_extrapolated", "restitution_uncertain", "tool_momentum_unknown"}
"""Flags that follow from how the node is set up, and call for no action."""


def _thresholds(settings: ImpactSettings) -> tuple[float, float, float]:
    return settings.detection_sigmas, settings.min_peak_force, settings.force_noise
