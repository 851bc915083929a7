"""Where patches start, how far they may go, and how fast."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Cutout, Patch
from ..runtime.devices import constant
from .regions import Region
from .settings import CollageSettings

SHRINK, GROW = 0.65, 2.0  # from a patch's first size. Left free, patches shrink until none can be made out.
_NEIGHBOURHOOD = 0.08  # of the canvas's long side
_FREE = 1e4


class Transforms:
    """The limits that the settings put on patches, and random patches within them."""

    def __init__(
        self,
        settings: CollageSettings,
        cutouts: Sequence[Cutout],
        regions: Sequence[Region],
        extent: tuple[float, float],
        count: int,
        cover: float,
        generator: torch.Generator,
    ) -> None:
        """`cover` is how many times over the patches' squares would cover the canvas."""
        self.settings, self.extent, self.generator = settings, extent, generator
        self._device = generator.device
        typical = settings.patch_size * math.sqrt(cover * math.prod(extent) / count) / 2  # root mean square
        spread = math.log(settings.variety + 1e-6)  # sizes are log-uniform about their geometric mean
        self.usual = typical / math.sqrt(math.sinh(spread) / spread)
        sides = torch.tensor([float(max(cutout.image.size)) for cutout in cutouts])
        self._natural = (sides * typical / sides.square().mean().sqrt()).to(self._device)
        self._map, self._stock = (each.to(self._device) for each in _stock(cutouts, regions))

    def chance(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self._device)

    def allowed(self, points: Tensor) -> Tensor:
        """`[..., cut-outs]`: which cut-outs may start at each point."""
        side = len(self._map)
        cells = (points * side / constant(self.extent, self._device)).long().clamp(0, side - 1)
        return self._stock[self._map[cells[..., 1], cells[..., 0]]]

    def random_sources(self, points: Tensor) -> Tensor:
        allowed = self.allowed(points)
        return (self.chance(*allowed.shape) + allowed).argmax(-1)

    def plain(self, points: Tensor, smallness: Tensor) -> Tensor:
        """Untinted patches at random angles. `smallness` runs from 0 to 1, and small ones lie on top."""
        size = self.usual * self.settings.variety ** (0.5 - smallness)
        angle, zero, one = self.chance(*size.shape) * math.tau, torch.zeros_like(size), torch.ones_like(size)
        rest = [angle, size, zero, zero, one, one, one, zero, one, 0.1 + 0.7 * smallness]
        return torch.cat([points, torch.stack(rest, -1)], -1)

    def scattered(self, batch: int, count: int, gathered: bool) -> tuple[Tensor, Tensor]:
        """Random patches and their sources, over the whole canvas or gathered in its middle."""
        points = self.chance(batch, count, 2)
        if gathered:
            radius, angle = 0.42 * points[..., :1] ** 0.6, points[..., 1] * math.tau
            points = 0.5 + radius * torch.stack([angle.cos(), angle.sin()], -1)
        points = points * constant(self.extent, self._device)
        sources = self.random_sources(points)
        return self.sized(self.plain(points, self.chance(batch, count)), sources), sources

    def sized(self, patches: Tensor, sources: Tensor) -> Tensor:
        if self.settings.natural_sizes:
            patches[..., Patch.SIZE] = self._natural[sources]
        return patches

    def first_sizes(self) -> list[float]:
        """The least and the greatest that a new patch can have."""
        if self.settings.natural_sizes:
            return [float(size) for size in self._natural.aminmax()]
        return [self.usual * self.settings.variety**power for power in (-0.5, 0.5)]

    def tints(self) -> tuple[float, float]:
        return max(1 - 1.25 * self.settings.recolour, 0.03), 1 + 0.6 * self.settings.recolour

    def bounds(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Bounds that always hold the patches as they are, since the artist may have put them anywhere."""
        bend, hsv = self.settings.distortion, self.settings.recolour * (self.settings.colour_space == "hsv")
        ranges = (
            (0, self.extent[0]), (0, self.extent[1]), (-_FREE, _FREE), (SHRINK, GROW),
            (-0.35 * bend, 0.35 * bend), (-0.2 * bend, 0.2 * bend),
            *[self.tints()] * 3, (-math.pi * hsv, math.pi * hsv), (1 - hsv, 1 + hsv), (0, 1),
        )  # fmt: skip
        low, high = (_by_size(bound, patches) for bound in constant(ranges, self._device).T)
        return low.minimum(patches), high.maximum(patches)

    def rates(self, patches: Tensor) -> Tensor:
        place, size = 0.04 * math.sqrt(self.usual), 0 if self.settings.natural_sizes else 0.02
        paces = (place, place, 0.05, size, 0.015, 0.01, 0.025, 0.025, 0.025, 0.06, 0.03, 0.02)
        return _by_size(constant(paces, self._device), patches)

    def tied(self, patches: Tensor) -> Tensor:
        """The same patches, but in HSV the three multipliers get one gradient, as the value."""
        if self.settings.colour_space != "hsv":
            return patches
        tint = patches[..., Patch.TINT]
        shared = tint.mean(-1, keepdim=True) - tint
        return patches + F.pad(shared - shared.detach(), (Patch.RED, Patch.COLUMNS - Patch.BLUE - 1))


def _by_size(columns: Tensor, patches: Tensor) -> Tensor:
    """A value for each column of each patch, where that for size is a multiple of the patch's own."""
    table = columns.expand_as(patches).clone()
    table[..., Patch.SIZE] *= patches[..., Patch.SIZE]
    return table


def in_company(patches: Tensor) -> Tensor:
    """The same patches, but neighbours share their gradients for place and tint, and so move as shapes."""
    places = patches.detach()[..., :2]
    nearness = ((places[:, :, None] - places[:, None]).square().sum(-1) / (-2 * _NEIGHBOURHOOD**2)).exp()
    shared = constant((1, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0), patches.device)
    return patches + (nearness * nearness.sum(1, keepdim=True).rsqrt()) @ (patches - patches.detach()) * shared


def garishness(patches: Tensor) -> Tensor:
    """How far the multipliers change hue, and a little how far brightness: one number an individual."""
    tint = patches[..., Patch.TINT]
    brightness = tint.mean(-1, keepdim=True)
    return ((tint - brightness).square() + 0.08 * (brightness - 1).square()).sum(-1).mean(1)


def _stock(cutouts: Sequence[Cutout], regions: Sequence[Region], side: int = 64) -> tuple[Tensor, Tensor]:
    """A map of which stock serves each place, and the cut-outs `[stocks, S]` in each stock."""
    nearest, places = torch.full((side, side), math.inf), torch.zeros(side, side, dtype=torch.int64)
    stocks = [torch.ones(len(cutouts), dtype=torch.bool)]
    if not any(region.library for region in regions):
        return places, torch.stack(stocks)
    t = (torch.arange(side) + 0.5) / side
    for region in regions:
        left, top, right, bottom = region.brief.box
        across, down = (2 * t - left - right).abs() / (right - left), (2 * t - top - bottom).abs() / (bottom - top)
        away = torch.maximum(across, down[:, None])
        if region.brief.mask is not None:
            away = torch.where(F.adaptive_avg_pool2d(region.brief.mask, side)[0, 0] > 0.5, 0, math.inf)
        places[(away <= 1) & (away < nearest)] = len(stocks) if region.library else 0
        nearest = nearest.minimum(away)
        if region.library:
            own = {cutout.digest for cutout in region.library.cutouts}
            stocks.append(torch.tensor([cutout.digest in own for cutout in cutouts]))
    elsewhere = ~torch.stack(stocks[1:]).any(0)
    stocks[0] = elsewhere if elsewhere.any() else stocks[0]
    return places, torch.stack(stocks)
