"""Evolution, which can swap one cut-out for another where gradients can't."""

import math

import torch
from torch import Tensor

from ..artwork import Patch
from .sampler import Sampler

_NOISE = 0.1  # of a mutation, in optimiser steps. After a whole step on every patch, no copy catches its parent up.
_SWAPPED, _MOST_SWAPPED = 0.04, 8  # the share of patches that a copy swaps
_CHANCE = 0.15  # how much it counts, beside how far a patch has shrunk


def parents(losses: Tensor, method: str, sampler: Sampler) -> Tensor:
    """For each individual, the one that it becomes a copy of: itself, if it survives."""
    everyone = torch.arange(len(losses), device=losses.device)
    if method == "best":
        return losses.argmin().expand_as(everyone)
    # The microbial genetic algorithm: two meet at random, and the loser is overwritten.
    pair = sampler.uniform(len(losses)).argsort()[:2]
    winner, loser = pair[losses[pair].argsort()].split(1)
    return torch.where(everyone == loser, winner, everyone)


def mutate(patches: Tensor, sources: Tensor, rates: Tensor, least: Tensor, copies: Tensor, sampler: Sampler) -> None:
    """In each copy, nudge every patch that may move and swap a few for other cut-outs, in place.

    The optimiser shrinks a patch that it has no use for, so those nearest to their `least` values are swapped.
    """
    noise = torch.randn(patches.shape, generator=sampler.rng, device=patches.device)
    nudge = _NOISE * noise * rates * copies[:, None, None]
    nudge[..., Patch.TINT] = nudge[..., Patch.RED, None].clone()  # brightness only: hues may have to be kept
    patches += nudge
    free, count = rates[..., Patch.X] > 0, sources.shape[1]
    unwanted = least[..., Patch.SIZE] / patches[..., Patch.SIZE] + _CHANCE * sampler.uniform(*sources.shape) + 2 * free
    for row in unwanted.topk(min(math.ceil(_SWAPPED * count), _MOST_SWAPPED)).indices.split(1, 1):
        others = sources.gather(1, (row + torch.arange(1, count, device=row.device)) % count)
        new = sampler.random_sources(patches.take_along_dim(row[..., None], 1)[:, 0, :2], others)[:, None]
        sources.scatter_(1, row, torch.where(free.gather(1, row) & copies[:, None], new, sources.gather(1, row)))
