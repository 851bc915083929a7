"""The eye between a painting and its decoder. What it can't see, the artist must say more boldly, or leave out."""

import torch
from torch import Tensor

from ..artwork import Eye
from ..imaging.pictures import blur, luma, resize, scaled, size_of
from .networks import Decoder

_GRAINS = ((1 / 5, 0.5), (1 / 2, 0.6))  # each layer of noise: its share of the resolution, and its σ at full noise
_SURROUND = 0.8  # spacings over which a tone counts as flat
_DIMMED = 0.75  # a drawn line is far stronger than a photograph's edge, and a new decoder passes it on as it is


def in_sight(picture: Tensor, eye: Eye) -> Tensor:
    """A picture with only as much colour and flat tone as the eye sees. The decoder is asked for no more than that."""
    if eye.tone_blindness:
        picture = picture - eye.tone_blindness * (blur(picture, _SURROUND * Decoder.SPACING) - 0.5)
    return faded(picture, eye)


def faded(picture: Tensor, eye: Eye) -> Tensor:
    return torch.lerp(picture, luma(picture), eye.colour_blindness) if eye.colour_blindness else picture


def seen(painting: Tensor, eye: Eye, generator: torch.Generator | None = None) -> Tensor:
    """A painting at the decoder's scale, as it reaches the decoder. Without a generator it gets no noise."""
    painting, size = in_sight(blur(painting, eye.blur * Decoder.SPACING), eye), size_of(painting)
    for share, sigma in _GRAINS if generator is not None and eye.noise else ():
        grain = torch.randn(len(painting), 3, *scaled(size, share), generator=generator, device=painting.device)
        painting = painting + resize(grain * (sigma * eye.noise), size)
    return painting + _DIMMED * eye.tone_blindness * (0.5 - painting) if eye.tone_blindness else painting
