"""Procedural textures: periodic noise tables, looked up in stroke coordinates."""

import functools

import numpy as np
import torch
from torch import Tensor

from ..runtime.jobs import job

ALONG, ACROSS = 128, 512  # texels; powers of two, so that wrapping is a bit mask
LEVELS = 12  # each smoother than the last by √2, for strokes too thin to show the finest bristles

# Texels that a stroke spans from its centre to its end, and to its side.
SPAN = {"bristle": (20.0, 110.0), "wash": (40.0, 40.0)}


def noise(shape: tuple[int, int], slope: float, cutoffs: tuple[float, ...], seed: int) -> np.ndarray:
    """Periodic noise whose spectrum falls as frequency to the power -`slope`, low-passed at each cutoff."""
    # RandomState's stream is frozen across NumPy versions, so saved artworks keep their look.
    spectrum = np.fft.rfft2(np.random.RandomState(seed).standard_normal(shape))
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    spectrum *= (frequency + 0.012) ** -slope * (frequency > 0)
    levels = np.stack([np.fft.irfft2(spectrum * np.exp(-((frequency / c) ** 2)), shape) for c in cutoffs])
    return (levels / levels[0].std()).astype(np.float32)


@functools.lru_cache(maxsize=8)
@job
def table(texture: str, device: torch.device) -> Tensor:
    """`[LEVELS * ALONG * ACROSS]`, with a standard deviation of ½ at the finest level."""
    cutoffs = tuple(0.3 * 2 ** (-level / 2) for level in range(LEVELS))
    slope = {"bristle": 1.15, "wash": 1.7}[texture]
    return torch.from_numpy(noise((ALONG, ACROSS), slope, cutoffs, seed=1) / 2).flatten().to(device)
