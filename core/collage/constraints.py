"""How far patches may change from where they start, and how fast."""

import math
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from ..artwork import Patch
from ..runtime.devices import constant
from .sampler import Sampler

_SQUEEZE, _SHEAR = 0.35, 0.2  # the paper's limits
_SHADING, _TINTING = 0.3, 0.7  # `recolour` frees brightness up to the first, and from there to the second frees hue
_TINTS = (Patch.RED, Patch.GREEN, Patch.BLUE)
# Adam's steps, with place and size as shares of the patch's size. Each crosses its range in some dozens of steps.
_RATES = {
    Patch.X: 0.1, Patch.Y: 0.1, Patch.ANGLE: 0.05, Patch.SIZE: 0.02, Patch.SQUEEZE: 0.015, Patch.SHEAR: 0.01,
    **dict.fromkeys(_TINTS, 0.025), Patch.HUE: 0.06, Patch.SATURATION: 0.03, Patch.ORDER: 0.02,
}  # fmt: skip


class Leash(NamedTuple):
    reach: float  # in the patch's own size
    turn: float
    shrink: float  # left free, patches shrink until none can be made out
    grow: float
    pace: float  # of its place


# Packed pieces stay near their places, and so stay visible.
_SHORT, _LONG = Leash(0.45, 0.5, 0.8, 1.2, 0.3), Leash(1e4, 1e4, 0.65, 2.0, 1.0)


class Constraints:
    def __init__(self, sampler: Sampler) -> None:
        self.settings, self._extent, self._tilt = sampler.settings, sampler.task.base.extent, sampler.tilt
        self.leash = _SHORT if sampler.task.packed else _LONG
        self._darkest = sampler.task.layers[0].role.darkest if sampler.task.layers else 0.0
        self.hue_freedom = min(max((self.settings.recolour - _SHADING) / (_TINTING - _SHADING), 0), 1)

    def tints(self, darkest: float = 0.0) -> tuple[float, float]:
        shading = min(self.settings.recolour / _SHADING, 1)
        least = max(1 - 0.64 * shading, darkest * (1 - self.hue_freedom)) - 0.3 * self.hue_freedom
        return least, 1 + 0.28 * shading + 0.33 * max(self.settings.recolour - _SHADING, 0)

    def bounds(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Bounds that always hold the patches as they are, since the artist may have put them anywhere."""
        bend, hsv = self.settings.distortion, self.hue_freedom * (self.settings.colour_space == "hsv")
        ranges = {
            Patch.X: (0, self._extent[0]),
            Patch.Y: (0, self._extent[1]),
            Patch.ANGLE: (-self._tilt, self._tilt) if self._tilt < math.pi else (-_LONG.turn, _LONG.turn),
            Patch.SIZE: (0, math.inf),
            Patch.SQUEEZE: (-_SQUEEZE * bend, _SQUEEZE * bend),
            Patch.SHEAR: (-_SHEAR * bend, _SHEAR * bend),
            **dict.fromkeys(_TINTS, self.tints(self._darkest)),
            Patch.HUE: (-math.pi * hsv, math.pi * hsv),
            Patch.SATURATION: (1 - hsv, 1 + hsv),
            Patch.ORDER: (0, 1),
        }
        leash, free = self.leash, dict.fromkeys(ranges, math.inf)
        slack = free | {Patch.X: leash.reach, Patch.Y: leash.reach, Patch.ANGLE: leash.turn}
        low, high = (_row({column: ends[end] for column, ends in ranges.items()}, patches) for end in (0, 1))
        low = low.maximum(patches - _rows(slack | {Patch.SIZE: 1 - leash.shrink}, patches))
        high = high.minimum(patches + _rows(slack | {Patch.SIZE: leash.grow - 1}, patches))
        return low.minimum(patches), high.maximum(patches)

    def rates(self, patches: Tensor) -> Tensor:
        place = {column: _RATES[column] * self.leash.pace for column in (Patch.X, Patch.Y)}
        fixed = {Patch.SIZE: 0.0} if self.settings.natural_sizes else {}
        return _rows(_RATES | place | fixed, patches)

    @property
    def keeps_hue(self) -> bool:
        """Whether the three multipliers move as one. In HSV they are the value, and hue has its own column."""
        return not self.hue_freedom or self.settings.colour_space == "hsv"

    def tied(self, patches: Tensor) -> Tensor:
        """The same patches, but the three multipliers get one gradient if they move as one."""
        if not self.keeps_hue:
            return patches
        tint = patches[..., Patch.TINT]
        shared = tint.mean(-1, keepdim=True) - tint
        return patches + F.pad(shared - shared.detach(), (Patch.RED, Patch.COLUMNS - Patch.BLUE - 1))


def _row(columns: dict[int, float], like: Tensor) -> Tensor:
    return constant(tuple(float(columns.get(column, 0)) for column in range(Patch.COLUMNS)), like.device)


def _rows(columns: dict[int, float], patches: Tensor) -> Tensor:
    """A value for each column of each patch, where those for place and size are multiples of its size."""
    table = _row(columns, patches).expand_as(patches).clone()
    for column in (Patch.X, Patch.Y, Patch.SIZE):
        table[..., column] *= patches[..., Patch.SIZE]
    return table
