"""Joint states as drivers spoil them, against the motion that they came from."""

import math

import numpy as np
import pytest

from mobile_dynamics.estimation.joints.bounds import PRISMATIC, REVOLUTE, WHEEL, JointBounds
from mobile_dynamics.estimation.joints.witness import JointWitness
from mobile_dynamics.pipelines import joint_check
from mobile_dynamics.pipelines.health import Health
from mobile_dynamics.pipelines.joint_check import JointCheck
from mobile_dynamics.pipelines.samples import Joints

ARM = JointBounds.of(REVOLUTE, -3.1, 3.1, 3.0)
LIFT = JointBounds.of(PRISMATIC, 0.0, 0.8, 0.2)
AXLE = JointBounds.of(WHEEL)
T = np.arange(0, 8, 0.01)
SWING, SWING_RATE = 1.2 * np.sin(0.9 * T), 1.08 * np.cos(0.9 * T)
ROLL, ROLL_RATE = 8 * T + 2 * np.sin(T), 8 + 2 * np.cos(T)
LATER = T > 2


def cleaned(bounds, position, velocity=None, times=T):
    """The positions and velocities that come out, and the notices by their kind of fault."""
    health = Health([])
    check, rows = JointCheck({"j": bounds}, health, "joints"), []
    for index, time in enumerate(times):
        given = () if velocity is None else (float(velocity[index]),)
        out = check.clean(Joints(round(time * 1e9), "", ("j",), (float(position[index]),), given))
        rows.append((out.position[0], out.velocity[0] if len(out.velocity) else math.nan))
    said = {key.removeprefix("joints: joint "): n.message for key, n in health.notices.items()}
    return *np.transpose(rows), said


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("period", [0.002, 0.02, 0.1])
@pytest.mark.parametrize(("bounds", "size", "step"), [(ARM, 0.6, 0.005), (AXLE, 6.0, 0.3)])
def test_coarse_noisy_lagging_and_stalling_but_honest_readings_pass_unchanged(
    bounds, size, step, period, seed
):
    rng = np.random.default_rng(seed)
    times = np.arange(0, 8, period)
    rates, lag = rng.uniform(0.3, 2.5, (3, 1)), rng.uniform(0, 0.06)
    position = step * np.round(size * np.sin(rates * times).sum(axis=0) / step)
    velocity = size * (rates * np.cos(rates * (times - lag))).sum(axis=0)
    velocity += rng.normal(0.005, 0.05 * size, len(times))
    stamps = times + rng.uniform(0, 0.8 * period, len(times))
    stalled = (stamps > 4) & (stamps < 4.25)  # Stamped on receipt, all at once.
    stamps[stalled] = 4.25 + 1e-5 * (stamps[stalled] - 4.25)
    q, v, said = cleaned(bounds, position, velocity, stamps)
    assert not said
    np.testing.assert_array_equal(v, velocity)
    np.testing.assert_allclose(q[1:][position[1:] != 0], position[1:][position[1:] != 0])


def test_a_slow_servo_that_is_republished_quickly_is_no_fault():
    held = np.arange(len(T)) // 10 * 10
    q, _, said = cleaned(ARM, 2 * SWING[held], 2 * SWING_RATE[held])
    assert not said and np.isfinite(q).all()


@pytest.mark.parametrize(
    ("bounds", "factor", "cause"),
    [
        (ARM, 0.0, "left at zero"),
        (ARM, -1.0, "wrong sign"),
        (ARM, 180 / math.pi, "degrees a second"),
        (ARM, 0.5, "another unit"),
        (AXLE, 0.033, "m/s at a radius of 0.033 m"),
        (AXLE, 60 / math.tau, "rpm"),
        (AXLE, 180 / math.pi, "degrees a second"),
        (AXLE, 1.5, "another unit"),
    ],
)
def test_velocities_that_contradict_the_positions_are_dropped(bounds, factor, cause):
    position, velocity = (SWING, SWING_RATE) if bounds is ARM else (ROLL, ROLL_RATE)
    q, v, said = cleaned(bounds, position, factor * velocity)
    assert list(said) == ["velocity"] and cause in said["velocity"]
    assert np.isnan(v[LATER]).all()
    np.testing.assert_allclose(q, position)


def test_velocities_are_believed_again_once_they_agree():
    _, v, said = cleaned(AXLE, ROLL, np.where(T < 2, 0, ROLL_RATE))
    assert "velocity" in said
    np.testing.assert_array_equal(v[T > 6.5], ROLL_RATE[T > 6.5])


@pytest.mark.parametrize(
    ("position", "cause"),
    [(np.degrees(ROLL), "degrees"), (np.round(ROLL * 4096 / math.tau), "encoder steps")],
)
def test_a_wheel_with_positions_in_another_unit_goes_by_its_velocities(position, cause):
    q, v, said = cleaned(AXLE, position, ROLL_RATE)
    assert cause in said["position"] and np.isnan(q[LATER]).all()
    np.testing.assert_array_equal(v[LATER], ROLL_RATE[LATER])


@pytest.mark.parametrize("gear", [1.0, 1.37])
def test_encoder_steps_from_a_slow_start_are_not_taken_for_wraps(gear):
    q, v, said = cleaned(AXLE, gear * np.round(0.3 * T * 4096 / math.tau), 0 * T + 0.3)
    assert "encoder steps" in said["position"] and (v == 0.3).all()
    assert np.isnan(q[1 if gear == 1 else 40 :]).all()


def test_a_wheel_without_positions_goes_by_its_velocities_and_is_no_fault():
    q, v, said = cleaned(AXLE, 0 * T, 0 * T + 8)
    assert not said and np.isnan(q[1:]).all() and (v == 8).all()


@pytest.mark.parametrize(
    ("bounds", "position", "unit"),
    [(ARM, np.degrees(SWING), "degrees"), (LIFT, 400 + 300 * np.sin(T), "millimetres")],
)
def test_a_joint_in_another_unit_is_left_out_even_within_its_limits(bounds, position, unit):
    q, _, said = cleaned(bounds, position)
    assert unit in said["position"] and np.isnan(q[T > 0.3]).all()


def test_a_position_past_a_limit_is_named_and_used_unless_the_limits_are_unset():
    q, _, said = cleaned(JointBounds.of(REVOLUTE, 0.0, 2.0), SWING)
    assert list(said) == ["limits"]
    np.testing.assert_array_equal(q, SWING)
    assert not cleaned(JointBounds.of(REVOLUTE, 0.0, 0.0), SWING)[2]


@pytest.mark.parametrize("low", [-math.pi, 0.0, -4 * math.pi])
@pytest.mark.parametrize("with_velocity", [False, True])
def test_wrapped_angles_are_unwrapped_without_a_word(low, with_velocity):
    wrapped = (ROLL - low) % max(math.tau, -2 * low) + low
    q, _, said = cleaned(AXLE, wrapped, ROLL_RATE if with_velocity else None)
    assert not said
    np.testing.assert_allclose(q, ROLL, atol=1e-9)


def test_an_arm_joint_that_wraps_keeps_its_speed_and_loses_the_drivers_spike():
    wrapped = SWING % math.tau
    q, v, said = cleaned(ARM, wrapped, np.diff(wrapped, prepend=-0.0108) / 0.01)
    assert not said and np.nanmax(np.abs(v)) < 1.1
    np.testing.assert_allclose(q, SWING, atol=1e-9)


def test_a_wheel_may_make_more_than_half_a_turn_between_samples():
    times = np.arange(0, 3, 0.1)
    q, _, said = cleaned(AXLE, 51 * times % math.tau, 0 * times + 51, times)
    assert not said
    np.testing.assert_allclose(q, 51 * times, atol=1e-9)


def test_a_counter_that_overflows_is_bridged():
    steps = np.round(ROLL * 1500).astype(np.int64).astype(np.int16)
    q, _, said = cleaned(AXLE, steps / 1500)
    assert "overflows" in said["jump"] and np.isnan(q).sum() < 8
    assert np.nanmax(np.abs(q - ROLL)) < 0.01


def test_an_arm_joint_that_jumps_is_followed_without_a_spike():
    q, v, said = cleaned(ARM, SWING + LATER)
    assert "jump" in said
    resumed = np.flatnonzero(LATER & np.isfinite(q))[0]
    assert T[resumed] < 2.05 and v[resumed] == pytest.approx(SWING_RATE[resumed], abs=0.03)
    np.testing.assert_allclose(q[resumed:], SWING[resumed:] + 1)


@pytest.mark.parametrize("every", [2, 12, -12])
@pytest.mark.parametrize("truth", [1.0 + 0 * T, 0.1 + 0 * T, 1.5 + SWING / 2])
def test_a_second_publishers_zeros_are_left_out_whichever_is_faster(truth, every):
    second = (np.arange(len(T)) % abs(every) == 0) == (every > 0)
    q, _, said = cleaned(ARM, np.where(second, 0.0, truth))
    assert "joint_state_publisher" in said["two publishers"]
    assert np.isnan(q[LATER & second]).all()
    np.testing.assert_allclose(q[LATER & ~second], truth[LATER & ~second])


@pytest.mark.parametrize("bounds", [ARM, AXLE])
def test_a_driver_that_repeats_its_last_reading_is_left_out_until_it_recovers(bounds):
    position, velocity = (SWING, SWING_RATE) if bounds is ARM else (ROLL, ROLL_RATE)
    index = np.where((T > 3) & (T < 5), 300, np.arange(len(T)))
    q, v, said = cleaned(bounds, position[index], velocity[index])
    assert "lost the hardware" in said["frozen"]
    assert np.isnan(np.c_[q, v][(T > 3.8) & (T < 5)]).all()
    np.testing.assert_array_equal(v[T > 5.1], velocity[T > 5.1])


def test_the_kinds_and_limits_come_from_the_urdf():
    pytest.importorskip("pinocchio")
    from support.arm_robots import joint, link, urdf

    from mobile_dynamics.multibody import Robot

    text = urdf(
        *map(link, ("base", "mast", "tool", "tyre")),
        joint("lift", "prismatic", "base", "mast"),
        joint("wrist", "continuous", "mast", "tool"),
        joint("axle", "continuous", "base", "tyre"),
    )
    health = Health([])
    check = JointCheck.for_robot(Robot.from_urdf_text(text), "tool", health, "joints")
    for tick in range(20):
        turn = 5.0 * (tick > 10)
        sample = Joints(tick * 10**7, "", ("lift", "wrist", "axle"), (300.0, turn / 5, turn * 2))
        out = check.clean(sample)
    assert "millimetres" in health.notices["joints: joint position"].message
    np.testing.assert_array_equal(out.position, [math.nan, 1.0, 0.0])


JUDGE = JointWitness.judge
FAULTS = {
    "none": lambda t, q, v: (q, v),
    "wraps": lambda t, q, v: ((q + math.pi) % math.tau - math.pi, v),
    "jumps": lambda t, q, v: (q + 1.5 * (t > 2.5), v),
    "strays": lambda t, q, v: (np.where((t > 2) & (np.arange(len(t)) % 40 == 7), 0.0, q), v),
    "freezes": lambda t, q, v: tuple(np.where(t > 2, x[t <= 2][-1], x) for x in (q, v)),
    "wakes": lambda t, q, v: ((q - q[t <= 2][-1]) * (t > 2), v * (t > 2)),
    "has no positions": lambda t, q, v: (0 * q, v * (t > 1)),
    "has the wrong sign": lambda t, q, v: (q, np.where(t > 2, -v, v)),
    "is a fifth too fast": lambda t, q, v: (q, 1.2 * v),
    "spikes": lambda t, q, v: (q, np.where(np.arange(len(t)) % 333 == 99, 900.0, v)),
    "has gaps": lambda t, q, v: (np.where(abs(t - 2) < 0.1, math.nan, q), v),
    "counts steps": lambda t, q, v: (np.round(3 * q), v),
}


def fast_messages(fault, with_velocities, seed):
    """An arm joint and a wheel at about 500 Hz, one of them faulty, and a slow lift on its own."""
    rng = np.random.default_rng(seed)
    t = np.cumsum(rng.uniform(0.0002, 0.004, 2500))
    motions = [(0.3 + np.sin(0.9 * t), 0.9 * np.cos(0.9 * t)), (8 * t + np.sin(t), 8 + np.cos(t))]
    motions = [(q, v + rng.normal(0, 0.2, len(t))) for q, v in motions]
    motions[seed % 2] = FAULTS[fault](t, *motions[seed % 2])
    positions, velocities = np.transpose(motions, (1, 2, 0)).tolist()
    for index, stamp in enumerate(np.round(t * 1e9).astype(int).tolist()):
        velocity = (*velocities[index], 1e4) if with_velocities else ()
        yield Joints(stamp, "", ("arm", "wheel", "stranger"), (*positions[index], index), velocity)
        if index % 10 == 0:
            yield Joints(stamp, "", ("lift",), (0.3,), (0.0,))


def checked(messages, monkeypatch):
    """All values that come out, the notices, and what a witness knew each time that it judged."""
    health, knowledge = Health([]), {}

    def judge(witness, time, *reading):
        known = [*vars(witness._continuity).values(), *vars(witness._agreement).values()]
        known = [x for x in known if isinstance(x, float | bool)] + [*witness._continuity._heard]
        knowledge[witness._bounds, time] = known
        return JUDGE(witness, time, *reading)

    monkeypatch.setattr(JointWitness, "judge", judge)
    check = JointCheck({"arm": ARM, "wheel": AXLE, "lift": LIFT}, health, "joints")
    values = [x for out in map(check.clean, messages) for x in (*out.position, *out.velocity)]
    said = {key: (notice.message, notice.count) for key, notice in health.notices.items()}
    return values, said, knowledge


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("with_velocities", [True, False])
@pytest.mark.parametrize("fault", FAULTS)
def test_fast_messages_fare_as_if_each_joint_were_judged(fault, with_velocities, seed, monkeypatch):
    messages = list(fast_messages(fault, with_velocities, seed))
    values, said, knowledge = checked(messages, monkeypatch)
    monkeypatch.setattr(joint_check, "_FAST", -math.inf)
    expected, expected_said, full_knowledge = checked(messages, monkeypatch)
    assert said == expected_said
    np.testing.assert_array_equal(values, expected)
    same_moments = [full_knowledge[key] for key in knowledge]
    np.testing.assert_allclose([*knowledge.values()], same_moments, atol=1e-9)


def test_few_of_the_fast_messages_that_are_in_order_need_judging(monkeypatch):
    _, said, judged = checked(fast_messages("none", True, 0), monkeypatch)
    assert not said and len(judged) < 0.2 * 2 * 2500
