"""The pass after the strokes: light on the paint's relief, and the tooth of the support."""

import math

import torch.nn.functional as F
from torch import Tensor

from ..artwork import Paint
from ..imaging.pictures import luma
from .strokes import Painted
from .view import View

MARGIN = 1  # px of context that the light needs on each side
_DIFFUSE, _GLOSS = 0.24, 0.16
_SHEEN = 0.07  # of oil on canvas, by which the ridges show in the darks
_SPECKLE = 0.4  # of the colour, at full grain
_TOOTH_HEIGHT = {"canvas": 0.38e-4, "paper": 2.2e-4}  # in artwork coordinates, at full grain
_FILLS_THE_TOOTH = 0.35e-3  # paint this thick half hides it
_WHITE_FILLS = 0.6


def finish(
    painted: Painted, paint: Paint, tooth: Tensor | None, view: View, alpha: Tensor | float = 1.0, lowest: bool = True
) -> Tensor:
    """The lit colour, premultiplied by `alpha` as `painted.colour` is.

    Only the `lowest` layer shows the support where it has no paint. Any other leaves those parts as they are.
    """
    colour, height = painted.colour, painted.height if paint.relief else None
    if tooth is not None and paint.support == "smooth":
        # Pigment settles in the hollows, so the grain shows most in the mid tones.
        settled = (colour * (1.08 * alpha - colour)).detach() * (tooth * paint.grain * _SPECKLE)
        colour = colour + settled * (0.3 + 0.7 * painted.cover.detach())
    elif tooth is not None:
        thin = 1 / (1 + (painted.height / (_FILLS_THE_TOOTH * view.scale)).square())
        if paint.relief:  # light paint is made with white, which has the most body
            thin = thin * (1 - _WHITE_FILLS * (painted.cover * luma(colour)).detach())
        thin = thin if lowest else thin * painted.cover.detach()
        height = painted.height + tooth * (paint.grain * _TOOTH_HEIGHT[paint.support] * view.scale) * thin
    if height is not None:
        facing = _facing(height, paint.light)
        diffuse, gloss = 1 + _DIFFUSE * facing, _GLOSS * facing.clamp(min=0).square()
        if paint.support == "canvas":
            gloss = gloss + _SHEEN * facing * (1 - colour.detach())
        colour = colour * diffuse + gloss * alpha if paint.relief else colour * diffuse
    return colour.clamp(0, 1) if paint.relief or paint.grain else colour


def _facing(height: Tensor, degrees: float) -> Tensor:
    """The surface normal's lean towards the light."""
    padded = F.pad(height, [MARGIN] * 4, mode="replicate")
    dx, dy = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2], padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    towards = dy * math.sin(math.radians(degrees)) - dx * math.cos(math.radians(degrees))
    return towards * (4 + dx * dx + dy * dy).rsqrt()
