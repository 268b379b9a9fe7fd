"""The number of threads."""

from . import _native
from ._arrays import whole_number

# Far more than any machine has cores, and few enough to start.
_MOST_THREADS = 4096


def set_threads(count: int | None) -> None:
    """Sets how many threads each call uses. ``None`` is one for each core, or ``RAYON_NUM_THREADS`` if that is set."""
    _native.set_threads(0 if count is None else whole_number("count", count, 1, _MOST_THREADS))
