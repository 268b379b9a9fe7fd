"""Scenes."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _files, _native, _pictures, _poses
from ._arrays import Dimensions, Flags, Floats, Indices, PoseLike
from ._results import Contacts, Surfaces
from ._sensor import Sensor, native_sensor
from ._shape import Shape, native_shape
from ._warnings import FileWarning, warn

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._fleet import Fleet
    from ._robot import Robot

Backend = Literal["simd", "scalar", "gpu"]
# By their indices or their names.
Bodies = ArrayLike | str | Sequence[str | int]


class Scene:
    """Bodies that can be added, moved and removed. ``Scene(vertices, faces)`` starts with one mesh.

    A body is known by its index or its name. A removed body's index may be given to a later one. Threads can share a scene: a
    query sees it as it was when the query began.

    Every query takes a ``mask``, and sees the bodies whose ``layers`` share a bit with it, or all if it is zero. It
    sees the shared bodies and those of its ``environment``, which broadcasts; -1 is none. ``fields`` names the fields of a
    result to work out, which is all of them by default. ``out`` is an earlier result to fill again.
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
        point = _arrays.one_point("origin", origin)
        native, messages = _native.Scene.load(_files.existing(path), bool(split), bool(solid), point)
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
        pose: PoseLike | None = None,
        *,
        name: str | None = None,
        layers: int = 1,
        environment: ArrayLike | None = None,
        scalar_first: bool = False,
    ) -> Indices:
        """Adds a body at each pose, and returns their indices. Only queries in its ``environment`` see a body that has one."""
        poses, environments = _arrays.poses("pose", pose, scalar_first), _arrays.indices("environment", environment)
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

    def add_robot(self, robot: Robot, environments: ArrayLike, *, layers: int = 1) -> Fleet:
        """Adds a robot's links to each of many environments, such as ``range(1024)``."""
        from ._fleet import Fleet

        return Fleet(self, robot, environments, layers)

    def remove(self, bodies: Bodies) -> None:
        """Removes one body or many."""
        self._native.remove(self._indices("bodies", bodies).flat())

    def set_poses(self, bodies: Bodies, poses: PoseLike, *, scalar_first: bool = False) -> None:
        """Moves one body or many."""
        indices, rows = self._indices("bodies", bodies), _arrays.poses("poses", poses, scalar_first)
        if _arrays.broadcast(indices, rows) != indices.leading:
            raise ValueError(f"poses: {rows.leading} is more than one for each of bodies {indices.leading}")
        self._native.set_poses(indices.flat(), rows.flat(indices.leading))

    def poses(self, bodies: Bodies, *, scalar_first: bool = False) -> Floats:
        """Where bodies are, as seven numbers each."""
        indices = self._indices("bodies", bodies)
        poses = self._native.poses(indices.flat()).reshape(*indices.leading, 7)
        return _poses.to_scalar_first(poses) if scalar_first else poses

    def shape(self, body: int | str) -> Shape:
        """A body's shape."""
        index = self.index(body) if isinstance(body, str) else _arrays.whole_number("body", body, 0, 2**31)
        return Shape(self._native.shape(index))

    def set_shape(self, bodies: Bodies, shape: Shape) -> None:
        """Gives one body or many a new shape."""
        self._native.set_shape(self._indices("bodies", bodies).flat(), native_shape("shape", shape))

    def index(self, name: str) -> int:
        """The index of the one body that has this name."""
        found = self._native.named(name)
        if len(found) != 1:
            raise ValueError(f"{len(found)} bodies are called {name!r}" if found else f"there is no body {name!r}")
        return found[0]

    def _indices(self, argument: str, bodies: Any) -> _arrays.Rows:
        """A name by itself stands for all the bodies that have it."""
        if isinstance(bodies, str):
            bodies = found if len(found := self._native.named(bodies)) > 1 else self.index(bodies)
        elif isinstance(bodies, np.ndarray) and bodies.dtype.kind in "UO":
            return self._indices(argument, bodies.tolist())
        elif isinstance(bodies, list | tuple) and any(isinstance(body, str) for body in bodies):
            bodies = [self.index(body) if isinstance(body, str) else body for body in bodies]
        return _arrays.indices(argument, bodies)

    def draw(
        self,
        path: _files.PathLike | None = None,
        *,
        mark: Bodies = (),
        environment: int | None = None,
        mask: int = 0,
        **view: Unpack[_pictures.View],
    ) -> _pictures.Png | None:
        """Writes a picture (``.png``) or glTF (``.glb``, ``.gltf``). With no path, it gives the bytes of the PNG.

        The bodies of ``mark`` are red. A picture has a ``size`` in pixels, and takes in everything unless it is seen from
        ``at`` and towards ``look_at``. ``up`` is ``"z"`` or ``"y"``; glTF has Y up, so its root node turns the former.
        """
        marked = self._indices("mark", mark).flat()
        self._native.poses(marked)
        scenes = [(self._native, marked.tolist(), _arrays.mask_bits("mask", mask))]
        return _pictures.draw(scenes, _arrays.indices("environment", environment), path, **view)

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        reach: ArrayLike = np.inf,
        *,
        near: ArrayLike = 0.0,
        environment: ArrayLike | None = None,
        mask: int = 0,
        fields: Collection[str] | None = None,
        backend: Backend = "simd",
        out: Surfaces | None = None,
    ) -> Surfaces:
        """The closest hit of each ray. A direction may have any length, and distances are not in units of it.

        Rays in an ``environment`` take the scalar path on all threads, whatever the back end.
        """
        own, mask = _arrays.indices("environment", environment), _arrays.mask_bits("mask", mask)
        leading, rays = _rays(origins, directions, near, reach, own)
        hits = Surfaces._into(out, leading, fields)
        if environment is None:
            _native.cast(self._native, rays, math.prod(leading), mask, backend, hits._outputs())
        else:
            _native.cast_in(self._native, rays, math.prod(leading), (mask, own.flat(leading)), hits._outputs())
        return hits

    def any_hit(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        reach: ArrayLike = np.inf,
        *,
        near: ArrayLike = 0.0,
        environment: ArrayLike | None = None,
        mask: int = 0,
        backend: Backend = "simd",
        out: Flags | None = None,
    ) -> Flags:
        """Whether each ray hits anything, which is quicker to find."""
        if environment is not None:
            hits = self.cast(
                origins, directions, reach, near=near, environment=environment, mask=mask, fields=["distance"]
            )
            return _arrays.filled(out, hits.hit)
        leading, rays = _rays(origins, directions, near, reach)
        blocked = _arrays.output(out, leading, np.bool_)
        _native.any_hit(self._native, rays, _arrays.mask_bits("mask", mask), backend, blocked.reshape(-1))
        return blocked

    def scan(
        self,
        sensor: Sensor,
        poses: PoseLike | None = None,
        *,
        end_poses: PoseLike | None = None,
        ignore: Bodies | None = None,
        environment: ArrayLike | None = None,
        mask: int = 0,
        backend: Backend = "simd",
        out: Floats | None = None,
    ) -> Floats:
        """A picture of ranges for each pose, with infinity for a miss.

        With ``end_poses`` the sensor moves during its sweep. Each view can ``ignore`` one body, and sees the bodies of
        its ``environment`` as well as the shared ones; -1 is none.
        """
        ranges = None if out is None else Surfaces((), ["distance"])
        if ranges is not None and out is not None:
            ranges.distance = out
        fields = ["distance"] if out is None else None
        return self._scan(
            sensor, (poses, end_poses, ignore, environment), mask, backend, (ranges, fields), True
        ).distance

    def scan_hits(
        self,
        sensor: Sensor,
        poses: PoseLike | None = None,
        *,
        end_poses: PoseLike | None = None,
        ignore: Bodies | None = None,
        environment: ArrayLike | None = None,
        mask: int = 0,
        fields: Collection[str] | None = None,
        backend: Backend = "simd",
        out: Surfaces | None = None,
    ) -> Surfaces:
        """Like ``scan``, with each pixel's body, triangle, point and normal. A distance here is never a depth."""
        return self._scan(sensor, (poses, end_poses, ignore, environment), mask, backend, (out, fields), False)

    def _scan(
        self,
        sensor: Sensor,
        views: tuple[Any, ...],
        mask: int,
        backend: Backend,
        wanted: tuple[Surfaces | None, Collection[str] | None],
        as_ranges: bool,
    ) -> Surfaces:
        native = native_sensor("sensor", sensor)
        starts, ends = _arrays.poses("poses", views[0]), _arrays.poses("end_poses", views[1])
        others = self._indices("ignore", views[2]), _arrays.indices("environment", views[3])
        leading = _arrays.broadcast(starts, ends, *others)
        moves = np.empty(0, np.float32) if views[1] is None else ends.flat(leading)
        flat = (starts.flat(leading), moves, *(rows.flat(leading) for rows in others))
        hits, mask = Surfaces._into(wanted[0], (*leading, *sensor.shape), wanted[1]), _arrays.mask_bits("mask", mask)
        _native.scan(self._native, native, flat, math.prod(leading), mask, backend, as_ranges, hits._outputs())
        return hits

    def closest(
        self,
        points: ArrayLike,
        *,
        environment: ArrayLike | None = None,
        mask: int = 0,
        winding: bool = False,
        fields: Collection[str] | None = None,
        out: Surfaces | None = None,
    ) -> Surfaces:
        """The nearest point of any body's surface.

        With ``winding``, a shared mesh that is not solid gets an inside too, by its winding number. That is not a proof.
        """
        rows, own = _arrays.places("points", points), _arrays.indices("environment", environment)
        leading, mask = _arrays.broadcast(rows, own), _arrays.mask_bits("mask", mask)
        near, flat = Surfaces._into(out, leading, fields), rows.flat(leading, repeat=True)
        if environment is None:
            _native.closest(self._native, flat, mask, bool(winding), near._outputs())
            return near
        shared, private = self.closest(flat.reshape(*leading, 3), mask=mask, winding=winding), Surfaces(leading)
        _native.closest_in(self._native, flat, (mask, own.flat(leading)), private._outputs())
        is_nearer = np.asarray(private.distance < shared.distance)
        for name, array in near._shown().items():
            array[...] = getattr(shared, name)
            array[is_nearer] = getattr(private, name)[is_nearer]
        return near

    def contains(
        self,
        points: ArrayLike,
        *,
        environment: ArrayLike | None = None,
        mask: int = 0,
        winding: bool = False,
        out: Flags | None = None,
    ) -> Flags:
        """Whether each point is inside a body; ``winding`` is as in ``closest``."""
        if environment is not None:
            near = self.closest(points, environment=environment, mask=mask, winding=winding, fields=["distance"])
            return _arrays.filled(out, near.distance < 0)
        rows = _arrays.places("points", points)
        inside = _arrays.output(out, rows.leading, np.bool_)
        _native.contains(self._native, rows.flat(), _arrays.mask_bits("mask", mask), bool(winding), inside.reshape(-1))
        return inside

    def pairs(
        self, margin: float = 0.0, *, environment: int | None = None, mask: int = 0, backend: Backend = "simd"
    ) -> Indices:
        """The pairs of bodies that share a layer and whose boxes are within ``margin``, two indices in each row.

        Bodies of two environments never pair. Without an ``environment``, it gives the pairs of them all.
        """
        return self._native.pairs(margin, _filter(mask, environment), backend).reshape(-1, 2)

    def contacts(
        self, margin: float = 0.0, *, environment: int | None = None, mask: int = 0, backend: Backend = "simd"
    ) -> Contacts:
        """Those of ``pairs`` whose shapes are not proven more than ``margin`` apart."""
        bodies, numbers = self._native.contacts(margin, _filter(mask, environment), backend)
        found = Contacts((0,))
        found.bodies = bodies.reshape(-1, 2)
        found._take(numbers)
        return found


def native_scene(name: str, scene: Scene) -> _native.Scene:
    if not isinstance(scene, Scene):
        raise TypeError(f"{name}: expected a Scene, and got {type(scene).__name__}")
    return scene._native


def _filter(mask: int, environment: int | None) -> tuple[int, NDArray[np.int64]]:
    own = -1 if environment is None else _arrays.whole_number("environment", environment, -1, 2**31)
    return _arrays.mask_bits("mask", mask), np.array([own], np.int64)


def _rays(
    origins: ArrayLike, directions: ArrayLike, near: ArrayLike, reach: ArrayLike, *others: _arrays.Rows
) -> tuple[Dimensions, tuple[Floats, ...]]:
    parts = (
        _arrays.places("origins", origins),
        _arrays.vectors("directions", directions),
        _arrays.numbers("near", near),
        _arrays.numbers("reach", reach),
    )
    leading = _arrays.broadcast(*parts, *others)
    return leading, tuple(rows.flat(leading) for rows in parts)


def _from_model(model: bytes, removed: list[int]) -> Scene:
    scene = Scene._of(_native.Scene.from_model(model))
    scene.remove(removed)
    return scene
