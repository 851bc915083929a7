"""Finds a photograph's plain surroundings, such as a sky, a wall or a blur.

Made of cut-outs they would be as busy as the subject, and would hide it. So they are left as painted paper.
"""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from ...imaging.pictures import Size, blur, luma, resize, shrink, size_of, with_long_side
from .guide import mean_within, opponent
from .torn import like_areas

_SIDE = 256  # px at which they are found
_DETAIL, _SLOPE = 0.022, 0.02  # the most fine detail that they have, and the most change from one px to the next
_NARROWEST = 3  # px: the half-width of a gap that they don't leak through
_BLURRED, _MOST_SHARPNESS, _BLUR_GAP = 0.27, 0.016, 6  # sharpness beside the subject's, and at most; px, as above
_FRAME = 3  # px around the picture that are passed over, since many have a line there
_LEAST_BORDER = 0.12  # the share of the border that one stretch of them must reach
_WASH = 0.04  # σ of the paper's colour, as a share of the long side
_NEAR, _GENTLE = 0.12, 0.2  # how far they may be from that colour, and from one even gradient
_LEAST, _MOST = 0.12, 0.97  # of the picture. With less there is no ground to speak of, and with more no subject.
_HALO, _SAME, _HALO_SLOPE = 18, 0.075, 0.014  # px that one is wide at most; how near their colour it is; as above
_LEAST_LEFT = 0.55  # of a subject, without its halo
_SMALL, _LEAST_SCENERY, _MOST_SCENERY = 0.09, 0.03, 0.45  # of the picture: a subject; one stretch of scenery; all of it
_TEXTURED, _CLEAR, _TOUCHING = (
    0.012,
    4,
    0.12,
)  # its least detail; px around the subject, and how much of that it may have
_CRUMB = 0.04  # of the subject's largest part: anything smaller, alone in them, is left out


def apart_from_surroundings(picture: Tensor, kept: Tensor) -> Tensor | None:
    """The subject's alpha, if the surroundings are plain. The mask `kept` is never theirs."""
    if min(size_of(small := shrink(picture, _SIDE))) < 4 * _FRAME:
        return None
    small = F.pad(small[..., _FRAME:-_FRAME, _FRAME:-_FRAME], [_FRAME] * 4, mode="replicate")
    seen = opponent(blur(small, 0.6)) / (luma(blur(small, 3.0)) + 0.35)
    smooth = blur(seen, 2.0)
    detail = blur((seen - smooth).norm(dim=1, keepdim=True), 1.0)[0, 0].numpy()
    slope = torch.cat(torch.gradient(smooth, dim=(2, 3)), 1).norm(dim=1)[0].numpy()
    free = resize(kept, size_of(small))[0, 0].numpy() < 0.5
    plain = _from_the_border((detail < _DETAIL) & (slope < _SLOPE) & free)
    if plain.any():  # skin and cloth can be plain too, but they aren't part of the one gentle gradient
        plain &= _miss(small, _gradient(small, plain)) < _GENTLE
    plain |= _out_of_focus(picture, plain, free)
    if not plain.any():
        return None
    near = (_miss(small, _wash(small, plain)) < _NEAR) & free
    # The subject's own edge counts as detail for some way around it.
    plain = ndimage.binary_dilation(plain, iterations=4 * _NARROWEST, mask=near)
    parts, _ = ndimage.label(ndimage.grey_opening(~ndimage.grey_dilation(plain, 2), 2))
    sizes = np.bincount(parts.ravel(), parts.ravel() > 0)
    subject = sizes[parts] > _CRUMB * sizes.max()
    if not _LEAST < 1 - subject.mean() < _MOST:
        return None
    return _as_alpha(subject, size_of(picture))


def trimmed(alpha: Tensor, picture: Tensor, heads: Tensor) -> Tensor:
    """A subject's alpha, less the smooth surroundings that it took in. They would be drawn as a halo."""
    small = shrink(picture, _SIDE)
    inside, head = (resize(each, size_of(small))[0, 0].numpy() > 0.5 for each in (alpha, heads))
    depth = ndimage.distance_transform_edt(head)  # a head's own mask is only rough
    if min(inside.shape) < 4 * _FRAME or inside.all():
        return alpha
    outside = torch.from_numpy(~inside).float()[None, None]
    slope = torch.cat(torch.gradient(opponent(blur(small, 0.8)), dim=(2, 3)), 1).norm(dim=1)[0].numpy()
    alike = (_miss(small, mean_within(small, outside, _HALO / 2)) < _SAME) & (depth <= depth.max() / 2)
    shed = ndimage.binary_dilation(~inside, iterations=_HALO, mask=alike & (slope < _HALO_SLOPE))
    shed = ndimage.binary_dilation(shed, iterations=2, mask=alike) & inside
    left = ndimage.binary_opening(inside & ~shed) | (inside & ~ndimage.binary_dilation(shed | alike, iterations=1))
    parts, _ = ndimage.label(left, np.ones((3, 3)))
    sizes = np.bincount(parts.ravel(), left.ravel())
    left = sizes[parts] > _CRUMB * sizes.max()
    if left.sum() < _LEAST_LEFT * inside.sum():  # then it is the subject that is as smooth as they are
        return alpha
    return _as_alpha(left, size_of(alpha))


def scenery_around(subject: Tensor, picture: Tensor) -> Tensor | None:
    """The alpha of the most textured areas that keep clear of a small subject, such as trees and rocks.

    On its own, such a subject would leave a collage nearly all paper, with no cut-out large enough to name.
    """
    small = shrink(picture, _SIDE)
    if subject.mean() > _SMALL or min(size_of(small)) < 4 * _FRAME:
        return None
    tone, plan = luma(small), with_long_side(size_of(small), _SIDE // 2)
    texture = resize((tone - blur(tone, 1.5)).abs() / (blur(tone, 3.0) + 0.35), plan)[0, 0].numpy()
    near = ndimage.binary_dilation(resize(subject, plan)[0, 0].numpy() > 0.3, iterations=_CLEAR)
    chosen = np.zeros(plan, bool)
    for area in sorted(like_areas(resize(small, plan)), key=lambda area: -np.median(texture[area])):
        clear = (area & near).sum() < _TOUCHING * near.sum()
        if clear and np.median(texture[area]) > _TEXTURED and (chosen | area).mean() < _MOST_SCENERY:
            chosen |= area & ~near
    parts, _ = ndimage.label(chosen)
    chosen &= np.bincount(parts.ravel())[parts] > _LEAST_SCENERY * chosen.size
    return _as_alpha(chosen, size_of(subject)) if chosen.any() else None


def _as_alpha(mask: np.ndarray, size: Size) -> Tensor:
    return (3 * blur(resize(torch.from_numpy(mask).float()[None, None], size), 1.0) - 1).clamp(0, 1)


def _out_of_focus(picture: Tensor, plain: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The one stretch of blur, of any colours, that joins the plain area or else is largest. Sharp edges bound it."""
    tone = luma(picture)
    finest = (blur(tone, 0.5) - blur(tone, 1.1)).abs() / (blur(tone, 3.0) + 0.35)
    sharpness = resize(F.max_pool2d(blur(finest, 0.8), 3, 1, 1), plain.shape)[0, 0].numpy()
    blurred = (sharpness < min(_BLURRED * np.quantile(sharpness, 0.98), _MOST_SHARPNESS)) & free
    areas, count = ndimage.label(ndimage.distance_transform_edt(blurred) > _BLUR_GAP)
    weights = np.bincount(areas.ravel(), (plain if plain.any() else areas > 0).ravel() * (areas > 0).ravel(), count + 1)
    found = (areas == weights.argmax()) & (areas > 0)
    return ndimage.binary_dilation(_from_the_border(found), iterations=_BLUR_GAP + _NARROWEST, mask=blurred)


def _miss(picture: Tensor, colours: Tensor) -> np.ndarray:
    return opponent(blur(picture, 0.6) - colours).norm(dim=1)[0].numpy()


def _gradient(picture: Tensor, plain: np.ndarray) -> Tensor:
    """The plane of colours that most of the plain area's outer part lies on."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype="f") for side in plain.shape), indexing="ij")
    terms, colours = np.stack([np.ones_like(x), x, y], -1), picture[0].permute(1, 2, 0).numpy()
    outer = plain & (np.maximum(abs(x), abs(y)) > 0.8)
    known = colours[outer]
    fit = np.zeros((3, 3), "f")
    fit[0] = known[np.linalg.norm(known - np.median(known, 0), axis=1).argmin()]
    for _ in range(4):
        fitting = outer & (np.linalg.norm(colours - terms @ fit, axis=2) < _GENTLE)
        fit = np.linalg.lstsq(terms[fitting], colours[fitting], rcond=None)[0]
    return torch.from_numpy(terms @ fit).permute(2, 0, 1)[None]


def _from_the_border(plain: np.ndarray) -> np.ndarray:
    areas, count = ndimage.label(ndimage.binary_erosion(plain, iterations=_NARROWEST, border_value=1))
    upper = 2 * len(areas) // 3  # what reaches only the foot of a picture is usually a body
    border = np.concatenate([areas[0], areas[:upper, 0], areas[:upper, -1]])
    reaching = np.bincount(border, minlength=count + 1) > _LEAST_BORDER * len(border)
    return (areas > 0) & reaching[areas]


def _wash(picture: Tensor, where: np.ndarray) -> Tensor:
    """The broad colours of a part of the picture, carried on over all of it."""
    known = torch.from_numpy(where).float()[None, None]
    sigma = _WASH * max(size_of(picture))
    far = mean_within(picture, known + 1e-3, 6 * sigma)
    return mean_within(torch.lerp(far, picture, known), known + 0.01, sigma)
