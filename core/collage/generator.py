"""The paper's Collage Generator: it transforms the patches and superposes them, differentiably."""

import torch
from torch import Tensor

from ..artwork import Patch
from ..imaging.pictures import opaque, resize
from ..render.artworks import render_artwork
from ..render.atlas import SHADOW, Atlas, level_for
from ..render.blends import paste
from ..render.capacity import capacity_for
from ..render.view import View
from ..runtime.devices import constant
from ..runtime.studio import Studio
from .constraints import Constraints
from .sampler import Sampler
from .task import Task


class CollageGenerator:
    def __init__(self, task: Task, rng: torch.Generator, studio: Studio) -> None:
        self.task, self.view = task, View.whole(task.canvas, capacity_for(studio))
        self.first_ground = constant(task.base.background, studio.device)
        self.sampler = Sampler(task, rng)
        self.constraints = Constraints(self.sampler)
        self.under = None
        if task.on_a_picture:
            under = render_artwork(task.base, max(task.canvas), studio=studio.part(0, 0))
            self.under = resize(opaque(under), task.canvas).to(studio.device)

        # Every cut-out, at every size that a patch can reach in two runs: the fit to the guide, then the critic's.
        leash = self.constraints.leash
        sizes = self.sampler.size_range() + (task.earlier.patches[:, Patch.SIZE].tolist() if task.earlier else [])
        least, most = level_for(
            2 * self.view.scale * torch.tensor([0.99 * leash.shrink**2 * min(sizes), 1.01 * leash.grow**2 * max(sizes)])
        ).tolist()
        levels = (*range(least, most + 1), SHADOW)
        self._atlas = Atlas(
            task.cutouts, [(s, level) for s in range(len(task.cutouts)) for level in levels], studio.device
        )

    def bare(self, ground: Tensor) -> Tensor:
        """What lies under the patches. `ground` is a colour for all individuals, or one for each."""
        return ground.reshape(-1, 3, 1, 1) if self.under is None else self.under

    def __call__(
        self, patches: Tensor, sources: Tensor, ground: Tensor | None = None, opacity: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The pictures, and the patches' cover."""
        under = self.bare(self.first_ground if ground is None else ground)
        return paste(self.constraints.tied(patches), sources, self._atlas, self.task.how, under, self.view, opacity)
