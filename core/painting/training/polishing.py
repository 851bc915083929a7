"""The end of training: the decoder alone practises on whole paintings by the finished artist.

Strokes gather where a picture needs them, so parts of a whole painting differ from paintings of parts.
"""

import math
import time

import torch
from torch import Tensor, nn
from torch.func import functional_call

from ...imaging.pictures import resize
from ...optim.loop import Problem, optimize
from ...optim.optimisers import Adam
from ...runtime.studio import Studio
from ..artist import Artist
from ..eye import in_sight, seen
from ..ground import choose_ground
from ..networks import Decoder
from .distributed import ProcessGroup
from .model import named_parts, softened, study
from .photographs import random_crops
from .settings import SIDE

_MOST_PAINTINGS, _MOST_SIDE = 320, 416
_STEPS_A_PAINTING, _BATCH, _CROP = 24, 12, 96


def polished_decoder(
    artist: Artist,
    pixels: Tensor,
    paintings: int,
    seconds: float,
    generator: torch.Generator,
    group: ProcessGroup,
    studio: Studio,
) -> dict[str, Tensor]:
    """The decoder's new weights. The work grows with the paintings, up to a limit and for `seconds` at most."""
    assert artist.networks is not None
    decoder, medium = artist.networks.decoder, artist.medium
    end = time.monotonic() + seconds
    pairs = _portfolio(artist, pixels, min(paintings, _MOST_PAINTINGS), seconds / 2, generator, studio.part(0, 0.5))
    within, began = torch.arange(_CROP, device=studio.device), time.monotonic()

    def loss(vector: Tensor, _: Tensor) -> Tensor:
        which = torch.randint(len(pairs), (_BATCH, 1, 1), generator=generator, device=studio.device)
        top, left = torch.randint(pairs.shape[2] - _CROP, (2, _BATCH, 1, 1), generator=generator, device=studio.device)
        subject, painting = (pairs[which, :, top + within[:, None], left + within].permute(0, 3, 1, 2) / 255).split(
            3, 1
        )
        weights = named_parts(decoder, vector.to(studio.dtype))
        found = functional_call(decoder, weights, (softened(seen(painting, medium, generator), generator), medium))
        return (found - in_sight(subject, medium)).abs().mean().log()

    def progress(done: int) -> float:
        by_the_clock = (time.monotonic() - began) / (end - began) if end > began else 1.0
        return group.agreed(max(done / (_STEPS_A_PAINTING * len(pairs)), by_the_clock))

    def schedule(fraction: float) -> float:
        return min(20 * fraction, 1 - fraction)

    adam = Adam(nn.utils.parameters_to_vector(decoder.parameters()).to(studio.device), 6e-4, betas=(0.9, 0.98))
    problem = Problem(adam, loss, progress, schedule, generator=generator, share=group.share)
    return named_parts(decoder, optimize(problem, studio.part(0.5, 1)))


@torch.no_grad()
def _portfolio(
    artist: Artist, pixels: Tensor, count: int, seconds: float, generator: torch.Generator, studio: Studio
) -> Tensor:
    """`[count, 6, side, side]` uint8: subjects, and their paintings. Fewer, if the time runs out."""
    network, medium = artist.on(studio)[0], artist.medium
    side = min(max(round(Decoder.SPACING * math.sqrt(medium.strokes)), 2 * _CROP), _MOST_SIDE)
    pairs, at_once = pixels.new_empty(count, 6, side, side), 8 if studio.asynchronous else 2
    end = time.monotonic() + seconds
    for done, some in enumerate(pairs.split(at_once)):
        studio.report(done * at_once / count, note="painting whole photographs")
        subject = resize(random_crops(pixels, len(some), SIDE, generator), (side, side), "bicubic").clamp(0, 1)
        painting = study(network, medium, subject, choose_ground(network, medium, subject), generator)[0]
        some.copy_(torch.cat([subject, painting.clamp(0, 1)], 1).mul(255).round())
        if time.monotonic() > end:
            break
    return pairs[: (done + 1) * at_once]
