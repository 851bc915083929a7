"""Torn and cut scraps: of any photograph, and the built-in ones."""

import colorsys
import functools

import numpy as np
import torch
from PIL import Image, ImageDraw

from ...artwork import Artwork, Cutout, Medium, Stroke, StrokeLayer
from ...imaging.samples import sample
from ...render.artworks import render_image
from ...runtime.studio import Studio
from .cutouts import trimmed

_OUTLINE_POINTS = 720
_MOST_SIDE = 1024  # px
_FIBRE = (246, 242, 232)  # the white core that shows along a tear
_GOUACHE = Medium(texture="bristle", streaks=0.1, dryness=0.6, relief=0.12, grain=0.25, blunt=1.6)
_PHOTOGRAPHS = {"cat": 5, "coffee": 5, "rocket": 3, "galaxies": 2, "grass": 2, "gravel": 2, "brick": 2}


def scrap(photograph: Image.Image, torn: bool, rng: np.random.Generator) -> Image.Image:
    """A piece from anywhere in a photograph, with a torn edge or a scissor-cut one."""
    side = max(round(min(photograph.size) * rng.uniform(0.45, 0.8)), 1)
    left, top = (int(rng.integers(extent - side + 1)) for extent in photograph.size)
    piece = photograph.crop((left, top, left + side, top + side)).convert("RGB")
    return _shaped(piece.resize((min(max(side, 64), _MOST_SIDE),) * 2, Image.Resampling.LANCZOS), torn, rng)


def _shaped(square: Image.Image, torn: bool, rng: np.random.Generator) -> Image.Image:
    count = int(rng.integers(3, 8))
    angles = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * (2 * np.pi / count)
    corners = np.exp(1j * angles) * rng.uniform(0.7, 0.92, count)
    along = np.linspace(0, count, _OUTLINE_POINTS, endpoint=False)
    outline = np.interp(along, np.arange(count), corners, period=count)
    outline = outline * (1 + _wander(rng, 2.2) * 0.05) / 1.05
    outline = (outline.real + 1j * outline.imag * rng.uniform(0.35, 1)) * np.exp(1j * rng.uniform(0, np.pi))
    if torn:
        outward = outline / abs(outline)
        outline = outline + outward * _wander(rng, 0.9) * 0.012
        face = outline - outward * np.clip(_wander(rng, 1.2) * 0.02, 0, 0.05)
        square = Image.composite(square, Image.new("RGB", square.size, _FIBRE), _filled(face, square.width))
    square.putalpha(_filled(outline, square.width))
    return trimmed(square) or square


def _wander(rng: np.random.Generator, slope: float) -> np.ndarray:
    """A closed random curve of unit deviation. A steeper slope makes it smoother."""
    spectrum = np.fft.rfft(rng.standard_normal(_OUTLINE_POINTS))
    curve = np.fft.irfft(spectrum * np.append(0, np.arange(3.0, len(spectrum) + 2) ** -slope))
    return curve / curve.std()


def _filled(outline: np.ndarray, side: int) -> Image.Image:
    mask = Image.new("L", (3 * side, 3 * side))
    points = (outline + 1 + 1j) * (1.5 * side)
    ImageDraw.Draw(mask).polygon(list(zip(points.real, points.imag, strict=True)), 255)
    return mask.reduce(3)


def _painted_paper(colour: tuple[float, ...], rng: np.random.Generator) -> Image.Image:
    count, (hue, saturation, value) = 30, colour
    strokes = np.zeros((count, Stroke.COLUMNS), np.float32)
    strokes[:, [Stroke.X, Stroke.Y, Stroke.SEED]] = rng.random((count, 3))
    strokes[:, Stroke.ANGLE] = rng.uniform(0, np.pi) + rng.normal(0, 0.15, count)
    strokes[:, [Stroke.LENGTH, Stroke.WIDTH, Stroke.OPACITY]] = 0.45, 0.09, 0.7
    shades = np.clip(rng.normal((0, saturation, value), (0.015, 0.07, 0.07), (count, 3)), (-1, 0, 0), 1)
    strokes[:, Stroke.COLOUR] = [colorsys.hsv_to_rgb((hue + h * saturation) % 1, s, v) for h, s, v in shades]
    layer = StrokeLayer(torch.from_numpy(strokes), (count,), _GOUACHE)
    return render_image(
        Artwork((448, 448), colorsys.hsv_to_rgb(hue, saturation, value), (layer,)), studio=Studio("cpu")
    )


@functools.cache
def built_in() -> tuple[Cutout, ...]:
    """Painted papers, and pieces of freely licensed photographs."""
    rng = np.random.default_rng(7)
    hues = (0.0, 0.04, 0.08, 0.13, 0.24, 0.38, 0.52, 0.6, 0.93)
    tones = ((0.8, 0.88), (0.35, 0.95), (0.7, 0.45))
    # At full strength, greens are a neon that no pigment has.
    colours = [(hue, *(part * (0.75 if 0.2 < hue < 0.55 else 1) for part in tone)) for hue in hues for tone in tones]
    colours += [(0.11, 0.06, value) for value in (0.97, 0.97, 0.93, 0.75, 0.5, 0.25, 0.12, 0.1)]
    papers = [
        Cutout(f"paper-{number}", _shaped(_painted_paper(colour, rng), number % 2 == 0, rng))
        for number, colour in enumerate(colours, 1)
    ]
    pieces = [
        Cutout(f"{name}-{number + 1}", scrap(sample(name), True, rng))
        for name, count in _PHOTOGRAPHS.items()
        for number in range(count)
    ]
    return (*papers, *pieces)
