"""Scans and clearances as lazy Dask arrays, for data sets that outgrow one machine.

It needs ``pip install "standoff[dask]"``. A scene or a robot is one key of the graph, so each worker gets it once, and
a cluster that loses a worker can make it again. It is taken as it is when the array is made.
"""

from __future__ import annotations

import pickle
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed, delayed
from numpy.typing import ArrayLike

from . import Robot, Scene, Sensor, _arrays
from ._arrays import Floats
from ._scene import Backend

# A chunk of 16 MB takes a few tenths of a second, beside which a task's overhead is small.
_RAYS_PER_CHUNK = 1 << 22
_POSES_PER_CHUNK = 1 << 16


def scan(
    scene: Scene,
    sensor: Sensor,
    poses: ArrayLike | da.Array,
    *,
    end_poses: ArrayLike | da.Array | None = None,
    chunk: int | None = None,
    mask: int = 0,
    backend: Backend = "simd",
) -> da.Array:
    """``Scene.scan`` along a trajectory: one pose for each place on the first axis, and ``chunk`` poses in each task."""
    # Scanning no poses refuses bad arguments now, and not on a worker.
    Scene().scan(sensor, np.empty((0, 3)), mask=mask)
    rows, columns = sensor.shape
    chunk = max(_RAYS_PER_CHUNK // (rows * columns), 1) if chunk is None else chunk
    starts = _chunked("poses", poses, chunk)
    ends = None if end_poses is None else _chunked("end_poses", end_poses, chunk)
    if ends is not None and len(ends) != len(starts):
        raise ValueError(f"end_poses: expected {len(starts)} poses, and got {len(ends)}")
    return _mapped(
        _scan, _shared((scene, sensor, mask, backend)), [starts] if ends is None else [starts, ends], sensor.shape
    )


def clearance(robot: Robot, joints: ArrayLike | da.Array, *, chunk: int = _POSES_PER_CHUNK, **around: Any) -> da.Array:
    """``Robot.clearance(...).lower`` for one pose in each row. The other keywords are those of ``Robot``."""
    around = {key: list(value) if key in ("excuse", "attached") else value for key, value in around.items()}
    rows = _chunked("joints", joints, chunk)
    robot.clearance(np.empty((0, *rows.shape[1:])), **around)
    return _mapped(_clearance, _shared((robot, around)), [rows], ())


def _scan(shared: tuple[Scene, Sensor, int, Backend], poses: ArrayLike, ends: ArrayLike | None = None) -> Floats:
    scene, sensor, mask, backend = shared
    return scene.scan(sensor, poses, end_poses=ends, mask=mask, backend=backend)


def _clearance(shared: tuple[Robot, dict[str, Any]], joints: ArrayLike) -> Floats:
    robot, around = shared
    return robot.clearance(joints, fields=["lower"], **around).lower


def _shared(objects: object) -> Delayed:
    data = pickle.dumps(objects)
    found: Delayed = delayed(pickle.loads)(data, dask_key_name=f"standoff-shared-{tokenize(data)}")
    return found


def _chunked(name: str, value: ArrayLike | da.Array, chunk: int) -> da.Array:
    array = value if isinstance(value, da.Array) else da.from_array(np.asarray(value))
    if (
        array.ndim != 2
        and (name == "joints" or array.shape[1:] != (4, 4))
        or (name != "joints" and array.shape == (4, 4))
    ):
        raise ValueError(f"{name}: expected one pose for each place on the first axis, and the shape is {array.shape}")
    chunked: da.Array = array.rechunk((_arrays.whole_number("chunk", chunk, 1, 2**31), *array.shape[1:]))
    return chunked


def _mapped(work: Any, shared: Delayed, inputs: list[da.Array], picture: tuple[int, ...]) -> da.Array:
    # Every axis but the first belongs to one pose, and the work joins each block's.
    indexed = [
        part
        for label, array in zip("ab", inputs, strict=False)
        for part in (array, ("n", *(f"{label}{axis}" for axis in range(1, array.ndim))))
    ]
    axes = dict(zip(["row", "column"], picture, strict=False))
    meta = np.empty((0,) * (1 + len(picture)), np.float32)
    mapped: da.Array = da.blockwise(
        work, ("n", *axes), shared, None, *indexed, new_axes=axes, concatenate=True, meta=meta
    )
    return mapped
