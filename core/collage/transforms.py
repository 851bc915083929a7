"""Where patches start, how far they may go, and how fast."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Cutout, Patch
from ..studio import constant
from .regions import Region
from .settings import CollageSettings

T = dict(shrink=0.0, glo=0.0, cover=2.5, spread=1.0, radius=0.4, parked=0.0, blur0=0.0, group=0.0, gsig=0.08, sketch=0, sres=28, near=1.0, sumk=0.0, calm=0.0, pos=0.0067, ang=0.04, size=0.02, col=0.025, order=0.02, soft=0.6, harden=0.7, every=20, share=0.05, until=0.75, wish=0.3, b1=0.9, b2=0.95, bg=0.02, hold=0.3, tint0=0.0, grow=2.0, rs=0.7, smooth=0.0, ema=0.15, ground=0.6)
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
        # Sizes are log-uniform, so this is their root mean square over their geometric mean.
        spread = math.sqrt(math.sinh(math.log(settings.variety + 1e-6)) / math.log(settings.variety + 1e-6))
        self.usual = settings.patch_size * math.sqrt(cover * math.prod(extent) / count) / (2 * spread)
        sides = torch.tensor([float(max(cutout.image.size)) for cutout in cutouts])
        self.natural = (sides / sides.square().mean().sqrt() * self.usual * spread).to(self._device)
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
        zero, one = torch.zeros_like(size), torch.ones_like(size)
        rest = [self.chance(*size.shape) * math.tau, size, zero, zero, one, one, one, zero, one, 0.1 + 0.7 * smallness]
        return torch.cat([points, torch.stack(rest, -1)], -1)

    def scattered(self, batch: int, count: int, gathered: float) -> tuple[Tensor, Tensor]:
        """Random patches and their sources. `gathered` draws them from the whole canvas to its middle."""
        u, angle = self.chance(batch, count, 2), self.chance(batch, count) * math.tau
        disc = 0.5 + T["radius"] * u[..., :1] ** 0.6 * torch.stack([angle.cos(), angle.sin()], -1)
        points = torch.where(self.chance(batch, count, 1) < gathered, disc, u) * constant(self.extent, self._device)
        sources = self.random_sources(points)
        return self.sized(self.plain(points, self.chance(batch, count)), sources), sources

    def sized(self, patches: Tensor, sources: Tensor) -> Tensor:
        if self.settings.natural_sizes:
            patches[..., Patch.SIZE] = self.natural[sources]
        return patches

    def tints(self) -> tuple[float, float]:
        amount = self.settings.recolour
        return max(1 - 1.25 * amount, 0.03), 1 + 0.6 * amount

    def bounds(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Bounds that always hold the patches as they are, since the artist may have put them anywhere."""
        s, hsv = self.settings, self.settings.recolour * (self.settings.colour_space == "hsv")
        reach = 1.0 if s.natural_sizes else T["grow"] * math.sqrt(s.variety)
        ranges = (
            (0, self.extent[0]), (0, self.extent[1]), (-_FREE, _FREE), (self.usual / reach, self.usual * reach),
            (-0.35 * s.distortion, 0.35 * s.distortion), (-0.2 * s.distortion, 0.2 * s.distortion),
            *[self.tints()] * 3, (-math.pi * hsv, math.pi * hsv), (1 - hsv, 1 + hsv), (0, 1),
        )  # fmt: skip
        low, high = constant(ranges, self._device).T
        if T["shrink"]:
            low = low.expand_as(patches).clone()
            low[..., Patch.SIZE] = low[..., Patch.SIZE].maximum(patches[..., Patch.SIZE] * T["shrink"])
        return low.minimum(patches), high.maximum(patches)

    def rates(self, patches: Tensor, pinned: Tensor) -> Tensor:
        place = T["pos"] * (self.usual / 0.034) ** 0.5
        size = 0 if self.settings.natural_sizes else T["size"]
        paces = (place, place, T["ang"], size, 0.015, 0.01, T["col"], T["col"], T["col"], 0.06, 0.03, T["order"])
        rates = constant(paces, self._device).expand_as(patches) * ~pinned[..., None]
        rates[..., Patch.SIZE] *= patches[..., Patch.SIZE]
        return rates

    def tied(self, patches: Tensor) -> Tensor:
        """In HSV the three multipliers move as one, the value."""
        if self.settings.colour_space != "hsv":
            return patches
        tint = patches[..., Patch.TINT]
        shared = tint.mean(-1, keepdim=True) - tint
        return patches + F.pad(shared - shared.detach(), (Patch.RED, Patch.COLUMNS - Patch.BLUE - 1))


def _stock(cutouts: Sequence[Cutout], regions: Sequence[Region], side: int = 64) -> tuple[Tensor, Tensor]:
    """A map of which stock serves each place, and the cut-outs `[stocks, S]` in each stock."""
    nearest, places = torch.full((side, side), math.inf), torch.zeros(side, side, dtype=torch.int64)
    stocks = [torch.ones(len(cutouts), dtype=torch.bool)]
    if not any(region.library for region in regions):
        return places, torch.stack(stocks)
    t = (torch.arange(side) + 0.5) / side
    for region in regions:
        left, top, right, bottom = region.brief.box
        away = torch.maximum((2 * t - left - right).abs() / (right - left), (2 * t[:, None] - top - bottom).abs() / (bottom - top))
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
