"""The imagination: a subject in the texture of an inspiration."""

import functools
import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..imaging.masks import fit_mask
from ..imaging.pictures import (
    Size,
    as_picture,
    opaque,
    output_size,
    resize,
    shrink,
    single,
    size_of,
    split_alpha,
    with_alpha,
)
from ..objectives.style import Style
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.studio import Studio
from .colours import match_colours, with_hue_and_saturation
from .pyramid import Level, pyramid_for
from .settings import ImagineSettings
from .transfer import transfer

_INSPIRATION_SHARE = {"subject": 0.0, "between": 0.5, "inspiration": 1.0}  # of the colours
_LONGEST_INSPIRATION = 2048  # px, the finest level at the largest scale
_SUBJECT_DETAIL = 0.5  # how much shows of the subject's detail that is finer than the texture


@job
def imagine(
    subject: Tensor,
    inspirations: Tensor | Sequence[Tensor],
    settings: ImagineSettings | None = None,
    *,
    weights: Sequence[float] | None = None,
    mask: Tensor | None = None,
    studio: Studio | None = None,
) -> Tensor:
    """Imagine one subject. Several inspirations are blended by weight. It applies where `mask` is white."""
    settings = settings or ImagineSettings()
    texture = textured(subject, inspirations, settings, weights, mask, studio or Studio())
    return at_full_size(texture, subject, settings, mask)


def textured(
    subject: Tensor,
    inspirations: Tensor | Sequence[Tensor],
    settings: ImagineSettings,
    weights: Sequence[float] | None,
    mask: Tensor | None,
    studio: Studio,
) -> Tensor:
    """The slow part: the imagination at its finest level. It depends on `size` only through `levels`."""
    subject, alpha = split_alpha(single(subject, "subject").cpu())
    pyramid = levels(size_of(subject), settings)
    masks = _masks(mask, alpha, output_size(size_of(subject), settings.size))
    if masks and not functools.reduce(torch.mul, masks).any():
        raise AtelierError("There is nothing to imagine: the mask or the subject's alpha hides all of it.")
    small, share = resize(subject, pyramid[-1].size), _INSPIRATION_SHARE[settings.colour]
    start, styles = _in_common_colours(small, _styles(inspirations, weights), share)
    return transfer(start, styles, pyramid, settings, studio).cpu()


def levels(subject: Size, settings: ImagineSettings) -> tuple[Level, ...]:
    return tuple(pyramid_for(subject, settings.effort, (settings.size or max(subject)) / max(subject)))


def _masks(mask: Tensor | None, alpha: Tensor | None, size: Size) -> list[Tensor]:
    return [fit_mask(each, size, torch.device("cpu")) for each in (mask, alpha) if each is not None]


def at_full_size(picture: Tensor, subject: Tensor, settings: ImagineSettings, mask: Tensor | None) -> Tensor:
    """What `textured` gave, with the subject's finest detail, colours and outline."""
    subject, alpha = split_alpha(single(subject, "subject").cpu())
    size, share = output_size(size_of(subject), settings.size), _INSPIRATION_SHARE[settings.colour]
    small = resize(subject, size_of(picture))
    subject = resize(subject, size)
    if size[0] > small.shape[2]:
        picture = resize(picture - _SUBJECT_DETAIL * small, size, "bicubic").add_(subject, alpha=_SUBJECT_DETAIL)
    picture = resize(picture, size).clamp(0, 1)
    if share < 1:
        picture = torch.lerp(with_hue_and_saturation(picture, subject), picture, share)
    for inside in _masks(mask, alpha, size):
        picture = torch.lerp(subject, picture, inside)
    return with_alpha(picture, None if alpha is None else resize(alpha, size))


def _styles(inspirations: Tensor | Sequence[Tensor], weights: Sequence[float] | None) -> list[Style]:
    """Each picture of each batch, with weights that sum to 1."""
    batches = [as_picture(each) for each in (inspirations if isinstance(inspirations, Sequence) else [inspirations])]
    weights = [1.0] * len(batches) if weights is None else weights
    if len(weights) != len(batches) or not all(0 <= w < math.inf for w in weights) or not any(weights):
        raise AtelierError("Give each inspiration one weight of 0 or more, and at least one above 0.")
    limits.at_most(sum(map(len, batches)), limits.INSPIRATIONS, "inspirations")
    return [
        Style(shrink(opaque(one.cpu()), _LONGEST_INSPIRATION), weight / sum(weights) / len(batch))
        for batch, weight in zip(batches, weights, strict=True)
        for one in batch.split(1)
        if weight
    ]


def _in_common_colours(subject: Tensor, styles: list[Style], share: float) -> tuple[Tensor, list[Style]]:
    """The subject and the styles, moved to colours that lie `share` of the way from its own to theirs."""
    styles = [Style(torch.lerp(match_colours(each, subject), each, share), weight) for each, weight in styles]
    moved = subject
    for each, weight in styles:
        moved = moved + (match_colours(subject, each) - subject) * share * weight
    return moved, styles
