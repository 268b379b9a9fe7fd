"""Compares the clearances of MJCF robots, to themselves and to their worlds, with MuJoCo's.

python tests/mujoco/clearance.py STANDOFF [MJCF ...]; by default, Gymnasium's four walking robots.
"""

import csv
import io
import itertools
import subprocess
import sys
from importlib.resources import files
from typing import Any

import mujoco
import numpy as np

POSES = 2000
TOLERANCE = 0.0005
FAR = 10.0
GYMNASIUM = ["humanoid", "ant", "half_cheetah", "walker2d"]
FREE_COLUMNS = ["trans_x", "trans_y", "trans_z", "rot_w", "rot_x", "rot_y", "rot_z"]


def checked_pairs(model: Any) -> list[tuple[int, int]]:
    """The pairs of geoms that MuJoCo's filters let through, but for height fields."""

    def is_checked(a: int, b: int) -> bool:
        first, second = sorted(model.geom_bodyid[[a, b]])
        one, other = model.body_weldid[[first, second]]
        parents = model.body_weldid[model.body_parentid[[one, other]]]
        types, affinities = model.geom_contype, model.geom_conaffinity
        return bool(
            one != other
            and not (one and other and (parents[0] == other or parents[1] == one))
            and (first << 16) + second not in model.exclude_signature
            and (types[a] & affinities[b] or types[b] & affinities[a])
            and mujoco.mjtGeom.mjGEOM_HFIELD not in model.geom_type[[a, b]]
        )

    named = list(zip(model.pair_geom1, model.pair_geom2, strict=True))
    return named + [pair for pair in itertools.combinations(range(model.ngeom), 2) if is_checked(*pair)]


def random_pose(model: Any, rng: np.random.Generator) -> dict[str, float]:
    """Each column's position, in the order of MuJoCo's `qpos`."""
    pose = {}
    for joint in map(model.joint, range(model.njnt)):
        rest = model.qpos0[joint.qposadr[0] :]
        if joint.type[0] == mujoco.mjtJoint.mjJNT_FREE:
            turn = rng.normal(size=4)
            numbers = [*(rest[:3] + rng.uniform(-0.5, 0.5, 3)), *turn / np.linalg.norm(turn)]
            pose |= {f"{joint.name}/{it}": at for it, at in zip(FREE_COLUMNS, numbers, strict=True)}
        else:
            pose[joint.name] = rng.uniform(*(joint.range if joint.limited[0] else rest[0] + [-1, 1] * np.ones(2)))
    return pose


def compare(standoff: str, path: str) -> bool:
    model, rng = mujoco.MjModel.from_xml_path(path), np.random.default_rng(1)
    data, pairs, rows, expected = mujoco.MjData(model), checked_pairs(model), [], []
    for _ in range(POSES):
        pose = random_pose(model, rng)
        for equality in map(model.eq, range(model.neq)):
            follower, leader = model.joint(equality.obj1id[0]), model.joint(equality.obj2id[0])
            moved = pose[leader.name] - leader.qpos0[0]
            pose[follower.name] = follower.qpos0[0] + equality.data[0] + equality.data[1] * moved
        data.qpos = list(pose.values())
        mujoco.mj_kinematics(model, data)
        expected.append(min(mujoco.mj_geomDistance(model, data, *it, FAR, None) for it in pairs))
        followers = {model.joint(joint).name for joint in model.eq_obj1id}
        rows.append({name: at for name, at in pose.items() if name not in followers})
    table = "\n".join(",".join(map(str, row)) for row in [rows[0], *(it.values() for it in rows)])
    command = [standoff, "robot", "check", path, "--scene", path, "--joints", "-"]
    text = subprocess.run(command, input=table, stdout=subprocess.PIPE, text=True, check=True).stdout
    found = np.array([float(row["clearance"]) for row in csv.DictReader(io.StringIO(text))])
    apart = np.array(expected) > 0
    worst = np.abs(found - expected)[apart].max()
    missed = (found[~apart] > 0).sum()
    print(f"{path}: {apart.sum()} poses apart, within {1000 * worst:.3f} mm; {missed} overlaps missed")
    return bool(worst <= TOLERANCE and missed == 0)


if __name__ == "__main__":
    usual = (str(files("gymnasium") / f"envs/mujoco/assets/{name}.xml") for name in GYMNASIUM)
    results = [compare(sys.argv[1], path) for path in sys.argv[2:] or usual]
    sys.exit(not all(results))
