"""The tones that a medium aims at, and how much of a painting's error it can still mend."""

import torch
from torch import Tensor

from ..artwork import Medium
from ..imaging.pictures import luma, per_channel, shrink
from ..runtime.settings import Rgb, parse_colour

_BLACK_LEVEL = 0.02  # added before tones are raised to a power, which is too steep at 0
_GREATEST_LIFT = 0.6  # taken off that power by a key of 1
_CHROMA_FOLLOWS = 0.3  # the power of a tone's lift that its colour's strength gets
_LIGHT_PAPER, _DARK_PAPER = (0.96, 0.95, 0.915), (0.07, 0.07, 0.08)
_BARE_INK, _FULL_INK = 0.07, 0.95  # lights within this of the paper get no ink; and even the darks are made of lines
_DARKEST_PAINT, _LIGHTEST_PAINT = 0.025, 0.965  # no pigment is pure, and the light on its ridges needs the room
_RICHNESS = 1.12  # of thick paint's colours, beside a photograph's
_DILUTION = 0.8  # of the strongest colours in a glaze, or skin would turn orange
_VIBRANCE, _SHADOW = 0.3, (0.07, 0.075, 0.12)  # what a weak colour gains in a glaze, and a dark one
_BARE, _DARKEST_WHITE = 0.05, 0.8  # the share of a glazed picture that is left as paper, unless it is darker than this
_FIRST_DENSITY, _LAST_DENSITY = 0.5, 4.0  # the most that the first wash and the last can add


def fixed_ground(medium: Medium) -> Rgb | None:
    """The medium's own ground, or the paper that a glaze or a single ink needs. None leaves it to the artist."""
    if medium.ground:
        return parse_colour(medium.ground)
    if len(medium.colours) == 1 and sum(medium.colours[0]) >= 1.5:
        return _DARK_PAPER
    return _LIGHT_PAPER if only_adds(medium) else None


def in_key(subject: Tensor, medium: Medium) -> Tensor:
    """The subject in the tones that the medium paints: darks are lifted, and colours keep their strength."""
    if medium.key:
        tone = luma(subject) + _BLACK_LEVEL
        lifted = tone ** (1 - _GREATEST_LIFT * medium.key)
        chroma = (subject + _BLACK_LEVEL - tone) * (lifted / tone) ** _CHROMA_FOLLOWS
        subject = (lifted - _BLACK_LEVEL + chroma).clamp(0, 1)
    if (ground := fixed_ground(medium)) and only_adds(medium):
        return _in_ink(subject, medium.colours[0], ground) if len(medium.colours) == 1 else _glazed(subject, ground)
    if medium.impasto:
        rich = torch.lerp(luma(subject), subject, _RICHNESS).clamp(0, 1)
        return _DARKEST_PAINT + (_LIGHTEST_PAINT - _DARKEST_PAINT) * rich
    return subject


def _in_ink(subject: Tensor, ink: Rgb, paper: Rgb) -> Tensor:
    """The subject's whole range is mapped onto the ink's, or every tone darker than a pale ink would be solid."""
    share = 1 - luma(subject) if sum(ink) < sum(paper) else luma(subject)
    cover = ((share - _BARE_INK) / (1 - 2 * _BARE_INK)).clamp(0, _FULL_INK)
    return torch.lerp(per_channel(paper, subject), per_channel(ink, subject), cover)


def _glazed(subject: Tensor, paper: Rgb) -> Tensor:
    """Strong colours are diluted and weak ones strengthened, and shadows are colours, not blacks."""
    tone = luma(subject)
    chroma = (subject - tone) * (_DILUTION + _VIBRANCE / (1 + 6 * (subject - tone).abs().amax(1, keepdim=True)))
    glazed = torch.lerp(tone + chroma, torch.ones_like(tone), per_channel(_SHADOW, subject) * (1 - tone) ** 3)
    return _within_white(glazed.clamp(min=0)) * per_channel(paper, subject)


def paper_white(subject: Tensor) -> float:
    """The tone of one picture's lights, which a glaze leaves as bare paper."""
    return max(float(luma(shrink(subject, 128)).cpu().quantile(1 - _BARE)), _DARKEST_WHITE)


def exposed_for_paper(subject: Tensor, white: float) -> Tensor:
    """The subject, brightened until that tone is white."""
    return _within_white(subject / white)


def _within_white(picture: Tensor) -> Tensor:
    """Cutting off one channel at white would change the hue."""
    return picture / picture.amax(1, keepdim=True).clamp(min=1)


def up_to_wash(target: Tensor, under: Tensor, level: float) -> Tensor:
    """What a wash aims at, light to dark: the target, but no denser than that wash may go."""
    density = ((under + 0.01) / (target + 0.01)).log().clamp(min=0)
    most = _FIRST_DENSITY * (_LAST_DENSITY / _FIRST_DENSITY) ** level
    return under * (-density * (1 + (density.square().mean(1, keepdim=True).sqrt() / most) ** 3) ** (-1 / 3)).exp()


def only_adds(medium: Medium) -> bool:
    """Whether a mark, once made, can't be painted out."""
    return medium.compositor == "glaze" or len(medium.colours) == 1


def shows_ground(medium: Medium) -> bool:
    """Whether its tones are made with the bare ground between its marks, so that no place can be painted twice."""
    return len(medium.colours) == 1 or (medium.goal == "style" and bool(medium.ground) and not medium.underpainting)


def improvable(subject: Tensor, canvas: Tensor, medium: Medium) -> Tensor:
    """`[B, 1, H, W]`: how much of the error more paint could mend. Ink, for one, can only darken."""
    error = subject - canvas
    if len(medium.colours) != 1:
        return (error.clamp(max=0) if medium.compositor == "glaze" else error).square().mean(1, keepdim=True).sqrt()
    towards = per_channel(medium.colours[0], subject) - canvas
    mendable = (error * towards).mean(1, keepdim=True).clamp(min=0)
    return mendable * (towards.square().mean(1, keepdim=True) + 1e-6).rsqrt()
