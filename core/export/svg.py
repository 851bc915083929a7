"""SVG with one element a mark: a `path` for a stroke, a `use` for a patch."""

import base64
import cmath
import io
import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, ElementTree, SubElement

from PIL import Image

from ..artwork import Artwork, Patch, PatchLayer, Stroke, StrokeLayer
from ..files.images import png_bytes
from ..imaging.pictures import output_size
from ..render.artworks import render_image
from ..render.atlas import SHADOW_BLUR, SHADOW_SIDE
from ..render.blends import SHADOW_OPACITY
from ..render.outlines import outlines, patch_reach
from ..render.patches import SHADOW_DROP, affine, colour_matrix
from ..runtime.settings import hex_colour
from ..runtime.studio import Studio
from . import parts

_UNIT = 100  # half a cut-out's long side in its own coordinates; some readers are coarse below 1


def svg_bytes(artwork: Artwork, size: int = 0, *, background: bool = True, studio: Studio | None = None) -> bytes:
    studio = studio or Studio()
    height, width = output_size(artwork.size, size)
    whole = {"x": "0", "y": "0", "width": str(width), "height": str(height)}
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
            _image(
                SubElement(definitions, "mask", whole, id=f"mask-{index}", maskUnits="userSpaceOnUse"), stencil, whole
            )
            group.set("mask", f"url(#mask-{index})")
        for one in parts.passes(layer):
            _strokes(SubElement(group, "g"), definitions, one, max(height, width))
    stream = io.BytesIO()
    ElementTree(root).write(stream, "utf-8", xml_declaration=True)
    return stream.getvalue()


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.5g}" for value in values)


def _image(parent: Element, image: Image.Image, attributes: dict[str, str]) -> Element:
    data = "data:image/png;base64," + base64.b64encode(png_bytes(image)).decode()
    return SubElement(parent, "image", {**attributes, "xlink:href": data}, preserveAspectRatio="none")


def _strokes(group: Element, definitions: Element, layer: StrokeLayer, scale: int) -> None:
    polygons = (outlines(layer.strokes, layer.medium.blunt) * scale).flatten(1).tolist()
    for polygon, stroke in zip(polygons, layer.strokes.tolist(), strict=True):
        paint = {"fill": hex_colour(stroke[Stroke.COLOUR]), "fill-opacity": f"{stroke[Stroke.OPACITY]:.3f}"}
        if stroke[Stroke.OPACITY] * (abs(stroke[Stroke.FADE]) + abs(stroke[Stroke.LEAN])) > 0.004:
            paint = {"fill": f"url(#{_fading(definitions, stroke, scale)})"}
        SubElement(group, "path", paint, d=f"M{_numbers(polygon)}Z")


def _fading(definitions: Element, stroke: list[float], scale: int) -> str:
    """A gradient from where a stroke's opacity would be 0 to where it would be 1. Gives its id."""
    opacity, name = stroke[Stroke.OPACITY], f"fade-{len(definitions)}"
    slope = complex(
        stroke[Stroke.FADE] / (stroke[Stroke.LENGTH] + 1e-9), stroke[Stroke.LEAN] / (stroke[Stroke.WIDTH] + 1e-9)
    )
    whole_way = cmath.rect(scale, stroke[Stroke.ANGLE]) / (opacity * slope.conjugate())
    start = complex(stroke[Stroke.X], stroke[Stroke.Y]) * scale - opacity * whole_way
    ends = {"x1": start.real, "y1": start.imag, "x2": (start + whole_way).real, "y2": (start + whole_way).imag}
    gradient = SubElement(
        definitions, "linearGradient", {k: f"{v:.2f}" for k, v in ends.items()}, id=name, gradientUnits="userSpaceOnUse"
    )
    for end in "01":
        SubElement(gradient, "stop", {"stop-color": hex_colour(stroke[Stroke.COLOUR]), "stop-opacity": end}, offset=end)
    return name


def _patches(group: Element, definitions: Element, layer: PatchLayer, scale: int) -> None:
    prefix = group.attrib["id"]
    for source in layer.sources.unique().tolist():
        cutout = layer.cutouts[source]
        box = _box([0, 0], [side * _UNIT for side in cutout.extent])
        image = _image(definitions, cutout.image, {"id": f"{prefix}-cutout-{source}", **box})
        SubElement(image, "title").text = re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", cutout.name)

    transforms, colours, reach = affine(layer.patches), colour_matrix(layer.patches), patch_reach(layer.patches)
    for row in parts.lowest_first(layer):
        centre, size, name = (
            layer.patches[row, :2] * scale,
            float(layer.patches[row, Patch.SIZE]) * scale,
            f"{prefix}-look-{row}",
        )
        look = SubElement(
            definitions,
            "filter",
            _box(centre.tolist(), (reach[row] * scale).tolist()),
            id=name,
            filterUnits="userSpaceOnUse",
        )
        look.set("color-interpolation-filters", "sRGB")
        sign = -1 if layer.invert else 1
        rows = [[*(sign * colours[row, channel]).tolist(), 0, float(layer.invert)] for channel in range(3)]
        SubElement(look, "feColorMatrix", values=" ".join(map(_numbers, rows)) + " 0 0 0 1 0")
        if layer.shadow:
            shade = {
                "flood-opacity": f"{layer.shadow * SHADOW_OPACITY:.3f}",
                "flood-color": "#fff" if layer.invert else "#000",
            }
            dx, dy, blur = (f"{share * size:.3f}" for share in (*SHADOW_DROP, 2 * SHADOW_BLUR / SHADOW_SIDE))
            SubElement(look, "feDropShadow", shade, dx=dx, dy=dy, stdDeviation=blur)
        matrix = _numbers([*(transforms[row].T.flatten() * scale / _UNIT).tolist(), *centre.tolist()])
        # The filter is on a group of its own, since not every reader can filter in a turned frame.
        link = {"xlink:href": f"#{prefix}-cutout-{int(layer.sources[row])}"}
        SubElement(SubElement(group, "g", filter=f"url(#{name})"), "use", link, transform=f"matrix({matrix})")


def _box(centre: list[float], half: list[float]) -> dict[str, str]:
    sides = centre[0] - half[0], centre[1] - half[1], 2 * half[0], 2 * half[1]
    return {name: f"{side:.5g}" for name, side in zip(("x", "y", "width", "height"), sides, strict=True)}
