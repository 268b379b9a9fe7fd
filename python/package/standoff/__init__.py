"""Robot clearances, planning, ray casts, sensor scans and closest points, with bounds that hold the truth.

Arrays have any leading shape, and broadcast as NumPy's do. They may be of any float type and memory order; results
are ``float32``. A pose is ``[x, y, z]``, or that followed by a quaternion ``[x, y, z, w]`` as in SciPy, or a 4 x 4
matrix, or a SciPy transform. Angles are in radians. Bad input raises ``ValueError``, ``TypeError`` or ``FileNotFoundError``, and changes
nothing.
"""

from . import _native
from ._checker import Checker
from ._fleet import Fleet, Mount
from ._governor import Governor, Step
from ._maps import VoxelMap, read_points
from ._poses import from_scalar_first, to_matrix, to_scalar_first
from ._results import Clearance, Contacts, LeastClearance, Motion, NearPairs, Separation, Surfaces
from ._robot import Robot
from ._scene import Scene
from ._sensor import Sensor
from ._shape import Shape
from ._surroundings import Attached, Margins
from ._threads import set_threads
from ._warnings import FileWarning, InputWarning

__version__: str = _native.VERSION

__all__ = [
    "Attached",
    "Checker",
    "Clearance",
    "Contacts",
    "FileWarning",
    "Fleet",
    "Governor",
    "InputWarning",
    "LeastClearance",
    "Margins",
    "Motion",
    "Mount",
    "NearPairs",
    "Robot",
    "Scene",
    "Sensor",
    "Separation",
    "Shape",
    "Step",
    "Surfaces",
    "VoxelMap",
    "from_scalar_first",
    "read_points",
    "set_threads",
    "to_matrix",
    "to_scalar_first",
]
