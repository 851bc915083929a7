"""One grey picture for each ink, black where it prints, beside a proof in colour."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..artwork import Artwork, Stroke, StrokeLayer
from ..files.picture_formats import picture_format
from ..files.writing import Contents
from ..runtime.settings import hex_colour
from . import raster
from .inks import Inks
from .request import Product, Request

_SHADED_PAPER = 0.9  # the light on a support's tooth darkens it no further than this


def check(request: Request) -> Inks:
    raster.check(request)
    return Inks(request.artwork, "separated into inks")


def make(request: Request) -> Product:
    inks, kind, page = check(request), picture_format(request.path), request.page
    share = 1 / (len(inks.colours) + 1)

    def plates() -> Iterator[tuple[str, Contents]]:
        for ink, colour in enumerate(inks.colours):
            studio = request.studio.part((ink + 1) * share, (ink + 2) * share)
            image = page.render(plate(request.artwork, inks, ink), True, studio).convert("L")
            if any(map(_is_toothed, inks.layers)):
                image = image.point(lambda level: min(round(level / _SHADED_PAPER), 255))
            yield (
                f".ink-{ink + 1}-{hex_colour(colour)[1:]}{request.path.suffix}",
                partial(kind.write, image, dpi=page.dpi),
            )

    proof = raster.make(replace(request, studio=request.studio.part(0, share)))
    note = f"Print the inks in this order: {', '.join(map(hex_colour, inks.colours))}.{inks.paper_note()} {proof.note}"
    return Product(proof.contents, plates(), note.strip(), {"inks": len(inks.colours)})


def plate(artwork: Artwork, inks: Inks, ink: int) -> Artwork:
    """The artwork with one ink black and all else white, so that what covers that ink knocks it out."""
    layers = []
    for index, layer in enumerate(inks.layers):
        strokes = layer.strokes.clone()
        strokes[:, Stroke.COLOUR] = (inks.of_strokes(index) != ink).float()[:, None]
        # Whatever only shades the paint would leave grey on the plates of other inks.
        medium = layer.medium.but(streaks=0, mixing=0, rim=0, relief=0, grain=layer.medium.grain * _is_toothed(layer))
        layers.append(replace(layer, strokes=strokes, medium=medium))
    return Artwork(artwork.size, (1.0, 1.0, 1.0), tuple(layers))


def _is_toothed(layer: StrokeLayer) -> bool:
    """Whether the support's tooth decides where a dry brush leaves ink, so that a plate needs it."""
    medium = layer.medium
    return medium.grain > 0 and medium.support != "smooth" and medium.texture != "none"
