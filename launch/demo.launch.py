"""The simulated robot, the three nodes and RViz: `ros2 launch mobile_dynamics demo.launch.py`."""

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    Shutdown,
)
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from mobile_dynamics.demo.network import isolate
from mobile_dynamics.errors import InputError
from mobile_dynamics.pipelines.parameter_file import read_parameter_file

SHARE = get_package_share_path("mobile_dynamics")


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "duration", default_value="0", description="Seconds until all stops; 0 is never."
            ),
            DeclareLaunchArgument(
                "domain_id",
                default_value="auto",
                description="The ROS domain; auto takes an unused one, away from any real robot.",
            ),
            DeclareLaunchArgument(
                "rviz",
                default_value=str("rviz2" in get_packages_with_prefixes()).lower(),
                description="Start RViz; the default is whether it is installed.",
            ),
            DeclareLaunchArgument(
                "params_file",
                default_value=str(SHARE / "config" / "demo.yaml"),
                description="The nodes' parameter file.",
            ),
            OpaqueFunction(function=keep_to_this_computer),
            IncludeLaunchDescription(
                str(SHARE / "launch" / "robot.launch.py"),
                launch_arguments=[
                    ("params_file", LaunchConfiguration("params_file")),
                    ("use_sim_time", "true"),
                ],
            ),
            OpaqueFunction(function=start_simulator),
        ]
    )


def keep_to_this_computer(context: LaunchContext) -> list[Action]:
    domain = context.launch_configurations["domain_id"]
    if domain != "auto" and not domain.isdecimal():
        raise InputError(f"domain_id is {domain!r}; expected a whole number or auto")
    settings = isolate(None if domain == "auto" else int(domain))
    joining = " ".join(f"{name}={value}" for name, value in settings.items())
    return [LogInfo(msg=f"To join the demo: export {joining}")]


def start_simulator(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    parameters = {"duration": LaunchConfiguration("duration"), "pace_topic": "dynamics/odom"}
    named = read_parameter_file(given["params_file"], given["namespace"]).sections
    if listeners := [name for name in named if given[name].lower() != "false"]:
        parameters["wait_for"] = listeners
    simulator = Node(
        package="mobile_dynamics",
        executable="simulator_node",
        namespace=given["namespace"] or None,
        parameters=[parameters],
        output="screen",
        on_exit=Shutdown(),
    )
    return [simulator]
