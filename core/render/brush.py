"""What the stroke kernels are given besides the strokes' shapes."""

from typing import NamedTuple

from torch import Tensor

GATE = 2.5  # how sharply wetness turns paint on


class Brush(NamedTuple):
    """What the kernels need besides the strokes' shapes. None of it has a gradient."""

    numbers: Tensor  # [8]: edge, backward edge, bluntness, streaks, 1 / fray, dryness, rim, pivot
    lookups: Tensor  # [B * N, 6]: texels per px and offset, along then across; level's start; thickness
    table: Tensor | None  # from `bristles.table`
