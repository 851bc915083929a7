"""The artwork: a background and ordered layers of marks.

Coordinates don't depend on resolution. The long side of the canvas is 1, x runs right, y runs down,
and angles are in radians, clockwise. Tensors here are on the CPU and are never changed in place.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from PIL import Image
from torch import Tensor

from . import limits
from .medium import Medium
from .pictures import with_long_side
from .settings import Rgb

Blend = Literal["paper", "transparency", "masked", "masked_normalised", "opacity"]


class Stroke:
    """The columns of a table of strokes.

    Along its chord, t runs from -1 to 1. The centre line lies `length * (bend t² + wave t³)` to the
    side of the chord, and the half-width is `width * (1 + wedge t + belly t²)`. It has one colour.
    Its opacity is `opacity * (1 + fade t + lean s)`, where s counts half-widths to the side of the chord.
    """

    X, Y, ANGLE, LENGTH, WIDTH, BEND, WAVE, WEDGE, BELLY, RED, GREEN, BLUE, OPACITY, FADE, LEAN, SEED = range(16)
    COLOUR = slice(RED, BLUE + 1)
    COLUMNS = 16


class Patch:
    """The columns of a table of patches: CLIP-CLOP's six affine numbers, then colour and order.

    Size is half the cut-out's long side. Squeeze multiplies its width and divides its height by
    `exp(squeeze)`. Red, green and blue are multipliers, applied after hue and saturation.
    """

    X, Y, ANGLE, SIZE, SQUEEZE, SHEAR, RED, GREEN, BLUE, HUE, SATURATION, ORDER = range(12)
    TINT = slice(RED, BLUE + 1)
    COLUMNS = 12


@dataclass(frozen=True, eq=False)
class Cutout:
    """One of the artist's cut-outs, at its original size."""

    name: str
    image: Image.Image  # RGBA

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.image.size).encode() + self.image.tobytes()).hexdigest()

    def thumbnail(self, side: int) -> Image.Image:
        size = with_long_side(self.image.size, side)
        return self.image.resize(size, Image.Resampling.HAMMING)

    @property
    def extent(self) -> tuple[float, float]:
        """Width and height, with the long side as 1."""
        width, height = self.image.size
        return width / max(width, height), height / max(width, height)


@dataclass(frozen=True, eq=False)
class StrokeLayer:
    strokes: Tensor  # [N, Stroke.COLUMNS], the lowest first
    passes: tuple[int, ...]  # how many strokes each pass laid
    medium: Medium
    mask: Image.Image | None = None  # mode L, stretched over the canvas; nothing is painted on black

    def __len__(self) -> int:
        return len(self.strokes)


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
    backdrop: Image.Image | None = None  # RGB, stretched over the canvas in place of the colour

    def __post_init__(self) -> None:
        limits.at_most(len(self.layers), limits.LAYERS, "layers in one artwork")

    @property
    def extent(self) -> tuple[float, float]:
        """Width and height in the marks' coordinates."""
        height, width = self.size
        return width / max(self.size), height / max(self.size)

    def under(self, layer: Layer) -> Artwork:
        """This artwork with one more layer on top."""
        return replace(self, layers=(*self.layers, layer))
