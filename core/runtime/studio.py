"""Where a job runs: its device, who is watching, and where models come from."""

import copy
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

import torch
from torch import Tensor, nn

from .cache import LruCache
from .devices import fastest_dtype, pick_device

Preview = Callable[[], Tensor]

_MODELS_KEPT = 4
_SHARED_MEMORY_BUDGET = 3 * 2**30  # bytes, where the device's memory is also the system's

_models = LruCache(_MODELS_KEPT)


class Studio:
    """Runs jobs silently. The nodes and the command line subclass it to show progress."""

    def __init__(self, device: torch.device | str | None = None, model_folders: Iterable[Path] = ()) -> None:
        self.device = pick_device(device)
        self.dtype = fastest_dtype(self.device)  # of networks. Marks and their gradients always stay fp32.
        self.model_folders = tuple(model_folders)
        # Reading a value back from such a device stalls it, so loops keep fixed shapes there.
        self.asynchronous = self.device.type != "cpu"
        self._span, self._silent = (0.0, 1.0), False

    def part(self, start: float, end: float) -> "Studio":
        """This studio, for the share of the job between two fractions."""
        part = copy.copy(self)
        part._span = (self._overall(start), self._overall(end))
        return part

    def silent(self) -> "Studio":
        """This studio, for work too brief to show. It can still be cancelled."""
        silent = copy.copy(self)
        silent._silent = True
        return silent

    def report(self, fraction: float, preview: Preview | None = None, note: str = "") -> None:
        self.check()
        if not self._silent:
            self.show(self._overall(fraction), preview, note)

    def _overall(self, fraction: float) -> float:
        start, end = self._span
        return start + (end - start) * min(fraction, 1.0)

    def generator(self, seed: int) -> torch.Generator:
        """Jobs draw from their own generator, and leave the process's random state alone."""
        return torch.Generator(self.device).manual_seed(seed)

    # What a host may override.

    def check(self) -> None:
        """Called before every step. Raise to cancel the job."""

    def stopping(self) -> bool:
        """Whether to end early and keep the work so far."""
        return False

    def show(self, fraction: float, preview: Preview | None, note: str) -> None:
        """Show progress. `preview` costs a render, so call it only as often as it is worth."""

    def model[Module: nn.Module](self, key: Hashable, build: Callable[[], Module]) -> Module:
        """A large frozen model on this device, built once and kept."""
        return _models.get((key, self.device, self.dtype), lambda: build().to(self.device))

    def make_room(self, size: int) -> None:
        """Called before a job that needs about `size` bytes on the device."""

    def free_memory(self) -> int:
        """The bytes that one piece of work may take."""
        if self.device.type != "cuda":
            return _SHARED_MEMORY_BUDGET
        idle = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        return torch.cuda.mem_get_info(self.device)[0] + idle
