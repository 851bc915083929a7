"""Fixed sizes for the lists of (tile, mark) pairs, for devices that must not be waited for."""

import torch
from torch import Tensor

from ..runtime import limits
from ..runtime.studio import Studio
from .fused import drawing_device


class PairCapacity:
    """Keeps the shapes of a loop's renders fixed. Give it to the loop's `View` and to its `Problem`.

    The first step measures each list. A later step that needs more sets `overflowed`: the loop
    discards that step and calls `grow`, so no mark is ever dropped from a step that counts.
    """

    HEADROOM = 1.5

    def __init__(self, device: torch.device) -> None:
        self.overflowed = torch.zeros((), dtype=torch.bool, device=device)
        self.on_device = drawing_device(device) == device
        self._sizes: dict[tuple[int, ...], int] = {}

    def grow(self) -> None:
        self._sizes.clear()

    def reserve(self, key: tuple[int, ...], needed: Tensor) -> int:
        if key not in self._sizes:
            self._sizes[key] = int(checked_count(needed) * self.HEADROOM) + 64
        self.overflowed |= needed > self._sizes[key]
        return self._sizes[key]


def capacity_for(studio: Studio) -> PairCapacity | None:
    """None on a CPU, where counting the pairs at each step costs nothing."""
    return PairCapacity(studio.device) if studio.asynchronous else None


def checked_count(pairs: Tensor) -> int:
    count = int(pairs)
    limits.at_most(count, limits.PAIRS, "overlapping marks")
    return count
