"""The tooth of what is painted on: canvas, paper, or the user's scan of either."""

import functools

import numpy as np
import torch
from torch import Tensor

from ..artwork import Paint, Scan
from ..runtime.jobs import job
from .noise import noise, tiled
from .view import View

_SIDE = 512  # texels, before a built-in tooth repeats
_THREADS = 64  # across one tile of canvas
# Texels along the artwork's long side. Canvas then has 450 threads, as a medium linen has in 35 cm.
_TEXELS = {"smooth": 1100, "canvas": 3600, "paper": 3000}
_SHARPEST, _WEAVE_FADES = 0.42, 0.21  # cycles a pixel; a regular weave looks like a screen long before it aliases
_MOST_TEXELS = 2048  # across a tile that is enlarged for a print


def tooth(paint: Paint, view: View, device: torch.device) -> Tensor:
    """`[H, W]`: the support's height, of deviation about 1. It fades where it would be finer than a pixel."""
    texels = _TEXELS[paint.support] if paint.paper is None else paint.paper.side
    if paint.support == "smooth" and paint.paper is None:
        return tiled(_speckle(device), texels, view) / max(1, texels / view.scale)
    tile, times = _tile(paint.paper or paint.support, round(texels / view.scale, 1), device)
    return tiled(tile, texels * times, view)


@functools.lru_cache(maxsize=4)
@job
def _speckle(device: torch.device) -> Tensor:
    return torch.from_numpy(noise((256, 256), 0.25, (0.3,), seed=2)[0]).to(device)


@functools.lru_cache(maxsize=16)
@job
def _tile(kind: Scan | str, texels_per_pixel: float, device: torch.device) -> tuple[Tensor, int]:
    """The tooth for pixels of this size, and how many times it has been enlarged.

    For large pixels it is low-passed, so that the weave makes no moiré. For small ones it is smoothly enlarged, since
    the light would show the facets of a linear interpolation.
    """
    spectrum, side = _spectrum(kind), len(_spectrum(kind))
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    cycles = frequency * texels_per_pixel  # in one pixel
    spectrum = spectrum * np.exp(-((cycles / _WEAVE_FADES) ** 2 if kind == "canvas" else (cycles / _SHARPEST) ** 4))
    times = min(max(round(1 / (texels_per_pixel + 0.01)), 1), max(_MOST_TEXELS // side, 1))
    spectrum = np.insert(spectrum, [side // 2] * (side * (times - 1)), 0, axis=0) * times**2
    return torch.from_numpy(np.fft.irfft2(spectrum, (side * times,) * 2)).float().to(device), times


@functools.lru_cache(maxsize=4)
def _spectrum(kind: Scan | str) -> np.ndarray:
    if isinstance(kind, Scan):
        height = np.frombuffer(kind.pixels, np.uint8).reshape(kind.side, kind.side).astype(float)
    else:
        height = _linen() if kind == "canvas" else _cold_pressed()
    return np.fft.rfft2((height - height.mean()) / (height.std() + 1e-6))


def _linen() -> np.ndarray:
    """A plain weave, whose threads wander a little, and thicken here and there."""

    def threads(seed: int) -> tuple[np.ndarray, np.ndarray]:
        wander = noise((_SIDE, _SIDE), 1.5, (0.03,), seed, stretch=2)[0]
        slubs = noise((_SIDE, _SIDE), 0.2, (0.1,), seed + 1, stretch=7)[0]
        return np.pi * (np.arange(_SIDE) * _THREADS / _SIDE + 0.17 * wander), 1 + 0.3 * slubs

    (x, warp), (y, weft) = threads(3), (each.T for each in threads(5))
    over = 0.12 * np.sin(x) * np.sin(y)  # which of the two threads is on top
    crossing = 0.6 * (np.sin(x) ** 2 * warp * (1 + over) + np.sin(y) ** 2 * weft * (1 - over))
    primer = noise((_SIDE, _SIDE), 3, (0.015,), seed=6)[0]  # fills the weave in places
    return (crossing - crossing.mean()) * (1 + 0.3 * primer) + 0.08 * noise((_SIDE, _SIDE), 0.5, (0.22,), seed=7)[0]


def _cold_pressed() -> np.ndarray:
    """Rounded hills that the felt leaves, and fibres."""
    hills, fibres = noise((_SIDE, _SIDE), 0.1, (0.085,), seed=8)[0], noise((_SIDE, _SIDE), 0.4, (0.3,), seed=9)[0]
    return np.tanh(0.7 * hills) + 0.2 * fibres
