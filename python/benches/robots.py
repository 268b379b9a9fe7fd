"""Times a robot's queries on one thread, beside Pinocchio with coal.

Usage: OPENBLAS_NUM_THREADS=1 python python/benches/robots.py URDF SRDF PACKAGE_FOLDER
It needs: pip install pin
"""

import sys
import time
import timeit
from typing import Any

import numpy as np
import pinocchio
import standoff
from comparing import compare


def clearances(urdf: str, srdf: str, packages: str) -> None:
    robot = standoff.Robot.load(urdf, srdf, package_paths=[packages])
    model = pinocchio.buildModelFromUrdf(urdf, mimic=True)
    shapes = pinocchio.buildGeomFromUrdf(model, urdf, pinocchio.GeometryType.COLLISION, package_dirs=[packages])
    links, pairs = [model.frames[shape.parentFrame].name for shape in shapes.geometryObjects], set(robot.pairs)
    for a, first in enumerate(links):
        # Hulls are coal's quickest form, and what standoff checks for a robot whose meshes are convex.
        if hasattr(mesh := shapes.geometryObjects[a].geometry, "buildConvexRepresentation"):
            mesh.buildConvexRepresentation(False)
            shapes.geometryObjects[a].geometry = mesh.convex
        for b, second in enumerate(links):
            if (first, second) in pairs:
                shapes.addCollisionPair(pinocchio.CollisionPair(a, b))
    data, found = model.createData(), shapes.createData()
    joints = np.random.default_rng(2).uniform(*robot.limits.T, (3000, len(robot.joints)))
    joints = joints[robot.is_clear(joints, 1e-3)]

    def by_coal() -> list[float]:
        return [
            found.distanceResults[pinocchio.computeDistances(model, data, shapes, found, pose)].min_distance
            for pose in joints
        ]

    compare(
        "clearance",
        len(joints),
        {"standoff": lambda: robot.clearance(joints).lower, "Pinocchio with coal": by_coal},
        5e-4,
    )

    def gradient_by_coal(pose: Any) -> Any:
        nearest = pinocchio.computeDistances(model, data, shapes, found, pose)
        result, pair = found.distanceResults[nearest], shapes.collisionPairs[nearest]
        pinocchio.computeJointJacobians(model, data)
        first, second = (
            pinocchio.getJointJacobian(model, data, shapes.geometryObjects[index].parentJoint, pinocchio.WORLD)
            for index in (pair.first, pair.second)
        )
        (x, y, z), (a, b, c) = result.getNearestPoint1().tolist(), result.normal.tolist()
        return np.dot([a, b, c, y * c - z * b, z * a - x * c, x * b - y * a], second - first)

    # Where two pairs are as near, or faces are parallel, there is more than one gradient.
    work = {
        "standoff": lambda: robot.clearance(joints).gradient,
        "Pinocchio with coal": lambda: [gradient_by_coal(pose) for pose in joints],
    }
    compare("gradients", len(joints), work, 2e-3, least_share=0.99)

    checker, poses = robot.checker(), list(joints)
    loops = timeit.repeat(
        lambda: [checker.is_clear(pose) for pose in poses], timer=time.process_time, repeat=50, number=1
    )
    print(f"one is_clear in a loop: {1e6 * min(loops) / len(poses):.2f} microseconds")


if __name__ == "__main__":
    standoff.set_threads(1)
    clearances(*sys.argv[1:4])
