<?xml version="1.0"?>
<!-- Two masses of 0.1 kg on a light rod of 1 m along x. Load it with a floating base. Point masses
     have no inertia about the rod, which would leave its spin undetermined; hence the small ixx. -->
<robot name="baton">
  <link name="first_mass">
    <inertial>
      <mass value="0.1"/>
      <inertia ixx="1e-6" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
    <visual>
      <geometry><sphere radius="0.1"/></geometry>
    </visual>
  </link>
  <link name="second_mass">
    <inertial>
      <mass value="0.1"/>
      <inertia ixx="1e-6" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
    <visual>
      <geometry><sphere radius="0.1"/></geometry>
    </visual>
  </link>
  <joint name="rod" type="fixed">
    <parent link="first_mass"/>
    <child link="second_mass"/>
    <origin xyz="1 0 0"/>
  </joint>
</robot>
