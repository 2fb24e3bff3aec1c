"""Four vehicle models on one `cmd_vel`: `ros2 launch mobile_dynamics kinematics.launch.py`."""

from ament_index_python.packages import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from mobile_dynamics.pipelines.parameter_file import read_parameter_file

SHARE = get_package_share_path("mobile_dynamics")
MODELS = ("unicycle", "bicycle", "differential_drive", "ackermann")


def generate_launch_description() -> LaunchDescription:
    use_sim_time = ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "params_file",
                default_value=str(SHARE / "config" / "four_models.yaml"),
                description="The vehicles' parameters, under a namespace for each model.",
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="false", description="Take the time from /clock."
            ),
            DeclareLaunchArgument("rviz", default_value="false", description="Start RViz."),
            OpaqueFunction(function=check_parameters),
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", str(SHARE / "config" / "four_models.rviz")],
                parameters=[{"use_sim_time": use_sim_time}],
                condition=IfCondition(LaunchConfiguration("rviz")),
            ),
            *(vehicle(model) for model in MODELS),
        ]
    )


def check_parameters(context: LaunchContext) -> None:
    """An error that came after the first process would leave that one running."""
    for model in MODELS:
        read_parameter_file(context.launch_configurations["params_file"], model)


def vehicle(model: str) -> GroupAction:
    arguments = {
        "params_file": LaunchConfiguration("params_file"),
        "namespace": model,
        "rviz": "false",
    }
    robot = IncludeLaunchDescription(
        str(SHARE / "launch" / "robot.launch.py"), launch_arguments=arguments.items()
    )
    return GroupAction([robot])  # The group keeps these arguments from the next vehicle.
