"""What a collage is made from, and what it is asked to show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..artwork import Artwork, Cutout, PatchLayer
from ..imaging.pictures import Size, resize
from ..render.blends import Paste
from .guides.guide import Guide
from .guides.layers import Layer, flattened
from .regions import Region
from .settings import CollageSettings


@dataclass(frozen=True)
class Task:
    settings: CollageSettings
    cutouts: tuple[Cutout, ...]  # those of `earlier` first
    how: Paste
    base: Artwork  # what lies under the patches
    canvas: Size  # at which the collage is judged
    regions: Sequence[Region] = ()
    earlier: PatchLayer | None = None  # patches to resume
    has_target: bool = False  # whether the guide is to be matched, and not only followed
    any_colour: bool = False  # whether only its outline matters
    layers: tuple[Layer, ...] = ()  # packed one over another
    count: int = 1
    steps: int = 0

    @cached_property
    def guide(self) -> Guide | None:
        return Guide(*(resize(part, self.canvas) for part in flattened(self.layers))) if self.layers else None

    @cached_property
    def needs(self) -> list[float]:
        return [layer.need for layer in self.layers]

    @property
    def packed(self) -> bool:
        """Whether patches start where they belong, so that they need only be adjusted."""
        return self.settings.start != "random"

    @property
    def is_figure(self) -> bool:
        return self.settings.layout == "figure" if self.guide is None else bool(self.guide.alpha.mean() < 0.98)

    @property
    def on_a_picture(self) -> bool:
        return bool(self.base.layers or self.base.backdrop)

    @property
    def bare_paper(self) -> bool:
        """Whether opaque pieces are packed afresh, on a ground that is ours to choose."""
        fresh = self.packed and not (self.on_a_picture or self.earlier or self.settings.ground)
        return fresh and self.how.blend == "paper"

    @property
    def fills_gaps(self) -> bool:
        """Patches that are pasted all over a painting or a photograph let it show between them."""
        return self.is_figure or not self.on_a_picture
