"""Sensors."""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _files, _native
from ._arrays import PoseLike

# A sensor file's words and degrees, and what stands for them in the arguments here.
_ARGUMENTS = [
    (r"-90 up to 90 degrees", "-pi/2 up to pi/2"),
    (r"below 180", "below pi"),
    (r"(at most|within) 360", r"\1 2 pi"),
    (r"within 720", "within 4 pi"),
    (r"\bfov\b", "field_of_view"),
    (r"\brange\b", "reach"),
    (r"all of `fx`, `fy`, `cx` and `cy`", "`intrinsics`"),
    (r" at line \d+ column \d+", ""),
]


class Sensor:
    """A pattern of rays. It looks along +X with +Z up, except that a grid looks down.

    ``Sensor(text)`` takes the text of a sensor file. ``near`` and ``reach`` limit each ray, which has no end by default.
    A surface within a ``blind_zone`` scans as minus infinity, and still hides what is behind it.
    """

    __slots__ = ("_native", "_text")

    def __init__(self, text: str) -> None:
        self._native, self._text = _native.Sensor(text), text

    @classmethod
    def load(cls, path: _files.PathLike) -> Sensor:
        """Reads a sensor file."""
        data = _files.existing(path).read_bytes()
        try:
            return cls(json.dumps(json.loads(data)))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @classmethod
    def _of(cls, kind: str, near: float, reach: float, **keys: Any) -> Sensor:
        keys = {**keys, "near": near, "range": None if reach == np.inf else reach}
        given = {key: np.asarray(value) for key, value in keys.items() if value is not None}
        try:
            for key, value in given.items():
                if not np.isfinite(value).all():
                    raise ValueError(f"{key}: a number is NaN or infinite")
            lists = {key: value.tolist() for key, value in given.items()}
            return cls(json.dumps({"version": 1, "sensor": kind, **lists}))
        except ValueError as error:
            message = str(error)
            for of_file, of_argument in _ARGUMENTS:
                message = re.sub(of_file, of_argument, message)
            raise ValueError(message) from None

    @classmethod
    def lidar(
        cls,
        columns: int,
        elevations: ArrayLike,
        *,
        field_of_view: float | None = None,
        azimuth_offsets: ArrayLike | None = None,
        first_azimuth: float | None = None,
        azimuth_step: float | None = None,
        near: float = 0.0,
        reach: float = np.inf,
        blind_zone: float | None = None,
    ) -> Sensor:
        """A spinning lidar with a row for each elevation.

        Its columns run clockwise from behind, over a full circle or a ``field_of_view``. With ``first_azimuth`` and
        ``azimuth_step`` they run as ROS's ``angle_min`` and ``angle_increment`` say.
        """
        angles = {
            "elevations": np.atleast_1d(elevations),
            "fov": field_of_view,
            "azimuth_offsets": azimuth_offsets,
            "first_azimuth": first_azimuth,
            "azimuth_step": azimuth_step,
        }
        degrees = {key: np.degrees(angle) for key, angle in angles.items() if angle is not None}
        return cls._of("lidar", near, reach, blind_zone=blind_zone, columns=columns, **degrees)

    @classmethod
    def camera(
        cls,
        width: int,
        height: int,
        field_of_view: float | None = None,
        *,
        intrinsics: ArrayLike | None = None,
        depth: bool = False,
        depth_limits: tuple[float, float] | None = None,
        near: float = 0.0,
        reach: float = np.inf,
        blind_zone: float | None = None,
    ) -> Sensor:
        """A pinhole camera, from its horizontal field of view or from OpenCV's intrinsics: ``[fx, fy, cx, cy]`` or the 3 x 3 matrix.

        With ``depth``, its scans give depth along its axis in place of range. ``depth_limits`` are a blind zone and a reach,
        as depths.
        """
        keys: dict[str, Any] = {"fov": None if field_of_view is None else np.degrees(field_of_view)}
        if intrinsics is not None:
            keys.update(zip(["fx", "fy", "cx", "cy"], _intrinsics(intrinsics), strict=True))
        return cls._of(
            "camera",
            near,
            reach,
            blind_zone=blind_zone,
            columns=width,
            rows=height,
            depth=bool(depth),
            depth_limits=depth_limits,
            **keys,
        )

    @classmethod
    def from_directions(
        cls, directions: ArrayLike, *, near: float = 0.0, reach: float = np.inf, blind_zone: float | None = None
    ) -> Sensor:
        """One row with a ray along each direction, in the order of firing."""
        return cls._of(
            "directions",
            near,
            reach,
            blind_zone=blind_zone,
            directions=_arrays.vectors("directions", directions).flat().reshape(-1, 3),
        )

    @classmethod
    def grid(
        cls,
        columns: int,
        rows: int,
        spacing: ArrayLike,
        *,
        near: float = 0.0,
        reach: float = np.inf,
        blind_zone: float | None = None,
    ) -> Sensor:
        """Parallel rays along -Z. ``spacing`` is one distance, or that between columns and that between rows."""
        return cls._of(
            "grid", near, reach, blind_zone=blind_zone, columns=columns, rows=rows, spacing=np.broadcast_to(spacing, 2)
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and the columns of one scan."""
        return self._native.shape()

    def rays(self, pose: PoseLike | None = None) -> tuple[_arrays.Floats, _arrays.Floats]:
        """Each ray's origin and unit direction, for the sensor at one pose."""
        origins, directions = (np.empty((*self.shape, 3), np.float32) for _ in range(2))
        self._native.rays(_arrays.one_pose("pose", pose), origins.reshape(-1), directions.reshape(-1))
        return origins, directions

    def __reduce__(self) -> tuple[Any, ...]:
        return Sensor, (self._text,)


def _intrinsics(value: ArrayLike) -> _arrays.Floats:
    numbers = _arrays.numbers("intrinsics", value).flat()
    if len(numbers) == 4:
        return numbers
    if len(numbers) != 9 or numbers[[1, 3, 6, 7, 8]].tolist() != [0, 0, 0, 0, 1]:
        raise ValueError("intrinsics: expected [fx, fy, cx, cy], or [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    return numbers[[0, 4, 2, 5]]


def native_sensor(name: str, sensor: Sensor) -> _native.Sensor:
    if not isinstance(sensor, Sensor):
        raise TypeError(f"{name}: expected a Sensor, and got {type(sensor).__name__}")
    return sensor._native
