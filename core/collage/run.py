"""One run of the collage optimiser: a population of collages, and what happens to it at each step."""

from dataclasses import replace

import torch
from torch import Tensor

from ..artwork import Artwork, Patch, PatchLayer
from ..imaging.pictures import blur
from ..optim.loop import Problem, after, hold_then_fall, optimize
from ..optim.optimisers import Adam
from ..runtime.studio import Studio
from . import evolution
from .start import first_patches, first_sketch
from .table import Commission, Table
from .transforms import garishness, in_company

_KEYFRAMES = 60  # kept for a timelapse
_SOFTNESS, _HARD_BY = 0.6, 0.7  # how translucent the lowest paper starts; when in the run it is opaque
_PACE, _GARISHNESS = 0.7, 0.2
_SKETCH_SHARE, _SKETCH_LETS_GO = 0.5, 0.4  # of the progress bar; how much of its hold it has lost by the end
_GROUND_RATE = 0.01
_REPASTE_EVERY, _REPASTE_SHARE, _REPASTE_UNTIL = 20, 0.05, 0.75  # steps; of the patches; of the run


class Run:
    """The values are `[population, count + 1, Patch.COLUMNS]`. The last row's tint is the ground's colour."""

    def __init__(self, commission: Commission, studio: Studio) -> None:
        self.c, self.table = commission, Table(commission, studio)
        c, population, device = commission, commission.settings.population, studio.device
        self.transforms = self.table.transforms
        self.pinned = torch.zeros(c.count, dtype=torch.bool, device=device)
        if c.earlier:
            self.pinned[: len(c.earlier)] = c.earlier.pinned

        self.sketch = first_sketch(self.table, studio.part(0, _SKETCH_SHARE))
        self.studio = studio.part(_SKETCH_SHARE, 1) if self.sketch else studio
        self.pace = _PACE if self.sketch else 0.5  # the others start nearer to where they will end
        patches, self.sources = first_patches(self.table, self.sketch, self.studio.part(0, 0))
        values, self.rates, self.low, self.high = self._with_ground(patches)
        self.adam = Adam(values, self.rates, (self.low, self.high), (0.9, 0.95))
        self.losses, self.score = torch.zeros(2, population, device=device)  # the losses are smoothed
        self.pull = torch.zeros(population, 3, *c.canvas, device=device)  # the pixels' recent gradient
        self.scores: list[Tensor] = []
        self.history = [self._leader()]

    def finish(self) -> tuple[Artwork, list[float]]:
        c, how, generator = self.c, self.table.how, self.transforms.generator
        steps, schedule = after(c.settings.steps), hold_then_fall(0.3)
        optimize(
            Problem(
                self.adam,
                self._loss,
                steps,
                schedule,
                self._preview,
                self._between,
                generator,
                capacity=self.table.view.capacity,
            ),
            self.studio,
        )
        values, sources = (each.cpu() for each in self._leader())
        history = tuple((past[:-1].cpu(), past_sources.cpu()) for past, past_sources in self.history)
        layer = PatchLayer(
            values[:-1], sources, self.pinned.cpu(), c.cutouts, how.blend, how.shadow, how.invert, history
        )
        red, green, blue = values[-1, Patch.TINT].tolist()
        scores = torch.stack(self.scores).tolist() if self.scores else []
        return replace(c.base, background=(red, green, blue)).under(layer), scores

    def _with_ground(self, patches: Tensor) -> list[Tensor]:
        """The values, their rates and their bounds, each with the ground's row added."""
        ground = torch.zeros_like(patches[:, :1])
        ground[..., Patch.TINT] = self.table.first_ground
        # Around a lone subject, a free ground would drift to mud.
        rate = _GROUND_RATE * (self.table.under is None and not (self.c.settings.ground or self.c.one_subject))
        rates = self.transforms.rates(patches) * self.pace * ~self.pinned[:, None]
        last_rows = ground, torch.full_like(ground, rate), torch.zeros_like(ground), torch.ones_like(ground)
        return [
            torch.cat(both, 1)
            for both in zip((patches, rates, *self.transforms.bounds(patches)), last_rows, strict=True)
        ]

    # A step.

    def _loss(self, values: Tensor, fraction: Tensor) -> Tensor:
        patches, critic = values[:, :-1], self.table.critic
        # While paper is soft, a patch low in the order is also translucent: that gives order a gradient.
        softness = _SOFTNESS * (0.3 if self.c.earlier else 1) * (1 - fraction / _HARD_BY).clamp(min=0)
        opacity = 1 - softness * (1 - patches[..., Patch.ORDER]).clamp(0, 1) * ~self.pinned
        moving = in_company(patches) if self.sketch else patches
        pictures, cover = self.table.draw(moving, self.sources, values[:, -1, Patch.TINT], opacity)
        if critic:
            pictures.register_hook(self._remember)
        losses, score = self.table.judge(pictures)
        self.losses.lerp_(losses.detach(), 0.1)
        self.score.copy_(score)
        if self.sketch:
            losses = losses + (1 - _SKETCH_LETS_GO * fraction) * self.sketch.distance(pictures, cover)
        return (losses + _GARISHNESS * garishness(patches) if critic else losses).sum()

    def _remember(self, gradient: Tensor) -> None:
        self.pull.lerp_(gradient.nan_to_num(0, 0, 0), 0.15)

    # Between steps. Nothing here reads from the device.

    def _between(self, done: int) -> None:
        settings = self.c.settings
        self.scores.append(self.score.max())
        if done % _REPASTE_EVERY == 0 and done < _REPASTE_UNTIL * settings.steps:
            self._repaste()
        if settings.population > 1 and done % settings.evolve_every == 0 and done < settings.steps:
            self._evolve()
        if done % self._keyframe_gap(done) == 0:
            self.history.append(self._leader())

    def _keyframe_gap(self, done: int) -> int:
        """It widens as the run goes on, since a long run may be stopped at any time."""
        return max(min(self.c.settings.steps, max(4 * done, 300)) // _KEYFRAMES, 1)

    def _tables(self) -> tuple[Tensor, ...]:
        return self.adam.values, self.rates, self.low, self.high, self.adam.mean, self.adam.variance

    def _drawn(self) -> tuple[Tensor, Tensor]:
        return self.table.draw(self.adam.values[:, :-1], self.sources, self.adam.values[:, -1, Patch.TINT])

    def _repaste(self) -> None:
        """Patches that the loss hardly feels are hidden. Paste new ones on top in their place."""
        variance, (picture, cover) = self.adam.variance[:, :-1], self._drawn()
        felt = variance[..., :2].sum(-1).sqrt() / self.adam.values[:, :-1, Patch.SIZE].sqrt()
        least, rows = felt.masked_fill(self.pinned, torch.inf).topk(
            max(1, round(_REPASTE_SHARE * self.c.count)), largest=False
        )
        hidden = least <= 0.3 * felt.mean(1, keepdim=True)

        if self.table.critic or self.c.target is None:
            pull = blur(self.pull, 1.5)
            wish = (picture - 0.3 * pull / (pull.std((1, 2, 3), keepdim=True) + 1e-20)).clamp(0, 1)
        else:
            wish = self.c.target.expand_as(picture)
        near_the_subject = 6 * (blur(cover, 5.0) + 0.05).log() if self.c.one_subject else 0.0
        new, sources = self.table.fitter.fit(
            picture, wish, 0.6 + 0.4 * self.transforms.chance(*rows.shape), near_the_subject
        )
        new[..., Patch.ORDER] = 0.9 + 0.1 * self.transforms.chance(*rows.shape)

        self.sources.scatter_(1, rows, torch.where(hidden, sources, self.sources.gather(1, rows)))
        usual, index = variance.mean(1, keepdim=True).expand_as(new), rows[..., None].expand_as(new)
        fresh = new, self.transforms.rates(new) * self.pace, *self.transforms.bounds(new), torch.zeros_like(new), usual
        for table, replacement in zip(self._tables(), fresh, strict=True):
            table.scatter_(1, index, torch.where(hidden[..., None], replacement, table.gather(1, index)))

    def _evolve(self) -> None:
        parents = evolution.parents(self.losses, self.c.settings.evolution, self.transforms)
        for table in (*self._tables(), self.sources, self.losses, self.pull):
            table.copy_(table[parents])
        copies = parents != torch.arange(len(parents), device=parents.device)
        evolution.mutate(
            self.adam.values[:, :-1], self.sources, self.rates[:, :-1], self.pinned, copies, self.transforms
        )
        self.adam.values.clamp_(self.low, self.high)

    def _leader(self) -> tuple[Tensor, Tensor]:
        best = self.losses.argmin(0, keepdim=True)
        return self.adam.values[best][0], self.sources[best][0]

    def _preview(self) -> Tensor:
        return self._drawn()[0][self.losses.argmin(0, keepdim=True)]
