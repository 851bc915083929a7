"""What a picture means when it is given as a mask."""

from types import EllipsisType

import torch
from torch import Tensor

from ..runtime.errors import AtelierError
from .pictures import Size, resize, single, split_alpha, with_alpha

_BLACK, _BRIGHT = 0.03, 0.95  # levels that a drawing is full of, and a photograph rarely reaches
_STRAY = 0.02  # the share of an area that is put down to a slip of the brush or the eraser
_SHADED = 0.3  # the least share of a photograph that lies between black and bright
_DOMINANT = 10  # how many times more black than transparency makes black the ground


def as_mask(picture: Tensor) -> Tensor:
    """Any one picture as a mask. What is transparent is never marked.

    A picture on a black ground marks where it is bright. One on a transparent ground, such as a drawing in any
    colour or a background remover's cut-out, marks all that is opaque. Between the two lies a wide band of
    pictures that are refused, so that a few pixels can never turn one meaning into the other.
    """
    over_white, alpha = split_alpha(single(picture, "mask"))
    if alpha is None:
        return over_white.amax(1, keepdim=True)
    level = with_alpha(over_white, alpha)[:, :3].amax(1, keepdim=True)
    solid = alpha >= alpha.max() / 2
    opaque, black, bright = (
        int(part.count_nonzero()) / solid.numel()
        for part in (solid, solid & (level < _BLACK), solid & (level > _BRIGHT))
    )
    clear = 1 - opaque
    if clear < _STRAY / 2 or black > _DOMINANT * clear:
        return level * alpha
    one_tone, shaded = min(black, opaque - black) < _STRAY * opaque, opaque - black - bright > _SHADED * opaque
    clearly_on_nothing = clear > 2 * _STRAY and black < _DOMINANT / 2 * clear
    if bright > (1 - _STRAY) * opaque or (clearly_on_nothing and (one_tone or shaded)):
        return alpha
    raise AtelierError(
        "The mask has both dark and transparent parts, so it could mark what is bright or all that is opaque: "
        "save it as white on black, with no transparency."
    )


def fit_mask(mask: Tensor, size: Size, device: torch.device) -> Tensor:
    """A mask of any size, stretched over a picture."""
    return resize(as_mask(mask), size).to(device)


def box_around(mask: Tensor, margin: float = 0.0) -> tuple[EllipsisType, slice, slice]:
    """The index of all that a mask marks, with a margin that is a share of that box's long side."""
    marked = mask[0, 0] > mask.max() / 10
    (top, bottom), (left, right) = (marked.any(across).nonzero()[[0, -1], 0].tolist() for across in (1, 0))
    extra = round(margin * (max(bottom - top, right - left) + 1))
    return ..., slice(max(top - extra, 0), bottom + 1 + extra), slice(max(left - extra, 0), right + 1 + extra)
