"""Scenes."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _files, _native
from ._arrays import Dimensions, Flags, Floats, Indices
from ._results import Contacts, Separation, Surfaces
from ._sensor import Sensor
from ._shape import Shape, native_shape
from ._warnings import FileWarning, warn

Backend = Literal["simd", "scalar", "gpu"]


class Scene:
    """Bodies that can be added, moved and removed. ``Scene(vertices, faces)`` starts with one mesh.

    A body is known by its index. A removed body's index may be given to a later one. Threads can share a scene: a
    query sees it as it was when the query began.

    Every query takes a ``mask``, and sees the bodies whose ``layers`` share a bit with it, or all if it is zero.
    ``fields`` names the fields of a result to work out, which is all of them by default.
    """

    __slots__ = ("_native",)

    def __init__(
        self, vertices: ArrayLike | None = None, faces: ArrayLike | None = None, *, solid: bool = False
    ) -> None:
        self._native = _native.Scene()
        if vertices is not None and faces is not None:
            self.add(Shape.mesh(vertices, faces, solid=solid))
        elif vertices is not None or faces is not None:
            raise TypeError("give both vertices and faces, or read a file with Scene.load")

    @classmethod
    def _of(cls, native: _native.Scene) -> Scene:
        scene = cls()
        scene._native = native
        return scene

    @classmethod
    def load(
        cls, path: _files.PathLike, *, split: bool = False, solid: bool = False, origin: ArrayLike = (0.0, 0.0, 0.0)
    ) -> Scene:
        """Reads a mesh, a scene file or a model file.

        With ``split``, each named node or object is a body of its own. With ``solid``, each closed mesh is filled.
        ``origin`` is subtracted before rounding to ``float32``, for map coordinates; queries and their answers are then
        measured from it.
        """
        point = _arrays.vectors("origin", origin).values
        if point.ndim != 1 or not np.isfinite(point).all():
            raise ValueError("origin: expected three finite numbers")
        native, messages = _native.Scene.load(_files.existing(path), bool(split), bool(solid), point.tolist())
        warn(messages, FileWarning)
        return cls._of(native)

    def bake(self, path: _files.PathLike) -> None:
        """Writes a ``.standoff`` model file, or Rust (``.rs``) or C (``.h``) that embeds it."""
        _files.write_model(self._native.bake(False)[0], path)

    def __len__(self) -> int:
        return self._native.count()

    def __repr__(self) -> str:
        return f"Scene({len(self)} bodies)"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_model, self._native.bake(True)

    @property
    def origin(self) -> NDArray[np.float64]:
        """The point of the world that coordinates are measured from. ``bake`` and pickling keep it."""
        return np.array(self._native.origin())

    @property
    def names(self) -> list[str | None]:
        """Each index's name, or ``None``."""
        return [name for _, name in self._native.names()]

    def add(
        self,
        shape: Shape,
        pose: ArrayLike | None = None,
        *,
        name: str | None = None,
        layers: int = 1,
        environment: ArrayLike | None = None,
    ) -> Indices:
        """Adds a body at each pose, and returns their indices. Only queries in its ``environment`` see a body that has one."""
        poses, environments = _arrays.poses("pose", pose), _arrays.indices("environment", environment)
        leading, layers = _arrays.broadcast(poses, environments), _arrays.mask_bits("layers", layers)
        added = self._native.add(
            native_shape("shape", shape),
            poses.flat(leading),
            math.prod(leading),
            name,
            layers,
            environments.flat(leading),
        )
        return np.array(added, np.int32).reshape(leading)[()]

    def remove(self, bodies: ArrayLike) -> None:
        """Removes one body or many."""
        self._native.remove(_arrays.indices("bodies", bodies).flat())

    def set_poses(self, bodies: ArrayLike, poses: ArrayLike) -> None:
        """Moves one body or many."""
        indices, rows = _arrays.indices("bodies", bodies), _arrays.poses("poses", poses)
        if _arrays.broadcast(indices, rows) != indices.leading:
            raise ValueError(f"poses: {rows.leading} is more than one for each of bodies {indices.leading}")
        self._native.set_poses(indices.flat(), rows.flat(indices.leading))

    def poses(self, bodies: ArrayLike) -> Floats:
        """Where bodies are, as seven numbers each."""
        indices = _arrays.indices("bodies", bodies)
        return self._native.poses(indices.flat()).reshape(*indices.leading, 7)

    def shape(self, body: int) -> Shape:
        """A body's shape."""
        return Shape(self._native.shape(_arrays.whole_number("body", body, 0, 2**31)))

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        reach: ArrayLike = np.inf,
        *,
        near: ArrayLike = 0.0,
        mask: int = 0,
        fields: Collection[str] | None = None,
        backend: Backend = "simd",
    ) -> Surfaces:
        """The closest hit of each ray. A direction may have any length, and distances are not in units of it."""
        leading, rays = _rays(origins, directions, near, reach)
        hits = Surfaces(leading, fields)
        _native.cast(self._native, rays, math.prod(leading), _arrays.mask_bits("mask", mask), backend, hits._outputs())
        return hits

    def any_hit(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        reach: ArrayLike = np.inf,
        *,
        near: ArrayLike = 0.0,
        mask: int = 0,
        backend: Backend = "simd",
    ) -> Flags:
        """Whether each ray hits anything, which is quicker to find."""
        leading, rays = _rays(origins, directions, near, reach)
        blocked = np.empty(leading, np.bool_)
        _native.any_hit(self._native, rays, _arrays.mask_bits("mask", mask), backend, blocked.reshape(-1))
        return blocked

    def scan(
        self,
        sensor: Sensor,
        poses: ArrayLike | None = None,
        *,
        end_poses: ArrayLike | None = None,
        ignore: ArrayLike | None = None,
        environment: ArrayLike | None = None,
        mask: int = 0,
        backend: Backend = "simd",
    ) -> Floats:
        """A picture of ranges for each pose, with infinity for a miss.

        With ``end_poses`` the sensor moves during its sweep. Each view can ``ignore`` one body, and sees the bodies of
        its ``environment`` as well as the shared ones; -1 is none.
        """
        return self._scan(sensor, (poses, end_poses, ignore, environment), mask, backend, ["distance"], True).distance

    def scan_hits(
        self,
        sensor: Sensor,
        poses: ArrayLike | None = None,
        *,
        end_poses: ArrayLike | None = None,
        ignore: ArrayLike | None = None,
        environment: ArrayLike | None = None,
        mask: int = 0,
        fields: Collection[str] | None = None,
        backend: Backend = "simd",
    ) -> Surfaces:
        """Like ``scan``, with each pixel's body, triangle, point and normal. A distance here is never a depth."""
        return self._scan(sensor, (poses, end_poses, ignore, environment), mask, backend, fields, False)

    def _scan(
        self,
        sensor: Sensor,
        views: tuple[ArrayLike | None, ...],
        mask: int,
        backend: Backend,
        fields: Collection[str] | None,
        as_ranges: bool,
    ) -> Surfaces:
        if not isinstance(sensor, Sensor):
            raise TypeError(f"sensor: expected a Sensor, and got {type(sensor).__name__}")
        starts, ends = _arrays.poses("poses", views[0]), _arrays.poses("end_poses", views[1])
        others = _arrays.indices("ignore", views[2]), _arrays.indices("environment", views[3])
        leading = _arrays.broadcast(starts, ends, *others)
        moves = np.empty(0, np.float32) if views[1] is None else ends.flat(leading)
        flat = (starts.flat(leading), moves, *(rows.flat(leading) for rows in others))
        hits, mask = Surfaces((*leading, *sensor.shape), fields), _arrays.mask_bits("mask", mask)
        _native.scan(self._native, sensor._native, flat, math.prod(leading), mask, backend, as_ranges, hits._outputs())
        return hits

    def closest(
        self, points: ArrayLike, *, mask: int = 0, winding: bool = False, fields: Collection[str] | None = None
    ) -> Surfaces:
        """The nearest point of any body's surface.

        With ``winding``, a mesh that is not solid gets an inside too, by its winding number. That is not a proof.
        """
        rows = _arrays.places("points", points)
        near = Surfaces(rows.leading, fields)
        _native.closest(self._native, rows.flat(), _arrays.mask_bits("mask", mask), bool(winding), near._outputs())
        return near

    def contains(self, points: ArrayLike, *, mask: int = 0, winding: bool = False) -> Flags:
        """Whether each point is inside a body; ``winding`` is as in ``closest``."""
        rows = _arrays.places("points", points)
        inside = np.empty(rows.leading, np.bool_)
        _native.contains(self._native, rows.flat(), _arrays.mask_bits("mask", mask), bool(winding), inside.reshape(-1))
        return inside

    def pairs(self, margin: float = 0.0, *, backend: Backend = "simd") -> Indices:
        """The pairs of bodies that share a layer and whose boxes are within ``margin``, two indices in each row.

        Bodies of two environments never pair.
        """
        return self._native.pairs(margin, backend).reshape(-1, 2)

    def contacts(self, margin: float = 0.0, *, backend: Backend = "simd") -> Contacts:
        """Those of ``pairs`` whose shapes are not proven more than ``margin`` apart."""
        bodies, numbers = self._native.contacts(margin, backend)
        found, rows = Contacts((0,)), numbers.reshape(-1, 4, 3)
        found.bodies = bodies.reshape(-1, 2)
        vars(found).update(zip(Separation._FIELDS, [*rows[:, 0].T, *rows[:, 1:].swapaxes(0, 1)], strict=True))
        return found


def _rays(
    origins: ArrayLike, directions: ArrayLike, near: ArrayLike, reach: ArrayLike
) -> tuple[Dimensions, tuple[Floats, ...]]:
    parts = (
        _arrays.places("origins", origins),
        _arrays.vectors("directions", directions),
        _arrays.numbers("near", near),
        _arrays.numbers("reach", reach),
    )
    leading = _arrays.broadcast(*parts)
    return leading, tuple(rows.flat(leading) for rows in parts)


def _from_model(model: bytes, removed: list[int]) -> Scene:
    scene = Scene._of(_native.Scene.from_model(model))
    scene.remove(removed)
    return scene
