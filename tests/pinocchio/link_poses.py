"""Checks that every URDF which Pinocchio loads also loads in standoff, with the same link poses.

Usage: link_poses.py LINK_POSES SHARE

LINK_POSES is the built `link_poses` example of standoff-import. SHARE is the `share` folder of the
PyPI package example-robot-data.
"""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

# Metres, and entries of a rotation matrix: some f32 steps along a chain of a dozen joints.
TOLERANCE = 5e-6


def random_positions(urdf: Path, rng: np.random.Generator) -> dict[str, float]:
    """A position for every joint. Pinocchio takes a mimic joint as free, so it is set to match."""
    joints = {joint.get("name", ""): joint for joint in ElementTree.parse(urdf).findall("joint")}
    own = {name: rng.uniform(-1, 1) for name in joints}

    def position(name: str) -> float:
        mimic = joints[name].find("mimic")
        if mimic is None or mimic.get("joint") not in joints:
            return own[name]
        leader = position(mimic.get("joint", ""))
        return float(mimic.get("multiplier", 1)) * leader + float(mimic.get("offset", 0))

    return {name: position(name) for name in joints}


def configuration(model: pin.Model, positions: dict[str, float]) -> np.ndarray:
    q = pin.neutral(model)
    for name, joint in list(zip(model.names, model.joints))[1:]:
        if joint.nq == 1:
            q[joint.idx_q] = positions[name]
        elif joint.nq == 2:
            q[joint.idx_q : joint.idx_q + 2] = np.cos(positions[name]), np.sin(positions[name])
    return q


def worst_error(model: pin.Model, q: np.ndarray, lines: list[str]) -> float:
    data = model.createData()
    pin.framesForwardKinematics(model, data, q)
    errors = []
    for link in map(json.loads, lines):
        right = data.oMf[model.getFrameId(link["link"], pin.BODY)]
        found = pin.XYZQUATToSE3(link["position"] + link["rotation"])
        errors.append(np.abs(right.homogeneous - found.homogeneous).max())
    return max(errors)


def main(link_poses: str, share: str) -> int:
    rng = np.random.default_rng(0)
    loaded, failed = 0, 0
    for urdf in sorted(Path(share).rglob("*.urdf")):
        try:
            model = pin.buildModelFromUrdf(str(urdf))
            pin.buildGeomFromUrdf(model, str(urdf), pin.COLLISION, package_dirs=[share, str(urdf.parent)])
        except (ValueError, RuntimeError):
            print(f"{urdf.name}: Pinocchio does not load it")
            continue
        loaded += 1
        positions = random_positions(urdf, rng)
        command = [link_poses, str(urdf), share, json.dumps(positions)]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            print(f"{urdf.name}: FAILED: {run.stderr.strip()}")
            failed += 1
            continue
        error = worst_error(model, configuration(model, positions), run.stdout.splitlines())
        print(f"{urdf.name}: {error:.1e}" + (" FAILED" if error > TOLERANCE else ""), flush=True)
        failed += error > TOLERANCE
    print(f"Pinocchio loads {loaded} robots, and {failed} of those fail here")
    return int(failed > 0 or loaded == 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
