"""The tones that a medium aims at, and how much of a painting's error it can still mend."""

import math

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import luma, per_channel, shrink
from ..runtime.settings import parse_colour

_BLACK_LEVEL = 0.02  # added before tones are raised to a power, which is too steep at 0
_GREATEST_LIFT = 0.6  # taken off that power by a key of 1
_CHROMA_FOLLOWS = 0.6  # the power of a tone's lift that its colour's strength gets
_FULL_INK = 0.92  # the most of the ground that one ink covers, so that even its darks are made of lines
_DARKEST_PAINT, _LIGHTEST_PAINT = 0.025, 0.965
_RICHNESS = 1.12  # of its colours, beside a photograph's
_BARE, _DARKEST_WHITE = 0.03, 0.7  # the share of a watercolour that is left as paper, unless it is darker than this
_MIDDLE = 0.55  # its median tone is moved towards this
_VIBRANCE, _SHADOW = 0.25, (0.07, 0.075, 0.12)  # what a weak colour gains, and a dark one
_FIRST_DENSITY, _LAST_DENSITY = 0.5, 4.0  # the most that the first wash and the last can add


def in_key(subject: Tensor, medium: Medium) -> Tensor:
    """The subject in the tones that the medium paints: darks are lifted, and colours keep their strength."""
    if medium.key:
        tone = luma(subject) + _BLACK_LEVEL
        lifted = tone ** (1 - _GREATEST_LIFT * medium.key)
        chroma = (subject + _BLACK_LEVEL - tone) * (lifted / tone) ** _CHROMA_FOLLOWS
        subject = (lifted - _BLACK_LEVEL + chroma).clamp(0, 1)
    if medium.impasto:  # no pigment is pure black or white, and the light on its ridges needs the room
        subject = _DARKEST_PAINT + (_LIGHTEST_PAINT - _DARKEST_PAINT) * torch.lerp(
            luma(subject), subject, _RICHNESS
        ).clamp(0, 1)
    if not medium.ground:
        return subject
    ground = parse_colour(medium.ground)
    if len(medium.colours) == 1:
        # The subject's range is mapped onto the ink's, or every tone darker than a pale ink would be solid.
        share = 1 - luma(subject) if sum(medium.colours[0]) < sum(ground) else luma(subject)
        return torch.lerp(per_channel(ground, subject), per_channel(medium.colours[0], subject), _FULL_INK * share)
    return subject * per_channel(ground, subject) if medium.compositor == "glaze" else subject


def exposed_for_glazes(subject: Tensor) -> Tensor:
    """The subject as a watercolourist sees it: its lights are bare paper, and its shadows are colours, not greys."""
    tone = luma(subject) + _BLACK_LEVEL
    tones = shrink(tone, 128).flatten()
    white = (tones.quantile(1 - _BARE) * 0.99).clamp(min=_DARKEST_WHITE)
    power = (math.log(_MIDDLE) / (tones.median() / white).clamp(max=0.95).log()).clamp(0.85, 1.1)
    lifted = (tone / white).clamp(max=1) ** power
    chroma = (subject + _BLACK_LEVEL - tone) * (lifted / tone) ** _CHROMA_FOLLOWS
    # Weak colours are strengthened more than strong ones, which would leave the paint's range.
    chroma = chroma * (1 + _VIBRANCE / (1 + 6 * chroma.abs().amax(1, keepdim=True)))
    exposed = torch.lerp(lifted + chroma, torch.ones_like(tone), per_channel(_SHADOW, subject) * (1 - lifted) ** 3)
    # A channel past white would be cut off, and the hue would change.
    return (exposed / exposed.amax(1, keepdim=True).clamp(min=1)).clamp(min=0)


def up_to_wash(target: Tensor, under: Tensor, level: float) -> Tensor:
    """What a wash aims at, light to dark: the target, but no denser than that wash may go."""
    density = ((under + 0.01) / (target + 0.01)).log().clamp(min=0)
    most = _FIRST_DENSITY * (_LAST_DENSITY / _FIRST_DENSITY) ** level
    return under * (-density * (1 + (density.square().mean(1, keepdim=True).sqrt() / most) ** 3) ** (-1 / 3)).exp()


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
