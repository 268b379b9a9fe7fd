<?xml version="1.0"?>
<!-- A small arm with a two-finger gripper. Metres and radians. -->
<robot name="arm">
  <link name="base">
    <collision>
      <origin xyz="0 0 0.04"/>
      <geometry><cylinder radius="0.12" length="0.08"/></geometry>
    </collision>
  </link>
  <link name="turret">
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><box size="0.1 0.1 0.12"/></geometry>
    </collision>
  </link>
  <link name="upper_arm">
    <collision>
      <origin xyz="0 0 0.17"/>
      <geometry><cylinder radius="0.035" length="0.3"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.35"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
  </link>
  <link name="forearm">
    <collision>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.028" length="0.26"/></geometry>
    </collision>
  </link>
  <link name="palm">
    <collision>
      <origin xyz="0 0 0.02"/>
      <geometry><box size="0.04 0.11 0.04"/></geometry>
    </collision>
  </link>
  <link name="left_finger">
    <collision>
      <origin xyz="0 0.006 0.05"/>
      <geometry><box size="0.02 0.012 0.07"/></geometry>
    </collision>
  </link>
  <link name="right_finger">
    <collision>
      <origin xyz="0 -0.006 0.05"/>
      <geometry><box size="0.02 0.012 0.07"/></geometry>
    </collision>
  </link>

  <joint name="waist" type="continuous">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.08"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.8" upper="1.8" effort="30" velocity="2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.35"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.8" upper="2.8" effort="20" velocity="2"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="palm"/>
    <origin xyz="0 0 0.29"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="5" velocity="3"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="palm"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.025"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.1"/>
  </joint>
  <joint name="grip_mirror" type="prismatic">
    <parent link="palm"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.025"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.04" upper="0" effort="20" velocity="0.1"/>
    <mimic joint="grip" multiplier="-1"/>
  </joint>
</robot>
