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


def tiled(tile: Tensor, texels: float, view: View) -> Tensor:
    """`[H, W]`: a tile repeated over a view, with so many texels along the artwork's long side."""
    return tiled_copies(tile[None], texels, view, tile.new_zeros(1))[0, 0]


def tiled_copies(tiles: Tensor, texels: float, view: View, shifts: Tensor) -> Tensor:
    """`[S, C, H, W]`: the same of `C` tiles, for each of `S` shifts in texels."""

    def neighbours(centres: Tensor, side: int) -> tuple[Tensor, Tensor, Tensor]:
        position = centres * (texels / view.scale) + shifts[:, None]
        low = position.floor()
        return low.long() % side, (low.long() + 1) % side, position - low

    (*rows, down), (*columns, across) = map(neighbours, view.centres(tiles.device), tiles.shape[1:])
    near, far = (tiles.index_select(1, each.flatten()).unflatten(1, each.shape) for each in rows)
    bands = torch.lerp(near, far, down[..., None])
    near, far = (_columns(bands, each) for each in columns)
    return torch.lerp(near, far, across[:, None]).transpose(0, 1)


def _columns(bands: Tensor, indices: Tensor) -> Tensor:
    """`[C, S, H, W]`, by indices `[S, W]`. On a CPU, selecting a matrix's columns is several times faster."""
    if len(indices) == 1:
        return bands.flatten(0, 2).index_select(1, indices[0]).unflatten(0, bands.shape[:3])
    return bands.gather(3, indices[:, None].expand(*bands.shape[:3], -1))
