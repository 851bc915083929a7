"""The head of an animal, or of a person who looks away. Its features are its eyes and its darkest spots."""

import cmath
import math

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from ...imaging.pictures import blur, luma, per_channel, pixel_places, size_of
from .guide import mean_within
from .layers import FUR
from .parts import SCLERA, Part, dark_spots, ellipse, pieces

_REACH = 0.09  # about an eye's width, in the head's side
_SPOT_SHARE, _EYE_RADII = 0.06, (0.04, 0.05, 0.062, 0.078, 0.097)  # of the head, and of its side
_EYE_EDGE = 0.3  # of the map of eyes
_LEAST_EYE, _PALE_IRIS = 0.006, 0.22  # how much darker an eye is than what is around it; the tone of an iris that shows
_DRAWN = 0.5  # multiplies a dark spot


def muzzle_parts(colour: Tensor, lit: Tensor, eyes: Tensor, area: Tensor) -> list[Part]:
    tone, side = luma(colour), float(area.sum().sqrt())
    reach = _REACH * side
    spots = _strongest(dark_spots(tone, reach), area, _SPOT_SHARE, 0.35, reach)
    fur = Part(lit, (3 * area - 1).clamp(0, 1), FUR)
    if not len(found := _eyes(tone, eyes, side)):
        return [fur, Part(_DRAWN * colour, spots, pieces(20, 0.6))]
    rims, irises, pupils, glints = (
        ellipse(found - offset, 0, radius, radius).amax(0, keepdim=True)
        for offset, radius in ((0, 1.2), (0, 0.74), (0, 0.42), (-0.3 - 0.32j, 0.2))
    )
    iris = mean_within(colour, (irises - pupils).clamp(min=1e-3), reach / 2)
    # Only a pale iris is drawn, such as a cat's or an owl's.
    pale = luma(iris) > (1.3 * luma(mean_within(colour, pupils + 1e-4, reach / 2))).clamp(min=_PALE_IRIS)
    irises, spots = irises * pale, spots * (found.abs().amin(0) > 2.8)
    each = pieces(len(found))
    return [
        fur,
        Part(_DRAWN * colour, spots, pieces(16, 0.6)),
        Part(0.2 * colour, rims, pieces(len(found), 3)),
        Part(iris * (0.6 / (luma(iris) + 0.05)).clamp(1, 2), irises, each),
        Part(0.2 * colour, pupils * pale, each),
        Part(per_channel(SCLERA, lit).expand_as(lit), glints, each),
    ]


def _eyes(tone: Tensor, eyes: Tensor, side: float) -> Tensor:
    """`[eyes, 1, H, W]`: places in the radii of up to two dark, round spots, where eyes are likely."""
    radii, places, level = [side * each for each in _EYE_RADII], pixel_places(size_of(tone)), (tone + 0.03).sqrt()
    darker = torch.cat([_darker_than_around(level, radius) for radius in radii])
    score, found = darker * (eyes - _EYE_EDGE).clamp(min=0), [places[:0]]
    blobs = torch.from_numpy(ndimage.label((eyes > eyes.max() * 0.6).numpy())[0])
    score = score * (blobs > 0)
    least = max(_LEAST_EYE, 0.25 * float(score.max()))
    while len(found) < 3 and score.max() > least:
        size, place = divmod(int(score.argmax()), places.numel())
        found.append((places - places.flatten()[place]) / radii[size])
        score = score * (found[-1].abs() > max(3.5, 0.25 * side / radii[size]))
        score = score * (blobs != blobs.flatten()[place])
        score[size + 2 :], score[: max(size - 1, 0)] = 0, 0  # the other is about as large
    return torch.cat(found)


def _darker_than_around(tone: Tensor, radius: float) -> Tensor:
    """Than nearly every side, so that neither an edge nor a line counts."""
    soft, reach, (height, width) = blur(tone, 0.5 * radius), math.ceil(1.6 * radius), size_of(tone)
    padded, sides = F.pad(soft, [reach] * 4, "replicate"), (cmath.rect(reach, turn * math.tau / 8) for turn in range(8))
    corners = [(reach + round(side.imag), reach + round(side.real)) for side in sides]
    around = torch.cat([padded[..., y : y + height, x : x + width] for y, x in corners])
    return around.topk(3, 0, largest=False).values.mean(0, keepdim=True) - soft


def _strongest(score: Tensor, where: Tensor, share: float, least: float, reach: float) -> Tensor:
    """A mask of that share of an area which scores highest, and at least `least`. It has no line too fine to cut."""
    score = blur(score, reach / 5) * where
    level = score[where >= where.max() / 2].quantile(1 - share).clamp(min=least)
    return (4 * blur((score > level).float(), reach / 6) - 1.5).clamp(0, 1)
