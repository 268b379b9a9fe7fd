"""Ray casts, sensor scans, closest points and robot clearances, with bounds that hold the truth.

Arrays have any leading shape, and broadcast as NumPy's do. They may be of any float type and memory order; results
are ``float32``. A pose is ``[x, y, z]``, or that followed by a quaternion ``[x, y, z, w]`` as in SciPy, or a 4 x 4
matrix. Angles are in radians. Bad input raises ``ValueError``, ``TypeError`` or ``FileNotFoundError``, and changes
nothing.
"""

from ._results import Clearance, Contacts, Motion, Separation, Surfaces
from ._robot import Attached, Robot
from ._scene import Scene
from ._sensor import Sensor
from ._shape import Shape
from ._threads import set_threads
from ._warnings import FileWarning, InputWarning

__all__ = [
    "Attached",
    "Clearance",
    "Contacts",
    "FileWarning",
    "InputWarning",
    "Motion",
    "Robot",
    "Scene",
    "Sensor",
    "Separation",
    "Shape",
    "Surfaces",
    "set_threads",
]
