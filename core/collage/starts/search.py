"""Chooses the kind of start, and keeps the best of those that are tried."""

import torch
from torch import Tensor

from ...runtime.studio import Studio
from ..generator import CollageGenerator
from ..loss import CollageLoss
from .packed import packed_start
from .random import random_start
from .resumed import resumed_start


@torch.no_grad()
def first_patches(generator: CollageGenerator, loss: CollageLoss, studio: Studio) -> tuple[Tensor, Tensor]:
    """Patches and sources for each individual."""
    task, settings = generator.task, generator.task.settings
    kept, tries = resumed_start(task.earlier, studio.device), settings.search * settings.population
    tried: list[tuple[Tensor, Tensor, Tensor]] = []
    count = settings.count and task.count
    for done in range(tries):
        part = studio.part(done / tries, (done + 1) / tries)
        part.report(0, note="starting")
        if task.packed and task.count > len(kept[0]):
            new = packed_start(generator, loss.critic, kept, count, settings.seed + done, part)
        else:
            new = random_start(generator.sampler, kept)
        if tried and studio.stopping():  # which may have cut this one short
            break
        patches, sources = (torch.cat(both)[None] for both in zip(kept, new, strict=True))
        count = patches.shape[1]
        judged = loss(*generator(patches, sources))[0] if settings.search > 1 else patches.new_zeros(1)
        tried.append((patches, sources, judged))
    patches, sources, losses = (torch.cat(column) for column in zip(*tried, strict=True))
    best = losses.argsort(stable=True)[: settings.population]
    return patches[best], sources[best]
