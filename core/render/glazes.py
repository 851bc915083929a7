"""Transparent paint. The picture is the paper times exp(-density), and each pass of strokes adds one wash.

Strokes of one pass run together while they are wet: their densities are summed and shared out over one shape,
which has one rim. That dries before the next pass, so the two show through each other.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..artwork import Paint, Stroke
from ..runtime.devices import constant
from ..runtime.jobs import job
from .noise import noise, tiled_copies
from .strokes import EDGE, draw_strokes, touched
from .view import View

_SIDE = 1024  # texels, before the water's fields repeat
_TEXELS = 900  # of those fields, along the artwork's long side
_PIXELS_AT_ONCE = 2**17, 2**23  # over all the washes of a batch: on a CPU, which is fastest in its cache, and elsewhere
_FEW = 3  # washes in a batch, which then saves less than drawing each only where it lies
_FAR = -100.0
_NOWHERE = (_FAR,) * 2 + (0.0,) * (Stroke.COLUMNS - 2)  # a stroke that pads a short wash
_DARKEST = 0.02  # the least light that one wash lets through
_SHORE = 0.5  # the summed cover at a wash's edge
# Lengths, in artwork coordinates.
_RIM_WIDTH = 0.0016
_WANDER, _ROUGHNESS = 0.0016, 0.0016  # how far the water and, at full grain, the tooth move an edge
_DRY_BRUSH, _WET_BRUSH = 0.008, 0.06  # a wash whose cover rises over the first is all dry; over the second, it bleeds
_DRY_DRIFT = 0.45  # of the pigment in a dry wash, beside a wet one
_MOST_RAGGED = 0.15  # of the cover, so that the finest strokes don't break up
_RIM_DEPTH = 1.6  # the density that a full rim adds, as a share
_GRANULATION = 0.12  # the density gained in the tooth's hollows, at full grain


def density(
    washes: Sequence[Tensor],  # each [B, N, Stroke.COLUMNS]; a stroke's colour is how it looks on white at full opacity
    paint: Paint,
    tooth: Tensor | None,  # [H, W]
    view: View,
    backward_edge: Tensor | float | None = None,
) -> Tensor:
    """`[B, 3, H, W]`: of all the washes. Several are drawn as one batch, which takes no more operations than one."""
    batch, device = len(washes[0]), washes[0].device
    together = max(_PIXELS_AT_ONCE[device.type != "cpu"] // (batch * math.prod(view.size)), 1)
    in_a_loop = view.capacity or any(each.requires_grad for each in washes)
    if device.type == "cpu" and together <= _FEW and not in_a_loop:
        return _each_in_its_place(washes, paint, tooth, view)
    groups = (washes[first : first + together] for first in range(0, len(washes), together))
    return functools.reduce(torch.add, (_density(each, paint, tooth, view, backward_edge) for each in groups))


def _each_in_its_place(washes: Sequence[Tensor], paint: Paint, tooth: Tensor | None, view: View) -> Tensor:
    """The same, sooner where a wash is small, as a close-up's are. Its shapes vary, so a loop's step can't use it."""
    total = washes[0].new_zeros(len(washes[0]), 3, *view.size)
    for wash in washes:
        if part := touched(wash, paint, view):
            window = replace(part, top=part.top - view.top, left=part.left - view.left).window
            total[(..., *window)] += _density([wash], paint, None if tooth is None else tooth[window], part, None)
    return total


def _density(
    washes: Sequence[Tensor], paint: Paint, tooth: Tensor | None, view: View, backward_edge: Tensor | float | None
) -> Tensor:
    counts, batch, device = [each.shape[1] for each in washes], len(washes[0]), washes[0].device
    nowhere = constant(_NOWHERE, device).expand(batch, max(counts), -1)
    rows = [part for each, count in zip(washes, counts, strict=True) for part in (each, nowhere[:, count:])]
    strokes = torch.cat(rows, 1).unflatten(1, (len(washes), -1))  # [B, washes, N, Stroke.COLUMNS]
    opacity = strokes[..., Stroke.OPACITY, None]
    pigment = -strokes[..., Stroke.COLOUR].clamp(min=_DARKEST).log() * opacity
    wet = torch.cat([strokes[..., : Stroke.RED], pigment, opacity.detach().sign(), strokes[..., Stroke.FADE :]], -1)
    even = paint.model_copy(update={"rim": 0, "streaks": 0})  # `but` would check every field, at every step
    drawn = draw_strokes(wet.flatten(0, 1), even, strokes.new_zeros(()), view, EDGE, backward_edge)
    total, cover = (each.unflatten(0, (batch, -1)) for each in drawn[:2])
    with torch.no_grad():
        # Cover rises over this length at a typical stroke's edge, so it measures the distance from that edge.
        edges, real = strokes[..., Stroke.SOFTNESS] * strokes[..., Stroke.WIDTH], strokes[..., Stroke.X] > _FAR
        rise = (edges.sum((0, 2)) / real.sum((0, 2)) + EDGE / view.scale).view(-1, 1, 1, 1)
        shifts = strokes[0, :, 0, Stroke.SEED].frac() * _SIDE
        wander, damp, *drift = tiled_copies(_water(device)[: 3 if paint.streaks else 2], _TEXELS, view, shifts).split(
            1, 1
        )
        ragged = 1 + wander * (2 * _WANDER / rise).clamp(max=_MOST_RAGGED)
        wetness = ((rise - _DRY_BRUSH) / (_WET_BRUSH - _DRY_BRUSH)).clamp(0, 1).sqrt()
        flow = 1 + drift[0] * (paint.streaks * (_DRY_DRIFT + wetness).clamp(max=1)) if drift else torch.ones_like(damp)
        if tooth is not None:
            ragged += tooth * (2 * _ROUGHNESS * paint.grain / rise).clamp(max=_MOST_RAGGED)
            flow -= _GRANULATION * paint.grain * tooth
        dampness = (damp + wetness - 1).clamp_(0, 1)
    level = cover * ragged
    inland = (level - _SHORE) * rise
    dry = (inland * (view.scale / EDGE) + 0.5).clamp(0, 1)
    if paint.rim:
        dry = dry + dry * (_RIM_DEPTH * paint.rim) / (1 + (inland / _RIM_WIDTH).square())
    each = total * (torch.lerp(dry, level.clamp(0, 1), dampness) * flow.clamp_(min=0) / (cover + 1e-3))
    return each.sum(1) if len(washes) > 1 else each[:, 0]


@functools.lru_cache(maxsize=4)
@job
def _water(device: torch.device) -> Tensor:
    """`[3, side, side]`: how the edge wanders, where the paper is still damp, and how the pigment has drifted."""
    shape = (_SIDE, _SIDE)
    wander, damp, drift = (
        noise(shape, slope, (cutoff,), seed)[0]
        for seed, (slope, cutoff) in enumerate([(1.5, 0.25), (3, 0.008), (3, 0.018)], start=20)
    )
    # Water that runs back into a drying wash carries pigment to a frilled front, and leaves it pale behind.
    front = noise(shape, 3, (0.007,), seed=23)[0] + 0.13 * wander - 0.9
    bloom = np.where(front > 0, -0.9 * np.exp(-front / 0.6), 1.4 * np.exp(np.minimum(front, 0) / 0.07))
    fields = np.stack([wander, 0.1 + 0.9 * damp, 0.7 * drift + 0.1 * wander + bloom * np.tanh(abs(front) * 60)])
    return torch.from_numpy(fields).float().to(device)
