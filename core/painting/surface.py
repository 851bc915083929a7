"""What a painter varies from stroke to stroke, whatever the subject: the paint's thickness, and its colour a little."""

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import LUMA, blur, luma, shrink
from ..render.outlines import outlines
from ..runtime.devices import constant
from .constraints import with_columns
from .scene import Scene

_IN_THE_DARKS, _IN_THE_LIGHTS = 0.6, 1.1  # thickness, as a share of the usual
_ON_HIGHLIGHTS = 6.0  # the thickness gained by a stroke for each unit of tone that it stands above its surroundings
_THICKEST, _ON_SKIN = 2.2, 0.75
_FINE_ON_SKIN = 0.12  # spacings; a broader stroke is laid that much thinner there, or it would read as a scar
_SURROUNDINGS = 64, 3.0  # px, and the blur at that size
_CALM_SKIN, _CALM_SUBJECT = 0.4, 0.2  # how much of the variation is lost there
_TONE, _TEMPERATURE = 0.16, (0.09, 0.015, -0.09)  # the range of fully broken colour


def with_impasto(strokes: Tensor, medium: Medium, scene: Scene, skin: Tensor | None) -> Tensor:
    """Paint is laid thick in the lights, and thin in the darks, on skin, and where it is blended."""
    if not medium.impasto:
        return strokes
    tone, centres = strokes[..., Stroke.COLOUR] @ constant(LUMA, strokes.device), strokes[:, :, None, :2]
    around = scene.at(blur(luma(shrink(scene.subject, _SURROUNDINGS[0])), _SURROUNDINGS[1]), centres)[..., 0]
    body = _IN_THE_DARKS + (_IN_THE_LIGHTS - _IN_THE_DARKS) * tone + _ON_HIGHLIGHTS * (tone - around).clamp(min=0)
    body = body.clamp(max=_THICKEST) / (1 + strokes[..., Stroke.SOFTNESS].square())
    if skin is not None:
        most = _ON_SKIN * (_FINE_ON_SKIN * scene.spacing / strokes[..., Stroke.WIDTH]).clamp(0.2, 1)
        body = torch.lerp(body, body.minimum(most), _touching(skin, strokes, medium, scene))
    impasto = (1 + strokes[..., Stroke.IMPASTO]) * (1 + medium.impasto * (body - 1)) - 1
    return with_columns(strokes, Stroke.IMPASTO, impasto[..., None])


def _touching(field: Tensor, strokes: Tensor, medium: Medium, scene: Scene) -> Tensor:
    """The most of a field that each stroke meets, since a broad one's ridges show through all that is laid on it."""
    points = torch.cat([outlines(strokes[0], medium.blunt, steps=4)[None], strokes[:, :, None, :2]], 2)
    return scene.at(field, points).amax(2)


def with_broken_colour(strokes: Tensor, medium: Medium, scene: Scene, skin: Tensor | None) -> Tensor:
    """Each stroke a little lighter or darker, and warmer or cooler. This follows fitting, which would undo it."""
    if medium.goal != "likeness" or medium.colours:
        return strokes
    amount, centres = torch.full_like(strokes[..., :1], medium.broken_colour), strokes[:, :, None, :2]
    for place, calm in ((skin, _CALM_SKIN), (scene.importance, _CALM_SUBJECT)):
        if place is not None:
            amount = amount * (1 - calm * scene.at(place, centres))
    lighter, warmer = (2 * (strokes[..., Stroke.SEED, None] * prime).frac() - 1 for prime in (211, 283))
    change, colour = (
        amount * (_TONE * lighter + warmer * constant(_TEMPERATURE, strokes.device)),
        strokes[..., Stroke.COLOUR],
    )
    # In a glaze it is the pigment that varies, so that clear water stays clear.
    reach = 2.5 * (1 - colour.amin(-1, keepdim=True)) * colour if medium.compositor == "glaze" else 0.3 + 0.7 * colour
    return with_columns(strokes, Stroke.RED, (colour + change * reach).clamp(0, 1))
