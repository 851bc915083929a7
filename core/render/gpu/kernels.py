"""The Triton kernels as the renderer calls them: tensors in, tensors out."""

from typing import Any

import torch
from torch import Tensor

from ..brush import Brush
from ..compositors import MAX_ALPHA
from ..tiles import Bins
from . import patches, strokes

# A tile's sums then need no shared memory. With few tiles, more warps each fill the chip better.
_WARPS_FOR_MANY_TILES, _WARPS_FOR_FEW = 1, 4


def _launch(kernel: Any, bins: Bins, like: Tensor, *arguments: Any, **flags: bool) -> None:
    tiles = len(bins.starts) - 1
    arguments = tuple(each.contiguous() if isinstance(each, Tensor) else each for each in arguments)
    warps = _WARPS_FOR_MANY_TILES if tiles > 2048 else _WARPS_FOR_FEW
    with torch.cuda.device_of(like):
        kernel[(tiles,)](*arguments, *like.shape[2:], **flags, num_warps=warps)


def _strokes(kernel: Any, shapes: Tensor, brush: Brush, bins: Bins, *pictures: Tensor) -> None:
    textured = brush.table is not None
    inputs = (shapes, brush.numbers, brush.lookups, brush.table if textured else shapes, *bins)
    _launch(kernel, bins, pictures[0], *inputs, *pictures, textured=textured)


def strokes_forward(shapes: Tensor, brush: Brush, bins: Bins, under: Tensor, colour: Tensor, surface: Tensor) -> None:
    _strokes(strokes.forward, shapes, brush, bins, under, colour, surface)


def strokes_backward(shapes: Tensor, brush: Brush, bins: Bins, colour: Tensor, gradient: Tensor) -> Tensor:
    of_shapes = shapes.new_zeros(shapes.shape)
    _strokes(strokes.backward, shapes, brush, bins, colour, gradient, of_shapes)
    return of_shapes


def _compositor(ordered: bool) -> tuple[float, float]:
    return (1.0, MAX_ALPHA / 255) if ordered else (0.0, 1 / 255)


def patches_forward(numbers: Tensor, slots: Tensor, texels: Tensor, bins: Bins, ordered: bool, layer: Tensor) -> None:
    _launch(patches.forward, bins, layer, numbers, slots, texels, *bins, *_compositor(ordered), layer)


def patches_backward(
    numbers: Tensor, slots: Tensor, texels: Tensor, bins: Bins, ordered: bool, layer: Tensor, gradient: Tensor
) -> Tensor:
    of_numbers = numbers.new_zeros(numbers.shape)
    inputs = (numbers, slots, texels, *bins, *_compositor(ordered))
    _launch(patches.backward, bins, layer, *inputs, layer, gradient, of_numbers)
    return of_numbers


def probe(device: torch.device) -> None:
    """Draw one empty tile, so that a Triton that can't work here fails before any job depends on it."""
    zeros = torch.zeros(16, dtype=torch.int32, device=device)
    layer = torch.empty(1, 4, 1, 1, device=device)
    patches_forward(zeros.float(), zeros, zeros, Bins(zeros[:2], zeros), True, layer)
