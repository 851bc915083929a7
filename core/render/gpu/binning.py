"""`binning.bin_marks` in Triton. Each tile looks at every mark, which a GPU does sooner than it sorts."""

import triton.language as tl

from .. import tiles
from .tile import TILE, kernel

REACH = tl.constexpr(tiles.REACH)
BLOCK = tl.constexpr(256)  # marks that a tile looks at together


@kernel
def scan(
    boxes: tl.tensor,
    starts: tl.tensor,
    marks: tl.tensor,
    count: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    fills: tl.constexpr,
) -> None:
    """Count each tile's marks into `starts`, one place on. Or list as many as `starts` leaves room for."""
    tile, rows, columns = tl.program_id(0), (height + TILE - 1) // TILE, (width + TILE - 1) // TILE
    first = tile // (rows * columns) * count
    x, y = (tile % columns + 0.5) * TILE, (tile // columns % rows + 0.5) * TILE
    cursor, end = tile * 0, tile * 0
    if fills:
        cursor, end = tl.load(starts + tile), tl.load(starts + tile + 1)
    for done in range(0, count, BLOCK):
        mark = first + count - 1 - done - tl.arange(0, BLOCK)
        box, real = boxes + mark * 6, mark >= first
        dx, dy = x - tl.load(box, real, 0.0), y - tl.load(box + 1, real, 0.0)
        cos, sin = tl.load(box + 2, real, 0.0), tl.load(box + 3, real, 0.0)
        along, across = tl.load(box + 4, real, 0.0), tl.load(box + 5, real, 0.0)
        level, steep = tl.abs(cos), tl.abs(sin)
        reach = REACH * (level + steep)
        touches = (
            real
            & (tl.abs(dx) <= level * along + steep * across + TILE / 2)
            & (tl.abs(dy) <= steep * along + level * across + TILE / 2)
            & (tl.abs(dx * cos + dy * sin) <= along + reach)
            & (tl.abs(dy * cos - dx * sin) <= across + reach)
        )
        if fills:
            slot = cursor + tl.cumsum(touches.to(tl.int32), 0) - 1
            tl.store(marks + slot, mark, touches & (slot < end))
        cursor += tl.sum(touches.to(tl.int32))
    if not fills:
        tl.store(starts + tile + 1, cursor)
