"""Smooths a planner's path and widens its gaps, with SciPy and the gradients of ``least_clearance``."""

from typing import Any

import numpy as np
import standoff
from numpy.typing import NDArray
from scipy.optimize import minimize

Path = NDArray[Any]

SEGMENTS = 12
# Losing the whole wanted gap on one segment costs as much as this many times the path's length.
WEIGHT = 0.5
# The search needs only the gradients, so a rough bound will do. The result is proven by itself.
TOLERANCE = 0.004


def smooth(path: Path, limits: Path, proof: standoff.Checker, gaps: dict[standoff.Checker, float]) -> Path:
    """A path with the same ends, on which each checker of ``gaps`` tries to keep its gap. ``proof`` finds it clear."""
    lengths = np.linalg.norm(np.diff(path, axis=0), axis=1)
    parts = np.ceil(SEGMENTS * lengths / lengths.sum()).astype(int)
    pieces = [np.linspace(a, b, count, endpoint=False) for a, b, count in zip(path, path[1:], parts, strict=False)]
    first = np.concatenate([*pieces, path[-1:]]).astype(float)
    stiffness, tried = (len(first) - 1) / lengths.sum() ** 2, []

    def cost(inner: Path) -> tuple[float, Path]:
        points = np.vstack([first[0], inner.reshape(-1, path.shape[1]), first[-1]])
        steps, gradient = np.diff(points, axis=0), np.zeros_like(points)
        total = stiffness * (steps**2).sum()
        gradient[1:] += 2 * stiffness * steps
        gradient[:-1] -= 2 * stiffness * steps
        for checker, gap in gaps.items():
            least = checker.least_clearance(points[:-1], points[1:], tolerance=TOLERANCE, continuous="direct")
            lack = np.maximum(1 - least.value / gap, 0)
            total += WEIGHT * (lack**2).sum()
            gradient[:-1] -= 2 * WEIGHT / gap * lack[:, None] * least.gradient_start
            gradient[1:] -= 2 * WEIGHT / gap * lack[:, None] * least.gradient_end
        tried.append((total, points))
        return total, gradient[1:-1].ravel()

    bounds = np.tile(limits, (len(first) - 2, 1))
    minimize(cost, first[1:-1].ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": 40})
    for _, points in sorted(tried, key=lambda each: each[0]):
        if proof.is_motion_clear(points[:-1], points[1:], continuous="direct").all():
            return points
    return path
