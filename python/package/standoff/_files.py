"""Paths, warnings and baked files."""

import errno
import os
import warnings
from pathlib import Path

from . import _native

PathLike = str | os.PathLike[str]


class FileWarning(UserWarning):
    """Something in a file was left out, moved or guessed at."""


def existing(path: PathLike) -> Path:
    found = Path(path)
    if not found.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(found))
    return found


def warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, FileWarning, stacklevel=3)


def write_model(model: bytes, path: PathLike) -> None:
    path = Path(path)
    ending = path.suffix.lower()
    if ending == ".standoff":
        path.write_bytes(model)
    elif ending in (".rs", ".h"):
        path.write_text(_native.source(model, path.stem if ending == ".h" else None), encoding="utf-8")
    else:
        raise ValueError(f"path: {path} must end in .standoff, .rs or .h")
