"""Inverse dynamics on a moving base: the joints' efforts, and the arm's reaction on the base."""

from dataclasses import dataclass

import numpy as np

from mobile_dynamics._core.arrays import Array
from mobile_dynamics.estimation.arm.base_motion import BaseMotion
from mobile_dynamics.estimation.arm.joint_tracker import JointMotion
from mobile_dynamics.estimation.arm.tool_motion import BaseMount
from mobile_dynamics.multibody.robot import Robot
from mobile_dynamics.multibody.urdf.model import pin

_ROOT = 1
"""The joint that frees the root link."""


@dataclass(slots=True)
class Loads:
    efforts: Array
    base_wrench: Array
    """What the arm exerts on the base, its weight included, in the base frame."""


class JointLoads:
    """The arm is the branch of the tree that carries `tool`; without one, it is all that moves.

    Nothing touches the robot but whatever holds up its base.
    """

    def __init__(self, robot: Robot, base: BaseMount, tool: str = "") -> None:
        self._robot = robot.with_base(True)
        self._gravity = np.concatenate((robot.gravity, np.zeros(3)))
        self._robot.gravity = np.zeros(3)  # It enters as an upward acceleration of the base.
        model = self._model = self._robot.model
        self._base = base.add_to(model, self._robot)
        self._data = model.createData()
        self._root_pose = self._robot.neutral()[:7]

        self._body: int = model.frames[self._base].parentJoint
        tip = model.frames[self._robot.frame_id(tool)].parentJoint if tool else self._body
        self._branches = [
            joint
            for joint in model.children[self._body]
            if tip == self._body or joint in model.supports[tip]
        ]
        self._via_root = tip == self._body or not self._branches
        self._T_body_base = model.frames[self._base].placement.copy()
        self._adjoint: Array = self._T_body_base.action

    def loads(self, base: BaseMotion | None, joints: JointMotion) -> Loads:
        """With no `base`, the URDF's root is fixed, with its z axis up."""
        model, data, robot = self._model, self._data, self._robot
        q = np.concatenate((self._root_pose, joints.position))
        v = np.concatenate((_AT_REST, joints.velocity))
        a = np.concatenate((_AT_REST, joints.acceleration))
        if robot.mimics:
            q, v, a = robot.model_q(q), robot.model_v(v), robot.model_v(a)
        if base is None:
            a[:6] = -self._gravity
        else:
            v[:6], a[:6] = self._root_motion(base, q, v, a)

        tau = pin.rnea(model, data, q, v, a).copy()
        on_arm = pin.Force.Zero()
        for joint in self._branches:
            on_arm += data.liMi[joint].act(data.f[joint])
        if base is not None and self._body != _ROOT:
            # RNEA holds the robot up by its root, and here the base is what does that.
            support = pin.Force(tau[:6])
            if self._via_root:
                on_arm += data.oMi[self._body].actInv(support) - data.f[self._body]
            tau -= support.vector @ pin.computeFrameJacobian(model, data, q, self._base, pin.WORLD)
        efforts = tau @ robot.coupling if robot.mimics else tau
        return Loads(efforts[6:], -self._T_body_base.actInv(on_arm).vector)

    def _root_motion(self, base: BaseMotion, q: Array, v: Array, a: Array) -> tuple[Array, Array]:
        """The root's twist and acceleration that give the base the measured ones."""
        model, data, adjoint = self._model, self._data, self._adjoint
        twist, acceleration = base.twist, base.acceleration.copy()
        acceleration[:3] += base.gravity * base.pose[2, :3]
        if self._body != _ROOT:
            pin.forwardKinematics(model, data, q, v, a)
            adjoint = pin.updateFramePlacement(model, data, self._base).action
            relative = pin.getFrameVelocity(model, data, self._base)
            acceleration -= pin.getFrameAcceleration(model, data, self._base).vector
            acceleration -= pin.Motion(twist).cross(relative).vector
            twist = twist - relative.vector
        return adjoint.dot(twist), adjoint.dot(acceleration)


_AT_REST = np.zeros(6)
