"""What an artist sees in a painting: the job behind Decoder and `atelier decode`."""

import math

import torch
from torch import Tensor

from ..imaging.pictures import opaque, output_size, resize, scaled, size_of
from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from ..runtime.memory import in_smaller_pieces
from ..runtime.studio import Studio
from .artist import Artist
from .eye import seen
from .inks import in_the_palette
from .networks import Decoder
from .settings import DecodeSettings


@job
def decode(
    painting: Tensor, artist: Artist, settings: DecodeSettings | None = None, *, studio: Studio | None = None
) -> Tensor:
    """The photograph that the artist's decoder recovers from each painting of a batch."""
    settings, studio = settings or DecodeSettings(), studio or Studio()
    decoder = artist.on(studio)[1]
    if decoder is None:
        raise AtelierError("The classic technique has no decoder: paint with a trained artist to decode.")
    painting = opaque(painting)
    size, wanted = size_of(painting), output_size(size_of(painting), settings.size)
    # The decoder knows strokes at one scale, so the painting is brought to that scale and back.
    working = scaled(size, Decoder.SPACING * math.sqrt((settings.strokes or artist.medium.strokes) / math.prod(size)))
    results = []
    with torch.no_grad():
        for done, one in enumerate(painting.split(1)):
            studio.report(done / len(painting))
            small = seen(resize(in_the_palette(one, artist.medium), working).to(studio.device), artist.medium)
            found = in_smaller_pieces(lambda rows: decoder(small, artist.medium, rows), working[0], least=64)  # noqa: B023
            results.append(resize(found.cpu(), wanted, "bicubic").clamp(0, 1))
    return torch.cat(results)
