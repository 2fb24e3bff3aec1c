"""What the impact pipeline listens to and publishes."""

from mobile_dynamics.pipelines.ports import (
    ROBOT_DESCRIPTION,
    TF_MOVING,
    TF_STATIC,
    Input,
    Output,
    Timing,
)

_WRENCH = "geometry_msgs/msg/WrenchStamped"
_ODOMETRY = "nav_msgs/msg/Odometry"
_TWIST = "geometry_msgs/msg/TwistStamped"

INPUTS = (
    Input(
        "wrench",
        "wrench",
        (_WRENCH,),
        'The force sensor. With `""`, the efforts of `joint_states` take its place.',
        required=True,
        framed=True,
    ),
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
        (
            _TWIST,
            "geometry_msgs/msg/TwistWithCovarianceStamped",
            "geometry_msgs/msg/PoseStamped",
            "geometry_msgs/msg/PoseWithCovarianceStamped",
            _ODOMETRY,
        ),
        "A tracker's twists or poses of the object's centre.",
        Timing.SPORADIC,
        framed=True,
    ),
    ROBOT_DESCRIPTION,
    TF_STATIC,
    TF_MOVING,
)

OUTPUTS = (
    Output("~/object_twist", _TWIST, "The object's velocity and spin when the tool lets go of it."),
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
    Output(
        "~/pulse", _WRENCH, "Each event's samples, less baseline and payload weight.", can_wait=True
    ),
    Output("~/object_path", "nav_msgs/msg/Path", "Where the object will go.", latched=True),
    Output(
        "~/markers",
        "visualization_msgs/msg/MarkerArray",
        "The latest valid hit: impulse, path, stopping place and label.",
        latched=True,
    ),
    Output(
        "~/contact",
        "std_msgs/msg/Bool",
        "Whether something touches the robot; sent when that changes.",
        latched=True,
    ),
    Output(
        "~/contact_marker",
        "visualization_msgs/msg/MarkerArray",
        "A red sphere on the link that is touched.",
        latched=True,
    ),
    Output(
        "~/external_efforts",
        "sensor_msgs/msg/JointState",
        "Without a wrench: the joint efforts that the model does not explain.",
    ),
    Output(
        "~/external_wrench",
        _WRENCH,
        "Without a wrench: the wrench on the tool that explains those efforts, in its frame.",
    ),
)
