"""The parts of a painting, with numbers for their passes that stay the same while close-ups come and go."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import resize, size_of
from ..painting.brushwork import Part
from ..painting.scene import Scene
from ..painting.schedule import Pass, plan
from ..painting.tones import shows_ground
from .tracks import UNDERPAINTING, Tracks

_BROAD = 0.5  # of a pass's level
_IN_FOCUS = 0.05
_WITHIN = 0.5  # of a close-up, that must lie on another for it to be painted over that one


class Section(NamedTuple):
    """The whole picture, or a close-up."""

    scene: Scene
    medium: Medium
    passes: list[tuple[int, Pass]]

    def is_broad(self, this: Pass) -> bool:
        """Whether a pass of it lays the picture's masses, for later ones to work on."""
        return this.level < _BROAD and self.scene.focus is None and not shows_ground(self.medium)

    def holds(self, tracks: Tracks) -> Tensor:
        """`[N]`: which strokes are of its passes, and in its place."""
        own = (tracks.coat >= self.passes[0][0]) & (tracks.coat <= self.passes[-1][0])
        place = self.scene.occupied() if self.scene.focus is None else self.scene.focus
        return own if place is None else own & (tracks.at(place, self.scene) > _IN_FOCUS)


def sections(parts: Sequence[Part]) -> list[Section]:
    """Close-ups side by side share their numbers. One that lies on another, as eyes on a head, has higher ones."""
    made, places = [], [part.scene.focus for part in parts]
    for index, (scene, medium, strokes) in enumerate(parts):
        tier = 1 + any(_lies_on(scene.focus, each) for each in places[:index]) if index else 0
        first = UNDERPAINTING + 1 + tier * parts[0].medium.passes
        made.append(Section(scene, medium, list(enumerate(plan(medium, strokes, scene.spacing), first))))
    return made


def _lies_on(focus: Tensor | None, other: Tensor | None) -> bool:
    if focus is None or other is None:
        return False
    return bool((focus * resize(other, size_of(focus))).sum() > _WITHIN * focus.sum())
