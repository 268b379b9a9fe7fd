"""Voxel maps."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _files, _native, _poses
from ._arrays import Floats, PoseLike
from ._scene import Scene, native_scene
from ._sensor import Sensor, native_sensor
from ._shape import Shape

Space = Literal["occupied", "free"]

# These suit a depth camera that is a metre or two from what it sees, and a map in metres.
_ERROR, _RELATIVE_ERROR, _PADDING = 0.005, 0.01, 0.01

_STATES = np.array(["free", "occupied", "unknown"])


class VoxelMap:
    """A box of cubic cells that are free, occupied or unknown, from the corner ``low`` to at least ``high``.

    A cell becomes free only if the whole of it was seen to be empty. Each way of adding readings takes these keywords:

    - ``error`` and ``relative_error``: no reading is too long by more than the first, plus the second's share of it.
    - ``without``: a scene, usually ``robot.scene(q)``. Readings that end within ``padding`` of it mark no cell.

    A call that fails leaves the map as it was.
    """

    __slots__ = ("_native",)

    def __init__(self, low: ArrayLike, high: ArrayLike, cell_size: float) -> None:
        corners = _arrays.one_point("low", low), _arrays.one_point("high", high)
        try:
            self._native = _native.VoxelMap(*corners, cell_size)
        except ValueError as error:
            raise ValueError(f"the map's corners or its cell_size: {error}") from None

    def __repr__(self) -> str:
        return f"VoxelMap({' x '.join(map(str, self.cell_counts))} cells of {self.cell_size:g})"

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner."""
        return np.array(self._native.layout()[0], np.float32)

    @property
    def cell_size(self) -> float:
        """The length of a cell's side."""
        return self._native.layout()[1]

    @property
    def cell_counts(self) -> tuple[int, ...]:
        """The number of cells along X, Y and Z."""
        return tuple(self._native.layout()[2])

    def reset(self) -> None:
        """Makes every cell unknown again."""
        self._native.reset()

    def declare_free(self, scene: Scene, padding: float) -> None:
        """Frees the unknown cells that lie wholly within ``padding`` of a scene's bodies.

        No camera sees all the cells that hug a robot, so do this once for its start pose. Doing it as the robot moves
        would let it tunnel through what is unseen.
        """
        self._native.declare_free(native_scene("scene", scene), padding)

    def add_depth(
        self,
        depth: ArrayLike,
        camera: Sensor,
        pose: PoseLike,
        *,
        optical: bool = False,
        without: Scene | None = None,
        error: float = _ERROR,
        relative_error: float = _RELATIVE_ERROR,
        padding: float = _PADDING,
    ) -> None:
        """Adds a picture of depths along the camera's axis: floats, or whole millimetres.

        Zero and NaN mean no reading, and infinity means nothing within the camera's reach. With ``optical``, the pose
        is that of a frame which looks along +Z with +Y down.
        """
        place = _arrays.one_pose("pose", pose)
        if optical:
            place = _poses.compose(place, _poses.IN_OPTICAL_FRAME).astype(np.float32)
        native, trust = native_sensor("camera", camera), _trust(without, error, relative_error, padding)
        self._native.add_scan(_readings("depth", depth, camera), native, (place, True), trust)

    def add_scan(
        self,
        ranges: ArrayLike,
        sensor: Sensor,
        pose: PoseLike,
        *,
        without: Scene | None = None,
        error: float = _ERROR,
        relative_error: float = _RELATIVE_ERROR,
        padding: float = _PADDING,
    ) -> None:
        """Adds what ``Scene.scan`` would give for a lidar or a camera."""
        native, trust = native_sensor("sensor", sensor), _trust(without, error, relative_error, padding)
        self._native.add_scan(
            _readings("ranges", ranges, sensor), native, (_arrays.one_pose("pose", pose), False), trust
        )

    def add_cloud(
        self,
        points: ArrayLike,
        origin: ArrayLike,
        spacing: float,
        *,
        without: Scene | None = None,
        error: float = _ERROR,
        relative_error: float = _RELATIVE_ERROR,
        padding: float = _PADDING,
    ) -> None:
        """Adds points that were seen from ``origin``, and skips those that are not finite.

        ``spacing`` is the widest angle between neighbouring rays. The space between rays that close counts as seen.
        """
        flat, trust = _arrays.places("points", points).flat(), _trust(without, error, relative_error, padding)
        self._native.add_cloud(flat, _arrays.one_point("origin", origin), spacing, trust)

    def occupancy(self, points: ArrayLike) -> NDArray[np.str_]:
        """``"free"``, ``"occupied"`` or ``"unknown"`` for each point."""
        rows = _arrays.places("points", points)
        states = np.empty(rows.leading, np.uint8)
        self._native.occupancy(rows.flat(), states.reshape(-1))
        return _STATES[states]

    def shape(self, unknown: Space = "occupied", outside: Space | None = None) -> Shape:
        """The obstacles as they are now. Later frames do not change it, so give the scene a new one with ``set_shape``.

        The space ``outside`` the map counts as the ``unknown`` cells do, unless it is said.
        """
        spaces = {"unknown": unknown, "outside": unknown if outside is None else outside}
        for name, space in spaces.items():
            if space not in ("occupied", "free"):
                raise ValueError(f"{name}: {space!r} is not 'occupied' or 'free'")
        return Shape(self._native.shape(*(space == "free" for space in spaces.values())))


def read_points(path: _files.PathLike) -> Floats:
    """The points of a PCD or PLY file, organised or not. Those that are NaN are skipped."""
    return _native.read_points(_files.existing(path)).reshape(-1, 3)


def _trust(without: Scene | None, error: float, relative_error: float, padding: float) -> tuple[Any, ...]:
    return error, relative_error, None if without is None else native_scene("without", without), padding


def _readings(name: str, value: ArrayLike, sensor: Sensor) -> NDArray[Any]:
    array = np.asarray(value)
    if array.shape not in (sensor.shape, (*sensor.shape, 1)):
        raise ValueError(f"{name}: the sensor's rows and columns are {sensor.shape}, and the shape is {array.shape}")
    if array.dtype.kind not in "iu":
        return _arrays.numbers(name, array).flat()
    if array.dtype.itemsize < 2 or not 0 <= array.min() <= array.max() < 2**16:
        raise ValueError(f"{name}: whole numbers must be millimetres in 16 bits")
    return np.require(array, np.uint16, ["C", "A"]).reshape(-1)
