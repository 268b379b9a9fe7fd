<?xml version="1.0"?>
<!-- A carriage on a rail along X, with two fingers that open along Y. -->
<robot name="gantry">
  <link name="rail">
    <collision>
      <origin xyz="0.5 0 0.6"/>
      <geometry><box size="1.2 0.05 0.05"/></geometry>
    </collision>
  </link>
  <link name="carriage">
    <collision><geometry><box size="0.1 0.2 0.1"/></geometry></collision>
  </link>
  <link name="left_finger">
    <collision>
      <geometry><mesh filename="package://gantry_description/meshes/finger.obj" scale="0.001 0.001 0.001"/></geometry>
    </collision>
  </link>
  <link name="right_finger">
    <collision>
      <geometry><mesh filename="package://gantry_description/meshes/finger.obj" scale="0.001 0.001 0.001"/></geometry>
    </collision>
  </link>

  <joint name="travel" type="prismatic">
    <parent link="rail"/><child link="carriage"/>
    <origin xyz="0 0 0.52"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="1" effort="1" velocity="1"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="carriage"/><child link="left_finger"/>
    <origin xyz="0 0.005 -0.05"/><axis xyz="0 1 0"/>
    <limit lower="0.01" upper="0.08" effort="1" velocity="1"/>
  </joint>
  <joint name="grip_mirror" type="prismatic">
    <parent link="carriage"/><child link="right_finger"/>
    <origin xyz="0 -0.005 -0.05"/><axis xyz="0 1 0"/>
    <limit lower="-0.08" upper="-0.01" effort="1" velocity="1"/>
    <mimic joint="grip" multiplier="-1"/>
  </joint>
</robot>
