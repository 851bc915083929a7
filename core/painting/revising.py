"""Changes a finished painting: its surface, or the strokes of one region."""

from dataclasses import replace

import torch
from PIL import Image
from torch import Tensor

from ..artwork import Artwork, Layer, Medium, StrokeLayer
from ..imaging.sampling import read
from ..render.outlines import outlines
from ..runtime.errors import AtelierError
from ..runtime.settings import parse_colour
from .inks import reinked
from .media import MEDIA
from .settings import ReviseSettings, with_inks

_SURFACE = ("light", "relief", "grain")
_INSIDE = 0.9  # the share of a stroke's outline that must lie in a region for it to be taken out


def revise(artwork: Artwork, settings: ReviseSettings) -> Artwork:
    """The artwork with another light, relief, grain, ground or inks. No stroke moves, so this takes no time."""
    changes = {name: getattr(settings, name) for name in _SURFACE if getattr(settings, name) >= 0}
    layers = list(artwork.layers)
    paints = {number: layer for number, layer in enumerate(layers) if isinstance(layer, StrokeLayer)}
    if (changes or settings.inks) and not paints:
        raise AtelierError(f"This artwork has no paint, so its {next(iter(changes), 'inks')} can't be changed.")
    for number, layer in paints.items():
        if settings.inks and number == max(paints):
            strokes = reinked(layer.strokes, layer.medium, settings.inks)
            layer = replace(layer, strokes=strokes, medium=with_inks(layer.medium, settings.inks))
        layers[number] = replace(layer, medium=layer.medium.but(**changes))
    artwork = replace(artwork, layers=tuple(layers))
    return _on_ground(artwork, settings.ground) if settings.ground else artwork


def _on_ground(artwork: Artwork, colour: str) -> Artwork:
    backdrop = None
    if artwork.backdrop is not None and artwork.transparent:
        backdrop = Image.new("RGBA", artwork.backdrop.size, colour)
        backdrop.putalpha(artwork.backdrop.getchannel("A"))
    return replace(artwork, background=parse_colour(colour), backdrop=backdrop)


def last_medium(artwork: Artwork) -> Medium | None:
    """That of the topmost paint, if there is any."""
    return next((layer.medium for layer in reversed(artwork.layers) if isinstance(layer, StrokeLayer)), None)


def medium_to_repaint(artwork: Artwork | None) -> Medium | None:
    """The topmost paint's medium, with the strokes that a whole canvas would have."""
    if artwork is None or (medium := last_medium(artwork)) is None:
        return None
    return medium.but(strokes=MEDIA[medium.family].strokes) if medium.family in MEDIA else medium


def scraped(artwork: Artwork | None, mask: Tensor | None) -> Artwork:
    """The artwork without the strokes that lie inside a mask. All others stay as they are."""
    if artwork is None or mask is None:
        raise AtelierError("Repainting needs an artwork to paint over, and a mask of the part to paint again.")

    def without(layer: Layer) -> Layer:
        if not isinstance(layer, StrokeLayer) or not len(layer):
            return layer
        edges = outlines(layer.strokes, layer.medium.blunt)[None]
        kept = read(mask.cpu(), edges, artwork.extent)[0, ..., 0].mean(1) < _INSIDE
        by_pass = [each.clone() for each in kept.split(list(layer.passes))]
        if layer.medium.compositor == "glaze":
            for each in by_pass:
                each[:1] = True  # a wash's first stroke seeds its water
        return replace(
            layer, strokes=layer.strokes[torch.cat(by_pass)], passes=tuple(int(each.sum()) for each in by_pass)
        )

    return replace(artwork, layers=tuple(map(without, artwork.layers)))
