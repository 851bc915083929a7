"""Bins marks into tiles, so that rendering costs the area that marks cover, not marks × canvas."""

import torch
from torch import Tensor

from ..imaging.pictures import Size
from . import fused
from .capacity import PairCapacity, checked_count
from .tiles import REACH, TILE, Bins, grid


def bin_marks(
    boxes: Tensor,  # [B, N, 6] px: centre x and y, cosine, sine, half-length, half-width
    size: Size,
    capacity: PairCapacity | None = None,
) -> Bins:
    """Pair every tile with the marks whose oriented boxes touch it."""
    batch, count = boxes.shape[:2]

    def room_for(pairs: Tensor) -> int:
        return max(checked_count(pairs), 1) if capacity is None else capacity.reserve((batch, count, *size), pairs)

    # Numba's lists have no fixed size, which only a CPU that stands in for an accelerator asks for.
    if (kernels := fused.kernels(boxes.device)) and not (capacity and boxes.is_cpu):
        return kernels.bin_marks(boxes, size, room_for)

    rows, columns = grid(size)
    tiles = batch * rows * columns
    flipped = boxes.flatten(0, 1).flip(0)  # so that a stable sort leaves the topmost first
    x, y, cos, sin, along, across = flipped.nan_to_num(-1e9).unbind(1)
    left, wide = _span(x, cos.abs() * along + sin.abs() * across, columns)
    top, tall = _span(y, sin.abs() * along + cos.abs() * across, rows)
    ends = (wide * tall).cumsum(0)
    length = room_for(ends[-1])

    # One slot for every tile of each mark's upright bounds; then drop those that its box misses.
    slot = torch.arange(length, device=boxes.device)
    owner = torch.searchsorted(ends, slot, right=True).clamp_(max=batch * count - 1)
    first, left, top, wide = torch.stack([ends - wide * tall, left, top, wide.clamp(min=1)])[:, owner]
    column, row = left + (slot - first) % wide, top + (slot - first) // wide
    x, y, cos, sin, along, across = flipped[owner].unbind(1)
    dx, dy = (column + 0.5) * TILE - x, (row + 0.5) * TILE - y
    reach = REACH * (cos.abs() + sin.abs())
    touches = ((dx * cos + dy * sin).abs() <= along + reach) & ((dy * cos - dx * sin).abs() <= across + reach)

    mark = batch * count - 1 - owner
    tile = torch.where(touches & (slot < ends[-1]), (mark // count * rows + row) * columns + column, tiles)
    tile, order = tile.int().sort(stable=True)
    every = torch.arange(tiles + 1, dtype=torch.int32, device=boxes.device)
    starts = torch.searchsorted(tile, every, out_int32=True)
    marks = mark.int()[order]
    return Bins(starts, marks[: max(int(starts[-1]), 1)] if capacity is None else marks)


def _span(centre: Tensor, half: Tensor, tiles: int) -> tuple[Tensor, Tensor]:
    """The first tile that an interval touches, and how many it touches."""
    first = ((centre - half) / TILE).floor_().clamp_(0, tiles)
    end = ((centre + half) / TILE).floor_().add_(1).clamp_(0, tiles)
    return first.long(), (end - first).clamp_(min=0).long()
