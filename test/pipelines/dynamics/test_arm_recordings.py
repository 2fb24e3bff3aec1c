"""The arm's outputs on recordings, replayed with default settings."""

import pytest

pytest.importorskip("pinocchio")

from benchmarks import accuracy_arm


def test_the_loaded_sole_of_a_walking_humanoid_is_nearly_still(data):
    assert accuracy_arm.loaded_sole_speed(data) <= 0.06


@pytest.mark.parametrize("base", ["wheeled", "floating"])
def test_the_tool_velocity_on_a_moving_base(data, base):
    assert accuracy_arm.tool_velocity_error(data, base) <= 0.015


def test_efforts_match_the_pandas_torque_sensors(data):
    assert accuracy_arm.torque_errors(data).max() <= 1.1
