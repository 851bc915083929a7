"""The processes that train one artist together under `torchrun`. Usually there is only one."""

from collections.abc import Callable

import torch
import torch.distributed as distributed
from torch import Tensor


class ProcessGroup:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self.alone = not (distributed.is_available() and distributed.is_initialized())
        self.rank = 0 if self.alone else distributed.get_rank()
        self.share: Callable[[Tensor], None] | None = None if self.alone else _average

    def agreed(self, progress: float) -> float:
        """The first process's figure, since all must stop at the same step."""
        if self.alone:
            return progress
        figure = torch.full((), progress, device=self._device)
        distributed.broadcast(figure, 0)
        return float(figure)


def _average(gradient: Tensor) -> None:
    distributed.all_reduce(gradient)
    gradient /= distributed.get_world_size()
