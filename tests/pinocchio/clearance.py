"""Holds `standoff robot check` to coal's distances between the true meshes, on fresh poses.

Usage: clearance.py STANDOFF SHARE FOLDER [ROBOT...]

STANDOFF is the command. SHARE is the `share` folder of the PyPI package example-robot-data. Each
robot is baked into FOLDER with no SRDF and no fitting option, and gets a row of the manual's table.
"""

import csv
import io
import itertools
import re
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pinocchio as pin
from robots import configuration, load, sampler

ROBOTS = {
    "allegro": "allegro_hand_description/urdf/allegro_right_hand.urdf",
    "baxter": "baxter_description/urdf/baxter.urdf",
    "icub": "icub_description/robots/icub_reduced.urdf",
    "kinova": "kinova_description/robots/kinova.urdf",
    "panda": "panda_description/urdf/panda.urdf",
    "so101": "so_arm_description/urdf/so101.urdf",
    "solo12": "solo_description/robots/solo12.urdf",
    "talos": "talos_data/robots/talos_reduced.urdf",
    "tiago": "tiago_description/robots/tiago_no_hand.urdf",
    "ur5": "ur_description/urdf/ur5_robot.urdf",
    "xarm7": "xarm_description/urdf/xarm7.urdf",
}

# Poses are drawn until this many are free, or this many have been drawn.
FREE_POSES = 400
MOST_POSES = 8000

# Margins in metres, each with the share of the poses that keep it which may be refused.
ALLOWED = {0.0: 0.03, 0.01: 0.10}

# A share of fewer poses than this is printed, but is too rough to fail on.
ENOUGH = 50

# How far coal's own distances can be trusted, in metres.
COAL_ERROR = 1e-5

# The poses on which `--exact` is timed against coal, and how far below coal it may be.
TIMED_POSES = 12
EXACT_LOSS = 2e-4


@dataclass
class Truth:
    """Tests some pairs of a robot's collision shapes with coal."""

    model: pin.Model
    shapes: pin.GeometryModel

    def __post_init__(self) -> None:
        self.data, self.results = self.model.createData(), pin.GeometryData(self.shapes)

    def is_within(self, pose: dict[str, float], margin: float) -> bool:
        for request in self.results.collisionRequests:
            request.security_margin = margin
        q = configuration(self.model, pose)
        return pin.computeCollisions(self.model, self.data, self.shapes, self.results, q, True)

    def distance(self, pose: dict[str, float]) -> float:
        q = configuration(self.model, pose)
        nearest = pin.computeDistances(self.model, self.data, self.shapes, self.results, q)
        return self.results.distanceResults[nearest].min_distance


def checked_pairs(
    model: pin.Model, shapes: pin.GeometryModel, report: str, poses: list[dict[str, float]]
) -> Truth:
    """All pairs but those that the report leaves out, each of which must deserve it."""
    left_out = re.findall(r"(?:left out:|leaves out) (\S+) against (\S+) \(", report)
    by_links: dict[frozenset[str], list[tuple[int, int]]] = {}
    for (i, a), (j, b) in itertools.combinations(enumerate(shapes.geometryObjects), 2):
        if a.parentJoint != b.parentJoint:
            links = frozenset(model.frames[shape.parentFrame].name for shape in (a, b))
            by_links.setdefault(links, []).append((i, j))

    def truth(pairs: list[tuple[int, int]]) -> Truth:
        own = shapes.copy()
        for pair in pairs:
            own.addCollisionPair(pin.CollisionPair(*pair))
        return Truth(model, own)

    for links in left_out:
        pairs = by_links.pop(frozenset(links), [])
        joints = [shapes.geometryObjects[shape].parentJoint for pair in pairs[:1] for shape in pair]
        if pairs and not any(model.parents[a] == b for a, b in itertools.permutations(joints)):
            own = truth(pairs)
            touching = np.mean([own.is_within(pose, 0) for pose in poses])
            if touching < 0.85:
                # One may lie wholly inside the other, which coal does not see.
                print(f"  {links} are left out, and coal finds them touching in {touching:.0%}")
    return truth([pair for pairs in by_links.values() for pair in pairs])


def clearances(command: list[str], poses: list[dict[str, float]]) -> np.ndarray:
    text = io.StringIO()
    writer = csv.DictWriter(text, poses[0].keys())
    writer.writeheader()
    writer.writerows(poses)
    run = subprocess.run(
        [*command, "--joints", "-"],
        input=text.getvalue(),
        capture_output=True,
        text=True,
        check=True,
    )
    return np.array([float(row["clearance"]) for row in csv.DictReader(io.StringIO(run.stdout))])


def cpu_seconds() -> float:
    """So far, with the commands that were run."""
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + commands.ru_utime + commands.ru_stime


def compare(name: str, standoff: str, share: str, folder: Path) -> bool:
    urdf = Path(share, "example-robot-data/robots", ROBOTS[name])
    baked, exact = folder / f"{name}.standoff", folder / f"{name}-exact.standoff"
    bake = [standoff, "robot", "bake", str(urdf), "--package-path", share, "--full-report"]
    start = cpu_seconds()
    report = subprocess.run([*bake, "-o", baked], capture_output=True, text=True, check=True).stderr
    baking = cpu_seconds() - start
    subprocess.run([*bake, "--exact", "-o", exact], capture_output=True, check=True)

    sample = sampler(urdf, np.random.default_rng(14))
    truth = checked_pairs(*load(urdf, share), report, [sample() for _ in range(100)])
    poses, is_free = [], []
    while sum(is_free) < FREE_POSES and len(poses) < MOST_POSES:
        poses.append(sample())
        is_free.append(not truth.is_within(poses[-1], 0))
    found = clearances([standoff, "robot", "check", str(baked)], poses)
    above = sum(
        gap > COAL_ERROR and truth.is_within(pose, gap - COAL_ERROR)
        for pose, gap in zip(poses, found)
    )
    cells, passes = [], above == 0
    for margin, allowed in ALLOWED.items():
        kept = [free and not truth.is_within(pose, margin) for pose, free in zip(poses, is_free)]
        refused = int(np.sum(found[kept] <= margin))
        cells.append(f"{refused} of {sum(kept)}")
        passes &= sum(kept) < ENOUGH or refused <= allowed * sum(kept)

    timed = list(itertools.compress(poses, is_free))[:TIMED_POSES] or poses[:TIMED_POSES]
    start = cpu_seconds()
    right = np.array([max(truth.distance(pose), 0) for pose in timed])
    of_coal = cpu_seconds() - start
    # Opening the file is timed apart, since coal's loading is not counted either.
    check, rounds = [standoff, "robot", "check", str(exact)], 20
    start = cpu_seconds()
    clearances(check, timed[:1])
    opening, start = cpu_seconds() - start, cpu_seconds()
    loss = right - np.maximum(clearances(check, timed * rounds)[: len(timed)], 0)
    speed = of_coal * rounds / max(cpu_seconds() - start - opening, 1e-3)
    passes &= loss.min() >= -COAL_ERROR and loss.max() <= EXACT_LOSS

    print(
        f"| {name} | {baked.stat().st_size:,} | {baking:.1f} | {above} | {' | '.join(cells)} "
        f"| {speed:.0f} | {loss.min():.0e} to {loss.max():.0e} |{'' if passes else ' FAILED'}",
        flush=True,
    )
    return passes


def main(standoff: str, share: str, folder: str, *names: str) -> int:
    print(
        "| robot | bytes | CPU s | above | refused at 0 | at 1 cm | exact × coal | exact's loss |"
    )
    Path(folder).mkdir(parents=True, exist_ok=True)
    passes = [compare(name, standoff, share, Path(folder)) for name in names or ROBOTS]
    return int(not all(passes))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
