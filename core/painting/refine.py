"""Refinement: the loop moves strokes, within their bounds, to lower an objective on one view of them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from ..optim.loop import Problem, optimize
from ..optim.optimisers import Adam
from ..optim.schedules import after, cosine
from ..render.paintings import draw_painting
from ..render.strokes import EDGE
from ..render.view import View
from ..runtime.studio import Studio
from .constraints import Bounds, snapped

Objective = Callable[[Tensor], Tensor]  # from a picture to a scalar, lower being better

_FEWEST_CAPTURED = 13  # steps
_TYPICAL_WIDTH, _BROAD_NEEDS_LESS = 3.0, 0.7  # px; and the power of its width that a stroke's step grows by


@dataclass(frozen=True)
class Canvas:
    """A view of strokes on what lies under them."""

    view: View
    medium: Medium
    under: Tensor
    passes: list[int]  # how many of the strokes each has
    stencil: tuple[Tensor, Tensor] | None = None  # a mask, and the picture that shows outside it

    def draw(self, strokes: Tensor, backward_edge: Tensor | float = EDGE) -> Tensor:
        passes = snapped(strokes, self.medium).split(self.passes, 1)
        picture = draw_painting(passes, self.medium, self.under, self.view, backward_edge)
        return picture if self.stencil is None else torch.lerp(self.stencil[1], picture, self.stencil[0])

    def units(self, strokes: Tensor) -> Tensor:
        """For each number, a change that moves the stroke's edge by a like amount: about its half-width."""
        pixels = (strokes[..., Stroke.WIDTH] * self.view.scale).clamp(min=1)
        shift = _TYPICAL_WIDTH * (pixels / _TYPICAL_WIDTH) ** _BROAD_NEEDS_LESS / self.view.scale
        turn, one = (shift / strokes[..., Stroke.LENGTH]).clamp(max=1), torch.ones_like(shift)
        return torch.stack([shift, shift, turn, shift, shift, turn, turn, *[one] * (Stroke.COLUMNS - Stroke.WEDGE)], -1)


@dataclass(frozen=True)
class Pace:
    """How the loop steps."""

    steps: int
    rate: Tensor  # for each number of each stroke
    betas: tuple[float, float] = (0.8, 0.95)
    schedule: Callable[[float], float] = field(default=cosine)
    sharpens: bool = True  # whether the soft edge that gives the gradient narrows to the drawn one by the end
    between: Callable[[Adam, int], None] | None = None  # called after each step, with the count so far
    generator: torch.Generator | None = None  # the one that the objective draws from


def refine(
    strokes: Tensor,
    bounds: Bounds,
    objective: Objective,
    canvas: Canvas,
    pace: Pace,
    studio: Studio,
    preview: Callable[[Tensor], Tensor] | None = None,
    price: Callable[[Tensor], Tensor] | None = None,
) -> Tensor:
    """The strokes `[1, N, Stroke.COLUMNS]`, improved.

    `preview` draws them for the user, if not as `canvas` does. `price` is what they cost, beside the objective.
    """
    adam = Adam(strokes, pace.rate, bounds, pace.betas)

    def loss(values: Tensor, fraction: Tensor) -> Tensor:
        miss = objective(canvas.draw(values, EDGE * (2 - fraction) if pace.sharpens else 2 * EDGE))
        return miss if price is None else miss + price(values)

    def between(done: int) -> None:
        if pace.between:
            pace.between(adam, done)

    def shown() -> Tensor:
        return (preview or canvas.draw)(adam.values)

    problem = Problem(
        adam, loss, after(pace.steps), pace.schedule, shown, between, pace.generator, capacity=canvas.view.capacity
    )
    problem.brief = pace.steps < _FEWEST_CAPTURED
    return optimize(problem, studio)
