"""The Triton kernels as the renderer calls them: tensors in, tensors out."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ...imaging.pictures import Size, size_of
from ..brush import Brush
from ..compositors import MAX_ALPHA
from ..tiles import Bins, grid
from . import binning, patches, strokes
from .launch import launch

_UNCOUNTED = 2**23  # pairs. Room for every mark in every tile then costs less than waiting for their count.


def bin_marks(boxes: Tensor, size: Size, room_for: Callable[[Tensor], int]) -> Bins:
    batch, count = boxes.shape[:2]
    starts = boxes.new_zeros(batch * math.prod(grid(size)) + 1, dtype=torch.int32)
    launch(binning.scan, batch, size, boxes, starts, starts, count, fills=False)
    if (room := (len(starts) - 1) * count) <= _UNCOUNTED:
        starts = starts.cumsum(0, dtype=torch.int32)
    else:
        ends = starts.cumsum(0)
        room = room_for(ends[-1])
        starts = ends.clamp_(max=room).int()
    marks = starts.new_empty(room)
    launch(binning.scan, batch, size, boxes, starts, marks, count, fills=True)
    return Bins(starts, marks)


def _strokes(kernel: Any, shapes: Tensor, brush: Brush, bins: Bins, *pictures: Tensor) -> None:
    textured = brush.table is not None
    inputs = (shapes, brush.numbers, brush.lookups, brush.table if textured else shapes, brush.tooth, *bins)
    launch(kernel, len(pictures[0]), size_of(pictures[0]), *inputs, *pictures, textured=textured)


def strokes_forward(shapes: Tensor, brush: Brush, bins: Bins, *pictures: Tensor) -> None:
    _strokes(strokes.forward, shapes, brush, bins, *pictures)


def strokes_backward(shapes: Tensor, brush: Brush, bins: Bins, *pictures: Tensor) -> Tensor:
    of_shapes = shapes.new_zeros(shapes.shape)
    _strokes(strokes.backward, shapes, brush, bins, *pictures, of_shapes)
    return of_shapes


def _compositor(ordered: bool) -> tuple[float, float]:
    return (1.0, MAX_ALPHA / 255) if ordered else (0.0, 1 / 255)


def patches_forward(numbers: Tensor, slots: Tensor, texels: Tensor, bins: Bins, ordered: bool, layer: Tensor) -> None:
    inputs = (numbers, slots, texels, *bins, *_compositor(ordered))
    launch(patches.forward, len(layer), size_of(layer), *inputs, layer)


def patches_backward(
    numbers: Tensor, slots: Tensor, texels: Tensor, bins: Bins, ordered: bool, layer: Tensor, gradient: Tensor
) -> Tensor:
    of_numbers = numbers.new_zeros(numbers.shape)
    inputs = (numbers, slots, texels, *bins, *_compositor(ordered))
    launch(patches.backward, len(layer), size_of(layer), *inputs, layer, gradient, of_numbers)
    return of_numbers


def probe(device: torch.device) -> None:
    """Draw one empty tile and take its gradient, so that a Triton that can't work here fails before any job does."""
    zeros = torch.zeros(16, dtype=torch.int32, device=device)
    inputs = zeros.float(), zeros, zeros, Bins(zeros[:2], zeros), True, torch.empty(1, 4, 1, 1, device=device)
    patches_forward(*inputs)
    patches_backward(*inputs, torch.zeros(1, 4, 1, 1, device=device))
