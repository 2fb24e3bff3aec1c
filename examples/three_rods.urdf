<?xml version="1.0"?>
<!-- The planar arm of Ryu, Choi, Kwon and Yi (2015): three thin rods, turning about z. -->
<robot name="three_rods">
  <link name="base_link"/>
  <joint name="joint1" type="continuous">
    <parent link="base_link"/><child link="rod1"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
  </joint>
  <link name="rod1">
    <inertial>
      <origin xyz="0.6 0 0"/><mass value="1"/>
      <inertia ixx="0" iyy="0.12" izz="0.12" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="joint2" type="continuous">
    <parent link="rod1"/><child link="rod2"/><origin xyz="1.2 0 0"/><axis xyz="0 0 1"/>
  </joint>
  <link name="rod2">
    <inertial>
      <origin xyz="0.6 0 0"/><mass value="2"/>
      <inertia ixx="0" iyy="0.24" izz="0.24" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="joint3" type="continuous">
    <parent link="rod2"/><child link="rod3"/><origin xyz="1.2 0 0"/><axis xyz="0 0 1"/>
  </joint>
  <link name="rod3">
    <inertial>
      <origin xyz="0.5 0 0"/><mass value="2.5"/>
      <inertia ixx="0" iyy="0.208333333" izz="0.208333333" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="tip_mount" type="fixed">
    <parent link="rod3"/><child link="tip"/><origin xyz="1.0 0 0"/>
  </joint>
  <link name="tip"/>
</robot>
