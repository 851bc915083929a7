"""The tiles that a canvas is drawn in, and the list of which marks touch which tile."""

from typing import NamedTuple

from torch import Tensor

from ..imaging.pictures import Size

TILE = 16  # px a side
AREA = TILE * TILE
REACH = (TILE - 1) / 2  # from a tile's centre to its outermost pixel centres


class Bins(NamedTuple):
    """(tile, mark) pairs sorted by tile, each tile's topmost mark first. Padding comes last."""

    starts: Tensor  # [tiles + 1] int32, where each tile's pairs begin
    marks: Tensor  # [pairs] int32, into the batch's marks laid end to end


def grid(size: Size) -> Size:
    """Rows and columns of tiles."""
    return -(-size[0] // TILE), -(-size[1] // TILE)
