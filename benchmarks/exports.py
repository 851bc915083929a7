"""Plots, as vpype reads them and resvg draws them, and how well a PSD's layers add up."""

import io
import statistics
import tempfile
from functools import partial
from pathlib import Path

import resvg_py
import vpype
from measuring import at_most, photographs, row, timed
from PIL import Image
from psd_tools import PSDImage
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import from_image, luma, opaque, resize
from comfyui_atelier.core.runtime.settings import hex_colour

_PHOTOGRAPHS = 6
_PAPER, _MARGIN, _DPI = (297, 420), 15, 254  # mm; A3, at ten pixels a millimetre
_PENS = (0.3, 0.8)
_TONES = (32, 32)


def _as_drawn(plot: Path, artwork: core.Artwork) -> Tensor:
    """The square of an upright A3 page that holds the picture."""
    page = resvg_py.svg_to_bytes(svg_path=str(plot), dpi=_DPI, background=hex_colour(artwork.background))
    side, top = _PAPER[0] - 2 * _MARGIN, (_PAPER[1] - _PAPER[0]) / 2 + _MARGIN
    box = 10 * _MARGIN, round(10 * top), 10 * (_MARGIN + side), round(10 * (top + side))
    return opaque(from_image(Image.open(io.BytesIO(bytes(page))).crop(box)))


def plotter(data: Path, _: float) -> None:
    artworks = [core.paint(photo, core.load_artist("ink")) for photo in photographs(data)[:_PHOTOGRAPHS]]
    for pen in _PENS:
        routes, tones, times = [], [], []
        settings = core.ExportSettings(print_size="A3", margin=_MARGIN, pen=pen)
        for artwork in artworks:
            with tempfile.TemporaryDirectory() as folder:
                plot = Path(folder, "plot.svg")
                times.append(timed(partial(core.export_artwork, artwork, plot, settings, format="plotter"))[0])
                document = vpype.read_multilayer_svg(str(plot), vpype.convert_length("0.1mm"))
                routes.append(document.pen_up_length() / document.length())
                pictures = _as_drawn(plot, artwork), core.render_artwork(artwork, 2048)
            drawn, painted = (luma(resize(each, _TONES)) for each in pictures)
            tones.append(255 * float((drawn - painted).abs().mean()))
        at_most(f"ink on A3 with a {pen} mm pen: pen-up over pen-down length, at worst", max(routes), 0.5, "")
        row(
            "its tones against the painting's, at 32², mean and worst",
            f"{statistics.mean(tones):.1f}, {max(tones):.1f} of 255",
        )
        row("time to export it", f"{statistics.median(times):.1f} s")


def psd(data: Path, _: float) -> None:
    photo = photographs(data)[0]
    for name in ("oil", "watercolour", "ink"):
        artwork = core.paint(photo, core.load_artist(name))
        with tempfile.TemporaryDirectory() as folder:
            (file,) = core.export_artwork(artwork, Path(folder, "layers.psd")).files
            stacked = from_image(PSDImage.open(file).composite(force=True, apply_icc=False).convert("RGB"))
        error = 255 * (stacked - core.render_artwork(artwork)).abs()
        row(
            f"{name}: a PSD's layers against the picture, mean and worst",
            f"{error.mean():.2f}, {error.max():.1f} of 255",
        )
