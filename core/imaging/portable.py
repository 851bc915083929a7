"""Resampling that works on every device.

Apple's GPUs have these operators, or their gradients, only in recent versions of torch. There they are built from
matrix products and gathers, which all versions have.
"""

import functools
import itertools

import torch
import torch.nn.functional as F
from torch import Tensor

from ..runtime.jobs import job

DEVICES_WITH_GAPS = ("mps",)


def interpolate(pictures: Tensor, size: tuple[int, int], mode: str, antialias: bool) -> Tensor:
    """`F.interpolate`, bilinear or bicubic."""
    if pictures.device.type not in DEVICES_WITH_GAPS or (mode == "bilinear" and not antialias):
        return F.interpolate(pictures, size, mode=mode, antialias=antialias)
    rows, columns = (
        _resampling_matrix(before, after, mode, antialias, pictures.device).to(pictures.dtype)
        for before, after in zip(pictures.shape[2:], size, strict=True)
    )
    return rows @ pictures @ columns.T


@functools.lru_cache(maxsize=64)
@job
def _resampling_matrix(before: int, after: int, mode: str, antialias: bool, device: torch.device) -> Tensor:
    """`[after, before]`. Resizing is linear, so this is its Jacobian, which the CPU can take."""
    lines = torch.zeros(1, after, 1, before, requires_grad=True)
    resized = F.interpolate(lines, (1, after), mode=mode, antialias=antialias)
    return torch.autograd.grad(resized[0, :, 0].trace(), lines)[0][0, :, 0].to(device)


def grid_sample(pictures: Tensor, grid: Tensor) -> Tensor:
    """`F.grid_sample`: bilinear, zero outside the pictures, and with -1 and 1 at their outer edges."""
    if pictures.device.type not in DEVICES_WITH_GAPS:
        return F.grid_sample(pictures, grid, align_corners=False)
    _, channels, height, width = pictures.shape
    u, v = grid.flatten(1, 2)[:, None].unbind(-1)
    x, y = ((u + 1) * width - 1) / 2, ((v + 1) * height - 1) / 2
    left, top = x.detach().floor(), y.detach().floor()
    columns, rows = ((left, left + 1 - x), (left + 1, x - left)), ((top, top + 1 - y), (top + 1, y - top))
    corners = []
    for (row, row_weight), (column, column_weight) in itertools.product(rows, columns):
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        index = (row.long() * width + column.long()) * inside
        texels = pictures.flatten(2).gather(2, index.expand(-1, channels, -1))
        corners.append(texels * (row_weight * column_weight * inside))
    return torch.stack(corners).sum(0).unflatten(2, grid.shape[1:3])
