"""Robots."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _files, _native, _pictures, _poses
from ._arrays import Flags, Floats, PoseLike
from ._checker import TOLERANCE, Checker, Joints, Turn
from ._results import Clearance, LeastClearance, Motion, NearPairs
from ._scene import Scene
from ._shape import Shape
from ._surroundings import Attached, Scope, Surroundings, link_index
from ._warnings import FileWarning, InputWarning, warn, with_keywords

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Robot:
    """A robot's joints and collision shapes, from ``Robot.load``.

    A pose has a position for each of ``joints``, in that order, or maps their names to positions. Queries take these
    keywords, and ``checker`` keeps them for a loop:

    - ``scene``: the obstacles, or a list of scenes. Another robot is ``other.scene(q)``.
    - ``base``: where the root link is: by default at the origin, or where an MJCF file puts it. It broadcasts with the poses.
    - ``environment``: the robot meets its bodies, beside the shared ones. It broadcasts too.
    - ``mask``: the robot meets only the bodies whose layers share a bit with it.
    - ``itself``: ``False`` leaves out the pairs of the robot's own links.
    - ``attached``: tools and payloads.
    - ``excuse``: pairs to leave out. An item is the name of a link, an attachment or a body, one of ``attached``, or a
      body's index.
    - ``margins``: ``Margins`` that differ from the query's.

    A path also takes ``continuous``, for a continuous joint that steps by more than half a turn: ``"short"`` as planners
    take it, or ``"direct"`` through the numbers between. Without it, such a step gets a warning.
    """

    __slots__ = ("_base", "_joints", "_links", "_native")

    def __init__(self, native: _native.Robot) -> None:
        if not isinstance(native, _native.Robot):
            raise TypeError("read a robot with Robot.load")
        self._base = tuple(native.base())
        self._native, self._joints, self._links = native, [name for name, _, _ in native.joints()], native.links()

    @classmethod
    def load(
        cls,
        path: _files.PathLike,
        srdf: _files.PathLike | None = None,
        *,
        joints: Iterable[str] | None = None,
        locked: Mapping[str, float] | None = None,
        package_paths: Iterable[_files.PathLike] = (),
        enable: Iterable[tuple[str, str]] = (),
        disable: Iterable[tuple[str, str]] = (),
        max_vertices: int | None = None,
        flash: int | None = None,
        tolerance: float | None = None,
        exact: bool = False,
        visuals: bool | Literal["only"] = False,
        mobile_base: bool = False,
    ) -> Robot:
        """Reads a URDF or an MJCF file and fits its meshes, or opens a model file. XML may also be given as text.

        ``joints`` is the order of a pose, and ``locked`` fixes others at their positions. A joint that is in neither is
        fixed at zero, with a warning. ``visuals="only"`` with ``exact`` gives the robot as cameras see it. The other options
        are those of ``standoff robot bake``.
        """
        folders = [package_paths] if isinstance(package_paths, str | os.PathLike) else package_paths
        fitting: dict[str, Any] = {
            "srdf": srdf,
            "package_paths": [_files.existing(folder) for folder in folders],
            "enable": [tuple(pair) for pair in enable],
            "disable": [tuple(pair) for pair in disable],
            "max_vertices": None
            if max_vertices is None
            else _arrays.whole_number("max_vertices", max_vertices, 1, 2**31),
            "flash": None if flash is None else _arrays.whole_number("flash", flash, 1, 2**31),
            "tolerance": tolerance,
            "exact": bool(exact),
            "visuals": bool(visuals) and visuals != "only",
            "only_visuals": visuals == "only",
            "mobile_base": bool(mobile_base),
        }
        text = str(path).lstrip("\ufeff").lstrip() if _is_xml(path) else None
        found = _files.existing(path) if text is None else Path()
        if found.suffix.lower() == ".standoff" and any(
            value for key, value in fitting.items() if key != "package_paths"
        ):
            raise ValueError("a model file's shapes and pairs are fixed: to change them, give the URDF")
        if sum([flash is not None, tolerance is not None, bool(exact)]) > 1:
            raise ValueError("give only one of flash, tolerance and exact")
        try:
            with _as_file(srdf) as fitting["srdf"]:
                native, messages = _native.Robot.load(found, text, fitting)
        except ValueError as error:
            raise ValueError(with_keywords(str(error))) from None
        warn(messages, FileWarning)
        robot = cls(native)
        return robot if joints is None and locked is None else robot._arranged(joints, dict(locked or {}))

    def _arranged(self, joints: Iterable[str] | None, locked: dict[str, float]) -> Robot:
        if isinstance(joints, str):
            raise TypeError("joints: expected a list of names")
        order = [name for name in self._joints if name not in locked] if joints is None else list(joints)
        rest = {
            name: min(max(0.0, low), high)
            for name, low, high in self._native.joints()
            if name not in order and name not in locked
        }
        arranged = Robot(self._native.arranged(order, [*locked.items(), *rest.items()]))
        if rest:
            warn([f"joints: the others are fixed as if by locked={rest}: give their true positions"], InputWarning)
        return arranged

    def bake(self, path: _files.PathLike) -> None:
        """Writes a ``.standoff`` model file, or Rust (``.rs``) or C (``.h``) that embeds it."""
        _files.write_model(self._native.bake(), path)

    def __repr__(self) -> str:
        return f"Robot({len(self._joints)} joints, {len(self._links)} links)"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_model, (self._native.bake(),)

    @property
    def joints(self) -> list[str]:
        """The names of the joints that take a position. Fixed and mimic joints take none."""
        return list(self._joints)

    @property
    def limits(self) -> Floats:
        """Each joint's lower and upper limit, which queries do not enforce."""
        return np.array([limits for _, *limits in self._native.joints()], np.float32).reshape(-1, 2)

    @property
    def links(self) -> list[str]:
        """The names of the links."""
        return list(self._links)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The pairs of links that are checked."""
        links = self.links
        return [(links[a], links[b]) for a, b in self._native.pairs()]

    def checker(self, margin: float = 0.0, **around: Unpack[Surroundings]) -> Checker:
        """The robot with these keywords, prepared once for many queries. ``margin`` is their default."""
        return Checker(self, margin, **around)

    def clearance(
        self, joints: Joints, *, fields: Collection[str] | None = None, **around: Unpack[Surroundings]
    ) -> Clearance:
        """The nearest pair in each pose, and the gradient of its distance. Its ``lower`` is the proven clearance."""
        return self.checker(**around).clearance(joints, fields=fields)

    def near_pairs(self, joints: Joints, distance: float, **around: Unpack[Surroundings]) -> NearPairs:
        """Every pair that is not proven more than ``distance`` apart, with the gradient of each."""
        return self.checker(**around).near_pairs(joints, distance)

    def is_clear(self, joints: Joints, margin: float = 0.0, **around: Unpack[Surroundings]) -> Flags:
        """Whether every pair is proven more than ``margin`` apart in each pose. It is far quicker than ``clearance``."""
        return self.checker(margin, **around).is_clear(joints)

    def is_motion_clear(
        self,
        start: Joints,
        end: Joints,
        margin: float = 0.0,
        *,
        continuous: Turn | None = None,
        **around: Unpack[Surroundings],
    ) -> Flags:
        """Whether each straight path in joint space is proven to keep ``margin`` throughout. It is not sampled."""
        return self.checker(margin, **around).is_motion_clear(start, end, continuous=continuous)

    def clear_until(
        self,
        start: Joints,
        end: Joints,
        margin: float = 0.0,
        *,
        continuous: Turn | None = None,
        **around: Unpack[Surroundings],
    ) -> Floats:
        """The ``clear_until`` of ``check_motion``. A share of 1 is not "clear": the path may be backing out."""
        return self.checker(margin, **around).clear_until(start, end, continuous=continuous)

    def check_motion(
        self,
        start: Joints,
        end: Joints,
        margin: float = 0.0,
        *,
        continuous: Turn | None = None,
        **around: Unpack[Surroundings],
    ) -> Motion:
        """Each straight path's ``status``, the share of it that the robot may move along, and the ``pair`` at fault."""
        return self.checker(margin, **around).check_motion(start, end, continuous=continuous)

    def least_clearance(
        self,
        start: Joints,
        end: Joints,
        *,
        tolerance: float = TOLERANCE,
        continuous: Turn | None = None,
        **around: Unpack[Surroundings],
    ) -> LeastClearance:
        """The least clearance on each straight path, proven to ``tolerance``; where it is; and its gradient by both ends."""
        return self.checker(**around).least_clearance(start, end, tolerance=tolerance, continuous=continuous)

    def plan(
        self,
        start: Joints,
        goal: Joints,
        margin: float = 0.0,
        *,
        seed: int = 0,
        max_moves: int | None = None,
        **around: Unpack[Surroundings],
    ) -> Floats | None:
        """Waypoints from ``start`` to ``goal``, or to one of several, with each move proven clear; see ``Checker.plan``."""
        return self.checker(margin, **around).plan(start, goal, seed=seed, max_moves=max_moves)

    def draw(
        self,
        joints: Joints,
        path: _files.PathLike | None = None,
        margin: float = 0.0,
        *,
        size: tuple[int, int] = _pictures.SIZE,
        at: ArrayLike | None = None,
        look_at: ArrayLike | None = None,
        up: Literal["y", "z"] = "z",
        **around: Unpack[Surroundings],
    ) -> _pictures.Png | None:
        """Draws one pose in its scene, as ``Scene.draw`` does. If it is not clear, the pair at fault is red."""
        return self.checker(margin, **around).draw(joints, path, size=size, at=at, look_at=look_at, up=up)

    def link_pose(
        self, joints: Joints, link: str, *, base: PoseLike | None = None, scalar_first: bool = False
    ) -> Floats:
        """Where a link is in each pose, as seven numbers. ``scalar_first`` is for the base's quaternion too."""
        links = [link_index(self._links, "link", link)]
        return self._kinematics(joints, links, base, scalar_first, False)[0][..., 0, :]

    def link_poses(self, joints: Joints, *, base: PoseLike | None = None, scalar_first: bool = False) -> Floats:
        """``link_pose`` of each of ``links``, along the last axis but one."""
        return self._kinematics(joints, range(len(self._links)), base, scalar_first, False)[0]

    def kinematics(
        self, joints: Joints, link: str | None = None, *, base: PoseLike | None = None, scalar_first: bool = False
    ) -> tuple[Floats, Floats]:
        """The poses and the Jacobians of all ``links``, or of one.

        A Jacobian has six rows, and a column for each joint: the velocity of the link's origin and then its angular
        velocity, both in the world's axes. That is Pinocchio's ``LOCAL_WORLD_ALIGNED``.
        """
        if link is None:
            return self._kinematics(joints, range(len(self._links)), base, scalar_first, True)
        poses, jacobians = self._kinematics(joints, [link_index(self._links, "link", link)], base, scalar_first, True)
        return poses[..., 0, :], jacobians[..., 0, :, :]

    def shape(self, link: str) -> Shape:
        """A link's collision shapes as one, in the link's frame."""
        shape = self._shapes()[link_index(self._links, "link", link)]
        if shape is None:
            raise ValueError(f"link: {link!r} has no collision shape")
        return shape

    def scene(self, joints: Joints, *, base: PoseLike | None = None, attached: Iterable[Attached] = ()) -> Scene:
        """One pose as named bodies: each link that has a shape, at its ``link_pose``, and then each attachment."""
        scope, scene = Scope(self._links, attached=attached), Scene()
        poses = self.link_poses(
            self._pose("joints", joints), base=None if base is None else _arrays.one_pose("base", base)
        )
        shared = _arrays.indices("environment", None).flat()
        for name, shape, pose in zip(self._links, self._native.shapes(), poses, strict=True):
            if shape is not None:
                scene._native.add(shape, pose, 1, name, 1, shared)
        for name, (link, shape, pose) in zip(scope.own_names[len(poses) :], scope.attachments, strict=True):
            scene._native.add(shape.as_payload(), _poses.compose(poses[link], pose), 1, name, 1, shared)
        return scene

    def _shapes(self) -> list[Shape | None]:
        return [None if shape is None else Shape(shape) for shape in self._native.shapes()]

    def _kinematics(
        self, joints: Joints, links: Iterable[int], base: PoseLike | None, scalar_first: bool, wants_jacobians: bool
    ) -> tuple[Floats, Floats]:
        rows, links = self._poses("joints", joints), list(links)
        bases = _arrays.poses("base", self._base) if base is None else _arrays.poses("base", base, scalar_first)
        leading = _arrays.broadcast(rows, bases)
        poses = np.empty((*leading, len(links), 7), np.float32)
        jacobians = np.empty((*leading, len(links), 6, len(self._joints)) if wants_jacobians else 0, np.float32)
        flat = rows.flat(leading, repeat=True)
        self._native.link_poses(flat, bases.flat(leading), links, poses.reshape(-1), jacobians.reshape(-1))
        return _poses.to_scalar_first(poses) if scalar_first else poses, jacobians

    def _poses(self, name: str, value: Any) -> _arrays.Rows:
        if isinstance(value, list | tuple) and len(value) > 0 and isinstance(value[0], Mapping):
            value = [self._poses(name, each).values for each in value]
        elif isinstance(value, Mapping):
            value = self._in_order(name, value)
        return _arrays.vectors(name, value, len(self._joints))

    def _pose(self, name: str, value: Any) -> Floats:
        rows = self._poses(name, value)
        if rows.leading != ():
            raise ValueError(f"{name}: expected one pose, and got {rows.leading}")
        return rows.flat()

    def _in_order(self, name: str, positions: Mapping[str, ArrayLike]) -> NDArray[Any]:
        if missing := [joint for joint in self._joints if joint not in positions]:
            raise ValueError(f"{name}: there is no position for {missing}")
        # A log has the mimics too, which say nothing new.
        if others := sorted(positions.keys() - self._joints - set(self._native.mimics())):
            raise ValueError(f"{name}: {others} take no position: the joints that do are {self._joints}")
        columns = [_arrays.numbers(joint, positions[joint]) for joint in self._joints]
        leading = _arrays.broadcast(*columns)
        return np.concatenate(
            [np.empty((*leading, 0)), *(np.broadcast_to(rows.values, (*leading, 1)) for rows in columns)], -1
        )


def _is_xml(given: _files.PathLike) -> bool:
    return isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith("<")


@contextmanager
def _as_file(given: _files.PathLike | None) -> Iterator[Path | None]:
    """A file that is given by its path or by its text."""
    if given is None or not _is_xml(given):
        yield None if given is None else _files.existing(given)
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "given.srdf").write_text(str(given).lstrip("\ufeff").lstrip(), "utf-8")
        yield Path(folder, "given.srdf")


def _from_model(model: bytes) -> Robot:
    return Robot(_native.Robot.from_model(model))
