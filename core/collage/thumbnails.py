"""Cut-outs as the packer sees them: a few pixels across, with their shape and texture summed up."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from PIL import ImageOps
from torch import Tensor

from ..artwork import Cutout
from ..imaging.pictures import blur, from_image, luma
from .guides.guide import opponent

COARSE, _FINE = 14, 42  # px of the thumbnails that are compared, and of those that are pasted
_TEXTURE = 0.55  # how much of its own light and shade a cut-out is judged with. At 1 the plainest always wins.
_LACY = 0.25  # how much an intricate outline counts as texture


class Thumbnails(NamedTuple):
    alpha: Tensor  # [S, K]
    colour: Tensor  # [S, 3, K], in opponent colours
    outline: Tensor  # [S, 1, _FINE, _FINE]
    axis: Tensor  # [S, 2]: cos 2θ and sin 2θ of the long axis, times how elongated it is
    mean: Tensor  # [S, 3], in RGB
    busyness: Tensor  # [S]: the variance of its tone


def pixel_centres(side: int) -> Tensor:
    """`[side²]`: as complex numbers, from -1 to 1."""
    t = (torch.arange(side) + 0.5) * (2 / side) - 1
    return torch.complex(*torch.meshgrid(t, t, indexing="xy")).flatten()


def thumbnails(cutouts: tuple[Cutout, ...]) -> Thumbnails:
    squares = torch.cat([from_image(ImageOps.pad(cutout.thumbnail(_FINE), (_FINE, _FINE))) for cutout in cutouts])
    colour, alpha = squares.split([3, 1], 1)
    area = alpha.sum((2, 3), keepdim=True).clamp(min=1e-3)
    mean = (colour * alpha).sum((2, 3), keepdim=True) / area
    texture = luma(colour - mean).square() + _LACY * (alpha - blur(alpha, 2.0)).square()
    busyness = (texture * alpha / area).sum((1, 2, 3))
    colour = opponent(torch.lerp(mean, colour, _TEXTURE))
    coarse, coarse_alpha = F.avg_pool2d(torch.cat([colour * alpha, alpha], 1), _FINE // COARSE).split([3, 1], 1)
    mass = (alpha / area).flatten(1)
    points = pixel_centres(_FINE) - (mass * pixel_centres(_FINE)).sum(1, keepdim=True)
    axis = (mass * points.square()).sum(1) / (mass * points.abs().square()).sum(1).clamp(min=1e-6)
    return Thumbnails(
        coarse_alpha.flatten(1),
        (coarse / coarse_alpha.clamp(min=1e-3)).flatten(2),
        alpha,
        torch.view_as_real(axis),
        mean.flatten(1),
        busyness,
    )
