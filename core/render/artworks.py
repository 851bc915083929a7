"""Renders whole artworks at any size, a piece at a time."""

import functools
from collections.abc import Callable

import torch
from PIL import Image
from torch import Tensor

from ..artwork import Artwork, Layer, PatchLayer, StrokeLayer
from ..imaging.pictures import Size, from_image, output_size, shrink, to_bytes
from ..runtime.devices import constant
from ..runtime.jobs import job
from ..runtime.memory import in_smaller_pieces
from ..runtime.studio import Studio
from . import finish, oversampling
from .atlas import SHADOW, Atlas
from .blends import Paste, paste
from .paintings import draw_layer
from .patches import levels
from .view import View

# Draws a layer over premultiplied colour and alpha, and returns both.
Drawing = Callable[[Tensor, Tensor, View], tuple[Tensor, Tensor]]


@job
def render_artwork(artwork: Artwork, size: int = 0, *, background: bool = True, studio: Studio | None = None) -> Tensor:
    """The artwork as a picture on the CPU, `size` px on its long side: RGBA unless its ground is opaque."""
    whole = View.whole(output_size(artwork.size, size))
    picture = torch.empty(1, _channels(artwork, background), *whole.size)

    def keep(view: View, piece: Tensor) -> None:
        picture[(..., *view.window)] = piece

    _in_pieces(ArtworkRenderer(artwork, whole.canvas, background, studio or Studio()), whole, keep)
    return picture


@job
def render_image(
    artwork: Artwork,
    size: int = 0,
    *,
    background: bool = True,
    studio: Studio | None = None,
    window: View | None = None,
) -> Image.Image:
    """The same as `render_artwork` in 8 bits, for print sizes: the picture is never whole as floats."""
    whole = window or View.whole(output_size(artwork.size, size))
    image = Image.new("RGBA"[: _channels(artwork, background)], whole.size[::-1])

    def keep(view: View, piece: Tensor) -> None:
        image.paste(Image.fromarray(to_bytes(piece)), (view.left - whole.left, view.top - whole.top))

    _in_pieces(ArtworkRenderer(artwork, whole.canvas, background, studio or Studio()), whole, keep)
    return image


def _channels(artwork: Artwork, background: bool) -> int:
    return 3 if background and not artwork.transparent else 4


def _in_pieces(renderer: "ArtworkRenderer", whole: View, keep: Callable[[View, Tensor], None]) -> None:
    def work(side: int) -> None:
        pieces = list(whole.pieces(side))
        for done, view in enumerate(pieces):
            renderer.studio.report(done / len(pieces))
            keep(view, renderer.draw(view))

    # A CPU is fastest on pieces that stay in its cache.
    in_smaller_pieces(work, 512 if renderer.studio.device.type == "cpu" else 2048, least=128)


class ArtworkRenderer:
    """An artwork made ready to draw at one size."""

    def __init__(self, artwork: Artwork, canvas: Size, background: bool, studio: Studio) -> None:
        self.canvas, self.studio = canvas, studio
        self._ground = self._stretchable(artwork.backdrop) if background else None
        self._colour = (*artwork.background, 1.0) if background else (0.0,) * 4
        self.channels = _channels(artwork, background)
        self._drawings = [self._prepare(layer, lowest=not index) for index, layer in enumerate(artwork.layers)]

    @torch.no_grad()
    def draw(self, view: View) -> Tensor:
        """One window: RGB, or straight RGBA when its ground isn't opaque."""
        margin = finish.MARGIN + oversampling.MARGIN
        view = view.grown(margin)
        if self._ground is None:
            ground = constant(self._colour, self.studio.device).view(1, 4, 1, 1).expand(1, 4, *view.size)
        else:
            ground = view.stretched(self._ground)
        colour, alpha = ground[:, :3], ground[:, 3:] if ground.shape[1] == 4 else torch.ones_like(ground[:, :1])
        for drawing in self._drawings:
            colour, alpha = drawing(colour, alpha, view)
        if self.channels == 4:
            colour = torch.cat([colour / alpha.clamp(min=1e-4), alpha], 1)
        return colour[..., margin:-margin, margin:-margin].clamp(0, 1)

    def _stretchable(self, image: Image.Image | None) -> Tensor | None:
        if image is None:
            return None
        return shrink(from_image(image.convert("RGBa") if image.mode == "RGBA" else image), max(self.canvas)).to(
            self.studio.device
        )

    def _prepare(self, layer: Layer, lowest: bool) -> Drawing:
        return self._strokes(layer, lowest) if isinstance(layer, StrokeLayer) else self._patches(layer)

    def _strokes(self, layer: StrokeLayer, lowest: bool) -> Drawing:
        passes, mask = [each.to(self.studio.device)[None] for each in layer.by_pass()], self._stretchable(layer.mask)
        times = oversampling.factor(layer.medium.resolution, self.canvas)

        def draw(view: View, under: Tensor, under_alpha: Tensor) -> tuple[Tensor, Tensor]:
            return draw_layer(passes, layer.medium, under, under_alpha, view, lowest)

        def drawing(under: Tensor, under_alpha: Tensor, view: View) -> tuple[Tensor, Tensor]:
            colour, alpha = oversampling.oversampled(
                functools.partial(draw, view.enlarged(times)), under, under_alpha, times
            )
            if mask is None:
                return colour, alpha
            inside = view.stretched(mask)
            return torch.lerp(under, colour, inside), torch.lerp(under_alpha, alpha, inside)

        return drawing

    def _patches(self, layer: PatchLayer) -> Drawing:
        device = self.studio.device
        patches, sources = layer.patches.to(device)[None], layer.sources.to(device)[None]
        used = layer.sources.tolist()
        wanted = list(zip(used, levels(patches[0], View.whole(self.canvas)).tolist(), strict=True))
        atlas = Atlas(layer.cutouts, wanted + [(source, SHADOW) for source in used if layer.shadow], device)
        how = Paste(layer.blend, layer.shadow, layer.invert)

        def drawing(under: Tensor, under_alpha: Tensor, view: View) -> tuple[Tensor, Tensor]:
            colour, cover = paste(patches, sources, atlas, how, under, view)
            return colour, under_alpha + cover * (1 - under_alpha)

        return drawing
