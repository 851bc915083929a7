"""One run of the collage optimiser: a population of collages, and what happens to it at each step."""

from dataclasses import replace

import torch
from torch import Tensor

from ..artwork import Artwork, Patch, PatchLayer
from ..imaging.pictures import blur
from ..optim.loop import Problem, optimize
from ..optim.optimisers import Adam
from ..optim.schedules import after, hold_then_fall
from ..runtime.studio import Studio
from . import evolution
from .constraints import with_shared_gradients
from .fitting import Fitter
from .generator import CollageGenerator
from .loss import CollageLoss, garishness
from .starts.search import first_patches
from .starts.sketched import first_sketch
from .task import Task

_KEYFRAMES = 60  # kept for a timelapse
_SOFTNESS, _HARD_BY = 0.6, 0.7  # how translucent the lowest paper starts; when in the run it is opaque
_PACE, _GARISHNESS = 0.7, 0.2
_SKETCH_SHARE, _SKETCH_LETS_GO = 0.5, 0.4  # of the progress bar; how much of its hold it has lost by the end
_GROUND_RATE = 0.01
_REPASTE_EVERY, _REPASTE_SHARE, _REPASTE_UNTIL = 20, 0.05, 0.75  # steps; of the patches; of the run


class Run:
    """The values are `[population, count + 1, Patch.COLUMNS]`. The last row's tint is the ground's colour."""

    def __init__(self, task: Task, studio: Studio) -> None:
        self.task, self.generator = task, CollageGenerator(task, studio)
        population, device = task.settings.population, studio.device
        self.sampler, self.constraints = self.generator.sampler, self.generator.constraints
        self.fitter, self.judge = Fitter(self.generator), CollageLoss(task, self.sampler.rng, studio)
        self.pinned = torch.zeros(task.count, dtype=torch.bool, device=device)
        if task.earlier:
            self.pinned[: len(task.earlier)] = task.earlier.pinned

        self.sketch = first_sketch(self.generator, self.judge, studio.part(0, _SKETCH_SHARE))
        self.studio = studio.part(_SKETCH_SHARE, 1) if self.sketch else studio
        self.pace = _PACE if self.sketch else 0.5  # the others start nearer to where they will end
        patches, self.sources = first_patches(self.fitter, self.judge, self.sketch, self.studio.part(0, 0))
        values, self.rates, self.low, self.high = self._with_ground(patches)
        self.adam = Adam(values, self.rates, (self.low, self.high), (0.9, 0.95))
        self.losses, self.score = torch.zeros(2, population, device=device)  # the losses are smoothed
        self.gradient = torch.zeros(population, 3, *task.canvas, device=device)  # the pixels' recent gradient
        self.scores: list[Tensor] = []
        self.history = [self._leader()]

    def finish(self) -> tuple[Artwork, list[float]]:
        task, how, generator = self.task, self.task.how, self.sampler.rng
        steps, schedule = after(task.settings.steps), hold_then_fall(0.3)
        optimize(
            Problem(
                self.adam,
                self._loss,
                steps,
                schedule,
                self._preview,
                self._between,
                generator,
                capacity=self.generator.view.capacity,
            ),
            self.studio,
        )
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
        ground = torch.zeros_like(patches[:, :1])
        ground[..., Patch.TINT] = self.generator.first_ground
        # Around a lone subject, a free ground would drift to mud.
        rate = _GROUND_RATE * (
            self.generator.under is None and not (self.task.settings.ground or self.task.one_subject)
        )
        rates = self.constraints.rates(patches) * self.pace * ~self.pinned[:, None]
        last_rows = ground, torch.full_like(ground, rate), torch.zeros_like(ground), torch.ones_like(ground)
        return [
            torch.cat(both, 1)
            for both in zip((patches, rates, *self.constraints.bounds(patches)), last_rows, strict=True)
        ]

    # A step.

    def _loss(self, values: Tensor, fraction: Tensor) -> Tensor:
        patches, critic = values[:, :-1], self.judge.critic
        # While paper is soft, a patch low in the order is also translucent: that gives order a gradient.
        softness = _SOFTNESS * (0.3 if self.task.earlier else 1) * (1 - fraction / _HARD_BY).clamp(min=0)
        opacity = 1 - softness * (1 - patches[..., Patch.ORDER]).clamp(0, 1) * ~self.pinned
        moving = with_shared_gradients(patches) if self.sketch else patches
        pictures, cover = self.generator(moving, self.sources, values[:, -1, Patch.TINT], opacity)
        if critic:
            pictures.register_hook(self._remember)
        losses, score = self.judge(pictures)
        self.losses.lerp_(losses.detach(), 0.1)
        self.score.copy_(score)
        if self.sketch:
            losses = losses + (1 - _SKETCH_LETS_GO * fraction) * self.sketch.distance(pictures, cover)
        return (losses + _GARISHNESS * garishness(patches) if critic else losses).sum()

    def _remember(self, gradient: Tensor) -> None:
        self.gradient.lerp_(gradient.nan_to_num(0, 0, 0), 0.15)

    # Between steps. Nothing here reads from the device.

    def _between(self, done: int) -> None:
        settings = self.task.settings
        self.scores.append(self.score.max())
        if done % _REPASTE_EVERY == 0 and done < _REPASTE_UNTIL * settings.steps:
            self._repaste()
        if settings.population > 1 and done % settings.evolve_every == 0 and done < settings.steps:
            self._evolve()
        if done % self._keyframe_gap(done) == 0:
            self.history.append(self._leader())

    def _keyframe_gap(self, done: int) -> int:
        """It widens as the run goes on, since a long run may be stopped at any time."""
        return max(min(self.task.settings.steps, max(4 * done, 300)) // _KEYFRAMES, 1)

    def _drawn(self) -> tuple[Tensor, Tensor]:
        return self.generator(self.adam.values[:, :-1], self.sources, self.adam.values[:, -1, Patch.TINT])

    def _repaste(self) -> None:
        """Patches that the loss hardly feels are hidden. Paste new ones on top in their place."""
        variance, (picture, cover) = self.adam.variance[:, :-1], self._drawn()
        felt = variance[..., :2].sum(-1).sqrt() / self.adam.values[:, :-1, Patch.SIZE].sqrt()
        least, rows = felt.masked_fill(self.pinned, torch.inf).topk(
            max(1, round(_REPASTE_SHARE * self.task.count)), largest=False
        )
        hidden = least <= 0.3 * felt.mean(1, keepdim=True)

        if self.judge.critic or self.task.target is None:
            gradient = blur(self.gradient, 1.5)
            target = (picture - 0.3 * gradient / (gradient.std((1, 2, 3), keepdim=True) + 1e-20)).clamp(0, 1)
        else:
            target = self.task.target.expand_as(picture)
        near_the_subject = 6 * (blur(cover, 5.0) + 0.05).log() if self.task.one_subject else 0.0
        new, sources = self.fitter.fit(picture, target, 0.6 + 0.4 * self.sampler.uniform(*rows.shape), near_the_subject)
        new[..., Patch.ORDER] = 0.9 + 0.1 * self.sampler.uniform(*rows.shape)

        self.sources.scatter_(1, rows, torch.where(hidden, sources, self.sources.gather(1, rows)))
        rates, bounds = self.constraints.rates(new) * self.pace, self.constraints.bounds(new)
        kept, added = torch.arange(self.task.count + 1 + new.shape[1], device=new.device).split(
            [self.task.count + 1, new.shape[1]]
        )
        index = kept.expand(len(new), -1).scatter(1, rows, torch.where(hidden, added, rows))
        self.adam.select_rows(index, Adam(new, rates, bounds, variance=variance.mean(1, keepdim=True)))

    def _evolve(self) -> None:
        parents = evolution.parents(self.losses, self.task.settings.evolution, self.sampler)
        self.adam.select_rows(parents, dim=0)
        for table in (self.sources, self.losses, self.gradient):
            table.copy_(table[parents])
        copies = parents != torch.arange(len(parents), device=parents.device)
        evolution.mutate(self.adam.values[:, :-1], self.sources, self.rates[:, :-1], self.pinned, copies, self.sampler)
        self.adam.values.clamp_(self.low, self.high)

    def _leader(self) -> tuple[Tensor, Tensor]:
        best = self.losses.argmin(0, keepdim=True)
        return self.adam.values[best][0], self.sources[best][0]

    def _preview(self) -> Tensor:
        return self._drawn()[0][self.losses.argmin(0, keepdim=True)]
