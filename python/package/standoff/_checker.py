"""A robot in its surroundings."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _files, _native, _pictures
from ._arrays import Dimensions, Flags, Floats, PoseLike, Rows
from ._results import Clearance, LeastClearance, Motion, Name, NearPairs, _OfPairs, pair_names
from ._surroundings import Scope, Surroundings
from ._warnings import InputWarning, warn

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._robot import Robot

Turn = Literal["short", "direct"]
# Positions in the order of the robot's joints, or by their names, or a list of such mappings.
Joints = ArrayLike | Mapping[str, ArrayLike] | Sequence[Mapping[str, ArrayLike]]
Found = TypeVar("Found", bound=_OfPairs)

# Half a millimetre, for a robot in metres.
TOLERANCE = 5e-4

_ANSWERS: tuple[Any, Any] = (np.False_, np.True_)


class Checker:
    """A robot with its scene, its attachments and its margins, kept from call to call; from ``Robot.checker``.

    It has the queries of ``Robot``. It sees its scene as that is at each call, so move bodies or change their shapes as
    you like. Its excuses and margins stay with the bodies that they named when it was made.
    """

    __slots__ = ("_around", "_is_in_one_place", "_margin", "_native", "_robot", "_scope")

    def __init__(self, robot: Robot, margin: float = 0.0, **around: Unpack[Surroundings]) -> None:
        around["excuse"], around["attached"] = list(around.get("excuse", ())), list(around.get("attached", ()))
        if around.get("base") is None:
            around["base"] = robot._base
        self._robot, self._margin, self._around = robot, margin, around
        self._scope = Scope(robot._links, **around)
        self._is_in_one_place = self._scope.base.leading == self._scope.environment.leading == ()
        self._native, messages = _native.Checker.of(robot._native, self._scope.given)
        warn(messages, InputWarning)

    def __repr__(self) -> str:
        return f"Checker({self._robot!r}, margin={self._margin}, scenes={self._scope.scenes})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_parts, (self._robot, self._margin, self._around)

    def clearance(
        self, joints: Joints, *, fields: Collection[str] | None = None, base: PoseLike | None = None
    ) -> Clearance:
        """The nearest pair in each pose, and the gradient of its distance. Its ``lower`` is the proven clearance."""
        leading, (poses,), stances = self._flat(base, joints=joints)
        found = Clearance(leading, fields, len(self._robot._joints))
        outputs = found._outputs(), *found._flat("items", "gradient")
        return self._named(found, self._at(base).clearance(poses, stances, math.prod(leading), outputs))

    def near_pairs(self, joints: Joints, distance: float, *, base: PoseLike | None = None) -> NearPairs:
        """Every pair that is not proven more than ``distance`` apart, with the gradient of each."""
        leading, (poses,), stances = self._flat(base, joints=joints)
        indices, numbers, messages = self._at(base).near_pairs(poses, stances, math.prod(leading), distance)
        found, indices, numbers = (
            NearPairs((0,)),
            indices.reshape(-1, 4),
            numbers.reshape(-1, 12 + len(self._robot._joints)),
        )
        found._take(numbers[:, :12])
        found.pose, found.items, found.gradient = indices[:, 0], indices[:, 1:], numbers[:, 12:]
        return self._named(found, messages)

    def is_clear(self, joints: Joints, margin: float | None = None, *, base: PoseLike | None = None) -> Flags:
        """Whether every pair is proven more than ``margin`` apart in each pose. It is far quicker than ``clearance``."""
        if margin is None:
            margin = self._margin
        if base is None and self._is_in_one_place:
            answer = self._native.is_pose_clear(joints, margin)
            if answer is not None:
                return _ANSWERS[answer]  # type: ignore[no-any-return]
        leading, (poses,), stances = self._flat(base, joints=joints)
        clear = np.empty(leading, np.bool_)
        warn(self._at(base).poses_clear(poses, stances, margin, clear.reshape(-1)), InputWarning)
        return clear[()]

    def is_motion_clear(
        self,
        start: Joints,
        end: Joints,
        margin: float | None = None,
        *,
        continuous: Turn | None = None,
        base: PoseLike | None = None,
    ) -> Flags:
        """Whether each straight path in joint space is proven to keep ``margin`` throughout. It is not sampled."""
        if margin is None:
            margin = self._margin
        if base is None and self._is_in_one_place and continuous in (None, "short", "direct"):
            answer = self._native.is_path_clear(start, end, margin)
            if answer is not None:
                return _ANSWERS[answer]  # type: ignore[no-any-return]
        leading, (starts, ends), stances = self._flat(base, start=start, end=end)
        clear = np.empty(leading, np.bool_)
        warn(self._at(base).motions_clear((starts, ends, continuous), stances, margin, clear.reshape(-1)), InputWarning)
        return clear[()]

    def check_motion(
        self,
        start: Joints,
        end: Joints,
        margin: float | None = None,
        *,
        continuous: Turn | None = None,
        base: PoseLike | None = None,
    ) -> Motion:
        """Each straight path's ``status``, the share of it that the robot may move along, and the ``pair`` at fault."""
        leading, (starts, ends), stances = self._flat(base, start=start, end=end)
        found, statuses = Motion(leading), np.empty(math.prod(leading), np.uint8)
        outputs = found.clear_until.reshape(-1), statuses, found.items.reshape(-1)
        margin = self._margin if margin is None else margin
        messages = self._at(base).check_motions((starts, ends, continuous), stances, margin, outputs)
        found.status[...] = Motion._STATUSES[statuses].reshape(leading)
        return self._named(found, messages)

    def clear_until(
        self,
        start: Joints,
        end: Joints,
        margin: float | None = None,
        *,
        continuous: Turn | None = None,
        base: PoseLike | None = None,
    ) -> Floats:
        """The ``clear_until`` of ``check_motion``. A share of 1 is not "clear": the path may be backing out."""
        return self.check_motion(start, end, margin, continuous=continuous, base=base).clear_until

    def least_clearance(
        self,
        start: Joints,
        end: Joints,
        *,
        tolerance: float = TOLERANCE,
        continuous: Turn | None = None,
        base: PoseLike | None = None,
    ) -> LeastClearance:
        """The least clearance on each straight path, where it is, and its gradient by both ends.

        Its ``lower`` is proven, and within ``tolerance`` of the truth. A quarter of the tolerance takes about twice as long.
        """
        leading, (starts, ends), stances = self._flat(base, start=start, end=end)
        found = LeastClearance(leading, None, len(self._robot._joints))
        outputs = found._outputs(), *found._flat("items"), found._flat("share", "gradient_start", "gradient_end")
        return self._named(
            found, self._at(base).least_clearance((starts, ends, continuous), stances, tolerance, outputs)
        )

    def plan(
        self, start: Joints, goal: Joints, margin: float | None = None, *, seed: int = 0, max_moves: int | None = None
    ) -> Floats | None:
        """Waypoints from ``start`` to ``goal``, or to one of several; ``None`` if ``max_moves`` tries found no path.

        Each straight move between them is proven clear, and the same seed gives the same path. A continuous joint may
        end whole turns from its goal. An end that is not clear is an error that names the pair.
        """
        ends = self._robot._pose("start", start), self._robot._poses("goal", goal).flat()
        stances = self._scope.base.flat(), self._scope.environment.flat()
        seed = _arrays.whole_number("seed", seed, 0, 2**64 - 1)
        max_moves = None if max_moves is None else _arrays.whole_number("max_moves", max_moves, 0, 2**32 - 1)
        path, fault, messages = self._native.plan(
            ends, stances, self._margin if margin is None else margin, seed, max_moves
        )
        warn(messages, InputWarning)
        if fault is not None:
            first, second = self._pair(fault[1]) or ("the robot", "something")
            raise ValueError(f"{fault[0]}: it is not clear: {first!r} is within its margin of {second!r}")
        return None if path is None else np.array(path, np.float32)

    def draw(
        self, joints: Joints, path: _files.PathLike | None = None, **view: Unpack[_pictures.View]
    ) -> _pictures.Png | None:
        """Draws one pose as ``Scene.draw`` does. If it is not clear, the pair at fault is red."""
        scope, pose = self._scope, self._robot._pose("joints", joints)
        if not self._is_in_one_place:
            raise ValueError("a picture has one base and one environment")
        shown = [self._robot.scene(pose, base=scope.base.values, attached=scope.attached), *scope.scenes]
        marks: list[list[int]] = [[] for _ in shown]
        first, second, body = self.check_motion(pose, pose).items.tolist()
        shaped = [place for place, shape in enumerate(self._robot._shapes()) if shape is not None]
        own = shaped + list(range(len(scope.links), len(scope.own_names)))
        marks[0] = [own.index(item) for item in (first, second) if item in own]
        for kind, index in scope.bodies("body", body) if body >= 0 else []:
            marks[kind - 1].append(index)
        layers = [
            (scene._native, marked, scope.mask * (scene is not shown[0]))
            for scene, marked in zip(shown, marks, strict=True)
        ]
        return _pictures.draw(layers, scope.environment, path, **view)

    def _at(self, base: PoseLike | None) -> _native.Checker:
        """The native checker remembers where it last stood, so another base gets one of its own."""
        return self._native if base is None else self._native.copy()

    def _flat(self, base: PoseLike | None, **poses: Joints) -> tuple[Dimensions, list[Floats], tuple[Any, ...]]:
        """The leading shape of a query, its poses, and its bases and environments."""
        listed: list[Rows] = [self._robot._poses(name, value) for name, value in poses.items()]
        stances = self._scope.base if base is None else _arrays.poses("base", base), self._scope.environment
        leading = _arrays.broadcast(*listed, *stances)
        flat = [rows.flat(leading, repeat=True) for rows in listed]
        return leading, flat, tuple(rows.flat(leading) for rows in stances)

    def _named(self, found: Found, messages: list[str]) -> Found:
        warn(messages, InputWarning)
        if "items" in vars(found):
            bodies = [body for body in np.unique(found.items[..., 2]).tolist() if body >= 0]
            found._names = self._scope.own_names, dict(zip(bodies, self._native.body_names(bodies), strict=True))
        return found

    def _pair(self, items: list[int]) -> tuple[Name, Name] | None:
        body = items[2]
        return pair_names(items, self._scope.own_names, {body: self._native.body_names([body])[0]} if body >= 0 else {})


def _from_parts(robot: Robot, margin: float, around: Surroundings) -> Checker:
    return Checker(robot, margin, **around)
