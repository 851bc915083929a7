"""Boil: the shimmer of animation that is painted by hand, where no stroke is made quite the same way twice."""

import torch
from torch import Tensor

from ..artwork import Medium, Stroke

FRAMES = 2  # that a drawing lasts: animators call this working on twos
HOLDS_ABOVE = 0.5  # with more boil than this, the motion is on twos as well
# At full boil, each way: in half-widths, in half-widths at a stroke's ends, as a share of its size, and in tone.
_SHIFT, _SWING, _SIZE, _TONE = 0.55, 0.7, 0.15, 0.025
_SLIPS = 1024  # different ones in a drawing
_BROADEST = 0.5  # spacings; a broader stroke strays no further, or shapes would wobble


def boiled(strokes: Tensor, quirks: Tensor, amount: float, drawing: int, medium: Medium, spacing: float) -> Tensor:
    """Strokes `[N, Stroke.COLUMNS]` as they are made in one drawing. Each has a quirk: a random number of its own."""
    table = torch.rand(_SLIPS, 7, generator=torch.Generator().manual_seed(drawing))
    chance = table.to(strokes.device)[(quirks * _SLIPS).long()]
    strokes, slip = strokes.clone(), amount * (2 * chance - 1)
    width = strokes[:, Stroke.WIDTH].clamp(max=_BROADEST * spacing)
    strokes[:, :2] += _SHIFT * width[:, None] * slip[:, :2]
    if not medium.angles:
        strokes[:, Stroke.ANGLE] += _SWING * (width / strokes[:, Stroke.LENGTH]).clamp(max=0.5) * slip[:, 2]
    strokes[:, Stroke.LENGTH : Stroke.BEND] *= 1 + _SIZE * slip[:, 3:4]
    if not medium.colours:
        colour = strokes[:, Stroke.COLOUR]
        colour += 4 * _TONE * colour * (1 - colour) * slip[:, 4:5]
    strokes[:, Stroke.SEED] = torch.where(chance[:, 5] < amount**2, chance[:, 6], strokes[:, Stroke.SEED])
    return strokes
