"""Where marks lie, as plain geometry."""

import torch
from torch import Tensor

from ..artwork import Stroke


def outlines(strokes: Tensor, blunt: float, steps: int = 12) -> Tensor:
    """`[N, points, 2]`: each stroke's edge as a polygon, in artwork coordinates."""
    x, y, angle, length, width, bend, wave, wedge, belly = strokes[:, : Stroke.RED].T[..., None]
    turn = torch.linspace(0, torch.pi, steps, device=strokes.device)[1:-1]
    body = torch.linspace(-1, 1, steps + 1, device=strokes.device)
    # One side, the far cap, the other side, the near cap: t, the way out along the stroke, and across it.
    t = torch.cat([body, torch.ones_like(turn), body.flip(0), -torch.ones_like(turn)])
    out = torch.cat([0 * body, turn.sin(), 0 * body, -turn.sin()])
    aside = torch.cat([torch.ones_like(body), turn.cos(), -torch.ones_like(body), -turn.cos()])
    half = (width * (1 + t * (wedge + t * belly))).clamp(min=0)
    along = length * t + half * out / blunt
    beyond = along / length.clamp(min=1e-9)
    across = half * aside + length * t * (bend * (2 * beyond - t) + wave * t * (3 * beyond - 2 * t))
    return torch.stack(
        [x + along * angle.cos() - across * angle.sin(), y + along * angle.sin() + across * angle.cos()], -1
    )
