"""How far patches may change from where they start, and how fast."""

import math
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from ..artwork import Patch
from ..runtime.devices import constant
from .settings import CollageSettings

SHRINK, GROW = 0.65, 2.0  # from a patch's first size. Left free, patches shrink until none can be made out.
_SQUEEZE, _SHEAR = 0.35, 0.2  # the paper's limits
_NEIGHBOURHOOD = 0.08  # of the canvas's long side
_FREE = 1e4
_TINTS = (Patch.RED, Patch.GREEN, Patch.BLUE)
_PLACE_RATE = 0.04  # times the root of the usual size, so that small patches still cross the canvas
# Adam's steps. Each takes a patch across its range in some dozens of steps.
_RATES = {
    Patch.ANGLE: 0.05, Patch.SIZE: 0.02, Patch.SQUEEZE: 0.015, Patch.SHEAR: 0.01, **dict.fromkeys(_TINTS, 0.025),
    Patch.HUE: 0.06, Patch.SATURATION: 0.03, Patch.ORDER: 0.02,
}  # fmt: skip


@dataclass(frozen=True)
class Constraints:
    settings: CollageSettings
    extent: tuple[float, float]
    usual_size: float

    def tints(self) -> tuple[float, float]:
        return max(1 - 1.25 * self.settings.recolour, 0.03), 1 + 0.6 * self.settings.recolour

    def bounds(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Bounds that always hold the patches as they are, since the artist may have put them anywhere."""
        bend, hsv = self.settings.distortion, self.settings.recolour * (self.settings.colour_space == "hsv")
        ranges = {
            Patch.X: (0, self.extent[0]),
            Patch.Y: (0, self.extent[1]),
            Patch.ANGLE: (-_FREE, _FREE),
            Patch.SIZE: (SHRINK, GROW),
            Patch.SQUEEZE: (-_SQUEEZE * bend, _SQUEEZE * bend),
            Patch.SHEAR: (-_SHEAR * bend, _SHEAR * bend),
            **dict.fromkeys(_TINTS, self.tints()),
            Patch.HUE: (-math.pi * hsv, math.pi * hsv),
            Patch.SATURATION: (1 - hsv, 1 + hsv),
            Patch.ORDER: (0, 1),
        }
        low, high = (_rows({column: ends[end] for column, ends in ranges.items()}, patches) for end in (0, 1))
        return low.minimum(patches), high.maximum(patches)

    def rates(self, patches: Tensor) -> Tensor:
        place = _PLACE_RATE * math.sqrt(self.usual_size)
        fixed = {Patch.SIZE: 0.0} if self.settings.natural_sizes else {}
        return _rows(_RATES | {Patch.X: place, Patch.Y: place} | fixed, patches)

    def tied(self, patches: Tensor) -> Tensor:
        """The same patches, but in HSV the three multipliers get one gradient, as the value."""
        if self.settings.colour_space != "hsv":
            return patches
        tint = patches[..., Patch.TINT]
        shared = tint.mean(-1, keepdim=True) - tint
        return patches + F.pad(shared - shared.detach(), (Patch.RED, Patch.COLUMNS - Patch.BLUE - 1))


def _row(columns: dict[int, float], like: Tensor) -> Tensor:
    return constant(tuple(float(columns.get(column, 0)) for column in range(Patch.COLUMNS)), like.device)


def _rows(columns: dict[int, float], patches: Tensor) -> Tensor:
    """A value for each column of each patch, where that for size is a multiple of the patch's own."""
    table = _row(columns, patches).expand_as(patches).clone()
    table[..., Patch.SIZE] *= patches[..., Patch.SIZE]
    return table


def with_shared_gradients(patches: Tensor) -> Tensor:
    """The same patches, but neighbours share their gradients for place and tint, and so move as shapes."""
    places = patches.detach()[..., :2]
    nearness = ((places[:, :, None] - places[:, None]).square().sum(-1) / (-2 * _NEIGHBOURHOOD**2)).exp()
    shared = _row(dict.fromkeys((Patch.X, Patch.Y, *_TINTS), 1.0), patches)
    return patches + (nearness * nearness.sum(1, keepdim=True).rsqrt()) @ (patches - patches.detach()) * shared
