"""Makes a photograph plain enough to be read through cut-outs, whose own texture drowns faint modelling.

Its tones and colours are brought into the range that the library has, and each head gets layers of its own. Patches
are only chosen and shaded by the result: none of it is ever laid over them.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from ...imaging.heads import Head
from ...imaging.masks import box_around
from ...imaging.pictures import blur, luma, per_channel, resize, size_of, with_long_side
from .guide import Guide, mean_within, opponent
from .heads import LEAST_HEAD
from .layers import PICTURE, SCENERY, SKIN, Layer, Role
from .muzzles import muzzle_parts
from .portraits import face_parts

_BLACKS = (0.19, 0.26)  # the range of what black is raised to. In anything darker no cut-out could be named.
_BEYOND, _TOWARDS, _MOST_GAIN = 1.15, 0.7, 1.35  # white, beside the lightest cut-outs; how far and fast tones go there
_LIFT = 0.1  # of the lower middle tones
_SHADOWS = (0.055, -0.03, 0.015)  # added to them, or darkened yellows would be olive and darkened greys mud
_TINGE = 0.25  # how far all colours go towards the library's mean, so that a grey that it lacks isn't made of green
_CLARITY = 0.5  # the gain on local contrast
_VIVID = (1.1, 1.45)  # the range of the gain on colour, which keeps greys from drawing cut-outs of every hue
_COLOURFUL = 0.2  # the mean chroma of a library of fruit
_SPOTS = 0.5  # how much focus small spots of contrast keep, away from a head
_HEAD_SIDE, _MARGIN = 224, 0.15  # px at which a head is drawn, and the share of it that is added around
_SET_OFF, _HALO = 0.66, 0.14  # the most tone beside a face, as a share of its own; how far that reaches, in its sides
_SURE_FACE = 32  # votes. An animal or a pattern seldom gets as many.
_LAP = 0.012  # how far the body goes on under a head, as a share of the long side


def staged(guide: Guide, heads: Sequence[Head], paints: Tensor) -> tuple[Layer, ...]:
    """The body, then the layers of each head. `paints` is `[S, 3]`: the mean colour of each cut-out."""
    lit = _in_range(guide, paints)
    above, alpha = list[Layer](), guide.alpha
    for head in heads:
        if layers := _head_layers(guide, lit, head, paints):
            above += layers
            lit = _behind_a_face(lit, layers[0].guide) if layers[0].role is SKIN else lit
            alpha = alpha * (1 - (6 * blur(layers[0].guide.alpha, _LAP * max(size_of(alpha))) - 4.5).clamp(0, 1))
    return Layer(Guide(lit, alpha, _SPOTS * guide.focus), PICTURE), *above


def scenery(guide: Guide, paints: Tensor) -> Layer:
    """It keeps near to its own tones, and has no features, so that it stays behind the subject."""
    colour = torch.lerp(guide.colour, _in_range(guide, paints), 0.6)
    return Layer(Guide(colour, guide.alpha, 0 * guide.focus), SCENERY)


def _head_layers(guide: Guide, lit: Tensor, head: Head, paints: Tensor) -> list[Layer]:
    """The skin or the fur, and then the features."""
    area = head.area * guide.alpha
    if area.mean() < LEAST_HEAD or area.max() < 0.5:
        return []
    box = box_around(head.area, _MARGIN)
    size = with_long_side(size_of(area[box]), _HEAD_SIDE)

    def close(maps: Tensor) -> Tensor:
        return resize(maps[box], size)

    colour, inside, eyes, parts = close(guide.colour), close(guide.alpha), close(head.eyes), None
    if head.face:
        places = head.face.places(size_of(area))
        places = torch.complex(close(places.real), close(places.imag))
        parts = face_parts(colour, eyes, places, head.face.votes >= _SURE_FACE, paints)

    def layer(paint: Tensor, alpha: Tensor, role: Role) -> Layer:
        whole, outline = lit.clone(), torch.zeros_like(area)
        whole[box], outline[box] = (resize(each, size_of(area[box])) for each in (paint.clamp(0, 1), alpha * inside))
        return Layer(Guide(whole, outline, outline * role.fixed), role)

    layers = [layer(*part) for part in parts or muzzle_parts(colour, close(lit), eyes, close(head.area))]
    return [each for each in layers if each.guide.alpha.max() > 0.5] if layers[0].guide.alpha.max() > 0.5 else []


def _behind_a_face(lit: Tensor, skin: Guide) -> Tensor:
    """Hair and neck are put in shadow. As light as the face, they would run into it."""
    area = skin.alpha.sum()
    most = (_SET_OFF * (luma(skin.colour) * skin.alpha).sum() / area).clamp(min=_BLACKS[1])
    near = (3.5 * blur(skin.alpha, _HALO * float(area.sqrt()))).clamp(max=1)
    shade = near * (1 - most / luma(lit).clamp(min=1e-3)).clamp(min=0)
    return (lit * (1 - shade) + 2 * shade * per_channel(_SHADOWS, lit)).clamp(0, 1)


def _in_range(guide: Guide, paints: Tensor) -> Tensor:
    tone, inside = luma(guide.colour), guide.alpha >= guide.alpha.max() / 2
    ends = torch.tensor([0.03, 0.97])
    (low, high), (darkest, lightest) = tone[inside].quantile(ends), opponent(paints)[:, 0].quantile(ends)
    black = darkest.clamp(*_BLACKS).maximum(0.75 * low)
    white = torch.lerp(high, (_BEYOND * lightest).clamp(0.7, 0.95), _TOWARDS)
    gain = ((white - black) / (high - low + 1e-3)).clamp(0.5, _MOST_GAIN)
    black = black.maximum(torch.lerp(low, white - gain * (high - low), 0.5) * (high - low < 0.2))  # a flat one stays
    detail = (tone - mean_within(tone, guide.alpha, max(size_of(tone)) / 28)) * 0.6 / (tone + 0.2)
    lit = (black + gain * (tone - low) + _CLARITY * detail).clamp(0.7 * black, None)
    chroma = (guide.colour - tone) * ((lit + 0.05) / (tone + 0.05)).sqrt()
    own, theirs = opponent(chroma).norm(dim=1, keepdim=True)[inside].mean(), opponent(paints)[:, 1:].norm(dim=1).mean()
    tinge = (paints - opponent(paints)[:, :1]).mean(0).view(1, 3, 1, 1) * _TINGE * lit
    shadows = per_channel(_SHADOWS, lit) * (1 - lit) * (theirs / _COLOURFUL).clamp(max=1)
    return (lit + _LIFT * lit * (1 - lit) + chroma * (theirs / (own + 1e-3)).clamp(*_VIVID) + tinge + shadows).clamp(
        0, 1
    )
