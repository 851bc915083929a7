"""Where a job runs: its device, who is watching, and where models come from."""

import copy
import functools
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor, nn

from .errors import AtelierError
from .memory import within_memory

P = ParamSpec("P")
T = TypeVar("T")
Module = TypeVar("Module", bound=nn.Module)
Preview = Callable[[], Tensor]


class Shelf:
    """Keeps the few most recently used things that are slow to build."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._kept: dict[Hashable, Any] = {}

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        self._kept[key] = self._kept.pop(key) if key in self._kept else build()
        if len(self._kept) > self._room:
            del self._kept[next(iter(self._kept))]
        return self._kept[key]


_models = Shelf(4)


class Studio:
    """A quiet place to work. The nodes and the command line subclass it to show progress."""

    def __init__(self, device: torch.device | str | None = None, model_folders: Iterable[Path] = ()) -> None:
        self.device = pick_device(device)
        self.model_folders = tuple(model_folders)
        # Reading a value back from such a device stalls it, so loops keep fixed shapes there.
        self.asynchronous = self.device.type != "cpu"
        self._span = (0.0, 1.0)

    def part(self, start: float, end: float) -> "Studio":
        """This studio, for the share of the job between two fractions."""
        part = copy.copy(self)
        part._span = (self._overall(start), self._overall(end))
        return part

    def report(self, fraction: float, preview: Preview | None = None, note: str = "") -> None:
        self.check()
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

    def model(self, key: Hashable, build: Callable[[], Module]) -> Module:
        """A large frozen model on this device, built once and kept."""
        return _models.get((key, self.device), lambda: build().to(self.device))

    def make_room(self, size: int) -> None:
        """Called before a job that needs about `size` bytes on the device."""

    def free_memory(self) -> int:
        """The bytes that one piece of work may take."""
        if self.device.type != "cuda":
            return 3 * 2**30
        idle = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        return torch.cuda.mem_get_info(self.device)[0] + idle


def pick_device(name: torch.device | str | None = None) -> torch.device:
    """The named device, or the best one present."""
    if name in (None, "auto"):
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise AtelierError(f"There is no device {str(name)!r} here: try cpu, cuda or mps.") from None


@functools.cache
def half_precision(device: torch.device) -> torch.dtype:
    """The fastest type for networks. Marks and their gradients always stay fp32."""
    if device.type == "cpu":
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8:
        return torch.bfloat16
    return torch.float16 if device.type in ("cuda", "mps") else torch.float32


def job(function: Callable[P, T]) -> Callable[P, T]:
    """Mark an entry point. It takes gradients even when called under `inference_mode`, as nodes are.

    What the machine refuses it, memory or a file, comes out as an `AtelierError`.
    """

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            with torch.inference_mode(False), torch.enable_grad():
                return within_memory(lambda: function(*args, **kwargs))
        except OSError as error:
            if error.filename is None:
                raise
            raise AtelierError(f"Can't use {error.filename}: {error.strerror}.") from None

    return run


@functools.lru_cache(maxsize=1024)
@job
def constant(values: Any, device: torch.device) -> Tensor:
    """Nested tuples as an fp32 tensor, copied to the device once: a captured step can't copy."""
    return torch.tensor(values, dtype=torch.float32, device=device)
