"""The paper's start: large patches anywhere, at any angle."""

import math

import torch
from torch import Tensor

from ...artwork import Patch
from ...runtime.devices import constant
from ..sampler import Sampler

_GATHERED = 0.42  # the radius that a figure's patches start within, as a share of the canvas


def random_start(sampler: Sampler, kept: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """One individual's new patches and sources, to go with those that are kept."""
    task, count = sampler.task, sampler.task.count - len(kept[0])
    points = sampler.uniform(count, 2)
    if task.is_figure:
        radius, angle = _GATHERED * points[:, :1] ** 0.6, points[:, 1] * math.tau
        points = 0.5 + radius * torch.stack([angle.cos(), angle.sin()], -1)
    points = points * constant(task.base.extent, points.device)
    sources, (least, most), smallness = sampler.dealt(points, kept[1]), sampler.size_range(), sampler.uniform(count)

    patches = points.new_zeros(count, Patch.COLUMNS)
    patches[:, Patch.X], patches[:, Patch.Y] = points.T
    patches[:, Patch.ANGLE] = (2 * sampler.uniform(count) - 1) * sampler.tilt
    natural = task.settings.natural_sizes
    patches[:, Patch.SIZE] = sampler.natural_sizes[sources] if natural else most + (least - most) * smallness
    patches[:, Patch.TINT], patches[:, Patch.SATURATION] = 1, 1
    patches[:, Patch.ORDER] = 0.1 + 0.7 * smallness  # small ones lie on top
    return patches, sources
