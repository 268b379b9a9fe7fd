"""Checks that every URDF which Pinocchio loads also loads in standoff, with the same link poses.

Usage: link_poses.py LINK_POSES SHARE

LINK_POSES is the built `link_poses` example of standoff-import. SHARE is the `share` folder of the
PyPI package example-robot-data.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pinocchio as pin
from robots import configuration, load, sampler

# Metres, and entries of a rotation matrix: some f32 steps along a chain of a dozen joints.
TOLERANCE = 5e-6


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
            model, _ = load(urdf, share)
        except (ValueError, RuntimeError):
            print(f"{urdf.name}: Pinocchio does not load it")
            continue
        loaded += 1
        positions = sampler(urdf, rng)()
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
