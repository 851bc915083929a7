"""SVG for a pen plotter or a laser cutter: a page in mm, a layer for each pen, and nothing but unfilled lines."""

import math
from dataclasses import dataclass, replace
from functools import partial
from xml.etree.ElementTree import SubElement

import numpy as np
from PIL import Image, ImageDraw

from ..artwork import Artwork, Stroke, StrokeLayer
from ..files.picture_formats import PNG
from ..render.artworks import render_artwork
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.settings import hex_colour
from ..runtime.studio import Studio
from . import markup
from .inks import Inks
from .paper import INCH, Millimetres, paper_size
from .pen_lines import Box, count_lanes, pen_lines
from .request import Product, Request
from .route import lengths, short_route

DEFAULT_PAPER = "A4"
# A desktop plotter at a careful pace, for the estimate of time.
_DOWN_SPEED, _UP_SPEED, _LIFT_SECONDS = 40, 100, 0.3  # mm a second; raising and lowering the pen once
# How short a stroke that is thinner than the pen may become, as a share. Many short dashes keep the most detail, but
# make the pen travel far for little ink. Fewer and longer ones are tried until the travel is a small enough share.
_SHORTEST, _MOST_TRAVEL = (0.25, 0.6, 0.95), 0.45
_SAMPLED_STROKES, _SAMPLE_SIDE = 100, 1024  # few enough that they hardly overlap; px
_PREVIEW_SIDE, _OVERSAMPLING = 2000, 3


@dataclass(frozen=True)
class Plot:
    inks: Inks
    paper: Millimetres
    scale: float  # mm in one unit of the artwork's coordinates
    corner: np.ndarray  # where the artwork's top left corner lies, as x and y in mm
    box: Box  # what may be drawn on, in the artwork's coordinates


def check(request: Request) -> Plot:
    artwork, settings = request.artwork, request.settings
    if any(isinstance(layer, StrokeLayer) and layer.medium.compositor == "glaze" for layer in artwork.layers):
        raise AtelierError("Transparent washes can't be plotted, because a pen draws only lines: paint it with ink.")
    inks, extent = Inks(artwork, "plotted"), np.array(artwork.extent)
    paper = paper_size(settings.print_size or DEFAULT_PAPER, extent[0] / extent[1])
    room = np.array(paper[::-1]) - 2 * settings.margin - settings.pen  # the pen's own width stays inside too
    if room.min() < settings.pen:
        raise AtelierError(f"A margin of {settings.margin:g} mm leaves no room on this paper for the pen to draw.")
    scale = float(max(room / extent) if settings.fit == "crop" else min(room / extent))
    lines = sum(count_lanes(layer, settings.pen / scale) for layer in inks.layers)
    limits.at_most(lines, limits.PLOT_LINES, "lines for so fine a pen on so large a page")
    left, top = ((extent - room / scale) / 2).clip(min=0)
    return Plot(inks, paper, scale, (paper[::-1] - extent * scale) / 2, (left, top, extent[0] - left, extent[1] - top))


def make(request: Request) -> Product:
    plot, pen, studio = check(request), request.settings.pen, request.studio
    plot.inks.layers = [_dried(layer, request.artwork, studio.part(0, 0)) for layer in plot.inks.layers]
    for number, shortest in enumerate(_SHORTEST):
        studio.report(number / len(_SHORTEST))
        by_ink = pen_lines(plot.inks, pen / plot.scale, shortest, request.artwork.extent, plot.box)
        studio.check()
        routes = [short_route([line * plot.scale + plot.corner for line in lines]) for lines in by_ink]
        down, up = np.sum([lengths(route) for route in routes], 0).tolist()
        if up <= _MOST_TRAVEL * down:
            break
    pens = {hex_colour(colour): route for colour, route in zip(plot.inks.colours, routes, strict=True) if route}
    if not pens:
        raise AtelierError(f"Nothing is left to plot: the strokes are far finer than a pen of {pen:g} mm.")

    lifts = sum(map(len, routes))
    minutes = (down / _DOWN_SPEED + up / _UP_SPEED + lifts * _LIFT_SECONDS) / 60
    figures = {"pens": len(pens), "lines": lifts, "pen_down_m": down / 1000, "pen_up_m": up / 1000, "minutes": minutes}
    note = (
        f"The plot has {lifts:,} lines for {len(pens)} pen{'s' * (len(pens) > 1)}: {down / 1000:,.1f} m drawn and "
        f"{up / 1000:,.1f} m travelled, in about {max(round(minutes), 1):,} min.{plot.inks.paper_note()}"
    )
    image = _preview(pens, plot, pen)
    preview = partial(PNG.write, image, dpi=max(image.size) / max(plot.paper) * INCH)
    rounded = {name: round(figure, 3) for name, figure in figures.items()}
    return Product(_svg(pens, plot.paper, pen), [(".preview.png", preview)], note, rounded)


def _dried(layer: StrokeLayer, artwork: Artwork, studio: Studio) -> StrokeLayer:
    """A dry or frayed brush leaves less ink than its outline holds. Its strokes are made as much more transparent."""
    if layer.medium.texture == "none" or not len(layer):
        return layer
    some = layer.strokes[:: math.ceil(len(layer) / _SAMPLED_STROKES)]
    samples = (StrokeLayer(some, (len(some),), medium) for medium in (layer.medium, layer.medium.but(texture="none")))
    textured, plain = (
        render_artwork(replace(artwork, layers=(sample,)), _SAMPLE_SIDE, background=False, studio=studio)[:, 3].sum()
        for sample in samples
    )
    strokes = layer.strokes.clone()
    strokes[:, Stroke.OPACITY] *= min(float(textured / (plain + 1e-6)), 1)
    return replace(layer, strokes=strokes)


def _svg(pens: dict[str, list[np.ndarray]], paper: Millimetres, pen: float) -> bytes:
    height, width = (f"{side:g}" for side in paper)
    root = markup.document(f"{width}mm", f"{height}mm", f"0 0 {width} {height}")
    style = {"fill": "none", "stroke-width": f"{pen:g}", "stroke-linecap": "round", "stroke-linejoin": "round"}
    for number, (colour, route) in enumerate(pens.items(), 1):
        # Plotting programs take a layer's number from the start of its label.
        layer = markup.layer(root, f"pen-{number}", f"{number} pen {colour}")
        layer.attrib |= style | {"stroke": colour}
        for line in route:
            SubElement(layer, "path", d="M" + "L".join(f"{x:.2f} {y:.2f}" for x, y in line.tolist()))
    return markup.to_bytes(root)


def _preview(pens: dict[str, list[np.ndarray]], plot: Plot, pen: float) -> Image.Image:
    # Pillow draws lines a whole number of pixels wide, and only an odd number evenly about their middle.
    width = 2 * round(pen * _PREVIEW_SIDE * _OVERSAMPLING / max(plot.paper) / 2 - 0.5) + 1
    scale = min(width / pen, 2 * _PREVIEW_SIDE * _OVERSAMPLING / max(plot.paper))
    image = Image.new("RGB", [round(side * scale) for side in plot.paper[::-1]], hex_colour(plot.inks.paper))
    draw = ImageDraw.Draw(image)
    for colour, route in pens.items():
        for line in route:
            points = (line * scale).round()
            draw.line(points.ravel().tolist(), colour, width, "curve")
            for end in points[[0, -1]].tolist():
                draw.circle(end, width // 2, colour)
    return image.reduce(_OVERSAMPLING)
