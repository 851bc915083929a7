"""What a medium allows a stroke to be."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import LUMA, luma
from ..runtime.devices import constant

_FREE = 1e4


@dataclass(frozen=True)
class Pass:
    count: int
    width: float  # the brush's half-width, in artwork coordinates
    level: float  # 0 for the first pass, 1 for the last


def plan(medium: Medium, count: int, spacing: float) -> list[Pass]:
    """Share strokes among brushes whose widths fall geometrically. Finer brushes get more."""
    passes = min(medium.passes, count)
    levels = [index / (passes - 1) for index in range(passes)] if passes > 1 else [0.5]
    widths = [medium.broadest * (medium.finest / medium.broadest) ** level for level in levels]
    shares = [width**-0.8 for width in widths]
    counts = [1 + int((count - passes) * share / sum(shares)) for share in shares]
    counts[-1] += count - sum(counts)
    return [Pass(n, width * spacing, level) for n, width, level in zip(counts, widths, levels, strict=True)]


def bounds(medium: Medium, brush: Tensor) -> tuple[Tensor, Tensor]:
    """The least and greatest value of each column, for strokes laid with brushes of these half-widths."""
    ranges = {
        Stroke.LENGTH: (medium.shortest, medium.longest),
        Stroke.WIDTH: (1 / medium.pressure, medium.pressure),
        Stroke.BEND: (-medium.curvature, medium.curvature),
        Stroke.WAVE: (-medium.curvature / 2, medium.curvature / 2),
        Stroke.WEDGE: (-medium.swell * 1.5, medium.swell * 1.5),
        Stroke.BELLY: (max(-medium.taper - medium.swell * 1.5, -0.95), medium.swell - medium.taper),
        Stroke.OPACITY: (medium.min_opacity, medium.max_opacity),
        Stroke.FADE: (-1.5 * medium.fade, 1.5 * medium.fade),
        Stroke.LEAN: (-1.5 * medium.fade, 1.5 * medium.fade),
    } | dict.fromkeys((Stroke.RED, Stroke.GREEN, Stroke.BLUE), (0.0, 1.0))
    table = constant(tuple(ranges.get(c, (-_FREE, _FREE)) for c in range(Stroke.COLUMNS)), brush.device)
    relative = constant(tuple(c in (Stroke.LENGTH, Stroke.WIDTH) for c in range(Stroke.COLUMNS)), brush.device)
    unit = 1 + relative * (brush[..., None] - 1)
    return table[:, 0] * unit, table[:, 1] * unit


def in_key(subject: Tensor, medium: Medium) -> Tensor:
    """The subject in the tones that the medium paints: darks are lifted, and colours keep their strength."""
    if not medium.key:
        return subject
    tone = luma(subject) + 0.02
    lifted = tone ** (1 - 0.6 * medium.key)
    return (lifted - 0.02 + (subject + 0.02 - tone) * (lifted / tone) ** 0.6).clamp(0, 1)


def usual_length(medium: Medium) -> float:
    return math.sqrt(medium.shortest * medium.longest)


def on_palette(strokes: Tensor, medium: Medium) -> Tensor:
    """Snap colours to the nearest that the medium has. Gradients pass straight through."""
    if not medium.colours:
        return strokes
    palette, wanted = constant(medium.colours, strokes.device), strokes[..., Stroke.COLOUR]
    miss = wanted.detach()[..., None, :] - palette
    # The eye forgives a wrong hue sooner than a wrong tone.
    cost = miss.square().sum(-1) + 3 * (miss * constant(LUMA, strokes.device)).sum(-1).square()
    snapped = palette[cost.argmin(-1)] + (wanted - wanted.detach())
    return torch.cat([strokes[..., : Stroke.RED], snapped, strokes[..., Stroke.BLUE + 1 :]], -1)


def improvable(subject: Tensor, canvas: Tensor, medium: Medium) -> Tensor:
    """`[B, 1, H, W]`: how much of the error more paint could mend. Ink, for one, can only darken."""
    error = subject - canvas
    if len(medium.colours) != 1:
        return error.square().mean(1, keepdim=True).sqrt()
    towards = constant(medium.colours[0], subject.device).view(1, 3, 1, 1) - canvas
    mendable = (error * towards).mean(1, keepdim=True).clamp(min=0)
    return mendable * (towards.square().mean(1, keepdim=True) + 1e-6).rsqrt()
