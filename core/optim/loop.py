"""The one loop. It moves numbers to lower a loss, and owns progress, previews and cancelling.

On an accelerator a step keeps its shapes and never reads from the device, so CUDA replays it as a graph.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from ..runtime.errors import AtelierError
from ..runtime.studio import Studio
from .cuda_graph import GraphedStep
from .optimisers import Optimiser
from .schedules import cosine

REPORT_SECONDS = 0.25  # between reports, each of which waits for the device
_FP16_LOSS_SCALE = 2.0**14  # small gradients underflow in fp16. It halves whenever they overflow instead.


class Capacity(Protocol):
    """Buffers of a fixed size that a loss uses, and that a step may turn out to be too large for."""

    overflowed: Tensor  # a bool on the device, which the loss sets
    on_device: bool  # whether that work is done there. A step that goes by way of the CPU can't be captured.

    def grow(self) -> None: ...


@dataclass
class Problem:
    """Tensors that `loss` reads may be changed between steps, but only in place."""

    optimiser: Optimiser
    loss: Callable[[Tensor, Tensor], Tensor]  # of the values, and of the fraction done as a scalar
    progress: Callable[[int], float]  # the fraction done after so many steps; the loop ends at 1
    schedule: Callable[[float], float] = cosine  # multiplies the step size
    preview: Callable[[], Tensor] | None = None
    between: Callable[[int], None] | None = None  # called after every step, with the count so far
    generator: torch.Generator | None = None  # the one that `loss` draws from
    share: Callable[[Tensor], None] | None = None  # averages a gradient with other processes, in place
    capacity: Capacity | None = None
    brief: bool = False  # whether it has too few steps to repay the capture of a CUDA graph


def optimize(problem: Problem, studio: Studio) -> Tensor:
    """Run until done or stopped, and return the values."""
    step = _Step(problem, studio)
    done, reported = 0, -math.inf
    capture = not (problem.share or problem.brief) and (problem.capacity is None or problem.capacity.on_device)
    with GraphedStep(step, studio.device, problem.generator, capture) as run:
        fraction = problem.progress(done)
        while fraction < 1 and not studio.stopping():
            studio.check()
            step.prepare(fraction)
            run()
            done += 1
            problem.optimiser.steps += 1
            if problem.between:
                problem.between(done)
            fraction = problem.progress(done)
            if time.monotonic() - reported > REPORT_SECONDS or fraction >= 1:
                if lost := step.lost():
                    run.forget()
                if lost and not problem.share:  # processes that share steps can't repeat them alone
                    done -= lost
                    fraction = problem.progress(done)
                studio.report(fraction, problem.preview, f"step {done}, loss {step.checked_loss():.4g}")
                reported = time.monotonic()
    return problem.optimiser.values


class _Step:
    def __init__(self, problem: Problem, studio: Studio) -> None:
        self.problem, self._capacity = problem, problem.capacity
        self._overflowed = (
            problem.capacity.overflowed if problem.capacity else torch.zeros((), dtype=torch.bool, device=studio.device)
        )
        self._fraction, self._step_scale, self._loss, self._lost = torch.zeros(4, device=studio.device)
        self._not_finite = True
        scale = _FP16_LOSS_SCALE if studio.dtype == torch.float16 else 1.0
        self._loss_scale = torch.full((), scale, device=studio.device)

    def prepare(self, fraction: float) -> None:
        self._fraction.fill_(fraction)
        self._step_scale.fill_(self.problem.schedule(fraction) * self.problem.optimiser.correction())

    def __call__(self) -> None:
        problem, overflowed = self.problem, self._overflowed.zero_()
        values = problem.optimiser.values.detach().requires_grad_()
        loss = problem.loss(values, self._fraction.clone())
        gradient = torch.autograd.grad(loss * self._loss_scale, values)[0] / self._loss_scale
        if problem.share:
            problem.share(gradient.masked_fill_(overflowed, math.nan))  # so that all skip the step together
        finite = gradient.sum().isfinite()
        problem.optimiser.update(gradient, self._step_scale, (finite & ~overflowed).float())
        self._loss_scale.copy_(torch.where(finite, self._loss_scale, self._loss_scale / 2).clamp_(min=1))
        self._loss.copy_(loss.detach())
        self._lost += overflowed

    def lost(self) -> int:
        """How many steps outgrew their capacity since the last call. They changed nothing."""
        if (count := int(self._lost)) and self._capacity:
            self._lost.zero_()
            self._capacity.grow()
        return count

    def checked_loss(self) -> float:
        """One bad step is merely skipped. Two reports in a row, or the very first, mean that all are bad."""
        before, self._not_finite = self._not_finite, not math.isfinite(loss := float(self._loss))
        if before and self._not_finite:
            raise AtelierError("The loss is not a number, so a model file is probably damaged.")
        return loss
