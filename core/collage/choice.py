"""The critic's choice of cut-outs. Packing leaves a runner-up for each piece, and the critic picks between the two.

Every runner-up is laid over its piece, all but transparent. The slope of the critic's loss in its opacity then says
what showing it would gain, so a few passes judge them all.
"""

import math

import torch
from torch import Tensor

from ..artwork import Patch
from ..objectives.critic import Critic
from .generator import CollageGenerator
from .packing import Packing

_FAINT = 0.05  # a runner-up's opacity
_PASSES = 4  # each through new views
_MOST_SWAPPED = 0.2  # of the pieces: a slope holds only for a small change


def critics_choice(generator: CollageGenerator, critic: Critic, packing: Packing) -> tuple[Tensor, Tensor]:
    """The packing's patches and sources, with the runners-up that the critic prefers."""
    patches, sources = packing.patches.clone(), packing.sources.clone()
    sampler, gains = generator.sampler, _gains(generator, critic, packing)
    uses = torch.bincount(sources, minlength=len(generator.task.cutouts))
    most = min(sampler.settings.repeats or math.inf, sampler.most_share * len(sources))
    for row in gains.argsort(descending=True, stable=True)[: round(_MOST_SWAPPED * len(sources))].tolist():
        other = packing.other_sources[row]
        if gains[row] > 0 and uses[other] < most:
            uses[other] += 1
            uses[sources[row]] -= 1
            patches[row], sources[row] = packing.others[row], other
    return patches, sources


@torch.enable_grad()
def _gains(generator: CollageGenerator, critic: Critic, packing: Packing) -> Tensor:
    device, count = generator.first_ground.device, len(packing.sources)
    patches, sources = torch.cat([packing.patches, packing.others]), torch.cat([packing.sources, packing.other_sources])
    faint = torch.full((count,), _FAINT, device=device, requires_grad=True)
    opacity = torch.cat([torch.ones_like(faint), faint])
    picture, _ = generator(patches[None].to(device), sources[None].to(device), opacity=opacity[None])
    (slopes,) = torch.autograd.grad(torch.cat([critic(picture) for _ in range(_PASSES)]).sum(), faint)
    # For its size, or only the largest pieces would ever change.
    return -slopes.cpu() / packing.others[:, Patch.SIZE] * (packing.other_sources != packing.sources)
