"""The steps from each released version of a file to the next. docs/formats.md describes the versions."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor


def artwork_to_2(header: Any, tensors: dict[str, Tensor]) -> None:
    """Strokes gain a softness and an impasto, whose zeros look as before, and the artwork gains a resolution."""
    header["dpi"] = None
    for name, table in tensors.items():
        if name.endswith(".strokes") and table.dim() == 2:
            tensors[name] = F.pad(table, (0, 2))


def artist_to_2(header: Any, tensors: dict[str, Tensor]) -> None:
    """A medium has more settings, and their defaults paint as before."""
