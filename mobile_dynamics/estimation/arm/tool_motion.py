"""The tool's motion, from the base's motion and the joints at the same instant."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mobile_dynamics._core.arrays import Array
from mobile_dynamics.estimation.arm.base_motion import BaseMotion
from mobile_dynamics.estimation.arm.joint_tracker import JointMotion
from mobile_dynamics.multibody.robot import Robot
from mobile_dynamics.multibody.urdf.model import pin


@dataclass(frozen=True)
class BaseMount:
    """Where the base frame sits on the robot: T_link_base."""

    link: str
    pose: Array

    def add_to(self, model: Any, robot: Robot) -> int:
        """Add the base frame to a copy of the robot's model, and return its index."""
        link = model.frames[robot.frame_id(self.link)]
        placement = link.placement * pin.SE3(np.array(self.pose))
        frame = pin.Frame("base", link.parentJoint, 0, placement, pin.FrameType.OP_FRAME)
        return int(model.addFrame(frame))


@dataclass(slots=True)
class ToolMotion:
    pose: Array
    """T_odom_tool, 4x4."""
    body_twist: Array
    point_twist: Array
    """The velocity of the tool's origin and its angular velocity, in odom axes."""
    spatial_twist: Array
    """Ad(T) V, whose linear part is not the velocity of the tool."""
    pose_covariance: Array | None
    twist_covariance: Array | None


class ToolKinematics:
    """V_tool = Ad(T_base_tool)⁻¹ V_base + J(q) q̇, for a base and a tool anywhere on the tree."""

    def __init__(self, robot: Robot, base: BaseMount, tool: str) -> None:
        self._robot, self._model = robot, robot.model.copy()
        self._base, self._tool = base.add_to(self._model, robot), robot.frame_id(tool)
        self._data = self._model.createData()
        self._base_moves = bool(robot.chain(base.link))
        self._T_root_base = self._model.frames[self._base].placement.copy()
        self.joint_names = robot.chain(tool, base.link)
        """The joints between the base and the tool. No other joint has any effect."""

    def motion(
        self,
        base: BaseMotion,
        joints: JointMotion,
        position_noise: float = 0.0,
        velocity_noise: float = 0.0,
    ) -> ToolMotion:
        """`joints` holds every joint of the robot. The noises are each one's standard deviation."""
        model, data, robot = self._model, self._data, self._robot
        q, v = joints.position, joints.velocity
        if robot.mimics:
            q, v = robot.model_q(q), robot.model_v(v)
        pin.forwardKinematics(model, data, q, v)
        # Pinocchio's twists are against the root, so the root's own motion is the rest.
        T_root_base, root_twist = self._T_root_base, base.twist
        if self._base_moves:
            T_root_base = pin.updateFramePlacement(model, data, self._base)
            root_twist = base.twist - pin.getFrameVelocity(model, data, self._base).vector
        T_base_tool = T_root_base.actInv(pin.updateFramePlacement(model, data, self._tool))
        to_tool = T_base_tool.toActionMatrixInverse()
        twist = to_tool.dot(root_twist) + pin.getFrameVelocity(model, data, self._tool).vector

        pose = base.pose.dot(T_base_tool.homogeneous)
        rotation, position = pose[:3, :3], pose[:3, 3]
        pose_covariance = twist_covariance = None
        if base.pose_covariance is not None:
            shift = _shift(position - base.pose[:3, 3])
            pose_covariance = shift.dot(base.pose_covariance).dot(shift.T)
        if base.twist_covariance is not None:
            twist_covariance = to_tool.dot(base.twist_covariance).dot(to_tool.T)
        if position_noise or velocity_noise:
            jacobian = self._jacobian(q, self._tool) - to_tool @ self._jacobian(q, self._base)
            in_odom = np.vstack((rotation @ jacobian[:3], rotation @ jacobian[3:]))
            pose_covariance = _with_noise(pose_covariance, in_odom * position_noise)
            twist_covariance = _with_noise(twist_covariance, jacobian * velocity_noise)

        point_twist = twist.reshape(2, 3).dot(rotation.T).ravel()
        spatial_twist = _shift(-position).dot(point_twist)
        return ToolMotion(
            pose, twist, point_twist, spatial_twist, pose_covariance, twist_covariance
        )

    def _jacobian(self, q: Array, frame: int) -> Array:
        jacobian = pin.computeFrameJacobian(self._model, self._data, q, frame, pin.LOCAL)
        return np.reshape(jacobian, (6, self._model.nv)) @ self._robot.coupling


_IDENTITY = np.eye(6)


def _shift(offset: Array) -> Array:
    """The adjoint that moves a twist to a point `offset` away, keeping its axes: v + ω × r."""
    x, y, z = offset.tolist()
    matrix = _IDENTITY.copy()
    matrix[0, 4], matrix[1, 5], matrix[2, 3] = z, x, y
    matrix[1, 3], matrix[2, 4], matrix[0, 5] = -z, -x, -y
    return matrix


def _with_noise(covariance: Array | None, spread: Array) -> Array:
    return spread @ spread.T + (0.0 if covariance is None else covariance)
