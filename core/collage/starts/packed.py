"""The usual start: cut-outs are packed into the guide a layer at a time, and the critic picks among the best."""

import torch
from torch import Tensor

from ...artwork import Patch
from ...objectives.critic import Critic
from ...runtime.studio import Studio
from ..choice import critics_choice
from ..fitting import Fitter
from ..generator import CollageGenerator
from ..guides.layers import Layer
from ..packing import Packer, Packing


def packed_start(
    generator: CollageGenerator,
    critic: Critic | None,
    kept: tuple[Tensor, Tensor],
    count: int,
    seed: int,
    studio: Studio,
) -> tuple[Tensor, Tensor]:
    """One individual's new patches and sources, to go with those that are kept.

    They make `count` in all, or for 0 as many as the guide needs, up to the task's count.
    """
    task, rng = generator.task, torch.Generator().manual_seed(seed)
    picture, cover = generator(*(each[None] for each in kept))
    picture, cover = 1 - picture if task.how.invert else picture, cover if task.fills_gaps else torch.ones_like(cover)
    patches, sources = (each.cpu() for each in kept)
    whole, total = Packing(patches, sources, patches, sources), count or task.count
    # A target's features and heads come first, and have the pick of the library.
    levels = sorted(range(len(task.layers)), reverse=task.has_target)
    for number, level in enumerate(levels):
        done, (guide, role) = len(whole.sources), task.layers[level]
        if not (wanted := round(task.needs[level] / sum(task.needs[at] for at in levels[number:]) * (total - done))):
            continue
        guide = guide._replace(colour=1 - guide.colour) if task.how.invert else guide
        packer = (Fitter if role.fixed else Packer)(
            generator.sampler, generator.constraints, Layer(guide, role), level, rng
        )
        part = studio.part(done / total, (done + wanted) / total)
        new = packer.pack(wanted, bool(count), picture, cover, whole, part)
        for table in (new.patches, new.others):
            table[:, Patch.ORDER] = (level + table[:, Patch.ORDER]) / len(task.layers)
        whole = Packing(*map(torch.cat, zip(whole, new, strict=True)))
    # Only opaque paper can be made faint, as the choice needs.
    chooses = critic and task.steps and task.how.blend == "paper" and not studio.stopping()
    patches, sources = critics_choice(generator, critic, whole) if critic and chooses else whole[:2]
    return patches[len(kept[0]) :].to(picture.device), sources[len(kept[0]) :].to(picture.device)
