"""Guides from the user's own pictures: a target, a photograph, a doodle or a mask."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ...imaging.heads import Head
from ...imaging.pictures import (
    Size,
    blur,
    cover,
    from_image,
    resize,
    shrink,
    size_of,
    split_alpha,
    to_image,
    with_alpha,
)
from ...imaging.subjects import describer, find_subject
from ...runtime.errors import Unavailable
from ...runtime.studio import Studio
from ..library.cutouts import flooded, spread
from .guide import Guide, mean_within
from .surroundings import apart_from_surroundings, trimmed

_LEAST_SUBJECT, _MOST_SUBJECT = 0.012, 0.93  # of the picture
_SURROUNDINGS_SIDE = 384  # px at which their sharpness is judged
_INK = 0.25  # how far from the paper's colour a doodle's line is
_LINE = 0.012  # the greatest half-width of such a line, as a share of the long side


def from_picture(picture: Tensor, canvas: Size) -> Guide:
    """The picture, cropped to the canvas, or fitted inside it if it has an outline of its own."""
    over_white, alpha = split_alpha(shrink(picture, 1024))
    if alpha is None:
        return Guide.of(cover(over_white, canvas))
    over_white, alpha = inside(over_white, canvas, 1), inside(alpha, canvas, 0)
    return Guide.of(with_alpha(over_white, alpha)[:, :3], alpha)


def with_a_describer(studio: Studio) -> Studio | None:
    """The studio, if DINOv2 can be had. A collage of a picture must not need the network."""
    try:
        describer(studio)
    except Unavailable as error:
        logging.getLogger("atelier").warning("Only plain surroundings will be told from the subject. %s", error)
        return None
    return studio


def subject_of(picture: Tensor, heads: Sequence[Head], studio: Studio | None) -> Guide | None:
    """What is to be made of cut-outs: the subject, or in a landscape all but the sky. The rest is left as paper."""
    known = torch.stack([torch.zeros_like(picture[:, :1]), *(head.area for head in heads)]).amax(0)
    # An animal's head is known only as a blob, which takes in the sky around a beak.
    sure = torch.stack([0 * known, *(head.area if head.face else head.eyes for head in heads)]).amax(0)
    alpha = find_subject(picture, sure, studio) if studio else None
    if alpha is None or (alpha.mean() < _LEAST_SUBJECT and (alpha * sure).max() < 0.5):
        alpha = apart_from_surroundings(shrink(picture, _SURROUNDINGS_SIDE), known)
        alpha = None if alpha is None else resize(alpha, size_of(picture))
    elif alpha.mean() > _LEAST_SUBJECT:  # a smaller one was found from close by, and would only be coarsened
        alpha = trimmed(alpha, picture, known)
    if alpha is None or alpha.mean() > _MOST_SUBJECT:
        return None
    # Its edge is mixed with the surroundings, and would be drawn as a pale line.
    reach = max(size_of(picture)) / 250
    core = (5 * blur(alpha, reach) - 4).clamp(0, 1)
    return Guide.of(torch.lerp(mean_within(picture, core + 0.01 * alpha, reach), picture, core), alpha)


def inside(picture: Tensor, canvas: Size, margin: float) -> Tensor:
    """The whole picture in the middle of the canvas, with `margin` around it. Cropping would cut a word short."""
    scale = min(side / own for side, own in zip(canvas, size_of(picture), strict=True))
    height, width = (max(round(scale * own), 1) for own in size_of(picture))
    top, left = (canvas[0] - height) // 2, (canvas[1] - width) // 2
    whole = picture.new_full((1, picture.shape[1], *canvas), margin)
    whole[..., top : top + height, left : left + width] = resize(picture, (height, width))
    return whole


def lifted(picture: Tensor, sure: bool) -> tuple[Tensor, Tensor | None]:
    """A figure on a plain ground as RGBA. With a doodle comes the area between its lines, given their colours.

    Any other picture comes back as it is. If `sure` that it is a figure, one may run off the picture's edge.
    """
    colour, alpha = split_alpha(shrink(picture, 512))
    if alpha is not None:
        return picture, None
    pixels = colour[0].permute(1, 2, 0).numpy()
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    contrast = np.abs(pixels - np.median(border, 0)).max(2)
    ink = contrast > _INK
    line = _LINE * max(ink.shape)
    if 0 < ink.mean() < 0.25 and (ndimage.distance_transform_edt(ink) > line).sum() < 0.1 * ink.sum():
        # Lines are thickened to close the gaps that a quick hand leaves, and to be wide enough for paper.
        away = ndimage.distance_transform_edt(~ink)
        solid = ndimage.distance_transform_edt(ndimage.binary_fill_holes(away < 2.5 * line)) > 2 * line
        if solid.mean() < 0.9:
            # The line around a filled form is only its outline. Lines inside it, or on their own, are drawn.
            body = ndimage.distance_transform_edt(ndimage.distance_transform_edt(solid) < 2.5 * line) < 4 * line
            drawn = (away < line / 2) & ~(body & (ndimage.distance_transform_edt(solid) < 2 * line))
            inks = torch.from_numpy(spread(pixels, ink & (contrast >= ndimage.maximum_filter(contrast, 5) - 0.05)))
            figure, blank = (torch.from_numpy(each)[None, None].float() for each in (solid | drawn, ~drawn))
            return torch.cat([inks.permute(2, 0, 1)[None], figure], 1), blank
    found = flooded(to_image(colour), sure)
    return picture if found is None else from_image(found), None
