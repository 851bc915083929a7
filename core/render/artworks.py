"""Renders whole artworks at any size, a piece at a time."""

from collections.abc import Callable

import torch
from PIL import Image
from torch import Tensor

from ..artwork import Artwork, Layer, PatchLayer, StrokeLayer
from ..imaging.pictures import Size, from_image, output_size, per_channel, shrink, to_bytes
from ..runtime.jobs import job
from ..runtime.memory import in_smaller_pieces
from ..runtime.studio import Studio
from . import finish
from .atlas import SHADOW, Atlas
from .blends import Paste, paste
from .patches import levels
from .strokes import draw_strokes
from .view import View

# Draws a layer over premultiplied colour and alpha, and returns both.
Drawing = Callable[[Tensor, Tensor, View], tuple[Tensor, Tensor]]


@job
def render_artwork(artwork: Artwork, size: int = 0, *, background: bool = True, studio: Studio | None = None) -> Tensor:
    """The artwork as a picture on the CPU, `size` px on its long side: RGB, or RGBA with no background."""
    whole = View.whole(output_size(artwork.size, size))
    picture = torch.empty(1, 3 if background else 4, *whole.size)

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
    image = Image.new("RGB" if background else "RGBA", whole.size[::-1])

    def keep(view: View, piece: Tensor) -> None:
        image.paste(Image.fromarray(to_bytes(piece)), (view.left - whole.left, view.top - whole.top))

    _in_pieces(ArtworkRenderer(artwork, whole.canvas, background, studio or Studio()), whole, keep)
    return image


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
        self._background = artwork.background if background else None
        self._backdrop = self._stretchable(artwork.backdrop)
        self._drawings = [self._prepare(layer) for layer in artwork.layers]

    @torch.no_grad()
    def draw(self, view: View) -> Tensor:
        """One window: RGB, or straight RGBA when there is no background."""
        margin = finish.MARGIN
        view = view.grown(margin)
        alpha = torch.full((1, 1, *view.size), float(self._background is not None), device=self.studio.device)
        if self._background is not None and self._backdrop is not None:
            colour = view.stretched(self._backdrop)
        else:
            colour = per_channel(self._background or (0.0, 0.0, 0.0), alpha).expand(1, 3, *view.size)
        for drawing in self._drawings:
            colour, alpha = drawing(colour, alpha, view)
        if self._background is None:
            colour = torch.cat([colour / alpha.clamp(min=1e-4), alpha], 1)
        return colour[..., margin:-margin, margin:-margin].clamp(0, 1)

    def _stretchable(self, image: Image.Image | None) -> Tensor | None:
        if image is None:
            return None
        return shrink(from_image(image), max(self.canvas)).to(self.studio.device)

    def _prepare(self, layer: Layer) -> Drawing:
        return self._strokes(layer) if isinstance(layer, StrokeLayer) else self._patches(layer)

    def _strokes(self, layer: StrokeLayer) -> Drawing:
        strokes, mask = layer.strokes.to(self.studio.device)[None], self._stretchable(layer.mask)

        def drawing(under: Tensor, under_alpha: Tensor, view: View) -> tuple[Tensor, Tensor]:
            painted = draw_strokes(strokes, layer.medium, under, view)
            alpha = under_alpha + painted.surface[:, :1] * (1 - under_alpha)
            colour = finish.finish(painted, layer.medium, view, alpha)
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
