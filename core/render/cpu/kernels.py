"""The CPU kernels as the renderer calls them: tensors in, tensors out."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...imaging.pictures import Size
from ...runtime import limits
from ..brush import Brush
from ..tiles import Bins, grid
from . import patches, strokes, tiles
from .jit import Kernel, sum_by_mark


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def bin_marks(boxes: Tensor, size: Size, _: object) -> Bins:
    rows, columns = grid(size)
    starts = np.zeros(len(boxes) * rows * columns + 1, np.int32)
    tiles.scan(*_arrays(boxes), rows, columns, starts[1:], np.empty(0, np.int32))
    limits.at_most(int(starts.sum()), limits.PAIRS, "overlapping marks")
    starts = starts.cumsum(dtype=np.int32)
    marks = np.empty(starts[-1], np.int32)
    tiles.scan(*_arrays(boxes), rows, columns, starts.copy(), marks)
    return Bins(torch.from_numpy(starts), torch.from_numpy(marks))


def _of_marks(kernel: Kernel, inputs: list[Any], bins: Bins) -> Tensor:
    total = torch.zeros(inputs[0].shape, dtype=torch.float32)
    of_pairs = np.zeros((len(bins.marks), total.shape[1]), np.float32)
    kernel(*inputs, of_pairs)
    sum_by_mark(of_pairs, *_arrays(bins.marks, total))
    return total


def _stroke_inputs(shapes: Tensor, brush: Brush, bins: Bins, *pictures: Tensor) -> list[Any]:
    table = torch.empty(0) if brush.table is None else brush.table.flatten()
    return _arrays(shapes, brush.numbers, brush.lookups, table, brush.tooth, *bins, *pictures)


def strokes_forward(shapes: Tensor, brush: Brush, bins: Bins, *pictures: Tensor) -> None:
    """The pictures are what is under the strokes, then the colour, cover and height to fill."""
    strokes.forward(*_stroke_inputs(shapes, brush, bins, *pictures))


def strokes_backward(shapes: Tensor, brush: Brush, bins: Bins, *pictures: Tensor) -> Tensor:
    """The pictures are the colour and the cover, then their gradients."""
    return _of_marks(strokes.backward, _stroke_inputs(shapes, brush, bins, *pictures), bins)


def patches_forward(numbers: Tensor, slots: Tensor, texels: Tensor, bins: Bins, ordered: bool, layer: Tensor) -> None:
    patches.forward(*_arrays(numbers, slots, texels, *bins), np.float32(ordered), *_arrays(layer))


def patches_backward(
    numbers: Tensor, slots: Tensor, texels: Tensor, bins: Bins, ordered: bool, layer: Tensor, gradient: Tensor
) -> Tensor:
    inputs = [*_arrays(numbers, slots, texels, *bins), np.float32(ordered), *_arrays(layer, gradient)]
    return _of_marks(patches.backward, inputs, bins)
