"""Prints a painting in other inks. The artist works in its own, so the drawing stays the same."""

import torch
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
    ground = parse_colour(medium.ground) if medium.ground else None
    own = [each for each in parse_palette(medium.inks) or medium.colours if each != ground] or medium.colours
    old, new = (constant(tuple(sorted(each, key=tone_of)), strokes.device) for each in (own, parse_palette(inks)))
    colour = strokes[..., Stroke.COLOUR]
    miss, rank = (colour[..., None, :] - old).abs().sum(-1).min(-1)
    within = (strokes[..., Stroke.SEED] * 59).frac() if len(new) > len(old) else 0.5
    chosen = new[((rank + within) * len(new) / len(old)).long().clamp(0, len(new) - 1)]
    return with_columns(strokes, Stroke.RED, torch.where(miss[..., None] < 0.01, chosen, colour))


def tone_of(colour: Rgb) -> float:
    return sum(part * weight for part, weight in zip(colour, LUMA, strict=True))
