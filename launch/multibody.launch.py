"""Play a mechanism: `ros2 launch mobile_dynamics multibody.launch.py example:=baton rviz:=true`."""

from ament_index_python.packages import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIG = get_package_share_path("mobile_dynamics") / "config"
ARGUMENTS = (
    ("example", "", "baton, four_bar or flexible_arm; the four-bar when no URDF is given."),
    ("urdf_file", "", "The URDF or xacro file of your own mechanism."),
    ("params_file", str(CONFIG / "multibody.yaml"), "Its loops, its start and other parameters."),
    ("namespace", "", "The namespace of the node and of RViz."),
    ("use_sim_time", "false", "Take the time from /clock."),
    ("rviz", "false", "Start RViz."),
)


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Node]:
    clock = {"use_sim_time": ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)}
    # An argument left empty must not hide the parameter file's value.
    chosen = {
        name: ParameterValue(LaunchConfiguration(name), value_type=str)
        for name in ("example", "urdf_file")
        if LaunchConfiguration(name).perform(context)
    }
    params_file = LaunchConfiguration("params_file").perform(context)
    with open(params_file, "rb"):  # launch_ros would only warn of a missing file, and carry on.
        pass
    return [
        # RViz goes first: where it is missing, launch exits and leaves earlier nodes running.
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=LaunchConfiguration("namespace"),
            arguments=["-d", str(CONFIG / "multibody.rviz")],
            parameters=[clock],
            condition=IfCondition(LaunchConfiguration("rviz")),
        ),
        Node(
            package="mobile_dynamics",
            executable="multibody_node",
            name="multibody",
            namespace=LaunchConfiguration("namespace"),
            parameters=[params_file, {**chosen, **clock}],
            output="screen",
        ),
    ]
