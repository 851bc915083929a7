"""Evolution, which can swap one cut-out for another where gradients can't."""

import torch
from torch import Tensor

from .sampler import Sampler

_NOISE = 1.0  # of a mutation, in optimiser steps


def parents(losses: Tensor, method: str, sampler: Sampler) -> Tensor:
    """For each individual, the one that it becomes a copy of: itself, if it survives."""
    everyone = torch.arange(len(losses), device=losses.device)
    if method == "best":
        return losses.argmin().expand_as(everyone)
    # The microbial genetic algorithm: two meet at random, and the loser is overwritten.
    pair = sampler.uniform(len(losses)).argsort()[:2]
    winner, loser = pair[losses[pair].argsort()].split(1)
    return torch.where(everyone == loser, winner, everyone)


def mutate(patches: Tensor, sources: Tensor, rates: Tensor, pinned: Tensor, copies: Tensor, sampler: Sampler) -> None:
    """In each copy, nudge every free patch and swap one for another cut-out, in place."""
    noise = torch.randn(patches.shape, generator=sampler.rng, device=patches.device)
    patches += _NOISE * noise * rates * copies[:, None, None]
    lots = sampler.uniform(*sources.shape) - 2 * pinned
    swapped = (lots == lots.amax(1, keepdim=True)) & ~pinned & copies[:, None]
    sources.copy_(torch.where(swapped, sampler.random_sources(patches[..., :2]), sources))
