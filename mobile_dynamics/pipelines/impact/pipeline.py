"""The impact pipeline: notice a contact, wait for the robot's motion around it, and report."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from mobile_dynamics.errors import InputError, MobileDynamicsError, one_line
from mobile_dynamics.impact.measure.hit import conclude
from mobile_dynamics.pipelines.arm_calibration import check_calibration
from mobile_dynamics.pipelines.base import Pipeline
from mobile_dynamics.pipelines.impact import drawing, tracked_object
from mobile_dynamics.pipelines.impact.event import Contact, Event, Sensed, level_of
from mobile_dynamics.pipelines.impact.history import STALE, History
from mobile_dynamics.pipelines.impact.joint_torques import JointTorques
from mobile_dynamics.pipelines.impact.ports import INPUTS, OUTPUTS
from mobile_dynamics.pipelines.impact.reporter import Reporter
from mobile_dynamics.pipelines.impact.rig import Rig
from mobile_dynamics.pipelines.impact.settings import ImpactSettings
from mobile_dynamics.pipelines.impact.wrist import Wrist
from mobile_dynamics.pipelines.samples import SECOND, Boolean, usable

if TYPE_CHECKING:
    from mobile_dynamics.multibody import Robot

LONGEST_WAIT = SECOND // 4
"""How long, by arrival, an event waits for an input that has fallen behind."""
_WEIGHING_SAMPLES = 5


@dataclass
class _Pending:
    contact: Contact
    arrival: int
    awaited: Callable[[], bool] | None = None
    """Whether the input that was last found to be behind has caught up."""


class ImpactPipeline(Pipeline[ImpactSettings]):
    """The impact node without ROS. `values` are its parameters, by name."""

    name = "impact"
    settings_type = ImpactSettings
    inputs = INPUTS
    outputs = OUTPUTS
    batch_period = 0.008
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
        check_calibration(settings)
        self._table = settings.load_restitution_table()
        self._model = settings.choose_restitution(self._table)
        self._memory = round((1.5 + 3.5 * settings.max_impact_duration) * SECOND)
        self._rig = Rig(settings, self.health, self._memory, "odom" in self.topics)
        self._wrist = Wrist(self._rig, self.health, self._memory)
        self._torques: JointTorques | None = None
        if "wrench" not in self.topics:
            self._torques = JointTorques(self._rig, self.health, self._emit)
        self._choose_tails()
        self._on_reset()

    @property
    def robot(self) -> "Robot | None":
        """With its calibration, once there is a URDF."""
        return self._rig.robot

    @property
    def is_urgent(self) -> bool:
        return bool(self._pending) or self._wrist.detector.trigger is not None

    def required_inputs(self) -> set[str]:
        if self._torques:
            return {"joint_states", "robot_description"} & self.topics.keys()
        return super().required_inputs()

    def needs(self, name: str) -> bool:
        return self._rig.needs_tf or self._tracker_needs_tf

    def statistics(self) -> dict[str, float | str]:
        counts = {"events": self._reporter.events, "valid_events": self._reporter.valid_events}
        found: dict[str, float | str] = {**counts}
        wrist = self._wrist
        if self._torques:
            found |= self._torques.statistics()
        elif (noise := wrist.detector.noise) is not None:
            found["force_noise"] = noise
            if (force := wrist.load.contact_force(wrist.wrenches)) is not None:
                found["contact_force"] = force
        return found

    def tare(self) -> str:
        wrist = self._wrist
        if self._torques:
            self._torques.reset()
            return "the model's error is being learned anew"
        if wrist.detector.noise is None or wrist.detector.trigger is not None:
            raise InputError("cannot tare without a steady wrench; try again when nothing touches")
        message = wrist.load.tare(wrist.wrenches)
        wrist.detector.restart()
        return message

    def _awaits(self, name: str) -> bool:
        if name == "joint_states" and self._torques:
            return True
        return name not in ("joint_states", "odom") or self._rig.robot is not None

    def _on_reset(self) -> None:
        self._rig.reset()
        self._wrist.reset()
        if self._torques:
            self._torques.reset()
        self._object: History[tracked_object.Seen] = History(self._memory)
        self._await_tracker(self.settings)
        self._tracker_needs_tf = False
        self._pending: deque[_Pending] = deque()
        self._previous_end: int | None = None
        self._touches: bool | None = None
        self._touched = ""
        self._reporter = Reporter()

    def _on_update(self, settings: ImpactSettings) -> None:
        self._model = settings.choose_restitution(self._table)
        self._rig.settings = settings
        self._wrist.tune(settings)
        self._await_tracker(settings)

    def _on_check(self, name: str, sample: Any) -> str | None:
        if name == "wrench":
            return self._wrist.check.fault(sample)
        if name == "joint_states":
            return self._rig.check_joints(sample)
        if name == "object_twist":
            return tracked_object.fault(sample)
        if name in ("odom", "tool_odom"):
            good = usable(*sample.position, *sample.orientation, *sample.linear, *sample.angular)
            return None if good else "not finite"
        return None

    def _on_sample(self, name: str, sample: Any) -> None:
        rig = self._rig
        if name == "wrench":
            wrist = self._wrist
            if sample.frame != wrist.frame:
                self._change_sensor(sample.frame)
            if contact := wrist.add(sample):
                self._queue(contact)
            if wrist.is_pushed is not self._touches:
                self._tell_contact(sample.stamp, wrist.is_pushed, rig.tool or sample.frame)
        elif name == "joint_states":
            sample = rig.add_joints(sample)
            if self._torques:
                self._follow_torques(self._torques, sample)
        elif name == "odom":
            rig.odom.add(sample)
        elif name == "tool_odom":
            rig.add_tool_odom(sample)
        elif name == "object_twist":
            self._object.add(sample)
            odom = rig.odom.samples or rig.tool_odom.samples
            world = odom[-1].frame if odom else rig.robot.root_link if rig.robot else sample.frame
            self._tracker_needs_tf = rig.frames.pose(world, sample.frame or world) is None
        elif name == "robot_description":
            rig.describe(sample)
            self._choose_tails()
        elif name == "tf":
            rig.frames.add_timed(sample)
        else:
            rig.frames.add(sample)
            rig.follow(self._wrist.frame or "")
        if self._pending:
            self._report_due()

    def _on_advance(self, stamp: int) -> None:
        if self.health.now - self.health.inputs["wrench"].last_arrival > STALE:
            self._queue(self._wrist.cut())
        self._report_due()
        self._wrist.check.review(self._wrist.wrenches)

    def _on_flush(self) -> None:
        self._queue(self._wrist.cut())
        if self._torques:
            self._follow_torques(self._torques, None)
        while self._pending:
            self._report(may_wait=False)

    def _follow_torques(self, torques: JointTorques, sample: Any) -> None:
        for stamp, touches, contact in torques.add(sample):
            self._queue(contact)
            self._tell_contact(stamp, touches, torques.link)

    def _tell_contact(self, stamp: int, touches: bool, link: str) -> None:
        if touches != self._touches:
            self._emit("~/contact", Boolean(stamp, "", touches))
        if (touches, touches and link) != (bool(self._touches), self._touched or False):
            marker = drawing.contact_marker(stamp, link or self._touched, touches)
            self._emit("~/contact_marker", marker)
        self._touches, self._touched = touches, link if touches else ""

    def _await_tracker(self, settings: ImpactSettings) -> None:
        """A mass is measured by the tracker's samples after the hit; one shows that it sees."""
        weighs = settings.object_mass is None and settings.object_type != "wall"
        self._object.samples_after = _WEIGHING_SAMPLES if weighs else 1

    def _choose_tails(self) -> None:
        """On a robot, a tail is the tool speeding up again, which its motion accounts for."""
        self._wrist.detector.follows_tails = not (self._rig.robot or "tool_odom" in self.topics)

    def _change_sensor(self, frame: str) -> None:
        wrist = self._wrist
        if wrist.frame is not None:
            self.health.say(
                "wrench: frame changed",
                f"wrench: the frame changed from {wrist.frame!r} to {frame!r}; "
                "a topic must carry one sensor",
            )
            self._on_flush()
            wrist.detector.restart()
        wrist.frame = frame
        self._rig.follow(frame)

    def _queue(self, contact: Contact | None) -> None:
        if contact:
            self._pending.append(_Pending(contact, self.health.now))

    def _report_due(self) -> None:
        while self._pending:
            first = self._pending[0]
            patient = abs(self.health.now - first.arrival) <= LONGEST_WAIT
            if patient:
                if first.awaited is None or first.awaited():
                    first.awaited = self._awaited(first.contact)
                if first.awaited is not None:
                    return
            self._report(may_wait=True)

    def _horizon(self, contact: Contact) -> int:
        start, end = contact.moment.start, contact.moment.end
        return max(history.horizon(start, end) for history in self._rig.histories)

    def _awaited(self, contact: Contact) -> Callable[[], bool] | None:
        """The test for an input that has yet to send samples which the event uses."""
        for history in (*self._rig.histories, self._object):
            stamp = history.awaited(contact.moment.start, contact.moment.end)
            if stamp is not None and not history.has_reached(stamp):
                return partial(history.has_reached, stamp)
        # The source must get as far, since it tells whether another hit disturbs the samples.
        moment = contact.moment
        horizon = max(self._horizon(contact), self._object.horizon(moment.start, moment.end))
        return None if contact.has_reached(horizon) else partial(contact.has_reached, horizon)

    def _report(self, may_wait: bool) -> None:
        contact = self._pending.popleft().contact
        following = self._pending[0].contact.moment.origin if self._pending else None
        waited_for = contact.moment
        moment = waited_for.between(self._previous_end, following or self._wrist.detector.trigger)
        try:
            sensed = contact.sense(moment, self._horizon(contact), may_wait)
            if sensed is None:
                if contact.moment is not waited_for:
                    self._pending.appendleft(_Pending(contact, self.health.now))
                return
            event = self._conclude(sensed)
            results = self._reporter.report(event, self._model, self.settings)
        except MobileDynamicsError as error:
            self.health.say("event: failed", f"a pulse could not be measured: {one_line(error)}")
            return
        if "push" not in sensed.flags.faults:
            self._previous_end = sensed.moment.stamp(sensed.strike.end)
        told = self._torques and self._torques.touched_at >= event.stamp
        if event.hit.valid and not (self._touches or told):
            link = self._rig.tool or moment.frame
            self._tell_contact(event.stamp, True, link)
            self._tell_contact(sensed.moment.stamp(sensed.strike.end), False, link)
        for topic, sample in results:
            self._emit(topic, sample)
        for flag, reason in sensed.flags.all.items():
            self.health.say(f"event: {flag}", f"event flagged {flag}: {reason}", level_of(flag))

    def _conclude(self, sensed: Sensed) -> Event:
        seen = None
        if "object_twist" in self.topics and sensed.flags.valid:
            seen = tracked_object.sightings(self._object, sensed, self._rig.frames)
        struck = tracked_object.describe(self.settings, sensed.motion.located, seen)
        radius = self.settings.tip_radius
        return Event(
            sensed, conclude(sensed.strike, struck, radius, sensed.knows_tip, sensed.flags)
        )
