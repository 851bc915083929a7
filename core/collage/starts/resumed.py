"""Patches go on from where they were left."""

import torch
from torch import Tensor

from ...artwork import Patch, PatchLayer


def resumed_start(earlier: PatchLayer | None, device: torch.device) -> tuple[Tensor, Tensor]:
    """The patches and sources that every individual begins with."""
    if earlier is None:
        return torch.zeros(0, Patch.COLUMNS, device=device), torch.zeros(0, dtype=torch.int64, device=device)
    return earlier.patches.to(device), earlier.sources.to(device)
