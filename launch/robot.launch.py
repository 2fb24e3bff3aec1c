"""The nodes on a robot: `ros2 launch mobile_dynamics robot.launch.py params_file:=robot.yaml`."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from mobile_dynamics.errors import InputError
from mobile_dynamics.pipelines.parameter_file import read_parameter_file

PACKAGE = "mobile_dynamics"
NODES = ("kinematics", "dynamics", "impact")
NODES_WITH_URDF = ("dynamics", "impact")
BOOLEANS = ["true", "false", "True", "False"]


def generate_launch_description() -> LaunchDescription:
    def switch(name: str, description: str) -> Action:
        return DeclareLaunchArgument(
            name, default_value="false", choices=BOOLEANS, description=description
        )

    return LaunchDescription(
        [
            DeclareLaunchArgument("params_file", description="The nodes' parameter file."),
            DeclareLaunchArgument(
                "urdf_file",
                default_value="",
                description="A URDF or xacro file, in place of the robot_description topic.",
            ),
            DeclareLaunchArgument(
                "namespace", default_value="", description="The nodes' namespace."
            ),
            switch("use_sim_time", "Take the time from /clock."),
            switch("respawn", "Start a node again when it dies."),
            switch("rviz", "Start RViz."),
            DeclareLaunchArgument(
                "rviz_config",
                default_value=str(get_package_share_path(PACKAGE) / "config" / f"{PACKAGE}.rviz"),
                description="RViz's configuration.",
            ),
            *(
                DeclareLaunchArgument(
                    name,
                    default_value="auto",
                    choices=["auto", *BOOLEANS],
                    description=f"Start the {name} node; auto: if the parameter file names it.",
                )
                for name in NODES
            ),
            OpaqueFunction(function=start),
        ]
    )


def start(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    # launch_ros only warns about a missing file, and the nodes would run on their defaults.
    params_file = existing_file(given, "params_file")
    named = read_parameter_file(params_file, given["namespace"])
    clock = {"use_sim_time": is_on(given, "use_sim_time")}
    urdf = {}
    if given["urdf_file"]:
        urdf["urdf_file"] = ParameterValue(str(existing_file(given, "urdf_file")), value_type=str)

    def node(package: str, executable: str, **options: Any) -> Action:
        return Node(
            package=package,
            executable=executable,
            namespace=given["namespace"] or None,
            output="screen",
            **options,
        )

    actions: list[Action] = [LogInfo(msg=f"warning: {text}") for text in named.warnings]
    for name in NODES:
        if is_on(given, name) or (given[name] == "auto" and name in named.sections):
            parameters = [params_file, {**clock, **(urdf if name in NODES_WITH_URDF else {})}]
            respawn = {"respawn": is_on(given, "respawn"), "respawn_delay": 1.0}
            actions.append(node(PACKAGE, f"{name}_node", parameters=parameters, **respawn))
    if is_on(given, "rviz"):
        # If launch found this out itself, it would exit and leave the nodes running.
        if "rviz2" not in get_packages_with_prefixes():
            raise InputError(
                "rviz is true, but rviz2 is not installed (apt: ros-$ROS_DISTRO-rviz2)"
            )
        config = str(existing_file(given, "rviz_config"))
        actions.append(node("rviz2", "rviz2", arguments=["-d", config], parameters=[clock]))
    return actions


def is_on(given: dict[str, str], name: str) -> bool:
    return given[name].lower() == "true"


def existing_file(given: dict[str, str], name: str) -> Path:
    path = Path(given[name]).expanduser().absolute()
    if not path.is_file():
        raise InputError(f"{name} is {given[name]!r}, but there is no file {path}")
    return path
