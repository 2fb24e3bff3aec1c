# The nodes' parameters for the simulated robot. The same file serves `ros2 launch` and
# `mobile-dynamics replay`. docs/reference.md lists every parameter.
#
# `/**/` matches any namespace, and a topic without a leading slash follows that namespace.
# There is no `urdf_file`, so the nodes take the URDF from the `robot_description` topic.

/**/kinematics:
  ros__parameters:
    model: differential_drive
    wheel_radius: 0.1          # m
    wheel_separation: 0.5      # m, between the wheels' contact points
    command_topic: cmd_vel     # Twist or TwistStamped

/**/dynamics:
  ros__parameters:
    imu_topic: imu             # The URDF says how the IMU is mounted.
    odom_topic: odom           # The wheels' speed keeps the velocity from drifting.
    joint_states_topic: joint_states
    base_frame_id: base_link
    tool_frame_id: tool        # The URDF link whose pose and twist are published.

/**/impact:
  ros__parameters:
    wrench_topic: wrench       # The URDF gives the mass of the mallet beyond the sensor.
    joint_states_topic: joint_states
    odom_topic: dynamics/odom  # The base's motion, as the dynamics node estimates it.
    tool_frame_id: tool        # The centre of the mallet's head.
    object_type: ball
    object_mass: 0.45          # kg
    object_radius: 0.11        # m
    sliding_friction: 0.3      # These two decide where the ball is predicted to stop.
    rolling_friction: 0.08
