"""What the impact pipeline listens to and publishes."""

from mobile_dynamics.pipelines.ports import ROBOT_DESCRIPTION, TF_STATIC, Input, Output, Timing

_WRENCH = "geometry_msgs/msg/WrenchStamped"
_ODOMETRY = "nav_msgs/msg/Odometry"
_TWIST = "geometry_msgs/msg/TwistStamped"

INPUTS = (
    Input("wrench", "wrench", (_WRENCH,), "The force sensor.", required=True, framed=True),
    Input(
        "joint_states",
        "joint_states",
        ("sensor_msgs/msg/JointState",),
        "With a URDF, they give the sensor's pose and the tool's velocity jump.",
    ),
    Input("odom", "dynamics/odom", (_ODOMETRY,), "The base's pose and twist.", framed=True),
    Input(
        "tool_odom",
        "",
        (_ODOMETRY,),
        "The sensor's pose and twist, for a robot without a URDF. "
        "A twist that has always been exactly zero counts as unknown.",
        framed=True,
    ),
    Input(
        "object_twist",
        "",
        (_TWIST, "geometry_msgs/msg/TwistWithCovarianceStamped"),
        "The object's velocity before a hit, from a tracker.",
        Timing.SPORADIC,
        framed=True,
    ),
    ROBOT_DESCRIPTION,
    TF_STATIC,
)

OUTPUTS = (
    Output("~/object_twist", _TWIST, "The object's velocity just after a valid impact."),
    Output(
        "~/impulse",
        _WRENCH,
        "The impulse on the object (N s), and its moment about the contact (N m s).",
    ),
    Output(
        "~/event",
        "diagnostic_msgs/msg/DiagnosticArray",
        "Every pulse, valid or not, with its figures and flags; stamped at first contact.",
    ),
    Output("~/pulse", _WRENCH, "Each event's samples, less baseline and payload weight."),
    Output("~/object_path", "nav_msgs/msg/Path", "Where the object will go.", latched=True),
    Output(
        "~/markers",
        "visualization_msgs/msg/MarkerArray",
        "The latest valid hit: impulse, path, stopping place and label.",
        latched=True,
    ),
)
