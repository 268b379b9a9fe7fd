<mujoco model="crane">
  <compiler eulerseq="zYx"/>
  <default>
    <geom size="0.04 0.1 0.06"/>
    <joint range="-100 100"/>
    <default class="arm">
      <geom type="capsule" euler="0 30 10"/>
      <joint axis="0 1 0"/>
      <default class="seen"><geom contype="0" conaffinity="0" size="0.5"/></default>
    </default>
  </default>
  <asset>
    <mesh name="wedge" vertex="0 0 0  2 0 0  0 1 0  0 0 1  2 1 0.2" scale="0.1 0.15 0.1" refpos="1 0 0" refquat="1 0 1 0"/>
    <mesh file="tip.obj" scale="0.1 0.1 0.1" refpos="0 1 0" refquat="2 1 0 0"/>
  </asset>
  <include file="yard.xml"/>
  <worldbody>
    <body name="hull" pos="0.1 0 0.9" axisangle="1 1 0 20">
      <freejoint name="root"/>
      <geom type="box" size="0.2" xyaxes="1 1 0 0 1 1"/>
      <body name="boom" pos="0.3 0 0" childclass="arm" zaxis="1 0 2">
        <body name="jib" pos="0.4 0 0" quat="2 0 0 1">
          <joint name="reach" type="slide" axis="1 0 0" range="-0.1 0.2" ref="0.05"/>
          <geom type="box" size="0.03" fromto="0 0 0 0.2 0.1 0"/>
          <frame pos="0.25 0.1 0" euler="40 0 20">
            <geom type="mesh" mesh="wedge" pos="0 0 0.05"/>
            <body name="finger" pos="0.1 0 0">
              <joint name="grip" ref="10"/>
              <geom type="mesh" mesh="tip" quat="1 0 0 1" pos="0.1 0 0"/>
            </body>
          </frame>
        </body>
        <joint name="slew" axis="0 0 1" pos="-0.05 0.02 0"/>
        <joint name="luff" pos="0 0 0.05" ref="20"/>
        <geom fromto="0 0 0 0.3 0 0"/>
        <geom class="seen"/>
        <geom type="ellipsoid" size="0.12 0.05" pos="0.1 0.1 0" zaxis="0 1 1"/>
      </body>
      <body name="leg" pos="-0.3 0 0">
        <joint name="hip" axis="0 1 0"/>
        <geom type="cylinder" pos="0 0 -0.2" euler="10 20 30"/>
        <geom class="arm" pos="0 0.1 -0.4"/>
      </body>
    </body>
  </worldbody>
  <contact><exclude body1="hull" body2="jib"/></contact>
  <equality><joint joint1="grip" joint2="luff" polycoef="0.1 -0.5"/></equality>
</mujoco>
