"""The baseline: a node that only answers each Imu with an Odometry, on either executor."""

import sys
from contextlib import suppress

import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.experimental import EventsExecutor
from sensor_msgs.msg import Imu

from mobile_dynamics.nodes.process import spin_until


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("empty")
    publisher = node.create_publisher(Odometry, "~/odom", 500)

    def answer(imu: Imu) -> None:
        odometry = Odometry()
        odometry.header.stamp = imu.header.stamp
        publisher.publish(odometry)

    node.create_subscription(Imu, "imu", answer, 4000)
    events = "--events" in sys.argv
    executor = EventsExecutor() if events else SingleThreadedExecutor()
    executor.add_node(node)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        if events:
            spin_until(executor, lambda: not rclpy.ok())
        else:
            executor.spin()


if __name__ == "__main__":
    main()
