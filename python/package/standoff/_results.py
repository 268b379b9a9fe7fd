"""What queries return: a few arrays with one leading shape."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arrays import Dimensions, Flags, Floats, Indices


class _Result:
    """Holds the fields that were asked for, as attributes."""

    # Each field's type, and the axes that follow the leading shape.
    _FIELDS: ClassVar[dict[str, tuple[DTypeLike, Dimensions]]]

    def __init__(self, leading: Dimensions, fields: Collection[str] | None = None) -> None:
        wanted = self._FIELDS if fields is None else [fields] if isinstance(fields, str) else list(fields)
        if not wanted or any(name not in self._FIELDS for name in wanted):
            raise ValueError(f"fields: give some of {list(self._FIELDS)}, and not {fields!r}")
        for name in wanted:
            kind, axes = self._FIELDS[name]
            setattr(self, name, np.empty((*leading, *axes), kind))

    def _flat(self, *names: str) -> tuple[NDArray[Any], ...]:
        """The fields for the native part to fill. One that was not asked for is empty."""
        return tuple(vars(self).get(name, np.empty(0, self._FIELDS[name][0])).reshape(-1) for name in names)

    def __getattr__(self, name: str) -> Any:
        cause = "was not among the fields asked for" if name in self._FIELDS else "is not a field"
        raise AttributeError(f"{name!r} {cause}")

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}: {array.shape}" for name, array in vars(self).items())
        return f"{type(self).__name__}({fields})"


class Surfaces(_Result):
    """What each ray hit, or what each point is nearest to."""

    distance: Floats
    """Along the ray, or from the point and negative inside a body. Infinity where there is nothing."""
    body: Indices
    """The body's index, or -1."""
    triangle: Indices
    """The row of the mesh's faces, or -1."""
    point: Floats
    """On the surface, or NaN."""
    normal: Floats
    """Of unit length, or NaN. It faces a ray, and points out of a body that a point is near."""

    _FIELDS: ClassVar = {
        "distance": (np.float32, ()),
        "body": (np.int32, ()),
        "triangle": (np.int32, ()),
        "point": (np.float32, (3,)),
        "normal": (np.float32, (3,)),
    }

    @property
    def hit(self) -> Flags:
        """Whether anything was found."""
        return np.isfinite(self.distance)

    def _outputs(self) -> tuple[NDArray[Any], ...]:
        return self._flat(*self._FIELDS)


class Separation(_Result):
    """How far apart two things are, or how deeply they overlap."""

    value: Floats
    """The gap, or minus the depth of an overlap."""
    lower: Floats
    """Never above the true value. The two are proven apart where it is positive."""
    upper: Floats
    """Never below the true value."""
    normal: Floats
    """The unit direction from the first to the second."""
    point_a: Floats
    """The first's nearest or deepest point."""
    point_b: Floats
    """The second's."""

    _FIELDS: ClassVar[dict[str, tuple[DTypeLike, Dimensions]]] = {
        **dict.fromkeys(["value", "lower", "upper"], (np.float32, ())),
        **dict.fromkeys(["normal", "point_a", "point_b"], (np.float32, (3,))),
    }

    def _outputs(self) -> tuple[NDArray[Any], ...]:
        return self._flat(*Separation._FIELDS)


class Contacts(Separation):
    """The pairs of a scene's bodies that are within a margin."""

    bodies: Indices
    """Two indices in each row, the lower first."""

    _FIELDS: ClassVar = {**Separation._FIELDS, "bodies": (np.int32, (2,))}


class Clearance(Separation):
    """The nearest pair in each of a robot's poses. Its distances are infinite if there are no pairs.

    The bounds are those of the fitted shapes. Those hold the meshes, so ``lower`` is never above the meshes' clearance
    either, but ``upper`` may be below it unless the robot was loaded with ``exact``.
    """

    items: Indices
    """Three numbers in each row: a link, and then either another link or a body of the scene, with -1 for the other.

    Links are places in ``Robot.links``. Attachments are numbered on from there.
    """

    _FIELDS: ClassVar = {**Separation._FIELDS, "items": (np.int32, (3,))}


class Motion(_Result):
    """What is proven of each of a robot's paths."""

    status: NDArray[np.str_]
    """``"clear"``: outside every margin throughout. ``"backing_out"``: it starts inside a margin and gets no nearer.
    ``"blocked"``: a pair ends it early. ``"unproven"``: the work ran out."""
    clear_until: Floats
    """The share of the path that the robot may move along. It is 1 for a path that backs out, too."""

    _STATUSES: ClassVar = np.array(["clear", "backing_out", "blocked", "unproven"])
    _FIELDS: ClassVar = {"status": (_STATUSES.dtype, ()), "clear_until": (np.float32, ())}
