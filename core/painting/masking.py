"""Masking fluid: the small lights that a glaze could never paint round, such as a catchlight or a whisker."""

import torch
from torch import Tensor

from ..imaging.pictures import blur, resize, size_of, with_long_side

_SEEN_SIDE, _MASK_SIDE = 768, 1536  # px; the mask is enlarged before it is cut, so that its edges stay hard
_WIDEST = 7  # px: a light that is wider than this can be painted round
_STANDS_OUT, _ELSEWHERE = 0.21, 0.2  # above its surroundings: where detail matters most, and the more that others must
_DIMMEST, _HARDNESS = 0.42, 25.0
_KEPT_OFF = 0.75  # of the pigment; the rest is the tint that a painter gives it afterwards


def with_masking_fluid(stencil: Tensor | None, subject: Tensor, importance: Tensor) -> Tensor | None:
    """The layer's stencil, made dark on the lights to reserve."""
    from scipy import ndimage  # which would slow the host's start

    seen = resize(subject, with_long_side(size_of(subject), _SEEN_SIDE))
    tone = blur(seen.amin(1, keepdim=True), 0.7).cpu()  # how white it is, so that lit skin doesn't count
    above = tone - torch.from_numpy(ndimage.grey_opening(tone[0, 0].numpy(), _WIDEST))
    needed = _STANDS_OUT + _ELSEWHERE * (1 - resize(importance.cpu(), size_of(tone)))
    margin = (above - needed).minimum(tone - _DIMMEST)
    if margin.max() <= 0:
        return stencil
    size = with_long_side(size_of(subject), max(_MASK_SIDE, 0 if stencil is None else max(size_of(stencil))))
    reserved = ((resize(margin + 0.5, size) - 0.5) * _HARDNESS + 0.5).clamp(0, 1)
    return (1 - _KEPT_OFF * reserved) * (1 if stencil is None else resize(stencil.cpu(), size))
