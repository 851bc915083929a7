"""The tones that a medium aims at, and how much of a painting's error it can still mend."""

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import luma, per_channel
from ..runtime.settings import parse_colour

_BLACK_LEVEL = 0.02  # added before tones are raised to a power, which is too steep at 0
_GREATEST_LIFT = 0.6  # taken off that power by a key of 1
_CHROMA_FOLLOWS = 0.6  # the power of a tone's lift that its colour's strength gets
_FULL_INK = 0.92  # the most of the ground that one ink covers, so that even its darks are made of lines


def in_key(subject: Tensor, medium: Medium) -> Tensor:
    """The subject in the tones that the medium paints: darks are lifted, and colours keep their strength."""
    if medium.key:
        tone = luma(subject) + _BLACK_LEVEL
        lifted = tone ** (1 - _GREATEST_LIFT * medium.key)
        chroma = (subject + _BLACK_LEVEL - tone) * (lifted / tone) ** _CHROMA_FOLLOWS
        subject = (lifted - _BLACK_LEVEL + chroma).clamp(0, 1)
    if not medium.ground:
        return subject
    ground = parse_colour(medium.ground)
    if len(medium.colours) == 1:
        # The subject's range is mapped onto the ink's, or every tone darker than a pale ink would be solid.
        share = 1 - luma(subject) if sum(medium.colours[0]) < sum(ground) else luma(subject)
        return torch.lerp(per_channel(ground, subject), per_channel(medium.colours[0], subject), _FULL_INK * share)
    return subject * per_channel(ground, subject) if medium.compositor == "glaze" else subject


def only_adds(medium: Medium) -> bool:
    """Whether a mark, once made, can't be painted out."""
    return medium.compositor == "glaze" or len(medium.colours) == 1


def improvable(subject: Tensor, canvas: Tensor, medium: Medium) -> Tensor:
    """`[B, 1, H, W]`: how much of the error more paint could mend. Ink, for one, can only darken."""
    error = subject - canvas
    if len(medium.colours) != 1:
        return (error.clamp(max=0) if medium.compositor == "glaze" else error).square().mean(1, keepdim=True).sqrt()
    towards = per_channel(medium.colours[0], subject) - canvas
    mendable = (error * towards).mean(1, keepdim=True).clamp(min=0)
    return mendable * (towards.square().mean(1, keepdim=True) + 1e-6).rsqrt()
