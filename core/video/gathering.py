"""Gathers painted frames into one batch, in no more memory than the batch's own."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor

from ..runtime import limits
from .clip import with_even_sides


def gathered(frames: Iterable[Tensor], count: int, transparent: bool) -> Tensor:
    """`[B, H, W, C]` with even sides, of at most `count` frames. With `transparent` it has alpha."""
    batch, made = torch.empty(0), 0
    for frame in map(with_even_sides, frames):
        if not made:
            limits.at_most(count * math.prod(frame.shape[2:]), limits.CLIP_PIXELS, "pixels in one node's frames")
            batch = torch.empty(count, *frame.shape[2:], 4 if transparent else frame.shape[1])
        batch[made, ..., frame.shape[1] :] = 1
        batch[made, ..., : frame.shape[1]] = frame[0].permute(1, 2, 0)
        made += 1
    return batch[:made]
