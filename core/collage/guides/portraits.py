"""A face as Arcimboldo built it: calm skin first, and on that a piece or two for each feature.

Matched all at once, the pieces of an eye are lost among the crumbs that mend the skin around it.
"""

import math

import torch
from torch import Tensor

from ...imaging.pictures import blur, luma, per_channel
from . import landmarks
from .guide import mean_within, opponent
from .layers import SKIN
from .parts import SCLERA, Part, dark_spots, ellipse, pieces

_BOXED = (0.02, 0.5, 0.66)  # an ellipse, in a face's sides: how far down its centre is, its half-width and half-height
_REACH = 0.06  # about an iris's radius
# From here on, lengths are in the distance between the pupils.
_SURELY_SKIN, _MAYBE_SKIN, _JAW = (0.45, 0.8, 1.12), (0.3, 1.16, 1.5), 0.06  # and how fast it narrows to the chin
_UNLIKE = 0.2  # the difference of hue at which hair or cloth is no longer skin
_WHITE, _LID, _IRIS = (0.015, 0.25, 0.1), (-0.03, 0.28, 0.125), (0.0, 0.115, 0.115)  # about a pupil
_GLINT, _CHEEK = (0.055 - 0.02j, 0.028), (0.14 + 0.58j, 0.24)  # a place from the pupil, outwards and down; a radius
_NOSE_DOWN, _LIP, _LEAST_OPENING = 0.6, 0.14, 0.03  # the first is a share of the way to the mouth
_NOSE_SHADOW = 0.1  # how far it falls to the darker side, in lengths of the nose
_DARKEST_SKIN, _MOST_LIGHT = 0.62, 1.55  # the tone that a face is lit to at least, if that takes no more gain
_LIGHTEST_SKIN, _CHROMA = (0.62, 0.74), (0.14, 0.21)  # the ranges in which those follow the library's
_SHINE, _SHADE, _EVEN = 0.5, 0.8, 0.6  # how much is kept of light and of shade; how far hues go to the usual one
_PEACH, _WARMTH = (0.31, -0.1, -0.3), 0.6  # skin is better made of peaches than of green grapes
_SOCKETS = 0.1  # how much darker the skin is around the eyes and the nose, so that they show on it
_BROWS, _BLUSH, _LIPS = 0.4, (1.08, 0.9, 0.88), (0.8, 0.34, 0.46)  # which multiply the skin


def face_parts(colour: Tensor, eyes: Tensor, places: Tensor, sure: bool, paints: Tensor) -> list[Part] | None:
    """The lowest first. They are placed from the pupils, so there are none for a doubtful face without two."""
    boxed, tone = ellipse(places, *_BOXED), luma(colour)
    reach = _REACH * float(boxed.sum().sqrt())
    depth = dark_spots(tone, reach)
    if (aligned := landmarks.from_the_pupils(places, depth, eyes, reach, sure)) is None:
        return None
    pupils = torch.cat([-(aligned + 0.5).conj(), aligned - 0.5])  # outwards and down
    whites, lids, irises = (ellipse(pupils, *part).amax(0, keepdim=True) for part in (_WHITE, _LID, _IRIS))
    glints = ellipse(torch.cat([aligned + 0.5, aligned - 0.5]) - _GLINT[0], 0, _GLINT[1], _GLINT[1])
    brows = torch.maximum(*(landmarks.brow(each[None], depth) for each in pupils))
    mouth = landmarks.mouth(aligned, colour, depth, boxed, reach)
    between = landmarks.lips(aligned, mouth)[2]
    teeth = bool((tone * between).sum() > 0.75 * tone[boxed > 0.5].median() * between.sum())
    upper, lower, between = landmarks.lips(aligned, torch.cat([mouth[:4], mouth[4:].clamp(min=_LEAST_OPENING)]), _LIP)
    # The nose runs from between the eyes towards the mouth, and widens as a pear does.
    along = aligned * 1j / (_NOSE_DOWN * complex(*mouth[:2].tolist()))
    shaded = math.copysign(_NOSE_SHADOW, -float((tone * aligned.real * ellipse(aligned, *_SURELY_SKIN)).sum()))
    nose, its_shadow = (_nose(along - shift) for shift in (0, complex(shaded, _NOSE_SHADOW / 2)))
    nostrils = ellipse(torch.complex(along.real.abs() - 0.25, along.imag), 1.0, 0.15, 0.12)

    features = _around(torch.stack([lids, brows, upper, lower, between, nostrils]).amax(0), reach)
    plain = torch.lerp(colour, mean_within(colour, 1.001 - features, reach), features)
    skin = _skin(plain, aligned, reach)
    own = _lit(mean_within(plain, skin + 1e-3, reach / 2), skin, paints)
    cheeks = ellipse(pupils - _CHEEK[0], 0, _CHEEK[1], _CHEEK[1]).amax(0, keepdim=True) * skin
    usual = _usual(own, skin).expand_as(own)
    white = per_channel(SCLERA, own).expand_as(own)
    redder = mean_within(colour, upper + lower + 1e-4, 4 * reach) / _usual(colour, skin).clamp(min=0.02)
    lip = usual * per_channel(_LIPS, own) * (redder / redder[:, :1].clamp(min=0.02)).clamp(0.4, 1)
    return [
        Part(own * (1 - _SOCKETS * _around(blur(lids + nose, reach / 2), 2 * reach)), skin, SKIN),
        Part(own * per_channel(_BLUSH, own), cheeks, pieces(2)._replace(calm=SKIN.calm)),
        Part(0.5 * usual, its_shadow, pieces(1, 6)),
        Part(0.3 * usual, nostrils, pieces(2)),
        Part(1.15 * usual, nose, pieces(1, 6)),
        Part(_BROWS * mean_within(colour, brows + 1e-3, reach).minimum(usual), brows, pieces(6, 2)),
        Part(white, between * teeth, pieces(6)),
        Part(lip, lower, pieces(4, 3.5)),
        Part(0.8 * lip, upper, pieces(4, 3.5)),
        Part(0.12 * usual, between * (not teeth), pieces(5)),
        Part(white, whites, pieces(4)),
        Part(0.12 * usual, irises, pieces(2)),
        Part(0.12 * usual, (lids - whites).clamp(min=0), pieces(8)),
        Part(white, glints.amax(0, keepdim=True), pieces(2)),
    ]


def _nose(along: Tensor) -> Tensor:
    return ellipse(torch.complex(along.real / (0.5 + 0.6 * along.imag).clamp(min=0.1), along.imag), 0.48, 0.31, 0.6)


def _usual(values: Tensor, where: Tensor) -> Tensor:
    return values[..., where[0, 0] > 0.5].median(2).values[..., None, None]


def _skin(colour: Tensor, places: Tensor, reach: float) -> Tensor:
    """As much of an egg as is like the middle of the face."""
    egg = torch.complex(places.real * (1 + _JAW * places.imag.clamp(min=0) ** 2), places.imag)
    sure, maybe, tone = ellipse(egg, *_SURELY_SKIN), ellipse(egg, *_MAYBE_SKIN), luma(colour) + 0.08
    looks = torch.cat([opponent(colour)[:, 1:] / tone, 0.22 * tone.log()], 1)
    alike = (blur(looks, reach / 3) - _usual(looks, sure)).norm(dim=1, keepdim=True) < _UNLIKE
    return (8 * blur(sure.maximum(maybe * alike), 1.5 * reach) - 3.5).clamp(0, 1)


def _lit(colour: Tensor, skin: Tensor, paints: Tensor) -> Tensor:
    """Of one warm hue, and light enough for dark features to show, but not so pale that few cut-outs would do."""
    tone, theirs = luma(colour), opponent(paints)
    usual, lightest = _usual(tone, skin) + 0.01, (1.08 * theirs[:, 0].quantile(0.85)).clamp(*_LIGHTEST_SKIN)
    light = ((1.25 * usual).clamp(_DARKEST_SKIN, float(lightest)) / usual).clamp(max=_MOST_LIGHT)
    chroma = light * torch.lerp(colour - tone, _usual(colour - tone, skin), _EVEN)
    strength = opponent(_usual(chroma, skin)).norm() + 1e-3
    chroma = torch.lerp(chroma, per_channel(_PEACH, tone) * (strength / 0.3), _WARMTH)  # a grey face stays grey
    tone = usual * (1 + torch.where(tone > usual, _SHINE, _SHADE) * (tone / usual - 1))
    return light * tone + chroma * (theirs[:, 1:].norm(dim=1).mean().clamp(*_CHROMA) / strength).clamp(max=2)


def _around(mask: Tensor, reach: float) -> Tensor:
    return (2.5 * blur(mask, reach / 4)).clamp(max=1)
