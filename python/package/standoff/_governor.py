"""Wanted speeds in, a safe setpoint out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from . import _arrays, _native
from ._arrays import Floats
from ._checker import Checker, Joints
from ._results import Name
from ._surroundings import Surroundings

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._robot import Robot

Mode = Literal["slide", "keep_path"]


class Step(NamedTuple):
    """One tick's answer. The setpoints are valid whatever the status is."""

    positions: Floats
    """Where each joint should be at the next tick."""
    speeds: Floats
    """The speed at which it should get there."""
    status: str
    """``"free"``, ``"slowed"``, ``"sliding"``, ``"catching up"``, ``"inside margin"``, ``"overlapping"`` or ``"fault"``."""
    fault: str | None
    """What the fault is."""
    pair: tuple[Name, Name] | None
    """The pair that the status is about."""
    gap: float | None
    """A lower bound of that pair's gap, halfway along the stop."""
    share: float
    """How far the setpoint moved along the command, as a share of what was asked."""
    is_stop_proven: bool
    """False while the robot brakes along a stop that a change in its surroundings has put in doubt."""


class Governor:
    """Makes a robot's setpoints, and always holds a proven stop. It is the firmware's own code, and gives its bits.

    It starts at rest at ``start``. ``period`` is the time between ticks in seconds, and ``budget`` the most work of one.
    Each limit is one number or a pose of them; where the URDF has one too, the tighter counts. ``following_error`` and
    ``lag`` say how the servos trail their setpoints, and ``obstacle_speed`` how fast the scene's bodies may come nearer.
    There is room for ``spare`` more attachments, and as many more bodies, than it starts with. The other keywords are
    those of ``Robot``.

    This is not a certified safety function.
    """

    __slots__ = ("_checker", "_mode", "_native", "_period", "_robot", "_stance")
    _mode: Mode

    def __init__(
        self,
        robot: Robot,
        start: Joints,
        *,
        period: float,
        margin: float,
        budget: int,
        max_speed: Joints = np.inf,
        max_acceleration: Joints = np.inf,
        max_braking: Joints = np.inf,
        following_error: Joints = 0.0,
        lag: float = 0.0,
        obstacle_speed: float = 0.0,
        max_age: float | None = None,
        differential_base: bool = False,
        mode: Mode = "slide",
        spare: int = 16,
        **around: Unpack[Surroundings],
    ) -> None:
        self._robot, self._period = robot, period
        self.set_surroundings(**around)
        rates = {
            "max_speed": max_speed,
            "max_acceleration": max_acceleration,
            "max_braking": max_braking,
            "following_error": following_error,
        }
        limits = [
            robot._pose(name, [value] * len(robot._joints) if isinstance(value, int | float | np.number) else value)
            for name, value in rates.items()
        ]
        scope, spare = self._checker._scope, _arrays.whole_number("spare", spare, 0, 4096)
        given = {
            "margin": margin,
            "period": period,
            "budget": _arrays.whole_number("budget", budget, 1, 2**32 - 1),
            "limits": np.transpose(limits).tolist(),
            "lag": lag,
            "obstacle_speed": obstacle_speed,
            "max_age": max_age,
            "differential_base": bool(differential_base),
            "max_attached": len(scope.attached) + spare,
            "max_bodies": sum(scene._native.places() for scene in scope.scenes) + spare,
        }
        self._native = _native.Governor(robot._native, robot._pose("start", start), given)
        self.mode = mode

    @property
    def positions(self) -> Floats:
        """The last position setpoints."""
        return self._native.positions()

    @property
    def mode(self) -> Mode:
        """``"slide"`` takes from a command only the part that closes a gap. ``"keep_path"`` slows it as a whole."""
        return self._mode

    @mode.setter
    def mode(self, mode: Mode) -> None:
        if mode not in ("slide", "keep_path"):
            raise ValueError(f"mode: {mode!r} is not 'slide' or 'keep_path'")
        self._native.keep_path(mode == "keep_path")
        self._mode = mode

    def set_surroundings(self, **around: Unpack[Surroundings]) -> None:
        """Replaces the scene, the attachments and all the rest. Edits to a scene are seen without this."""
        checker = Checker(self._robot, **around)
        if not checker._is_in_one_place:
            raise ValueError("a governor has one base and one environment")
        self._checker, self._stance = checker, (checker._scope.base.flat(), checker._scope.environment.flat())

    def reset(self, positions: Joints) -> None:
        """Puts the setpoint at rest where the robot stands, and clears any fault."""
        self._native.reset(self._robot._pose("positions", positions))

    def tick(
        self,
        measured: Joints,
        wanted: Joints,
        elapsed: float | None = None,
        *,
        movers: Mapping[str | int, tuple[float, float]] | None = None,
    ) -> Step:
        """Takes the joints' measured positions and wanted speeds, and gives the next setpoints.

        ``elapsed`` is the time since the last tick, which is one period by default. ``movers`` gives bodies a speed of
        their own, and the age of what is known of them. A number that is not finite is a fault, and the robot brakes.
        """
        moving = []
        for body, (speed, age) in (movers or {}).items():
            if not (codes := self._checker._scope.bodies("movers", body)):
                raise ValueError(f"movers: there is no body {body!r}")
            moving += [(code, speed, age) for code in codes]
        inputs = self._robot._pose("measured", measured), self._robot._pose("wanted", wanted)
        timed = *inputs, self._period if elapsed is None else elapsed
        positions, speeds, status, fault, items, gap, share, is_proven = self._native.tick(
            timed, self._checker._native, self._stance, moving
        )
        return Step(positions, speeds, status, fault, self._checker._pair(items), gap, share, is_proven)
