"""Chooses the kind of start, and keeps the best of those that are tried."""

import torch
from torch import Tensor

from ...runtime.studio import Studio
from ..fitting import Fitter
from ..loss import CollageLoss
from ..sketch import Sketch
from .fitted import fitted_start
from .random import random_start
from .resumed import resumed_start


@torch.no_grad()
def first_patches(fitter: Fitter, loss: CollageLoss, sketch: Sketch | None, studio: Studio) -> tuple[Tensor, Tensor]:
    """Patches and sources for each individual."""
    generator, task = fitter.generator, fitter.generator.task

    def start() -> tuple[Tensor, Tensor]:
        patches, sources = random_start(generator)
        if task.earlier:
            resumed_start(task.earlier, patches, sources)
        fitted_start(fitter, sketch, patches, sources, studio)
        return patches, sources

    if task.settings.search == 1:
        return start()
    tried = []
    for done in range(task.settings.search):
        studio.report(done / task.settings.search, note="trying starts")
        patches, sources = start()
        tried.append((patches, sources, loss(generator(patches, sources)[0])[0]))
    patches, sources, losses = (torch.cat(column) for column in zip(*tried, strict=True))
    best = losses.argsort()[: task.settings.population]
    return patches[best], sources[best]
