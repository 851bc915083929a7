"""A soft, small picture of the prompts, which the critic paints where there is no drawing to follow.

Patches find large shapes slowly, since each must be carried there. A thousand pixels find them in seconds.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ...imaging.pictures import blur, resize, scaled, size_of
from ...objectives.critic import Augmentation, Critic
from ...optim.loop import Problem, optimize
from ...optim.optimisers import Adam
from ...optim.schedules import after, hold_then_fall
from ...render.view import View
from ...runtime.studio import Studio

_MOST_DRAFTS = 3
_STEPS_A_DRAFT, _MOST_STEPS = 10, 60  # a collage's steps that earn it one draft; the sketch's own steps
_DRAFTING = 0.6  # the share of those that every draft gets
# Heavy noise hides texture from the critic, so only shape and strong tones can please it.
_ZOOM, _NOISE, _AVERSION = (0.85, 1.3), 0.28, 0.32
_CELLS = 36  # across the smallest region
_RATE, _ROUGHNESS, _HOLES = 0.06, 0.6, 0.6
_APART = 0.22  # a lone figure stays this far from white on a light ground, and from black on a dark one
_DARKEST = 0.13  # on any darker, cut-outs could not be made out
_FILL = 0.88  # the share of the canvas that it spans


class Sketch(NamedTuple):
    colour: Tensor  # [B, 3, H, W]
    alpha: Tensor  # [B, 1, H, W]

    def over(self, under: Tensor) -> Tensor:
        return under + (self.colour - under) * self.alpha


def sketch(
    critic: Critic,
    under: Tensor,
    alone: bool,
    outline: Tensor | None,
    steps: int,
    generator: torch.Generator,
    studio: Studio,
) -> Sketch:
    """For a collage of so many steps, on the ground `under`, which has the critic's canvas.

    `alone` asks for one figure: the best of a few drafts, or one in a given `outline`. Otherwise it is a scene.
    """
    sketcher = _Sketcher(critic, under, alone, outline, generator)
    drafts = min(max(steps // _STEPS_A_DRAFT, 1), _MOST_DRAFTS) if alone and outline is None else 1
    steps = min(2 * steps, _MOST_STEPS)
    early = math.ceil(_DRAFTING * steps)
    share = drafts * early / max(drafts * early + steps - early, 1)

    values = 0.1 * torch.randn(drafts, 5, *sketcher.cells, generator=generator, device=under.device)
    values = sketcher.improved(values, early, lambda _: 1.0, studio.part(0, share))
    if drafts > 1:
        pictures = sketcher.finished(values).over(under)
        values = values[torch.stack([critic(pictures) for _ in range(4)]).sum(0).argmin(0, keepdim=True)]
    return sketcher.finished(sketcher.improved(values, steps - early, hold_then_fall(0), studio.part(share, 1)))


class _Sketcher:
    """A sketch's values are `[B, 5, *cells]`: a tone, three numbers of hue, and how present the figure is."""

    def __init__(
        self, critic: Critic, under: Tensor, alone: bool, outline: Tensor | None, generator: torch.Generator
    ) -> None:
        self._critic = critic.augmented(Augmentation(critic.clip.glance, _ZOOM, _NOISE, _AVERSION))
        self._under, self._alone, self._outline, self._generator = under, alone, outline, generator
        self.cells = scaled(size_of(under), _CELLS / critic.region_side)
        down, across = (each.abs() for each in _from_the_middle(under))
        self._in_the_middle = 15 * (0.55 - torch.hypot(across, down[:, None]))
        self._off_the_edge = (12 * (1 - torch.maximum(across, down[:, None]))).clamp(max=1)

    def improved(self, values: Tensor, steps: int, schedule: Callable[[float], float], studio: Studio) -> Tensor:
        def loss(values: Tensor, _: Tensor) -> Tensor:
            pictures = (drawn := self._drawn(values)).over(self._under)
            roughness = _steepness(pictures) + _HOLES * _steepness(drawn.alpha)
            return self._critic(pictures).mean() + _ROUGHNESS * roughness * self._critic.region_side / 224

        def preview() -> Tensor:
            return self._drawn(adam.values[:1]).over(self._under)

        adam = Adam(values, _RATE, betas=(0.8, 0.95))
        return optimize(Problem(adam, loss, after(steps), schedule, preview, generator=self._generator), studio)

    def _drawn(self, values: Tensor) -> Sketch:
        broad_before_fine = values + 3 * blur(values, 2.0) + 6 * blur(values, 5.3)
        tone, hue, presence = resize(broad_before_fine, size_of(self._under), "bicubic").split([1, 3, 1], 1)
        colour = _DARKEST + (1 - _DARKEST) * (tone + 0.45 * hue).sigmoid()
        if not self._alone:
            return Sketch(colour, torch.ones_like(tone))
        alpha = (6 * presence + self._in_the_middle).sigmoid() * self._off_the_edge
        alpha = alpha if self._outline is None else self._outline.expand_as(alpha)
        return Sketch(torch.lerp(colour, 1 - self._under.mean().round(), _APART), alpha)

    def finished(self, values: Tensor) -> Sketch:
        drawn = self._drawn(values)
        if not self._alone or self._outline is not None:
            return drawn
        contrast = (drawn.over(self._under) - self._under).abs().amax(1, keepdim=True)  # a haze is not worth a patch
        # If the critic rubbed everything out, the faint disc that it began with is what is left to fill.
        solid = drawn.alpha * (10 * contrast - 0.8).clamp(0, 1) + 1e-3 * self._in_the_middle.sigmoid()
        return _framed(
            Sketch(drawn.colour, (4 * solid / solid.amax((2, 3), keepdim=True).clamp(min=1e-6) - 1.5).clamp(0, 1))
        )


def _from_the_middle(picture: Tensor) -> list[Tensor]:
    """The y of each row and the x of each column, from -1 to 1."""
    return [2 * each / len(each) - 1 for each in View.whole(size_of(picture)).centres(picture.device)]


def _steepness(pictures: Tensor) -> Tensor:
    return pictures.diff(dim=2).abs().mean() + pictures.diff(dim=3).abs().mean()


def _framed(figures: Sketch) -> Sketch:
    """Each figure, centred and enlarged to fill the canvas."""
    solid, sampled = (blur(figures.alpha, 1.5)[:, 0] > 0.5).float(), []
    for marked, centres in zip((solid.amax(2), solid.amax(1)), _from_the_middle(figures.alpha), strict=True):
        side = marked.shape[1]
        first, end = marked.argmax(1, keepdim=True), side - marked.flip(1).argmax(1, keepdim=True)
        sampled.append((centres, (first + end) / side - 1, (end - first) / side))
    zoom = (torch.maximum(sampled[0][2], sampled[1][2]) / _FILL).clamp(min=0.5)
    down, across = (middle + zoom * centres for centres, middle, _ in sampled)
    grid = torch.stack(torch.broadcast_tensors(across[:, None], down[:, :, None]), -1)
    return Sketch(*F.grid_sample(torch.cat(figures, 1), grid, align_corners=False).split([3, 1], 1))
