"""SVG with one element a mark: a `path` for a stroke, a `use` for a patch."""

import base64
import io
import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, ElementTree, SubElement

from PIL import Image

from ..artwork import Artwork, Patch, PatchLayer, Stroke, StrokeLayer
from ..pictures import output_size
from ..render import parts
from ..render.blends import SHADOW_OPACITY
from ..render.compose import render_image
from ..render.patches import SHADOW_DROP, affine, colour_matrix
from ..render.sheet import SHADOW_BLUR, SHADOW_SIDE
from ..settings import hex_colour
from ..studio import Studio
from .images import png_bytes

_UNIT = 100  # half a cut-out's long side in its own coordinates; some readers are coarse below 1


def svg_bytes(artwork: Artwork, size: int = 0, *, background: bool = True, studio: Studio | None = None) -> bytes:
    studio = studio or Studio()
    height, width = output_size(artwork.size, size)
    whole = {"width": str(width), "height": str(height)}
    root = Element("svg", whole, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    root.set("xmlns:xlink", "http://www.w3.org/1999/xlink")
    definitions = SubElement(root, "defs")

    flat, layers = parts.flattened_part(artwork)
    if flat.layers:
        _image(root, render_image(flat, size, background=background, studio=studio), whole)
    elif background and artwork.backdrop:
        _image(root, artwork.backdrop, whole)
    elif background:
        SubElement(root, "rect", whole, fill=hex_colour(artwork.background))
    for index, layer in enumerate(layers):
        studio.report(index / len(layers))
        group = SubElement(root, "g", id=f"layer-{index + 1}")
        if isinstance(layer, PatchLayer):
            _patches(group, definitions, layer, max(height, width))
            continue
        if layer.mask:
            stencil = Image.merge("LA", [Image.new("L", layer.mask.size, 255), layer.mask])
            _image(SubElement(definitions, "mask", whole, id=f"mask-{index}", maskUnits="userSpaceOnUse"), stencil, whole)
            group.set("mask", f"url(#mask-{index})")
        for one in parts.passes(layer):
            _strokes(SubElement(group, "g"), one, max(height, width))
    stream = io.BytesIO()
    ElementTree(root).write(stream, "utf-8", xml_declaration=True)
    return stream.getvalue()


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.5g}" for value in values)


def _image(parent: Element, image: Image.Image, attributes: dict[str, str]) -> Element:
    data = "data:image/png;base64," + base64.b64encode(png_bytes(image)).decode()
    return SubElement(parent, "image", {**attributes, "xlink:href": data}, preserveAspectRatio="none")


def _strokes(group: Element, layer: StrokeLayer, scale: int) -> None:
    polygons = (parts.outlines(layer.strokes, layer.medium.blunt) * scale).flatten(1).tolist()
    for polygon, stroke in zip(polygons, layer.strokes.tolist(), strict=True):
        paint = {"fill": hex_colour(stroke[Stroke.COLOUR]), "fill-opacity": f"{stroke[Stroke.OPACITY]:.3f}"}
        SubElement(group, "path", paint, d=f"M{_numbers(polygon)}Z")


def _patches(group: Element, definitions: Element, layer: PatchLayer, scale: int) -> None:
    prefix = group.attrib["id"]
    for source in layer.sources.unique().tolist():
        cutout = layer.cutouts[source]
        wide, tall = (side * _UNIT for side in cutout.extent)
        box = dict(zip(("x", "y", "width", "height"), _numbers((-wide, -tall, 2 * wide, 2 * tall)).split(), strict=True))
        image = _image(definitions, cutout.image, {"id": f"{prefix}-cutout-{source}", **box})
        SubElement(image, "title").text = re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", cutout.name)

    transforms, colours = affine(layer.patches), colour_matrix(layer.patches)
    for row in parts.lowest_first(layer):
        patch, name = layer.patches[row], f"{prefix}-look-{row}"
        room = {"x": "-140", "y": "-140", "width": "280", "height": "280"}  # the cut-out and its shadow
        look = SubElement(definitions, "filter", room, id=name, filterUnits="userSpaceOnUse")
        look.set("color-interpolation-filters", "sRGB")
        sign = -1 if layer.invert else 1
        rows = [[*(sign * colours[row, channel]).tolist(), 0, float(layer.invert)] for channel in range(3)]
        SubElement(look, "feColorMatrix", values=" ".join(map(_numbers, [*rows, [0, 0, 0, 1, 0]])))
        if layer.shadow:
            drop = transforms[row].inverse() @ (patch[Patch.SIZE] * _UNIT * patch.new_tensor(SHADOW_DROP))
            shade = {"flood-opacity": f"{layer.shadow * SHADOW_OPACITY:.3f}", "flood-color": "#fff" if layer.invert else "#000"}
            blur = f"{SHADOW_BLUR * 2 * _UNIT / SHADOW_SIDE:.3f}"
            SubElement(look, "feDropShadow", shade, dx=f"{drop[0]:.3f}", dy=f"{drop[1]:.3f}", stdDeviation=blur)
        matrix = _numbers([*(transforms[row].T.flatten() * scale / _UNIT).tolist(), *(patch[:2] * scale).tolist()])
        link = {"xlink:href": f"#{prefix}-cutout-{int(layer.sources[row])}"}
        SubElement(group, "use", link, transform=f"matrix({matrix})", filter=f"url(#{name})")
