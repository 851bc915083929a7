"""Random patches: their sizes, and which cut-outs may start where."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Cutout, Patch
from ..runtime.devices import constant
from .regions import Region
from .task import Task

_COVER, _LONE_COVER = 4.0, 1.5  # how many times over the patches' squares cover the canvas
_LEAST_NATURAL = 0.05  # of the typical size: a smaller patch could not be seen


class Sampler:
    def __init__(self, task: Task, rng: torch.Generator) -> None:
        self.settings, self.extent, self.rng = task.settings, task.base.extent, rng
        self._device = rng.device
        area = (_LONE_COVER if task.one_subject else _COVER) * math.prod(self.extent)
        typical = self.settings.patch_size * math.sqrt(area / task.count) / 2  # root mean square
        spread = math.log(self.settings.variety + 1e-6)  # sizes are log-uniform about their geometric mean
        self.usual_size = typical / math.sqrt(math.sinh(spread) / spread)
        sides = torch.tensor([float(max(cutout.image.size)) for cutout in task.cutouts])
        self._natural = (typical * (sides / sides.square().mean().sqrt()).clamp(min=_LEAST_NATURAL)).to(self._device)
        self._map, self._stock = (each.to(self._device) for each in _stock(task.cutouts, task.regions))

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.rng, device=self._device)

    def allowed(self, points: Tensor) -> Tensor:
        """`[..., cut-outs]`: which cut-outs may start at each point."""
        side = len(self._map)
        cells = (points * side / constant(self.extent, self._device)).long().clamp(0, side - 1)
        return self._stock[self._map[cells[..., 1], cells[..., 0]]]

    def random_sources(self, points: Tensor) -> Tensor:
        allowed = self.allowed(points)
        return (self.uniform(*allowed.shape) + allowed).argmax(-1)

    def plain(self, points: Tensor, smallness: Tensor) -> Tensor:
        """Untinted patches at random angles. `smallness` runs from 0 to 1, and small ones lie on top."""
        size = self.usual_size * self.settings.variety ** (0.5 - smallness)
        angle, zero, one = self.uniform(*size.shape) * math.tau, torch.zeros_like(size), torch.ones_like(size)
        rest = [angle, size, zero, zero, one, one, one, zero, one, 0.1 + 0.7 * smallness]
        return torch.cat([points, torch.stack(rest, -1)], -1)

    def scattered(self, batch: int, count: int, gathered: bool) -> tuple[Tensor, Tensor]:
        """Random patches and their sources, over the whole canvas or gathered in its middle."""
        points = self.uniform(batch, count, 2)
        if gathered:
            radius, angle = 0.42 * points[..., :1] ** 0.6, points[..., 1] * math.tau
            points = 0.5 + radius * torch.stack([angle.cos(), angle.sin()], -1)
        points = points * constant(self.extent, self._device)
        sources = self.random_sources(points)
        return self.sized(self.plain(points, self.uniform(batch, count)), sources), sources

    def sized(self, patches: Tensor, sources: Tensor) -> Tensor:
        if self.settings.natural_sizes:
            patches[..., Patch.SIZE] = self._natural[sources]
        return patches

    def size_range(self) -> list[float]:
        """The least and the greatest that a new patch can have."""
        if self.settings.natural_sizes:
            return [float(size) for size in self._natural.aminmax()]
        return [self.usual_size * self.settings.variety**power for power in (-0.5, 0.5)]


def _stock(cutouts: Sequence[Cutout], regions: Sequence[Region], side: int = 64) -> tuple[Tensor, Tensor]:
    """A map of which stock serves each place, and the cut-outs `[stocks, S]` in each stock."""
    nearest, places = torch.full((side, side), math.inf), torch.zeros(side, side, dtype=torch.int64)
    stocks = [torch.ones(len(cutouts), dtype=torch.bool)]
    if not any(region.library for region in regions):
        return places, torch.stack(stocks)
    t = (torch.arange(side) + 0.5) / side
    for region in regions:
        left, top, right, bottom = region.prompt.box
        across, down = (2 * t - left - right).abs() / (right - left), (2 * t - top - bottom).abs() / (bottom - top)
        away = torch.maximum(across, down[:, None])
        if region.prompt.mask is not None:
            away = torch.where(F.adaptive_avg_pool2d(region.prompt.mask, side)[0, 0] > 0.5, 0, math.inf)
        places[(away <= 1) & (away < nearest)] = len(stocks) if region.library else 0
        nearest = nearest.minimum(away)
        if region.library:
            own = {cutout.digest for cutout in region.library.cutouts}
            stocks.append(torch.tensor([cutout.digest in own for cutout in cutouts]))
    elsewhere = ~torch.stack(stocks[1:]).any(0)
    stocks[0] = elsewhere if elsewhere.any() else stocks[0]
    return places, torch.stack(stocks)
