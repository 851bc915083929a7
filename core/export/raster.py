"""A flat picture, in any of the kinds of picture file."""

from ..files.picture_formats import picture_format
from ..runtime.errors import AtelierError
from .request import Product, Request


def check(request: Request) -> None:
    kind = picture_format(request.path)
    kind.check(request.page.sheet.size)
    if not (request.settings.background or kind.transparent):
        raise AtelierError(f"{request.path.name} can't be transparent: keep the background, or save a PNG.")


def make(request: Request) -> Product:
    kind, page = picture_format(request.path), request.page
    image = page.render(request.artwork, request.settings.background, request.studio)
    return Product(lambda stream: kind.write(image, stream, page.dpi, request.text), note=page.note())
