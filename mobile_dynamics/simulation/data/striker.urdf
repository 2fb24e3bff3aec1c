<?xml version="1.0"?>
<!-- A differential-drive base with a four-joint arm. A mallet is mounted beyond the wrist sensor. -->
<robot name="striker">
  <material name="blue"><color rgba="0.16 0.36 0.6 1"/></material>
  <material name="grey"><color rgba="0.75 0.77 0.8 1"/></material>
  <material name="black"><color rgba="0.15 0.15 0.15 1"/></material>
  <material name="red"><color rgba="0.8 0.2 0.15 1"/></material>

  <!-- On the floor, midway between the wheels. -->
  <link name="base_link">
    <inertial><origin xyz="0 0 0.16"/><mass value="45"/><inertia ixx="0.75" iyy="1.5" izz="2" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.17"/><geometry><box size="0.6 0.42 0.2"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0.24 0 0.04"/><geometry><sphere radius="0.04"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.24 0 0.04"/><geometry><sphere radius="0.04"/></geometry><material name="black"/></visual>
  </link>

  <joint name="left_wheel" type="continuous">
    <parent link="base_link"/><child link="left_wheel_link"/><origin xyz="0 0.25 0.1"/><axis xyz="0 1 0"/>
  </joint>
  <link name="left_wheel_link">
    <inertial><mass value="2"/><inertia ixx="0.0056" iyy="0.01" izz="0.0056" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin rpy="1.5707963 0 0"/><geometry><cylinder radius="0.1" length="0.06"/></geometry><material name="black"/></visual>
  </link>

  <joint name="right_wheel" type="continuous">
    <parent link="base_link"/><child link="right_wheel_link"/><origin xyz="0 -0.25 0.1"/><axis xyz="0 1 0"/>
  </joint>
  <link name="right_wheel_link">
    <inertial><mass value="2"/><inertia ixx="0.0056" iyy="0.01" izz="0.0056" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin rpy="1.5707963 0 0"/><geometry><cylinder radius="0.1" length="0.06"/></geometry><material name="black"/></visual>
  </link>

  <!-- Off the axis and turned a quarter, as real ones are. -->
  <joint name="imu_mount" type="fixed">
    <parent link="base_link"/><child link="imu_link"/><origin xyz="-0.18 0.1 0.28" rpy="0 0 1.5707963"/>
  </joint>
  <link name="imu_link">
    <visual><geometry><box size="0.05 0.05 0.02"/></geometry><material name="red"/></visual>
  </link>

  <joint name="pan" type="revolute">
    <parent link="base_link"/><child link="turret"/><origin xyz="0.18 0 0.27"/><axis xyz="0 0 1"/>
    <limit lower="-2.5" upper="2.5" effort="120" velocity="6"/>
  </joint>
  <link name="turret">
    <inertial><origin xyz="0 0 0.06"/><mass value="3"/><inertia ixx="0.0063" iyy="0.0063" izz="0.0054" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.07"/><geometry><cylinder radius="0.06" length="0.14"/></geometry><material name="black"/></visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.13"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="0.5" effort="120" velocity="6"/>
  </joint>
  <link name="upper_arm">
    <inertial><origin xyz="0.2 0 0"/><mass value="3"/><inertia ixx="0.0018" iyy="0.041" izz="0.041" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.2 0 0" rpy="0 1.5707963 0"/><geometry><cylinder radius="0.035" length="0.4"/></geometry><material name="grey"/></visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0.4 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="60" velocity="6"/>
  </joint>
  <link name="forearm">
    <inertial><origin xyz="0.175 0 0"/><mass value="2"/><inertia ixx="0.0009" iyy="0.021" izz="0.021" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius="0.05"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.175 0 0" rpy="0 1.5707963 0"/><geometry><cylinder radius="0.03" length="0.35"/></geometry><material name="grey"/></visual>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/><origin xyz="0.35 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="30" velocity="6"/>
  </joint>
  <link name="hand">
    <inertial><origin xyz="0.04 0 0"/><mass value="1"/><inertia ixx="0.0006" iyy="0.0009" izz="0.0009" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius="0.042"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.04 0 0" rpy="0 1.5707963 0"/><geometry><cylinder radius="0.03" length="0.08"/></geometry><material name="grey"/></visual>
  </link>

  <!-- This link's inertia is the mallet's: all that the sensor carries. -->
  <joint name="sensor_mount" type="fixed">
    <parent link="hand"/><child link="ft_sensor"/><origin xyz="0.08 0 0"/>
  </joint>
  <link name="ft_sensor">
    <inertial><origin xyz="0.13 0 0"/><mass value="0.35"/><inertia ixx="0.0002" iyy="0.0012" izz="0.0012" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.01 0 0" rpy="0 1.5707963 0"/><geometry><cylinder radius="0.04" length="0.02"/></geometry><material name="red"/></visual>
    <visual><origin xyz="0.09 0 0" rpy="0 1.5707963 0"/><geometry><cylinder radius="0.01" length="0.18"/></geometry><material name="grey"/></visual>
  </link>

  <!-- The centre of the mallet's round head. -->
  <joint name="tool_mount" type="fixed">
    <parent link="ft_sensor"/><child link="tool"/><origin xyz="0.18 0 0"/>
  </joint>
  <link name="tool">
    <visual><geometry><sphere radius="0.04"/></geometry><material name="red"/></visual>
  </link>
</robot>
