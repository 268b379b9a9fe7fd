"""The whole job: maps a table from depth, picks a part among what stands on it, places it, and proves every move.

It needs SciPy, and writes pick_and_place.png and pick_and_place.glb.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import RigidTransform, Rotation
from smoothing import smooth
from standoff import Attached, Checker, Margins, Robot, Scene, Sensor, Shape, VoxelMap, to_matrix

URDF = Path(__file__).parents[2] / "samples" / "arm.urdf"
JOINTS = ["waist", "shoulder", "elbow", "wrist"]
HOME, OPEN, CLOSED, MARGIN = np.zeros(4), 0.035, 0.02, 0.004
PICK, PLACE, LIFT = np.array([0.36, -0.3, 0.13]), np.array([0.33, 0.32, 0.13]), np.array([0, 0, 0.07])
# Cylinders stand along their own Y.
UPRIGHT = Rotation.from_euler("x", 90, degrees=True)

whole = Robot.load(URDF, joints=[*JOINTS, "grip"], disable=[("forearm", "palm")])
empty, holding = (
    Robot.load(URDF, joints=JOINTS, locked={"grip": grip}, disable=[("forearm", "palm")]) for grip in (OPEN, CLOSED)
)


def add_known_things(scene: Scene) -> Scene:
    """The part and two stands have drawings. The table and what stands on it have none."""
    scene.add(Shape.cylinder(CLOSED, 0.05), RigidTransform.from_components(PICK, UPRIGHT), name="part")
    scene.add(Shape.box([0.03, 0.03, 0.04]), np.array([PICK, PLACE]) - [0, 0, 0.09], name="stand")
    return scene


def map_the_table() -> VoxelMap:
    known, world = (add_known_things(empty.scene(HOME)) for _ in range(2))
    world.add(Shape.box([0.8, 0.8, 0.02]), [0, 0, -0.02])
    world.add(Shape.cylinder(0.05, 0.2), RigidTransform.from_components([0.45, 0, 0.2], UPRIGHT))
    world.add(Shape.box([0.04, 0.05, 0.1]), [0.22, -0.18, 0.1])
    world.add(Shape.box([0.1, 0.1, 0.3]), [-0.4, 0, 0.3])
    voxels, camera = (
        VoxelMap([-0.775, -0.775, -0.035], [0.775, 0.775, 1.1], 0.01),
        Sensor.camera(320, 240, 1.2, depth=True, reach=5),
    )
    voxels.declare_free(known, padding=0.05)
    for heading in (0.3, 1.9, 3.1, 4.4):
        turn = Rotation.from_euler("ZY", [heading, 0.6])
        pose = RigidTransform.from_components([0, 0, 0.4] - turn.apply([2.1, 0, 0]), turn)
        # A real camera's picture goes here.
        voxels.add_depth(world.scan(camera, pose), camera, pose, without=known)
    return voxels


def reach(centre: NDArray[Any], pitches: NDArray[Any]) -> NDArray[Any]:
    """For each pitch of the hand, the pose that has the top of the part between the fingers, by Newton's method."""
    heading = np.arctan2(centre[1], centre[0])
    forward = np.stack([np.sin(pitches) * np.cos(heading), np.sin(pitches) * np.sin(heading), np.cos(pitches)], -1)
    palms, poses = centre + [0, 0, 0.03] - 0.09 * forward, np.tile([heading, 0.6, 1.4, 0.5], (len(pitches), 1))
    for _ in range(12):
        places, jacobians = empty.kinematics(poses, "palm")
        errors = np.column_stack([palms - places[:, :3], pitches - poses[:, 1:].sum(axis=1)])
        rates = np.concatenate([jacobians[:, :3], np.tile([0, 1, 1, 1], (len(poses), 1, 1))], axis=1)
        poses += np.linalg.solve(rates, errors[..., None])[..., 0].clip(-0.4, 0.4)
    return poses


def travel(robot: Robot, start: NDArray[Any], goal: NDArray[Any], **around: Any) -> NDArray[Any]:
    proof, gaps = robot.checker(MARGIN, **around), robot.checker(itself=False, **around)
    planned = proof.plan(start, goal)
    if planned is None:
        raise SystemExit("there is no path")
    path = smooth(planned, robot.limits, proof, {gaps: 0.03})
    before, after = (gaps.least_clearance(each[:-1], each[1:]).lower.min() for each in (planned, path))
    print(f"smoothing took the least gap from {1000 * before:.1f} to {1000 * after:.1f} mm")
    return path


def prove(name: str, checker: Checker, path: Any) -> None:
    motion = checker.check_motion(path[:-1], path[1:])
    if (motion.status != "clear").any():
        raise SystemExit(f"{name}: {motion}")
    print(f"{name}: clear")


voxels, cell = map_the_table(), add_known_things(Scene())
cell.add(voxels.shape(unknown="occupied"), name="map")
# The space that was declared free reaches into the table, so what it took from there is put back.
under = Shape.compound(
    [Shape.box([half, half, 0.01]) for half in (0.09, 0.09, 0.17)], [[*at[:2], 0] for at in (PICK, PLACE, [0, 0])]
)
cell.add(under, [0, 0, -0.01], name="table")
around: dict[str, Any] = {"scene": cell, "excuse": [("base", "map"), ("base", "table")]}
fingers_may_touch = Margins(pairs={(finger, "part"): -0.001 for finger in ("left_finger", "right_finger")})

# Of many grasps, keep those for which all four poses are within the limits and clear, and take the roomiest.
pitches = np.linspace(1.6, 3.1, 31)
grasps = np.stack([reach(centre, pitches) for centre in (PICK + LIFT, PICK, PLACE + LIFT, PLACE)], axis=1)
grasps = grasps[((empty.limits[:, 0] <= grasps) & (grasps <= empty.limits[:, 1])).all(axis=(1, 2))]
grasps = grasps[empty.is_motion_clear(grasps[:, ::2], grasps[:, 1::2], MARGIN, **around).all(axis=1)]
print(f"{len(grasps)} of {len(pitches)} grasps are clear")
over_pick, pick, over_place, place = grasps[empty.clearance(grasps, **around).lower.min(axis=1).argmax()]

prove("approach", empty.checker(MARGIN, **around), [*travel(empty, HOME, over_pick, **around), pick])
prove("grip", whole.checker(MARGIN, margins=fingers_may_touch, **around), [[*pick, OPEN], [*pick, CLOSED]])

in_palm = np.linalg.inv(to_matrix(holding.link_pose(pick, "palm"))) @ to_matrix(cell.poses("part"))
part = Attached("palm", cell.shape("part"), in_palm, name="part")
cell.remove("part")
loaded = holding.checker(MARGIN, attached=[part], margins=Margins(pairs={("part", "stand"): -0.001}), **around)
carry = travel(holding, over_pick, over_place, attached=[part], **around)
prove("lift, carry and lower", loaded, [pick, *carry, place])

cell.add(part.shape, to_matrix(holding.link_pose(place, "palm")) @ in_palm, name="part")
prove("release", whole.checker(MARGIN, margins=fingers_may_touch, **around), [[*place, CLOSED], [*place, OPEN]])
prove("retreat", empty.checker(MARGIN, **around), [place, *travel(empty, over_place, HOME, **around)])
print("every move is proven")

# What is unknown would hide the rest.
cell.set_shape("map", voxels.shape(unknown="free"))
for joints in carry[:: len(carry) // 3]:
    cell.add(part.shape, to_matrix(holding.link_pose(joints, "palm")) @ in_palm)
for name in ("pick_and_place.png", "pick_and_place.glb"):
    holding.draw(carry[len(carry) // 2], name, attached=[part], at=[1.5, -0.7, 1.0], look_at=[0.2, 0, 0.3], **around)
