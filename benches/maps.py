"""The real frame with coal's octree and Open3D, on one thread. `cargo bench --bench maps real` is standoff's side.

Usage: OMP_NUM_THREADS=1 python maps.py STANDOFF_DATA
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import coal
import numpy as np
import open3d as o3d

CELL = 0.01
ROUNDS = 5


def row(work: str, run: Callable[[], object], count: int = 1) -> None:
    """Prints the best time of `run`, for each of its `count` queries."""
    best = np.inf
    for _ in range(ROUNDS):
        start = time.perf_counter()
        run()
        best = min(best, (time.perf_counter() - start) / count)
    print(f"| {work} | {best * 1e3:.2f} ms |" if count == 1 else f"| {work} | {best * 1e6:.2f} µs |")


def main() -> None:
    picture = o3d.io.read_image(str(Path(sys.argv[1]) / "depth/table.png"))
    camera = o3d.camera.PinholeCameraIntrinsic(640, 480, 525, 525, 319.5, 239.5)
    pose = np.eye(4)
    pose[:3, :3] = o3d.geometry.get_rotation_matrix_from_axis_angle(np.array([-2.2069, 0.11, 0]))
    pose[:3, 3] = [0.4938, -0.5395, 0.5881]
    inverse = np.linalg.inv(pose)
    cloud = o3d.geometry.PointCloud.create_from_depth_image(picture, camera, inverse)
    points = np.asarray(cloud.points)

    def integrate() -> None:
        grid = o3d.t.geometry.VoxelBlockGrid(("tsdf", "weight"), (o3d.core.float32,) * 2, (1, 1), CELL, 16, 1000)
        view = (
            o3d.t.geometry.Image.from_legacy(picture),
            o3d.core.Tensor(camera.intrinsic_matrix),
            o3d.core.Tensor(inverse),
        )
        grid.integrate(grid.compute_unique_block_coordinates(*view), *view)

    print("| work | time |\n|---|--:|")
    row("Open3D: the frame into a TSDF", integrate)
    row("Open3D: the frame's points into voxels", lambda: o3d.geometry.VoxelGrid.create_from_point_cloud(cloud, CELL))
    row("coal: the frame's points into an octree", lambda: coal.makeOctree(points, CELL))

    tree, hand, still = coal.makeOctree(points, CELL), coal.Capsule(0.05, 0.2), coal.Transform3s()
    # coal's capsule stands along Z, and standoff's along Y.
    along_y = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
    lattice = np.mgrid[:5, :20, :20].reshape(3, -1)[::-1].T * [0.04, 0.04, 0.08] + [0.1, -0.3, 0.04]
    places = [coal.Transform3s(along_y, place) for place in lattice]
    collide, request = coal.ComputeCollision(hand, tree), coal.CollisionRequest()
    distance, exact = coal.ComputeDistance(hand, tree), coal.DistanceRequest()

    def touching() -> int:
        return sum(collide(place, still, request, coal.CollisionResult()) > 0 for place in places)

    def mean_distance() -> float:
        return float(np.mean([max(distance(place, still, exact, coal.DistanceResult()), 0) for place in places]))

    row(f"coal: whether a capsule touches ({touching()} do)", touching, len(places))
    row(f"coal: a capsule's distance ({mean_distance():.4f} on average)", mean_distance, len(places))


if __name__ == "__main__":
    main()
