"""The two kinds of mark, strokes and patches, each a row of numbers in a table."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property

from PIL import Image


class Stroke:
    """The columns of a table of strokes.

    Along its chord, t runs from -1 to 1. The centre line lies `length * (bend t² + wave t³)` to the
    side of the chord, and the half-width is `width * (1 + wedge t + belly t²)`. It has one colour.
    Its opacity is `opacity * (1 + fade t + lean s)`, where s counts half-widths to the side of the chord.
    Its edge is blended over `softness` half-widths, and its paint is `1 + impasto` times as thick as usual.
    """

    X, Y, ANGLE, LENGTH, WIDTH, BEND, WAVE, WEDGE, BELLY, RED, GREEN, BLUE, OPACITY, FADE, LEAN, SEED = range(16)
    SOFTNESS, IMPASTO = 16, 17
    COLOUR = slice(RED, BLUE + 1)
    COLUMNS = 18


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
        from ..imaging.pictures import with_long_side  # which needs torch, and this package must import without it

        size = with_long_side(self.image.size, side)
        return self.image.resize(size, Image.Resampling.HAMMING)

    @property
    def extent(self) -> tuple[float, float]:
        """Width and height, with the long side as 1."""
        width, height = self.image.size
        return width / max(width, height), height / max(width, height)
