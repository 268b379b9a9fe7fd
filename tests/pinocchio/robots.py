"""A URDF as Pinocchio reads it, and random poses for it."""

from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin


def load(urdf: Path, share: str) -> tuple[pin.Model, pin.GeometryModel]:
    model = pin.buildModelFromUrdf(str(urdf))
    folders = [share, str(urdf.parent)]
    return model, pin.buildGeomFromUrdf(model, str(urdf), pin.COLLISION, package_dirs=folders)


def sampler(urdf: Path, rng: np.random.Generator) -> Callable[[], dict[str, float]]:
    """Gives a position for every joint, within its limits and within half a turn of zero."""
    joints = {joint.get("name", ""): joint for joint in ElementTree.parse(urdf).findall("joint")}

    def limits(joint: ElementTree.Element) -> np.ndarray:
        limit = joint.find("limit")
        if limit is None or joint.get("type") == "continuous":
            return np.array([-np.pi, np.pi])
        ends = np.array([float(limit.get(end, 0)) for end in ("lower", "upper")])
        return np.clip(ends, -np.pi, np.pi) if ends[1] - ends[0] > 2 * np.pi else np.sort(ends)

    ranges = {name: limits(joint) for name, joint in joints.items()}

    def position(name: str, own: dict[str, float]) -> float:
        # Pinocchio takes a mimic joint as free, so it is set to match.
        mimic = joints[name].find("mimic")
        if mimic is None or mimic.get("joint") not in joints:
            return own[name]
        leader = position(mimic.get("joint", ""), own)
        return float(mimic.get("multiplier", 1)) * leader + float(mimic.get("offset", 0))

    def sample() -> dict[str, float]:
        own = {name: rng.uniform(*ends) for name, ends in ranges.items()}
        return {name: position(name, own) for name in joints}

    return sample


def configuration(model: pin.Model, positions: dict[str, float]) -> np.ndarray:
    q = pin.neutral(model)
    for name, joint in list(zip(model.names, model.joints, strict=True))[1:]:
        if joint.nq == 1:
            q[joint.idx_q] = positions[name]
        elif joint.nq == 2:
            q[joint.idx_q : joint.idx_q + 2] = np.cos(positions[name]), np.sin(positions[name])
    return q
