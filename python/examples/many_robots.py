"""Steps 1,024 robots, or as many as given, over a height field, and draws what one of them sees in many_robots.png."""

import sys
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from standoff import Mount, Robot, Scene, Sensor, Shape

COUNT, STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 1024, 10
# Layers. A body is in the first unless it is said.
GROUND, ROBOTS = 1, 2

y, x = np.mgrid[0:60:0.1, 0:60:0.1]
scene = Scene()
scene.add(
    Shape.height_field(0.6 * np.sin(0.5 * x) * np.cos(0.4 * y) + 0.08 * np.sin(3 * x + 2 * y), 0.1), name="ground"
)
robot = Robot.load(Path(__file__).parents[2] / "samples" / "arm.urdf", disable=[("forearm", "palm")])
fleet = scene.add_robot(robot, range(COUNT), layers=ROBOTS)

mounts = {
    "height scanner": Mount(Sensor.grid(17, 11, 0.1, reach=5), "base", [0, 0, 1.5], yaw_only=True),
    "lidar": Mount(
        Sensor.lidar(90, np.radians(np.linspace(10, -35, 16)), reach=10), "turret", [0, 0, 0.06], ignore="turret"
    ),
    "camera": Mount(Sensor.camera(48, 32, 1.5, depth=True, reach=10), "base", [-0.8, 0.2, 0.5]),
}
pictures = {name: np.empty((COUNT, *mount.sensor.shape), np.float32) for name, mount in mounts.items()}

rng = np.random.default_rng(1)
places, headings = rng.uniform(15, 45, (COUNT, 2)), rng.uniform(-np.pi, np.pi, COUNT)
zero, began = np.zeros(COUNT), time.perf_counter()
for step in range(STEPS):
    # A simulator's state goes here.
    places += 0.05 * np.column_stack([np.cos(headings), np.sin(headings)])
    ground = scene.cast(np.column_stack([places, zero + 9]), [0, 0, -1]).point
    bases = np.column_stack([ground + [0, 0, 0.3], zero, zero, np.sin(headings / 2), np.cos(headings / 2)])
    swing = np.sin(0.3 * step + headings)
    fleet.set_poses({"waist": swing, "shoulder": 0.6, "elbow": 1 + swing / 2, "wrist": 0.4, "grip": 0.02}, bases)
    for name, mount in mounts.items():
        fleet.scan(mount, mask=GROUND if name == "height scanner" else GROUND | ROBOTS, out=pictures[name])
seconds, rays = (time.perf_counter() - began) / STEPS, sum(each.size for each in pictures.values())
print(f"{COUNT} robots: {1000 * seconds:.0f} ms a step, {rays / seconds / 1e6:.1f} million rays a second")

figure, panels = plt.subplots(len(pictures), layout="constrained", figsize=(6, 8))
for axes, (name, each) in zip(panels, pictures.items(), strict=True):
    figure.colorbar(axes.imshow(each[0]), label="metres")
    axes.set_title(name)
figure.savefig("many_robots.png")
