"""Many simulated robots, and the sensors on their links."""

from __future__ import annotations

import weakref
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _poses
from ._arrays import Floats, Indices, PoseLike
from ._results import Surfaces
from ._sensor import Sensor
from ._surroundings import link_index
from ._warnings import InputWarning, warn

if TYPE_CHECKING:
    from ._checker import Joints
    from ._robot import Robot
    from ._scene import Backend, Scene


@dataclass(frozen=True, eq=False)
class Mount:
    """A sensor at an ``offset`` in the frame of the link with this name."""

    sensor: Sensor
    link: str
    offset: PoseLike | None = None
    _: KW_ONLY
    optical: bool = False
    """That frame looks along +Z with +Y down, as a camera's optical frame does."""
    yaw_only: bool = False
    """The offset follows the link's place and heading, and stays level."""
    ignore: str | None = None
    """A link of its own robot that it does not see: its housing."""


class Fleet:
    """One robot in each of many environments of a scene, from ``Scene.add_robot``. They do not see each other."""

    links: list[str]
    """The links that have shapes."""
    bodies: Indices
    """For each robot, the body of each of ``links``."""
    environments: NDArray[np.int64]
    """Each robot's environment."""

    def __init__(self, scene: Scene, robot: Robot, environments: ArrayLike, layers: int) -> None:
        self._scene, self._robot = scene, robot
        self.environments = _arrays.indices("environments", environments).values[..., 0]
        if self.environments.ndim != 1:
            raise ValueError("environments: expected one for each robot, such as range(1024)")
        shapes = [(place, shape) for place, shape in enumerate(robot._shapes()) if shape is not None]
        self._places = [place for place, _ in shapes]
        self.links = [robot._links[place] for place in self._places]
        rest = robot.link_poses(np.clip(0, *robot.limits.T))
        self._link_poses = np.broadcast_to(rest, (len(self), *rest.shape))
        self.bodies = np.empty((len(self), len(shapes)), np.int32)
        for column, (place, shape) in enumerate(shapes):
            self.bodies[:, column] = scene.add(
                shape, rest[place], name=robot._links[place], layers=layers, environment=self.environments
            )
        self._examined: weakref.WeakSet[Mount] = weakref.WeakSet()

    def __len__(self) -> int:
        return len(self.environments)

    def __repr__(self) -> str:
        return f"Fleet({len(self)} of {self._robot!r})"

    def set_poses(self, joints: Joints, base: PoseLike | None = None, *, scalar_first: bool = False) -> None:
        """Poses every robot, from one row of joints and one base for each, or for all."""
        robot, count = self._robot, (len(self),)
        rows = robot._poses("joints", joints)
        bases = _arrays.poses("base", robot._base) if base is None else _arrays.poses("base", base, scalar_first)
        if (given := _arrays.broadcast(rows, bases)) not in ((), (1,), count):
            raise ValueError(f"expected joints and bases for {len(self)} robots, and got {given}")
        poses = np.empty(self._link_poses.shape, np.float32)
        robot._native.fleet_poses(rows.flat(count, repeat=True), bases.flat(count, repeat=True), poses.reshape(-1))
        self._scene.set_poses(self.bodies, poses[:, self._places])
        self._link_poses = poses

    def sensor_poses(self, mount: Mount) -> NDArray[Any]:
        """Where each robot's sensor is. It looks along +X of that pose."""
        link = self._link_poses[:, link_index(self._robot._links, "link", mount.link)]
        offset = _arrays.one_pose("offset", mount.offset)
        if mount.optical:
            offset = _poses.compose(offset, _poses.IN_OPTICAL_FRAME)
        return _poses.compose(_poses.level(link) if mount.yaw_only else link, offset).astype(np.float32)

    def scan(self, mount: Mount, *, mask: int = 0, backend: Backend = "simd", out: Floats | None = None) -> Floats:
        """Each robot's picture, as ``Scene.scan`` gives it. A mount's first scan warns if its sensor is inside a body."""
        return self._scene.scan(mount.sensor, mask=mask, backend=backend, out=out, **self._views(mount, mask))

    def scan_hits(
        self,
        mount: Mount,
        *,
        mask: int = 0,
        fields: Collection[str] | None = None,
        backend: Backend = "simd",
        out: Surfaces | None = None,
    ) -> Surfaces:
        """Like ``scan``, as ``Scene.scan_hits`` gives it."""
        views = self._views(mount, mask)
        return self._scene.scan_hits(mount.sensor, mask=mask, fields=fields, backend=backend, out=out, **views)

    def _views(self, mount: Mount, mask: int) -> dict[str, Any]:
        if not isinstance(mount, Mount):
            raise TypeError(f"mount: expected a Mount, and got {type(mount).__name__}")
        poses, ignored = self.sensor_poses(mount), None
        if mount.ignore is not None:
            if mount.ignore not in self.links:
                raise ValueError(f"ignore: no link with a shape is called {mount.ignore!r}")
            ignored = self.bodies[:, self.links.index(mount.ignore)]
        if mount not in self._examined and len(self) > 0:
            self._examined.add(mount)
            self._warn_if_inside(mount, poses[:, :3], mask)
        return {"poses": poses, "ignore": ignored, "environment": self.environments}

    def _warn_if_inside(self, mount: Mount, places: Floats, mask: int) -> None:
        scene, own = self._scene, type(self._scene)()
        # A link's mesh is often only a surface, so the first robot is looked at by itself, with winding numbers.
        for link, body in zip(self.links, self.bodies[0], strict=True):
            if link != mount.ignore:
                own.add(scene.shape(body), scene.poses(body), name=link, layers=scene._native.layers(body))
        near, message = own.closest(places[0], mask=mask, winding=True), None
        if near.distance < 0:
            holder = own.names[near.body]
            message = f"is inside the link {holder!r}, and sees only that: move it out, or give ignore={holder!r}"
        elif (buried := scene.contains(places, mask=mask)).any():
            robot = int(buried.argmax())
            body = int(scene.closest(places[robot], mask=mask).body)
            message = f"of robot {robot} is inside the body {scene.names[body] or body!r}"
        warn([f"the sensor on {mount.link!r} {message}"] if message else [], InputWarning)
