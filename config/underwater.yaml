# An underwater vehicle with an IMU and a Doppler velocity log (DVL).
# Copy it, and replace each value marked "yours". docs/reference.md lists every parameter.

/**/dynamics:
  ros__parameters:
    imu_topic: imu
    odom_topic: ""
    twist_topic: dvl/twist       # TwistWithCovarianceStamped, in the DVL's own frame
    twist_linear_noise: 0.02     # yours, m/s; used where the messages state no covariance
    base_frame_id: base_link
    # If neither the URDF nor /tf_static has the sensors' frames: x, y, z, roll, pitch, yaw.
    # A DVL whose z axis points down has a roll of π.
    # imu_mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    # twist_mount: [0.0, 0.0, -0.2, 3.14159, 0.0, 0.0]
    # To take the depth from a PoseWithCovarianceStamped, with z up:
    # pose_topic: depth
    # pose_axes: [false, false, true, false, false, false]
    # With an arm, name its topic here and set `tool_frame_id`.
    joint_states_topic: ""
    enable_odom_tf: false        # true if nothing else publishes odom -> base_link
