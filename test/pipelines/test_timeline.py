"""The time policy, seen through a pipeline that hands back what it is given."""

import random

import pytest

from mobile_dynamics.pipelines.base import Pipeline, Settings
from mobile_dynamics.pipelines.ports import Input, Output, Timing
from mobile_dynamics.pipelines.samples import SECOND, Joints, Numbers

MS = SECOND // 1000
START = 100 * SECOND


class Echo(Pipeline):
    name = "echo"
    settings_type = Settings
    inputs = (
        Input("fast", "fast", (), "", Timing.FUSED),
        Input("slow", "slow", (), "", Timing.FUSED),
        Input("joints", "joints", (), ""),
        Input("command", "command", (), "", Timing.SPORADIC),
    )
    outputs = tuple(Output(port.name, "", "") for port in inputs)
    resets = 0

    def _on_check(self, name, sample):
        return None

    def _on_sample(self, name, sample):
        self._emit(name, sample)

    def _on_reset(self):
        self.resets += 1


def run(messages, **values):
    """Feed (input, stamp, arrival) and return the pipeline and the (input, stamp) that it used."""
    pipeline, used = Echo(values), []
    for name, stamp, arrival in messages:
        used += pipeline.push(name, Numbers(stamp, "", ()), arrival) + pipeline.advance(arrival)
    return pipeline, [(name, sample.stamp) for name, sample in used + pipeline.flush()]


def stream(name, period, seconds, lag=0, start=START):
    return [(name, stamp, stamp + lag) for stamp in range(start, start + seconds * SECOND, period)]


def by_arrival(*streams):
    return sorted((message for one in streams for message in one), key=lambda message: message[2])


def said(pipeline):
    return " | ".join(notice.message for notice in pipeline.health.notices.values())


def test_fused_inputs_come_in_stamp_order_and_none_counts_as_late():
    messages = by_arrival(stream("fast", 33 * MS, 5, lag=25 * MS), stream("slow", 100 * MS, 5))
    pipeline, used = run(messages)
    stamps = [stamp for _, stamp in used[6:]]
    assert len(used) == len(messages) and stamps == sorted(stamps)
    assert not any(record.dropped for record in pipeline.health.inputs.values())


def test_the_order_does_not_depend_on_arrival_times():
    messages = by_arrival(stream("fast", 5 * MS, 2, lag=12 * MS), stream("slow", 20 * MS, 2))
    jitter = random.Random(1)
    later = [(name, stamp, at + jitter.randrange(MS)) for name, stamp, at in messages]
    assert run(later)[1] == run(messages)[1]


def test_a_fast_input_waits_no_longer_than_the_window_for_one_that_died():
    pipeline = Echo({})
    for name, stamp, arrival in by_arrival(stream("fast", MS, 2), stream("slow", 20 * MS, 1)):
        for _, sample in pipeline.push(name, Numbers(stamp, "", ()), arrival):
            assert arrival - sample.stamp <= (50 * MS if stamp < START + 1100 * MS else 0)


def test_a_looping_bag_resets_and_the_second_pass_equals_the_first():
    once = by_arrival(stream("fast", 10 * MS, 10), stream("slow", 100 * MS, 10, lag=MS))
    pipeline, used = run(once + [(name, stamp, at + 10 * SECOND) for name, stamp, at in once])
    assert pipeline.resets == 1 and used[: len(once)] == used[len(once) :]
    assert "time went back" in said(pipeline)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (-15 * MS, "out of order"),
        (-10 * MS, "repeated stamp"),
        (10**8 * SECOND, "stamp jumped"),
        (-50 * SECOND, "stamp jumped"),
    ],
)
def test_one_wrong_stamp_is_dropped_and_nothing_else_changes(error, reason):
    good = stream("fast", 10 * MS, 1)
    wrong = ("fast", good[50][1] + error, good[50][2])
    pipeline, used = run([*good[:50], wrong, *good[50:]])
    assert used == run(good)[1] and pipeline.resets == 0
    assert pipeline.health.inputs["fast"].dropped == {reason: 1} and reason in said(pipeline)


def test_a_clock_that_jumps_forward_loses_no_sample():
    before = stream("fast", 10 * MS, 1)
    after = [(name, stamp + 10**8 * SECOND, at + SECOND) for name, stamp, at in before]
    pipeline, used = run(before + after)
    assert len(used) == 200 and pipeline.resets == 0 and "gap of 1e+08 s" in said(pipeline)


def test_zero_stamps_are_replaced_by_arrival_times():
    messages = stream("fast", 10 * MS, 1)
    pipeline, used = run([(name, 0, arrival) for name, _, arrival in messages])
    assert used == run(messages)[1] and "stamps are 0" in said(pipeline)


def test_a_gap_is_named_and_passed():
    messages = stream("fast", 10 * MS, 1) + stream("fast", 10 * MS, 1, start=START + 5 * SECOND)
    pipeline, used = run(messages)
    assert len(used) == 200 and "gap of 4.01 s" in said(pipeline)


def test_a_sensor_that_stamps_ahead_is_named_and_its_offset_cures_it():
    ahead = [(name, stamp + 200 * MS, at) for name, stamp, at in stream("slow", 50 * MS, 3)]
    messages = by_arrival(stream("fast", 10 * MS, 3), ahead)
    pipeline, used = run(messages)
    assert len(used) == len(messages) and "slow run 0.20 s ahead" in said(pipeline)
    pipeline, used = run(messages, slow_time_offset=-0.2)
    assert "ahead" not in said(pipeline) and used == sorted(used, key=lambda item: item[1])


def test_stamps_far_from_the_clock_name_use_sim_time():
    pipeline, used = run(stream("command", 100 * MS, 1, lag=116 * SECOND, start=13 * SECOND))
    assert len(used) == 10 and "use_sim_time" in said(pipeline)


def test_a_sample_that_comes_before_the_first_simulated_time_is_no_sign_of_a_wrong_clock():
    pipeline, used = run([("fast", START - 10 * MS, 0), *stream("fast", 10 * MS, 2)])
    assert len(used) == 201 and said(pipeline) == ""


def test_joint_order_is_judged_by_name():
    pipeline = Echo({})
    sent = [("arm", 10), ("lift", 4), ("arm", 12), ("lift", 3)]
    used = [pipeline.push("joints", Joints(START + t * MS, "", (name,)), START) for name, t in sent]
    assert [bool(results) for results in used] == [True, True, True, False]


def test_a_silent_input_is_named_but_a_pause_in_commands_is_not():
    pipeline, _ = run(stream("fast", 10 * MS, 4), joints_topic="")
    assert list(pipeline.health.notices) == ["slow: silent"]


@pytest.mark.parametrize("slow_period", [20 * MS, 100 * MS])
@pytest.mark.parametrize("stall", [200 * MS, 3 * SECOND])
@pytest.mark.parametrize("first", ["fast", "slow"])
def test_a_backlog_taken_one_topic_at_a_time_comes_in_stamp_order(slow_period, stall, first):
    messages = by_arrival(stream("fast", 5 * MS, 6), stream("slow", slow_period, 6, lag=MS))
    begin, taken, queues = START + 1013 * MS, [], {"fast": [], "slow": []}
    clock = begin + stall
    for message in messages:
        (taken if message[2] < begin else queues[message[0]]).append(message)
    turns = sorted(queues.values(), key=lambda queue: queue[0][0] != first)
    while any(turns):
        clock = max(clock, min(queue[0][2] for queue in turns if queue))
        for queue in turns:
            if queue and queue[0][2] <= clock:
                taken.append((*queue.pop(0)[:2], clock))
                clock += MS // 4
    assert run(taken)[1] == run(messages)[1]


def test_forwarded_outputs_leave_before_the_next_sample_is_used():
    pipeline, forwarded = Echo({}), []
    pipeline.forward(forwarded.append)
    messages = by_arrival(stream("fast", MS, 1), stream("slow", 20 * MS, 1, lag=10 * MS))
    for name, stamp, arrival in messages:
        assert pipeline.push(name, Numbers(stamp, "", ()), arrival) == []
    pipeline.flush()
    assert [(name, sample.stamp) for ((name, sample),) in forwarded] == run(messages)[1]


@pytest.mark.parametrize("growth", [0.05, 0.5])
def test_an_input_that_falls_behind_is_not_taken_for_a_wrong_clock(growth):
    falling = [(n, t, t + round(growth * (t - START))) for n, t, _ in stream("slow", 20 * MS, 8)]
    messages = by_arrival(stream("fast", 10 * MS, 12), falling)
    text = said(run(messages)[0])
    assert "slow: its messages come" in text and "overloaded" in text
    assert "time_offset" not in text and "use_sim_time" not in text


def test_an_input_that_is_always_behind_is_taken_for_a_wrong_clock():
    messages = by_arrival(stream("fast", 10 * MS, 5), stream("slow", 20 * MS, 5, lag=300 * MS))
    text = said(run(messages)[0])
    assert "slow_time_offset" in text and "overloaded" not in text
