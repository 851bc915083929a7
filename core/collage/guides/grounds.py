"""The paper that a collage is pasted on, where the user names none."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from ...imaging.pictures import Size, blur, luma, per_channel, resize, to_image, with_long_side
from ...runtime.settings import Rgb, parse_colour
from ..library.scraps import brush_marks
from .guide import Guide, opponent

# Cream, duck-egg, blush, straw, deep blue, deep teal and plum.
GROUNDS = tuple(map(parse_colour, ("#f0e8d6", "#b9dad8", "#f3d2c6", "#f2d98c", "#1c2f4e", "#174a50", "#40243f")))
_STANDS_OUT = 0.36  # how far a colour must be from the ground's to do so
_COMPLEMENT, _WHIM = 0.4, 0.1  # how much a ground's hue counts, and the seed, beside the share of outline lost on it
_IN_THE_GAPS = 0.4  # the ground's brightness behind a full canvas, where it reads as shadow
_SIDE, _BRUSHED = 840, 0.075  # px of a painted ground, and how much lighter its brush marks are


def ground_for(guide: Guide, rng: np.random.Generator) -> Rgb:
    """A colour that a figure's outline stands out on, and whose hue sets its own off."""
    if guide.alpha.mean() > 0.98:
        return mean_colour(_IN_THE_GAPS * guide.colour)
    rim = guide.alpha * (1 - blur(guide.alpha, 3.0)) + 1e-3 * guide.alpha
    hue = F.normalize((opponent(guide.colour) * guide.alpha).sum((0, 2, 3))[1:], dim=0)

    def unfitness(ground: Rgb) -> float:
        apart = opponent(guide.colour - per_channel(ground, rim)).norm(dim=1, keepdim=True)
        lost = (rim * (2 - 2 * apart / _STANDS_OUT).clamp(0, 1)).sum() / rim.sum()
        alike = hue @ opponent(torch.tensor([ground]))[0, 1:]
        return float(lost + _COMPLEMENT * alike) + rng.uniform(0, _WHIM)

    return min(GROUNDS, key=unfitness)


def mean_colour(picture: Tensor) -> Rgb:
    red, green, blue = picture.mean((0, 2, 3)).tolist()
    return red, green, blue


def painted(wash: Tensor, size: Size, rng: np.random.Generator) -> Image.Image:
    """A sheet that is brushed with the wash's colours, as the built-in scraps are, in a direction of its own."""
    height, width = with_long_side(size, _SIDE)
    marks = np.rot90(np.roll(brush_marks(), rng.integers(_SIDE), 1), rng.integers(4))
    brushed = resize(torch.from_numpy(_BRUSHED * (marks - marks.mean()))[None, None, :height, :width], size)
    return to_image(torch.addcmul(resize(wash, size), brushed, resize(wash + 0.35 * (1 - luma(wash)), size)))
