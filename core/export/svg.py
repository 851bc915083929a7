"""SVG with one element a mark: a `path` for a stroke, a `use` for a patch. Each painting or collage is a layer."""

import base64
import cmath
import math
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..artwork import Artwork, PatchLayer, Stroke, StrokeLayer
from ..files.images import png_bytes
from ..render.outlines import outlines
from ..render.patches import affine, colour_matrix
from ..render.view import View
from ..runtime.settings import hex_colour
from ..runtime.studio import Studio
from . import markup, parts
from .overlays import Overlays
from .page import Page
from .paper import INCH
from .request import Product, Request
from .settings import ExportSettings

_UNIT = 100  # half a cut-out's long side in its own coordinates; some readers are coarse below 1
_WET_BLUR = 0.2  # of a soft edge's width; a wash is only partly wet
_UNTINTED = torch.eye(4, 5)


def make(request: Request) -> Product:
    return Product(_drawing(request.artwork, request.settings, request.studio), note=request.page.note())


def svg_bytes(artwork: Artwork, size: int = 0, *, background: bool = True, studio: Studio | None = None) -> bytes:
    return _drawing(artwork, ExportSettings(size=size, background=background), studio or Studio())


def _drawing(artwork: Artwork, settings: ExportSettings, studio: Studio) -> bytes:
    page = Page.of(artwork, settings)
    on_paper = settings.print_size or settings.dpi or settings.bleed
    height, width = (f"{side / page.dpi * INCH:.1f}mm" if on_paper else str(side) for side in page.sheet.size)
    root = markup.document(width, height, " ".join(_box(page.sheet).values()))
    definitions = SubElement(root, "defs")
    if page.picture != page.sheet:
        SubElement(SubElement(definitions, "clipPath", id="picture"), "rect", _box(page.picture))

    def new_layer(title: str) -> Element:
        layer = markup.layer(root, title.replace(" ", "-"), title)
        if page.picture != page.sheet:
            layer.set("clip-path", "url(#picture)")
        return layer

    if settings.background and artwork.backdrop:
        _stretched(new_layer("Background"), artwork.backdrop, page)
    elif settings.background:
        SubElement(new_layer("Background"), "rect", _box(page.picture), fill=hex_colour(artwork.background))
    for index, (title, layer) in enumerate(zip(parts.titles(artwork), artwork.layers, strict=True)):
        studio.report(index / len(artwork.layers))
        if isinstance(layer, StrokeLayer):
            _painting(new_layer(title), definitions, layer, page)
        elif parts.is_summed(layer):
            (overlay,) = Overlays(artwork, index, page.picture, settings.background)
            here = studio.part(index / len(artwork.layers), (index + 1) / len(artwork.layers))
            _image(new_layer(title), overlay.draw(here), _box(overlay.window))
        else:
            _collage(new_layer(title), definitions, layer, page.sheet.scale)
    return markup.to_bytes(root)


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.5g}" for value in values)


def _box(view: View) -> dict[str, str]:
    return {"x": str(view.left), "y": str(view.top), "width": str(view.size[1]), "height": str(view.size[0])}


def _image(parent: Element, image: Image.Image, attributes: dict[str, str]) -> Element:
    data = "data:image/png;base64," + base64.b64encode(png_bytes(image)).decode()
    return SubElement(parent, "image", {**attributes, "xlink:href": data}, preserveAspectRatio="none")


def _stretched(parent: Element, image: Image.Image, page: Page) -> None:
    """An image over the whole canvas. Its edges run on into the bleed, as they do in a render."""
    (rows, columns), shown = page.picture.canvas, page.picture
    across, down = columns / image.width, rows / image.height
    left, top = math.ceil(max(-shown.left, 0) / across), math.ceil(max(-shown.top, 0) / down)
    if left or top:
        padding = [(top, top), (left, left), (0, 0)]
        image = Image.fromarray(np.pad(np.asarray(image), padding, "edge"))
    sides = -left * across, -top * down, image.width * across, image.height * down
    _image(parent, image, dict(zip(_box(shown), _numbers(sides).split(), strict=True)))


def _painting(group: Element, definitions: Element, layer: StrokeLayer, page: Page) -> None:
    name = group.attrib["id"]
    if layer.mask:
        mask = SubElement(definitions, "mask", _box(page.picture), id=f"{name}-mask", maskUnits="userSpaceOnUse")
        _stretched(mask, Image.merge("LA", [Image.new("L", layer.mask.size, 255), layer.mask]), page)
        group.set("mask", f"url(#{name}-mask)")
    for number, one in enumerate(parts.passes(layer), 1):
        _strokes(markup.group(group, f"{name}-pass-{number}", f"Pass {number}"), definitions, one, page.sheet.scale)
    if layer.medium.compositor == "glaze":
        for wash, strokes in zip(group, layer.by_pass(), strict=True):
            softness = (strokes[:, Stroke.SOFTNESS] * strokes[:, Stroke.WIDTH]).mean() * page.sheet.scale
            if softness > 0:  # the strokes of one wash run together
                blur = SubElement(definitions, "filter", _box(page.picture), id=f"{wash.attrib['id']}-wet")
                blur.attrib |= {"filterUnits": "userSpaceOnUse", "color-interpolation-filters": "sRGB"}
                SubElement(blur, "feGaussianBlur", stdDeviation=f"{softness * _WET_BLUR:.3g}")
                wash.set("filter", f"url(#{blur.attrib['id']})")
        # Also the layer, since a mask or a clip keeps its passes from reaching what is under it.
        for each in (group, *group):
            each.set("style", "mix-blend-mode:multiply")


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


def _collage(group: Element, definitions: Element, layer: PatchLayer, scale: int) -> None:
    """A shadow is a blurred picture and no filter, since programs disagree about filters that cast shadows."""
    name, tints = group.attrib["id"], _Tints(definitions)
    kinds = ({"shadow": parts.shadows(layer)} if layer.shadow else {}) | {"cutout": layer}
    for kind, marks in kinds.items():
        for source in marks.sources.unique().tolist():
            cutout = marks.cutouts[source]
            width, height = (2 * _UNIT * side for side in cutout.extent)
            box = dict(
                zip(
                    ("x", "y", "width", "height"),
                    _numbers([-width / 2, -height / 2, width, height]).split(),
                    strict=True,
                )
            )
            image = _image(definitions, cutout.image, {"id": f"{name}-{kind}-{source}", **box})
            SubElement(image, "title").text = markup.text(cutout.name)

    for row in parts.lowest_first(layer):
        patch = markup.group(group, f"{name}-patch-{row + 1}", layer.cutouts[int(layer.sources[row])].name)
        for kind, marks in kinds.items():
            numbers = marks.patches[row]
            matrix = _numbers(
                [*(affine(numbers).T.flatten() * scale / _UNIT).tolist(), *(numbers[:2] * scale).tolist()]
            )
            link = {"xlink:href": f"#{name}-{kind}-{int(marks.sources[row])}", "transform": f"matrix({matrix})"}
            # A filter is on a group of its own, since not every reader can filter in a turned frame.
            tint = tints.filter_for(colour_matrix(numbers), layer.invert)
            SubElement(SubElement(patch, "g", filter=tint) if tint else patch, "use", link)


class _Tints:
    """A drawing's filters. There is one for each tint, however many patches have that tint."""

    def __init__(self, definitions: Element) -> None:
        self._definitions = definitions
        self._names = {
            each[0].attrib["values"]: each.attrib["id"] for each in definitions.findall("filter[feColorMatrix]")
        }

    def filter_for(self, colours: Tensor, invert: bool) -> str | None:
        matrix = _UNTINTED.clone()
        matrix[:3, :3], matrix[:3, 4] = -colours if invert else colours, float(invert)
        if (matrix - _UNTINTED).abs().max() < 1 / 255:
            return None
        values = _numbers((matrix.round(decimals=2) + 0).flatten().tolist())  # adding 0 drops the sign of -0
        if values not in self._names:
            self._names[values] = name = f"tint-{len(self._names) + 1}"
            tint = SubElement(self._definitions, "filter", {"color-interpolation-filters": "sRGB"}, id=name)
            SubElement(tint, "feColorMatrix", values=values)
        return f"url(#{self._names[values]})"
