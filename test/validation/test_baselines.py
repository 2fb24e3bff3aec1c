"""The measures give the figures that others measured on the same recordings."""

import numpy as np
import pytest

from mobile_dynamics.bags import Bag
from mobile_dynamics.validation import Trajectory, read_trajectory, score


def test_fitted_rmse_of_the_huskys_wheel_odometry(data):
    bag = data / "husky" / "car_park.bag"
    wheels = read_trajectory(bag, "/husky_velocity_controller/odom")
    assert score(wheels, read_trajectory(bag, "/fix")).fitted_rmse == pytest.approx(6.89, rel=0.02)


@pytest.mark.parametrize(("trial", "tilt"), [("fast_rotation", 1.02), ("tapping", 0.38)])
def test_tilt_of_vqf_on_broad(data, trial, tilt):
    vqf = pytest.importorskip("vqf")
    with Bag(data / "broad" / trial) as bag:
        imu = bag.read("/imu")
    stamps = np.array([sample.stamp for sample in imu])
    gyro, force = (
        np.array([s.angular_velocity for s in imu]),
        np.array([s.acceleration for s in imu]),
    )
    wxyz = vqf.VQF(np.diff(stamps).mean() / 1e9).updateBatch(gyro, force)["quat6D"]
    estimate = Trajectory(stamps, np.zeros((len(imu), 3)), np.roll(wxyz, -1, axis=1))
    truth = read_trajectory(data / "broad" / trial, "/ground_truth")
    assert score(estimate, truth).tilt_deg == pytest.approx(tilt, abs=0.005)
