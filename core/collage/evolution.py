"""Evolution, which can swap one cut-out for another where gradients can't."""

import torch
from torch import Tensor

from ..artwork import Patch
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


def mutate(patches: Tensor, sources: Tensor, rates: Tensor, copies: Tensor, sampler: Sampler) -> None:
    """In each copy, nudge every patch that may move and swap one of them for another cut-out, in place."""
    noise = torch.randn(patches.shape, generator=sampler.rng, device=patches.device)
    nudge = _NOISE * noise * rates * copies[:, None, None]
    nudge[..., Patch.TINT] = nudge[..., Patch.RED, None].clone()  # brightness only: hues may have to be kept
    patches += nudge
    free = rates[..., Patch.X] > 0
    row = (sampler.uniform(*sources.shape) + free).argmax(1, keepdim=True)
    others = sources.gather(1, (row + torch.arange(1, sources.shape[1], device=row.device)) % sources.shape[1])
    new = sampler.random_sources(patches.take_along_dim(row[..., None], 1)[:, 0, :2], others)[:, None]
    sources.scatter_(1, row, torch.where(free.gather(1, row) & copies[:, None], new, sources.gather(1, row)))
