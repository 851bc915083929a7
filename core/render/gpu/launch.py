"""Launches a Triton kernel over a picture's tiles, during a CUDA graph's capture too."""

import math
from typing import Any

import torch
from torch import Tensor

from ...imaging.pictures import Size
from ..tiles import grid

# With one warp, a tile's sums need no shared memory. With few tiles, more warps each fill the chip better.
_MANY_TILES, _WARPS_FOR_MANY, _WARPS_FOR_FEW = 2048, 1, 4


def launch(kernel: Any, batch: int, size: Size, *arguments: Any, **flags: Any) -> None:
    """The kernel takes `arguments`, of which the first is a tensor, then the pictures' size, then constant `flags`."""
    tiles, like = batch * math.prod(grid(size)), arguments[0]
    arguments = (*(each.contiguous() if isinstance(each, Tensor) else each for each in arguments), *size)
    warps = _WARPS_FOR_MANY if tiles > _MANY_TILES else _WARPS_FOR_FEW
    with torch.cuda.device_of(like):
        if not _memory_is_unmapped(like):
            kernel[(tiles,)](*arguments, **flags, num_warps=warps)
            return
        # Triton would refuse the tensors, but it takes bare addresses unchecked.
        compiled = kernel.warmup(*arguments, **flags, num_warps=warps, grid=(tiles,))
        values = [each.data_ptr() if isinstance(each, Tensor) else each for each in arguments]
        compiled[(tiles, 1, 1)](*values, *flags.values())


def _memory_is_unmapped(like: Tensor) -> bool:
    """Under cudaMallocAsync, which is ComfyUI's default, a graph's memory exists only once it is replayed."""
    return like.is_cuda and torch.cuda.is_current_stream_capturing() and torch.cuda.get_allocator_backend() != "native"
