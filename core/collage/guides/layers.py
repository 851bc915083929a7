"""A guide in layers, which are packed one over another, each with pieces of its own size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...imaging.pictures import blur, size_of
from .guide import FEATURE_SIZE, Guide

_TO_OUTLINE = 21  # patches for each long side's length of outline
_IN_FRONT = 0.35  # the least focus on a layer that lies over another


class Role(NamedTuple):
    """How a layer is packed."""

    to_fill: float  # patches for the whole canvas
    power: float = 1.0  # of its area, which its count goes by. A small subject has as many parts as a large one.
    calm: float = 0.8  # how much a cut-out's own texture counts against it
    level: float = 0.0  # how much its pieces lie level, beside following its forms
    variety: float = 1.0  # the power of the setting of that name
    reshading: float = 0.03  # the price of making a cut-out lighter or darker
    reuse: float = 1.0  # the price of using one often
    allowance: float = 1.0  # how many times its fair share a cut-out may have
    hue: float = 1.4  # how much it counts beside tone, which can still be mended after a cut-out is chosen
    darkest: float = 0.0  # the least brightness of a cut-out, where the settings allow less
    outline: float = 1.0  # how much gaps count beside colour, and to a lesser degree spilling
    underneath: float = 0.13  # the share of pieces that go under the others, to close gaps
    fixed: bool = False  # whether its pieces are too small for the optimiser to see, and stay as they are packed


# A drawing is flat, so each change of cut-out shows as noise on it.
FIGURE, GROUP, PROPS = Role(560, 0.7, reuse=0.2), Role(950, 0.7, reuse=0.2), Role(1700, reuse=0.2)
# It must not compete with what is in front, and a disc in a sky would be taken for a sun.
BACKDROP = Role(220, calm=6.0, level=3.0, reuse=0.2)
PICTURE = Role(950, 0.38, calm=0.5, reshading=0.04, darkest=0.45, underneath=0.09)
SCENERY = PICTURE._replace(to_fill=380, calm=1.0, variety=0.7)
FUR = Role(600, 0.38, calm=2.0, variety=0.65, reshading=0.025, reuse=0.4, allowance=1.2, underneath=0.08)
SKIN = Role(330, 0.45, calm=4.0, variety=0.45, reshading=0.06, reuse=0.3, allowance=1.3, underneath=0.1)
FEATURE = Role(1, 0, calm=1.0, underneath=0, reshading=0.005, reuse=0.1, fixed=True)


class Layer(NamedTuple):
    guide: Guide
    role: Role

    @property
    def need(self) -> float:
        """How many patches suit it."""
        alpha = self.guide.alpha
        outline = (alpha.diff(dim=2).abs().sum() + alpha.diff(dim=3).abs().sum()) / max(size_of(alpha))
        return float(
            self.role.to_fill * alpha.mean() ** self.role.power + _TO_OUTLINE * outline * (not self.role.fixed)
        )


def flattened(layers: Sequence[Layer]) -> Guide:
    """Layers, the lowest first, as one guide. What is in front, and the ground just around it, count most."""
    whole = layers[0].guide
    for front, _ in layers[1:]:
        around = _IN_FRONT * (3 * blur(front.alpha, FEATURE_SIZE * max(size_of(front.alpha)))).clamp(max=1)
        focus = whole.focus.maximum(front.focus).maximum(around)
        whole = Guide(front.over(whole.colour), whole.alpha.maximum(front.alpha), focus)
    return whole
