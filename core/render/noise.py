"""Periodic noise, and reading a periodic tile that is fixed to the artwork."""

import numpy as np
import torch
from torch import Tensor

from .view import View


def noise(
    shape: tuple[int, int], slope: float, cutoffs: tuple[float, ...], seed: int, stretch: float = 1.0
) -> np.ndarray:
    """Noise whose spectrum falls as frequency to the power -`slope`, low-passed at each cutoff.

    The first has a standard deviation of 1. Features are `stretch` times as long down the rows as across them.
    """
    # RandomState's stream is frozen across NumPy versions, so saved artworks keep their look.
    spectrum = np.fft.rfft2(np.random.RandomState(seed).standard_normal(shape))
    frequency = np.hypot(stretch * np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    spectrum *= (frequency + 0.012) ** -slope * (frequency > 0)
    levels = np.stack([np.fft.irfft2(spectrum * np.exp(-((frequency / c) ** 2)), shape) for c in cutoffs])
    return (levels / levels[0].std()).astype(np.float32)


def tiled(tile: Tensor, texels: float, view: View, shift: Tensor | float = 0.0) -> Tensor:
    """`[..., H, W]`: a tile repeated over a view, with so many texels along the artwork's long side."""
    for axis, centres in zip((-2, -1), view.centres(tile.device), strict=True):
        position = centres * (texels / view.scale) + shift
        low = position.floor()
        near, far = (_select(tile, axis, (low.long() + i) % tile.shape[axis]) for i in (0, 1))
        tile = torch.lerp(near, far, (position - low).unsqueeze(-3 - axis))
    return tile


def _select(tile: Tensor, axis: int, indices: Tensor) -> Tensor:
    """On a CPU, `index_select` is the faster for rows, and `gather` for columns, each by several times."""
    return tile.index_select(axis, indices) if axis == -2 else tile.gather(axis, indices.expand(*tile.shape[:-1], -1))
