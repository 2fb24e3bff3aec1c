<?xml version="1.0"?>
<!-- Two slender links in a level plane, with a hub at each joint and a payload. A URDF has no place
     for the links' bending stiffness: the examples use 12 and 4 N m^2. -->
<robot name="flexible_arm">
  <link name="base"/>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.3 0 0"/>
      <mass value="0.5"/>
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.015" iyz="0" izz="0.015"/>
    </inertial>
    <visual>
      <origin xyz="0.3 0 0"/>
      <geometry><box size="0.6 0.02 0.02"/></geometry>
    </visual>
  </link>
  <link name="shoulder_hub">
    <inertial>
      <mass value="1"/>
      <inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.02"/>
    </inertial>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="0.24"/>
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.005" iyz="0" izz="0.005"/>
    </inertial>
    <visual>
      <origin xyz="0.25 0 0"/>
      <geometry><box size="0.5 0.02 0.02"/></geometry>
    </visual>
  </link>
  <link name="elbow_hub">
    <inertial>
      <mass value="0.3"/>
      <inertia ixx="0.004" ixy="0" ixz="0" iyy="0.004" iyz="0" izz="0.004"/>
    </inertial>
  </link>
  <link name="payload">
    <inertial>
      <mass value="0.2"/>
      <inertia ixx="0.0005" ixy="0" ixz="0" iyy="0.0005" iyz="0" izz="0.0005"/>
    </inertial>
  </link>
  <joint name="shoulder" type="continuous">
    <parent link="base"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="shoulder_mount" type="fixed">
    <parent link="upper_arm"/>
    <child link="shoulder_hub"/>
    <origin xyz="0 0 0"/>
  </joint>
  <joint name="elbow" type="continuous">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.6 0 0"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="elbow_mount" type="fixed">
    <parent link="forearm"/>
    <child link="elbow_hub"/>
    <origin xyz="0 0 0"/>
  </joint>
  <joint name="payload_mount" type="fixed">
    <parent link="forearm"/>
    <child link="payload"/>
    <origin xyz="0.5 0 0"/>
  </joint>
</robot>
