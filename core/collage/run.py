"""One run of the collage optimiser: a population of collages, and what happens to it at each step."""

import functools
from dataclasses import replace

import torch
from torch import Tensor

from ..artwork import Artwork, Patch, PatchLayer
from ..imaging.sampling import read
from ..optim.loop import Problem, optimize
from ..optim.optimisers import Adam
from ..optim.schedules import after, hold_then_fall
from ..runtime.devices import constant
from ..runtime.studio import Studio
from . import evolution
from .ending import until_level
from .generator import CollageGenerator
from .loss import CollageLoss, garishness

_KEYFRAMES = 60  # kept for a timelapse
_SOFTNESS, _HARD_BY = 0.6, 0.7  # how translucent the lowest paper starts; when in the run it is opaque
_GARISHNESS = 0.2
_GROUND_RATE = 0.01
_FEATURE = 0.5  # the focus from which the critic may not touch a patch


class Run:
    """The values are `[population, count + 1, Patch.COLUMNS]`. The last row's tint is the ground's colour."""

    def __init__(self, generator: CollageGenerator, loss: CollageLoss, patches: Tensor, sources: Tensor) -> None:
        self.generator, self.loss, self.sources, self.task = generator, loss, sources, generator.task
        task, device = self.task, patches.device
        self.pinned = torch.zeros(patches.shape[1], dtype=torch.bool, device=device)
        if task.earlier:
            self.pinned[: len(task.earlier)] = task.earlier.pinned
        values, rates, low, high = self._with_ground(patches)
        self.adam = Adam(values, rates, (low, high), (0.9, 0.95))
        self.losses, self.score = torch.zeros(2, len(patches), device=device)  # the losses are smoothed
        self.scores: list[Tensor] = []
        self.history = [self._leader()]

    def optimise(self, steps: int, studio: Studio, draft: CollageLoss | None = None) -> Tensor:
        """Take the steps, and give every individual's patches.

        Steps on a `draft` loss keep their full size, since more are to follow.
        """
        self._steps, self._last, generator = len(self.scores) + steps, draft is None, self.generator
        # Only where the number of steps is ours to choose, and the losses can be read without stalling a device.
        may_end = self._last and self.task.settings.steps < 0 and not studio.asynchronous
        problem = Problem(
            self.adam,
            functools.partial(self._loss, draft or self.loss),
            until_level(steps, lambda: float(self.score.max())) if may_end else after(steps),
            hold_then_fall(0.3) if self._last else lambda _: 1.0,
            self._preview,
            self._between,
            generator.sampler.rng,
            capacity=generator.view.capacity,
        )
        return optimize(problem, studio)[:, :-1]

    def result(self) -> tuple[Artwork, list[float]]:
        task, how = self.task, self.task.how
        values, sources = (each.cpu() for each in self._leader())
        history = tuple((past[:-1].cpu(), past_sources.cpu()) for past, past_sources in self.history)
        layer = PatchLayer(
            values[:-1], sources, self.pinned.cpu(), task.cutouts, how.blend, how.shadow, how.invert, history
        )
        red, green, blue = values[-1, Patch.TINT].tolist()
        scores = torch.stack(self.scores).tolist() if self.scores else []
        return replace(task.base, background=(red, green, blue)).under(layer), scores

    def _with_ground(self, patches: Tensor) -> list[Tensor]:
        """The values, their rates and their bounds, each with the ground's row added."""
        task, constraints = self.task, self.generator.constraints
        ground = torch.zeros_like(patches[:, :1])
        ground[..., Patch.TINT] = self.generator.first_ground
        # Around a figure, or between packed paper, a free ground would drift to mud.
        chosen = task.settings.ground or task.is_figure or (task.packed and task.how.blend == "paper")
        rate = 0.0 if chosen or task.on_a_picture else _GROUND_RATE
        rates = (
            constraints.rates(patches) * ~(self.pinned | self._on_features(patches) | self._fixed(patches))[..., None]
        )
        last_rows = ground, torch.full_like(ground, rate), torch.zeros_like(ground), torch.ones_like(ground)
        return [
            torch.cat(both, 1) for both in zip((patches, rates, *constraints.bounds(patches)), last_rows, strict=True)
        ]

    def _on_features(self, patches: Tensor) -> Tensor:
        """Left to the critic, the small pieces that make an eye would become more feathers."""
        task = self.task
        if not (self.loss.critic and task.guide and task.packed):
            return torch.zeros_like(patches[..., 0], dtype=torch.bool)
        focus = task.guide.focus.to(patches.device).expand(len(patches), -1, -1, -1)
        return read(focus, patches[:, :, None, :2], task.base.extent)[..., 0, 0] > _FEATURE

    def _fixed(self, patches: Tensor) -> Tensor:
        """Freshly packed pieces are ordered by their layer."""
        task, order = self.task, patches[..., Patch.ORDER]
        if not task.packed or task.earlier or not task.layers:
            return torch.zeros_like(order, dtype=torch.bool)
        fixed = constant(tuple(float(layer.role.fixed) for layer in task.layers), order.device)
        return fixed[(order * len(fixed)).long().clamp(max=len(fixed) - 1)] > 0

    # A step.

    def _loss(self, loss: CollageLoss, values: Tensor, fraction: Tensor) -> Tensor:
        patches, opacity = values[:, :-1], None
        if not self.task.packed:
            # While paper is soft, a patch low in the order is also translucent: that gives order a gradient.
            softness = _SOFTNESS * (1 - fraction / _HARD_BY).clamp(min=0)
            opacity = 1 - softness * (1 - patches[..., Patch.ORDER]).clamp(0, 1) * ~self.pinned
        losses, score = loss(*self.generator(patches, self.sources, values[:, -1, Patch.TINT], opacity))
        self.losses.lerp_(losses.detach(), 0.1)
        self.score.copy_(score)
        return (losses + _GARISHNESS * garishness(patches) if self.loss.critic else losses).sum()

    # Between steps. Nothing here reads from the device.

    def _between(self, _: int) -> None:
        self.scores.append(self.score.max())
        settings, done = self.task.settings, len(self.scores)
        if settings.population > 1 and done % settings.evolve_every == 0 and not (self._last and done >= self._steps):
            self._evolve()
        if done % self._keyframe_gap(done) == 0:
            self.history.append(self._leader())

    def _keyframe_gap(self, done: int) -> int:
        """It widens as the run goes on, since a long run may be stopped at any time."""
        return max(min(self._steps, max(4 * done, 300)) // _KEYFRAMES, 1)

    def _evolve(self) -> None:
        sampler, adam = self.generator.sampler, self.adam
        parents = evolution.parents(self.losses, self.task.settings.evolution, sampler)
        adam.select_rows(parents, dim=0)
        for table in (self.sources, self.losses):
            table.copy_(table[parents])
        copies = parents != torch.arange(len(parents), device=parents.device)
        assert isinstance(adam.rate, Tensor) and adam.bounds
        evolution.mutate(adam.values[:, :-1], self.sources, adam.rate[:, :-1], adam.bounds[0][:, :-1], copies, sampler)
        adam.values.clamp_(*adam.bounds)

    def _leader(self) -> tuple[Tensor, Tensor]:
        best = self.losses.argmin(0, keepdim=True)
        return self.adam.values[best][0], self.sources[best][0]

    def _preview(self) -> Tensor:
        values, sources = (each[None] for each in self._leader())
        return self.generator(values[:, :-1], sources, values[:, -1, Patch.TINT])[0]
