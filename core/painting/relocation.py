"""Moves a painting's least useful strokes to where its error is greatest."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..artwork import Stroke
from ..optim.optimisers import Adam
from .constraints import bounds
from .refine import Canvas
from .technique import Laid

_PROBES = 4


def relocate(
    adam: Adam,
    count: int,
    lay: Callable[[Tensor], Laid],
    like: int,
    canvas: Canvas,
    weight: Tensor | None,
    generator: torch.Generator,
) -> None:
    """Drop `count` strokes, and put on top those that `lay` makes over the rest. They step as the last `like` do."""
    kept = _usefulness(adam.values, canvas, weight, generator).argsort()[count:].sort().values
    with torch.no_grad():
        new = lay(adam.values[:, kept])
    usual = adam.variance[:, -like:].mean(1, keepdim=True)
    rows = Adam(new.strokes, torch.zeros_like(new.strokes), bounds(canvas.medium, new.brush), variance=usual)
    adam.select_rows(torch.cat([kept, adam.values.shape[1] + torch.arange(count, device=kept.device)])[None], rows)


def _usefulness(strokes: Tensor, canvas: Canvas, weight: Tensor | None, generator: torch.Generator) -> Tensor:
    """`[N]`: about how much the squared error would grow without each stroke.

    That is the squared length of the picture's derivative by its opacity, estimated with random probes.
    """
    values = strokes.detach().requires_grad_()
    picture, total = canvas.draw(values), torch.zeros_like(strokes[0, :, 0])
    for _ in range(_PROBES):
        probe = torch.rand(picture.shape, generator=generator, device=picture.device).sub_(0.5)
        if weight is not None:
            probe *= weight.sqrt()
        (slopes,) = torch.autograd.grad((picture * probe).sum(), values, retain_graph=True)
        total += slopes[0, :, Stroke.OPACITY].square()
    return total * strokes[0, :, Stroke.OPACITY].square()
