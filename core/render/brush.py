"""What the stroke kernels are given besides the strokes' shapes."""

from typing import NamedTuple

from torch import Tensor

GATE = 2.5  # how sharply wetness turns paint on
FULL_LOAD = 1.6  # the wetness in the middle of a stroke, before its texture and dryness
SHAPE_COLUMNS, LOOKUP_COLUMNS = 17, 12


class Brush(NamedTuple):
    """None of it has a gradient."""

    # [12]: edge, backward edge, bluntness, streaks, 1 / fray, dryness, rim, pivot; 1 if strokes hide each other and 0
    # if they are summed; how much the tooth counts towards wetness; 1 if the texture is a mark; relief
    numbers: Tensor
    lookups: Tensor  # [B * N, LOOKUP_COLUMNS]: a `textures.Lookup`, thickness, the edge's margin, a second colour
    table: Tensor | None  # [texels, 3]
    tooth: Tensor  # [1, 1, H, W], read only where it counts
