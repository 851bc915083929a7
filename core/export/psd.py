"""Layered PSD: the background, then a layer for each patch and for each pass of strokes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from PIL import Image

from ..artwork import Artwork, Layer, StrokeLayer
from ..imaging.pictures import Size, on_white, output_size
from ..render.artworks import render_image
from ..render.outlines import patch_reach
from ..render.view import View
from ..runtime import limits
from ..runtime.studio import Studio
from . import parts

_MOST_PIXELS = 450_000_000  # in all layers, which keeps the file under the format's 2 GB


def write_psd(
    artwork: Artwork, stream: IO[bytes], size: int = 0, *, background: bool = True, studio: Studio | None = None
) -> None:
    from psd_tools import PSDImage

    studio, canvas = studio or Studio(), output_size(artwork.size, size)
    flat, layers = parts.flattened_part(artwork)
    pieces = [
        (name, Artwork(artwork.size, artwork.background, (piece,)), view)
        for name, piece, view in _pieces(layers, canvas)
    ]
    limits.at_most(sum(view.size[0] * view.size[1] for *_, view in pieces), _MOST_PIXELS, "pixels in a PSD's layers")

    # The document's `save` would composite all the layers again, slowly, so its record is filled and written here.
    merged = render_image(artwork, size, background=background, studio=studio.part(0, 0.2)).convert("RGBA")
    document = PSDImage.new("RGBA", merged.size)
    record = getattr(document, "low_level", None) or document._record  # its only name under Python 3.10
    planes = [*(merged if background else on_white(merged)).split()[:3], merged.getchannel("A")]
    record.image_data.set_data([plane.tobytes() for plane in planes], record.header)

    def add(name: str, image: Image.Image, top: int = 0, left: int = 0) -> None:
        if box := image.getbbox():
            layer = document.create_pixel_layer(image.crop(box), top=top + box[1], left=left + box[0])
            layer.name = name[:200]

    if background or flat.layers:
        add("Background", render_image(flat, size, background=background, studio=studio.part(0.2, 0.2)).convert("RGBA"))
    for index, (name, piece, view) in enumerate(pieces):
        here = studio.part(0.2 + 0.8 * index / len(pieces), 0.2 + 0.8 * (index + 1) / len(pieces))
        add(name, render_image(piece, size, background=False, studio=here, window=view), view.top, view.left)
    record.write(stream)


def _pieces(layers: tuple[Layer, ...], canvas: Size) -> Iterator[tuple[str, Layer, View]]:
    whole = View.whole(canvas)
    for layer in layers:
        if isinstance(layer, StrokeLayer):
            for number, one in enumerate(parts.passes(layer), 1):
                yield f"Pass {number}", one, whole
            continue
        centres, reach = layer.patches[:, :2] * whole.scale, patch_reach(layer.patches) * whole.scale + 2
        for row in parts.lowest_first(layer):
            left, top = (centres[row] - reach[row]).clamp(min=0).int().tolist()
            right, bottom = (centres[row] + reach[row]).clamp(max=limits.SIDE).int().tolist()
            size = min(bottom, canvas[0]) - top, min(right, canvas[1]) - left
            if min(size) > 0:
                name = layer.cutouts[int(layer.sources[row])].name
                yield name, parts.some_patches(layer, [row]), replace(whole, size=size, top=top, left=left)
