"""Times standoff beside its peers on one thread, and checks that the answers agree.

Usage: OPENBLAS_NUM_THREADS=1 python python/benches/peers.py MESH URDF SRDF PACKAGE_FOLDER [RUST_TIMER]
It needs: pip install open3d trimesh embreex rtree scipy pin
Idle BLAS threads spin, and would be charged to whoever runs next.
RUST_TIMER is the example `time_rays` of `standoff-tests`, built as the package was.
"""

import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import open3d
import pinocchio
import standoff
import trimesh

Work = dict[str, Callable[[], Any]]

ROUNDS = 25
# A peer that takes this long is run once.
SLOW_SECONDS = 0.25


def compare(name: str, count: int, work: Work, tolerance: float) -> None:
    """Runs each in turn several times, and prints the best times."""
    best, answers = dict.fromkeys(work, np.inf), {}
    for turn in range(ROUNDS):
        for who, run in work.items():
            if turn == 0 or best[who] < SLOW_SECONDS:
                start = time.process_time()
                answers[who] = np.ravel(run())
                best[who] = min(best[who], time.process_time() - start)
    row = [f"{name}: standoff {count / best['standoff'] / 1e6:.3f} million a second"]
    for peer in list(work)[1:]:
        agree = np.isclose(answers[peer], answers["standoff"], rtol=0, atol=tolerance).mean()
        assert agree > 0.999, f"{peer} agrees on only {agree:.2%} of {name}"
        row.append(f"{best[peer] / best['standoff']:.2f} x {peer}")
    print(", ".join(row), flush=True)


def rays_and_points(path: str, rust_timer: str | None) -> None:
    mesh, rng = trimesh.load_mesh(path), np.random.default_rng(1)
    ours, theirs = standoff.Scene(mesh.vertices, mesh.faces), open3d.t.geometry.RaycastingScene(nthreads=1)
    theirs.add_triangles(np.asarray(mesh.vertices, np.float32), np.asarray(mesh.faces, np.uint32))
    embree, tolerance = trimesh.ray.ray_pyembree.RayMeshIntersector(mesh), 1e-4 * mesh.scale

    def by_open3d(origins: Any, directions: Any) -> Callable[[], Any]:
        rays = open3d.core.Tensor(np.hstack([origins, directions]))
        return lambda: theirs.cast_rays(rays, nthreads=1)["t_hit"].numpy()

    def by_trimesh(origins: Any, directions: Any) -> Any:
        points, rays, _ = embree.intersects_location(origins, directions, multiple_hits=False)
        distances = np.full(len(origins), np.inf)
        distances[rays] = np.linalg.norm(points - origins[rays], axis=1)
        return distances

    origins = rng.uniform(*mesh.bounds, (400_000, 3)).astype(np.float32)
    directions = trimesh.unitize(rng.normal(size=origins.shape)).astype(np.float32)
    peers: Work = {"Open3D": by_open3d(origins, directions), "trimesh": lambda: by_trimesh(origins, directions)}
    cast = partial(ours.cast, origins, directions)
    compare("rays", len(origins), {"standoff": lambda: cast().distance, **peers}, tolerance)
    if rust_timer:
        with tempfile.TemporaryDirectory() as folder:
            ours.bake(Path(folder, "scene.standoff"))
            np.hstack([origins, directions]).tofile(Path(folder, "rays"))
            command: list[str | Path] = [rust_timer, Path(folder, "scene.standoff"), Path(folder, "rays")]
            turns = [
                (min(timeit.repeat(cast, repeat=5, number=1)), float(subprocess.check_output(command)))
                for _ in range(10)
            ]
        python, rust = np.min(turns, axis=0)
        print(f"rays: {python / rust:.2f} x the time of the same call from Rust")

    lidar = standoff.Sensor.lidar(1024, np.radians(np.linspace(20, -20, 64)))
    poses = mesh.bounds.mean(axis=0) + rng.uniform(-0.1, 0.1, (10, 3)) * mesh.extents
    starts, ways = (np.reshape(part, (-1, 3)) for part in zip(*map(lidar.rays, poses), strict=True))
    peers = {"Open3D": by_open3d(starts, ways), "trimesh": lambda: by_trimesh(starts, ways)}
    compare("scans", len(starts), {"standoff": lambda: ours.scan(lidar, poses), **peers}, tolerance)

    def distance(points: Any) -> Any:
        return np.linalg.norm(theirs.compute_closest_points(points, nthreads=1)["points"].numpy() - points, axis=1)

    many, few = origins[:100_000], origins[:2_000]
    compare(
        "closest points",
        len(many),
        {"standoff": lambda: ours.closest(many).distance, "Open3D": lambda: distance(many)},
        tolerance,
    )
    peers = {"trimesh": lambda: trimesh.proximity.closest_point(mesh, few)[1]}
    compare("closest points", len(few), {"standoff": lambda: ours.closest(few).distance, **peers}, tolerance)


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


if __name__ == "__main__":
    standoff.set_threads(1)
    rays_and_points(sys.argv[1], sys.argv[5] if len(sys.argv) > 5 else None)
    clearances(*sys.argv[2:5])
