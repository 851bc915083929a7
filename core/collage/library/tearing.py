"""Outlines of torn and scissor-cut paper, and paper cut to them.

An outline is a closed curve of complex points, with the paper's width and height each running from -1 to 1.
"""

import numpy as np
from PIL import Image, ImageDraw

_POINTS = 900
_AROUND = np.linspace(0, 2 * np.pi, _POINTS, endpoint=False)
_FIBRE = (248, 244, 234)  # the white core that shows along a tear
_RAGGED, _CORE = 0.011, 0.017  # a tear's roughness and its core's width, in half sides
_MARGIN = 0.95  # leaves room for the roughness


def polygon(corners: int, rng: np.random.Generator) -> np.ndarray:
    angles = (np.arange(corners) + 0.5 * (corners % 2 == 0) + rng.uniform(-0.22, 0.22, corners)) * (2 * np.pi / corners)
    points = np.exp(1j * angles) * rng.uniform(0.8, 1, corners)
    sides = np.interp(np.linspace(0, corners, _POINTS, endpoint=False), np.arange(corners), points, period=corners)
    return _spanning(sides * (1 + 0.03 * _wander(rng, 2.2)))


def oval(rng: np.random.Generator, squareness: float = 0.0) -> np.ndarray:
    """From an ellipse at 0 towards a rectangle at 1."""
    power = 2 / (1 - squareness)
    radius = (abs(np.cos(_AROUND)) ** power + abs(np.sin(_AROUND)) ** power) ** (-1 / power)
    return _spanning(radius * np.exp(1j * _AROUND) * (1 + 0.02 * _wander(rng, 2.2)))


def leaf(rng: np.random.Generator) -> np.ndarray:
    """Pointed at both ends, fuller at one, and a little bent."""
    x = np.cos(_AROUND)
    width = np.sign(np.sin(_AROUND)) * (1 - x**2) ** rng.uniform(0.6, 0.9) * (1 + rng.uniform(0.1, 0.5) * x)
    return _spanning(x + 1j * (width + rng.uniform(-0.8, 0.8) * x**2))


def through(corners: np.ndarray) -> np.ndarray:
    """Straight from corner to corner, clockwise. The last corner is the first again."""
    corners = corners if (corners[:-1].conj() * corners[1:]).imag.sum() > 0 else corners[::-1]
    along = np.append(0, abs(np.diff(corners)).cumsum())
    return np.interp(np.linspace(0, along[-1], _POINTS, endpoint=False), along, corners)


def _spanning(outline: np.ndarray) -> np.ndarray:
    x, y = (2 * (part - part.min()) / np.ptp(part) - 1 for part in (outline.real, outline.imag))
    return _MARGIN * (x + 1j * y)


def _wander(rng: np.random.Generator, slope: float) -> np.ndarray:
    """A closed random curve of unit deviation. A steeper slope makes it smoother."""
    spectrum = np.fft.rfft(rng.standard_normal(_POINTS))
    curve = np.fft.irfft(spectrum * np.append(0, np.arange(3.0, len(spectrum) + 2) ** -slope))
    return curve / curve.std()


def cut_to(
    paper: Image.Image, outline: np.ndarray, torn: bool, rng: np.random.Generator, roughness: float = 1.0
) -> Image.Image:
    """The paper as RGBA, with nothing outside the outline."""
    edge = ((outline.real + 1) * paper.width + 1j * (outline.imag + 1) * paper.height) / 2
    piece = paper.convert("RGB")
    if torn:
        along = np.roll(edge, -12) - np.roll(edge, 12)
        outward = -1j * along / (abs(along) + 1e-9) * roughness * np.sqrt(paper.width * paper.height) / 2
        edge = edge + outward * _RAGGED * _wander(rng, 0.9)
        # The core shows only where the tear ran under the face, and has a rough edge of its own there.
        core = np.clip(_wander(rng, 2.0) + 0.35 * _wander(rng, 0.6), -0.5, 2.5)
        face = _filled(edge - outward * _CORE * core, paper.size)
        piece = Image.composite(piece, Image.new("RGB", paper.size, _FIBRE), face)
    piece.putalpha(_filled(edge, paper.size))
    return piece


def _filled(edge: np.ndarray, size: tuple[int, int]) -> Image.Image:
    mask = Image.new("L", (3 * size[0], 3 * size[1]))
    ImageDraw.Draw(mask).polygon(list(zip(3 * edge.real, 3 * edge.imag, strict=True)), 255)
    return mask.reduce(3)
