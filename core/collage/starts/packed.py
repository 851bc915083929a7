"""The usual start: cut-outs are packed into the guide."""

import torch
from torch import Tensor

from ...runtime.studio import Studio
from ..generator import CollageGenerator
from ..packing import Packer


def packed_start(
    generator: CollageGenerator, kept: tuple[Tensor, Tensor], count: int, seed: int, studio: Studio
) -> tuple[Tensor, Tensor]:
    """One individual's new patches and sources, to go with those that are kept.

    They make `count` in all, or for 0 as many as the guide needs, up to the task's count.
    """
    task = generator.task
    assert task.guide
    picture, cover = generator(*(each[None] for each in kept))
    guide = task.guide
    if task.how.invert:
        picture, guide = 1 - picture, guide._replace(colour=1 - guide.colour)
    packer = Packer(generator.sampler, generator.constraints, guide, torch.Generator().manual_seed(seed))
    covered = cover if task.fills_gaps else torch.ones_like(cover)
    patches, sources = packer.pack((count or task.count) - len(kept[0]), bool(count), picture, covered, kept[1], studio)
    return patches.to(picture.device), sources.to(picture.device)
