"""The paper's brush engine: a direction field, sampled starts, and strokes traced through the field."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..imaging.pictures import blur, per_channel
from ..imaging.sampling import read
from ..objectives.dirdist import direction_field, orientation

TRACE_STEPS = 3  # each way from the start
_START_GRADIENT = 0.3


def natural_directions(subject: Tensor) -> Tensor:
    """The classic technique's field, as cos 2θ and sin 2θ: along edges, and calm where there are none."""
    fine = direction_field(subject, sigma=1.5)
    near, far = orientation(fine, 3e-4).doubled, orientation(blur(fine, 8.0), 3e-5).doubled
    return near + 0.4 * far + per_channel((0.02, -0.03), subject)


def projection(doubled: Tensor) -> Tensor:
    """`[..., 2, 2]`: the symmetric matrix [[a, b], [b, -a]] with its spectrum shifted to 0 and 1."""
    a, b = F.normalize(doubled, dim=-1, eps=1e-3).unbind(-1)
    return torch.stack([1 + a, b, b, 1 - a], -1).unflatten(-1, (2, 2)) / 2


def start_credit(log_probability: Tensor) -> Tensor:
    """A factor on opacity that is 1 going forward, and takes a stroke's gradient back to its start.

    The paper passes π itself straight through, which collapses π. Its log, centred, trains.
    """
    centred = log_probability - log_probability.mean(1, keepdim=True)
    return 1 + _START_GRADIENT * (centred - centred.detach())


def trace(
    doubled: Tensor,  # [B, 2, H, W]
    starts: Tensor,  # [B, N, 2]
    reach: Tensor,  # [B, N], how far to go each way
    extent: tuple[float, float],
    generator: torch.Generator,
) -> Tensor:
    """Follow the field both ways from each start: `[B, N, 2 * TRACE_STEPS + 1, 2]`."""

    def turn(heading: Tensor, at: Tensor, inertia: float) -> Tensor:
        # Only the value read has a gradient, not the place, as with the paper's one-hot lookup.
        projected = (projection(read(doubled, at.detach(), extent)) * heading[..., None, :]).sum(-1)
        return F.normalize(projected + inertia * heading, dim=-1, eps=1e-6)

    origin = starts[:, :, None]
    first = turn(torch.randn(origin.shape, generator=generator, device=starts.device), origin, 0.0)
    stride = reach[..., None, None] / TRACE_STEPS
    heading, travelled, points = torch.cat([-first, first], 2), torch.zeros_like(origin), []
    for _ in range(TRACE_STEPS):
        heading = turn(heading, origin + (travelled + heading / 2) * stride, inertia=0.35)
        travelled = travelled + heading  # the cumulative sum, so every direction reaches every later point
        points.append(origin + travelled * stride)
    back, forth = torch.stack(points, 2).unbind(3)
    return torch.cat([back.flip(2), origin, forth], 2)


def fit_curve(path: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The angle, half-length, bend and wave of the stroke through a path's middle that best follows it."""
    offsets = path - path[:, :, TRACE_STEPS, None]
    t = torch.linspace(-1, 1, 2 * TRACE_STEPS + 1, device=path.device)
    chord = (offsets * t[:, None]).sum(2) / t.square().sum()
    length = (chord.square().sum(-1) + 1e-14).sqrt()
    cos, sin = (chord / length[..., None]).unbind(-1)
    aside = (offsets[..., 1] * cos[..., None] - offsets[..., 0] * sin[..., None]) / length[..., None]
    bend, wave = ((aside * t**power).sum(-1) / (t ** (2 * power)).sum() for power in (2, 3))
    return torch.atan2(sin, cos + 1e-12), length, bend, wave
