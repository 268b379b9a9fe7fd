"""Holds `standoff robot check` to coal's distances between the true meshes, on fresh poses.

Usage: clearance.py STANDOFF SHARE FOLDER [ROBOT...]

STANDOFF is the command. SHARE is the `share` folder of the PyPI package example-robot-data. Each
robot is baked into FOLDER with no fitting option, and gets a row of the manual's table. Its SRDF
disables what the maker's does, what standoff leaves out with no SRDF, and pairs that are under 2 mm
apart in nine poses of ten.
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
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
from robots import configuration, load, sampler

# Each robot's folder, with its URDF and the maker's SRDF in that.
ROBOTS = {
    "baxter": ("baxter_description", "urdf/baxter.urdf", "srdf/baxter_manipulation.srdf"),
    "g1": ("g1_description", "urdf/g1_29dof_rev_1_0.urdf", None),
    "hyq": ("hyq_description", "robots/hyq_no_sensors.urdf", "srdf/hyq.srdf"),
    "kinova": ("kinova_description", "robots/kinova.urdf", "srdf/kinova.srdf"),
    "panda": ("panda_description", "urdf/panda.urdf", "srdf/panda.srdf"),
    "pr2": ("pr2_description", "urdf/pr2.urdf", "srdf/pr2.srdf"),
    "so101": ("so_arm_description", "urdf/so101.urdf", None),
    "solo12": ("solo_description", "robots/solo12.urdf", "srdf/solo.srdf"),
    "talos": ("talos_data", "robots/talos_reduced.urdf", "srdf/talos.srdf"),
    "tiago": ("tiago_description", "robots/tiago.urdf", None),
    "ur5": ("ur_description", "urdf/ur5_robot.urdf", "srdf/ur5.srdf"),
    "xarm7": ("xarm_description", "urdf/xarm7.urdf", "srdf/xarm7.srdf"),
}

# Two links, in either order.
Links = frozenset[str]

# Poses are drawn until this many are free, or this many have been drawn.
FREE_POSES = 300
MOST_POSES = 5000

# Margins in metres, each with the share of the poses that keep it which may be refused.
ALLOWED = {0.0: 0.03, 0.01: 0.10}

# A share of fewer poses than this is printed, but is too rough to fail on.
ENOUGH = 50

# How far coal's own distances can be trusted, in metres.
COAL_ERROR = 1e-5

# The poses on which `--exact` is timed against coal, and how far below coal it may be.
TIMED_POSES = 10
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


def choose_pairs(
    model: pin.Model,
    shapes: pin.GeometryModel,
    report: str,
    makers: set[Links],
    poses: list[dict[str, float]],
) -> tuple[Truth, set[Links]]:
    """The pairs to check, and those to disable. `report` is standoff's, with no SRDF."""
    by_links: dict[Links, list[tuple[int, int]]] = {}
    for (i, a), (j, b) in itertools.combinations(enumerate(shapes.geometryObjects), 2):
        if a.parentJoint != b.parentJoint:
            links = frozenset(model.frames[shape.parentFrame].name for shape in (a, b))
            by_links.setdefault(links, []).append((i, j))

    def truth(pairs: list[tuple[int, int]]) -> Truth:
        own = shapes.copy()
        for pair in pairs:
            own.addCollisionPair(pin.CollisionPair(*pair))
        return Truth(model, own)

    def is_mostly_within(links: Links, margin: float, share: float) -> bool:
        own = truth(by_links[links])
        apart = (pose for pose in poses if not own.is_within(pose, margin))
        return next(itertools.islice(apart, int((1 - share) * len(poses)), None), None) is None

    def are_neighbors(links: Links) -> bool:
        a, b = (shapes.geometryObjects[shape].parentJoint for shape in by_links[links][0])
        return model.parents[a] == b or model.parents[b] == a

    found = re.findall(r"(?:left out:|leaves out) (\S+) against (\S+) \(", report)
    left_out = set(map(frozenset, found)) & by_links.keys()
    for links in left_out:
        if not are_neighbors(links) and not is_mostly_within(links, 1e-4, 0.85):
            print(f"  with no SRDF {sorted(links)} are left out, but their surfaces are often apart")
    disabled = left_out | makers & by_links.keys()
    disabled |= {links for links in by_links.keys() - disabled if is_mostly_within(links, 2e-3, 0.9)}
    checked = [pair for links, pairs in by_links.items() if links not in disabled for pair in pairs]
    return truth(checked), disabled


def read_srdf(path: Path) -> set[Links]:
    rules = ElementTree.parse(path).findall("disable_collisions")
    return {frozenset(rule.get(key, "") for key in ("link1", "link2")) for rule in rules}


def write_srdf(path: Path, disabled: set[Links]) -> None:
    root = ElementTree.Element("robot")
    for first, second in sorted(map(sorted, disabled)):
        ElementTree.SubElement(root, "disable_collisions", link1=first, link2=second)
    ElementTree.ElementTree(root).write(path)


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
    package, urdf_name, srdf_name = ROBOTS[name]
    urdf = Path(share, "example-robot-data/robots", package, urdf_name)
    makers = read_srdf(urdf.parent.parent / srdf_name) if srdf_name else set()
    baked, exact, srdf = (folder / (name + end) for end in (".standoff", "-exact.standoff", ".srdf"))

    def bake(*options: str | Path) -> str:
        command = [standoff, "robot", "bake", urdf, "--package-path", share, *options]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    sample = sampler(urdf, np.random.default_rng(14))
    report = bake("--exact", "--full-report", "-o", exact)
    some = [sample() for _ in range(40)]
    truth, disabled = choose_pairs(*load(urdf, share), report, makers, some)
    write_srdf(srdf, disabled)
    bake("--srdf", srdf, "--exact", "-o", exact)
    start = cpu_seconds()
    bake("--srdf", srdf, "-o", baked)
    baking = cpu_seconds() - start

    poses, is_free = [], []
    while sum(is_free) < FREE_POSES and len(poses) < MOST_POSES:
        poses.append(sample())
        is_free.append(not truth.is_within(poses[-1], 0))
    found = clearances([standoff, "robot", "check", str(baked)], poses)
    above = sum(
        gap > COAL_ERROR and truth.is_within(pose, gap - COAL_ERROR) for pose, gap in zip(poses, found, strict=True)
    )
    cells, passes = [], above == 0
    for margin, allowed in ALLOWED.items():
        kept = [free and not truth.is_within(pose, margin) for pose, free in zip(poses, is_free, strict=True)]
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
    found = clearances(check, timed * rounds)[: len(timed)]
    # Coal sees only surfaces, and so misses a shape that is wholly inside a closed mesh.
    loss = np.where(found < -EXACT_LOSS, 0, right - np.maximum(found, 0))
    speed = of_coal * rounds / max(cpu_seconds() - start - opening, 1e-3)
    passes &= loss.min() >= -COAL_ERROR and loss.max() <= EXACT_LOSS

    print(
        f"| {name} | {baked.stat().st_size:,} | {baking:.1f} | {above} | {' | '.join(cells)} "
        f"| {speed:.0f} | {loss.min():.0e} to {loss.max():.0e} |{'' if passes else ' FAILED'}",
        flush=True,
    )
    return passes


def main(standoff: str, share: str, folder: str, *names: str) -> int:
    print("| robot | bytes | CPU s | above | refused at 0 | at 1 cm | exact × coal | exact's loss |")
    Path(folder).mkdir(parents=True, exist_ok=True)
    passes = [compare(name, standoff, share, Path(folder)) for name in names or ROBOTS]
    return int(not all(passes))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
