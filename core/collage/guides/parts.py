"""The parts that a head is built of, and the shapes that they are found and drawn with."""

from typing import NamedTuple

import torch
from scipy import ndimage
from torch import Tensor

from ...imaging.pictures import blur
from .layers import FEATURE, Role

SCLERA = (0.92, 0.89, 0.84)


class Part(NamedTuple):
    colour: Tensor
    alpha: Tensor
    role: Role


def pieces(most: int, outline: float = 1.0) -> Role:
    return FEATURE._replace(to_fill=most, outline=outline)


def ellipse(places: Tensor, down: float, wide: float, tall: float) -> Tensor:
    return (5.5 - 5 * torch.hypot(places.real / wide, (places.imag - down) / tall)).clamp(0, 1)


def dark_spots(tone: Tensor, reach: float) -> Tensor:
    """A closing fills what is small and dark, and leaves the edge of a broad shadow alone."""
    fine = blur(tone, reach / 8)
    closed = torch.from_numpy(ndimage.grey_closing(fine[0, 0].numpy(), round(2 * reach) + 1))
    return (closed - fine) / (closed + 0.1)
