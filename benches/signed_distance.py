"""Signed distances on one thread: `standoff points` beside Open3D's RaycastingScene.

Usage: python signed_distance.py STANDOFF MESH...
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import open3d as o3d

POINTS = 50_000
ROUNDS = 5


def time_standoff(command: str, mesh: Path, folder: Path) -> float:
    """The seconds that the command reports. They include building the winding numbers' tree."""
    arguments = ["points", mesh, folder / "points.npy", "--winding", "-o", folder / "out.npy"]
    environment = {**os.environ, "RAYON_NUM_THREADS": "1"}
    run = subprocess.run([command, *arguments], env=environment, capture_output=True, text=True, check=True)
    return float(re.findall(r"points in ([\d.]+) ms", run.stderr)[0]) / 1e3


def compare(command: str, path: Path, folder: Path) -> str:
    """A row of the table, for points spread evenly through the mesh's box."""
    mesh = o3d.t.geometry.TriangleMesh.from_legacy(o3d.io.read_triangle_mesh(str(path)))
    scene = o3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(mesh)
    vertices = mesh.vertex.positions.numpy()
    low, high = vertices.min(0), vertices.max(0)
    points = np.random.default_rng(1).uniform(low, high, (POINTS, 3)).astype(np.float32)
    np.save(folder / "points.npy", points)

    theirs = ours = np.inf
    for _ in range(ROUNDS):
        start = time.perf_counter()
        expected = scene.compute_signed_distance(o3d.core.Tensor(points), nthreads=1).numpy()
        theirs = min(theirs, time.perf_counter() - start)
        ours = min(ours, time_standoff(command, path, folder))

    found = np.load(folder / "out.npy")[:, 2]
    errors = np.abs(np.abs(found) - np.abs(expected))
    if np.mean(errors > 1e-4 * np.linalg.norm(high - low)) > 1e-3:
        sys.exit(f"{path}: the distances differ")
    # Open3D counts the crossings of one ray, so on an open mesh the signs may differ.
    signs = np.mean((found < 0) == (expected < 0))
    each = [f"{seconds / POINTS * 1e6:.2f} µs" for seconds in (theirs, ours)]
    return f"| {path.stem} | {each[0]} | {each[1]} | {theirs / ours:.2f} | {signs:.1%} |"


def main() -> None:
    command, *meshes = sys.argv[1:]
    print("| mesh | Open3D | standoff | ratio | same sign |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for mesh in meshes:
            print(compare(command, Path(mesh), Path(folder)))


if __name__ == "__main__":
    main()
