"""Reading pictures at points, and drawing points from pictures."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..runtime.devices import constant
from .portable import grid_sample

_PLASTIC = 1.324717957  # the ratio behind the R2 sequence


def read(field: Tensor, points: Tensor, extent: tuple[float, float]) -> Tensor:
    """A field `[B, C, H, W]` at points `[B, N, K, 2]` in artwork coordinates, as `[B, N, K, C]`."""
    grid = points * constant((2 / extent[0], 2 / extent[1]), points.device) - 1
    # Clamping stands in for border padding, which MPS may lack.
    edge = constant((1 - 1 / field.shape[3], 1 - 1 / field.shape[2]), points.device)
    return grid_sample(field, grid.clamp(-edge, edge)).permute(0, 2, 3, 1)


def sample_starts(
    logits: Tensor, count: int, window: int | None, extent: tuple[float, float], generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Draw start points `[B, count, 2]` from the softmax of `logits`, and give their log-probabilities.

    This is Gumbel top-k, where only the best of each window goes first, so that strokes don't pile up.
    With no window the noise is a low-discrepancy pattern instead, which leaves no gaps either.
    """
    batch, _, height, width = logits.shape
    uniform = torch.rand(logits.shape, generator=generator, device=logits.device)
    if window is None:
        y, x = (torch.arange(side, device=logits.device) for side in (height, width))
        uniform = (x / _PLASTIC + y[:, None] / _PLASTIC**2 + uniform[..., :1, :1] + 0.03 * uniform).frac()
    score = logits.detach() - uniform.clamp_(1e-10, 1 - 1e-7).log_().neg_().log_()
    if window is not None:
        score = score - 8 * (score < _greatest_near(_greatest_near(score, window // 2, 3), window // 2, 2))
    chosen = score.flatten(1).topk(min(count, height * width)).indices
    chosen = chosen.repeat(1, math.ceil(count / chosen.shape[1]))[:, :count].flip(1)  # the likeliest on top
    within = torch.rand(batch, count, 2, generator=generator, device=logits.device)
    cells = torch.stack([chosen % width, chosen // width], -1) + 0.25 + within / 2
    points = cells * constant((extent[0] / width, extent[1] / height), logits.device)
    return points, logits.flatten(1).log_softmax(1).gather(1, chosen)


def _greatest_near(values: Tensor, reach: int, dim: int) -> Tensor:
    """A max-pooling along one axis, by doubling. torch's own is slow on one channel."""
    padding, width = (0, 0) * (3 - dim) + (reach, reach), 1
    values = F.pad(values, padding, value=-math.inf)
    while step := min(width, 2 * reach + 1 - width):
        length, width = values.shape[dim] - step, width + step
        values = torch.maximum(values.narrow(dim, 0, length), values.narrow(dim, step, length))
    return values
