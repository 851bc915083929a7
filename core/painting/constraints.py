"""What a medium allows a stroke to be."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Stroke, StrokeLimits
from ..imaging.pictures import LUMA
from ..render.strokes import straight_through
from ..runtime.devices import constant

_FREE = 1e4
_TONE_BEFORE_HUE = 3  # the eye forgives a wrong hue sooner than a wrong tone

Bounds = tuple[Tensor, Tensor]  # the least and the greatest value of each number of each stroke


class PerNumber(NamedTuple):
    """An amount for each kind of number in a stroke, such as a step size."""

    place: float
    angle: float
    length: float
    width: float
    bend: float
    wave: float
    swell: float
    colour: float
    opacity: float
    fade: float
    softness: float

    def columns(self, device: torch.device) -> Tensor:
        """`[Stroke.COLUMNS]`, with 0 for the seed and the impasto."""
        outline = (self.place, self.place, self.angle, self.length, self.width, self.bend, self.wave, *[self.swell] * 2)
        return constant((*outline, *[self.colour] * 3, self.opacity, self.fade, self.fade, 0, self.softness, 0), device)


def bounds(limits: StrokeLimits, brush: Tensor) -> Bounds:
    """For strokes laid with brushes of these half-widths."""
    ranges = {
        Stroke.LENGTH: (limits.shortest, limits.longest),
        Stroke.WIDTH: (1 / limits.pressure, limits.pressure),
        Stroke.BEND: (-limits.curvature, limits.curvature),
        Stroke.WAVE: (-limits.curvature / 2, limits.curvature / 2),
        Stroke.WEDGE: (-limits.swell * 1.5, limits.swell * 1.5),
        Stroke.BELLY: (max(-limits.taper - limits.swell * 1.5, -0.95), limits.swell - limits.taper),
        Stroke.OPACITY: (0.0 if limits.priced else limits.min_opacity, limits.max_opacity),
        Stroke.FADE: (-1.5 * limits.fade, 1.5 * limits.fade),
        Stroke.LEAN: (-1.5 * limits.fade, 1.5 * limits.fade),
        Stroke.SOFTNESS: (0.0, limits.softness),
    } | dict.fromkeys((Stroke.RED, Stroke.GREEN, Stroke.BLUE), (0.0, 1.0))
    table = constant(tuple(ranges.get(c, (-_FREE, _FREE)) for c in range(Stroke.COLUMNS)), brush.device)
    relative = constant(tuple(c in (Stroke.LENGTH, Stroke.WIDTH) for c in range(Stroke.COLUMNS)), brush.device)
    unit = 1 + relative * (brush[..., None] - 1)
    return table[:, 0] * unit, table[:, 1] * unit


def usual_length(limits: StrokeLimits) -> float:
    return math.sqrt(limits.shortest * limits.longest)


def snapped(strokes: Tensor, limits: StrokeLimits) -> Tensor:
    """The strokes as they are drawn: each in the nearest colour and direction that the medium has.

    Where marks have a price, one that is too thin is left out, with an opacity of 0. Gradients pass straight through.
    """
    if limits.angles:
        wanted, step = strokes[..., Stroke.ANGLE, None], math.pi / limits.angles
        strokes = with_columns(strokes, Stroke.ANGLE, straight_through((wanted / step).round() * step, wanted))
    if limits.priced:
        wanted = strokes[..., Stroke.OPACITY, None]
        laid = wanted.clamp(min=limits.min_opacity) * (wanted > limits.min_opacity / 2)
        strokes = with_columns(strokes, Stroke.OPACITY, straight_through(laid, wanted))
    if not limits.colours:
        return strokes
    palette, wanted = constant(limits.colours, strokes.device), strokes[..., Stroke.COLOUR]
    miss = wanted.detach()[..., None, :] - palette
    cost = miss.square().sum(-1) + _TONE_BEFORE_HUE * (miss * constant(LUMA, strokes.device)).sum(-1).square()
    return with_columns(strokes, Stroke.RED, straight_through(palette[cost.argmin(-1)], wanted))


def price(strokes: Tensor, limits: StrokeLimits, spacing: float) -> Tensor:
    """What the strokes cost, as a term of the loss. Ink is counted in coats over the whole canvas."""
    opacity = snapped(strokes, limits)[..., Stroke.OPACITY]
    area = 4 * strokes[..., Stroke.LENGTH] * strokes[..., Stroke.WIDTH] / spacing**2
    return (opacity * (limits.stroke_price + limits.ink_price * area)).mean()


def laid_only(strokes: Tensor) -> Tensor:
    """One painting's snapped strokes, without those that were left out."""
    return strokes[:, strokes[0, :, Stroke.OPACITY] > 0]


def with_columns(strokes: Tensor, first: int, values: Tensor) -> Tensor:
    """A copy of the strokes with some neighbouring columns replaced."""
    return torch.cat([strokes[..., :first], values, strokes[..., first + values.shape[-1] :]], -1)
