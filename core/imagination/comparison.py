"""Dirdist as an instrument: the job behind the Dirdist node and `atelier dirdist`."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import luma, opaque, per_channel, resize, scaled, shrink, size_of, with_long_side
from ..imaging.strips import in_strips
from ..objectives.dirdist import directions, field_distance, orientation, smoothed
from ..render.strokes import draw_strokes
from ..render.view import View
from ..runtime.batches import paired
from ..runtime.jobs import job
from ..runtime.studio import Studio

_PICTURE_SIDE, _TICKS = 640, 44  # px, and ticks along the long side
_FIELD_SIDE, _STRIP_PIXELS = 768, 2**17
_TICK_LENGTH, _TICK_WIDTH = 0.55, 0.1  # at full strength, as shares of the ticks' spacing
_TICK_TONE = 0.35  # dark enough to stand out in every hue
_BACKDROP_BLACK, _BACKDROP_CONTRAST = 0.68, 0.32


class Comparison(NamedTuple):
    distances: list[float]
    map: Tensor  # [B, 1, H, W], the same formula pixel by pixel
    fields: Tensor | None  # [B, 3, h, 2 w], each picture's directions, side by side


@job
def compare(first: Tensor, second: Tensor, *, draw: bool = True, studio: Studio | None = None) -> Comparison:
    """Pair up two batches, or compare each of a batch with one picture. The second is resized to the first."""
    studio, first, second = studio or Studio(), opaque(first), opaque(second)
    distances, maps, drawings = [], [], []
    for part, *given in paired(studio, first.split(1), second.split(1)):
        part.report(0)
        pair = [resize(picture.to(studio.device), size_of(first)) for picture in given]
        fields = [_field(picture) for picture in pair]
        distances.append(float(field_distance(fields[0], fields[1])))
        maps.append(resize(field_distance(fields[0], fields[1], dims=(1,)).cpu(), size_of(first)))
        if draw:
            drawings.append(torch.cat([_drawn(*both).cpu() for both in zip(pair, fields, strict=True)], 3))
    return Comparison(distances, torch.cat(maps), torch.cat(drawings) if draw else None)


@torch.no_grad()
def _field(picture: Tensor) -> Tensor:
    """Directions are found at every pixel, in strips that stay in the cache. Smoothed, they need far fewer."""
    rows = _STRIP_PIXELS // picture.shape[3]
    strips = in_strips(lambda strip, own: directions(strip)[:, :, own], picture, rows, halo=1)
    return smoothed(shrink(torch.cat(strips, 2), _FIELD_SIDE))


def _drawn(picture: Tensor, field: Tensor) -> Tensor:
    """Ticks along the field over a pale copy of the picture: hue shows direction, and length strength."""
    size = with_long_side(size_of(picture), _PICTURE_SIDE)
    rows, columns = scaled(size, _TICKS / _PICTURE_SIDE)
    doubled, strength = orientation(resize(field, (rows, columns)))
    twice = torch.atan2(doubled[:, 1], doubled[:, 0])
    weight = (strength / (strength + strength.median() + 1e-9) * doubled.norm(dim=1)).sqrt()[:, 0]

    ticks = picture.new_zeros(1, rows, columns, Stroke.COLUMNS)
    y, x = View.whole((rows, columns)).centres(picture.device)
    ticks[..., Stroke.X], ticks[..., Stroke.Y] = (
        x * size[1] / columns / max(size),
        y[:, None] * size[0] / rows / max(size),
    )
    ticks[..., Stroke.ANGLE], ticks[..., Stroke.LENGTH] = twice / 2, _TICK_LENGTH * weight / _TICKS
    ticks[..., Stroke.WIDTH], ticks[..., Stroke.OPACITY] = _TICK_WIDTH * weight / _TICKS, 1
    phases = per_channel((0, math.tau / 3, -math.tau / 3), picture)
    ticks[..., Stroke.COLOUR] = (_TICK_TONE + _TICK_TONE * (twice[:, None] + phases).cos()).permute(0, 2, 3, 1)
    pale = _BACKDROP_BLACK + _BACKDROP_CONTRAST * luma(resize(picture, size))
    return draw_strokes(ticks.flatten(1, 2), Medium(), pale, View.whole(size)).colour
