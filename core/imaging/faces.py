"""Finds people's faces, with the small cascade that scikit-image ships. It needs no download.

The cascade knows only upright faces, and errs often. So a quick, loose search of turned copies proposes faces, and
each is kept only if many windows agree on it from close by.
"""

import cmath
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from .pictures import Size, luma, pixel_places, resize, scaled, size_of, to_image

_WINDOW = 24  # px, the cascade's own
_SIDE = 400  # px of a square with the area that is searched; the least face is then 6% of that side
# Each search: its tilt in degrees, its share of that side, and its stride in px. Large faces are cheap to seek.
_SEARCHES = (
    (0, 1.0, 2),
    (-20, 0.55, 2),
    (20, 0.55, 2),
    (0, 0.4, 1),
    *((tilt, 0.25, 1) for tilt in (-45, -30, -15, 15, 30, 45)),
)
_CLOSE_SIDE, _CLOSE_FACE = 46, 30  # px of a close look, and of the face in it
_CLOSE_TURNS = (0, -12, 12)  # degrees
_LEAST_VOTES = 16  # things that merely resemble a face mostly get under 15
_MOST_PROPOSALS, _MOST_FACES = 60, 8


class Face(NamedTuple):
    """From the brow to the chin, in coordinates where the picture's long side is 1."""

    x: float
    y: float
    side: float
    tilt: float  # radians, clockwise
    votes: int = 0  # windows that agree on it

    def places(self, size: Size) -> Tensor:
        """`[1, 1, H, W]`: each pixel's place from the face's middle, as a complex number in its sides."""
        return (pixel_places(size) / max(size) - complex(self.x, self.y)) / cmath.rect(self.side, self.tilt)

    def ellipse(self, part: tuple[float, float, float, float], size: Size) -> Tensor:
        """A soft mask, whose centre and radii are in the face's own frame."""
        places = self.places(size) - complex(*part[:2])
        return (0.5 + 2.5 * (1 - torch.hypot(places.real / part[2], places.imag / part[3]))).clamp(0, 1)


def find_faces(picture: Tensor, likely: Tensor | None = None) -> list[Face]:
    """The faces in one picture, the surest first. Now and then something else is taken for one.

    `likely` is a mask of where they may be, which saves searching the rest.
    """
    size = size_of(picture)
    grey = to_image(luma(resize(picture, scaled(size, _SIDE / math.sqrt(math.prod(size))))))
    box = (0, 0, *grey.size) if likely is None else to_image(likely).resize(grey.size).getbbox()
    if box is None:
        return []
    proposals = [face for search in _SEARCHES for face in _proposals(grey, box, *search)]
    proposals.sort(key=lambda face: -face.side)
    looked_at = (_checked(grey, each) for each in proposals[:_MOST_PROPOSALS])
    kept: list[Face] = []
    # A second look is better centred than the first.
    for face in sorted((_checked(grey, each) for each in looked_at if each.votes > 2), key=lambda face: -face.votes):
        apart = (math.hypot(face.x - other.x, face.y - other.y) > max(face.side, other.side) / 2 for other in kept)
        if face.votes >= _LEAST_VOTES and all(apart):
            kept.append(face)
    return kept[:_MOST_FACES]


def _proposals(grey: Image.Image, box: tuple[int, ...], degrees: float, scale: float, stride: int) -> Iterator[Face]:
    left, top, right, bottom = box
    small = grey.resize(
        scaled((right - left, bottom - top), scale), Image.Resampling.BILINEAR, (left, top, right, bottom)
    )
    turned, tilt = small.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=128), math.radians(degrees)
    for offset, side in _windows(turned, growth=1.2, stride=stride, merged=True):
        centre = (offset * cmath.rect(1 / scale, tilt) + complex(left + right, top + bottom) / 2) / max(grey.size)
        yield Face(centre.real, centre.imag, side / scale / max(grey.size), tilt)


def _checked(grey: Image.Image, face: Face) -> Face:
    """The face where the windows of a close look put it, with their votes."""
    centre, pixel = complex(face.x, face.y) * max(grey.size), face.side * max(grey.size) / _CLOSE_FACE
    corner, far = centre - pixel * _CLOSE_SIDE * (0.5 + 0.5j), centre + pixel * _CLOSE_SIDE * (0.5 + 0.5j)
    crop = grey.crop((round(corner.real), round(corner.imag), round(far.real), round(far.imag)))
    crop, votes = crop.resize((_CLOSE_SIDE, _CLOSE_SIDE), Image.Resampling.BILINEAR), list[tuple[float, ...]]()
    for turn in _CLOSE_TURNS:
        tilt = face.tilt + math.radians(turn)
        upright = crop.rotate(math.degrees(tilt), Image.Resampling.BILINEAR, fillcolor=128)
        for offset, side in _windows(upright, growth=1.1, stride=1, merged=False):
            place = centre + offset * cmath.rect(pixel, tilt)
            votes.append((place.real, place.imag, side * pixel, tilt))
    if not votes:
        return face._replace(votes=0)
    x, y, side, tilt = np.mean(votes, 0).tolist()
    return Face(x / max(grey.size), y / max(grey.size), side / max(grey.size), tilt, len(votes))


def _windows(grey: Image.Image, growth: float, stride: int, merged: bool) -> list[tuple[complex, int]]:
    """The offset from the picture's middle, and the side, of each window that the cascade accepts."""
    if min(grey.size) <= _WINDOW:
        return []
    sizes, overlap = ((_WINDOW,) * 2, (min(grey.size),) * 2), 0.5 if merged else 2.0
    boxes = _cascade().detect_multi_scale(np.asarray(grey), growth, stride, *sizes, 0, overlap)
    middle = complex(*grey.size) / 2
    return [(complex(box["c"], box["r"]) + box["width"] * (0.5 + 0.5j) - middle, box["width"]) for box in boxes]


@functools.cache
def _cascade() -> Any:
    from skimage import data, feature  # which would slow the host's start

    return feature.Cascade(data.lbp_frontal_face_cascade_filename())
