"""Prints a painting in other inks. The artist works in its own, so the drawing stays the same."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..artwork import Medium, Stroke
from ..imaging.pictures import LUMA
from ..runtime.devices import constant
from ..runtime.settings import Rgb, parse_colour, parse_palette
from .constraints import snapped, with_columns


def printed(strokes: Tensor, medium: Medium) -> Tensor:
    """Strokes that are on the medium's palette, in its `inks`."""
    return reinked(strokes, medium.but(inks=""), medium.inks) if medium.inks else strokes


def reinked(strokes: Tensor, medium: Medium, inks: str) -> Tensor:
    """Strokes that were printed in a medium, in these inks instead: dark for dark, and light for light.

    With fewer inks, neighbours in tone share one. With more, each is split among several at random. Strokes in the
    ground's own colour stand for bare paper, and stay.
    """
    if not medium.colours:
        return snapped(strokes, medium.but(palette=inks))
    old, new = (_by_tone(each, strokes.device) for each in (_own_inks(medium), parse_palette(inks)))
    colour = strokes[..., Stroke.COLOUR]
    miss, rank = (colour[..., None, :] - old).abs().sum(-1).min(-1)
    within = (strokes[..., Stroke.SEED] * 59).frac() if len(new) > len(old) else 0.5
    chosen = new[((rank + within) * len(new) / len(old)).long().clamp(0, len(new) - 1)]
    return with_columns(strokes, Stroke.RED, torch.where(miss[..., None] < 0.01, chosen, colour))


def in_the_palette(painting: Tensor, medium: Medium) -> Tensor:
    """A picture that was `printed`, in the colours that its artist worked in, and that its decoder knows."""
    if not (medium.inks and medium.colours):
        return painting
    inks, palette = (
        _by_tone(each, painting.device) for each in (parse_palette(medium.inks), _own_inks(medium.but(inks="")))
    )
    change = palette[((torch.arange(len(inks)) + 0.5) * len(palette) / len(inks)).long()] - inks
    if medium.ground:
        inks, change = (
            torch.cat([inks, _by_tone([parse_colour(medium.ground)], inks.device)]),
            F.pad(change, (0, 0, 0, 1)),
        )
    pixels = painting.movedim(1, -1)
    shares = F.normalize(1 / (torch.cdist(pixels, inks).square() + 1e-6), p=1, dim=-1)
    return (pixels + shares @ change).movedim(-1, 1)


def _own_inks(medium: Medium) -> Sequence[Rgb]:
    ground = parse_colour(medium.ground) if medium.ground else None
    return [each for each in parse_palette(medium.inks) or medium.colours if each != ground] or medium.colours


def _by_tone(colours: Sequence[Rgb], device: torch.device) -> Tensor:
    return constant(tuple(sorted(colours, key=tone_of)), device)


def tone_of(colour: Rgb) -> float:
    return sum(part * weight for part, weight in zip(colour, LUMA, strict=True))
