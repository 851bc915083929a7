"""Transparent paint. The picture is the paper times exp(-density), and each pass of strokes adds one wash.

Strokes of one pass run together while they are wet: their densities are summed and shared out over one shape,
which has one rim. That dries before the next pass, so the two show through each other.
"""

import functools

import numpy as np
import torch
from torch import Tensor

from ..artwork import Paint, Stroke
from ..runtime.jobs import job
from .noise import noise, tiled
from .strokes import EDGE, draw_strokes
from .view import View

_SIDE = 512  # texels, before the water's fields repeat
_TEXELS = 900  # of those fields, along the artwork's long side
_DARKEST = 0.02  # the least light that one wash lets through
_SHORE = 0.5  # the summed cover at a wash's edge
_RIM_WIDTH, _RIM_DEPTH = 0.16, 1.6  # in summed cover; the density that a full rim adds, as a share
_RAGGED_BY_WATER, _RAGGED_BY_TOOTH = 0.2, 0.3  # how far each moves the edge, as a share of the cover
_GRANULATION = 0.3  # the density gained in the tooth's hollows, at full grain


def wash_density(
    strokes: Tensor,  # [B, N, Stroke.COLUMNS]; a stroke's colour is how it looks on white
    paint: Paint,
    tooth: Tensor | None,  # [H, W]
    view: View,
    backward_edge: Tensor | float | None = None,
) -> Tensor:
    """`[B, 3, H, W]`: the density of one wash."""
    pigment = -strokes[..., Stroke.COLOUR].clamp(min=_DARKEST).log()
    wet = torch.cat([strokes[..., : Stroke.RED], pigment, strokes[..., Stroke.OPACITY :]], -1)
    total, cover, _ = draw_strokes(wet, paint.but(rim=0, streaks=0), strokes.new_zeros(()), view, EDGE, backward_edge)
    with torch.no_grad():
        fields = tiled(_water(strokes.device), _TEXELS, view, strokes[0, 0, Stroke.SEED].frac() * _SIDE)
        ragged, dampness, flow = 1 + _RAGGED_BY_WATER * fields[0], fields[1].clamp(0, 1), 1 + paint.streaks * fields[2]
        if tooth is not None:
            ragged, flow = ragged + _RAGGED_BY_TOOTH * paint.grain * tooth, flow - _GRANULATION * paint.grain * tooth
        # Cover rises over this many px at a typical stroke's edge, which sets how hard an edge can be drawn.
        rise = (strokes[..., Stroke.SOFTNESS] * strokes[..., Stroke.WIDTH]).mean() * view.scale + EDGE
    level = cover * ragged
    inland = level - _SHORE
    dry = (inland * (rise / EDGE) + 0.5).clamp(0, 1) * (
        1 + _RIM_DEPTH * paint.rim * (inland / -_RIM_WIDTH).clamp(max=0).exp()
    )
    amount = torch.lerp(dry, level.clamp(0, 1), dampness) * flow.clamp(min=0)
    return total * (amount / (cover + 1e-3))


@functools.lru_cache(maxsize=4)
@job
def _water(device: torch.device) -> Tensor:
    """`[3, side, side]`: how the edge wanders, where the paper is still damp, and how the pigment has drifted."""
    shape = (_SIDE, _SIDE)
    wander, damp, drift = (
        noise(shape, slope, (cutoff,), seed)[0]
        for seed, (slope, cutoff) in enumerate([(1.5, 0.25), (3, 0.008), (3, 0.03)], start=20)
    )
    # Water that runs back into a drying wash carries pigment to a frilled front, and leaves it pale behind.
    front = noise(shape, 3, (0.007,), seed=23)[0] + 0.13 * wander - 0.9
    bloom = np.where(front > 0, -1.5 * np.exp(-front / 0.8), 1.7 * np.exp(np.minimum(front, 0) / 0.07))
    fields = np.stack([wander, 0.2 + 0.8 * damp, 0.7 * drift + 0.15 * wander + bloom * np.tanh(abs(front) * 60)])
    return torch.from_numpy(fields).float().to(device)
