"""The joint tracker against motions in closed form."""

import math

import numpy as np
import pytest

from mobile_dynamics.estimation.arm.joint_track import MAX_SAMPLES
from mobile_dynamics.estimation.arm.joint_tracker import JointTracker

MS = 1_000_000
NAN = math.nan


def state(tracker, stamp, name="a"):
    motion = tracker.state([name], stamp)
    return motion.position[0], motion.velocity[0], motion.acceleration[0]


def test_messages_merge_by_name_in_any_order():
    tracker = JointTracker("abc")
    tracker.update(0, ("c", "stranger", "a"), [3.0, 9.0, 1.0], [30.0, 9.0, 10.0])
    assert tracker.unavailable("abc", 0) == {"b": "missing"}
    tracker.update(0, ("b",), [2.0], [20.0])
    motion = tracker.state("abc", 0)
    assert (motion.position.tolist(), motion.velocity.tolist()) == ([1, 2, 3], [10, 20, 30])


@pytest.mark.parametrize("velocity", ["given", "empty", "nan"])
@pytest.mark.parametrize("period", [1, 8, 20])
def test_a_steady_acceleration_is_exact_between_and_after_jittered_samples(velocity, period):
    tracker, rng = JointTracker("a"), np.random.default_rng(0)
    for tick in range(0, 1001, period):
        stamp = tick * MS + int(rng.integers(0, 1000))
        t = stamp / 1e9
        given = {"given": [1 + 4 * t], "empty": [], "nan": [NAN]}[velocity]
        tracker.update(stamp, ("a",), [t + 2 * t * t], given)
    for t in (0.9005, 1.0005):
        expected = t + 2 * t * t, 1 + 4 * t, 4
        assert state(tracker, round(t * 1e9)) == pytest.approx(expected, rel=1e-3)


def test_a_velocity_is_never_taken_to_be_zero():
    tracker = JointTracker("a")
    tracker.update(0, ("a",), [1.0], [])
    assert tracker.unavailable("a", 0) == {"a": "without a velocity yet"}
    tracker.update(10 * MS, ("a",), [1.02], [])
    assert not tracker.unavailable("a", 10 * MS)
    assert state(tracker, 10 * MS)[1] == pytest.approx(2)
    assert state(tracker, 5 * MS)[:2] == pytest.approx((1.01, 2))


def test_a_continuous_joint_is_unwrapped():
    tracker = JointTracker("ab", continuous={"a"})
    tracker.update(0, ("a", "b"), [3.14, 3.14], [])
    tracker.update(10 * MS, ("a", "b"), [-3.14, -3.14], [])
    assert tracker.state("ab", 10 * MS).velocity == pytest.approx([0.3185, -628], rel=1e-3)


def test_a_wheel_may_turn_by_more_than_half_a_turn_between_samples():
    tracker = JointTracker("a", continuous={"a"})
    for tick in range(5):
        tracker.update(tick * 100 * MS, ("a",), [math.remainder(5.0 * tick, math.tau)], [50.0])
    assert state(tracker, 400 * MS)[0] == pytest.approx(20)


@pytest.mark.parametrize("apart", [0, 2000])
@pytest.mark.parametrize("velocity", [[], [0.5]])
def test_two_close_stamps_give_no_spike(apart, velocity):
    tracker = JointTracker("a")
    for tick in range(50):
        tracker.update(tick * 10 * MS, ("a",), [tick * 0.005], velocity)
    stamp = 490 * MS + apart
    tracker.update(stamp, ("a",), [0.2451], [v + 0.01 for v in velocity])
    assert state(tracker, stamp) == pytest.approx((0.245, 0.5, 0), abs=0.02)


def test_a_slow_joint_gets_more_time_before_it_is_stale():
    tracker = JointTracker(["fast", "slow"], timeout=0.1)
    for tick in range(0, 2001, 2):
        tracker.update(tick * MS, ("fast",), [0.0], [0.0])
        if tick % 200 == 0:
            tracker.update(tick * MS, ("slow",), [tick * 1e-4], [0.1])
        assert not tracker.unavailable(["fast", "slow"], tick * MS)
    assert state(tracker, 2150 * MS, "slow")[0] == pytest.approx(0.215)
    assert tracker.unavailable(["fast", "slow"], 2150 * MS) == {"fast": "stale"}
    assert tracker.unavailable(["slow"], 2700 * MS) == {"slow": "stale"}
    assert state(tracker, 2700 * MS, "slow") == (0.2, 0, 0)


def test_a_joint_that_slows_down_for_good_is_followed_again():
    tracker = JointTracker("a")
    for tick in [*range(0, 100, 2), *range(1000, 5001, 1000)]:
        tracker.update(tick * MS, ("a",), [tick * 1e-3], [])
    assert state(tracker, 5500 * MS) == pytest.approx((5.5, 1, 0))


def test_a_slow_joint_that_has_stopped_is_not_sent_back():
    tracker = JointTracker("a")
    for tick, position, velocity in [(0, 0.0, 0.1), (200, 0.02, 0.1), (400, 0.03, 0.0)]:
        tracker.update(tick * MS, ("a",), [position], [velocity])
    position, velocity, _ = state(tracker, 599 * MS)
    assert abs(position - 0.03) < 0.005 and abs(velocity) < 0.025


def test_nothing_is_differenced_across_a_gap():
    tracker = JointTracker("a")
    for tick, position in [(0, 0.0), (10, 0.0), (4000, 1.0), (4010, 1.01)]:
        tracker.update(tick * MS, ("a",), [position], [])
    assert state(tracker, 4010 * MS) == pytest.approx((1.01, 1, 0))


def test_the_acceleration_is_3_db_down_at_the_cutoff():
    tracker, found, turn = JointTracker("a", cutoff=5.0), [], math.tau * 5
    for tick in range(5000):
        tracker.update(tick * MS // 5, ("a",), [0.0], [math.sin(turn * tick / 5000) / turn])
        found.append(state(tracker, tick * MS // 5)[2])
    assert max(found[2500:]) == pytest.approx(math.sqrt(0.5), rel=0.01)


@pytest.mark.parametrize(
    ("position", "velocity", "fault"),
    [
        ([0, 0, 0], [], None),
        ([0, 0, 0], [NAN, NAN, NAN], None),
        ([0, NAN, math.inf], [0, 1e308, 0], None),
        ([NAN, 0, 0], [], "not finite"),
        ([1e308, 1e308, 0], [], "not finite"),
        ([0, 0, 0], [-math.inf, 0, 0], "not finite"),
        ([], [0, 0, 0], "no positions"),
        ([0, 0], [], "names and values differ in number"),
        ([0, 0, 0], [0], "names and values differ in number"),
    ],
)
def test_only_a_needed_joint_can_spoil_a_message(position, velocity, fault):
    tracker, names = JointTracker("ab"), ("a", "b", "stranger")
    assert tracker.fault(names, position, velocity, needed={"a"}) == fault
    if fault is None:
        tracker.update(0, names, position, velocity)
        assert np.isfinite(tracker.state("ab", 0).position).all()


def test_the_history_is_raw_and_bounded():
    tracker = JointTracker("a", history=0.1)
    for tick in range(1000):
        tracker.update(tick * MS, ("a",), [tick * 1e-3], [7.0] if tick % 2 else [])
    history = tracker.history("a", 950 * MS, 952 * MS)
    assert history.stamps.tolist() == [950 * MS, 951 * MS, 952 * MS]
    np.testing.assert_array_equal(history.velocity, [NAN, 7, NAN])
    assert 100 < len(tracker.history("a", 0, 1000 * MS).stamps) < 105
    for tick in range(2 * MAX_SAMPLES):
        tracker.update(1000 * MS + tick, ("a",), [1.0], [0.0])
    assert len(tracker.history("a", 0, 2000 * MS).stamps) == MAX_SAMPLES


@pytest.mark.parametrize("seed", range(4))
def test_fast_messages_give_what_each_joint_in_a_message_of_its_own_gives(seed):
    """Messages that alternate between joints are never taken several at a time."""
    rng, names = np.random.default_rng(seed), ("a", "b")
    together, apart = (JointTracker(names, continuous={"b"}) for _ in range(2))
    steps = rng.choice([0, MS, 2 * MS, 400 * MS], 1500, p=[0.02, 0.5, 0.477, 0.003])
    for stamp in np.cumsum(steps).tolist():
        t = stamp / 1e9
        position = [math.sin(3 * t), math.remainder(40 * t, math.tau)]
        velocity = [3 * math.cos(3 * t) + rng.normal(0, 0.1), 40.0]
        if rng.random() < 0.03:
            (position, velocity)[rng.integers(2)][rng.integers(2)] = NAN
        together.update(stamp, names, position, velocity)
        for name, q, v in zip(names, position, velocity, strict=True):
            apart.update(stamp, [name], [q], [v])
        if rng.random() < 0.05:
            when = stamp + int(rng.integers(-20, 20)) * MS
            assert together.unavailable(names, when) == apart.unavailable(names, when)
            for name in names:
                assert state(together, when, name) == state(apart, when, name)
    kept = [tracker.history("b", 0, stamp).position for tracker in (together, apart)]
    np.testing.assert_array_equal(*kept)
