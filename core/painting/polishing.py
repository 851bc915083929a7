"""The end of training: the decoder alone practises on whole paintings by the finished artist.

Strokes gather where a picture needs them, so parts of a whole painting differ from paintings of parts.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.func import functional_call

from ..descent import Adam
from ..optimize import Problem, after, optimize
from ..pictures import resize
from ..studio import Studio, half_precision
from .artist import Artist
from .networks import Decoder
from .photographs import SIDE, random_crops
from .technique import choose_ground
from .trainee import named_parts, softened, study

_MOST_PAINTINGS, _MOST_SIDE = 320, 416
_STEPS_A_PAINTING, _BATCH, _CROP = 24, 12, 96


def polished_decoder(
    artist: Artist,
    pixels: Tensor,
    paintings: int,
    generator: torch.Generator,
    share: Callable[[Tensor], None] | None,
    studio: Studio,
) -> dict[str, Tensor]:
    """The decoder's new weights. The work grows with the number of paintings, up to a limit."""
    assert artist.networks is not None
    decoder, medium = artist.networks.decoder, artist.medium
    pairs = _portfolio(artist, pixels, min(paintings, _MOST_PAINTINGS), generator, studio.part(0, 0.5))
    within = torch.arange(_CROP, device=studio.device)

    def loss(vector: Tensor, _: Tensor) -> Tensor:
        which = torch.randint(len(pairs), (_BATCH, 1, 1), generator=generator, device=studio.device)
        top, left = torch.randint(pairs.shape[2] - _CROP, (2, _BATCH, 1, 1), generator=generator, device=studio.device)
        subject, painting = (pairs[which, :, top + within[:, None], left + within].permute(0, 3, 1, 2) / 255).split(
            3, 1
        )
        weights = named_parts(decoder, vector.to(half_precision(studio.device)))
        seen = functional_call(decoder, weights, (softened(painting, generator), medium))
        return (seen - subject).abs().mean().log()

    def schedule(fraction: float) -> float:
        return min(20 * fraction, 1 - fraction)

    adam = Adam(nn.utils.parameters_to_vector(decoder.parameters()).to(studio.device), 6e-4, betas=(0.9, 0.98))
    problem = Problem(adam, loss, after(_STEPS_A_PAINTING * len(pairs)), schedule, generator=generator, share=share)
    return named_parts(decoder, optimize(problem, studio.part(0.5, 1)))


@torch.no_grad()
def _portfolio(artist: Artist, pixels: Tensor, count: int, generator: torch.Generator, studio: Studio) -> Tensor:
    """`[count, 6, side, side]` uint8: subjects, and their paintings."""
    network, medium = artist.on(studio.device)[0], artist.medium
    side = min(max(round(Decoder.SPACING * math.sqrt(medium.strokes)), 2 * _CROP), _MOST_SIDE)
    pairs, at_once = pixels.new_empty(count, 6, side, side), 8 if studio.asynchronous else 2
    for done, some in enumerate(pairs.split(at_once)):
        studio.report(done * at_once / count, note="painting whole photographs")
        subject = resize(random_crops(pixels, len(some), SIDE, generator), (side, side), "bicubic").clamp(0, 1)
        painting = study(network, medium, subject, choose_ground(network, medium, subject), generator)[0]
        some.copy_(torch.cat([subject, painting.clamp(0, 1)], 1).mul(255).round())
    return pairs
