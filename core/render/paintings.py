"""Draws passes of strokes as paint: composited as the paint asks, on its support, and lit."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..artwork import Paint
from . import supports
from .finish import finish
from .glazes import density
from .strokes import EDGE, Painted, draw_strokes
from .view import View


def draw_passes(
    passes: Sequence[Tensor],  # each [B, N, Stroke.COLUMNS], the first laid first
    paint: Paint,
    under: Tensor,  # broadcasts to [B, 3, H, W]
    view: View,
    backward_edge: Tensor | float | None = None,
) -> Painted:
    """The paint's own colour, before the light. A glaze's cover is how much of the light it takes at most."""
    passes = [each for each in passes if each.shape[1]]
    if not passes:
        return Painted(under.expand(-1, 3, *view.size), *under.new_zeros(2, len(under), 1, *view.size))
    if paint.compositor == "over":
        return draw_strokes(torch.cat(passes, 1), paint, under, view, EDGE, backward_edge)
    clear = (-density(passes, paint, _tooth(paint, view, under), view, backward_edge)).exp()
    cover = 1 - clear.detach().amin(1, keepdim=True)
    return Painted(under * clear, cover, torch.zeros_like(cover))


def draw_painting(
    passes: Sequence[Tensor], paint: Paint, under: Tensor, view: View, backward_edge: Tensor | float | None = None
) -> Tensor:
    """The finished picture on an opaque ground."""
    return finish(draw_passes(passes, paint, under, view, backward_edge), paint, _tooth(paint, view, under), view)


def draw_layer(
    passes: Sequence[Tensor], paint: Paint, under: Tensor, under_alpha: Tensor, view: View, lowest: bool
) -> tuple[Tensor, Tensor]:
    """The finished picture on a premultiplied ground that may be transparent, and its alpha."""
    # A glaze can only darken, so where the ground is transparent it darkens white, which is then taken out again.
    white = 1 - under_alpha if paint.compositor == "glaze" else None
    painted = draw_passes(passes, paint, under if white is None else under + white, view)
    alpha = under_alpha + painted.cover * (1 - under_alpha)
    if white is not None:
        painted = painted._replace(colour=painted.colour - (1 - alpha))
    return finish(painted, paint, _tooth(paint, view, under), view, alpha, lowest), alpha


def _tooth(paint: Paint, view: View, like: Tensor) -> Tensor | None:
    return supports.tooth(paint, view, like.device) if paint.grain else None
