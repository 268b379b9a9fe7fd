"""What queries return: a few arrays with one leading shape."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arrays import Dimensions, Flags, Floats, Indices, output

# Among a field's axes, this stands for the number of joints.
_JOINTS = -1

# What an item goes by: its name, or the index of a body that has none.
Name = str | int


class _Result:
    """Holds the fields that were asked for, as attributes."""

    # Each field's type, and the axes that follow the leading shape.
    _FIELDS: ClassVar[dict[str, tuple[DTypeLike, Dimensions]]]

    def __init__(self, leading: Dimensions, fields: Collection[str] | None = None, joints: int = 0) -> None:
        wanted = self._FIELDS if fields is None else [fields] if isinstance(fields, str) else list(fields)
        if not wanted or any(name not in self._FIELDS for name in wanted):
            raise ValueError(f"fields: give some of {list(self._FIELDS)}, and not {fields!r}")
        for name in wanted:
            kind, axes = self._FIELDS[name]
            setattr(self, name, np.empty((*leading, *(joints if axis == _JOINTS else axis for axis in axes)), kind))

    def _flat(self, *names: str) -> tuple[NDArray[Any], ...]:
        """The fields for the native part to fill. One that was not asked for is empty."""
        return tuple(vars(self).get(name, np.empty(0, self._FIELDS[name][0])).reshape(-1) for name in names)

    def __getattr__(self, name: str) -> Any:
        cause = "was not among the fields asked for" if name in self._FIELDS else "is not a field"
        raise AttributeError(f"{name!r} {cause}")

    def _shown(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self._FIELDS}

    def __repr__(self) -> str:
        def text(value: Any) -> str:
            if not isinstance(value, np.ndarray):
                return repr(value)
            digits = np.array2string(value, precision=5, separator=", ", threshold=12, edgeitems=2, suppress_small=True)
            return " ".join(digits.split())

        fields = "".join(f"\n    {name}={text(value)}," for name, value in self._shown().items())
        return f"{type(self).__name__}({fields}\n)"


class _OfPairs(_Result):
    """A result that names a pair in each row."""

    items: Indices
    """Three numbers in each row: a link, and then either another link or a body of the scene, with -1 for the other.

    Links are places in ``Robot.links``. Attachments are numbered on from there, and so are the bodies of a second scene
    from those of the first.
    """

    # The names of the links and attachments, and those of the bodies that ``items`` has.
    _names: tuple[list[str], dict[int, str | None]]

    @property
    def pair(self) -> Any:
        """The names of the two items, or ``None`` for both. A body with no name goes by its index.

        For one pose it is a tuple, or ``None`` alone. Otherwise it is an array with two names in each row.
        """
        if self.items.ndim == 1:
            return pair_names(self.items.tolist(), *self._names)
        distinct, places = np.unique(self.items.reshape(-1, 3), axis=0, return_inverse=True)
        names = np.array([pair_names(row, *self._names) or (None, None) for row in distinct.tolist()], object)
        return names.reshape(-1, 2)[places.reshape(-1)].reshape(*self.items.shape[:-1], 2)

    def _shown(self) -> dict[str, Any]:
        shown = super()._shown()
        return shown if shown.pop("items", None) is None else {"pair": self.pair, **shown}


def pair_names(items: list[int], own: list[str], bodies: dict[int, str | None]) -> tuple[Name, Name] | None:
    first, second, body = items
    if first < 0:
        return None
    return own[first], own[second] if second >= 0 else bodies.get(body) or body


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

    @classmethod
    def _into(cls, out: "Surfaces | None", leading: Dimensions, fields: Collection[str] | None) -> "Surfaces":
        """A new result, or an earlier one to fill again."""
        if out is None:
            return cls(leading, fields)
        if not isinstance(out, cls) or fields is not None:
            raise TypeError("out: expected an earlier Surfaces, and then no fields")
        for name, array in out._shown().items():
            output(array, (*leading, *cls._FIELDS[name][1]), cls._FIELDS[name][0])
        return out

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

    def _take(self, numbers: Floats) -> None:
        """Takes the fields from twelve numbers in each row."""
        rows = numbers.reshape(-1, 4, 3)
        vars(self).update(zip(Separation._FIELDS, [*rows[:, 0].T, *rows[:, 1:].swapaxes(0, 1)], strict=True))


class Contacts(Separation):
    """The pairs of a scene's bodies that are within a margin."""

    bodies: Indices
    """Two indices in each row, the lower first."""

    _FIELDS: ClassVar = {**Separation._FIELDS, "bodies": (np.int32, (2,))}


class Clearance(Separation, _OfPairs):
    """The nearest pair in each of a robot's poses. Its distances are infinite if there are no pairs.

    The bounds are those of the fitted shapes. Those hold the meshes, so ``lower`` is never above the meshes' clearance
    either, but ``upper`` may be below it unless the robot was loaded with ``exact``.
    """

    gradient: Floats
    """How fast ``value`` grows with each joint's position."""

    _FIELDS: ClassVar = {**Separation._FIELDS, "items": (np.int32, (3,)), "gradient": (np.float32, (_JOINTS,))}


class NearPairs(Clearance):
    """Pairs that are within a distance, one in each row: pose by pose, and the nearest first."""

    pose: Indices
    """Which pose it is of, counted through their leading shape in C order."""

    _FIELDS: ClassVar = {**Clearance._FIELDS, "pose": (np.int32, ())}

    def __len__(self) -> int:
        return len(self.pose)


class LeastClearance(Separation, _OfPairs):
    """How near a robot comes to anything on each straight path.

    ``lower`` is proven for the whole path, and is the tolerance below ``value``. It is minus infinity for a path on which
    a link lies wholly inside a solid mesh. The other fields are of the nearest place.
    """

    share: Floats
    """Where that is, from 0 at the start to 1 at the end."""
    gradient_start: Floats
    """How fast ``value`` grows with each joint's position at the start."""
    gradient_end: Floats
    """The same at the end."""

    _FIELDS: ClassVar = {
        **Separation._FIELDS,
        "items": (np.int32, (3,)),
        "share": (np.float32, ()),
        **dict.fromkeys(["gradient_start", "gradient_end"], (np.float32, (_JOINTS,))),
    }


class Motion(_OfPairs):
    """What is proven of each of a robot's paths. Its ``pair`` is the one that blocks it, or that it backs out of."""

    status: NDArray[np.str_]
    """``"clear"``: outside every margin throughout. ``"backing_out"``: it starts inside a margin and gets no nearer.
    ``"blocked"``: a pair ends it early. ``"unproven"``: the work ran out."""
    clear_until: Floats
    """The share of the path that the robot may move along. It is 1 for a path that backs out, too."""

    _STATUSES: ClassVar = np.array(["clear", "backing_out", "blocked", "unproven"])
    _FIELDS: ClassVar = {"status": (_STATUSES.dtype, ()), "clear_until": (np.float32, ()), "items": (np.int32, (3,))}
