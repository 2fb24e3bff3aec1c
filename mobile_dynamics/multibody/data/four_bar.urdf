<?xml version="1.0"?>
<!-- A crank-rocker in the vertical xz plane. Close it with a point loop between coupler_tip and
     rocker_tip. At zero the crank is level and the rocker upright, and the loop is closed. -->
<robot name="four_bar">
  <link name="ground"/>
  <link name="crank_link">
    <inertial>
      <origin xyz="0.1 0 0"/>
      <mass value="0.6"/>
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.002" iyz="0" izz="0.002"/>
    </inertial>
    <visual>
      <origin xyz="0.1 0 0"/>
      <geometry><box size="0.2 0.02 0.02"/></geometry>
    </visual>
  </link>
  <link name="coupler_link">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="1.2"/>
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.025" iyz="0" izz="0.025"/>
    </inertial>
    <visual>
      <origin xyz="0.25 0 0"/>
      <geometry><box size="0.5 0.02 0.02"/></geometry>
    </visual>
  </link>
  <link name="rocker_link">
    <inertial>
      <origin xyz="0.2 0 0"/>
      <mass value="0.9"/>
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.012" iyz="0" izz="0.012"/>
    </inertial>
    <visual>
      <origin xyz="0.2 0 0"/>
      <geometry><box size="0.4 0.02 0.02"/></geometry>
    </visual>
  </link>
  <link name="coupler_tip"/>
  <link name="rocker_tip"/>
  <joint name="crank" type="continuous">
    <parent link="ground"/>
    <child link="crank_link"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <joint name="coupler" type="continuous">
    <parent link="crank_link"/>
    <child link="coupler_link"/>
    <origin xyz="0.2 0 0" rpy="0 -0.9272952180016123 0"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <joint name="rocker" type="continuous">
    <parent link="ground"/>
    <child link="rocker_link"/>
    <origin xyz="0.5 0 0" rpy="0 -1.5707963267948966 0"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <joint name="coupler_end" type="fixed">
    <parent link="coupler_link"/>
    <child link="coupler_tip"/>
    <origin xyz="0.5 0 0"/>
  </joint>
  <joint name="rocker_end" type="fixed">
    <parent link="rocker_link"/>
    <child link="rocker_tip"/>
    <origin xyz="0.4 0 0"/>
  </joint>
</robot>
