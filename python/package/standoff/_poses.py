"""Poses in other forms, and the few sums that the package does with them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from ._arrays import PoseLike

# A sensor looks along +X with +Z up. This is its pose in an optical frame, which looks along +Z with +Y down.
IN_OPTICAL_FRAME = np.array([0.0, 0.0, 0.0, 0.5, -0.5, 0.5, 0.5])


def from_scalar_first(poses: PoseLike) -> NDArray[Any]:
    """Poses ``[x, y, z, qw, qx, qy, qz]``, as MuJoCo and Isaac have them, in the order that standoff takes."""
    return _arrays.poses("poses", poses, scalar_first=True).values


def to_scalar_first(poses: PoseLike) -> NDArray[Any]:
    """Poses as ``[x, y, z, qw, qx, qy, qz]``."""
    return _arrays.poses("poses", poses).values[..., [0, 1, 2, 6, 3, 4, 5]]


def to_matrix(poses: PoseLike) -> NDArray[np.float64]:
    """Poses as 4 x 4 matrices."""
    rows = _arrays.poses("poses", poses).values
    matrices = np.zeros((*rows.shape[:-1], 4, 4))
    matrices[..., :3, :3] = rotate(_unit(rows)[..., None, :], np.eye(3)).swapaxes(-1, -2)
    matrices[..., :3, 3], matrices[..., 3, 3] = rows[..., :3], 1
    return matrices


def rotate(quaternions: NDArray[Any], vectors: NDArray[Any]) -> NDArray[Any]:
    across = 2 * np.cross(quaternions[..., :3], vectors)
    return np.asarray(vectors + quaternions[..., 3:] * across + np.cross(quaternions[..., :3], across))


def compose(outer: NDArray[Any], inner: NDArray[Any]) -> NDArray[Any]:
    """Where ``inner`` is, given in the frame of ``outer``."""
    a, b = _unit(outer), _unit(inner)
    vector = a[..., 3:] * b[..., :3] + b[..., 3:] * a[..., :3] + np.cross(a[..., :3], b[..., :3])
    scalar = a[..., 3:] * b[..., 3:] - (a[..., :3] * b[..., :3]).sum(axis=-1, keepdims=True)
    return np.concatenate([outer[..., :3] + rotate(a, inner[..., :3]), vector, scalar], axis=-1)


def level(poses: NDArray[Any]) -> NDArray[Any]:
    """The same places and headings, with no roll or pitch."""
    forward = rotate(_unit(poses), np.array([1.0, 0.0, 0.0]))
    half = np.arctan2(forward[..., 1:2], forward[..., :1]) / 2
    return np.concatenate([poses[..., :3], 0 * half, 0 * half, np.sin(half), np.cos(half)], axis=-1)


def _unit(poses: NDArray[Any]) -> NDArray[Any]:
    # A quaternion of no length becomes NaN, which the native part refuses.
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(poses[..., 3:] / np.linalg.norm(poses[..., 3:], axis=-1, keepdims=True))
