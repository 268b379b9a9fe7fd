"""Robots."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _files, _native
from ._arrays import Dimensions, Flags, Floats
from ._results import Clearance, Motion
from ._scene import Scene
from ._shape import Shape, native_shape
from ._warnings import FileWarning, InputWarning, warn, with_keywords

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The kinds of item, as the native part numbers them.
_LINK, _ATTACHMENT, _BODY = range(3)

Turn = Literal["short", "direct"]


@dataclass(frozen=True, eq=False)
class Attached:
    """A tool or a payload, at a pose in the frame of the link with this name. A closed mesh is filled."""

    link: str
    shape: Shape
    pose: ArrayLike | None = None


class Surroundings(TypedDict, total=False):
    """What a robot is checked against; see ``Robot``."""

    scene: Scene | None
    base: ArrayLike | None
    itself: bool
    environment: int | None
    attached: Iterable[Attached]
    excuse: Iterable[tuple[str | Attached, str | int | Attached]]


class Robot:
    """A robot's joints and collision shapes, from ``Robot.load``.

    A pose has a position for each of ``joints``, in that order. Queries take these keywords:

    - ``scene``: the obstacles.
    - ``environment``: the robot meets its bodies, beside the shared ones.
    - ``base``: where the root link is.
    - ``itself``: ``False`` leaves out the pairs of the robot's own links.
    - ``attached``: tools and payloads.
    - ``excuse``: pairs to leave out. The first of each is a link's name or one of ``attached``. The second is one of
      those too, or a body's name or index.

    A path also takes ``continuous``, for a continuous joint that steps by more than half a turn: ``"short"`` as planners
    take it, or ``"direct"`` through the numbers between. Without it, such a step gets a warning.
    """

    __slots__ = ("_native",)

    def __init__(self, native: _native.Robot) -> None:
        if not isinstance(native, _native.Robot):
            raise TypeError("read a robot with Robot.load")
        self._native = native

    @classmethod
    def load(
        cls,
        path: _files.PathLike,
        srdf: _files.PathLike | None = None,
        *,
        package_paths: Iterable[_files.PathLike] = (),
        enable: Iterable[tuple[str, str]] = (),
        disable: Iterable[tuple[str, str]] = (),
        max_vertices: int | None = None,
        flash: int | None = None,
        tolerance: float | None = None,
        exact: bool = False,
        visuals: bool = False,
        mobile_base: bool = False,
    ) -> Robot:
        """Reads a URDF and fits its meshes, or opens a model file. The options are those of ``standoff robot bake``."""
        folders = [package_paths] if isinstance(package_paths, str | os.PathLike) else package_paths
        fitting = {
            "srdf": None if srdf is None else _files.existing(srdf),
            "package_paths": [_files.existing(folder) for folder in folders],
            "enable": [tuple(pair) for pair in enable],
            "disable": [tuple(pair) for pair in disable],
            "max_vertices": None
            if max_vertices is None
            else _arrays.whole_number("max_vertices", max_vertices, 1, 2**31),
            "flash": None if flash is None else _arrays.whole_number("flash", flash, 1, 2**31),
            "tolerance": tolerance,
            "exact": bool(exact),
            "visuals": bool(visuals),
            "mobile_base": bool(mobile_base),
        }
        found = _files.existing(path)
        if found.suffix.lower() == ".standoff" and any(
            value for key, value in fitting.items() if key != "package_paths"
        ):
            raise ValueError("a model file's shapes and pairs are fixed: to change them, give the URDF")
        if sum([flash is not None, tolerance is not None, bool(exact)]) > 1:
            raise ValueError("give only one of flash, tolerance and exact")
        try:
            native, messages = _native.Robot.load(found, fitting)
        except ValueError as error:
            raise ValueError(with_keywords(str(error))) from None
        warn(messages, FileWarning)
        return cls(native)

    def bake(self, path: _files.PathLike) -> None:
        """Writes a ``.standoff`` model file, or Rust (``.rs``) or C (``.h``) that embeds it."""
        _files.write_model(self._native.bake(), path)

    def __repr__(self) -> str:
        return f"Robot({len(self.joints)} joints, {len(self.links)} links)"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_model, (self._native.bake(),)

    @property
    def joints(self) -> list[str]:
        """The names of the joints that take a position. Fixed and mimic joints take none."""
        return [name for name, _, _ in self._native.joints()]

    @property
    def limits(self) -> Floats:
        """Each joint's lower and upper limit, which queries do not enforce."""
        return np.array([limits for _, *limits in self._native.joints()], np.float32).reshape(-1, 2)

    @property
    def links(self) -> list[str]:
        """The names of the links."""
        return self._native.links()

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The pairs of links that are checked."""
        links = self.links
        return [(links[a], links[b]) for a, b in self._native.pairs()]

    def clearance(
        self, joints: ArrayLike, *, fields: Collection[str] | None = None, **around: Unpack[Surroundings]
    ) -> Clearance:
        """The nearest pair in each pose. Its ``lower`` is the proven clearance."""
        rows = self._poses("joints", joints)
        found, count = Clearance(rows.leading, fields), math.prod(rows.leading)
        outputs, (items,) = found._outputs(), found._flat("items")
        warn(self._native.clearance(rows.flat(), count, self._around(**around), outputs, items), InputWarning)
        return found

    def is_clear(self, joints: ArrayLike, margin: float = 0.0, **around: Unpack[Surroundings]) -> Flags:
        """Whether every pair is proven more than ``margin`` apart in each pose. It is far quicker than ``clearance``."""
        rows = self._poses("joints", joints)
        clear = np.empty(rows.leading, np.bool_)
        warn(self._native.poses_clear(rows.flat(), margin, self._around(**around), clear.reshape(-1)), InputWarning)
        return clear

    def is_motion_clear(
        self,
        start: ArrayLike,
        end: ArrayLike,
        margin: float = 0.0,
        *,
        continuous: Turn | None = None,
        **around: Unpack[Surroundings],
    ) -> Flags:
        """Whether each straight path in joint space is proven to keep ``margin`` throughout. It is not sampled."""
        leading, ends = self._paths(start, end)
        clear = np.empty(leading, np.bool_)
        paths = ends[0], ends[1], continuous
        warn(self._native.motions_clear(paths, margin, self._around(**around), clear.reshape(-1)), InputWarning)
        return clear

    def clear_until(
        self,
        start: ArrayLike,
        end: ArrayLike,
        margin: float = 0.0,
        *,
        continuous: Turn | None = None,
        **around: Unpack[Surroundings],
    ) -> Floats:
        """The ``clear_until`` of ``check_motion``. A share of 1 is not "clear": the path may be backing out."""
        return self.check_motion(start, end, margin, continuous=continuous, **around).clear_until

    def check_motion(
        self,
        start: ArrayLike,
        end: ArrayLike,
        margin: float = 0.0,
        *,
        continuous: Turn | None = None,
        **around: Unpack[Surroundings],
    ) -> Motion:
        """Each straight path's ``status``, and the share of it that the robot may move along."""
        leading, ends = self._paths(start, end)
        found, statuses = Motion(leading), np.empty(math.prod(leading), np.uint8)
        paths, shares = (ends[0], ends[1], continuous), found.clear_until.reshape(-1)
        warn(self._native.check_motions(paths, margin, self._around(**around), shares, statuses), InputWarning)
        found.status[...] = Motion._STATUSES[statuses].reshape(leading)
        return found

    def link_pose(self, joints: ArrayLike, link: str, *, base: ArrayLike | None = None) -> Floats:
        """Where a link is in each pose, as seven numbers."""
        rows = self._poses("joints", joints)
        poses = np.empty((*rows.leading, 7), np.float32)
        self._native.link_pose(rows.flat(), self._link("link", link), _arrays.one_pose("base", base), poses.reshape(-1))
        return poses

    def scene(self, joints: ArrayLike) -> Scene:
        """The links' shapes in one pose, as a named body for each whose pose is the ``link_pose``."""
        return Scene._of(self._native.posed(self._poses("joints", joints).flat()))

    def _poses(self, name: str, value: ArrayLike) -> _arrays.Rows:
        return _arrays.vectors(name, value, len(self.joints))

    def _paths(self, start: ArrayLike, end: ArrayLike) -> tuple[Dimensions, list[Floats]]:
        ends = self._poses("start", start), self._poses("end", end)
        leading = _arrays.broadcast(*ends)
        return leading, [rows.flat(leading, repeat=True) for rows in ends]

    def _link(self, argument: str, name: str) -> int:
        if name not in self.links:
            raise ValueError(f"{argument}: there is no link {name!r}")
        return self.links.index(name)

    def _around(
        self,
        scene: Scene | None = None,
        base: ArrayLike | None = None,
        itself: bool = True,
        environment: int | None = None,
        attached: Iterable[Attached] = (),
        excuse: Iterable[tuple[str | Attached, str | int | Attached]] = (),
    ) -> dict[str, Any]:
        if not isinstance(scene, Scene | None):
            raise TypeError(f"scene: expected a Scene, and got {type(scene).__name__}")
        # A generator can be read only once.
        attached = list(attached)
        if not all(isinstance(held, Attached) for held in attached):
            raise TypeError("attached: expected a sequence of Attached")

        def own(item: str | Attached) -> tuple[int, int]:
            if isinstance(item, Attached) and item not in attached:
                raise ValueError("excuse: it names an attachment that is not in attached")
            return (
                (_ATTACHMENT, attached.index(item))
                if isinstance(item, Attached)
                else (_LINK, self._link("excuse", item))
            )

        def others(item: str | int | Attached) -> list[tuple[int, int]]:
            if not isinstance(item, str | Attached):
                return [(_BODY, _arrays.whole_number("excuse", item, 0, 2**31))]
            bodies = [(_BODY, index) for index, name in enumerate([] if scene is None else scene.names) if name == item]
            if bodies and item in self.links:
                raise ValueError(f"excuse: {item!r} is both a link and a body: give the body's index")
            return bodies or [own(item)]

        return {
            "scene": None if scene is None else scene._native,
            "base": _arrays.one_pose("base", base),
            "itself": bool(itself),
            "environment": np.array(
                [-1 if environment is None else _arrays.whole_number("environment", environment, -1, 2**31)], np.int64
            ),
            "attached": [
                (
                    self._link("attached", held.link),
                    native_shape("attached", held.shape),
                    _arrays.one_pose("attached", held.pose),
                )
                for held in attached
            ],
            "excused": [(own(first), second) for first, other in excuse for second in others(other)],
        }


def _from_model(model: bytes) -> Robot:
    return Robot(_native.Robot.from_model(model))
