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
# Texels along the artwork's long side. Canvas then has 340 threads, as a medium linen has in 30 cm.
_TEXELS = {"smooth": 1100, "canvas": 2720, "paper": 2300}
_SCAN_TEXELS = 2048  # a scan is mirrored, so that it repeats with no seam


def tooth(paint: Paint, view: View, device: torch.device) -> Tensor:
    """`[H, W]`: the support's height, of deviation about 1. It fades where it would be finer than a pixel."""
    texels = _TEXELS[paint.support] if paint.paper is None else _SCAN_TEXELS
    if paint.support == "smooth" and paint.paper is None:
        return tiled(_speckle(device), texels, view) / max(1, texels / view.scale)
    return tiled(_tile(paint.paper or paint.support, round(texels / view.scale, 1), device), texels, view)


@functools.lru_cache(maxsize=4)
@job
def _speckle(device: torch.device) -> Tensor:
    return torch.from_numpy(noise((256, 256), 0.25, (0.3,), seed=2)[0]).to(device)


@functools.lru_cache(maxsize=32)
@job
def _tile(kind: Scan | str, texels_per_pixel: float, device: torch.device) -> Tensor:
    """Low-passed for pixels of this size, so that the weave makes no moiré."""
    spectrum = _spectrum(kind)
    frequency = np.hypot(np.fft.fftfreq(len(spectrum))[:, None], np.fft.rfftfreq(len(spectrum)))
    passed = np.fft.irfft2(spectrum * np.exp(-((frequency * texels_per_pixel / 0.42) ** 4)))
    return torch.from_numpy(passed).float().to(device)


@functools.lru_cache(maxsize=4)
def _spectrum(kind: Scan | str) -> np.ndarray:
    if isinstance(kind, Scan):
        grey = np.frombuffer(kind.pixels, np.uint8).reshape(kind.side, kind.side)
        height = np.pad(grey, (0, kind.side), "symmetric").astype(float)
    else:
        height = _linen() if kind == "canvas" else _cold_pressed()
    return np.fft.rfft2((height - height.mean()) / (height.std() + 1e-6))


def _linen() -> np.ndarray:
    """A plain weave, whose threads wander a little, and thicken here and there."""

    def threads(seed: int) -> tuple[np.ndarray, np.ndarray]:
        wander = noise((_SIDE, _SIDE), 1.5, (0.03,), seed, stretch=2)[0]
        slubs = noise((_SIDE, _SIDE), 0.2, (0.1,), seed + 1, stretch=7)[0]
        return np.pi * (np.arange(_SIDE) * _THREADS / _SIDE + 0.13 * wander), 1 + 0.22 * slubs

    (x, warp), (y, weft) = threads(3), (each.T for each in threads(5))
    over = np.sin(x) * np.sin(y)
    crossing = np.maximum(abs(np.sin(x)) * warp * (1 + 0.5 * over), abs(np.sin(y)) * weft * (1 - 0.5 * over))
    return crossing + 0.05 * noise((_SIDE, _SIDE), 0.3, (0.25,), seed=7)[0]


def _cold_pressed() -> np.ndarray:
    """Rounded hills that the felt leaves, and fibres."""
    hills, fibres = noise((_SIDE, _SIDE), 0.1, (0.085,), seed=8)[0], noise((_SIDE, _SIDE), 0.4, (0.3,), seed=9)[0]
    return np.tanh(0.7 * hills) + 0.2 * fibres
