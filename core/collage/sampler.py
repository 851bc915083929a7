"""What the settings and the regions allow a new patch to be: its size, its angle and its cut-out."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch
import torch.nn.functional as F
from PIL import ImageStat
from torch import Tensor

from ..artwork import Cutout
from ..runtime.devices import constant
from .regions import Region
from .task import Task
from .thumbnails import Thumbnails, thumbnails

_LARGEST = 0.22  # the share of a packing's pieces that would fill it, if all were of the largest size
# How many times over patches' squares cover their area: packed, scattered over a scene, and gathered into a figure.
_PACKED_COVER, _SCENE_COVER, _FIGURE_COVER = 4.0, 8.0, 1.5
_LEAST_NATURAL = 0.05  # of the typical size: a smaller patch could not be seen
_UPRIGHT = 0.1  # radians either way, as prints lie when they are pasted by hand
_FAIR_SHARE = 0.05  # of a collage, for any one cut-out of a large library


class Sampler:
    def __init__(self, task: Task, rng: torch.Generator) -> None:
        settings, device = task.settings, rng.device
        self.task, self.settings, self.rng = task, settings, rng
        packed = task.packed and task.layers
        # Each layer's share of the patches, over its share of the canvas.
        densities = (
            [n / sum(task.needs) / float(g.alpha.mean()) for n, (g, _) in zip(task.needs, task.layers, strict=True)]
            if packed
            else [1]
        )
        # The side of the room that one patch has.
        rooms = [settings.patch_size * math.sqrt(math.prod(task.base.extent) / task.count / each) for each in densities]
        self.largest_radii = [room / math.sqrt(math.pi * _LARGEST) * (1 if task.fills_gaps else 0.5) for room in rooms]
        cover = _PACKED_COVER if task.packed else _FIGURE_COVER if task.is_figure else _SCENE_COVER
        self.usual_size = rooms[0 if task.has_target else -1] * math.sqrt(cover) / 2
        sides = torch.tensor([float(max(cutout.image.size)) for cutout in task.cutouts])
        relative = (sides / sides.square().mean().sqrt()).clamp(min=_LEAST_NATURAL)
        self.natural_sizes = (self.usual_size * relative).to(device)

        upright = all_prints(task.cutouts) if settings.angles == "auto" else settings.angles == "upright"
        self.tilt = _UPRIGHT if upright else math.pi
        self.fair_share = 1 / len(task.cutouts) if task.any_colour else max(_FAIR_SHARE, 3 / len(task.cutouts))
        # A drawing may need much of one colour. A picture has no such excuse.
        self.most_share = self.fair_share if task.has_target or task.any_colour else math.inf
        self._map, self._stock = (each.to(device) for each in _stock(task.cutouts, task.regions))

    @cached_property
    def thumbnails(self) -> Thumbnails:
        return thumbnails(self.task.cutouts)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.rng, device=self.rng.device)

    def allowed(self, points: Tensor) -> Tensor:
        """`[..., cut-outs]`: which cut-outs may start at each point."""
        side = len(self._map)
        cells = (points * side / constant(self.task.base.extent, points.device)).long().clamp(0, side - 1)
        return self._stock[self._map[cells[..., 1], cells[..., 0]]]

    def random_sources(self, points: Tensor, used: Tensor) -> Tensor:
        """A cut-out for each point `[B, 2]`, which `repeats` leaves room for beside the sources `used`, `[B, N]`."""
        allowed = self.allowed(points)
        uses = torch.zeros_like(allowed, dtype=torch.int64).scatter_add_(1, used, torch.ones_like(used))
        return (self.uniform(*allowed.shape) + allowed + 2 * (uses < (self.settings.repeats or math.inf))).argmax(1)

    def dealt(self, points: Tensor, used: Tensor) -> Tensor:
        """Cut-outs for the points `[N, 2]` of one collage, which has the sources `used` already."""
        sources = used[None]
        for point in points:
            sources = torch.cat([sources, self.random_sources(point[None], sources)[None]], 1)
        return sources[0, len(used) :]

    def size_range(self) -> list[float]:
        """The least and the greatest that a new patch can have."""
        if self.settings.natural_sizes:
            return [float(size) for size in self.natural_sizes.aminmax()]
        if self.task.packed:
            return [0.45 * min(self.largest_radii) / self.settings.variety, 2.7 * max(self.largest_radii)]
        return [0.65 * self.usual_size, 1.3 * self.usual_size]  # as in the paper, from half of the largest


def all_prints(cutouts: Sequence[Cutout]) -> bool:
    """Whether they are plain rectangles, as whole photographs are."""
    return all(ImageStat.Stat(cutout.image.getchannel("A")).mean[0] > 250 for cutout in cutouts)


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
