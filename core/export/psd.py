"""Layered PSD: the background, then a group for each painting or collage, whose layers add up to the picture."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ..runtime import limits
from ..runtime.errors import AtelierError
from . import parts
from .overlays import Overlays
from .request import Product, Request

SURE_SIDE = 2048  # px; only a collage hundreds of patches deep is too much at this size
_MOST_LAYERS = 30_000  # the format counts them in 15 bits


def check(request: Request) -> int:
    """Gives the pixels in all the layers, before they are cropped to what they hold."""
    windows = [request.page.sheet, *(overlay.window for group in _groups(request) for overlay in group)]
    limits.at_most(len(windows), _MOST_LAYERS, "layers in a PSD")
    pixels = sum(math.prod(window.size) for window in windows)
    if pixels > limits.PSD_PIXELS:
        side = math.floor(max(request.page.sheet.size) * math.sqrt(limits.PSD_PIXELS / pixels) / 100) * 100
        raise AtelierError(
            f"The PSD's layers would hold {pixels // 10**6:,} megapixels, and the limit is "
            f"{limits.PSD_PIXELS // 10**6:,}: make it about {side:,} px or less, or save a TIFF."
        )
    return pixels


def make(request: Request) -> Product:
    from .psd_document import Document  # psd-tools is slow to import

    artwork, page, studio, background = request.artwork, request.page, request.studio, request.settings.background
    pixels, done = check(request), math.prod(page.sheet.size)
    document = Document(page.sheet.size, page.dpi, pixels)
    if background:
        document.add("Background", page.render(replace(artwork, layers=()), True, studio.part(0, 0)), (0, 0))
    drawing = studio.part(0, 0.85)
    for title, group in zip(parts.titles(artwork), _groups(request), strict=True):
        with document.group(title):
            for name, window, draw, multiplies in group:
                start, done = done, done + math.prod(window.size)
                image = draw(drawing.part(start / pixels, done / pixels))
                document.add(name, image, page.place(window), multiply=multiplies)
    merged = page.render(artwork, background, studio.part(0.85, 1))
    return Product(lambda stream: document.write(merged, stream), note=page.note())


def _groups(request: Request) -> Iterator[Overlays]:
    for index in range(len(request.artwork.layers)):
        yield Overlays(request.artwork, index, request.page.picture, request.settings.background)
