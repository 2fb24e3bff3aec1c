"""The base's accuracy on recordings, with default settings, as docs/accuracy.md gives it."""

import pytest

from benchmarks import accuracy_base


@pytest.mark.parametrize("name", ["broad", "husky", "f1tenth", "icub", "strike"])
def test_target_is_met(data, name):
    if name in ("broad", "icub"):
        pytest.importorskip("vqf")
    if name in ("icub", "strike"):
        pytest.importorskip("pinocchio")
    rows = [row for row in getattr(accuracy_base, name)(data) if row.target]
    assert rows and all(row.met for row in rows), rows


def test_the_racing_cars_turned_imu_is_named(data):
    assert any(
        "yaw of imu_mount" in line for line in accuracy_base.Run.of(data / "f1tenth/laps").said
    )


def test_a_sound_robot_draws_no_complaint_about_its_imu(data):
    said = accuracy_base.Run.of(data / "husky/car_park.bag", "/fix").said
    assert not [line for line in said if line.startswith("imu")]
