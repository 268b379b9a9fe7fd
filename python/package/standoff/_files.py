"""Paths and baked files."""

import errno
import os
import shutil
import stat
import tempfile
from pathlib import Path

from . import _native

PathLike = str | os.PathLike[str]


def existing(path: PathLike) -> Path:
    found = Path(path)
    if not found.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(found))
    return found


def write_model(model: bytes, path: PathLike) -> None:
    path = Path(path)
    ending = path.suffix.lower()
    if ending in (".rs", ".h"):
        model = _native.source(model, path.stem if ending == ".h" else None).encode()
    elif ending != ".standoff":
        raise ValueError(f"path: {path} must end in .standoff, .rs or .h")
    write(model, path)


def write(data: bytes, path: Path) -> None:
    try:
        _replace(path.resolve(), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _replace(target: Path, data: bytes) -> None:
    """Leaves an existing file as it was, unless all of the new one has been written."""
    if target.exists() and not target.is_file():
        target.write_bytes(data)
        return
    if target.exists() and not target.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(errno.EACCES, "the file is read-only")
    # A file in a folder of its own gets the usual permissions, and not the private ones of a temporary file.
    with tempfile.TemporaryDirectory(prefix=".standoff", dir=target.parent) as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
