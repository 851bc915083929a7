"""The artwork: a background and ordered layers of marks.

Coordinates don't depend on resolution. The long side of the canvas is 1, x runs right, y runs down,
and angles are in radians, clockwise. Tensors here are on the CPU and are never changed in place.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from PIL import Image

from ..runtime import limits
from ..runtime.settings import Rgb
from .marks import Cutout
from .medium import Medium

if TYPE_CHECKING:  # settings use this package, and the command line reads those without torch
    from torch import Tensor

Blend = Literal["paper", "transparency", "masked", "masked_normalised", "opacity"]


@dataclass(frozen=True, eq=False)
class StrokeLayer:
    strokes: Tensor  # [N, Stroke.COLUMNS], the lowest first
    passes: tuple[int, ...]  # how many strokes each pass laid
    medium: Medium
    mask: Image.Image | None = None  # mode L, stretched over the canvas; nothing is painted on black

    def __len__(self) -> int:
        return len(self.strokes)

    def by_pass(self) -> tuple[Tensor, ...]:
        return self.strokes.split(list(self.passes))


@dataclass(frozen=True, eq=False)
class PatchLayer:
    patches: Tensor  # [N, Patch.COLUMNS]
    sources: Tensor  # [N] int64, into `cutouts`
    pinned: Tensor  # [N] bool
    cutouts: tuple[Cutout, ...]  # the whole library, so that the collage can be edited and resumed
    blend: Blend = "paper"
    shadow: float = 0.0
    invert: bool = False
    history: tuple[tuple[Tensor, Tensor], ...] = field(default=(), repr=False)  # earlier (patches, sources)

    def __len__(self) -> int:
        return len(self.patches)


Layer = StrokeLayer | PatchLayer


@dataclass(frozen=True, eq=False)
class Artwork:
    size: tuple[int, int]  # height and width in px when no other size is asked for
    background: Rgb
    layers: tuple[Layer, ...] = ()
    backdrop: Image.Image | None = None  # stretched over the canvas in place of the colour; RGB, or RGBA
    dpi: float | None = None  # of its source, at `size`

    def __post_init__(self) -> None:
        limits.at_most(len(self.layers), limits.LAYERS, "layers in one artwork")

    @property
    def extent(self) -> tuple[float, float]:
        """Width and height in the marks' coordinates."""
        height, width = self.size
        return width / max(self.size), height / max(self.size)

    @property
    def transparent(self) -> bool:
        """Whether its own ground has alpha, so that its picture has too."""
        return self.backdrop is not None and self.backdrop.mode == "RGBA"

    def under(self, layer: Layer) -> Artwork:
        """This artwork with one more layer on top."""
        return replace(self, layers=(*self.layers, layer))
