"""Turns what the user gives into the flat, contiguous arrays that the native part takes."""

import math
import operator
from dataclasses import dataclass
from typing import Any, Protocol, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._warnings import InputWarning, warn

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]
Dimensions = tuple[int, ...]

IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)

# A matrix that was printed with four digits is still a rotation.
_MOST_SKEW = 1e-3

# Rounding is warned of if it moves a place by a millimetre, and by more than this share of the places' spread.
_VISIBLE_DISTANCE = 1e-3
_UNAVOIDABLE_SHARE = 1e-6

# Nearer to zero than this, float32 rounds by less than that distance.
_FAR = 2.0**15


class Transform(Protocol):
    """SciPy's ``Rotation`` or ``RigidTransform``."""

    def as_matrix(self) -> Any: ...


PoseLike = ArrayLike | Transform


@dataclass(frozen=True)
class Rows:
    """An argument, with one row along its last axis."""

    name: str
    values: NDArray[Any]

    @property
    def leading(self) -> Dimensions:
        return self.values.shape[:-1]

    def flat(self, leading: Dimensions | None = None, *, repeat: bool = False) -> NDArray[Any]:
        """One row for each place of ``leading``. A single row stays single, unless it must be repeated."""
        values = self.values
        if leading is not None and (repeat or math.prod(self.leading) != 1):
            values = np.broadcast_to(values, (*leading, values.shape[-1]))
        # A number that is too large for float32 becomes infinite, and is refused with its row.
        with np.errstate(over="ignore"):
            return np.require(values, np.float32 if values.dtype.kind == "f" else np.int64, ["C", "A"]).reshape(-1)


def _array(name: str, value: ArrayLike, kinds: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if array.dtype.kind not in kinds and array.size > 0:
        wanted = "numbers" if "f" in kinds else "whole numbers"
        raise TypeError(f"{name}: expected {wanted}, and got {array.dtype}")
    return array


def _floats(name: str, value: ArrayLike) -> NDArray[Any]:
    array = _array(name, value, "fiu")
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def _with_width(name: str, array: NDArray[Any], width: int) -> Rows:
    if array.shape[-1:] != (width,):
        raise ValueError(f"{name}: the last axis must have length {width}, and the shape is {array.shape}")
    return Rows(name, array)


def vectors(name: str, value: ArrayLike, width: int = 3) -> Rows:
    return _with_width(name, _floats(name, value), width)


def one_point(name: str, value: ArrayLike) -> list[float]:
    point = vectors(name, value).values
    if point.ndim != 1 or not np.isfinite(point).all():
        raise ValueError(f"{name}: expected three finite numbers")
    return [float(part) for part in point]


def places(name: str, value: ArrayLike) -> Rows:
    """Points of the world."""
    rows = vectors(name, value)
    _warn_of_rounding(name, rows.values)
    return rows


def _warn_of_rounding(name: str, points: NDArray[Any]) -> None:
    if points.dtype.itemsize <= 4 or points.size == 0 or not _FAR < max(points.max(), -points.min()) < 1e38:
        return
    moved = np.abs(points - points.astype(np.float32)).max()
    if moved > max(_VISIBLE_DISTANCE, _UNAVOIDABLE_SHARE * np.ptp(points.reshape(-1, 3), axis=0).max()):
        advice = "subtract a point near them first, and give it to Scene.load as origin="
        warn([f"{name}: the coordinates are too large for float32, and rounding moves them: {advice}"], InputWarning)


def numbers(name: str, value: ArrayLike) -> Rows:
    return Rows(name, _floats(name, value)[..., None])


def indices(name: str, value: ArrayLike | None) -> Rows:
    """``None`` becomes -1."""
    return Rows(name, _array(name, -1 if value is None else value, "iu").astype(np.int64)[..., None])


def triangles(name: str, value: ArrayLike) -> Rows:
    return _with_width(name, _array(name, value, "iu").astype(np.int64, copy=False), 3)


def whole_number(name: str, value: SupportsIndex, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name}: expected a whole number, and got {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"{name}: {number} is not between {least} and {most}")
    return number


def mask_bits(name: str, value: SupportsIndex) -> int:
    return whole_number(name, value, 0, 2**32 - 1)


def poses(name: str, value: PoseLike | None, scalar_first: bool = False) -> Rows:
    """Seven numbers in each row. ``None`` is the origin."""
    if value is None:
        return Rows(name, np.array(IDENTITY))
    array = _floats(name, _without_transforms(value))
    if array.shape[-2:] == (3, 3) and array.size > 0 and _is_rotation(array).all():
        raise ValueError(
            f"{name}: this is a 3 x 3 rotation, or three positions that look like one: "
            "give a 4 x 4 matrix, or give each position a quaternion"
        )
    if scalar_first and array.shape[-1:] == (7,):
        array = array[..., [0, 1, 2, 4, 5, 6, 3]]
    if array.shape[-2:] == (4, 4):
        array = _from_matrices(name, array)
    elif array.shape[-1:] == (3,):
        array = np.concatenate([array, np.broadcast_to(IDENTITY[3:], (*array.shape[:-1], 4))], axis=-1)
    elif array.shape[-1:] != (7,):
        raise ValueError(f"{name}: a pose is 3 or 7 numbers or a 4 x 4 matrix, and the shape is {array.shape}")
    _warn_of_rounding(name, array[..., :3])
    return Rows(name, array)


def _without_transforms(value: Any) -> Any:
    """SciPy's transforms, or a list of them, as 4 x 4 matrices."""
    if isinstance(value, list | tuple) and len(value) > 0 and hasattr(value[0], "as_matrix"):
        return [_without_transforms(each) for each in value]
    if not hasattr(value, "as_matrix"):
        return value
    own = value.as_matrix()
    matrices = np.broadcast_to(np.eye(4), (*own.shape[:-2], 4, 4)).copy()
    matrices[..., : own.shape[-1], : own.shape[-1]] = own
    return matrices


def _is_rotation(turn: NDArray[Any]) -> Flags:
    with np.errstate(invalid="ignore", over="ignore"):
        skew = np.abs(turn @ turn.swapaxes(-1, -2) - np.eye(3)).max(axis=(-1, -2))
        return np.asarray((skew <= _MOST_SKEW) & (np.linalg.det(turn) > 0))


def output(out: NDArray[Any] | None, shape: Dimensions, kind: DTypeLike) -> NDArray[Any]:
    """The array to write a result into: the user's, if it suits."""
    if out is None:
        return np.empty(shape, kind)
    if not (isinstance(out, np.ndarray) and out.shape == shape and out.dtype == kind and out.flags.carray):
        raise ValueError(f"out: expected a writable {np.dtype(kind)} array of shape {shape}, in C order")
    return out


def filled(out: Flags | None, flags: Flags) -> Flags:
    place = output(out, flags.shape, np.bool_)
    place[...] = flags
    return place


def one_pose(name: str, value: PoseLike | None) -> Floats:
    rows = poses(name, value)
    if rows.leading != ():
        raise ValueError(f"{name}: expected one pose, and got {rows.leading}")
    return rows.flat()


def _from_matrices(name: str, matrices: NDArray[Any]) -> NDArray[np.float64]:
    turn = matrices[..., :3, :3].astype(np.float64)
    is_rigid = _is_rotation(turn) & (np.abs(matrices[..., 3, :] - (0, 0, 0, 1)).max(axis=-1) <= _MOST_SKEW)
    if not is_rigid.all():
        raise ValueError(f"{name}, row {np.argmin(is_rigid)}: the matrix is not a rotation and a translation")
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(turn, (-2, -1), (0, 1))
    # Each row is the quaternion times four times one of its own parts. The largest is the most exact.
    scaled = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    largest = np.einsum("ii...->i...", scaled).argmax(axis=0)
    quaternions = np.moveaxis(np.take_along_axis(scaled, largest[None, None], axis=0)[0], 0, -1)
    return np.concatenate([matrices[..., :3, 3], quaternions], axis=-1)


def broadcast(*arguments: Rows) -> Dimensions:
    try:
        return np.broadcast_shapes(*(rows.leading for rows in arguments))
    except ValueError:
        shapes = " and ".join(f"{rows.name} {rows.leading}" for rows in arguments if rows.leading)
        raise ValueError(f"the leading shapes of {shapes} do not broadcast") from None
