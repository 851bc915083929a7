"""Ink as it is drawn in a video. Hatching shimmers when it moves, so a pen draws the outlines and a brush the tones."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import blur, luma, resize, shrink, size_of
from ..objectives.dirdist import direction_field
from ..painting.artist import Artist, load_artist
from ..painting.constraints import with_columns
from ..painting.inks import tone_of
from ..painting.tones import fixed_ground
from ..runtime.devices import constant
from ..runtime.settings import Rgb, parse_palette
from .settings import AnimateSettings

Change = Callable[[Tensor], Tensor]

_PEN_STROKES, _WASH_STROKES = 0.27, 0.05  # for each stroke of hatching
_NIB, _LENGTH = 0.6, 1.2  # beside the hatching's, in spacings and in widths
_BLEED = 0.8  # half-widths
_WHITE, _LIFT, _DARKEST = 0.78, 0.7, 0.08  # the tone that a wash leaves bare, the power of the rest, and the least
_SIDE = 640  # px at which lines are found; these are σ at that size
_LINE, _SPOT, _NEIGHBOURHOOD = 1.25, 8.0, 10.0
_FORM, _RUN = 2.5, 4.0  # a line is drawn only where the tone, blurred by the first, slopes one way over the second
_LEAST_SLOPE = 0.0016, 0.36  # for that: in a quiet place, and what it gains for each unit of the mean edge nearby
_FAINT, _PLAIN = 0.003, 0.012  # in a quiet place, an edge under the first gets no line, and the second more a full one
_BUSY = 0.5, 1.6  # what those gain for each unit of the mean edge nearby, so that grass isn't drawn blade by blade
_SHADOW, _HATCHED = 0.52, 0.3  # a place that is darker than the first has up to the second hatched
_DARK_SPOT = 0.45, 0.06  # one that is so dark, and so much darker than its surroundings, is filled in, as a pupil is


def suits(medium: Medium) -> bool:
    """A wash can only darken, so the ink must be darker than its paper."""
    if medium.family != "ink" or len(medium.colours) != 1 or (paper := fixed_ground(medium)) is None:
        return False
    return tone_of(medium.colours[0]) < tone_of(paper)


def pen(artist: Artist, settings: AnimateSettings) -> tuple[Artist, AnimateSettings, Change, Change]:
    """Its lines may be faint, so that those which the outlines don't need can vanish."""
    own = artist.medium
    finest, broadest = (max(_NIB * width, 0.02) for width in (own.finest, own.broadest))
    shortest, longest = (min(_LENGTH * length, 60) for length in (own.shortest, own.longest))
    medium = own.but(
        strokes=max(round(_PEN_STROKES * own.strokes), 1), passes=min(own.passes, 3), finest=finest, broadest=broadest,
        shortest=shortest, longest=longest, min_opacity=0.02, key=0, grain=0, distance=0.15, goal="likeness",
        emphasis=min(2 * own.emphasis, 1), resolution=0,
    )  # fmt: skip
    return artist.with_medium(medium), settings.but(strokes=settings.strokes - _for_the_wash(settings)), _lines, _bled


def wash(artist: Artist, settings: AnimateSettings) -> tuple[Artist, AnimateSettings, Change, Change]:
    """The watercolourist lays it, in grey, and it is printed in the pen's ink."""
    own, brush = artist.medium, load_artist("watercolour")
    medium = brush.medium.but(
        strokes=max(round(_WASH_STROKES * own.strokes), 1), passes=3, broadest=1.0, finest=0.22, emphasis=0, key=0,
        softness=0.4, streaks=0.4, broken_colour=0.6, ground=own.ground, support=own.support, paper=own.paper,
    )  # fmt: skip
    ink = (parse_palette(settings.inks or own.inks) or own.colours)[0]
    settings = settings.but(strokes=settings.strokes and max(_for_the_wash(settings), 1), passes=0, inks="")
    return brush.with_medium(medium), settings, _tones, functools.partial(_diluted, ink)


def _for_the_wash(settings: AnimateSettings) -> int:
    return int(settings.strokes * _WASH_STROKES / (_WASH_STROKES + _PEN_STROKES))


def _tones(pictures: Tensor) -> Tensor:
    return (_DARKEST + (1 - _DARKEST) * (luma(pictures) / _WHITE).clamp(0, 1) ** _LIFT).expand(-1, 3, -1, -1)


def _lines(pictures: Tensor) -> Tensor:
    """A drawing to copy. Its lines lie on the dark side of each edge, by a difference of Gaussians."""
    tone = (shrink(luma(pictures), _SIDE) + 0.03).sqrt()
    pixel = max(size_of(tone)) / _SIDE
    near = blur(tone, _LINE * pixel)
    edge = blur(tone, 2 * _LINE * pixel) - near
    busy = blur(edge.abs(), _NEIGHBOURHOOD * pixel)
    xx, yy, xy = direction_field(blur(tone, _FORM * pixel), _RUN * pixel).split(1, 1)
    slope = pixel * ((xx - yy).square() + 2 * xy.square()) ** 0.25
    outline = (1.5 * slope / (_LEAST_SLOPE[0] + _LEAST_SLOPE[1] * busy) - 1.5).clamp(0, 1)
    lines = outline * ((edge - _FAINT - _BUSY[0] * busy) / (_PLAIN + _BUSY[1] * busy)).clamp(max=1)
    shadows = _HATCHED * (5 * (_SHADOW - near)).clamp(0, 1)
    spots = (12 * (blur(tone, _SPOT * pixel) - near - _DARK_SPOT[1])).clamp(0, 1) * (8 * (_DARK_SPOT[0] - near))
    ink = torch.stack([lines, shadows, spots]).amax(0).clamp(0, 1)
    return resize(1 - ink, size_of(pictures)).expand(-1, 3, -1, -1)


def _bled(strokes: Tensor) -> Tensor:
    """Ink spreads a little on a damp wash. A line with a hard edge would crawl as it crossed the pixels."""
    return with_columns(strokes, Stroke.SOFTNESS, strokes[..., Stroke.SOFTNESS, None] + _BLEED)


def _diluted(ink: Rgb, strokes: Tensor) -> Tensor:
    """Each stroke is the ink, with as much water as its tone needs."""
    tone = strokes[..., Stroke.COLOUR].mean(-1, keepdim=True)
    return with_columns(strokes, Stroke.RED, tone + (1 - tone) * constant(ink, strokes.device))
