"""Ways to move numbers down a gradient. They work in place, and skip a bad step without asking the host."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor

_LARGEST_GRADIENT = 1e9  # much more would square to infinity
_ADAM_EPSILON = 1e-15  # far below the usual, since a small mark's gradient is tiny too
_LEAST_COSINE = 1e-4  # between a step and the change of gradient, for L-BFGS to trust their curvature


class Optimiser(ABC):
    def __init__(self, values: Tensor) -> None:
        self.values, self.steps = values.detach().clone(), 0

    def correction(self) -> float:
        """A factor on the next step's size."""
        return 1.0

    def update(self, gradient: Tensor, step_scale: Tensor, valid: Tensor) -> None:
        """`valid` is 1, or 0 for a step that must change nothing."""
        self._move(gradient.nan_to_num(0, 0, 0).clamp_(-_LARGEST_GRADIENT, _LARGEST_GRADIENT), step_scale, valid)

    @abstractmethod
    def _move(self, gradient: Tensor, step_scale: Tensor, valid: Tensor) -> None: ...


class Adam(Optimiser):
    """Adam with a step size and bounds for every number."""

    def __init__(
        self,
        values: Tensor,
        rate: Tensor | float,
        bounds: tuple[Tensor, Tensor] | None = None,
        betas: tuple[float, float] = (0.9, 0.99),
        variance: Tensor | float = 0.0,
    ) -> None:
        """Rows that join a run take its usual `variance`, or their first steps would be far too long."""
        super().__init__(values)
        self.rate, self.bounds, self.betas = rate, bounds, betas
        self.mean, self.variance = torch.zeros_like(self.values), torch.zeros_like(self.values) + variance

    def select_rows(self, index: Tensor, new: "Adam | None" = None, dim: int = 1) -> None:
        """Add, drop, copy or replace rows, each with its rate, bounds and moments.

        The state becomes the rows that `index` names along `dim`, where those of `new` count on from the last of
        this one's. `index` has `dim + 1` dimensions. If the number of rows stays, so does the memory, so that a
        captured step sees the change.
        """
        for number, table in enumerate(self._tables()):
            rows = table if new is None else torch.cat([table, new._tables()[number]], dim)
            chosen = rows.take_along_dim(index.view(*index.shape, *[1] * (table.dim() - index.dim())), dim)
            table.resize_as_(chosen).copy_(chosen)

    def _tables(self) -> tuple[Tensor, ...]:
        assert isinstance(self.rate, Tensor), "rows need a rate each"
        return self.values, self.rate, *(self.bounds or ()), self.mean, self.variance

    def correction(self) -> float:
        """Makes up for the moments starting at zero."""
        first, second = (1 - beta ** (self.steps + 1) for beta in self.betas)
        return math.sqrt(second) / first

    def _move(self, gradient: Tensor, step_scale: Tensor, valid: Tensor) -> None:
        self.mean.lerp_(gradient, valid * (1 - self.betas[0]))
        self.variance.lerp_(gradient.square_(), valid * (1 - self.betas[1]))
        self.values.addcdiv_(
            self.mean * (self.rate * (step_scale * valid)), self.variance.sqrt().add_(_ADAM_EPSILON), value=-1
        )
        if self.bounds:
            self.values.clamp_(*self.bounds)


class Lbfgs(Optimiser):
    """L-BFGS, for a loss with no randomness. A limit on each step's root mean square stands in for a line search.

    It is the compact form of Byrd, Nocedal and Schnabel, so a step is a few matrix products. The inverse of their
    triangle R, of each step times each later change of gradient, is kept up a column at a time.
    """

    def __init__(self, values: Tensor, longest_step: float, memory: int = 16) -> None:
        super().__init__(values.contiguous())
        count = values.numel()
        self._longest = longest_step * math.sqrt(count)
        self._steps, self._changes = values.new_zeros(2, memory, count)  # ring buffers
        self._inverse, self._curvatures = values.new_zeros(memory, memory), values.new_zeros(memory)
        self._oldest = torch.zeros(1, dtype=torch.int64, device=values.device)
        self._step, self._gradient = values.new_zeros(2, count)  # the last ones
        self._scale = values.new_full((), 1e9)  # so the first step is as long as allowed

    def _move(self, gradient: Tensor, step_scale: Tensor, valid: Tensor) -> None:
        gradient = gradient.flatten()
        self._remember((gradient - self._gradient) * valid)
        weights = self._inverse @ (self._steps @ gradient)
        step = (gradient - weights @ self._changes) * self._scale
        step += ((self._curvatures * weights - self._changes @ step) @ self._inverse) @ self._steps
        step *= -valid * step_scale.minimum(self._longest / (step.norm() + 1e-30))
        self.values += step.nan_to_num_(0, 0, 0).view_as(self.values)
        self._step.lerp_(step, valid)
        self._gradient.lerp_(gradient, valid)

    def change_loss(self) -> None:
        """Go on with a like loss. The curvature is kept, and none is inferred from the leap between the two."""
        self._step.zero_()

    def _remember(self, change: Tensor) -> None:
        """Replace the oldest pair. One that doesn't curve upwards leaves a blank."""
        curvature, row = self._step @ change, self._oldest
        upwards = curvature > _LEAST_COSINE * self._step.norm() * change.norm() + 1e-20
        self._steps[row], self._changes[row], self._curvatures[row] = self._step, change, curvature
        self._inverse.index_fill_(0, row, 0).index_fill_(1, row, 0)
        column = (-self._inverse @ (self._steps @ change)).index_fill_(0, row, 1)
        self._inverse[:, row] = torch.where(upwards, column / curvature, 0)[:, None]
        self._scale.copy_(torch.where(upwards, curvature / (change @ change), self._scale))
        row.add_(1).remainder_(len(self._steps))
