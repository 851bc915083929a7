"""A glaze's vignette. Washes that drifted across a fixed edge would writhe there, so that edge is painted once."""

import torch
from torch import Tensor

from ..imaging.pictures import Size, resize, size_of
from ..painting import edges
from ..painting.artist import Artist
from ..painting.painter import paint
from ..painting.settings import PaintSettings
from ..render.artworks import render_artwork
from ..runtime.studio import Studio

_TONE = 0.3  # dark enough to take several washes, whose edges then lie one inside another
_FULL = 0.85  # of the usual cover, which counts as full


def painted_border(artist: Artist, settings: PaintSettings, shape: Size, studio: Studio) -> Tensor:
    """A stencil: how much paint a plain picture gets at each place, under the settings' vignette."""
    plain = torch.full((1, 3, *shape), _TONE)
    artist = artist.with_medium(artist.medium.but(emphasis=0))
    artwork = paint(plain, artist, settings.but(size=0, repaint=False), studio=studio)
    cover = render_artwork(artwork, background=False, studio=studio)[:, 3:]
    inside = resize(edges.well_inside(edges.vignette(settings.vignette, shape, settings.seed)), size_of(cover))
    usual = (cover * inside).sum() / inside.sum().clamp(min=1)
    return (cover / (_FULL * usual).clamp(min=0.1)).clamp(max=1).maximum(inside).to(studio.device)
