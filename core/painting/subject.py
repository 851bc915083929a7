"""Prepares a subject and its masks for painting."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..imaging.masks import fit_mask
from ..imaging.pictures import (
    Size,
    blur,
    cover,
    resize,
    shrink,
    single,
    size_of,
    split_alpha,
    with_alpha,
    with_long_side,
)
from ..runtime.errors import AtelierError

_SIDE = 3072  # px; no pass looks closer
_SPREADS = (32, 8, 2)  # px at 512, over which the subject's colours are carried outside a mask


class Subject(NamedTuple):
    """All on one device, at one size."""

    picture: Tensor
    focus: Tensor | None
    mask: Tensor | None
    alpha: Tensor | None


def prepared(
    picture: Tensor, focus: Tensor | None, mask: Tensor | None, shape: Size | None, device: torch.device
) -> Subject:
    """Cropped to `shape`, if there is one. A mask that marks everything is no mask."""
    picture, alpha = split_alpha(single(picture, "subject"))
    focus, mask = (each if each is None else fit_mask(each, size_of(picture), picture.device) for each in (focus, mask))
    picture, shown = with_alpha(picture, alpha)[:, :3], both(mask, alpha)

    def placed(whole: Tensor) -> Tensor:
        small = shrink(whole, _SIDE).to(device)
        return cover(small, with_long_side(shape, max(size_of(small)))) if shape else small

    picture = placed(picture if shown is None else _extended(picture, shown))
    focus, mask, alpha = (each if each is None else placed(each) for each in (focus, mask, alpha))
    shown = both(mask, alpha)
    if shown is not None and shown.max() == 0:
        raise AtelierError("There is nothing to paint: the mask or the subject's alpha hides all of it.")
    if (marked := both(focus, shown) if focus is not None else None) is not None and marked.max() == 0:
        raise AtelierError(
            "The focus marks nothing that is painted: make it white where detail matters, or leave it out."
        )
    return Subject(picture, *(None if each is None or each.min() == 1 else each for each in (marked, mask, alpha)))


def both(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    """Where two masks both mark, if either is given."""
    return second if first is None else first if second is None else first * second


def _extended(picture: Tensor, mask: Tensor) -> Tensor:
    """The picture with its own colours spread outwards, so that nothing the mask hides reaches a stroke."""
    seen = (8 * mask).clamp(max=1)
    small = shrink(torch.cat([picture * seen, seen], 1), 512)
    fill = small[:, :3].sum((2, 3), keepdim=True) / small[:, 3].sum().clamp(min=1e-9)
    for sigma in _SPREADS:
        colour, weight = blur(small, sigma).split([3, 1], 1)
        fill = (colour + 0.01 * fill) / (weight + 0.01)
    return torch.lerp(resize(fill, size_of(picture)), picture, seen)
