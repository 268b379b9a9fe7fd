"""What a robot is checked against, and the names that its items go by."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import PoseLike
from ._scene import Scene
from ._shape import Shape, native_shape

# The kinds of item, as the native part numbers them. Each scene after the first is one more.
_LINK, _ATTACHMENT, _BODY = range(3)
_MOST_SCENES = 8

Code = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Attached:
    """A tool or a payload, at a pose in the frame of the link with this name. A closed mesh is filled.

    Without a ``name``, results call it ``"attached 0"`` and so on, by its place in the list.
    """

    link: str
    shape: Shape
    pose: PoseLike | None = None
    name: str | None = None


# A link, an attachment or a body by its name, an attachment itself, or a body by its index.
Item = str | int | Attached


@dataclass(frozen=True)
class Margins:
    """Margins that differ from the one that a query is given."""

    obstacles: float | None = None
    """Between the robot and the scene."""
    itself: float | None = None
    """Between the robot's own links and attachments."""
    padding: Mapping[str, float] = field(default_factory=dict)
    """More for every pair that has this link, or something attached to it."""
    pairs: Mapping[Any, float] = field(default_factory=dict)
    """The whole margin of a pair of items. A negative one allows that depth, as for a part on a table."""
    ease_tight_pairs: bool = False
    """Asks no more of links that are built close together than most poses keep."""


class Surroundings(TypedDict, total=False):
    """What a robot is checked against; see ``Robot``."""

    scene: Scene | Sequence[Scene] | None
    base: PoseLike | None
    itself: bool
    environment: ArrayLike | None
    mask: int
    attached: Iterable[Attached]
    excuse: Iterable[tuple[Item, Item]]
    margins: Margins | None


def link_index(links: list[str], argument: str, name: str) -> int:
    if name not in links:
        raise ValueError(f"{argument}: there is no link {name!r}")
    return links.index(name)


class Scope:
    """The keywords of a query, once they have been checked."""

    def __init__(
        self,
        links: list[str],
        scene: Scene | Sequence[Scene] | None = None,
        base: PoseLike | None = None,
        itself: bool = True,
        environment: ArrayLike | None = None,
        mask: int = 0,
        attached: Iterable[Attached] = (),
        excuse: Iterable[tuple[Item, Item]] = (),
        margins: Margins | None = None,
    ) -> None:
        scenes = [] if scene is None else list(scene) if isinstance(scene, list | tuple) else [scene]
        self.scenes = [each for each in scenes if isinstance(each, Scene)]
        if len(self.scenes) != len(scenes):
            raise TypeError(f"scene: expected a Scene or a list of them, and got {type(scene).__name__}")
        if len(scenes) > _MOST_SCENES:
            raise ValueError(f"scene: the limit is {_MOST_SCENES} scenes")
        # A generator can be read only once.
        self.attached = list(attached)
        if not all(isinstance(held, Attached) for held in self.attached):
            raise TypeError("attached: expected a sequence of Attached")
        if not isinstance(margins, Margins | None):
            raise TypeError(f"margins: expected Margins, and got {type(margins).__name__}")
        self.links, margins = links, margins or Margins()
        self.own_names = links + [held.name or f"attached {place}" for place, held in enumerate(self.attached)]
        self.base, self.environment = _arrays.poses("base", base), _arrays.indices("environment", environment)
        self.mask = _arrays.mask_bits("mask", mask)
        self.attachments = [
            (
                link_index(links, "attached", held.link),
                native_shape("attached", held.shape),
                _arrays.one_pose("attached", held.pose),
            )
            for held in self.attached
        ]
        self.given = {
            "scenes": [each._native for each in self.scenes],
            "itself": bool(itself),
            "mask": self.mask,
            "attached": self.attachments,
            "excused": [codes for pair in excuse for codes in self._pairs("excuse", pair)],
            "margin_for_itself": margins.itself,
            "margin_for_obstacles": margins.obstacles,
            "padding": [(link_index(links, "padding", link), more) for link, more in margins.padding.items()],
            "pair_margins": [
                (*codes, margin) for pair, margin in margins.pairs.items() for codes in self._pairs("margins", pair)
            ],
            "ease_tight_pairs": bool(margins.ease_tight_pairs),
        }

    def bodies(self, argument: str, item: str | int) -> list[Code]:
        """The bodies that have a name, or the one that has a number."""
        if isinstance(item, str):
            scenes = enumerate(self.scenes, _BODY)
            return [(kind, index) for kind, scene in scenes for index in scene._native.named(item)]
        index = _arrays.whole_number(argument, item, 0, 2**31)
        for kind, scene in enumerate(self.scenes, _BODY):
            if index < scene._native.places():
                return [(kind, index)]
            index -= scene._native.places()
        raise ValueError(f"{argument}: there is no body {item}")

    def _codes(self, argument: str, item: Item) -> tuple[list[Code], list[Code]]:
        """The robot's own items that ``item`` may mean, and the bodies."""
        if isinstance(item, Attached):
            if item not in self.attached:
                raise ValueError(f"{argument}: it names an attachment that is not in attached")
            return [(_ATTACHMENT, self.attached.index(item))], []
        count, bodies = len(self.links), self.bodies(argument, item)
        places = [place for place, name in enumerate(self.own_names) if name == item]
        own = [(_LINK, place) if place < count else (_ATTACHMENT, place - count) for place in places]
        if not own and not bodies:
            raise ValueError(f"{argument}: there is no link {item!r}, and no attachment or body of that name")
        return own, bodies

    def _pairs(self, argument: str, pair: tuple[Item, Item]) -> list[tuple[Code, Code]]:
        if isinstance(pair, str) or len(pair) != 2:
            raise ValueError(f"{argument}: expected pairs, and got {pair!r}")
        first, (own, bodies) = self._codes(argument, pair[0]), self._codes(argument, pair[1])
        if not first[0]:
            if not own:
                raise ValueError(f"{argument}: one of {pair!r} must be a link or an attachment")
            return [(a, b) for a in own for b in first[1]]
        if own and bodies:
            raise ValueError(f"{argument}: {pair[1]!r} is both a link and a body: give the body's index")
        return [(a, b) for a in first[0] for b in own + bodies]
