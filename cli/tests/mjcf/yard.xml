<mujocoinclude>
  <asset><hfield name="hill" nrow="2" ncol="3" size="1 2 0.5 0.1" elevation="1 2 5  1 1 3"/></asset>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" pos="0 0 -0.2"/>
    <geom name="hill" type="hfield" hfield="hill" pos="20 0 0"/>
    <body name="post" pos="0.7 0.3 0.8" euler="20 0 0"><geom pos="0.1 0 0"/></body>
  </worldbody>
</mujocoinclude>
