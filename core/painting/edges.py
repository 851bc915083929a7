"""Where a painting ends: strokes that stop near a mask's edge, and a vignette."""

import numpy as np
import torch
from torch import Tensor

from ..artwork import Stroke
from ..imaging.pictures import Size, resize, shrink, with_long_side
from ..render.noise import noise
from ..runtime.devices import constant
from .constraints import with_columns
from .scene import Scene

_SIDE = 384  # px at which an edge is measured
_SCALES = (1.0, 0.8, 0.62, 0.48, 0.36, 0.26, 0.18, 0.1)  # of a stroke, tried in turn until it fits
_SPILL = 0.6  # spacings that a stroke may pass the edge by, at most; each has its own share of that
_WELL_INSIDE = 0.04  # of the long side
_DEEPEST_VIGNETTE = 0.2  # of the short side, from the middle of each edge
_SQUAREST, _ROUNDEST = 24.0, 2.2  # a vignette is a superellipse with a power between these
_RAGGED, _FADE = 0.3, 1.6  # how far its edge wanders, and how wide it is, as shares of its depth


def clearance(mask: Tensor) -> Tensor:
    """How far inside the mask each place is, in artwork coordinates. It is negative outside."""
    from scipy import ndimage  # which would slow the host's start

    small = shrink(mask, _SIDE)[0, 0].cpu().numpy()
    inside = small >= small.max() / 3
    if inside.all():
        return mask.new_ones(1, 1, 1, 1)
    distance = ndimage.distance_transform_edt(inside) - ndimage.distance_transform_edt(~inside)
    return torch.from_numpy(distance / max(inside.shape)).float()[None, None].to(mask.device)


def well_inside(mask: Tensor) -> Tensor:
    return (clearance(mask) / _WELL_INSIDE - 0.5).clamp(0, 1)


def stopped_at_the_edge(strokes: Tensor, brush: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
    """The strokes and their brushes, each made as much smaller as keeps it near the inside of the mask.

    They keep out of vacant places in the same way.
    """
    limits = [each for each in (scene.clearance, scene.vacancy) if each is not None]
    if not limits:
        return strokes, brush
    x, y, angle, length, width, bend = strokes[..., : Stroke.WAVE, None, None].unbind(2)
    scales, t = constant(_SCALES, x.device)[:, None], constant((-1.0, -0.5, 0.0, 0.5, 1.0), x.device)
    along, aside = length * scales * t, length * scales * bend * t**2
    points = torch.stack(
        [x + along * angle.cos() - aside * angle.sin(), y + along * angle.sin() + aside * angle.cos()], -1
    )
    room = torch.stack([scene.at(each, points.flatten(2, 3)) for each in limits]).amin(0).view(along.shape)
    spill = _SPILL * scene.spacing * (strokes[..., Stroke.SEED, None, None] * 37).frac()
    fits = (room + spill >= width * scales).all(-1)
    scale = (fits * scales[:, 0]).amax(-1).clamp(min=_SCALES[-1])
    return with_columns(
        strokes, Stroke.LENGTH, strokes[..., Stroke.LENGTH : Stroke.BEND] * scale[..., None]
    ), brush * scale


def vignette(amount: float, size: Size, seed: int) -> Tensor:
    """A mask that fades to a ragged margin, from a thin border to an oval as `amount` goes from 0 to 1."""
    height, width = with_long_side(size, _SIDE)
    depth = _DEEPEST_VIGNETTE * amount * min(height, width)
    power = _SQUAREST * (_ROUNDEST / _SQUAREST) ** amount
    down, across = (abs(np.arange(side) + 0.5 - side / 2) / (side / 2 - depth) for side in (height, width))
    inward = (1 - (down[:, None] ** power + across**power) ** (1 / power)) * min(height, width) / 2
    wander, softness = (
        noise((_SIDE, _SIDE), 2.4, (cutoff,), seed % 2**31 + number)[0, :height, :width]
        for number, cutoff in enumerate((0.05, 0.008))
    )
    fade = 1 + _FADE * depth * np.exp(0.7 * softness)
    mask = ((inward + _RAGGED * depth * wander) / fade + 0.5).clip(0, 1)
    return resize(torch.from_numpy(mask).float()[None, None], size)
