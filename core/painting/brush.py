"""The paper's brush engine: a direction field, sampled starts, and strokes traced through the field."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..objectives.dirdist import direction_field, orientation
from ..pictures import blur, per_channel
from ..studio import constant

TRACE_STEPS = 3  # each way from the start
_START_GRADIENT = 0.3
_PLASTIC = 1.324717957  # the ratio behind the R2 sequence


def read(field: Tensor, points: Tensor, extent: tuple[float, float]) -> Tensor:
    """A field `[B, C, H, W]` at points `[B, N, K, 2]` in artwork coordinates, as `[B, N, K, C]`."""
    grid = points * constant((2 / extent[0], 2 / extent[1]), points.device) - 1
    # Clamping stands in for border padding, which MPS lacks.
    edge = constant((1 - 1 / field.shape[3], 1 - 1 / field.shape[2]), points.device)
    return F.grid_sample(field, grid.clamp(-edge, edge), align_corners=False).permute(0, 2, 3, 1)


def natural_directions(subject: Tensor) -> Tensor:
    """The classic technique's field, as cos 2θ and sin 2θ: along edges, and calm where there are none."""
    fine = direction_field(subject, sigma=1.5)
    near, far = orientation(fine, 3e-4).doubled, orientation(blur(fine, 8.0), 3e-5).doubled
    return near + 0.4 * far + per_channel((0.02, -0.03), subject)


def projection(doubled: Tensor) -> Tensor:
    """`[..., 2, 2]`: the symmetric matrix [[a, b], [b, -a]] with its spectrum shifted to 0 and 1."""
    a, b = F.normalize(doubled, dim=-1, eps=1e-3).unbind(-1)
    return torch.stack([1 + a, b, b, 1 - a], -1).unflatten(-1, (2, 2)) / 2


def sample_starts(
    logits: Tensor, count: int, window: int | None, extent: tuple[float, float], generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Draw start points `[B, count, 2]` from the softmax of `logits`, and give their log-probabilities.

    This is Gumbel top-k, where only the best of each window goes first, so that strokes don't pile up.
    With no window the noise is a low-discrepancy pattern instead, which leaves no gaps either.
    """
    batch, _, height, width = logits.shape
    uniform = torch.rand(logits.shape, generator=generator, device=logits.device)
    if window is None:
        y, x = (torch.arange(side, device=logits.device) for side in (height, width))
        uniform = (x / _PLASTIC + y[:, None] / _PLASTIC**2 + uniform[..., :1, :1] + 0.03 * uniform).frac()
    score = logits.detach() - uniform.clamp_(1e-10, 1 - 1e-7).log_().neg_().log_()
    if window is not None:
        reach = window // 2
        best = F.max_pool2d(score, (1, 2 * reach + 1), 1, (0, reach))
        score = score - 8 * (score < F.max_pool2d(best, (2 * reach + 1, 1), 1, (reach, 0)))
    chosen = score.flatten(1).topk(min(count, height * width)).indices
    chosen = chosen.repeat(1, math.ceil(count / chosen.shape[1]))[:, :count].flip(1)  # the likeliest on top
    within = torch.rand(batch, count, 2, generator=generator, device=logits.device)
    cells = torch.stack([chosen % width, chosen // width], -1) + 0.25 + within / 2
    points = cells * constant((extent[0] / width, extent[1] / height), logits.device)
    return points, logits.flatten(1).log_softmax(1).gather(1, chosen)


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
