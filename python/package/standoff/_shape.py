"""Shapes."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Flags, Floats, Indices, PoseLike
from ._results import Separation


class Shape:
    """A shape, made by one of the class's own functions. It never changes, and bodies can share it.

    Round solids stand along their own Y axis, around their own origin.
    """

    __slots__ = ("_native",)

    def __init__(self, native: _native.Shape) -> None:
        if not isinstance(native, _native.Shape):
            raise TypeError("make a shape with Shape.sphere, Shape.mesh or their like")
        self._native = native

    @classmethod
    def _solid(cls, kind: str, size: ArrayLike) -> Shape:
        return cls(_native.Shape.solid(kind, _arrays.vectors(f"the {kind}'s size", size).flat().tolist()))

    @classmethod
    def sphere(cls, radius: float) -> Shape:
        """A ball."""
        return cls._solid("sphere", [radius, 0, 0])

    @classmethod
    def box(cls, half_extents: ArrayLike) -> Shape:
        """A box, from half the length of each side."""
        return cls._solid("box", half_extents)

    @classmethod
    def capsule(cls, radius: float, half_height: float) -> Shape:
        """Everything within ``radius`` of a segment."""
        return cls._solid("capsule", [radius, half_height, 0])

    @classmethod
    def cylinder(cls, radius: float, half_height: float) -> Shape:
        """A cylinder."""
        return cls._solid("cylinder", [radius, half_height, 0])

    @classmethod
    def cone(cls, radius: float, half_height: float) -> Shape:
        """A cone with its apex at +Y."""
        return cls._solid("cone", [radius, half_height, 0])

    @classmethod
    def ellipsoid(cls, radii: ArrayLike) -> Shape:
        """An ellipsoid."""
        return cls._solid("ellipsoid", radii)

    @classmethod
    def wedge(cls, width: float, height: float, depth: float) -> Shape:
        """A prism like a roof, with its ridge at +Y and along Z."""
        return cls._solid("wedge", [width, height, depth])

    @classmethod
    def torus(cls, major_radius: float, minor_radius: float) -> Shape:
        """A ring. Rays and points see its hole, and other shapes do not."""
        return cls._solid("torus", [major_radius, minor_radius, 0])

    @classmethod
    def hull(cls, points: ArrayLike) -> Shape:
        """The convex hull of some points."""
        return cls(_native.Shape.hull(_arrays.places("points", points).flat()))

    @classmethod
    def cloud(cls, points: ArrayLike, radius: float) -> Shape:
        """A ball around each point."""
        return cls(_native.Shape.cloud(_arrays.places("points", points).flat(), radius))

    @classmethod
    def mesh(cls, vertices: ArrayLike, faces: ArrayLike, *, solid: bool = False) -> Shape:
        """Triangles, as a trimesh's ``vertices`` and ``faces``. A closed mesh can be ``solid``: it then has an inside."""
        vertices, faces = _arrays.places("vertices", vertices).flat(), _arrays.triangles("faces", faces).flat()
        return cls(_native.Shape.mesh(vertices, faces, bool(solid)))

    @classmethod
    def compound(cls, shapes: Sequence[Shape], poses: PoseLike | None = None) -> Shape:
        """Several shapes as one, each at its pose. A compound among them gives its parts."""
        rows = _arrays.poses("poses", poses)
        leading = _arrays.broadcast(rows, _arrays.Rows("shapes", np.empty((len(shapes), 0))))
        if leading != (len(shapes),):
            raise ValueError(f"poses: expected one for each of {len(shapes)} shapes, and got {rows.leading}")
        return cls(_native.Shape.compound([native_shape("shapes", shape) for shape in shapes], rows.flat(leading)))

    @classmethod
    def height_field(cls, heights: ArrayLike, spacing: ArrayLike, *, holes: ArrayLike | None = None) -> Shape:
        """Ground that is solid below its heights. Rows run along +Y and columns along +X from the origin, and Z is up.

        ``spacing`` is one distance, or ``[dx, dy]``. ``holes`` has a flag for each cell, so one less each way.
        """
        grid = _grid(heights)
        cells = np.empty(0, np.bool_) if holes is None else np.ascontiguousarray(holes, np.bool_)
        if holes is not None and cells.shape != (expected := (grid.leading[0] - 1, grid.leading[1] - 1)):
            raise ValueError(f"holes: there are {expected} cells, and the shape is {cells.shape}")
        steps = _arrays.vectors("spacing", np.full(2, spacing) if np.ndim(spacing) == 0 else spacing, 2).flat().tolist()
        return cls(_native.Shape.height_field(grid.flat(), grid.leading[1], steps, cells.reshape(-1)))

    def with_heights(self, heights: ArrayLike, row: int = 0, column: int = 0) -> Shape:
        """A copy of a height field, with a patch that starts at a row and a column replaced."""
        start = [_arrays.whole_number("column", column, 0, 2**31), _arrays.whole_number("row", row, 0, 2**31)]
        grid = _grid(heights)
        return Shape(self._native.with_heights(start, grid.leading[1], grid.flat()))

    def with_vertices(self, vertices: ArrayLike) -> Shape:
        """A mesh's triangles over as many new vertices. It is far quicker than a new mesh."""
        return Shape(self._native.with_vertices(_arrays.places("vertices", vertices).flat()))

    def to_mesh(self) -> tuple[Floats, Indices]:
        """Vertices and faces to look at. Round solids are faceted, and the parts of a compound are not merged."""
        vertices, faces = self._native.triangles()
        return vertices.reshape(-1, 3), faces.reshape(-1, 3)

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner of a box around it."""
        return np.array(self._native.bounds(), np.float32)

    def __repr__(self) -> str:
        low, high = self.bounds.astype(float).round(4).tolist()
        return f"Shape({self._native.kind()} from {low} to {high})"

    def is_within(self, pose: PoseLike, other: Shape, other_pose: PoseLike, margin: float = 0.0) -> Flags:
        """Whether the two cannot be proven more than ``margin`` apart. It is quicker than ``separation``."""
        poses = _arrays.poses("pose", pose), _arrays.poses("other_pose", other_pose)
        leading = _arrays.broadcast(*poses)
        within = np.empty(leading, np.bool_)
        flat = tuple(rows.flat(leading) for rows in poses)
        self._native.is_within(flat, native_shape("other", other), margin, within.reshape(-1))
        return within[()]

    def scaled(self, factors: ArrayLike) -> Shape:
        """A mesh stretched by one factor, or one for each axis. It shares its data with this one."""
        each = np.full(3, factors) if np.ndim(factors) == 0 else factors
        return Shape(self._native.scaled(_arrays.vectors("factors", each).flat().tolist()))

    def separation(
        self, pose: PoseLike, other: Shape, other_pose: PoseLike, *, fields: Collection[str] | None = None
    ) -> Separation:
        """How far this shape at each ``pose`` is from ``other`` at each ``other_pose``."""
        poses = _arrays.poses("pose", pose), _arrays.poses("other_pose", other_pose)
        leading = _arrays.broadcast(*poses)
        found = Separation(leading, fields)
        own, others = (rows.flat(leading) for rows in poses)
        self._native.separation(own, native_shape("other", other), others, math.prod(leading), found._outputs())
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        scene = _native.Scene()
        scene.add(self._native, _arrays.one_pose("pose", None), 1, None, 1, _arrays.indices("", None).flat())
        return _from_model, (scene.bake(False)[0],)


def _grid(heights: ArrayLike) -> _arrays.Rows:
    grid = _arrays.numbers("heights", heights)
    if len(grid.leading) != 2:
        raise ValueError(f"heights: expected rows and columns, and the shape is {grid.leading}")
    return grid


def _from_model(model: bytes) -> Shape:
    return Shape(_native.Scene.from_model(model).shape(0))


def native_shape(name: str, shape: Shape) -> _native.Shape:
    if not isinstance(shape, Shape):
        raise TypeError(f"{name}: expected a Shape, and got {type(shape).__name__}")
    return shape._native
