"""Dirdist: how differently two pictures run, whatever their colours and contrast."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..imaging.pictures import blur, size_of

SMOOTHING = 0.01  # the Gaussian's σ, as a share of the long side
_FLAT = 1e-10  # a field weaker than this is rounding error: a step of 1e-5 between pixels


def direction_field(picture: Tensor, sigma: float | None = None) -> Tensor:
    return smoothed(directions(picture), sigma)


def smoothed(rho: Tensor, sigma: float | None = None) -> Tensor:
    return blur(rho, SMOOTHING * max(size_of(rho)) if sigma is None else sigma)


def directions(picture: Tensor) -> Tensor:
    """The paper's ρ, `[B, 3, H, W]`: the entries xx, yy and √2 xy of a symmetric matrix.

    With that √2, a plain dot product over channels is the Frobenius product.
    """
    padded = F.pad(picture, (0, 1, 0, 1), mode="replicate") if 1 in size_of(picture) else picture
    # Differences across each 2×2 block are centred on the same point, so no direction is favoured.
    falling, rising = padded[..., 1:, 1:] - padded[..., :-1, :-1], padded[..., :-1, 1:] - padded[..., 1:, :-1]
    dx, dy = falling + rising, falling - rising
    rho = torch.stack([(dy * dy).sum(1), (dx * dx).sum(1), (dx * dy).sum(1) * -math.sqrt(2)], 1) / 4
    return F.pad(rho, (0, picture.shape[3] - rho.shape[3], 0, picture.shape[2] - rho.shape[2]), mode="replicate")


def field_distance(first: Tensor, second: Tensor, dims: tuple[int, ...] = (1, 2, 3)) -> Tensor:
    """sqrt(1 - cosine) over `dims`: 0 between two flat fields, and 1 between a flat one and any other."""
    (a, a_flat), (b, b_flat) = _unit(first, dims), _unit(second, dims)
    # Half the squared distance between unit vectors is 1 - cosine, without the cancellation.
    squared = torch.where(a_flat ^ b_flat, 1, (a - b).square().sum(dims, keepdim=True) / 2)
    return ((squared + 1e-12).sqrt() - 1e-6).clamp(0, 1)


def _unit(field: Tensor, dims: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    count = math.prod(field.shape[dim] for dim in dims)
    power = field.square().mean(dims, keepdim=True)
    flat = power < _FLAT**2
    return field * torch.where(flat, 0, (power.clamp(min=_FLAT**2) * count).rsqrt()), flat


def distance_to(field: Tensor, picture: Tensor, sigma: float | None = None, together: bool = False) -> Tensor:
    """`[B]`: Dirdist from pictures to a field that was computed once. Or `[1]`, for all of them `together`."""
    return field_distance(direction_field(picture, sigma), field, (0, 1, 2, 3) if together else (1, 2, 3)).flatten()


def log_dirdist(field: Tensor, picture: Tensor, sigma: float | None = None, together: bool = False) -> Tensor:
    """Dirdist as a term of a loss. The floor stops a picture that is already exact from taking the gradient."""
    return (distance_to(field, picture, sigma, together) + 0.01).log()


class Orientation(NamedTuple):
    doubled: Tensor  # [B, 2, H, W]: cos 2θ and sin 2θ, times the field's coherence
    strength: Tensor  # [B, 1, H, W]


def orientation(field: Tensor, floor: float = _FLAT) -> Orientation:
    """Which way a field runs. Where it is weaker than `floor`, its direction fades out."""
    xx, yy, xy = field.split(1, 1)
    return Orientation(torch.cat([xx - yy, math.sqrt(2) * xy], 1) / (xx + yy + floor), xx + yy)
