"""The groups against SciPy, finite differences and their own laws."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

from mobile_dynamics import lie
from mobile_dynamics.errors import InputError

ANGLES = [0.0, 1e-200, 1e-9, 1e-4, 0.0499, 0.0501, 1.0, np.pi - 1e-3, np.pi - 1e-9]
six = arrays(float, 6, elements=st.floats(-3, 3))


def twists(angle, count=20):
    values = np.random.default_rng(1).normal(size=(count, 6))
    values[:3, 3:] = np.eye(3)
    values[:, 3:] *= angle / np.linalg.norm(values[:, 3:], axis=1, keepdims=True)
    return values


def close(actual, expected, tolerance=1e-12):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("angle", [*ANGLES, np.pi, 7.0])
@pytest.mark.parametrize("size", [3, 6])
def test_exp_is_the_matrix_exponential(angle, size):
    vectors = twists(angle)[:, -size:]
    close(lie.exp(vectors), [expm(matrix) for matrix in lie.hat(vectors)])


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize("size", [3, 6])
def test_log_undoes_exp(angle, size):
    vectors = twists(angle)[:, -size:]
    close(lie.log(lie.exp(vectors)), vectors, 1e-13)


def test_log_of_half_a_turn():
    poses = np.array([*lie.exp(twists(np.pi)), np.diag([1.0, -1, -1, 1]), np.diag([-1, -1, 1, 1])])
    close(np.linalg.norm(lie.log(poses)[:, 3:], axis=1), np.pi)
    close(lie.exp(lie.log(poses)), poses)


def test_log_keeps_the_digits_of_a_tiny_rotation():
    vector = np.array([1e-12, -2e-12, 3e-12])
    assert_allclose(lie.log(lie.exp(vector)), vector, rtol=1e-12)


@given(six, six)
def test_hat_and_vee(a, b):
    close(lie.hat(a[:3]) @ b[:3], np.cross(a[:3], b[:3]))
    close(lie.vee(lie.hat(a)), a)
    close(lie.vee(lie.hat(a[:3])), a[:3])


@given(six, six, six)
def test_laws_of_the_adjoint(a, b, twist):
    A, B = lie.exp(a), lie.exp(b)
    close(lie.inverse(A), np.linalg.inv(A))
    close(lie.adjoint(A @ B), lie.adjoint(A) @ lie.adjoint(B))
    close(lie.adjoint_inverse(A), np.linalg.inv(lie.adjoint(A)))
    close(lie.transform_twist(A, twist), lie.vee(A @ lie.hat(twist) @ np.linalg.inv(A)))
    close(lie.adjoint(A), expm(lie.motion_cross(a)), 1e-11)
    close(lie.adjoint_inverse(A[:3, :3]), A[:3, :3].T)


@given(six, six, six)
def test_cross_products(a, b, wrench):
    bracket = lie.hat(a) @ lie.hat(b) - lie.hat(b) @ lie.hat(a)
    close(lie.motion_cross(a) @ b, lie.vee(bracket))
    torque = np.cross(a[3:], wrench[3:]) + np.cross(a[:3], wrench[:3])
    close(lie.force_cross(a) @ wrench, [*np.cross(a[3:], wrench[:3]), *torque])


@given(six, six, six)
def test_a_change_of_frame_keeps_power(a, twist, wrench):
    T = lie.exp(a)
    close(lie.transform_wrench(T, wrench) @ lie.transform_twist(T, twist), wrench @ twist, 1e-11)


def test_a_weight_on_a_lever():
    close(lie.transform_wrench(lie.pose([2, 0, 0]), [0, 0, -10, 0, 0, 0]), [0, 0, -10, 0, 20, 0])


@given(six, six)
def test_twists_of_an_integrated_motion(a, twist):
    T = lie.exp(a)
    before, after = lie.integrate(T, twist, [-1e-6, 1e-6])
    rate = (after - before) / 2e-6
    spatial = lie.spatial_twist(T, rate)
    close(lie.body_twist(T, rate), twist, 1e-7)
    close(spatial, lie.adjoint(T) @ twist, 1e-7)
    close(lie.integrate(T, spatial, 0.7, spatial=True), lie.integrate(T, twist, 0.7), 1e-6)
    close(lie.integrate(T[:3, :3], twist[3:], 0.7), lie.integrate(T, twist, 0.7)[:3, :3])


def test_the_spatial_twist_is_not_the_velocity_of_the_tool_point():
    T_odom_base, T_base_tool = lie.pose([10, 0, 0]), lie.pose([1, 0, 0])
    tool_twist = lie.adjoint_inverse(T_base_tool) @ [0, 0, 0, 0, 0, 1]
    close(tool_twist, [0, 1, 0, 0, 0, 1])
    close(lie.transform_twist(T_odom_base @ T_base_tool, tool_twist), [0, -10, 0, 0, 0, 1])


@pytest.mark.parametrize("angle", ANGLES)
def test_conversions_agree_with_scipy(angle):
    rotations = Rotation.from_rotvec(twists(angle)[:, 3:])
    matrices = rotations.as_matrix()
    close(lie.rotation_from_quaternion(-3 * rotations.as_quat()), matrices)
    close(lie.quaternion_from_rotation(matrices), rotations.as_quat())
    close(lie.rotation_from_rpy(rotations.as_euler("xyz")), matrices)
    close(lie.rotation_from_rpy(lie.rpy_from_rotation(matrices)), matrices)


@pytest.mark.parametrize("pitch", [np.pi / 2, -np.pi / 2, np.pi / 2 - 1e-9, np.pi / 2 - 1e-13])
def test_roll_pitch_yaw_at_gimbal_lock(pitch):
    rotation = Rotation.from_euler("xyz", [0.3, pitch, -1.1]).as_matrix()
    close(lie.rotation_from_rpy(lie.rpy_from_rotation(rotation)), rotation)


@pytest.mark.parametrize("batch", [(3,), (4,), (6,), (2, 3), (0,)])
@pytest.mark.parametrize(
    "function",
    [
        lambda v: lie.log(lie.exp(v)),
        lambda v: lie.log(lie.exp(v[..., :3])),
        lambda v: lie.adjoint_inverse(lie.exp(v)),
        lambda v: lie.transform_wrench(lie.exp(np.ones(6)), v),
        lambda v: lie.integrate(np.eye(4), v, v[..., 0]),
        lambda v: lie.pose(v[..., :3]),
        lambda v: lie.pose([1, 2, 3], v[..., :4]),
        lambda v: lie.rpy_from_rotation(lie.rotation_from_rpy(v[..., :3])),
        lie.force_cross,
        lie.swap_halves,
    ],
)
def test_a_batch_equals_its_members(function, batch):
    vectors = np.random.default_rng(2).normal(size=(*batch, 6))
    results = function(vectors)
    assert results.shape[: len(batch)] == batch
    for index in np.ndindex(batch):
        close(results[index], function(vectors[index]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lie.exp([1, 2]), r"shape \(2,\); expected \(..., 3\) or \(..., 6\)"),
        (lambda: lie.log(np.eye(5)), r"expected \(..., 3, 3\) or \(..., 4, 4\)"),
        (lambda: lie.hat(1.0), r"shape \(\)"),
        (lambda: lie.hat("x"), "array of numbers"),
        (lambda: lie.integrate(np.eye(4), [0, 0, 1], 1), r"twist .* expected \(..., 6\)"),
        (lambda: lie.transform_twist(np.ones((2, 4, 4)), np.ones((3, 6))), "do not broadcast"),
        (lambda: lie.pose([0, 0, 0], [0, 0, 0, 0]), "all zero"),
    ],
)
def test_errors_say_what_was_expected(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_agrees_with_modern_robotics():
    mr = pytest.importorskip("modern_robotics")
    for twist in twists(2.0):
        T, angular_first = lie.exp(twist), lie.swap_halves(twist)
        close(lie.hat(twist), mr.VecTose3(angular_first))
        close(T, mr.MatrixExp6(mr.VecTose3(angular_first)))
        close(lie.hat(lie.log(T)), mr.MatrixLog6(T))
        close(lie.inverse(T), mr.TransInv(T))
        close(lie.swap_halves(lie.adjoint(T), matrix=True), mr.Adjoint(T))
        close(lie.swap_halves(lie.motion_cross(twist), matrix=True), mr.ad(angular_first))


def test_agrees_with_tf_transformations():
    tf = pytest.importorskip("tf_transformations")
    for rpy in np.random.default_rng(3).uniform(-1, 1, (50, 3)) * [np.pi, np.pi / 2, np.pi]:
        rotation, theirs = lie.rotation_from_rpy(rpy), np.array(tf.quaternion_from_euler(*rpy))
        ours = lie.quaternion_from_rotation(rotation)
        close(ours, theirs * np.sign(theirs[3]))
        close(lie.pose([0, 0, 0], ours), tf.quaternion_matrix(ours))
        close(rotation, tf.euler_matrix(*rpy)[:3, :3])
        close(lie.rpy_from_rotation(rotation), tf.euler_from_quaternion(ours))
