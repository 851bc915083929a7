"""Runs a convolutional network over a picture in strips, so that its memory is bounded."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint


def in_strips[T](work: Callable[[Tensor, slice], T], picture: Tensor, rows: int, halo: int) -> list[T]:
    """Call `work(strip, own)` from top to bottom, where `own` is the strip's rows less their context.

    `halo` must be a multiple of the network's stride. With several strips, the backward pass
    computes each one again instead of keeping them all.
    """
    height = picture.shape[2]
    if rows >= height:
        return [work(picture, slice(0, height))]
    rows = max(rows // halo, 1) * halo
    results = []
    for top in range(0, height, rows):
        start = max(top - halo, 0)
        arguments = picture[:, :, start : top + rows + halo], slice(top - start, min(top + rows, height) - start)
        if torch.is_grad_enabled():
            results.append(checkpoint(work, *arguments, use_reentrant=False, preserve_rng_state=False))
        else:
            results.append(work(*arguments))
    return results
