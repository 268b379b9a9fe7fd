"""Pictures."""

import base64
import json
import struct
from pathlib import Path
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from . import _arrays, _files, _native

SIZE = (1200, 800)
# About the most that viewers open.
_MOST_SIDE = 16_384


class View(TypedDict, total=False):
    """How to look at a scene; see ``Scene.draw``."""

    size: tuple[int, int]
    at: ArrayLike | None
    look_at: ArrayLike | None
    up: Literal["y", "z"]


class Png(bytes):
    """The bytes of a PNG, which a notebook shows."""

    def _repr_png_(self) -> bytes:
        return bytes(self)

    def __repr__(self) -> str:
        return f"Png({len(self)} bytes)"


def draw(
    scenes: list[tuple[_native.Scene, list[int], int]],
    environment: _arrays.Rows,
    path: _files.PathLike | None,
    size: tuple[int, int] = SIZE,
    at: ArrayLike | None = None,
    look_at: ArrayLike | None = None,
    up: Literal["y", "z"] = "z",
) -> Png | None:
    """Each scene comes with the bodies to mark, and a mask."""
    ending = ".png" if path is None else Path(path).suffix.lower()
    if ending not in (".png", ".glb", ".gltf"):
        raise ValueError(f"path: {path} must end in .png, .glb or .gltf")
    if up not in ("y", "z"):
        raise ValueError(f"up: {up!r} is not 'y' or 'z'")
    if environment.leading != ():
        raise ValueError("environment: a picture has only one")
    camera = (
        [_arrays.whole_number("size", side, 1, _MOST_SIDE) for side in size],
        _point("at", at),
        _point("look_at", look_at),
    )
    data = _native.draw(scenes, environment.flat(), up == "y", camera if ending == ".png" else None)
    if path is None:
        return Png(data)
    _files.write(_as_text(data) if ending == ".gltf" else data, Path(path))
    return None


def _point(name: str, value: ArrayLike | None) -> list[float] | None:
    return None if value is None else _arrays.one_point(name, value)


def _as_text(glb: bytes) -> bytes:
    """Binary glTF is a header of 12 bytes, and then the JSON and the buffer, each after a header of 8."""
    (length,) = struct.unpack_from("<I", glb, 12)
    document, buffer = json.loads(glb[20 : 20 + length]), glb[28 + length :]
    document["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    return json.dumps(document).encode()
