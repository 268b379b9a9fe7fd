"""Smooths the planner's paths for MotionBenchMaker's Panda, and reports their gaps to the obstacles.

Usage: PYTHONPATH=python/examples python python/benches/widening.py MOTION_BENCH/panda [EVERY]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import standoff
from smoothing import smooth

MARGIN = 0.001

folder, every = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 7
problems = [json.loads(line) for line in (folder / "problems.jsonl").read_text().splitlines()[::every]]
robot = standoff.Robot.load(
    folder / "panda.urdf", folder / "panda.srdf", joints=problems[0]["start"], package_paths=[folder]
)
rows = []
for problem in problems:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "scene.json").write_text(json.dumps({"version": 1, "bodies": problem["bodies"]}))
        scene = standoff.Scene.load(Path(scratch, "scene.json"))
    proof, obstacles = robot.checker(MARGIN, scene=scene), robot.checker(scene=scene, itself=False)
    ends = [problem["start"], problem["goal"]]
    if not proof.is_clear(ends).all() or (planned := proof.plan(*ends)) is None:
        continue
    began = time.process_time()
    path = smooth(planned, robot.limits, proof, {obstacles: 0.05, robot.checker(): 0.01})
    row = [
        time.process_time() - began,
        proof.is_motion_clear(path[:-1], path[1:]).all(),
        obstacles.clearance(ends).value.min(),
    ]
    for each in (planned, path):
        row += [
            obstacles.least_clearance(each[:-1], each[1:]).lower.min(),
            np.linalg.norm(np.diff(each, axis=0), axis=1).sum(),
        ]
    rows.append(row)

seconds, proven, at_ends, gap, length, new_gap, new_length = np.transpose(rows)
print(
    f"{len(rows)} of {len(problems)} planned, and {proven.sum():.0f} proven after smoothing, in a median of {np.median(seconds):.2f} s"
)
print(
    f"median least gap: {1000 * np.median(gap):.1f} mm, then {1000 * np.median(new_gap):.1f}; the ends allow {1000 * np.median(at_ends):.1f}"
)
print(f"wider by a millimetre: {(new_gap > gap + 0.001).sum()}; narrower: {(new_gap < gap - 0.001).sum()}")
print(f"median length: {np.median(length):.2f} rad, then {np.median(new_length):.2f}")
