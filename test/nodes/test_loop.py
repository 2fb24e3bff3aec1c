"""How a node takes its messages, over real DDS. No test here has a limit on wall time."""

import math
import time
from dataclasses import asdict, replace

import numpy as np
import pytest

pytest.importorskip("rclpy")
from rclpy.time import Time
from support.ros_harness import IMU, ODOMETRY, hosted, level_imu, wait_until

from mobile_dynamics.nodes import host
from mobile_dynamics.nodes.inputs import knows_arrivals
from mobile_dynamics.pipelines.base import Pipeline, Settings
from mobile_dynamics.pipelines.dynamics import DynamicsPipeline
from mobile_dynamics.pipelines.ports import Input, Output
from mobile_dynamics.pipelines.samples import SECOND, ZERO, Imu, Twist

TWIST = "geometry_msgs/msg/TwistStamped"
needs_arrivals = pytest.mark.skipif(not knows_arrivals(), reason="this middleware has no batches")


class Listener(Pipeline):
    """Notes each message's input, stamp and arrival, and when it was handed over."""

    name = "listener"
    settings_type = Settings
    inputs = tuple(Input(name, name, (IMU,), "") for name in ("left", "right"))
    outputs = ()
    batch_period = 0.02

    def __init__(self, values):
        super().__init__(values)
        self.heard = []

    def push(self, name, sample, arrival):
        self.heard.append((name, sample.stamp, arrival, time.time_ns()))
        return []

    def _on_check(self, name, sample): ...

    def _on_sample(self, name, sample): ...

    def _on_reset(self): ...


def until_heard(send, name, pipeline):
    """Both ends have then matched, and nothing is on its way."""
    wait_until(lambda: send(level_imu()) or any(item[0] == name for item in pipeline.heard))
    send(last := level_imu())
    wait_until(lambda: pipeline.heard[-1][1] == last.stamp)
    pipeline.heard.clear()


@needs_arrivals
def test_a_backlog_comes_in_the_order_and_with_the_times_of_its_arrival(probe):
    with hosted([(Listener, [])]) as ((node,), running):
        senders = {name: probe.publisher(f"/{name}", IMU) for name in ("left", "right")}
        with running():
            for name, send in senders.items():
                until_heard(send, name, node.pipeline)
        order = ["left", "left", "left", "right"] * 10
        for name in order:
            senders[name](level_imu())
            time.sleep(0.001)
        resumed = time.time_ns()
        with running():
            wait_until(lambda: len(node.pipeline.heard) == len(order))
    names, stamps, arrivals, _ = zip(*node.pipeline.heard, strict=True)
    assert list(names) == order
    assert all(stamp <= arrival for stamp, arrival in zip(stamps, arrivals, strict=True))
    assert arrivals[0] < arrivals[1] < resumed


@needs_arrivals
@pytest.mark.parametrize(
    ("setting", "batches"),
    [
        ("batch_inputs:=true", True),
        ("batch_inputs:=false", False),
        ("use_sim_time:=true", False),
        ("qos_overrides./left.subscription.depth:=5", False),
    ],
)
def test_a_node_sleeps_after_a_batch_unless_it_must_not(probe, setting, batches):
    with hosted([(Listener, ["-p", setting])]) as ((node,), _):
        send = probe.publisher("/left", IMU)

        def take():
            send(level_imu())
            node.wake_at = 0
            node.work(())
            return node.pipeline.heard and len(node.awaited()) == (0 if batches else 2)

        wait_until(take)
        node.wake_at = 0
        wait_until(lambda: node.work(()) or node.awaited(), "a silent node to wait for messages")


@needs_arrivals
def test_a_node_does_not_sleep_while_a_result_waits_for_messages(probe):
    class Urgent(Listener):
        is_urgent = True

    with hosted([(Urgent, [])]) as ((node,), _):
        send = probe.publisher("/left", IMU)
        while len(node.pipeline.heard) < 5:
            send(level_imu())
            node.wake_at = 0
            node.work(())
            assert len(node.awaited()) == 2


@needs_arrivals
def test_outputs_that_can_wait_are_sent_last_and_in_their_order(probe):
    class Talker(Listener):
        outputs = Output("/plot", TWIST, "", can_wait=True), Output("/news", TWIST, "")

        def push(self, name, sample, arrival):
            topics = "/plot", "/plot", "/news"
            return [(t, Twist(sample.stamp + i, "", ZERO, ZERO)) for i, t in enumerate(topics)]

    class Witness(Listener):
        name = "witness"
        inputs = tuple(Input(name, name, (TWIST,), "") for name in ("plot", "news"))

    with hosted([(Talker, []), (Witness, [])]) as ((_, witness), running), running():
        send, heard = probe.publisher("/left", IMU), witness.pipeline.heard
        wait_until(lambda: send(level_imu()) or len({name for name, *_ in heard}) == 2)
        send(replace(level_imu(), stamp=1))
        wait_until(lambda: sum(stamp < 4 for _, stamp, *_ in heard) == 3)
    assert [stamp for _, stamp, *_ in heard if stamp < 4] == [3, 1, 2]


@needs_arrivals
def test_an_overloaded_node_keeps_reporting_and_drops_the_oldest_samples(probe, monkeypatch):
    monkeypatch.setattr(host, "MAX_BACKLOG", 30)
    monkeypatch.setattr(host, "NOTABLE_BACKLOG", SECOND // 50)
    monkeypatch.setattr(host, "SLICE", 0)  # So each turn has time for one message only.
    with hosted([(Listener, [])]) as ((node,), running):
        send, pipeline = probe.publisher("/left", IMU), node.pipeline
        with running():
            until_heard(send, "left", pipeline)
        pipeline.health.inputs["left"].dropped.clear()
        for stamp in range(1, 51):
            send(replace(level_imu(), stamp=stamp))
        time.sleep(0.1)
        node.wake_at = 0
        node.work(())
        assert [stamp for _, stamp, *_ in pipeline.heard] == [21]
        assert pipeline.health.now <= pipeline.heard[0][2]  # No timeout runs ahead of the backlog.
        assert "behind its inputs" in pipeline.health.notices["backlog"].message
        with running():
            wait_until(lambda: len(pipeline.heard) == 30)
    assert [stamp for _, stamp, *_ in pipeline.heard] == list(range(21, 51))
    assert pipeline.health.inputs["left"].dropped == {"the node is overloaded": 20}


def test_messages_from_before_the_first_simulated_time_are_not_late(probe, monkeypatch):
    monkeypatch.setattr(host, "SLICE", 0)
    with hosted([(Listener, ["-p", "use_sim_time:=true"])]) as ((node,), _):
        send = probe.publisher("/left", IMU)

        def has_backlog():
            for _ in range(5):
                send(level_imu())
            node.wake_at = 0
            node.work(())
            return len(node._backlog) > 2

        wait_until(has_backlog)
        node.get_clock().set_ros_time_override(Time(seconds=100))
        node.work(())
        assert node.pipeline.heard[-1][2] == 100 * SECOND
        assert "backlog" not in node.pipeline.health.notices


def swaying(start, count):
    return [
        Imu(start + step * SECOND // 1000, "base_link", (0, 0, math.sin(step / 99)), (0.1, 0, 9.8))
        for step in range(count)
    ]


@pytest.mark.parametrize("rate", [100, 0])
def test_a_stream_in_real_time_gives_exactly_what_the_pipeline_gives_alone(probe, rate):
    """With `publish_rate: 0`, each sample is sent only when the last has been answered."""
    with hosted([(DynamicsPipeline, ["-p", f"publish_rate:={rate}"])]) as ((node,), running):
        poses, send = probe.collect("/dynamics/odom", ODOMETRY), probe.publisher("/imu", IMU)
        with running():
            wait_until(lambda: send(level_imu()) or poses, "both topics to match")
            send(level_imu(rate=math.nan))
            wait_until(lambda: node.pipeline.health.inputs["imu"].dropped, "the queue to empty")
            probe.call("/dynamics/reset")

            samples = swaying(start := time.time_ns(), 1000 if rate else 100)
            alone = DynamicsPipeline({"publish_rate": rate})
            alone.want(["~/odom"])
            expected = [o for s in samples for _, o in alone.push("imu", replace(s), s.stamp)]
            lead = time.time_ns() - start
            for sample in samples:
                time.sleep(max(sample.stamp + lead - time.time_ns(), 0) / SECOND)
                send(sample)
                if not rate:
                    wait_until(lambda s=sample: poses[-1].stamp == s.stamp, pause=0.001)
            wait_until(lambda: poses[-1].stamp == expected[-1].stamp, "the last output")
    assert len(expected) >= 100
    live = [pose for pose in poses if pose.stamp >= start]
    np.testing.assert_equal([*map(asdict, live)], [*map(asdict, expected)])
