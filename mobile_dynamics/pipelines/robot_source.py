"""Where a pipeline gets its robot: from `urdf_file`, or else from `robot_description`."""

from typing import TYPE_CHECKING

from mobile_dynamics import multibody
from mobile_dynamics.errors import ModelError
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.samples import Level, Text

if TYPE_CHECKING:
    from mobile_dynamics.multibody import Robot

_BROKEN = "robot_description: broken"


class RobotSource:
    """Holds the fixed-base robot, once there is one. Pinocchio is not imported before that."""

    def __init__(self, urdf_file: str, health: Health) -> None:
        self._health, self._from_file = health, bool(urdf_file)
        self.robot: Robot | None = None
        if urdf_file:
            self._adopt(multibody.Robot.from_urdf(urdf_file))

    def receive(self, sample: Text) -> bool:
        """Whether the robot changed. A description that is broken leaves the last one in use."""
        if self._from_file:
            return False
        changed = self.robot is None or sample.text != self.robot.urdf
        if changed:
            try:
                self._adopt(multibody.Robot.from_urdf_text(sample.text))
            except ModelError as error:
                self._health.say(_BROKEN, f"robot_description: {error}", Level.ERROR, standing=True)
                return False
        self._health.clear(_BROKEN)
        return changed

    def _adopt(self, robot: "Robot") -> None:
        self.robot = robot.with_base(False) if robot.floating_base else robot
