"""Times rays and points beside their peers on one thread, and checks that the answers agree.

Usage: OPENBLAS_NUM_THREADS=1 python python/benches/peers.py MESH [RUST_TIMER]
It needs: pip install open3d trimesh embreex rtree scipy
Idle BLAS threads spin, and would be charged to whoever runs next.
RUST_TIMER is the example `time_rays` of `standoff-tests`, built as the package was.
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import open3d
import standoff
import trimesh
from comparing import Work, compare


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


if __name__ == "__main__":
    standoff.set_threads(1)
    rays_and_points(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else None)
