"""A small picture of an export, for where the file itself is too large or of the wrong kind to show."""

from PIL import Image

from ..artwork import Artwork
from ..runtime.studio import Studio
from .page import Page
from .paper import INCH, paper_size
from .settings import ExportSettings

_SIDE = 768  # px


def preview(artwork: Artwork, settings: ExportSettings, studio: Studio) -> Image.Image:
    """The page, cropped or bordered as it will be printed."""
    if settings.print_size:
        longest = max(paper_size(settings.print_size, artwork.size[1] / artwork.size[0])) + 2 * settings.bleed
        small = settings.but(size=0, dpi=max(_SIDE * INCH / longest, 1))
    else:
        small = settings.but(size=min(settings.size or max(artwork.size), _SIDE), bleed=0)
    return Page.of(artwork, small).render(artwork, settings.background, studio)
