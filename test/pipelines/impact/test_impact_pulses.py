"""What the force alone must show: which pulses are hits, and what is wrong with the others."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lsim
from support.force_signals import Run, clock, half_sine, ringing, sliding, stamp, wrenches

from mobile_dynamics.pipelines.impact import ImpactPipeline
from mobile_dynamics.pipelines.samples import SECOND, Odometry

T = clock()


def assert_withheld(run, flag):
    assert flag in run.only.flags and not run.only.valid
    assert "restitution" not in run.only and "object_speed" not in run.only
    assert set(run.outputs) - {"~/contact", "~/contact_marker"} == {"~/event", "~/pulse"}
    assert run.said(f"event: {flag}")


@pytest.mark.parametrize("noise", [0.0, 0.2])
@pytest.mark.parametrize(
    ("rate", "duration"), [(500, 0.01), (1000, 0.005), (1000, 0.01), (4000, 0.002), (250, 0.09)]
)
def test_a_half_sine_is_measured(rate, duration, noise):
    times = clock(rate=rate)
    hit = Run(wrenches(times, half_sine(times, duration=duration), noise), object_mass=2.0).only
    assert hit.valid and hit.frame == "sensor"
    assert_allclose(hit.vector("impulse"), [1, 0, 0], atol=0.04)
    assert hit["delta_v"] == hit["object_speed"] == pytest.approx(hit["impulse"] / 2)
    assert hit["duration"] == pytest.approx(duration, rel=0.12)
    assert hit["peak_force"] == pytest.approx(np.pi / 2 / duration, rel=0.06)
    assert abs(hit.stamp - stamp(1.0003)) < SECOND / rate
    assert not {"approach_speed", "restitution", "predicted_impulse"} & set(hit.values)


@pytest.mark.parametrize("noise", [0.0, 0.2])
@pytest.mark.parametrize("times", [T, T[::2]])
def test_a_square_pulse_is_not_taken_for_a_clipped_one(noise, times):
    hit = Run(wrenches(times, 100.0 * ((times > 1.0005) & (times < 1.0105)), noise)).only
    assert hit.valid
    assert (hit["impulse"], hit["duration"]) == pytest.approx((1.0, 0.01), rel=0.01)


def test_messages_are_urgent_from_the_start_of_a_hit_until_its_event():
    pipeline, urgent, published = ImpactPipeline({}), [], []
    for name, sample in wrenches(T, half_sine(T)):
        if "~/event" in dict(pipeline.push(name, sample, sample.stamp)):
            published.append(sample.stamp)
        if pipeline.is_urgent:
            urgent.append(sample.stamp)
    assert urgent == list(range(stamp(1.001), *published, SECOND // 1000))


@pytest.mark.parametrize("scale", [1e-3, 1.0, 1e4])
def test_the_threshold_scales_with_the_noise(scale):
    times = clock(20.0)
    push = half_sine(times, 10.0, impulse=0.1 * scale)
    run = Run(wrenches(times, push, noise=0.3 * scale), min_peak_force=1e-4)
    assert run.only.valid and run.only["impulse"] == pytest.approx(0.1 * scale, rel=0.06)
    assert run.pipeline.statistics()["force_noise"] == pytest.approx(0.3 * 3**0.5 * scale, rel=0.1)


def test_the_stated_deviation_matches_the_scatter():
    times = clock(15.2)
    push = sum(half_sine(times, start, impulse=0.5) for start in 0.3 + 0.25 * np.arange(60))
    hits = Run(wrenches(times, push, noise=1.5), payload_mass=0).valid
    scores = [(hit["impulse"] - 0.5) / hit["impulse_std"] for hit in hits]
    assert len(hits) == 60 and 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.6


@pytest.mark.parametrize("pose_known", [True, False])
@pytest.mark.parametrize("start", [1.5, 2.8])
def test_a_turning_tool_and_a_drifting_bias_leave_one_hit(pose_known, start):
    times = clock(3.5)
    angle = np.pi / 2 * (1 - np.cos(np.pi * np.clip((times - 0.5) / 2, 0, 1))) / 2
    weight = 2 * 9.81 * np.column_stack((np.sin(angle), 0 * angle, -np.cos(angle)))
    load = weight + np.outer(times / 3.5, [3.0, 4.0, 0.0])
    samples = wrenches(times, half_sine(times, start), load=load)
    for time, turn in zip(times[::10], angle[::10], strict=True):
        pose = (0, 0, 0), (0, np.sin(turn / 2), 0, np.cos(turn / 2))
        odometry = Odometry(stamp(time), "odom", "sensor", *pose, (0, 0, 0), (0, 0, 0))
        samples += [("tool_odom", odometry)] * pose_known
    hit = Run(samples, payload_mass=2.0, tool_odom_topic="tool").only
    turn = np.interp(start + 0.005, times, angle) * pose_known
    assert hit.valid and hit.frame == ("odom" if pose_known else "sensor")
    assert_allclose(hit.vector("impulse"), [np.cos(turn), 0, -np.sin(turn)], atol=0.015)


def test_the_weight_of_a_heavy_tool_that_turns_fast_is_taken_out():
    angle = 3.0 * T
    load = 10 * 9.80665 * np.column_stack((np.sin(angle), 0 * angle, -np.cos(angle)))
    samples = wrenches(T, half_sine(T, duration=0.04, impulse=3.0), load=load)
    for time, turn in zip(T[::10], angle[::10], strict=True):
        pose = (0, 0, 0), (0, np.sin(turn / 2), 0, np.cos(turn / 2))
        still = (0, 0, 0), (0, 0, 0)
        samples.append(("tool_odom", Odometry(stamp(time), "odom", "sensor", *pose, *still)))
    hits = [Run(samples, payload_mass=mass, tool_odom_topic="tool").valid[0] for mass in (10, 0)]
    true = 3 * np.array([np.cos(3 * 1.0203), 0, -np.sin(3 * 1.0203)])
    weighed, unweighed = (np.linalg.norm(hit.vector("impulse") - true) for hit in hits)
    assert weighed < 0.012 and unweighed > 0.05


@pytest.mark.parametrize("noise", [0.0, 0.2])
@pytest.mark.parametrize("peak", [8.0, 30.0, 500.0])
@pytest.mark.parametrize("duration", [0.12, 0.2, 0.5, 1.5])
@pytest.mark.parametrize("shape", ["sine", "bell", "held", "step"])
def test_a_slow_push_is_no_hit(shape, duration, peak, noise):
    times = clock(3.0, rate=500)
    sine = half_sine(times, 0.5, duration, 2 * duration / np.pi)
    bell = half_sine(times, 0.5, 1.4 * duration, 2.8 * duration / np.pi) ** 2
    push = {"sine": sine, "bell": bell, "held": np.minimum(4 * sine, 1), "step": 1.0 * (sine > 0)}
    run = Run(wrenches(times, peak * push[shape], noise))
    assert not run.valid
    assert peak < 500 or duration > 1 or "push" in run.events[0].flags


@pytest.mark.parametrize("phase", [0.0, np.pi / 2])
@pytest.mark.parametrize("amplitude", [12.0, 200.0])
@pytest.mark.parametrize(
    ("frequency", "decay"), [(12, 0.3), (25, 0.1), (40, 0.03), (80, 0.01), (80, 0.3), (200, 0.02)]
)
def test_ringing_is_no_hit(frequency, decay, amplitude, phase):
    times = clock(3.0)
    run = Run(wrenches(times, ringing(times, 0.5, amplitude, frequency, decay, phase)))
    assert run.events and not run.valid
    assert frequency < 20 or "ringing" in run.events[0].flags


@pytest.mark.parametrize(("frequency", "damping"), [(120, 0.1), (100, 0.15), (300, 0.02)])
def test_a_hit_that_sets_the_sensor_ringing_keeps_its_impulse(frequency, damping):
    times, omega = clock(1.5, rate=2000), 2 * np.pi * frequency
    _, felt, _ = lsim(([omega**2], [1, 2 * damping * omega, omega**2]), half_sine(times), times)
    hit = Run(wrenches(times, felt)).only
    assert hit.valid and hit["impulse"] == pytest.approx(1.0, rel=0.03)
    assert hit["duration"] < 0.015


def test_a_low_pass_filter_lowers_the_peak_and_keeps_the_impulse():
    _, felt, _ = lsim(([1], [0.005, 1]), half_sine(T), T)
    hit = Run(wrenches(T, felt)).only
    assert hit.valid and hit["peak_force"] < 110
    assert hit["impulse"] == pytest.approx(1.0, rel=0.03)


def test_a_5_ms_pulse_at_62_hz_is_flagged():
    times = clock(rate=62)
    run = Run(wrenches(times, half_sine(times, 0.998, 0.005)) + sliding(T, 1.0))
    assert_withheld(run, "undersampled")
    assert (run.only["sample_count"], run.only["largest_gap"]) == pytest.approx((1, 1 / 62))
    run.pipeline.advance(stamp(2.0))
    assert "62 Hz" in run.said("wrench: slow")


@pytest.mark.parametrize("first_lost", [1001, 1004, 1008])
def test_three_lost_samples_are_flagged(first_lost):
    samples = wrenches(T, half_sine(T))
    del samples[first_lost : first_lost + 3]
    run = Run(samples + sliding(T, 1.0))
    assert_withheld(run, "gap")
    assert run.only["largest_gap"] == pytest.approx(0.004) and run.only["sample_count"] <= 7


def test_a_lost_sample_outside_the_pulse_is_harmless():
    samples = wrenches(T, half_sine(T))
    del samples[980:990]
    assert Run(samples).only["impulse"] == pytest.approx(1.0, rel=0.015)


@pytest.mark.parametrize("noise", [0.0, 0.2])
@pytest.mark.parametrize("limit", [60.0, 100.0, 135.0])
def test_a_clipped_peak_is_flagged(limit, noise):
    samples = [
        (name, replace(sample, force=np.clip(sample.force, -limit, limit).tolist()))
        for name, sample in wrenches(T, half_sine(T), noise)
    ]
    run = Run(samples + sliding(T, 1.0))
    assert_withheld(run, "clipped")
    assert run.only["sample_count"] >= 9 and run.only["largest_gap"] == pytest.approx(0.001)


def test_a_stated_range_finds_clipping_under_noise():
    samples = wrenches(T, np.minimum(half_sine(T), 103.0))
    assert_withheld(Run(samples, force_range=100.0), "clipped")


def test_a_coarse_sensor_is_not_taken_for_a_clipped_one():
    times = clock(rate=4000)
    push = np.round(half_sine(times, duration=0.05) * 4) / 4
    hit = Run(wrenches(times, push, noise=0.0)).only
    assert hit.valid and hit["impulse"] == pytest.approx(1.0, rel=0.01)


@pytest.mark.parametrize("offset", range(5))
@pytest.mark.parametrize("noise", [0.0, 0.2])
def test_readings_repeated_under_new_stamps_change_little(offset, noise):
    samples = wrenches(T, half_sine(T), noise)
    for i in range(5 + offset, len(samples), 5):
        samples[i] = "wrench", replace(samples[i - 1][1], stamp=samples[i][1].stamp)
    hit = Run(samples).only
    assert hit.valid and hit["impulse"] == pytest.approx(1.0, rel=0.035)


def test_a_reading_that_sticks_through_half_of_the_pulse_is_flagged():
    samples = wrenches(T, half_sine(T))
    for i in (*range(900, 1000, 7), *range(1003, 1008)):
        samples[i] = "wrench", replace(samples[i - 1][1], stamp=samples[i][1].stamp)
    assert_withheld(Run(samples), "gap")


@pytest.mark.parametrize("second", [0.3, 1.0, 3.0])
def test_two_hits_40_ms_apart_are_two_events(second):
    run = Run(wrenches(T, half_sine(T) + half_sine(T, 1.0403, impulse=second)))
    assert len(run.events) == 2
    assert [hit["impulse"] for hit in run.valid] == pytest.approx([1.0, second], rel=0.02)
    stamps = [sample.stamp for sample in run.outputs["~/pulse"]]
    assert stamps == sorted(set(stamps))


def test_a_hit_with_several_peaks_is_one_event():
    peaks = [(1.0, 0.3), (1.006, 0.5), (1.02, 0.2)]
    hit = Run(wrenches(T, sum(half_sine(T, at, 0.008, size) for at, size in peaks))).only
    assert hit.valid
    assert (hit["impulse"], hit["duration"]) == pytest.approx((1.0, 0.028), rel=0.03)


def test_a_hit_during_a_steady_push_is_measured():
    run = Run(wrenches(T, 40.0 * (T > 0.3) + half_sine(T)))
    assert [event.valid for event in run.events] == [False, True]
    assert run.valid[0]["impulse"] == pytest.approx(1.0, rel=0.015)


@pytest.mark.parametrize("ending", ["flush", "silence", "gap"])
def test_a_pulse_that_is_cut_off_is_flagged(ending):
    samples = wrenches(T, half_sine(T))
    run = Run(samples[:1006] + samples[1500:] * (ending == "gap"), flush=ending == "flush")
    run.collect(run.pipeline.advance(stamp(2.0)), stamp(2.0))
    assert_withheld(run, "incomplete")
