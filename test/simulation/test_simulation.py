"""The stream of samples: its rates, its repeatability, and that it can go on for ever."""

import gc
import sys
from collections import Counter, deque
from dataclasses import astuple

import numpy as np
import pytest

pytest.importorskip("pinocchio")

from mobile_dynamics.errors import InputError
from mobile_dynamics.pipelines.samples import SECOND
from mobile_dynamics.simulation import TOPICS, Simulation
from mobile_dynamics.simulation.routine import clear_of_strike


def readings(messages):
    return [astuple(sample) for topic, sample in messages if topic in ("imu", "wrench")]


@pytest.mark.parametrize("wrench_rate", [1000, 2000, 4000])
def test_rates(wrench_rate):
    messages = list(Simulation(wrench_rate=wrench_rate, start=5 * SECOND).run(1.0))
    counts = Counter(topic for topic, _ in messages)
    expected = {"imu": 1000, "wrench": wrench_rate, "joint_states": 500, "odom": 50, "cmd_vel": 50}
    assert {topic: counts[topic] for topic in expected} == expected
    assert counts["robot_description"] == counts["/tf_static"] == 1
    assert set(counts) <= set(TOPICS)
    stamps = [sample.stamp for _, sample in messages]
    assert stamps[0] == 5 * SECOND
    assert stamps == sorted(stamps)


def test_the_seed_alone_decides_the_samples():
    whole, parts = Simulation(seed=3), Simulation(seed=3)
    expected = readings(whole.run(0.6))
    assert readings(parts.run(0.25)) + readings(parts.run(0.35)) == expected
    assert readings(Simulation(seed=4).run(0.6)) != expected


def test_sensors_have_a_bias_and_white_noise():
    def forces(noise):
        run = Simulation(noise=noise).run(1.0)
        return np.array([sample.force for topic, sample in run if topic == "wrench"])

    errors = forces(True) - forces(False)
    assert np.linalg.norm(errors.mean(axis=0)) > 0.5
    assert errors.std(axis=0) == pytest.approx([0.15] * 3, rel=0.15)


def test_the_wrench_rate_does_not_change_the_hit():
    slow, fast = Simulation(), Simulation(wrench_rate=4000)
    for simulation in (slow, fast):
        deque(simulation.run(4.7), maxlen=0)
    assert fast.hits[0].object_velocity == pytest.approx(slow.hits[0].object_velocity, abs=0.01)


def test_each_cycle_has_one_hit_at_another_speed_and_leaves_nothing_in_memory():
    simulation, blocks = Simulation(), []
    for duration in (14.0, 20.0):
        deque(simulation.run(duration), maxlen=0)
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    times = [(hit.stamp - simulation.hits[0].stamp) / SECOND for hit in simulation.hits]
    assert times == pytest.approx(4.0 * np.arange(8), abs=0.01)
    assert np.diff(sorted(hit.approach_speed for hit in simulation.hits)).min() > 0.03
    assert blocks[1] - blocks[0] < 500


@pytest.mark.parametrize(("asked", "end"), [(0, 0), (1, 1), (4.5, 4.5), (4.605, 5.25), (6, 6)])
def test_a_run_never_ends_inside_a_strike(asked, end):
    assert clear_of_strike(asked) == pytest.approx(end)


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="wrench_rate is 300"):
        Simulation(wrench_rate=300)
    with pytest.raises(InputError, match="seed is -1"):
        Simulation(seed=-1)
    with pytest.raises(InputError, match="duration is nan"):
        Simulation().run(float("nan"))
