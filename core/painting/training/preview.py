"""What a training shows of itself."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ...imaging.pictures import resize
from ...imaging.plot import plot
from ...render.artworks import render_artwork
from ...runtime.studio import Studio
from ..artist import Artist
from ..decoding import decode
from ..painter import paint
from ..settings import PaintSettings

_SMALL, _CHART = 170, 130  # px: half the painting's side, and the chart's height


def progress_picture(
    artist: Artist, subject: Tensor, losses: Sequence[float], steps: int, device: torch.device
) -> Tensor:
    """A whole photograph as the artist now paints it, beside itself and what the decoder sees, over the loss."""
    quiet, subject = Studio(device), subject.cpu() / 255
    artwork = paint(subject, artist, PaintSettings(effort="instant", size=2 * _SMALL), studio=quiet)
    painting = render_artwork(artwork, studio=quiet).cpu()
    beside = [resize(each, (_SMALL, _SMALL)) for each in (subject, decode(painting, artist, studio=quiet))]
    chart = plot(losses, "Loss", steps, (_CHART, 3 * _SMALL))
    return torch.cat([torch.cat([painting, torch.cat(beside, 2)], 3), chart], 2)
