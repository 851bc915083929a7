"""The two compositors in plain torch: ordered "over", and a weighted sum.

Both work on pairs: `[P, AREA]` holds the pixels of one tile as seen by one mark.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ..imaging.pictures import Size
from .tiles import AREA, TILE, Bins, grid

# Opacity stops just short of 1, so that a backward pass can divide by what shows through a mark.
MAX_ALPHA = 0.999
PAIRS_AT_ONCE = 16_384  # bounds the memory of a render to about 1 GB


class Pairs(NamedTuple):
    mark: Tensor  # [P]
    tile: Tensor  # [P]; padding has a tile of its own, past the last
    x: Tensor  # [P, 1, TILE] pixel centres
    y: Tensor  # [P, TILE, 1]


def accumulate(step: Callable[[Pairs, Tensor], Tensor], bins: Bins, batch: int, size: Size, channels: int) -> Tensor:
    """Fold the pairs into a canvas, topmost first, and return it as `[B, channels, H, W]`.

    `step` takes some pairs and the canvas so far, as `[tiles + 1, channels, AREA]`.
    """
    rows, columns = grid(size)
    device = bins.marks.device
    slots = torch.arange(len(bins.marks), dtype=torch.int32, device=device)
    tile = torch.searchsorted(bins.starts, slots, right=True) - 1
    centres = torch.arange(TILE, device=device) + 0.5
    x = (tile % columns * TILE)[:, None, None] + centres
    y = (tile // columns % rows * TILE)[:, None, None] + centres[:, None]

    canvas = torch.zeros(len(bins.starts), channels, AREA, device=device)
    recompute = torch.is_grad_enabled() and len(slots) > PAIRS_AT_ONCE
    for part in zip(*(column.split(PAIRS_AT_ONCE) for column in (bins.marks.long(), tile, x, y)), strict=True):
        if recompute:
            canvas = checkpoint(step, Pairs(*part), canvas, use_reentrant=False, preserve_rng_state=False)
        else:
            canvas = step(Pairs(*part), canvas)
    canvas = canvas[:-1].view(batch, rows, columns, channels, TILE, TILE).permute(0, 3, 1, 4, 2, 5)
    return canvas.reshape(batch, channels, rows * TILE, columns * TILE)[..., : size[0], : size[1]]


def add(pairs: Pairs, canvas: Tensor, paint: Tensor) -> Tensor:
    """Sum `paint`, `[P, C, AREA]`, into the canvas."""
    return canvas.index_add(0, pairs.tile, paint)


def over(pairs: Pairs, canvas: Tensor, paint: Tensor, alpha: Tensor) -> Tensor:
    """Put premultiplied `paint` under what the canvas holds. Its last channel is log transmittance."""
    log_clear = torch.log1p(-alpha)
    visible = (canvas[:, -1].index_select(0, pairs.tile) + _sum_above(log_clear, pairs, len(canvas))).exp()
    return add(pairs, canvas, torch.cat([paint * visible[:, None], log_clear[:, None]], 1))


def _sum_above(values: Tensor, pairs: Pairs, tiles: int) -> Tensor:
    """For each pair, the sum over the earlier pairs of its tile."""
    tile = pairs.tile
    totals = values.new_zeros(tiles, AREA).index_add(0, tile, values.detach())
    last = F.pad(tile[1:] != tile[:-1], (0, 1))
    # Taking each tile's total off at its end keeps the running sum small enough for fp32.
    running = _sum_before(values - totals.index_select(0, tile) * last[:, None])
    return running - running.index_select(0, torch.searchsorted(tile, tile))


def _sum_before(rows: Tensor, block: int = 64) -> Tensor:
    """The sum of the rows before each. In blocks, since a GPU scans down a column one row at a time."""
    blocks = F.pad(rows, (0, 0, 1, -(len(rows) + 1) % block)).unflatten(0, (-1, block)).cumsum(1)
    totals = blocks[:, -1:]
    return (blocks + (totals.cumsum(0) - totals)).flatten(0, 1)[: len(rows)]
