"""Brings out what matters in a subject. In few inks or few marks, a dim form would vanish and clutter would win."""

import math

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import blur, luma, resize, shrink, size_of
from .attention import CloseUp
from .inks import tone_of
from .tones import fixed_ground

_SIDE, _REACH = 128, 11.0  # px of the maps of light and contrast, and the σ of a neighbourhood there
_MIDDLE_TONE, _HEAD_TONE, _EVENED = 0.55, 0.68, 0.6  # full clarity takes the light this far towards those tones
_ACCENT_REACH, _LID = 0.05, 0.55  # of an unsharp mask: its σ in sides of a close-up, and its amount on eyes
_DARK_EYE, _GLINT, _NOISE = 0.22, 9.0, 0.015  # in a darker place, a light gains up to this much over the noise
_MOST_LIFT = 2.2  # times a tone, so that a pupil or an open mouth stays dark
_FULL_CONTRAST, _LEAST_CONTRAST = 0.3, 0.09  # local deviations: what is aimed at, and what is added to keep noise down
_IN_THE_BACKGROUND = 0.3  # the share of that gain
_FEATURE_REACH, _FEATURE_CONTRAST, _MOST_FEATURE_GAIN = 0.03, 0.085, 2.5  # the first of the long side
_TEXTURE_SIDE, _TEXTURE_REACH = 384, 3.5  # px at which texture is told from outline, and its σ there
_TEXTURE = 0.025, 0.11  # the deviation under which detail is only texture: in the subject, and in the background
_FAIR, _WRINKLES = 0.55, 0.035  # the tone of fair skin, and what is added to that deviation on it
_SKIN_REACH, _LIGHTER = 0.07, 12.0  # skin is the lighter part of a head: a σ in its sides, and a steepness
_LIT_SKIN = 0.35, 0.6  # fair skin comes into the light between these tones,
_TO_PAPER = 0.35, 0.7  # and goes this far to white: in free colours, and in a palette, which would mottle it
_FAINT, _FIRM = 0.1, 3.2  # shading well under that depth fades out, and deeper lines approach this gain
_SUNK = 1.0  # how far a white background is taken towards a dark ground


def with_clarity(subject: Tensor, medium: Medium, importance: Tensor | None, heads: Tensor | None) -> Tensor:
    """The subject simplified, then dodged and burnt. Each step is local, so the frames of a video agree."""
    if not (clarity := medium.clarity):
        return subject
    small = luma(shrink(subject, _SIDE))
    importance = torch.ones_like(small) if importance is None else resize(importance, size_of(small))
    heads = torch.zeros_like(small) if heads is None else resize(heads, size_of(small))
    fair = (blur(small, 3.0) / _FAIR).clamp(max=1) ** 2  # skin that is light shows every line; dark skin hides its eyes
    texture = _TEXTURE[1] + (_TEXTURE[0] - _TEXTURE[1]) * importance + _WRINKLES * heads * fair
    subject = _simplified(subject, clarity * texture)

    def nearby(field: Tensor) -> Tensor:
        """A head is lit on its own, whatever is behind it."""
        return torch.lerp(blur(field, _REACH), _mean_within(field, heads, _REACH), heads)

    light = nearby(small).clamp(min=0)
    gain = (_FULL_CONTRAST / (nearby((small - light).square()).sqrt() + _LEAST_CONTRAST)).clamp(min=1)
    gain = 1 + (gain - 1) * (_IN_THE_BACKGROUND + importance).clamp(max=1)
    exposed = light ** (math.log(_MIDDLE_TONE) / small.mean().clamp(0.1, 0.9).log()) ** _EVENED
    evened = exposed + (_HEAD_TONE - exposed) * (_EVENED * heads)
    light, gain, evened = resize(torch.cat([light, gain, evened], 1), size_of(subject)).split(1, 1)
    tone = luma(subject)
    lit = torch.lerp(tone, evened + gain * (tone - light), clarity).clamp(0, 1).minimum(_MOST_LIFT * tone)
    lit = (lit + clarity * resize(heads * (1 - fair), size_of(lit)) * _features(lit)).clamp(0, 1)
    on_dark = (ground := fixed_ground(medium)) is not None and tone_of(ground) < 0.5
    if heads.any():
        where, pale = resize(torch.cat([heads, (nearby(small) / _FAIR).clamp(0, 1) ** 2], 1), size_of(lit)).split(1, 1)
        lit = torch.lerp(
            lit, _drawn(lit, where, pale * _TO_PAPER[bool(medium.colours)] * (not on_dark)), clarity * where
        )
    if on_dark:  # or a light background would hide all of it
        lit = lit * (1 - _SUNK * clarity * resize((1 - importance) * blur(small, 2.0), size_of(lit)))
    return (lit + (subject - tone) * ((lit + 0.1) / (tone + 0.1)).sqrt()).clamp(0, 1)


def with_crisp_eyes(subject: Tensor, eyes: CloseUp) -> Tensor:
    """A painter gives an eye a firmer lid and a brighter glint than a soft photograph has."""
    return accented(subject, eyes, _LID, _GLINT)


def accented(subject: Tensor, place: CloseUp, amount: float, glint: float = 0.0) -> Tensor:
    """The subject with an unsharp mask on one close-up. Lights in a dark passage gain `glint` more."""
    size = size_of(subject)
    left, top, right, bottom = (each * max(size) for each in place.window)
    window = ..., slice(int(top), math.ceil(bottom)), slice(int(left), math.ceil(right))
    tone, subject = luma(subject[window]), subject.clone()
    around = blur(tone, _ACCENT_REACH * math.sqrt(place.area) * max(size))
    detail = tone - around
    change = amount * detail + glint * (detail - _NOISE).clamp(min=0) * (1 - around / _DARK_EYE).clamp(min=0)
    subject[window].addcmul_(change, resize(place.focus, size)[window]).clamp_(0, 1)
    return subject


def _drawn(tone: Tensor, heads: Tensor, to_paper: Tensor) -> Tensor:
    """Heads as one would draw them: faint shading is left out, dark lines are firm, and fair skin is nearly paper."""
    reach = _SKIN_REACH * float(heads.sum().sqrt())
    lighter = heads * (_LIGHTER * (tone - _mean_within(tone, heads, 1.5 * reach))).sigmoid()
    skin = _mean_within(tone, lighter, reach)
    shade, shine = (skin - tone).clamp(min=0), (tone - skin).clamp(min=0)
    lit = ((skin - _LIT_SKIN[0]) / (_LIT_SKIN[1] - _LIT_SKIN[0])).clamp(0, 1)
    clear = skin + to_paper * lit * (1 - skin)
    return (clear + shine / 2 - _FIRM * shade.square() / (shade + _FAINT)).clamp(0, 1)


def _mean_within(field: Tensor, weight: Tensor, reach: float) -> Tensor:
    return blur(field * weight, reach) / (blur(weight, reach) + 1e-4)


def _features(tone: Tensor) -> Tensor:
    """What brings faint eyes and mouths, as in a dark or shaded face, up to the contrast of others."""
    small = shrink(tone, _TEXTURE_SIDE)
    reach = _FEATURE_REACH * max(size_of(small))
    detail = blur(small, reach / 12) - blur(small, reach)
    gain = (_FEATURE_CONTRAST / (blur(detail.abs(), 1.5 * reach) + 1e-3)).clamp(1, _MOST_FEATURE_GAIN)
    return resize((gain - 1) * detail, size_of(tone))


def _simplified(subject: Tensor, texture: Tensor) -> Tensor:
    """He's guided filter, which flattens what varies by less than `texture`, and keeps outlines sharp."""
    small = shrink(subject, _TEXTURE_SIDE)
    reach = _TEXTURE_REACH * max(size_of(small)) / _TEXTURE_SIDE
    mean = blur(small, reach)
    variance = (blur(small.square(), reach) - mean.square()).mean(1, keepdim=True).clamp(min=0)
    kept = variance / (variance + resize(texture, size_of(small)).square() + 1e-8)
    slope, offset = resize(blur(torch.cat([kept, mean * (1 - kept)], 1), reach), size_of(subject)).split([1, 3], 1)
    return slope * subject + offset
